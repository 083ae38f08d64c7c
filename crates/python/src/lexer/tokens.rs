//! `lexloom.Tokens`, and its iterator.

use super::Lexer;
use super::fields::{self, field};
use super::token::{Detached, Token};
use crate::convert::arrays::array;
use crate::convert::ids::number;
use crate::convert::lists::{extract_all, list, try_list, tuple};
use crate::convert::strings::PyText;
use crate::runtime::memory::allocating;
use lexloom::unstable::core::memory;
use lexloom::unstable::lexer::{ColumnsExt, tokens_to_html};
use lexloom::{Columns, Kind, Place};
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList, PySlice, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use std::sync::Arc;

/// The tokens of a text, held as columns. Indexing and iterating make `Token` objects on demand.
///
/// >>> from lexloom import Lexer
/// >>> tokens = Lexer.preset("words").scan("one, two")
/// >>> tokens.texts(), tokens.starts.tolist()
/// (['one', ',', 'two'], [0, 3, 5])
/// >>> len(tokens), tokens[-1].name
/// (3, 'word')
#[pyclass(module = "lexloom", frozen, sequence)]
pub struct Tokens {
    pub lexer: Py<Lexer>,
    /// The text that was scanned. For a batch of a stream, this is only its window.
    pub text: PyText,
    pub columns: Arc<Columns>,
    /// The start of a token in `text`, and what a Python action returned for it, in rising order.
    pub values: Vec<(usize, Py<PyAny>)>,
}

impl Tokens {
    /// What a Python action returned for the token at `index`.
    pub fn action_result(&self, index: usize) -> Option<&Py<PyAny>> {
        let start = self.columns.range(index).start;
        let found = self.values.binary_search_by_key(&start, |&(start, _)| start).ok()?;
        let (_, value) = &self.values[found];
        Some(value)
    }

    #[inline]
    pub fn token_text<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        self.text.slice(py, self.columns.range(index))
    }

    /// Makes an array over one column, with no copy.
    ///
    /// The array holds the columns and not the `Tokens`. The collector cannot see through an array,
    /// and so would never free a cycle that ran through one and through a lexer's action.
    fn view<'py, T: Element>(
        &self,
        py: Python<'py>,
        column: impl FnOnce(&Columns) -> &[T],
    ) -> PyResult<Bound<'py, PyArray1<T>>> {
        let owner = PyCapsule::new_with_value(py, Arc::clone(&self.columns), c"lexloom.columns")?;
        let items = allocating(|| Ok(column(&self.columns)))?;
        // SAFETY: `owner` keeps the columns alive. Shared columns never change, and their kinds are
        // computed only once, so `items` neither moves nor changes.
        unsafe { crate::convert::arrays::view(items, &owner) }
    }
}

