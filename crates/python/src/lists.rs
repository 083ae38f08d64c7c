//! Lists of new objects, which may be many.

use crate::collector::Pause;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Items between two looks for Ctrl-C.
const PERIOD: usize = 4096;

/// A long list hears Ctrl-C, and is not searched for garbage while it grows.
#[inline]
pub fn try_list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = PyResult<T>>,
) -> PyResult<Bound<'py, PyList>> {
    let (list, mut pause) = (PyList::empty(py), None);
    for (index, item) in items.into_iter().enumerate() {
        list.append(item?)?;
        if index % PERIOD == PERIOD - 1 {
            pause.get_or_insert_with(|| Pause::new(py));
            py.check_signals()?;
        }
    }
    Ok(list)
}

/// The same, and quicker if it is short.
#[inline]
pub fn list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> PyResult<Bound<'py, PyList>> {
    match items.into_iter() {
        items if items.len() < PERIOD => PyList::new(py, items),
        items => try_list(py, items.map(Ok)),
    }
}
