//! Files of any format → documents, a few megabytes at a time.
//!
//! One thread reads, decompresses and cuts the files into parts. All threads parse the parts.

mod archives;
mod arrow;
mod cells;
mod files;
mod formats;
mod json;
mod lines;
mod options;
mod parquet;
mod parquet_checks;
mod parse;
mod parts;
mod reader;
mod unescape;

pub use options::{BadRecords, Format, Options};
pub use parts::Rejected;
pub use reader::{Documents, Reader};

use crate::invalid;
use lexloom_core::{Error, Result};
use serde::{Deserialize, Serialize};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const COLUMN_HELP: &str = "choose one with --column";

/// Where a document is. Positions rise in the order in which documents are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The index of its file.
    file: usize,
    /// In an archive, the number of its member, from 1.
    #[serde(default, skip_serializing_if = "is_zero")]
    member: usize,
    /// Its line or row there, from 1.
    line: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// Files that hold documents, and how to read them.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Reading};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("a.csv"), "id,body\n1,one otter\n")?;
/// std::fs::write(folder.path().join("b.jsonl"), r#"{"body": "two"}"#)?;
///
/// let options = Options { column: Some("body".into()), ..Options::default() };
/// let mut lengths = Vec::new();
/// Corpus::open([folder.path()], options)?.read(Reading::default(), |documents| {
///     lengths.extend(documents.texts.iter().map(|text| text.len()));
///     Ok(())
/// })?;
/// assert_eq!(lengths, [9, 3]);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
pub struct Corpus {
    /// The files, with each folder replaced by those that it holds.
    pub files: Vec<PathBuf>,
    options: Options,
    progress: Option<Arc<dyn Progress>>,
}

/// Is told how a reading goes. Bytes are counted as they are stored.
pub trait Progress: Send + Sync {
    /// Whether it wants to hear of bytes at all. Their total takes a system call for each file.
    fn wants_bytes(&self) -> bool {
        true
    }
    /// The reading starts. A pipe counts as empty.
    fn start(&self, total_bytes: u64);
    /// This many more bytes have been read.
    fn advance(&self, bytes: u64);
    /// All have been read.
    fn finish(&self);
    /// [`Corpus::read`] has ended, and has left out or emptied some records. This is called
    /// even without [`Reading::shows_progress`].
    fn rejected(&self, rejected: &Rejected);
}

/// Which documents are wanted, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Those up to here are left out.
    pub after: Position,
    /// A shard ends with the document that takes its text to this many bytes.
    pub shard_size: Option<usize>,
    /// Whether to tell the corpus's [`Progress`] of the bytes that are read.
    pub shows_progress: bool,
}

impl Corpus {
    /// Lists the files at `paths`, which may be folders, or `-` for standard input. No file is read yet.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: Options,
    ) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            let path = path.as_ref();
            let blame = |error| Error::from(error).in_file(path.display());
            if path != "-" && path.metadata().map_err(blame)?.is_dir() {
                files.extend(files::walk(path, &options)?);
            } else {
                files.push(path.into());
            }
        }
        if files.is_empty() {
            return Err(invalid("no file was named"));
        }
        Ok(Self { files, options, progress: None })
    }

    /// Has `progress` told of each reading.
    pub fn with_progress(mut self, progress: impl Progress + 'static) -> Self {
        self.progress = Some(Arc::new(progress));
        self
    }

    /// Hands all documents to `take`, in order, a few megabytes at a time.
    pub fn read(
        &self,
        reading: Reading,
        mut take: impl FnMut(&Documents) -> Result<()>,
    ) -> Result<()> {
        let mut reader = self.reader(reading)?;
        while reader.next_batch(&mut take)? {}
        if let Some(progress) = &self.progress
            && reader.rejected().count > 0
        {
            progress.rejected(reader.rejected());
        }
        Ok(())
    }

    /// Starts a pass that the caller drives.
    pub fn reader(&self, reading: Reading) -> Result<Reader> {
        Reader::start(self, reading)
    }
}

fn null_text() -> Error {
    invalid("the text is null")
}

fn not_strings(column: &str) -> Error {
    invalid(format!("the column {column:?} does not hold one string a row"))
}

/// The Arrow and Parquet libraries panic at some damage. We check for all that we know of before
/// they meet it, since a panic also prints a message, so this is a last resort.
fn catch_damage(format: &str, read: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(invalid(format!("this {format} file is damaged"))))
}
