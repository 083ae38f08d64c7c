//! Reads each kind of tokenizer file into a [`TokenizerSpec`], and writes `tokenizer.json`.

pub mod json;
mod lists;
mod sentencepiece;
pub mod snapshot;
pub mod tiktoken;
mod version2;
mod vocab;
pub mod write;

use crate::invalid;
use crate::spec::{Model, TokenizerSpec};
use json::Scores;
use lexloom_core::{Error, Result, memory};
use std::path::Path;
pub(crate) use write::tokenizer_json;

/// A kind of tokenizer file, with the settings that such a file does not hold.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer};
///
/// let format = Format::Vocab { lowercase: true };
/// let tokenizer = Tokenizer::new(b"[UNK]\nsnow".to_vec(), format, Default::default())?;
/// assert_eq!(tokenizer.encode_ids("SNOW", true)?, [1]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `tokenizer.json`, of version 1.0 or 2.0.
    Json,
    /// BERT's `vocab.txt`.
    Vocab {
        /// Whether text is put in lower case and loses its accents.
        lowercase: bool,
    },
    /// BERT's `vocab.txt`, normalized as a `tokenizer_config.json` beside the file says. Without
    /// one, text keeps its case if the vocabulary has capitals.
    InferredVocab,
    /// A SentencePiece model.
    SentencePiece,
    /// tiktoken's ranks.
    Tiktoken {
        /// The pattern that splits the text, or the name of one of tiktoken's encodings. A name
        /// also brings that encoding's special tokens.
        pattern: String,
        /// The special tokens, with their ids.
        special_tokens: Vec<(String, u32)>,
    },
}

/// Behaviour that Lexloom offers beyond what a file can say.
///
/// ```
/// use lexloom_subword::{Format, LoadOptions, Tokenizer};
///
/// let mut options = LoadOptions::default();
/// options.numbers = Some("[NUM]".into());
/// let tokenizer = Tokenizer::new(b"[UNK]".to_vec(), Format::InferredVocab, options)?;
/// assert_eq!(tokenizer.encode("2.5", None, true)?.values, [2.5]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The token that each number in a text becomes.
    pub numbers: Option<String>,
    /// Whether WordPiece gives an unknown token for each character that it cannot match. Otherwise
    /// it gives one for the whole word.
    pub unknown_characters: bool,
}

impl LoadOptions {
    pub(crate) fn apply_to(self, spec: &mut TokenizerSpec) -> Result<()> {
        spec.numbers = self.numbers;
        set_unknown_characters(&mut spec.model, self.unknown_characters)
    }
}

pub fn set_unknown_characters(model: &mut Model, unknown_characters: bool) -> Result<()> {
    if let Model::WordPiece(model) = model {
        model.unknown_characters = unknown_characters;
    } else if unknown_characters {
        return Err(invalid("only a WordPiece model can give an unknown token for each character"));
    }
    Ok(())
}

impl TokenizerSpec {
    /// Reads the contents of a file.
    pub fn read(source: &[u8], format: &Format) -> Result<Self> {
        read_with_config(source, format, vocab::Config::default())
    }

    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>, format: &Format) -> Result<Self> {
        let path = path.as_ref();
        read_file_contents(path, &read_file(path)?, format)
    }

    /// Writes a `tokenizer.json` of version 1.0.
    ///
    /// It fails if that format cannot express the tokenizer exactly: for a SentencePiece or
    /// tiktoken model, a token for numbers, unknown characters, a pattern in the syntax of
    /// `fancy-regex`, or an added token whose id is neither the model's nor the next free one.
    pub fn to_json(&self) -> Result<String> {
        tokenizer_json(self, || crate::added::ids_when_read(self))
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::from(error).in_file(path.display()))
}

/// Reads `source`, which came from `path`. Errors name the path, and a `vocab.txt` may take its
/// settings from a file beside it.
pub fn read_file_contents(path: &Path, source: &[u8], format: &Format) -> Result<TokenizerSpec> {
    let config = match format {
        Format::InferredVocab => vocab::Config::beside(path)?,
        _ => vocab::Config::default(),
    };
    read_with_config(source, format, config).map_err(|error| error.in_file(path.display()))
}

fn read_with_config(
    source: &[u8],
    format: &Format,
    config: vocab::Config,
) -> Result<TokenizerSpec> {
    with_headroom(source.len(), || match format {
        // The version may be the last field of the file, so the usual one is tried first.
        Format::Json => match json::read(source, Scores::AsTokenizers) {
            Err(_) if version2::is_version2(source) => version2::read(source),
            outcome => outcome,
        },
        Format::Vocab { lowercase } => vocab::read(source, &vocab::Config::lowercase(*lowercase)),
        Format::InferredVocab => vocab::read(source, &config),
        Format::SentencePiece => sentencepiece::read(source),
        Format::Tiktoken { pattern, special_tokens } => {
            tiktoken::read(source, pattern, special_tokens)
        }
    })
}

/// Runs `work`, which reads, compiles or writes a tokenizer of `size` bytes.
///
/// Parsers and hash tables abort the process when an allocation fails, so this first checks that
/// the memory which they may need is free.
pub fn with_headroom<T>(size: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    const SMALL: usize = 1 << 18;
    const FACTOR: usize = 16;
    if size > SMALL {
        memory::check_headroom(size.saturating_mul(FACTOR))?;
    }
    memory::catch_out_of_memory(work)?
}
