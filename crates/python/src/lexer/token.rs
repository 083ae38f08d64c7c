//! `lexloom.Token`.

use super::Lexer;
use super::fields::{self, field};
use super::tokens::Tokens;
use crate::convert::errors::raised;
use crate::convert::strings::{PyText, new_bytes, new_str, text_of};
use crate::runtime::memory::allocating;
use lexloom::unstable::lexer::{ColumnsExt, Tag};
use lexloom::{Error, Kind, Place, Text, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyInt, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};

/// One token. Two tokens are equal if their kind, name, offsets and text are.
///
/// >>> from lexloom import Lexer
/// >>> token = Lexer.preset("json").scan("[\n 42]")[1]
/// >>> token
/// Token(kind=1, name='integer', start=3, end=5, text='42')
/// >>> token.value, token.line, token.column
/// (42, 2, 2)
#[pyclass(module = "lexloom", frozen)]
pub struct Token(Storage);

enum Storage {
    /// The token is a view into columns, which is cheap to make.
    InColumns { tokens: Py<Tokens>, index: usize },
    /// The token owns its data, so that keeping it does not keep a stream's whole batch.
    Detached(Detached),
}

pub struct Detached {
    pub lexer: Py<Lexer>,
    pub tag: Tag,
    pub place: Place,
    pub end: usize,
    pub text: PyText,
    /// What a Python action returned for the token.
    pub action_result: Option<Py<PyAny>>,
}

impl From<Detached> for Token {
    fn from(token: Detached) -> Self {
        Self(Storage::Detached(token))
    }
}

impl Token {
    pub fn in_columns(tokens: Py<Tokens>, index: usize) -> Self {
        Self(Storage::InColumns { tokens, index })
    }

    /// The lexer that found it.
    pub fn lexer(&self) -> &Py<Lexer> {
        match &self.0 {
            Storage::InColumns { tokens, .. } => &tokens.get().lexer,
            Storage::Detached(token) => &token.lexer,
        }
    }

    pub fn tag(&self) -> Tag {
        match &self.0 {
            Storage::InColumns { tokens, index } => tokens.get().columns.tag(*index),
            Storage::Detached(token) => token.tag,
        }
    }

    fn place(&self, py: Python) -> PyResult<Place> {
        match &self.0 {
            Storage::InColumns { tokens, index } => {
                let tokens = tokens.get();
                allocating(|| Ok(tokens.columns.place(tokens.text.text(py)?, *index)))
            }
            Storage::Detached(token) => Ok(token.place),
        }
    }

    fn action_result(&self) -> Option<&Py<PyAny>> {
        match &self.0 {
            Storage::InColumns { tokens, index } => tokens.get().action_result(*index),
            Storage::Detached(token) => token.action_result.as_ref(),
        }
    }

    /// The fields that equality and the hash depend on.
    fn key<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.kind(), self.name(), self.start(), self.end(), self.text(py)?).into_pyobject(py)
    }

    /// Runs the built-in action of its rule on `text`, which is its text.
    fn run_built_in_action<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = text.py();
        let labels = self.lexer().get().labels();
        let units = text_of(text)?;
        let value = allocating(|| Ok(labels.value(self.tag(), units)))?;
        match value.map_err(|error| self.locate(py, error, units))? {
            Value::Integer(number) => number.into_bound_py_any(py),
            Value::BigInteger { digits, radix } => {
                // This fails if there are more digits than Python is willing to convert.
                py.get_type::<PyInt>().call1((digits, radix)).map_err(|error| {
                    let reason = error.value(py).to_string();
                    self.locate(py, labels.value_error(self.tag(), &reason), units)
                })
            }
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Text(value) if text.is_instance_of::<PyBytes>() => {
                new_bytes(py, value.as_bytes())
            }
            Value::Text(value) => new_str(py, value.as_bytes()),
            other => Err(PyTypeError::new_err(format!("Python has no type for {other:?}"))),
        }
    }

    /// Makes `error` point at this token, whose text is `text`.
    fn locate(&self, py: Python, error: Error, text: Text) -> PyErr {
        match self.place(py) {
            Ok(place) => raised(error.at(text, place, 0..text.len())),
            Err(out_of_memory) => out_of_memory,
        }
    }
}

