//! Python's `str` and `bytes` as a lexicon's keys, and back.

use crate::convert::strings::{new_bytes, new_str, text_of};
use lexloom::Batch;
use lexloom::Text;
use lexloom::{Key, KeyType};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

/// Whether `object` is a `str` or a `bytes`. For anything else it is `None`.
#[inline]
pub fn key_type(object: &Bound<PyAny>) -> Option<KeyType> {
    if object.is_instance_of::<PyString>() {
        Some(KeyType::Text)
    } else if object.is_instance_of::<PyBytes>() {
        Some(KeyType::Bytes)
    } else {
        None
    }
}

/// Borrows the text of a `str` or `bytes`, and says which of the two it is.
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

/// Converts a `str` or `bytes` to a key. A `str` that is not ASCII is encoded into `buffer`.
#[inline]
pub fn key<'a>(object: &'a Bound<PyAny>, buffer: &'a mut Vec<u8>) -> PyResult<Key<'a>> {
    let (key_type, text) = typed_text(object)?;
    Ok(Key { bytes: text.to_utf8(buffer), key_type })
}

/// Creates the `str` or `bytes` for a key. With no `key_type`, it is a `str`.
pub fn object<'py>(
    py: Python<'py>,
    bytes: &[u8],
    key_type: Option<KeyType>,
) -> PyResult<Bound<'py, PyAny>> {
    match key_type {
        Some(KeyType::Bytes) => new_bytes(py, bytes),
        _ => new_str(py, bytes),
    }
}

/// A list of keys that are either all `str` or all `bytes`, copied into one buffer.
#[derive(Default)]
pub struct Keys {
    pub batch: Batch,
    /// This is `None` until the first key settles it.
    pub key_type: Option<KeyType>,
}

impl Keys {
    /// Appends a key. It raises `TypeError` for one whose type differs from that of the others.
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
        for key in keys {
            batch.push([key]);
        }
        Self { batch, key_type: lexicon.key_type() }
    }

    /// Creates the Python object for each key in turn.
    pub fn objects<'py>(
        &self,
        py: Python<'py>,
    ) -> impl Iterator<Item = PyResult<Bound<'py, PyAny>>> {
        self.batch.iter().map(move |key| object(py, key, self.key_type))
    }

    /// Creates a Python list of the keys.
    pub fn list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        crate::convert::lists::try_list(py, self.objects(py))
    }
}
