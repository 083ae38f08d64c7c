//! Rust's columns as NumPy arrays.

use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// Must come before the first array, for which the `numpy` crate would import NumPy, and panic if
/// that failed or met Ctrl-C.
#[inline]
pub fn load_numpy(py: Python) -> PyResult<()> {
    static LOADED: PyOnceLock<()> = PyOnceLock::new();
    if LOADED.get(py).is_none() {
        numpy::get_array_module(py)?;
        _ = LOADED.set(py, ());
    }
    Ok(())
}

/// An array that takes over `items`.
#[inline]
pub fn array<T: Element>(py: Python, items: Vec<T>) -> PyResult<Bound<PyArray1<T>>> {
    load_numpy(py).map(|()| PyArray1::from_vec(py, items))
}

/// A read-only array over `items`, with no copy.
///
/// # Safety
///
/// `items` must stay in place and unchanged for as long as `owner` lives.
pub unsafe fn view<'py, T: Element>(
    items: &[T],
    owner: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray1<T>>> {
    load_numpy(owner.py())?;
    // SAFETY: the array keeps `owner` alive, and Python cannot write through it.
    let array = unsafe { PyArray1::borrow_from_array(&ArrayView1::from(items), owner.clone()) };
    array.readwrite().make_nonwriteable();
    Ok(array)
}
