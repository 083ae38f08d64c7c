//! The options for a corpus, and for one pass over it.

use super::position::Position;
use crate::input::Encoding;
use crate::invalid;
use crate::table::{Header, TableOptions};
use lexloom_core::{Error, Result};
use serde::Serialize;
use std::str::FromStr;

/// How to read the files of a [`Corpus`](crate::Corpus).
///
/// ```
/// use lexloom_corpus::{Format, Options};
///
/// let options = Options {
///     format: Some(Format::Jsonl),
///     column: Some("post.body".into()),
///     ..Options::default()
/// };
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The column or key that holds the text, by default `text`. A dot leads into a nested record.
    pub column: Option<String>,
    /// The format of all files. By default it follows from each one's name and first bytes.
    pub format: Option<Format>,
    /// Whether a file of plain text is one document. By default each of its lines is.
    pub whole: bool,
    /// The encoding of text without a byte-order mark, by default UTF-8.
    pub encoding: Option<Encoding>,
    /// How to read CSV and TSV.
    pub table: TableOptions,
    /// What becomes of a record that has no text.
    pub bad_records: BadRecords,
}

impl Options {
    pub(super) fn column(&self) -> &str {
        self.column.as_deref().unwrap_or("text")
    }

    /// Whether an option was given that plain text has no use for.
    pub(crate) fn expects_columns(&self) -> bool {
        self.column.is_some()
            || self.table.delimiter.is_some()
            || self.table.header != Header::Detect
    }
}

/// The options for one pass over a [`Corpus`](crate::Corpus). The default reads all of it.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Reading};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lines.txt");
/// std::fs::write(&path, "one\ntwo\n")?;
/// let corpus = Corpus::open([path], Options::default())?;
/// let mut shards = 0;
/// corpus.read(Reading { shard_size: Some(4), ..Reading::default() }, |documents| {
///     shards += usize::from(documents.ends_shard);
///     Ok(())
/// })?;
/// assert_eq!(shards, 2);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The documents up to and including this position are skipped.
    pub after: Position,
    /// If given, the documents are grouped into shards. A shard ends with the document that brings
    /// its text to this many bytes, counting one more for each document.
    pub shard_size: Option<usize>,
    /// Whether to report the bytes that are read to the corpus's [`Progress`](crate::Progress).
    pub shows_progress: bool,
}

/// A format of files. It is parsed from its name or a usual ending, such as `jsonl` or `ndjson`.
///
/// ```
/// use lexloom_corpus::Format;
///
/// assert_eq!("ndjson".parse::<Format>()?, Format::Jsonl);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Format {
    /// Plain text.
    Text,
    /// JSON objects: one on each line, one after another, or in an array.
    Jsonl,
    /// A table with any delimiter.
    Csv,
    /// A table with tabs.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// Apache Arrow's IPC file or stream, also called Feather.
    Arrow,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "text" => Ok(Self::Text),
            "jsonl" | "json" | "ndjson" | "jl" | "jsonlines" | "ldjson" => Ok(Self::Jsonl),
            "csv" | "psv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "parquet" | "pq" | "parq" => Ok(Self::Parquet),
            "arrow" | "arrows" | "feather" | "ipc" => Ok(Self::Arrow),
            _ => Err(invalid("the formats are text, jsonl, csv, tsv, parquet and arrow")),
        }
    }
}

/// What becomes of a record that is malformed or has no text, such as a null. It is parsed from
/// `error`, `skip` or `empty`.
///
/// ```
/// use lexloom_corpus::BadRecords;
///
/// assert_eq!("skip".parse::<BadRecords>()?, BadRecords::Skip);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum BadRecords {
    /// It ends the reading.
    #[default]
    Error,
    /// It is left out.
    Skip,
    /// It becomes an empty document, so that the others keep their numbers.
    Empty,
}

impl FromStr for BadRecords {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "error" => Ok(Self::Error),
            "skip" => Ok(Self::Skip),
            "empty" => Ok(Self::Empty),
            _ => Err(invalid("the choices for bad records are `error`, `skip` and `empty`")),
        }
    }
}
