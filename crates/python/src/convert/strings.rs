//! Python's `str` and `bytes` as [`Text`], with no copy.

use lexloom::Text;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PySlice, PyString, string::PyStringData};
use std::ops::Range;

/// A `str` or `bytes`, neither of which can change under a scan.
pub struct Held(Py<PyAny>);

impl Held {
    /// Other buffers, such as `bytearray` and `mmap`, can change, and so are copied.
    #[inline]
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>() {
            return Ok(Self(object.clone().unbind()));
        }
        let Ok(buffer) = PyMemoryView::from(object) else {
            let found = object.get_type().name()?;
            return Err(PyTypeError::new_err(format!("expected str or bytes, not {found}")));
        };
        Ok(Self(buffer.call_method0("tobytes")?.unbind()))
    }

    pub fn object(&self) -> &Py<PyAny> {
        &self.0
    }

    #[inline]
    pub fn text<'a>(&'a self, py: Python<'a>) -> PyResult<Text<'a>> {
        text_of(self.0.bind(py))
    }

    /// A part of it, as the same type.
    pub fn slice<'py>(&self, py: Python<'py>, range: Range<usize>) -> PyResult<Bound<'py, PyAny>> {
        let (object, start, end) = (self.0.bind(py), range.start as isize, range.end as isize);
        if !object.is_instance_of::<PyString>() {
            return object.get_item(PySlice::new(py, start, end, 1));
        }
        // SAFETY: the object is a `str`, and the call returns a new reference or sets an exception.
        unsafe {
            Bound::from_owned_ptr_or_err(
                py,
                pyo3::ffi::PyUnicode_Substring(object.as_ptr(), start, end),
            )
        }
    }
}

/// The units of a `str` or `bytes`.
#[inline(always)]
pub fn text_of<'a>(object: &'a Bound<PyAny>) -> PyResult<Text<'a>> {
    let Ok(string) = object.cast::<PyString>() else {
        return Ok(Text::Utf8(object.cast::<PyBytes>()?.as_bytes()));
    };
    // SAFETY: this reads CPython's bit field of the string's width, whose layout PyO3 knows for
    // the platforms that we build for. The tests scan strings of each width.
    Ok(match unsafe { string.data() }? {
        PyStringData::Ucs1(units) => Text::Latin1(units),
        PyStringData::Ucs2(units) => Text::Ucs2(units),
        PyStringData::Ucs4(units) => Text::Ucs4(units),
    })
}
