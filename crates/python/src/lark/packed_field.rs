//! The descriptor of a position in a `PackedMeta`, which `lexloom.lark._meta` defines.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

#[pyclass(module = "lexloom._native", frozen)]
pub struct PackedField {
    name: Py<PyString>,
    /// The attribute that holds the edge, and one that takes its place unless it is `None`.
    edge: Py<PyString>,
    preferred_edge: Option<Py<PyString>>,
    /// The index of this field in the edge.
    index: usize,
    /// Turns a `PackedMeta` into a plain `Meta`.
    unpack: Py<PyAny>,
}

#[pymethods]
impl PackedField {
    #[new]
    fn new(
        py: Python,
        name: &str,
        edge: &str,
        preferred_edge: Option<&str>,
        index: usize,
        unpack: Py<PyAny>,
    ) -> Self {
        let interned = |text| PyString::intern(py, text).unbind();
        Self {
            name: interned(name),
            edge: interned(edge),
            preferred_edge: preferred_edge.map(interned),
            index,
            unpack,
        }
    }

    fn __get__<'py>(
        this: &Bound<'py, Self>,
        meta: &Bound<'py, PyAny>,
        _class: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if meta.is_none() {
            return Ok(this.clone().into_any());
        }
        let field = this.get();
        let preferred = field.preferred_edge.as_ref().map(|name| meta.getattr(name)).transpose()?;
        let edge = match preferred.filter(|edge| !edge.is_none()) {
            Some(edge) => edge,
            None => meta.getattr(&field.edge)?,
        };
        edge.cast::<PyTuple>()?.get_item(field.index)
    }

    fn __set__(&self, meta: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
        self.unpack.bind(meta.py()).call1((meta,))?.set_item(&self.name, value)
    }

    fn __delete__(&self, meta: &Bound<PyAny>) -> PyResult<()> {
        self.unpack.bind(meta.py()).call1((meta,))?.del_item(&self.name)
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.unpack)
    }
}
