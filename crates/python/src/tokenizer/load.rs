//! Loads a tokenizer from a file or from bytes, in a way that Ctrl-C can leave.

use crate::convert::errors::{raised, value_error};
use crate::runtime::calls::{abandonable, reading};
use crate::runtime::memory::allocating;
use lexloom::unstable::core::memory;
use lexloom::unstable::subword::{
    from_exact_json, from_file_contents, from_snapshot, pattern_of_encoding,
};
use lexloom::{Error, Format, LoadOptions, Tokenizer};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::path::{Path, PathBuf};

/// Loading or writing this many bytes of a tokenizer counts as one unit of work.
pub const BYTES_PER_UNIT: usize = 8;

/// How to read a source.
pub enum Reader {
    File(Format),
    /// A `tokenizer.json` that an object of `tokenizers` has just written.
    ExactJson,
    /// The text in a pickle.
    Snapshot,
}

impl Reader {
    /// The reader that Python calls `name`. Each of the other arguments concerns one format only.
    pub fn named(
        name: &str,
        lowercase: Option<bool>,
        pattern: String,
        special_tokens: Vec<(String, u32)>,
    ) -> PyResult<Self> {
        Ok(Self::File(match (name, lowercase) {
            ("exact json", _) => return Ok(Self::ExactJson),
            ("snapshot", _) => return Ok(Self::Snapshot),
            ("json", _) => Format::Json,
            ("vocab", Some(lowercase)) => Format::Vocab { lowercase },
            ("vocab", None) => Format::InferredVocab,
            ("sentencepiece", _) => Format::SentencePiece,
            ("tiktoken", _) => Format::Tiktoken { pattern, special_tokens },
            // In the pickles of release 0.1.0, an encoding's name brings no special tokens.
            ("tiktoken 0.1.0", _) => {
                let pattern = pattern_of_encoding(&pattern).map_or(pattern, String::from);
                Format::Tiktoken { pattern, special_tokens }
            }
            _ => return Err(value_error(format!("no format is named {name}"))),
        }))
    }
}

/// `source` is the contents of a file as `bytes`, or else the file's path.
pub fn load(source: &Bound<PyAny>, reader: Reader, options: LoadOptions) -> PyResult<Tokenizer> {
    let py = source.py();
    let (path, contents) = if let Ok(bytes) = source.cast::<PyBytes>() {
        (None, allocating(|| Ok(memory::to_vec(bytes.as_bytes())))?)
    } else {
        let path: PathBuf = source.extract()?;
        let read = |path: &Path| {
            std::fs::read(path).map_err(|error| Error::from(error).in_file(path.display()))
        };
        (Some(path.clone()), reading(py, path, read)?)
    };
    let size = contents.len() / BYTES_PER_UNIT;
    let work = move || match (reader, path) {
        (Reader::File(format), Some(path)) => from_file_contents(&path, contents, &format, options),
        (Reader::File(format), None) => Tokenizer::new(contents, format, options),
        (Reader::ExactJson, _) => from_exact_json(&contents, options),
        (Reader::Snapshot, _) => from_snapshot(&contents),
    };
    abandonable(py, size, work)?.map_err(raised)
}
