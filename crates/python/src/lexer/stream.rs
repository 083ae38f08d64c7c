//! The native half of `Lexer.stream_batches`: a Python file as the buffer of a stream.

use super::tokens::Tokens;
use super::{Lexer, Scanned};
use crate::convert::lists::list;
use crate::convert::strings::{PyText, text_of};
use crate::runtime::once::intern;
use lexloom::Text;
use lexloom::unstable::lexer::{StreamBuffer, StreamState};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

/// The fewest units that a read asks for, so that the cost of a batch is spread over many tokens.
const MIN_READ: usize = 1 << 18;

/// The tokens of an open file, a batch at a time.
#[pyclass(module = "lexloom._native")]
pub struct Stream {
    lexer: Py<Lexer>,
    file: Py<PyAny>,
    window: PyText,
    state: StreamState,
    /// A scan's error waits here until the tokens before it have been handed out.
    error: Option<Py<PyBaseException>>,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(lexer: Py<Lexer>, file: Bound<PyAny>) -> PyResult<Self> {
        // An empty read tells whether the file gives `str` or `bytes`.
        let window = PyText::new(&file.call_method1("read", (0,))?)?;
        Ok(Self {
            lexer,
            file: file.unbind(),
            window,
            state: StreamState::for_stream(),
            error: None,
        })
    }

    /// The next batch of tokens, which may be empty, or `None` at the end. Once this has raised an
    /// exception, it must not be called again.
    fn next_batch(&mut self, py: Python) -> PyResult<Option<Tokens>> {
        if let Some(error) = self.error.take() {
            return Err(PyErr::from_value(error.into_bound(py).into_any()));
        }
        if self.state.is_finished() {
            return Ok(None);
        }
        let mut buffer =
            FileBuffer { file: self.file.bind(py), last_window: &self.window, pieces: Vec::new() };
        self.state.advance(&self.lexer.get().inner, &mut buffer)?;
        let window = buffer.join()?;
        self.window = PyText::new(&window)?;

        let Scanned { tokens, error } =
            Lexer::scan_next_window(self.lexer.bind(py), PyText::new(&window)?, &mut self.state)?;
        self.error = error.map(|error| error.into_value(py));
        Ok(Some(tokens))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.lexer)?;
        visit.call(&self.file)?;
        visit.call(&self.error)
    }
}

/// Gathers the next window. Each window is a new `str` or `bytes`, because its tokens keep it.
struct FileBuffer<'a, 'py> {
    file: &'a Bound<'py, PyAny>,
    last_window: &'a PyText,
    /// What is kept of the last window, and then the result of each read.
    pieces: Vec<Bound<'py, PyAny>>,
}

impl<'py> FileBuffer<'_, 'py> {
    fn join(self) -> PyResult<Bound<'py, PyAny>> {
        let py = self.file.py();
        let empty = self.last_window.slice(py, 0..0)?;
        empty.call_method1(intern!(py, "join"), (list(py, self.pieces)?,))
    }
}

impl StreamBuffer for FileBuffer<'_, '_> {
    type Error = PyErr;

    fn window(&self) -> PyResult<Text<'_>> {
        text_of(self.last_window.object().bind(self.file.py()))
    }

    fn discard(&mut self, units: usize) -> PyResult<()> {
        let len = self.window()?.len();
        self.pieces.push(self.last_window.slice(self.file.py(), units..len)?);
        Ok(())
    }

    fn read(&mut self, wanted: usize) -> PyResult<usize> {
        let py = self.file.py();
        // A file that is written in C may give many short pieces without ever running a handler.
        py.check_signals()?;
        let piece = self.file.call_method1(intern!(py, "read"), (wanted.max(MIN_READ),))?;
        let len = piece.len()?;
        self.pieces.push(piece);
        Ok(len)
    }
}
