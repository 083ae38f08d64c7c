//! Iterating over a lexicon from Python.

use crate::convert::errors::{raised, value_error};
use crate::convert::ids::number;
use crate::convert::keys::{self, Keys};
use crate::convert::lists::tuple;
use crate::lexicon::Lexicon;
use crate::lexicon::lock::SharedLexicon;
use crate::runtime::memory::allocating;
use lexloom::unstable::lexicon::key_changes;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

/// The buffer starts small, since many iterations stop early, and grows to the second size.
const MIN_BUFFERED: usize = 4;
const MAX_BUFFERED: usize = 1024;

/// What a [`Listing`] yields for each entry.
#[derive(Clone, Copy)]
pub enum View {
    Keys,
    Values,
    Items,
}

impl View {
    pub fn named(name: &str) -> PyResult<Self> {
        match name {
            "keys" => Ok(Self::Keys),
            "values" => Ok(Self::Values),
            "items" => Ok(Self::Items),
            _ => Err(value_error(format!("there is no view called {name:?}"))),
        }
    }
}

/// An iterator over a range of a lexicon. It copies a few entries at a time, so that it holds no
/// lock between calls.
#[pyclass(module = "lexloom")]
pub struct Listing {
    /// This is `None` once the iterator is exhausted.
    lexicon: Option<Py<Lexicon>>,
    view: View,
    /// The lower bound of the buffered keys, and the exclusive upper bound of the whole range.
    low: Vec<u8>,
    high: Option<Vec<u8>>,
    buffer: Buffer,
    /// The lexicon's count of added and removed keys when the iteration began.
    key_changes: u64,
}

#[derive(Default)]
struct Buffer {
    keys: Keys,
    values: Vec<i64>,
    /// The index of the next entry to yield.
    next: usize,
    /// The lexicon's count of all changes when the buffer was filled. If that has moved on, a
    /// buffered value may be out of date.
    changes: u64,
}

impl Buffer {
    fn needs_refill(&self, shared: &SharedLexicon) -> bool {
        self.next == self.values.len() || shared.changes() != self.changes
    }
}

impl Listing {
    pub fn new(lexicon: &Bound<Lexicon>, view: View, low: Vec<u8>, high: Option<Vec<u8>>) -> Self {
        let key_changes = key_changes(&lexicon.get().shared.read(lexicon.py()));
        let lexicon = Some(lexicon.clone().unbind());
        Self { lexicon, view, low, high, buffer: Buffer::default(), key_changes }
    }

    /// Replaces the buffer with the entries after the last one that was yielded.
    fn refill(&mut self, py: Python) -> PyResult<()> {
        let Some(owner) = &self.lexicon else { return Ok(()) };
        let shared = &owner.get().shared;
        py.check_signals()?;
        let lexicon = shared.read(py);
        if key_changes(&lexicon) != self.key_changes {
            return Err(PyRuntimeError::new_err("the lexicon's keys changed during iteration"));
        }
        let buffer = &mut self.buffer;
        if let Some(last) = buffer.next.checked_sub(1) {
            // Appending a zero gives the least key that is greater.
            self.low = [buffer.keys.batch.get(last), &[0]].concat();
        }
        let count = (4 * buffer.next).clamp(MIN_BUFFERED, MAX_BUFFERED);
        buffer.keys.batch.clear();
        buffer.keys.key_type = lexicon.key_type();
        buffer.values.clear();
        buffer.next = 0;
        buffer.changes = shared.changes();
        for entry in lexicon.range(&self.low, self.high.as_ref()).take(count) {
            let (key, value) = entry.map_err(raised)?;
            buffer.keys.batch.push([key]);
            buffer.values.push(value);
        }
        Ok(())
    }
}

#[pymethods]
impl Listing {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(lexicon) = &self.lexicon else { return Ok(None) };
        if self.buffer.needs_refill(&lexicon.get().shared) {
            allocating(|| self.refill(py))?;
        }
        let index = self.buffer.next;
        let Some(&value) = self.buffer.values.get(index) else {
            self.lexicon = None;
            return Ok(None);
        };
        self.buffer.next += 1;
        let keys = &self.buffer.keys;
        let key = || keys::object(py, keys.batch.get(index), keys.key_type);
        let item = match self.view {
            View::Keys => key()?,
            View::Values => number(py, value)?,
            View::Items => tuple(py, [key()?, number(py, value)?])?.into_any(),
        };
        Ok(Some(item))
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.lexicon)
    }
}
