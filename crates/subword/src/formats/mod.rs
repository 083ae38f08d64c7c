//! Each kind of tokenizer file → the same parts.

mod components;
mod json;
mod lists;
mod sentencepiece;
mod tiktoken;
mod version2;
mod vocab;

pub use components::post_processors;
pub use json::{part as json_part, rewrite as rewrite_json, with_part as json_with_part};
pub use vocab::{Config as VocabConfig, to_json as vocab_to_json};

use crate::added::AddedToken;
use crate::decode::Decoder;
use crate::finish::Finish;
use crate::models::Model;
use crate::pipeline::Pipeline;
use crate::stages::{Split, Stages, literal, own_pattern};
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;
use std::borrow::Cow;

/// A kind of tokenizer file, with what that kind does not say itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// `tokenizer.json`.
    Json,
    /// The same, with each score read exactly. `tokenizers` can be one bit off when it reads one,
    /// so this is for what a tokenizer in memory has just written.
    ExactJson,
    /// BERT's `vocab.txt`.
    Vocab {
        /// Whether text is put in lower case and loses its accents.
        lowercase: bool,
    },
    /// The same, normalized as a `tokenizer_config.json` beside the file says. Without one, text
    /// keeps its case if the vocabulary has capitals.
    InferredVocab,
    /// A SentencePiece model.
    SentencePiece,
    /// tiktoken's ranks.
    Tiktoken {
        /// What the text is split with, or the name of an encoding, which brings its special tokens.
        pattern: String,
        /// The special tokens, with their ids.
        special_tokens: Vec<(String, u32)>,
    },
}

impl Format {
    /// The pattern of the tiktoken encoding of this name.
    pub fn tiktoken_pattern(encoding: &str) -> Option<&'static str> {
        tiktoken::Named::find(encoding).map(|named| named.pattern)
    }
}

/// What Lexloom can do beyond what a file says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadOptions {
    /// The token that each number becomes.
    pub numbers: Option<String>,
    /// For WordPiece: whether each unknown character, not each word with one, is an unknown token.
    pub unknown_characters: bool,
}

pub struct Parts {
    pub pipeline: Pipeline,
    /// Each with its id, if that is not to be worked out.
    pub added: Vec<(AddedToken, Option<u32>)>,
    pub finish: Finish,
    pub decoder: Decoder,
}

/// The file as a `tokenizer.json` of version 1.0, unless that cannot express its format.
pub fn as_json<'a>(source: &'a [u8], format: &Format) -> Result<Option<Cow<'a, [u8]>>> {
    Ok(match format {
        Format::Json | Format::ExactJson if version2::is_version2(source) => {
            Some(version2::downgrade(source)?.into())
        }
        Format::Json | Format::ExactJson => Some(source.into()),
        Format::Vocab { lowercase } => {
            Some(vocab_to_json(source, &VocabConfig::with_lowercase(*lowercase))?.into())
        }
        Format::InferredVocab => Some(vocab_to_json(source, &VocabConfig::default())?.into()),
        Format::SentencePiece | Format::Tiktoken { .. } => None,
    })
}

/// The model is built without the tokens in `hidden`, so that no text can become one of them.
pub fn read(
    source: &[u8],
    format: &Format,
    options: &LoadOptions,
    hidden: &[String],
) -> Result<Parts> {
    let has_exact_scores = *format == Format::ExactJson;
    let read_json = |source: &[u8]| json::read(source, has_exact_scores, options, hidden);
    match format {
        // The version may be the last thing in the file, so the usual one is tried first.
        Format::Json | Format::ExactJson => read_json(source).or_else(|error| {
            if version2::is_version2(source) {
                read_json(&version2::downgrade(source)?)
            } else {
                Err(error)
            }
        }),
        Format::Vocab { .. } | Format::InferredVocab => {
            read_json(&as_json(source, format)?.unwrap_or_default())
        }
        _ if options.unknown_characters => Err(only_for_wordpiece()),
        Format::SentencePiece => sentencepiece::read(source),
        Format::Tiktoken { pattern, special_tokens } => {
            tiktoken::read(source, pattern, special_tokens)
        }
    }
}

fn only_for_wordpiece() -> lexloom_core::Error {
    crate::invalid("only a WordPiece model can give an unknown token for each character")
}

/// Has a BPE model that takes whole texts get them word by word, so that the cache can help, if
/// that changes nothing. Says whether it did.
fn cut_at_spaces(
    stages: &mut Stages,
    model: &Model,
    vocabulary: &Vocabulary,
    space: char,
    is_suffix: bool,
) -> Result<bool> {
    let is_safe =
        matches!(model, Model::Bpe(model) if model.never_spans(vocabulary, space, is_suffix));
    if is_safe {
        let space = literal(&space.to_string());
        let word =
            if is_suffix { format!("[^{space}]+{space}*") } else { format!("{space}*[^{space}]+") };
        stages.split_apart(Split::into_matches(own_pattern(&format!("{word}|{space}+"))))?;
    }
    Ok(is_safe)
}
