//! The native half of `lexloom.Machine`.

use super::Lexer;
use super::tokens::Tokens;
use crate::convert::arrays::array;
use crate::convert::errors::raised;
use crate::convert::strings::PyText;
use crate::runtime::calls::interruptible;
use lexloom::unstable::core::cancel::Throttle;
use lexloom::unstable::core::memory;
use lexloom::unstable::lexer::MachineExt;
use lexloom::{Classes, MachineStep, Text};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::sync::Arc;

const TRACE_COLUMNS: usize = 6;

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Machine {
    inner: lexloom::Machine,
    /// The lexer that its tokens take their names and kinds from.
    state_names: Py<Lexer>,
}

#[pymethods]
impl Machine {
    #[new]
    fn new(
        table: Vec<Vec<(usize, u8)>>,
        classes: &Bound<PyAny>,
        end_class: Option<usize>,
    ) -> PyResult<Self> {
        let py = classes.py();
        let classes = match classes.cast::<PyDict>() {
            Ok(keys) => Classes::Chars(keys.items().extract()?),
            Err(_) => Classes::Bytes(classes.extract()?),
        };
        let inner = lexloom::Machine::new(&table, &classes, end_class).map_err(raised)?;
        let state_names = Lexer::wrap(py, Arc::clone(inner.state_names()), Vec::new());
        Ok(Self { inner, state_names: Py::new(py, state_names)? })
    }

    /// Finds the words of `text`, a `str` or `bytes`. A word's kind is the state that emitted it.
    ///
    /// An emit with no open word raises `LexError`.
    fn scan(&self, text: &Bound<PyAny>) -> PyResult<Tokens> {
        let py = text.py();
        let is_str = text.is_instance_of::<PyString>();
        let text = PyText::new(text)?;
        let units = text.text(py)?;
        let scan = || self.inner.scan_to_columns(units, is_str);
        let columns = Arc::new(interruptible(py, units.len(), scan)?.map_err(raised)?);
        Ok(Tokens { lexer: self.state_names.clone_ref(py), text, columns, values: Vec::new() })
    }

    /// Returns an array with a row for each step that a scan of `text` takes.
    ///
    /// A row holds the position, the start of the open word or -1, the state, the column, the next
    /// state and the action.
    fn trace<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let py = text.py();
        let text = PyText::new(text)?;
        let units = text.text(py)?;
        let rows = interruptible(py, units.len(), || self.trace_rows(units))?.map_err(raised)?;
        let shape = [rows.len(), TRACE_COLUMNS];
        array(py, rows.into_flattened())?.reshape(shape)
    }

    /// Draws its states in Graphviz's language, with at most `max_nodes` nodes.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, max_nodes: usize) -> String {
        self.inner.to_dot(max_nodes)
    }
}

impl Machine {
    fn trace_rows(&self, text: Text) -> lexloom::Result<Vec<[i64; TRACE_COLUMNS]>> {
        let mut rows = Vec::new();
        memory::reserve(&mut rows, text.len() + 1);
        let mut throttle = Throttle::default();
        let mut buffer = Vec::new();
        for step in self.inner.steps(text, &mut buffer) {
            throttle.step()?;
            let MachineStep { position, word, state, column, next, action, .. } = step;
            let word = word.map_or(-1, |start| start as i64);
            let row =
                [position as i64, word, state as i64, column as i64, next as i64, action as i64];
            memory::push(&mut rows, row);
        }
        Ok(rows)
    }
}
