//! Ways to load, save and restore a tokenizer that only a binding needs.

use super::{Tokenizer, check_id};
use crate::added::AddedState;
use crate::formats::json::{self, Scores};
use crate::formats::{Format, LoadOptions, read_file_contents, snapshot, with_headroom};
use lexloom_core::Result;
use std::path::Path;
use std::sync::Arc;

/// Does what [`Tokenizer::open`] does, for a caller that has read the file's `source` itself.
pub fn from_file_contents(
    path: &Path,
    source: Vec<u8>,
    format: &Format,
    options: LoadOptions,
) -> Result<Tokenizer> {
    let spec = read_file_contents(path, &source, format)?;
    drop(source);
    Tokenizer::with_options(spec, options).map_err(|error| error.in_file(path.display()))
}

/// Reads a `tokenizer.json` that a `tokenizers.Tokenizer` in memory has just written. Its scores
/// are read exactly, whereas that library can be one bit off when it reads a file.
pub fn from_exact_json(source: &[u8], options: LoadOptions) -> Result<Tokenizer> {
    let spec = with_headroom(source.len(), || json::read(source, Scores::Exact))?;
    Tokenizer::with_options(spec, options)
}

/// Writes a tokenizer of any model, with all of its settings, for [`from_snapshot`].
pub fn to_snapshot(tokenizer: &Tokenizer) -> Result<String> {
    with_headroom(size_of_model(tokenizer), || {
        snapshot::write(tokenizer.to_spec(), added_states(tokenizer))
    })
}

/// Reads what [`to_snapshot`] wrote, in this release or an earlier one.
pub fn from_snapshot(source: &[u8]) -> Result<Tokenizer> {
    with_headroom(source.len(), || {
        let (spec, states) = snapshot::read(source)?;
        let mut tokenizer = Tokenizer::compile(spec)?;
        set_added_states(&mut tokenizer, states)?;
        Ok(tokenizer)
    })
}

/// About how many bytes the model's lists take, which tells how long compiling or writing it takes.
pub fn size_of_model(tokenizer: &Tokenizer) -> usize {
    tokenizer.model().size()
}

/// The added tokens with their histories.
pub fn added_states(tokenizer: &Tokenizer) -> Vec<AddedState> {
    tokenizer.0.added.states().collect()
}

/// Replaces all added tokens with `states`.
pub fn set_added_states(tokenizer: &mut Tokenizer, states: Vec<AddedState>) -> Result<()> {
    for state in &states {
        check_id(state.id, &state.token)?;
    }
    let state = tokenizer.state_mut();
    state.added = Arc::new(state.added.with_states(states));
    state.decode_table = Arc::default();
    Ok(())
}

/// Works out the normal form of each added token again, as is needed after the normalizer changed.
pub fn renormalize_added_tokens(tokenizer: &mut Tokenizer) -> Result<()> {
    let mut states = added_states(tokenizer);
    for state in &mut states {
        state.normal_form = if state.token.normalized {
            tokenizer.0.engine.normalize(&state.token.content)?
        } else {
            state.token.content.clone()
        };
    }
    set_added_states(tokenizer, states)
}

/// Writes a `tokenizer.json` as `tokenizers` does, with each added token's present id. That holds
/// even if a reader will give the token another, as it may after the model was replaced.
pub fn to_json_like_tokenizers(tokenizer: &Tokenizer) -> Result<String> {
    let ids = || Ok(tokenizer.0.added.by_id.keys().copied().collect());
    crate::formats::tokenizer_json(&tokenizer.spec_for_file()?, ids)
}
