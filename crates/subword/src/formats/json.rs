//! Reads version 1.0 of `tokenizer.json`.

use super::lists::{MergeList, VocabList};
use crate::invalid;
use crate::spec::{
    AddedEntry, AddedToken, Bpe, Decoder, Model, Normalizer, Padding, PostProcessor, PreTokenizer,
    TokenIds, TokenScores, TokenizerSpec, Truncation, Unigram, WordLevel, WordPiece,
};
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Place, Result, memory};
use serde::Deserialize;

/// How the decimal scores of a Unigram model are read.
#[derive(Clone, Copy)]
pub enum Scores {
    /// As `tokenizers` reads them, which can be one bit off. That bit can decide between two ways
    /// to cut a word.
    AsTokenizers,
    /// As the nearest float. This is for text that a tokenizer in memory has just written.
    Exact,
}

impl Scores {
    pub fn read(self, number: &str) -> Option<f64> {
        match self {
            Self::AsTokenizers => serde_json::from_str(number).ok(),
            Self::Exact => number.parse().ok(),
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a tokenizer")]
struct File<'a> {
    version: Option<String>,
    truncation: Option<Truncation>,
    padding: Option<Padding>,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    normalizer: Option<Normalizer>,
    pre_tokenizer: Option<PreTokenizer>,
    post_processor: Option<PostProcessor>,
    decoder: Option<Decoder>,
    #[serde(borrow)]
    model: ModelFields<'a>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum ModelKind {
    #[serde(rename = "BPE")]
    Bpe,
    Unigram,
    WordLevel,
    WordPiece,
}

/// The fields of every kind of model. A tagged enum would make Serde copy the long lists, and older
/// files have no tag.
#[derive(Deserialize)]
pub struct ModelFields<'a> {
    pub r#type: Option<ModelKind>,
    #[serde(borrow)]
    vocab: VocabList<'a>,
    merges: Option<MergeList>,
    dropout: Option<f32>,
    unk_token: Option<String>,
    unk_id: Option<u32>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    fuse_unk: Option<bool>,
    byte_fallback: Option<bool>,
    ignore_merges: Option<bool>,
    pub max_input_chars_per_word: Option<usize>,
    /// Only version 2.0 has this field.
    pub byte_level: Option<bool>,
}

/// Parses JSON. An error points at its place in `source`.
pub fn parse<'a, T: Deserialize<'a>>(source: &'a [u8]) -> Result<T> {
    let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
    // The second check is slower, but says where the bad byte is.
    let text = simdutf8::basic::from_utf8(source).or_else(|_| utf8(source, Place::START))?;
    serde_json::from_str(text).map_err(|error| {
        let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let line_start: usize = earlier_lines.map(str::len).sum();
        let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        invalid(cause).at(text.into(), Place::START, at..at + 1)
    })
}

pub fn read(source: &[u8], scores: Scores) -> Result<TokenizerSpec> {
    let file: File = parse(source)?;
    if let Some(version) = file.version.filter(|version| version != "1.0") {
        return Err(invalid(format!(
            "the format's version is {version:?}; only \"1.0\" and \"2.0\" are known"
        )));
    }
    Ok(TokenizerSpec {
        normalizer: file.normalizer,
        pre_tokenizer: file.pre_tokenizer,
        post_processor: file.post_processor,
        decoder: file.decoder,
        added_tokens: file.added_tokens.into_iter().map(AddedEntry::from).collect(),
        truncation: file.truncation,
        padding: file.padding,
        ..TokenizerSpec::new(file.model.into_model(scores)?)
    })
}

fn required<T>(field: Option<T>, name: &str) -> Result<T> {
    field.ok_or_else(|| invalid(format!("the model lacks the field {name}")))
}

impl ModelFields<'_> {
    /// The kind that the file names, or else the one that its fields suggest.
    fn kind(&self) -> ModelKind {
        if let Some(kind) = self.r#type {
            kind
        } else if self.merges.is_some() {
            ModelKind::Bpe
        } else if self.max_input_chars_per_word.is_some() {
            ModelKind::WordPiece
        } else if self.vocab.ids.is_some() {
            ModelKind::WordLevel
        } else {
            ModelKind::Unigram
        }
    }

    pub fn into_model(self, scores: Scores) -> Result<Model> {
        Ok(match self.kind() {
            ModelKind::Bpe if self.dropout.is_some_and(|dropout| dropout != 0.0) => {
                let error = invalid("BPE dropout is not supported");
                return Err(error.with_help("set dropout to null"));
            }
            ModelKind::Bpe => Model::Bpe(Bpe {
                vocab: self.vocab.into_ids()?,
                merges: required(self.merges, "merges")?.0,
                unk_token: self.unk_token,
                continuing_subword_prefix: self.continuing_subword_prefix,
                end_of_word_suffix: self.end_of_word_suffix,
                fuse_unk: self.fuse_unk.unwrap_or(false),
                byte_fallback: self.byte_fallback.unwrap_or(false),
                ignore_merges: self.ignore_merges.unwrap_or(false),
            }),
            ModelKind::Unigram => Model::Unigram(Unigram {
                vocab: self.vocab.into_scores(scores)?,
                unk_id: self.unk_id,
                byte_fallback: self.byte_fallback.unwrap_or(false),
            }),
            ModelKind::WordLevel => Model::WordLevel(WordLevel {
                vocab: self.vocab.into_ids()?,
                unk_token: required(self.unk_token, "unk_token")?,
            }),
            ModelKind::WordPiece => Model::WordPiece(WordPiece {
                vocab: self.vocab.into_ids()?,
                continuing_subword_prefix: required(
                    self.continuing_subword_prefix,
                    "continuing_subword_prefix",
                )?,
                unk_token: required(self.unk_token, "unk_token")?,
                max_input_chars_per_word: required(
                    self.max_input_chars_per_word,
                    "max_input_chars_per_word",
                )?,
                unknown_characters: false,
            }),
        })
    }
}

const WRONG_VOCAB: &str = "vocab must be a list for a Unigram model, and a map for any other";

impl VocabList<'_> {
    pub fn into_ids(self) -> Result<TokenIds> {
        let ids = self.ids.ok_or_else(|| invalid(WRONG_VOCAB))?;
        Ok(TokenIds { tokens: self.tokens, ids })
    }

    pub fn into_scores(self, reading: Scores) -> Result<TokenScores> {
        if self.ids.is_some() {
            return Err(invalid(WRONG_VOCAB));
        }
        let mut scores = memory::with_capacity(self.scores.len());
        for (id, text) in self.scores.iter().enumerate() {
            let score = reading.read(text.get());
            scores
                .push(score.ok_or_else(|| invalid(format!("the score of token {id} is {text}")))?);
        }
        Ok(TokenScores { tokens: self.tokens, scores })
    }
}
