//! Parts: the runs of whole records that the reading thread cuts files into.
//!
//! Their buffers are reused from batch to batch, because touching new memory is slow.

use super::options::Options;
use super::position::Position;
use super::progress::{Progress, Rejected};
use lexloom_core::{Error, Result};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The usual size of a part in bytes. One thread parses a part at a time.
pub const PART_LEN: usize = 1 << 18;

/// What the reading thread shares with the thread that consumes its batches.
pub struct Job {
    pub options: Options,
    /// The records up to and including this position are skipped.
    pub after: Position,
    pub progress: Option<Arc<dyn Progress>>,
    pub is_cancelled: Arc<AtomicBool>,
}

/// What the records of a part are, before it is parsed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum RecordLayout {
    /// A file of plain text.
    #[default]
    Whole,
    /// A block of lines of plain text.
    Lines,
    /// A block of lines of JSON.
    JsonLines,
    /// JSON objects, numbered in turn.
    JsonValues,
    /// The cells of a table, which are known to be UTF-8.
    Cells,
    /// The values of a column, numbered in turn.
    Rows,
}

/// The file or the member of an archive that a part comes from.
#[derive(Clone, Default)]
pub struct Origin {
    pub name: String,
    pub layout: RecordLayout,
    /// The position of the file in the corpus. Its line is 0.
    pub position: Position,
}

impl Origin {
    /// Names the record at `line` as the location of `error`. If the error has a place, that must be
    /// a place in the file.
    pub fn blame(&self, error: Error, line: usize) -> Error {
        match self.layout {
            RecordLayout::Rows | RecordLayout::JsonValues => {
                error.without_place().in_file(format_args!("{}, row {line}", self.name))
            }
            _ if error.place().is_some() => error.in_file(&self.name),
            _ => error.in_file(format_args!("{}:{line}", self.name)),
        }
    }
}

/// The bytes of a record in its part, and its line or row in its file.
pub struct Record {
    pub span: Range<usize>,
    pub line: usize,
}

/// A run of whole records from one file.
#[derive(Default)]
pub struct Part {
    pub origin: Arc<Origin>,
    pub bytes: Vec<u8>,
    pub records: Vec<Record>,
    /// If the part is a block of lines, this is the number of the first.
    pub first_line: usize,
    pub rejected: Rejected,
    /// This is set once the records have been parsed into documents.
    pub outcome: Option<Result<()>>,
}

/// The parts that are handed over together.
#[derive(Default)]
pub struct PartBatch {
    /// The parts in use, and then spare ones that are kept for their buffers.
    pub all: Vec<Part>,
    pub used: usize,
}

impl PartBatch {
    pub fn parts(&mut self) -> &mut [Part] {
        &mut self.all[..self.used]
    }
}
