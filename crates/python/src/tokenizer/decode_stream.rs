//! `lexloom.DecodeStream`.

use super::Tokenizer;
use super::inputs::type_error;
use super::pickles::{Fields, pack};
use super::shared::{current, locked};
use crate::convert::errors::{from_exception, raised};
use crate::convert::ids::push_ids;
use lexloom::unstable::subword::StreamState;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Mutex;

/// Decodes ids as a model generates them, and gives each piece of text once.
///
/// The stream continues after `ids`, such as those of a prompt, and does not give their text.
/// With `skip_special_tokens`, special tokens give no text.
///
/// >>> from lexloom import DecodeStream, Tokenizer
/// >>> tokenizer = Tokenizer.from_vocab(["[UNK]", "snow", "##board"])
/// >>> stream = DecodeStream()
/// >>> [stream.step(tokenizer, id) for id in (1, 2, 1)]
/// ['snow', 'board', ' snow']
#[pyclass(module = "lexloom", frozen)]
pub struct DecodeStream(Mutex<StreamState>);

/// The fields of a pickle, in the order of the tuple that version 1 had.
const PICKLED: [&str; 4] = ["skip_special_tokens", "ids", "context_len", "context_text"];

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=false))]
    fn new(ids: Option<Vec<u32>>, skip_special_tokens: bool) -> Self {
        let ids = ids.unwrap_or_default();
        Self(StreamState { ids, skip_special_tokens, ..StreamState::default() }.into())
    }

    /// Takes the next `id`, or a list of ids, and gives the new text.
    ///
    /// It gives `None` if more ids must come first, as when a character is incomplete.
    /// `tokenizer` is a `Tokenizer`, or the `backend_tokenizer` of one from `transformers`.
    fn step(&self, tokenizer: &Bound<PyAny>, id: &Bound<PyAny>) -> PyResult<Option<String>> {
        let mut ids = Vec::new();
        if id.len().is_ok() {
            push_ids(id, &mut ids)?;
        } else {
            ids.push(id.extract()?);
        }
        let Ok(tokenizer) = tokenizer.cast::<Tokenizer>() else {
            return self.step_with_backend(tokenizer, &ids);
        };
        let tokenizer = current(tokenizer)?;
        let mut state = locked(&self.0);
        let skip_special_tokens = state.skip_special_tokens;
        let text = state.step(&ids, |ids| tokenizer.decode(ids, skip_special_tokens));
        drop(state);
        text.map_err(raised)
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let state = locked(&self.0).clone();
        let fields = PyDict::new(py);
        fields.set_item("skip_special_tokens", state.skip_special_tokens)?;
        fields.set_item("ids", state.ids)?;
        fields.set_item("context_len", state.context_len)?;
        fields.set_item("context_text", state.context_text)?;
        pack(&fields)
    }

    fn __setstate__(&self, state: &Bound<PyAny>) -> PyResult<()> {
        let fields = Fields::unpack(state, &PICKLED)?;
        let state = StreamState {
            skip_special_tokens: fields.get("skip_special_tokens")?.extract()?,
            ids: fields.get("ids")?.extract()?,
            context_len: fields.get("context_len")?.extract()?,
            context_text: fields.get("context_text")?.extract()?,
        };
        *locked(&self.0) = state;
        Ok(())
    }
}

impl DecodeStream {
    /// Takes a step with the `backend_tokenizer` of a `transformers` tokenizer, accelerated or not.
    fn step_with_backend(&self, backend: &Bound<PyAny>, ids: &[u32]) -> PyResult<Option<String>> {
        let class = backend.get_type();
        if !backend.hasattr("id_to_token")? || !class.hasattr("decode")? {
            return Err(type_error("a Tokenizer or a backend_tokenizer", backend));
        }
        // As in `tokenizers`, a wrapper that was put on the object itself does not count.
        let decode = class.getattr("decode")?;
        // The step runs Python code, so it works on a copy and holds no lock.
        let mut state = locked(&self.0).clone();
        let skip_special_tokens = state.skip_special_tokens;
        let text = state.step(ids, |ids| {
            let text = decode.call1((backend, ids, skip_special_tokens));
            text.and_then(|text| text.extract()).map_err(from_exception)
        });
        *locked(&self.0) = state;
        text.map_err(raised)
    }
}
