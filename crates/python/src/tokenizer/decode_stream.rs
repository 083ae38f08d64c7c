//! `lexloom.DecodeStream`.

use super::{Tokenizer, inner};
use crate::errors::raised;
use crate::ids::push_ids;
use pyo3::prelude::*;

/// Decodes ids as they come, and gives each piece of text once.
#[pyclass(module = "lexloom")]
pub struct DecodeStream(lexloom::DecodeStream);

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=false))]
    fn new(ids: Option<Vec<u32>>, skip_special_tokens: bool) -> Self {
        Self(lexloom::DecodeStream::new(ids.unwrap_or_default(), skip_special_tokens))
    }

    /// Takes an id or a list of them. Gives the new text, or `None` if more ids must come first.
    fn step(
        &mut self,
        tokenizer: &Bound<Tokenizer>,
        id: &Bound<PyAny>,
    ) -> PyResult<Option<String>> {
        let mut ids = Vec::new();
        if id.len().is_ok() {
            push_ids(id, &mut ids)?
        } else {
            ids.push(id.extract()?)
        }
        self.0.step(&inner(tokenizer), &ids).map_err(raised)
    }

    fn __getstate__(&self) -> (bool, Vec<u32>, usize, String) {
        self.0.clone().into_parts()
    }

    fn __setstate__(&mut self, parts: (bool, Vec<u32>, usize, String)) {
        self.0 = lexloom::DecodeStream::from_parts(parts);
    }
}
