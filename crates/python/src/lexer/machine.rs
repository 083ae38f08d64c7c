//! The native half of `lexloom.Machine`.

use crate::convert::arrays::array;
use crate::convert::errors::raised;
use crate::convert::strings::Held;
use crate::lexer::Lexer;
use crate::lexer::tokens::Tokens;
use crate::runtime::calls::interruptible;
use lexloom::unstable::core::cancel::Throttle;
use lexloom::unstable::core::memory::{push, reserve};
use lexloom::{Classes, MachineStep};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::sync::Arc;

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Machine {
    inner: lexloom::Machine,
    names: Py<Lexer>,
}

#[pymethods]
impl Machine {
    #[new]
    fn new(
        table: Vec<Vec<(usize, u8)>>,
        classes: &Bound<PyAny>,
        end_class: Option<usize>,
    ) -> PyResult<Self> {
        let (py, classes) = match classes.cast::<PyDict>() {
            Ok(keys) => (keys.py(), Classes::Chars(keys.items().extract()?)),
            Err(_) => (classes.py(), Classes::Bytes(classes.extract()?)),
        };
        let inner = lexloom::Machine::new(&table, &classes, end_class).map_err(raised)?;
        Ok(Self {
            names: Py::new(py, Lexer::of(py, Arc::clone(inner.names()), Vec::new()))?,
            inner,
        })
    }

    /// The words of `text`. A word's kind is the state that emitted it.
    fn scan(&self, text: &Bound<PyAny>) -> PyResult<Tokens> {
        let (py, held, is_text) = (text.py(), Held::new(text)?, text.is_instance_of::<PyString>());
        let units = held.text(py)?;
        let columns = interruptible(py, units.len(), || self.inner.columns(units, is_text))?
            .map_err(raised)?;
        Ok(Tokens {
            lexer: self.names.clone_ref(py),
            text: held,
            columns: columns.into(),
            values: Vec::new(),
        })
    }

    /// A row for each step: position, start of the open word or -1, state, column, next state, action.
    fn trace<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let (py, held) = (text.py(), Held::new(text)?);
        let row = |MachineStep { position, word, state, column, next, action }| {
            [position, word.unwrap_or(usize::MAX), state, column, next, action as usize]
                .map(|number| number as i64)
        };
        let text = held.text(py)?;
        let rows = interruptible(py, text.len(), || {
            let mut rows = Vec::new();
            let mut throttle = Throttle::default();
            reserve(&mut rows, text.len() + 1);
            self.inner.trace_with(text, |steps| {
                steps.map(row).try_for_each(|row| throttle.step().map(|()| push(&mut rows, row)))
            })?;
            Ok(rows)
        })?
        .map_err(raised)?;
        let shape = [rows.len(), 6];
        array(py, rows.into_flattened())?.reshape(shape)
    }

    /// Its states, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, max_nodes: usize) -> String {
        self.inner.to_dot(max_nodes)
    }
}
