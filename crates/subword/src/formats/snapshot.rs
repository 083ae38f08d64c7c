//! The form in which the Python binding pickles a tokenizer.
//!
//! It is JSON with the components of `tokenizer.json`, and with all that such a file cannot
//! express. Stored pickles hold this text, so a field may be added but none may change its meaning.

use super::json::{self, Scores, parse};
use super::lists::VocabList;
use super::write::{self, AsMap, AsScores};
use super::{set_unknown_characters, with_headroom};
use crate::added::AddedState;
use crate::spec::{
    AddedEntry, AddedToken, Decoder, Model, Normalizer, Padding, PieceKind, PostProcessor,
    PreTokenizer, SentencePiece, SentencePieceAlgorithm, SentencePieceRules, Tiktoken,
    TokenizerSpec, Truncation,
};
use lexloom_core::Result;
use serde::{Deserialize, Serialize};

/// The long lists have one type for reading and another for writing, so `M` is a parameter.
#[derive(Deserialize, Serialize)]
struct Snapshot<M> {
    truncation: Option<Truncation>,
    padding: Option<Padding>,
    /// The added tokens, with their histories.
    added_states: Vec<AddedState>,
    /// The further spellings that some of their ids have.
    aliases: Vec<(String, u32)>,
    normalizer: Option<Normalizer>,
    pre_tokenizer: Option<PreTokenizer>,
    post_processor: Option<PostProcessor>,
    decoder: Option<Decoder>,
    encode_special_tokens: bool,
    numbers: Option<String>,
    unknown_characters: bool,
    model: M,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum StoredModel<Fields, Pieces, Ranks> {
    /// A model that `tokenizer.json` can express.
    Json(Fields),
    SentencePiece {
        algorithm: SentencePieceAlgorithm,
        pieces: Pieces,
        kinds: Vec<PieceKind>,
        byte_fallback: bool,
        treat_whitespace_as_suffix: bool,
        unk_surface: String,
        normalizer: SentencePieceRules,
        denormalizer: Option<SentencePieceRules>,
    },
    Tiktoken {
        ranks: Ranks,
        pattern: String,
    },
}

/// Writes `spec`, whose added tokens are `added_states` followed by the aliases.
pub fn write(spec: TokenizerSpec, added_states: Vec<AddedState>) -> Result<String> {
    let size = spec.size();
    let model = match &spec.model {
        Model::SentencePiece(model) => StoredModel::SentencePiece {
            algorithm: model.algorithm,
            pieces: AsScores(&model.pieces, Scores::Exact),
            kinds: model.kinds.clone(),
            byte_fallback: model.byte_fallback,
            treat_whitespace_as_suffix: model.treat_whitespace_as_suffix,
            unk_surface: model.unk_surface.clone(),
            normalizer: model.normalizer.clone(),
            denormalizer: model.denormalizer.clone(),
        },
        Model::Tiktoken(model) => {
            StoredModel::Tiktoken { ranks: AsMap(&model.ranks), pattern: model.pattern.clone() }
        }
        model => StoredModel::Json(write::ModelFields::of(model, Scores::Exact)?),
    };
    let aliases = spec.added_tokens.into_iter().skip(added_states.len());
    let snapshot = Snapshot {
        truncation: spec.truncation,
        padding: spec.padding,
        aliases: aliases.filter_map(|entry| Some((entry.token.content, entry.id?))).collect(),
        added_states,
        normalizer: spec.normalizer,
        pre_tokenizer: spec.pre_tokenizer,
        post_processor: spec.post_processor,
        decoder: spec.decoder,
        encode_special_tokens: spec.encode_special_tokens,
        numbers: spec.numbers,
        unknown_characters: spec.model.has_unknown_characters(),
        model,
    };
    with_headroom(size, || write::to_string(&snapshot))
}

/// Reads what [`write()`] was given.
pub fn read(source: &[u8]) -> Result<(TokenizerSpec, Vec<AddedState>)> {
    let snapshot: Snapshot<StoredModel<json::ModelFields, VocabList, VocabList>> = parse(source)?;
    let mut model = match snapshot.model {
        StoredModel::Json(fields) => fields.into_model(Scores::Exact)?,
        StoredModel::SentencePiece {
            algorithm,
            pieces,
            kinds,
            byte_fallback,
            treat_whitespace_as_suffix,
            unk_surface,
            normalizer,
            denormalizer,
        } => Model::SentencePiece(SentencePiece {
            algorithm,
            pieces: pieces.into_scores(Scores::Exact)?,
            kinds,
            byte_fallback,
            treat_whitespace_as_suffix,
            unk_surface,
            normalizer,
            denormalizer,
        }),
        StoredModel::Tiktoken { ranks, pattern } => {
            Model::Tiktoken(Tiktoken { ranks: ranks.into_ids()?, pattern })
        }
    };
    set_unknown_characters(&mut model, snapshot.unknown_characters)?;
    let mut added_tokens = Vec::new();
    for state in &snapshot.added_states {
        added_tokens.push(AddedEntry { token: state.token.clone(), id: Some(state.id) });
    }
    for (content, id) in snapshot.aliases {
        added_tokens.push(AddedEntry { token: AddedToken::special(content), id: Some(id) });
    }
    let spec = TokenizerSpec {
        model,
        normalizer: snapshot.normalizer,
        pre_tokenizer: snapshot.pre_tokenizer,
        post_processor: snapshot.post_processor,
        decoder: snapshot.decoder,
        added_tokens,
        truncation: snapshot.truncation,
        padding: snapshot.padding,
        encode_special_tokens: snapshot.encode_special_tokens,
        numbers: snapshot.numbers,
    };
    Ok((spec, snapshot.added_states))
}
