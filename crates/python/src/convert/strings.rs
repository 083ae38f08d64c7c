//! Borrowing Python's `str` and `bytes` as [`Text`], and creating new ones.

use lexloom::Text;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PySlice, PyString, string::PyStringData};
use std::ops::Range;

/// An owned reference to a `str` or `bytes`. Both are immutable, so a scan can read one without the
/// GIL.
pub struct PyText(Py<PyAny>);

impl PyText {
    /// Keeps a reference to a `str` or `bytes`. Any other buffer, such as a `bytearray` or an
    /// `mmap`, could change during a scan, and is therefore copied into a `bytes`.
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

    /// The `str` or `bytes`.
    pub fn object(&self) -> &Py<PyAny> {
        &self.0
    }

    /// Borrows the text.
    #[inline]
    pub fn text<'a>(&'a self, py: Python<'a>) -> PyResult<Text<'a>> {
        text_of(self.0.bind(py))
    }

    /// Creates the `str` or `bytes` for the units in `range`.
    pub fn slice<'py>(&self, py: Python<'py>, range: Range<usize>) -> PyResult<Bound<'py, PyAny>> {
        let object = self.0.bind(py);
        let (start, end) = (range.start as isize, range.end as isize);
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

/// Borrows the text of a `str` or `bytes` with no copy, in the encoding that Python keeps it in.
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

/// Creates a `bytes`. Unlike PyO3's constructor, this raises `MemoryError` and does not panic.
pub fn new_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and length are a slice's, and the call returns a new reference or sets
    // an exception.
    unsafe {
        let object =
            pyo3::ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Bound::from_owned_ptr_or_err(py, object)
    }
}

/// Creates a `str` from UTF-8, which may hold lone surrogates.
pub fn new_str<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and length are a slice's, and the call returns a new reference or sets
    // an exception.
    unsafe {
        let string = pyo3::ffi::PyUnicode_DecodeUTF8(
            bytes.as_ptr().cast(),
            bytes.len() as isize,
            c"surrogatepass".as_ptr(),
        );
        Bound::from_owned_ptr_or_err(py, string)
    }
}
