//! `lexloom.Token`.

use crate::convert::errors::raised;
use crate::convert::keys;
use crate::convert::strings::Held;
use crate::lexer::Lexer;
use crate::lexer::tokens::Tokens;
use crate::runtime::calls::allocating;
use lexloom::Text;
use lexloom::{Error, Kind, Place, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};

/// One token. Tokens are equal when their kind, name, place and text are.
#[pyclass(module = "lexloom", frozen)]
pub struct Token(pub Home);

pub enum Home {
    /// At this index among its fellows.
    Among(Py<Tokens>, usize),
    /// With all that it needs, so that keeping it does not keep a stream's buffer.
    Alone {
        lexer: Py<Lexer>,
        tag: u32,
        place: Place,
        end: usize,
        text: Held,
        value: Option<Py<PyAny>>,
    },
}

impl Token {
    pub fn rule(&self) -> (&Lexer, u32) {
        match &self.0 {
            Home::Among(tokens, index) => {
                (tokens.get().lexer.get(), tokens.get().columns.spans().tags()[*index])
            }
            Home::Alone { lexer, tag, .. } => (lexer.get(), *tag),
        }
    }

    fn place(&self, py: Python) -> PyResult<Place> {
        match &self.0 {
            Home::Among(tokens, index) => {
                allocating(|| Ok(tokens.get().columns.place(tokens.get().text.text(py)?, *index)))
            }
            Home::Alone { place, .. } => Ok(*place),
        }
    }

    /// What a Python action returned for it.
    fn returned(&self) -> Option<&Py<PyAny>> {
        match &self.0 {
            Home::Among(tokens, index) => tokens.get().returned(*index),
            Home::Alone { value, .. } => value.as_ref(),
        }
    }

    fn identity<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.kind(), self.name(), self.start(), self.end(), self.text(py)?).into_pyobject(py)
    }

    /// `error`, pointing at this token, whose text is `own`.
    fn blame(&self, py: Python, error: Error, own: Text) -> PyErr {
        self.place(py)
            .map_or_else(|error| error, |place| raised(error.at(own, place, 0..own.len())))
    }
}

#[pymethods]
impl Token {
    /// Its rule's kind, a keyword's value, or -1 for an error token.
    #[getter]
    fn kind(&self) -> Kind {
        let (lexer, tag) = self.rule();
        lexer.inner.kind(tag)
    }

    /// Its rule's name, or else `"keyword"` or `"error"`.
    #[getter]
    pub fn name(&self) -> &Py<PyString> {
        let (lexer, tag) = self.rule();
        lexer.name(tag)
    }

    /// The offset of its first character or byte.
    #[getter]
    fn start(&self) -> usize {
        match &self.0 {
            Home::Among(tokens, index) => tokens.get().columns.spans().starts()[*index],
            Home::Alone { place, .. } => place.offset,
        }
    }

    /// The offset after its last.
    #[getter]
    fn end(&self) -> usize {
        match &self.0 {
            Home::Among(tokens, index) => tokens.get().columns.spans().ends()[*index],
            Home::Alone { end, .. } => *end,
        }
    }

    /// Its text, of the type that was scanned.
    #[getter]
    pub fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Home::Among(tokens, index) => {
                tokens.get().text.slice(py, tokens.get().columns.range(*index))
            }
            Home::Alone { text, .. } => Ok(text.object().bind(py).clone()),
        }
    }

    /// What its rule's action makes of its text; with no action, the text.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(value) = self.returned() {
            return Ok(value.bind(py).clone());
        }
        let ((lexer, tag), text) = (self.rule(), self.text(py)?);
        if lexer.inner.action(tag).is_none() {
            return Ok(text);
        }
        let own = crate::convert::strings::text_of(&text)?;
        match allocating(|| Ok(lexer.inner.value(tag, own)))?
            .map_err(|error| self.blame(py, error, own))?
        {
            Value::Integer(number) => number.into_bound_py_any(py),
            // Python limits the digits that it converts.
            Value::BigInteger { digits, radix } => {
                py.get_type::<PyInt>().call1((digits, radix)).map_err(|error| {
                    self.blame(py, lexer.inner.no_value(tag, &error.value(py).to_string()), own)
                })
            }
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Text(value) if text.is_instance_of::<PyBytes>() => {
                keys::bytes(py, value.as_bytes())
            }
            Value::Text(value) => keys::string(py, value.as_bytes()),
            Value::Other(_) => unreachable!("Python gives no Rust closures"),
        }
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

    #[staticmethod]
    fn _restored(
        lexer: Py<Lexer>,
        tag: u32,
        place: (usize, usize, usize, usize),
        text: &Bound<PyAny>,
        value: Option<(Py<PyAny>,)>,
    ) -> PyResult<Self> {
        let (offset, line, column, end) = place;
        let (place, text) = (Place { offset, line, column }, Held::new(text)?);
        Ok(Self(Home::Alone { lexer, tag, place, end, text, value: value.map(|value| value.0) }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let lexer = match &self.0 {
            Home::Among(tokens, _) => &tokens.get().lexer,
            Home::Alone { lexer, .. } => lexer,
        };
        let Place { offset, line, column } = self.place(py)?;
        let (place, value) = ((offset, line, column, self.end()), self.returned().map(|it| (it,)));
        let parts = (lexer, self.rule().1, place, self.text(py)?, value);
        (py.get_type::<Self>().getattr("_restored")?, parts).into_pyobject(py)
    }

    fn __eq__(&self, py: Python, other: &Self) -> PyResult<bool> {
        self.identity(py)?.eq(other.identity(py)?)
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.identity(py)?.hash()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (kind, name, text) = (self.kind(), self.name().bind(py), self.text(py)?);
        Ok(format!(
            "Token(kind={kind}, name={name:?}, start={}, end={}, text={text:?})",
            self.start(),
            self.end()
        ))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        match &self.0 {
            Home::Among(tokens, _) => visit.call(tokens),
            Home::Alone { lexer, value, .. } => visit.call(lexer).and_then(|()| visit.call(value)),
        }
    }
}
