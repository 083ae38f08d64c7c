//! Subword tokenizers: added tokens → normalize → split → look up → WordPiece, BPE or Unigram → finish.
//!
//! `formats` reads each kind of file into the same parts. `stages` turn documents into words, a
//! block of text at a time. The `cache` knows the ids of most words, and `models` work out the
//! rest. `finish` truncates, adds special tokens and pads, and `decode` goes back to text.

mod added;
mod cache;
mod decode;
mod finish;
mod formats;
mod models;
mod numbers;
mod pieces;
mod pipeline;
mod stages;
mod stored;
mod tokenizer;
mod tokens;
#[doc(hidden)]
pub mod unstable;
mod vocabulary;

pub use added::{AddedState, AddedToken};
pub use decode::DecodeStream;
pub use finish::{Arrays, Details, Direction, Encoded, Encoding, Padding, Strategy, Truncation};
pub use formats::{Format, LoadOptions};
pub use stages::basic_tokenize;
pub use tokenizer::{Component, EncodeOptions, Group, Input, Replacement, Tokenizer};
pub use tokens::NO_WORD;

use lexloom_core::{Error, ErrorKind};

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
