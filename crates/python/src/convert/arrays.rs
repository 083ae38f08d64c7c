//! Rust's vectors and slices as NumPy arrays.

use crate::runtime::fork::ForkGuard;
use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Imports NumPy, if that has not been done. Call it before creating or reading any array.
///
/// The `numpy` crate would otherwise import NumPy itself, and panic if the import failed or met
/// Ctrl-C. Both the import and the crate's first use hold locks, so forks must wait for them.
#[inline]
pub fn load_numpy(py: Python) -> PyResult<()> {
    static IS_LOADED: AtomicBool = AtomicBool::new(false);
    if !IS_LOADED.load(Relaxed) {
        let _guard = ForkGuard::new(py).enter();
        numpy::get_array_module(py)?;
        // Creating and borrowing one array initializes all of the crate's lazy state.
        PyArray1::from_vec(py, vec![0u8]).try_readonly()?;
        IS_LOADED.store(true, Relaxed);
    }
    Ok(())
}

/// Creates an array that takes ownership of `items`, with no copy.
#[inline]
pub fn array<T: Element>(py: Python, items: Vec<T>) -> PyResult<Bound<PyArray1<T>>> {
    load_numpy(py)?;
    Ok(PyArray1::from_vec(py, items))
}

/// Creates a read-only array over `items`, with no copy.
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
