//! Python's `str` and `bytes` as a lexicon's keys, and back.

use crate::convert::strings::text_of;
use lexloom::Batch;
use lexloom::Text;
use lexloom::{Key, KeyType};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

/// The type of key that `object` is, if it is one.
#[inline]
pub fn key_type(object: &Bound<PyAny>) -> Option<KeyType> {
    match object.is_instance_of::<PyString>() {
        true => Some(KeyType::Text),
        false => object.is_instance_of::<PyBytes>().then_some(KeyType::Bytes),
    }
}

#[inline(always)]
pub fn typed_text<'a>(object: &'a Bound<PyAny>) -> PyResult<(KeyType, Text<'a>)> {
    match key_type(object) {
        Some(key_type) => Ok((key_type, text_of(object)?)),
        None => Err(PyTypeError::new_err(format!(
            "expected str or bytes, not {}",
            object.get_type().name()?
        ))),
    }
}

#[inline]
pub fn key<'a>(object: &'a Bound<PyAny>, buffer: &'a mut Vec<u8>) -> PyResult<Key<'a>> {
    let (key_type, text) = typed_text(object)?;
    Ok(Key { bytes: text.to_utf8(buffer), key_type })
}

pub fn object<'py>(
    py: Python<'py>,
    bytes: &[u8],
    key_type: Option<KeyType>,
) -> PyResult<Bound<'py, PyAny>> {
    match key_type {
        Some(KeyType::Bytes) => self::bytes(py, bytes),
        _ => string(py, bytes),
    }
}

/// A new `bytes`.
pub fn bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and length are a slice's, and the call returns a new reference or sets
    // an exception.
    unsafe {
        let object =
            pyo3::ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Bound::from_owned_ptr_or_err(py, object)
    }
}

/// The `str` of UTF-8 that may hold lone surrogates.
pub fn string<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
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

/// Keys of one type.
#[derive(Default)]
pub struct Keys {
    pub batch: Batch,
    pub key_type: Option<KeyType>,
}

impl Keys {
    #[inline(always)]
    pub fn push(&mut self, object: &Bound<PyAny>) -> PyResult<()> {
        let (key_type, text) = typed_text(object)?;
        if *self.key_type.get_or_insert(key_type) != key_type {
            return Err(PyTypeError::new_err("str and bytes cannot be mixed"));
        }
        self.batch.push_text(text);
        Ok(())
    }

    /// Copies what a query found, so that no Python object is made while a lexicon is locked.
    pub fn found<'a>(lexicon: &lexloom::Lexicon, keys: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut batch = Batch::default();
        keys.into_iter().for_each(|key| batch.push([key]));
        Self { batch, key_type: lexicon.key_type() }
    }

    pub fn objects<'py>(
        &self,
        py: Python<'py>,
    ) -> impl Iterator<Item = PyResult<Bound<'py, PyAny>>> {
        self.batch.iter().map(move |key| object(py, key, self.key_type))
    }

    pub fn list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        crate::convert::lists::try_list(py, self.objects(py))
    }
}
