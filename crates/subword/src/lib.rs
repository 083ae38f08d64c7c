//! Subword tokenizers: WordPiece, BPE, Unigram and WordLevel.
//!
//! A tokenizer goes from a plain description, a [`TokenizerSpec`], to a compiled [`Tokenizer`],
//! which gives owned results such as an [`Encoding`] or [`Arrays`]. The description can be read
//! from a `tokenizer.json`, a `vocab.txt`, a SentencePiece model or tiktoken's ranks, or be filled
//! in by a program. The results equal those of the library that the file was made for.
//!
//! ```
//! use lexloom_subword::{Format, Tokenizer};
//!
//! let vocab = b"[UNK]\nsnow\n##board\n##ing".to_vec();
//! let tokenizer = Tokenizer::new(vocab, Format::Vocab { lowercase: true }, Default::default())?;
//! let encoding = tokenizer.encode("Snowboarding", None, true)?;
//! assert_eq!(encoding.ids, [1, 2, 3]);
//! assert_eq!(encoding.offsets, [[0, 4], [4, 9], [9, 12]]);
//! assert_eq!(tokenizer.decode(&encoding.ids, true)?, "snowboarding");
//! # Ok::<(), lexloom_subword::Error>(())
//! ```

// The modules, in the order in which a tokenizer meets them:
//
// - `formats` reads files into a `spec`, and `compile` builds the rest from that.
// - `pipeline` drives encoding. It takes `added` tokens out of the text, and runs the `stages` that
//   normalize and split it into words. Its cache knows most words, and `models` encode the others.
// - `finish` truncates, adds special tokens and pads. `decode` goes back to text.
// - `tokenizer` is the public face of all these.

#![forbid(unsafe_code)]

mod added;
mod compile;
mod decode;
mod finish;
mod formats;
mod lookup;
mod models;
mod pieces;
mod pipeline;
mod preprocessor;
pub mod spec;
mod stages;
mod tokenizer;
mod tokens;
#[doc(hidden)]
pub mod unstable;
mod vocabulary;

pub use finish::{Arrays, EncodeOptions, Encoding};
pub use formats::{Format, LoadOptions};
pub use lexloom_core::{Control, Error, ErrorKind, Place, Result, Text};
pub use lexloom_tables::Batch;
pub use preprocessor::{Preprocessor, basic_tokenize};
pub use spec::{AddedToken, Direction, Padding, Strategy, TokenizerSpec, Truncation};
pub use tokenizer::{DecodeStream, Input, Tokenizer};
pub use tokens::NO_WORD;

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
