//! Takes documents and terms from Python's iterables.

use crate::convert::keys::key_type;
use crate::convert::strings::text_of;
use crate::runtime::memory::allocating;
use crate::runtime::once::intern;
use lexloom::Batch;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString, PyType};

/// About how many characters are taken from Python before they are counted.
pub const BATCH_SIZE: usize = 4 << 20;
/// What a document adds to a batch's size beside its text, so that empty ones fill a batch too.
const DOCUMENT_OVERHEAD: usize = 32;

/// Takes the next documents, up to a few million characters.
///
/// A document that is neither `str` nor `bytes` ends the batch, because the iterator may change or
/// close it when the next one is taken.
#[pyfunction]
pub fn take_batch<'py>(documents: &Bound<'py, PyIterator>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let mut batch = Vec::new();
    let mut size = 0;
    for document in documents {
        let document = document?;
        size += match key_type(&document) {
            Some(_) => DOCUMENT_OVERHEAD + text_of(&document)?.len(),
            None => BATCH_SIZE,
        };
        batch.push(document);
        if size >= BATCH_SIZE {
            break;
        }
    }
    Ok(batch)
}

/// Whether `document` is a `str`, or of a subclass that does not override `lower`.
pub fn is_plain_str(document: &Bound<PyAny>) -> bool {
    if document.is_exact_instance_of::<PyString>() {
        return true;
    }
    let py = document.py();
    let lower_method = |class: Bound<PyType>| {
        class.getattr(intern!(py, "lower")).ok().map(|method| method.as_ptr())
    };
    document.is_instance_of::<PyString>()
        && lower_method(document.get_type()) == lower_method(py.get_type::<PyString>())
}

/// Copies an iterable of `str`.
pub fn collect_strings(strings: &Bound<PyAny>) -> PyResult<Batch> {
    allocating(|| {
        let mut batch = Batch::default();
        for string in strings.try_iter()? {
            batch.push_text(text_of(string?.cast::<PyString>()?)?);
        }
        Ok(batch)
    })
}
