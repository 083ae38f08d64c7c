//! `lexloom.DecodeStream`.

use super::Tokenizer;
use super::inputs::type_error;
use super::shared::{current, locked};
use crate::convert::errors::{raised, unless_pending};
use crate::convert::ids::push_ids;
use pyo3::prelude::*;
use std::sync::Mutex;

/// Decodes ids as they come, and gives each piece of text once.
#[pyclass(module = "lexloom", frozen)]
pub struct DecodeStream(Mutex<lexloom::DecodeStream>);

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=false))]
    fn new(ids: Option<Vec<u32>>, skip_special_tokens: bool) -> Self {
        Self(lexloom::DecodeStream::new(ids.unwrap_or_default(), skip_special_tokens).into())
    }

    /// Takes an id or a list of them. Gives the new text, or `None` if more ids must come first.
    fn step(&self, tokenizer: &Bound<PyAny>, id: &Bound<PyAny>) -> PyResult<Option<String>> {
        let mut ids = Vec::new();
        if id.len().is_ok() {
            push_ids(id, &mut ids)?
        } else {
            ids.push(id.extract()?)
        }
        match tokenizer.cast::<Tokenizer>() {
            Ok(tokenizer) => {
                let tokenizer = current(tokenizer)?;
                let text = locked(&self.0).step(&tokenizer, &ids);
                text.map_err(raised)
            }
            Err(_) => self.step_with_backend(tokenizer, &ids),
        }
    }

    fn __getstate__(&self) -> (bool, Vec<u32>, usize, String) {
        locked(&self.0).clone().into_parts()
    }

    fn __setstate__(&self, parts: (bool, Vec<u32>, usize, String)) {
        *locked(&self.0) = lexloom::DecodeStream::from_parts(parts);
    }
}

impl DecodeStream {
    /// A step with the `backend_tokenizer` of a `transformers` tokenizer, accelerated or not.
    fn step_with_backend(&self, backend: &Bound<PyAny>, ids: &[u32]) -> PyResult<Option<String>> {
        let (py, class) = (backend.py(), backend.get_type());
        if !backend.hasattr("id_to_token")? || !class.hasattr("decode")? {
            return Err(type_error("a Tokenizer or a backend_tokenizer", backend));
        }
        // As in `tokenizers`, a wrapper that was put on the object itself does not count.
        let decode = class.getattr("decode")?;
        let mut stream = locked(&self.0).clone();
        let text = stream.step_with(ids, |ids, skips_specials| {
            let text = decode.call1((backend, ids, skips_specials)).and_then(|text| text.extract());
            text.map_err(|error| {
                error.restore(py);
                lexloom::Error::interrupted()
            })
        });
        *locked(&self.0) = stream;
        unless_pending(py, text)
    }
}
