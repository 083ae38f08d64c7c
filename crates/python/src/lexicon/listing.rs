//! Iterating over a lexicon from Python.

use crate::convert::errors::raised;
use crate::convert::ids::number;
use crate::convert::keys::{self, Keys};
use crate::convert::lists::tuple;
use crate::lexicon::Lexicon;
use crate::runtime::calls::allocating;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

const MOST_AHEAD: usize = 1024;

/// Reads some entries ahead, and holds no lock between calls.
#[pyclass(module = "lexloom")]
pub struct Listing {
    lexicon: Option<Py<Lexicon>>,
    has_keys: bool,
    has_values: bool,
    /// The bounds of the keys not yet read.
    low: Vec<u8>,
    high: Option<Vec<u8>>,
    keys: Keys,
    values: Vec<i64>,
    next: usize,
    /// The lexicon's counts when the listing began, and when it last read.
    key_changes: u64,
    writes: u64,
}

impl Listing {
    pub fn new(
        lexicon: &Bound<Lexicon>,
        part: &str,
        low: Vec<u8>,
        high: Option<Vec<u8>>,
    ) -> PyResult<Self> {
        let key_changes = lexicon.get().shared.read(lexicon.py()).key_changes();
        let (has_keys, has_values, lexicon) =
            (part != "values", part != "keys", Some(lexicon.clone().unbind()));
        let (keys, values) = Default::default();
        Ok(Self {
            lexicon,
            has_keys,
            has_values,
            low,
            high,
            keys,
            values,
            next: 0,
            key_changes,
            writes: 0,
        })
    }

    fn read_ahead(&mut self, py: Python) -> PyResult<()> {
        let Some(source) = self.lexicon.as_ref().map(Py::get) else { return Ok(()) };
        py.check_signals()?;
        let (lexicon, writes) = (source.shared.read(py), source.shared.changes());
        if lexicon.key_changes() != self.key_changes {
            return Err(PyRuntimeError::new_err("the lexicon's keys changed during iteration"));
        }
        if let Some(last) = self.next.checked_sub(1) {
            self.low = [self.keys.batch.get(last), &[0]].concat();
        }
        let most = (4 * self.next).clamp(4, MOST_AHEAD);
        self.keys.batch.clear();
        self.values.clear();
        (self.next, self.writes, self.keys.key_type) = (0, writes, lexicon.key_type());
        for entry in lexicon.range(&self.low, self.high.as_ref()).take(most) {
            let (key, value) = entry.map_err(raised)?;
            self.keys.batch.push([key]);
            self.values.push(value);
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
        if self.next == self.values.len() || lexicon.get().shared.changes() != self.writes {
            allocating(|| self.read_ahead(py))?;
        }
        let Some(&value) = self.values.get(self.next) else {
            self.lexicon = None;
            return Ok(None);
        };
        self.next += 1;
        let key = || keys::object(py, self.keys.batch.get(self.next - 1), self.keys.key_type);
        match (self.has_keys, self.has_values) {
            (true, true) => tuple(py, [key()?, number(py, value)?]).map(Bound::into_any),
            (true, false) => key(),
            (false, _) => number(py, value),
        }
        .map(Some)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.lexicon)
    }
}
