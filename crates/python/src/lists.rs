//! Lists and dictionaries of new objects, which may be many.

use crate::collector::Pause;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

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

/// A dictionary of terms and their numbers. A large one hears Ctrl-C.
pub fn try_dict<'py, K: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = PyResult<(K, u32)>>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (index, item) in items.into_iter().enumerate() {
        item.and_then(|(key, number)| dict.set_item(key, number))?;
        if index % PERIOD == PERIOD - 1 {
            py.check_signals()?;
        }
    }
    Ok(dict)
}
