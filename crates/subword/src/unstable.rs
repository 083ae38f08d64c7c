//! What only the command line and the bindings need. It may change in any release.

pub use crate::added::AddedState;
pub use crate::formats::tiktoken::pattern_of_encoding;
pub use crate::tokenizer::bindings::{
    added_states, from_exact_json, from_file_contents, from_snapshot, renormalize_added_tokens,
    set_added_states, size_of_model, to_json_like_tokenizers, to_snapshot,
};
pub use crate::tokenizer::components::{Component, Replacement};
pub use crate::tokenizer::lazy::{Details, Group, InputShape, LazyEncoding};
pub use crate::tokenizer::stream::StreamState;