#[pymethods]
impl Token {
    /// Its rule's kind, a keyword's value, or -1 for an error token.
    #[getter]
    fn kind(&self) -> Kind {
        self.lexer().get().labels().kind(self.tag())
    }

    /// Its rule's name, or `"error"` for an error token. A keyword has the name of the first rule
    /// of its kind, or else `"keyword"`.
    #[getter]
    pub fn name(&self) -> &Py<PyString> {
        self.lexer().get().name(self.tag())
    }

    /// The offset of its first character, or of its first byte if bytes were scanned.
    #[getter]
    fn start(&self) -> usize {
        match &self.0 {
            Storage::InColumns { tokens, index } => tokens.get().columns.spans().starts()[*index],
            Storage::Detached(token) => token.place.offset,
        }
    }

    /// The offset after its last character or byte.
    #[getter]
    fn end(&self) -> usize {
        match &self.0 {
            Storage::InColumns { tokens, index } => tokens.get().columns.spans().ends()[*index],
            Storage::Detached(token) => token.end,
        }
    }

    /// Its text: a `str` if one was scanned, and otherwise `bytes`.
    #[getter]
    pub fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Storage::InColumns { tokens, index } => tokens.get().token_text(py, *index),
            Storage::Detached(token) => Ok(token.text.object().bind(py).clone()),
        }
    }

    /// What its rule's action makes of its text. Without an action, this is the text.
    ///
    /// It raises `LexError` if a built-in action cannot convert the text.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(value) = self.action_result() {
            return Ok(value.bind(py).clone());
        }
        let text = self.text(py)?;
        if self.lexer().get().labels().action(self.tag()).is_none() {
            return Ok(text);
        }
        self.run_built_in_action(&text)
    }

    /// The line that it starts on, from 1.
    #[getter]
    fn line(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.line)
    }

    /// The column that it starts in, in characters from 1.
    #[getter]
    fn column(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.column)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let state = PyDict::new(py);
        state.set_item("lexer", self.lexer())?;
        state.set_item("tag", self.tag().0)?;
        fields::write_place(&state, self.place(py)?)?;
        state.set_item("end", self.end())?;
        state.set_item("text", self.text(py)?)?;
        // An action may return `None`, so a token without a result has no such field at all.
        if let Some(value) = self.action_result() {
            state.set_item("value", value)?;
        }
        fields::reduce(&py.get_type::<Self>(), "_unpickle", &state)
    }

    #[staticmethod]
    fn _unpickle(state: &Bound<PyAny>) -> PyResult<Self> {
        let state = fields::unpack(state)?;
        Ok(Self::from(Detached {
            lexer: field(&state, "lexer")?,
            tag: Tag(field(&state, "tag")?),
            place: fields::read_place(&state)?,
            end: field(&state, "end")?,
            text: PyText::new(&field(&state, "text")?)?,
            action_result: state.get_item("value")?.map(Bound::unbind),
        }))
    }

    /// Pickles of version 1 name this method.
    #[staticmethod]
    fn _restored(
        lexer: Py<Lexer>,
        tag: u32,
        place: (usize, usize, usize, usize),
        text: &Bound<PyAny>,
        value: Option<(Py<PyAny>,)>,
    ) -> PyResult<Self> {
        let (offset, line, column, end) = place;
        Ok(Self::from(Detached {
            lexer,
            tag: Tag(tag),
            place: Place { offset, line, column },
            end,
            text: PyText::new(text)?,
            action_result: value.map(|(value,)| value),
        }))
    }

    fn __eq__(&self, py: Python, other: &Self) -> PyResult<bool> {
        self.key(py)?.eq(other.key(py)?)
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.key(py)?.hash()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!(
            "Token(kind={}, name={:?}, start={}, end={}, text={:?})",
            self.kind(),
            self.name().bind(py),
            self.start(),
            self.end(),
            self.text(py)?,
        ))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        match &self.0 {
            Storage::InColumns { tokens, .. } => visit.call(tokens),
            Storage::Detached(token) => {
                visit.call(&token.lexer)?;
                visit.call(&token.action_result)
            }
        }
    }
}
