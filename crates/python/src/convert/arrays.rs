//! Rust's columns as NumPy arrays.

use crate::runtime::fork::ForkGuard;
use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Must come before the first array. The `numpy` crate would import NumPy then, and panic if that
/// failed or met Ctrl-C. The import and the crate's own first use hold locks, so forks must wait.
#[inline]
pub fn load_numpy(py: Python) -> PyResult<()> {
    static IS_LOADED: AtomicBool = AtomicBool::new(false);
    if !IS_LOADED.load(Relaxed) {
        let _guard = ForkGuard::new(py).enter();
        numpy::get_array_module(py)?;
        PyArray1::from_vec(py, vec![0u8]).try_readonly()?;
        IS_LOADED.store(true, Relaxed);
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
