//! Reading documents from files of any format, a few megabytes at a time.
//!
//! A background thread opens each file (`open`), decompresses it, and has the reader of its format
//! (`formats`) cut it into *parts* of whole records (`parts`, `sink`). Turning a part's records into
//! documents (`parse`) is most of the work, so any thread can do it. The caller gets the documents
//! from a [`Reader`].

mod archives;
mod arrow;
mod cells;
mod contents;
mod corpus;
mod errors;
mod files;
mod formats;
mod json;
mod lines;
mod open;
mod options;
mod parquet;
mod parquet_checks;
mod parse;
mod parts;
mod position;
mod progress;
mod reader;
mod sink;
mod unescape;

pub use corpus::Corpus;
pub use options::{BadRecords, Format, Options, Reading};
pub use position::Position;
pub use progress::{Progress, Rejected};
pub use reader::{Documents, Reader};
