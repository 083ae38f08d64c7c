//! `lexloom.Tokens` and `lexloom.Token`.

use crate::errors::raised;
use crate::lexer::Lexer;
use crate::strings::Held;
use lexloom::{Columns, Kind, Place, Value};
use numpy::PyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyList, PySlice, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};

/// The tokens of a text, held as columns. Indexing and iterating make `Token` objects.
#[pyclass(module = "lexloom", frozen, sequence)]
pub struct Tokens {
    lexer: Py<Lexer>,
    text: Held,
    columns: Columns,
    /// What Python's actions returned, beside the index of the token.
    values: Vec<(usize, Py<PyAny>)>,
}

impl Tokens {
    /// Calls Python's actions, in order.
    #[inline]
    pub fn new(lexer: &Bound<Lexer>, text: Held, columns: Columns) -> PyResult<Self> {
        let (py, callables, mut values) = (lexer.py(), &lexer.get().callables, Vec::new());
        let rules = if callables.is_empty() { &[] } else { columns.spans().tags() };
        for (index, &rule) in rules.iter().enumerate() {
            let Some(Some(action)) = callables.get(rule as usize) else { continue };
            let value =
                action.call1(py, (text.slice(py, columns.range(index))?,)).or_else(|error| {
                    let Place { line, column, .. } = columns.place(text.text(py)?, index);
                    let rule = lexer.get().inner.name(rule);
                    error.add_note(
                        py,
                        format!("in the action of rule {rule:?}, at line {line}, column {column}"),
                    )?;
                    Err(error)
                })?;
            values.push((index, value));
            py.check_signals()?;
        }
        Ok(Self { lexer: lexer.clone().unbind(), text, columns, values })
    }

    fn offsets<'py>(
        this: &Bound<'py, Self>,
        column: fn(&Columns) -> &[usize],
    ) -> Bound<'py, PyArray1<isize>> {
        // SAFETY: the class is frozen, so its columns never change.
        unsafe { crate::arrays::view(bytemuck::cast_slice(column(&this.get().columns)), this) }
    }
}

#[pymethods]
impl Tokens {
    /// Each token's kind, as read-only `int32`.
    #[getter]
    fn kinds<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray1<Kind>> {
        let Self { lexer, columns, .. } = this.get();
        // SAFETY: the class is frozen, and the kinds are worked out only once.
        unsafe { crate::arrays::view(columns.kinds(&lexer.get().inner), this) }
    }

    /// Where each token starts, as read-only `int64`.
    #[getter]
    fn starts<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray1<isize>> {
        Self::offsets(this, |columns| columns.spans().starts())
    }

    /// Where each token ends, as read-only `int64`.
    #[getter]
    fn ends<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray1<isize>> {
        Self::offsets(this, |columns| columns.spans().ends())
    }

    /// Each token's text.
    fn texts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let texts = PyList::empty(py);
        for index in 0..self.__len__() {
            texts.append(self.text.slice(py, self.columns.range(index))?)?;
            if index % 65_536 == 0 {
                py.check_signals()?;
            }
        }
        Ok(texts)
    }

    fn __len__(&self) -> usize {
        self.columns.spans().tags().len()
    }

    fn __getitem__<'py>(
        this: &Bound<'py, Self>,
        index: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, len) = (this.py(), this.get().__len__() as isize);
        let token = |index: isize| Token { tokens: this.clone().unbind(), index: index as usize };
        if let Ok(slice) = index.cast::<PySlice>() {
            let slice = slice.indices(len)?;
            let tokens =
                (0..slice.slicelength as isize).map(|n| token(slice.start + n * slice.step));
            return PyList::new(py, tokens).map(Bound::into_any);
        }
        match index.extract::<isize>()? {
            index if (-len..len).contains(&index) => {
                token(index.rem_euclid(len)).into_bound_py_any(py)
            }
            _ => Err(PyIndexError::new_err("token index out of range")),
        }
    }

    fn __iter__(this: Py<Self>) -> TokenIterator {
        TokenIterator(Token { tokens: this, index: 0 })
    }

    fn __repr__(this: &Bound<Self>) -> PyResult<String> {
        const SHOWN: usize = 6;
        let len = this.get().__len__();
        let shown = (0..len.min(SHOWN)).map(|index| {
            let token = Token { tokens: this.clone().unbind(), index };
            Ok(format!("{} {:?}", token.name(), token.text(this.py())?))
        });
        let shown =
            shown.chain((len > SHOWN).then(|| Ok("…".into()))).collect::<PyResult<Vec<_>>>()?;
        Ok(format!("<{len} tokens: {}>", shown.join(", ")))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.lexer)?;
        visit.call(self.text.object())?;
        self.values.iter().try_for_each(|(_, value)| visit.call(value))
    }
}

#[pyclass(module = "lexloom")]
struct TokenIterator(Token);

#[pymethods]
impl TokenIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> Option<Token> {
        let Token { tokens, index } = &mut self.0;
        (*index < tokens.get().__len__()).then(|| Token {
            tokens: tokens.clone_ref(py),
            index: std::mem::replace(index, *index + 1),
        })
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.0.__traverse__(visit)
    }
}

/// One token. Tokens are equal when their kind, name, place and text are.
#[pyclass(module = "lexloom", frozen)]
pub struct Token {
    tokens: Py<Tokens>,
    index: usize,
}

impl Token {
    fn rule(&self) -> u32 {
        self.tokens.get().columns.spans().tags()[self.index]
    }

    fn lexer(&self) -> &Lexer {
        self.tokens.get().lexer.get()
    }

    fn place(&self, py: Python) -> PyResult<Place> {
        let Tokens { text, columns, .. } = self.tokens.get();
        Ok(columns.place(text.text(py)?, self.index))
    }

    fn identity<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.kind(), self.name(), self.start(), self.end(), self.text(py)?).into_pyobject(py)
    }
}

#[pymethods]
impl Token {
    /// Its rule's kind, or -1 for an error token.
    #[getter]
    fn kind(&self) -> Kind {
        self.lexer().inner.kind(self.rule())
    }

    /// Its rule's name, or `"error"`.
    #[getter]
    fn name(&self) -> &Py<PyString> {
        self.lexer().name(self.rule())
    }

    /// The offset of its first character or byte.
    #[getter]
    fn start(&self) -> usize {
        self.tokens.get().columns.spans().starts()[self.index]
    }

    /// The offset after its last.
    #[getter]
    fn end(&self) -> usize {
        self.tokens.get().columns.spans().ends()[self.index]
    }

    /// Its text, of the type that was scanned.
    #[getter]
    fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let Tokens { text, columns, .. } = self.tokens.get();
        text.slice(py, columns.range(self.index))
    }

    /// What its rule's action makes of its text; with no action, the text.
    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (Tokens { text, columns, values, .. }, lexer) =
            (self.tokens.get(), &self.lexer().inner);
        if let Ok(found) = values.binary_search_by_key(&self.index, |value| value.0) {
            return Ok(values[found].1.bind(py).clone());
        }
        if lexer.action(self.rule()).is_none() {
            return self.text(py);
        }
        let is_bytes = text.object().bind(py).is_instance_of::<PyBytes>();
        match columns.value(lexer, text.text(py)?, self.index).map_err(raised)? {
            Value::Integer(number) => number.into_bound_py_any(py),
            Value::BigInteger { digits, radix } => py.get_type::<PyInt>().call1((digits, radix)),
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Text(text) if is_bytes => text.as_bytes().into_bound_py_any(py),
            Value::Text(text) => text.into_bound_py_any(py),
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
        visit.call(&self.tokens)
    }
}
