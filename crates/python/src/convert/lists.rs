//! Building lists, tuples and dictionaries that may be large.
//!
//! PyO3's constructors panic when Python is out of memory. These functions raise `MemoryError`
//! instead. Converting an item must not panic either, so numbers come from [`super::ids::number`]
//! and tuples from [`tuple()`].
//!
//! | the items | function |
//! |---|---|
//! | are objects already, or instances of our classes | [`list`] |
//! | may fail, and their number is known | [`sized_list`] |
//! | may fail, and their number is not known | [`try_list`] |
//! | are so cheap that Ctrl-C can wait | [`plain_list`] |

use crate::convert::errors::raised;
use crate::runtime::collector::Untracked;
use crate::runtime::memory::allocating;
use lexloom::unstable::core::memory;
use pyo3::IntoPyObjectExt;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

/// The number of items between two checks for signals, or for the remaining memory.
const PERIOD: usize = 4096;

/// Builds a list without checking for signals. Making an item must not run Python code, which could
/// find the list while it still has empty cells.
#[inline]
pub fn plain_list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    mut items: impl ExactSizeIterator<Item = PyResult<T>>,
) -> PyResult<Bound<'py, PyList>> {
    let len = items.len() as isize;
    // SAFETY: the call gives a new list or sets an exception. Its cells are null, which the
    // collector and the destructor allow, and each is set once before anyone else sees it.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(len))?;
        for index in 0..len {
            let item = items.next().expect("the iterator knows its length")?;
            ffi::PyList_SET_ITEM(list.as_ptr(), index, item.into_bound_py_any(py)?.into_ptr());
        }
        Ok(list.cast_into_unchecked())
    }
}

/// Builds a tuple of `items`.
#[inline]
pub fn tuple<'py>(
    py: Python<'py>,
    items: impl IntoIterator<Item = Bound<'py, PyAny>, IntoIter: ExactSizeIterator>,
) -> PyResult<Bound<'py, PyTuple>> {
    let mut items = items.into_iter();
    let len = items.len() as isize;
    // SAFETY: the call gives a new tuple or sets an exception. Its cells are null, which the
    // collector and the destructor allow, and each is set once before anyone else sees it.
    unsafe {
        let tuple = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(len))?;
        for index in 0..len {
            let item = items.next().expect("the iterator knows its length");
            ffi::PyTuple_SET_ITEM(tuple.as_ptr(), index, item.into_ptr());
        }
        Ok(tuple.cast_into_unchecked())
    }
}

/// Builds a list of any length. While a long one grows, this checks for signals, and hides the items
/// from the cyclic collector.
#[inline]
pub fn try_list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = PyResult<T>>,
) -> PyResult<Bound<'py, PyList>> {
    let list = plain_list(py, std::iter::empty::<PyResult<T>>())?;
    allocating(|| {
        let mut untracked = Untracked::default();
        for (index, item) in items.into_iter().enumerate() {
            let item = item?.into_bound_py_any(py)?;
            if index >= PERIOD {
                untracked.add(&item);
            }
            list.append(item)?;
            if index % PERIOD == PERIOD - 1 {
                py.check_signals()?;
            }
        }
        Ok(list)
    })
}

/// Builds a list as [`try_list`] does, but more quickly if the items are few.
#[inline]
pub fn sized_list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl ExactSizeIterator<Item = PyResult<T>>,
) -> PyResult<Bound<'py, PyList>> {
    if items.len() < PERIOD { plain_list(py, items) } else { try_list(py, items) }
}

/// Builds a list as [`sized_list`] does, from items that cannot fail.
#[inline]
pub fn list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> PyResult<Bound<'py, PyList>> {
    sized_list(py, items.into_iter().map(Ok))
}

/// Builds a dictionary from terms to their numbers, and checks for signals while it grows.
pub fn try_dict<'py, K: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = PyResult<(K, u32)>>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (index, item) in items.into_iter().enumerate() {
        let (key, number) = item?;
        dict.set_item(key, crate::convert::ids::number(py, number.into())?)?;
        if index % PERIOD == PERIOD - 1 {
            py.check_signals()?;
        }
    }
    Ok(dict)
}

/// Extracts all items of an iterable. PyO3's own conversion to a `Vec` aborts if memory runs out.
pub fn extract_all<'py, T: FromPyObjectOwned<'py>>(items: &Bound<'py, PyAny>) -> PyResult<Vec<T>> {
    allocating(|| {
        let mut all = Vec::new();
        for item in items.try_iter()? {
            memory::push(&mut all, item?.extract().map_err(Into::into)?);
            // The items may own strings, and a failure to allocate one would abort.
            if all.len().is_multiple_of(PERIOD) {
                memory::check_headroom(0).map_err(raised)?;
            }
        }
        Ok(all)
    })
}
