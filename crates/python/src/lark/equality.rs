//! A quicker `Token.__eq__`, for `install()`.
//!
//! The name of a tree is a `Token`, so a test such as `tree.data == "pair"` runs that method.

use crate::runtime::once::OnceBox;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

/// Lark's own method.
static LARKS: OnceBox<Py<PyAny>> = OnceBox::new();

/// Compares with a plain `str` directly, and leaves any other object to Lark's method.
///
/// # Safety
///
/// The thread must be attached, and both objects alive. `token` must be a `str`.
unsafe extern "C" fn equals(
    token: *mut ffi::PyObject,
    other: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the caller vouches for the objects, and `LARKS` is set before this can be called. Each
    // call gives a new reference or sets an exception.
    unsafe {
        if ffi::PyUnicode_CheckExact(other) != 0 {
            return ffi::PyUnicode_RichCompare(token, other, ffi::Py_EQ);
        }
        let larks = LARKS.get().map_or(ffi::Py_None(), Py::as_ptr);
        ffi::PyObject_Vectorcall(larks, [token, other].as_ptr(), 2, std::ptr::null_mut())
    }
}

/// Makes a method for the class `token` that does what its method `larks` does.
#[pyfunction]
pub fn token_equality<'py>(
    token: &Bound<'py, PyType>,
    larks: Py<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    if !token.is_subclass_of::<PyString>()? {
        return Err(crate::convert::errors::value_error("a token must be a str"));
    }
    LARKS.get_or_init(|| Box::new(larks));
    // The method refers to its definition for as long as it lives.
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: c"__eq__".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: equals },
        ml_flags: ffi::METH_O,
        ml_doc: std::ptr::null(),
    }));
    // SAFETY: the method calls `equals` only on instances of `token`, which are strings. The call
    // gives a new reference or sets an exception.
    unsafe {
        Bound::from_owned_ptr_or_err(
            token.py(),
            ffi::PyDescr_NewMethod(token.as_type_ptr(), definition),
        )
    }
}