/// The arrays of tags, starts and ends, as a pickle holds them.
type PickledSpans<'py> =
    (PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, isize>, PyReadonlyArray1<'py, isize>);

fn restore_columns((tags, starts, ends): PickledSpans, origin: Place) -> PyResult<Arc<Columns>> {
    let offsets = starts.as_slice()?.iter().zip(ends.as_slice()?);
    let rows = tags.as_slice()?.iter().zip(offsets);
    let rows = rows.map(|(&tag, (&start, &end))| (tag, start as usize, end as usize));
    allocating(|| Ok(Arc::new(Columns::restore(rows.collect(), origin))))
}

#[pymethods]
impl Tokens {
    /// Each token's kind, as a read-only array of `int32`.
    #[getter]
    fn kinds<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<Kind>>> {
        self.view(py, |columns| columns.kinds(self.lexer.get().labels()))
    }

    /// The offset at which each token starts, as a read-only array of `int64`.
    #[getter]
    fn starts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        self.view(py, |columns| bytemuck::cast_slice(columns.spans().starts()))
    }

    /// The offset after each token, as a read-only array of `int64`.
    #[getter]
    fn ends<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
        self.view(py, |columns| bytemuck::cast_slice(columns.spans().ends()))
    }

    /// Returns a list of each token's text.
    fn texts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        try_list(py, (0..self.__len__()).map(|index| self.token_text(py, index)))
    }

    fn __len__(&self) -> usize {
        self.columns.token_count()
    }

    fn __getitem__<'py>(
        this: &Bound<'py, Self>,
        index: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = this.py();
        let len = this.get().__len__() as isize;
        let token = |index: isize| Token::in_columns(this.clone().unbind(), index as usize);
        if let Ok(slice) = index.cast::<PySlice>() {
            let slice = slice.indices(len)?;
            let indices = (0..slice.slicelength as isize).map(|n| slice.start + n * slice.step);
            return Ok(list(py, indices.map(token))?.into_any());
        }
        let index: isize = index.extract()?;
        if !(-len..len).contains(&index) {
            return Err(PyIndexError::new_err("token index out of range"));
        }
        token(index.rem_euclid(len)).into_bound_py_any(py)
    }

    fn __iter__(this: Py<Self>) -> TokenIterator {
        TokenIterator { tokens: this, next: 0, last_place: None }
    }

    /// Iterates over tokens that do not keep the others alive.
    fn _detached(this: Py<Self>) -> TokenIterator {
        TokenIterator { last_place: Some(this.get().columns.origin()), tokens: this, next: 0 }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let tags = allocating(|| array(py, memory::to_vec(self.columns.spans().tags())))?;
        let pair = |(start, value): &(usize, Py<PyAny>)| {
            tuple(py, [number(py, *start as i64)?, value.bind(py).clone()])
        };
        let state = PyDict::new(py);
        state.set_item("lexer", &self.lexer)?;
        state.set_item("text", self.text.object())?;
        fields::write_place(&state, self.columns.origin())?;
        state.set_item("tags", tags)?;
        state.set_item("starts", self.starts(py)?)?;
        state.set_item("ends", self.ends(py)?)?;
        state.set_item("values", try_list(py, self.values.iter().map(pair))?)?;
        fields::reduce(&py.get_type::<Self>(), "_unpickle", &state)
    }

    #[staticmethod]
    fn _unpickle(state: &Bound<PyAny>) -> PyResult<Self> {
        let state = fields::unpack(state)?;
        let spans = (field(&state, "tags")?, field(&state, "starts")?, field(&state, "ends")?);
        Ok(Self {
            lexer: field(&state, "lexer")?,
            text: PyText::new(&field(&state, "text")?)?,
            columns: restore_columns(spans, fields::read_place(&state)?)?,
            values: extract_all(&field(&state, "values")?)?,
        })
    }

    /// Pickles of version 1 name this method.
    #[staticmethod]
    fn _restored(
        lexer: Py<Lexer>,
        text: &Bound<PyAny>,
        spans: PickledSpans,
        origin: (usize, usize, usize),
        values: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (offset, line, column) = origin;
        let columns = restore_columns(spans, Place { offset, line, column })?;
        Ok(Self { lexer, text: PyText::new(text)?, columns, values: extract_all(values)? })
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        Ok(tokens_to_html(self.lexer.get().labels(), self.text.text(py)?, &self.columns))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        const MAX_SHOWN: usize = 6;
        let len = self.__len__();
        let mut shown = Vec::new();
        for index in 0..len.min(MAX_SHOWN) {
            let name = self.lexer.get().labels().name(self.columns.tag(index));
            shown.push(format!("{name} {:?}", self.token_text(py, index)?));
        }
        if len > MAX_SHOWN {
            shown.push("…".into());
        }
        Ok(format!("<{len} tokens: {}>", shown.join(", ")))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.lexer)?;
        visit.call(self.text.object())?;
        for (_, value) in &self.values {
            visit.call(value)?;
        }
        Ok(())
    }
}

#[pyclass(module = "lexloom")]
struct TokenIterator {
    tokens: Py<Tokens>,
    next: usize,
    /// The place of the last token, if the tokens are to be detached. Each place is computed from
    /// the one before it, which is quicker than a search of the lines.
    last_place: Option<Place>,
}

#[pymethods]
impl TokenIterator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Token>> {
        let tokens = self.tokens.get();
        let index = self.next;
        if index == tokens.__len__() {
            return Ok(None);
        }
        self.next += 1;
        let Some(place) = &mut self.last_place else {
            return Ok(Some(Token::in_columns(self.tokens.clone_ref(py), index)));
        };
        let columns = &tokens.columns;
        let last_start = place.offset - columns.origin().offset;
        let range = columns.range(index);
        *place = place.after(tokens.text.text(py)?.slice(last_start..range.start));
        Ok(Some(Token::from(Detached {
            lexer: tokens.lexer.clone_ref(py),
            tag: columns.tag(index),
            place: *place,
            end: columns.spans().ends()[index],
            text: PyText::new(&tokens.text.slice(py, range)?)?,
            action_result: tokens.action_result(index).map(|value| value.clone_ref(py)),
        })))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.tokens)
    }
}
