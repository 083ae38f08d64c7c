//! Reads documents and word lists from files, and writes token ids and matrices for training code.
//!
//! A [`Corpus`] reads plain text, JSON, CSV, TSV, Parquet and Arrow, from files, folders, archives
//! or a pipe, and decompresses and decodes them on the way. A file that has two plausible readings
//! is refused, with an error that names the option which chooses between them.
//!
//! ```
//! use lexloom_corpus::{Corpus, Options, Reading, Text};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("posts.jsonl");
//! std::fs::write(&path, r#"{"text": "first post"}"#)?;
//!
//! Corpus::open([path], Options::default())?.read(Reading::default(), |documents| {
//!     assert!(matches!(documents.texts, [Text::Utf8(b"first post")]));
//!     Ok(())
//! })?;
//! # Ok::<(), lexloom_corpus::Error>(())
//! ```
//!
//! A [`WordList`] reads keys and their values, and the module [`write`](mod@write) has the writers.

#![forbid(unsafe_code)]

mod arrow_strings;
mod background;
mod columns;
mod input;
mod json;
mod read;
mod table;
#[doc(hidden)]
pub mod unstable;
mod word_list;
pub mod write;

pub use input::{Encoding, Input};
pub use lexloom_core::{Control, Error, ErrorKind, Result, Text};
pub use read::{
    BadRecords, Corpus, Documents, Format, Options, Position, Progress, Reader, Reading, Rejected,
};
pub use table::{Delimiter, Header, TableOptions, Totals};
pub use word_list::{WordLayout, WordList};

/// An error for a file or an option that is not what it should be.
fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
