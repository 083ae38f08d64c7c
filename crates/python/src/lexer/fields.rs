//! Dictionaries of named fields, which describe lexers and are the state of pickles.

use lexloom::Place;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

/// Reads the field `name`.
pub fn field<'py, T: FromPyObjectOwned<'py>>(
    fields: &Bound<'py, PyDict>,
    name: &str,
) -> PyResult<T> {
    match fields.get_item(name)? {
        Some(value) => value.extract().map_err(Into::into),
        None => Err(PyValueError::new_err(format!("the field {name:?} is missing"))),
    }
}

/// The result of a `__reduce__` that passes `fields`, with their version, to the static method
/// `loader` of `class`.
pub fn reduce<'py>(
    class: &Bound<'py, PyType>,
    loader: &str,
    fields: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyTuple>> {
    let py = class.py();
    let state = py.import("lexloom._pickles")?.call_method("pack", (), Some(fields))?;
    (class.getattr(loader)?, (state,)).into_pyobject(py)
}

/// Checks the version of a pickle's state, and returns its fields.
pub fn unpack<'py>(state: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    Ok(state.py().import("lexloom._pickles")?.call_method1("unpack", (state,))?.cast_into()?)
}

/// Stores a place as the fields `offset`, `line` and `column`.
pub fn write_place(fields: &Bound<PyDict>, place: Place) -> PyResult<()> {
    fields.set_item("offset", place.offset)?;
    fields.set_item("line", place.line)?;
    fields.set_item("column", place.column)
}

/// The inverse of [`write_place`].
pub fn read_place(fields: &Bound<PyDict>) -> PyResult<Place> {
    Ok(Place {
        offset: field(fields, "offset")?,
        line: field(fields, "line")?,
        column: field(fields, "column")?,
    })
}
