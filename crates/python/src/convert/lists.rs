//! Lists, tuples and dictionaries of objects that may be many.
//!
//! PyO3's constructors panic when Python is out of memory. These raise `MemoryError`.

use crate::convert::errors::raised;
use crate::runtime::calls::allocating;
use crate::runtime::collector::Untracked;
use lexloom::unstable::core::memory;
use pyo3::IntoPyObjectExt;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

/// Items between two looks for Ctrl-C.
const PERIOD: usize = 4096;

/// A list of objects that are made without running Python code, and without a look for Ctrl-C.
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

/// A tuple of `items`.
#[inline]
pub fn tuple<'py>(
    py: Python<'py>,
    items: impl IntoIterator<Item = Bound<'py, PyAny>, IntoIter: ExactSizeIterator>,
) -> PyResult<Bound<'py, PyTuple>> {
    let mut items = items.into_iter();
    let len = items.len() as isize;
    // SAFETY: as for a list.
    unsafe {
        let tuple = Bound::from_owned_ptr_or_err(py, ffi::PyTuple_New(len))?;
        for index in 0..len {
            let item = items.next().expect("the iterator knows its length");
            ffi::PyTuple_SET_ITEM(tuple.as_ptr(), index, item.into_ptr());
        }
        Ok(tuple.cast_into_unchecked())
    }
}

/// A long list hears Ctrl-C, and its items are not searched for garbage while it grows. Making an
/// item must not panic for lack of memory, so numbers and tuples come from [`crate::convert::ids::number`]
/// and [`tuple`].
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

/// The same for items whose number is known, and quicker if they are few.
#[inline]
pub fn sized_list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl ExactSizeIterator<Item = PyResult<T>>,
) -> PyResult<Bound<'py, PyList>> {
    if items.len() < PERIOD { plain_list(py, items) } else { try_list(py, items) }
}

/// The same for items that are objects already, or instances of our classes.
#[inline]
pub fn list<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> PyResult<Bound<'py, PyList>> {
    sized_list(py, items.into_iter().map(Ok))
}

/// A dictionary of terms and their numbers. A large one hears Ctrl-C.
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

/// All items of an iterable. PyO3's own conversion to a `Vec` aborts if memory runs out.
pub fn extract_all<'py, T: FromPyObjectOwned<'py>>(items: &Bound<'py, PyAny>) -> PyResult<Vec<T>> {
    allocating(|| {
        let mut all = Vec::new();
        for item in items.try_iter()? {
            memory::push(&mut all, item?.extract().map_err(Into::into)?);
            // The items may own strings, which cannot fail safely.
            if all.len().is_multiple_of(PERIOD) {
                memory::check_headroom(0).map_err(raised)?;
            }
        }
        Ok(all)
    })
}
