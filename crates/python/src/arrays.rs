//! Rust's columns as NumPy arrays.

use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

/// A read-only array over `items`, with no copy.
///
/// # Safety
///
/// `items` must stay in place and unchanged for as long as `owner` lives.
pub unsafe fn view<'py, T: Element>(
    items: &[T],
    owner: &Bound<'py, PyAny>,
) -> Bound<'py, PyArray1<T>> {
    // SAFETY: the array keeps `owner` alive, and Python cannot write through it.
    let array = unsafe { PyArray1::borrow_from_array(&ArrayView1::from(items), owner.clone()) };
    array.readwrite().make_nonwriteable();
    array
}
