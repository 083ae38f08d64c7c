//! `lexloom.Tokens`.

use crate::convert::arrays::array;
use crate::convert::ids::number;
use crate::convert::lists::{extract_all, list, try_list, tuple};
use crate::convert::strings::Held;
use crate::lexer::Lexer;
use crate::lexer::token::{Home, Token};
use crate::runtime::calls::allocating;
use lexloom::unstable::core::memory;
use lexloom::{Columns, Kind, Place};
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PySlice, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use std::sync::Arc;

/// The tokens of a text, held as columns. Indexing and iterating make `Token` objects.
#[pyclass(module = "lexloom", frozen, sequence)]
pub struct Tokens {
    pub lexer: Py<Lexer>,
    pub text: Held,
    pub columns: Arc<Columns>,
    /// What Python's actions returned, beside the start of the token in the text.
    pub values: Vec<(usize, Py<PyAny>)>,
}

impl Tokens {
    /// What a Python action returned for the token at `index`.
    pub fn returned(&self, index: usize) -> Option<&Py<PyAny>> {
        let found =
            self.values.binary_search_by_key(&self.columns.range(index).start, |value| value.0);
        found.ok().map(|found| &self.values[found].1)
    }

    /// An array over a column. It holds the columns and not the `Tokens`, because the collector
    /// cannot see through an array, and so would never free a cycle through a lexer's action.
    fn view<'py, T: Element>(
        &self,
        py: Python<'py>,
        column: impl FnOnce(&Columns) -> &[T],
    ) -> PyResult<Bound<'py, PyArray1<T>>> {
        let owner = PyCapsule::new_with_value(py, Arc::clone(&self.columns), c"lexloom.columns")?;
        let items = allocating(|| Ok(column(&self.columns)))?;
        // SAFETY: shared columns never change, and their kinds are worked out only once.
        unsafe { crate::convert::arrays::view(items, &owner) }
    }
}

#[pymethods]
impl Tokens {
    /// Each token's kind, as read-only `int32`.
    #[getter]
    fn kinds<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<Kind>>> {
        self.view(py, |columns| columns.kinds(&self.lexer.get().inner))
    }

    /// Where each token starts, as read-only `int64`.
    #[getter]
    fn starts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        self.view(py, |columns| bytemuck::cast_slice(columns.spans().starts()))
    }

    /// Where each token ends, as read-only `int64`.
    #[getter]
    fn ends<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        self.view(py, |columns| bytemuck::cast_slice(columns.spans().ends()))
    }

    /// Each token's text.
    fn texts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        try_list(
            py,
            (0..self.__len__()).map(|index| self.text.slice(py, self.columns.range(index))),
        )
    }

    fn __len__(&self) -> usize {
        self.columns.spans().tags().len()
    }

    fn __getitem__<'py>(
        this: &Bound<'py, Self>,
        index: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, len) = (this.py(), this.get().__len__() as isize);
        let token = |index: isize| Token(Home::Among(this.clone().unbind(), index as usize));
        if let Ok(slice) = index.cast::<PySlice>() {
            let slice = slice.indices(len)?;
            let tokens =
                (0..slice.slicelength as isize).map(|n| token(slice.start + n * slice.step));
            return list(py, tokens).map(Bound::into_any);
        }
        match index.extract::<isize>()? {
            index if (-len..len).contains(&index) => {
                token(index.rem_euclid(len)).into_bound_py_any(py)
            }
            _ => Err(PyIndexError::new_err("token index out of range")),
        }
    }

    fn __iter__(this: Py<Self>) -> TokenIterator {
        TokenIterator { tokens: this, next: 0, last_place: None }
    }

    /// Iterates over tokens that do not keep the others alive.
    fn _apart(this: Py<Self>) -> TokenIterator {
        TokenIterator { last_place: Some(this.get().columns.origin()), tokens: this, next: 0 }
    }

    #[staticmethod]
    fn _restored(
        lexer: Py<Lexer>,
        text: &Bound<PyAny>,
        spans: (PyReadonlyArray1<u32>, PyReadonlyArray1<isize>, PyReadonlyArray1<isize>),
        origin: (usize, usize, usize),
        values: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let ((tags, starts, ends), (offset, line, column)) = (spans, origin);
        let places = starts.as_slice()?.iter().zip(ends.as_slice()?);
        let spans = tags.as_slice()?.iter().zip(places);
        let spans = spans.map(|(&tag, (&start, &end))| (tag, start as usize, end as usize));
        let spans = allocating(|| Ok(spans.collect()))?;
        let columns = Columns::restored(spans, Place { offset, line, column }).into();
        Ok(Self { lexer, text: Held::new(text)?, columns, values: extract_all(values)? })
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, Self { lexer, text, columns, values }) = (this.py(), this.get());
        let tags = allocating(|| array(py, memory::to_vec(columns.spans().tags())))?;
        let spans = (tags, this.get().starts(py)?, this.get().ends(py)?);
        let Place { offset, line, column } = columns.origin();
        let values = values
            .iter()
            .map(|(start, value)| tuple(py, [number(py, *start as i64)?, value.bind(py).clone()]));
        let values = try_list(py, values)?;
        let parts = (lexer, text.object(), spans, (offset, line, column), values);
        (this.get_type().getattr("_restored")?, parts).into_pyobject(py)
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        Ok(self.columns.to_html(&self.lexer.get().inner, self.text.text(py)?))
    }

    fn __repr__(this: &Bound<Self>) -> PyResult<String> {
        const SHOWN: usize = 6;
        let len = this.get().__len__();
        let shown = (0..len.min(SHOWN)).map(|index| {
            let token = Token(Home::Among(this.clone().unbind(), index));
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
struct TokenIterator {
    tokens: Py<Tokens>,
    next: usize,
    /// Kept only for tokens that stand alone.
    last_place: Option<Place>,
}

#[pymethods]
impl TokenIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Token>> {
        let (tokens, index) = (self.tokens.get(), self.next);
        if index == tokens.__len__() {
            return Ok(None);
        }
        self.next += 1;
        let Some(place) = &mut self.last_place else {
            return Ok(Some(Token(Home::Among(self.tokens.clone_ref(py), index))));
        };
        let (range, spans) = (tokens.columns.range(index), tokens.columns.spans());
        *place = place.after(
            tokens.text.text(py)?.slice(place.offset - tokens.columns.origin().offset..range.start),
        );
        Ok(Some(Token(Home::Alone {
            lexer: tokens.lexer.clone_ref(py),
            tag: spans.tags()[index],
            place: *place,
            end: spans.ends()[index],
            text: Held::new(&tokens.text.slice(py, range)?)?,
            value: tokens.returned(index).map(|value| value.clone_ref(py)),
        })))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.tokens)
    }
}
