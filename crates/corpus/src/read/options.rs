//! What a user can say about a corpus.

use crate::{Encoding, Header, TableOptions, invalid};
use lexloom_core::{Error, Result};
use serde::Serialize;
use std::str::FromStr;

/// How to read the files of a [`Corpus`](crate::Corpus).
#[derive(Clone, Debug, Default)]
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
    pub fn expects_columns(&self) -> bool {
        self.column.is_some()
            || self.table.delimiter.is_some()
            || self.table.header != Header::Detect
    }
}

/// A format of files. It is parsed from its name or a usual ending, such as `jsonl` or `ndjson`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
