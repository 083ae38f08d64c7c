//! Files of any format → documents, a few megabytes at a time.
//!
//! One thread reads and decompresses. What it leaves undone, such as JSON, all threads share.

mod files;
mod json;
mod lines;
mod parquet;
mod parts;
mod tables;

pub use files::{Format, Options, TextUnit};

use super::ahead::Ahead;
use super::input::Input;
use files::Layout;
use lexloom_core::text::utf8;
use lexloom_core::threads::share_out;
use lexloom_core::{Error, ErrorKind, Place, Result, Text, threads::threads};
use parts::{Feed, Part, Parts};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

/// The most bytes of one record, after decompression.
const MAX_RECORD: usize = 1 << 30;

/// Where a document is: the rank of its file, and its line or row there, from 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    file: usize,
    line: usize,
}

/// Files, and how to read each.
pub struct Corpus {
    pub files: Vec<PathBuf>,
    formats: Vec<Layout>,
    column: String,
    has_quotes: bool,
    progress: Option<Arc<dyn Progress>>,
}

/// Is told how much of the files has been read, in bytes as they are stored.
pub trait Progress: Send + Sync {
    fn start(&self, total_bytes: u64);
    fn advance(&self, bytes: u64);
    fn finish(&self);
}

/// Reports the bytes that are read through it.
struct Metered<R>(R, Option<Arc<dyn Progress>>);

impl<R: std::io::Read> std::io::Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = self.0.read(buffer)?;
        if let Some(progress) = &self.1 {
            progress.advance(len as u64);
        }
        Ok(len)
    }
}

/// Which documents are wanted, and how.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// Those up to here are left out.
    pub after: Position,
    /// A shard ends with the document that takes its text to this many bytes.
    pub shard_size: Option<usize>,
    pub shows_progress: bool,
}

/// Some documents, all of one shard.
pub struct Documents<'a> {
    pub texts: &'a [Text<'a>],
    pub ends_shard: bool,
    positions: &'a [Position],
    corpus: &'a Corpus,
}

impl Documents<'_> {
    pub fn last(&self) -> Position {
        self.positions[self.positions.len() - 1]
    }

    /// Finds the place of an `error` that the whole batch met, by trying each document alone.
    pub fn blame(&self, error: Error, attempt: impl Fn(Text) -> Result<()>) -> Error {
        let mut failures = (self.texts.iter().zip(self.positions))
            .filter_map(|(text, position)| Some((attempt(*text).err()?, *position)));
        failures.next().map_or(error, |(error, position)| self.corpus.blame(error, position))
    }
}

impl Corpus {
    /// Hands over the documents in order, never none at a time.
    pub fn read(
        self: &Arc<Self>,
        reading: Reading,
        mut take: impl FnMut(&Documents) -> Result<()>,
    ) -> Result<()> {
        let progress = self.progress.clone().filter(|_| reading.shows_progress);
        if let Some(progress) = &progress {
            let size = |file| self.input(file).size() as u64;
            progress.start((reading.after.file..self.files.len()).map(size).sum());
        }
        let corpus = Arc::clone(self);
        let shown = progress.clone();
        let mut batches = Ahead::<Parts>::new(move |handover| {
            let mut feed = Feed::new(handover, reading.after, shown);
            (reading.after.file..corpus.files.len())
                .try_for_each(|file| corpus.feed(file, &mut feed))?;
            feed.finish()
        })?;
        let mut filled = 0;
        while let Some(batch) = batches.next()? {
            self.finish(batch)?;
            let (texts, positions): (Vec<_>, Vec<_>) =
                batch.documents().filter(|document| document.1 > reading.after).unzip();
            let mut first = 0;
            for (last, text) in texts.iter().enumerate() {
                filled += text.len() + 1;
                let ends_shard = reading.shard_size.is_some_and(|size| filled >= size);
                if ends_shard || last + 1 == texts.len() {
                    let (texts, positions) = (&texts[first..=last], &positions[first..=last]);
                    take(&Documents { texts, positions, ends_shard, corpus: self })?;
                    (first, filled) = (last + 1, if ends_shard { 0 } else { filled });
                }
            }
        }
        if let Some(progress) = progress {
            progress.finish();
        }
        Ok(())
    }

    pub fn with_progress(mut self, progress: impl Progress + 'static) -> Self {
        self.progress = Some(Arc::new(progress));
        self
    }

    fn input(&self, file: usize) -> Input<'_> {
        Input::new(&self.files[file])
    }

    fn feed(&self, file: usize, feed: &mut Feed) -> Result<()> {
        let input = self.input(file);
        feed.begin(file);
        let progress = feed.progress.clone();
        let open = || input.decoded(Metered(input.open_as_is()?, progress));
        match self.formats[file] {
            Layout::Whole => lines::whole(open()?, &input, feed),
            Layout::Lines | Layout::JsonLines => lines::blocks(open()?, &input, feed),
            Layout::Table(delimiters) => {
                tables::read(open()?, &input, (&self.column, delimiters, self.has_quotes), feed)
            }
            Layout::Parquet => parquet::read(&input, &self.column, feed),
        }
        .map_err(|error| input.blame(error))
    }

    /// Turns blocks of lines into records, and checks that all is UTF-8.
    fn finish(&self, batch: &mut Parts) -> Result<()> {
        let mut jobs: Vec<_> = batch.iter_mut().map(|part| (part, Ok(()))).collect();
        let mut spares = vec![(); threads().min(jobs.len())];
        share_out(jobs.iter_mut(), &mut spares, |(), (part, outcome)| {
            let file = part.file;
            *outcome = match self.formats[file] {
                Layout::Lines => {
                    let Part { bytes, first_line, .. } = lines::split(part);
                    utf8(bytes, Place { line: *first_line, ..Place::START }).map(drop)
                }
                Layout::JsonLines => json::pick(lines::split(part), &self.column),
                _ => {
                    part.check().map_err(|(error, line)| self.blame(error, Position { file, line }))
                }
            }
            .map_err(|error| self.input(file).blame(error));
        });
        jobs.into_iter().try_for_each(|job| job.1)
    }

    /// Says that `error` is in a document. Only in plain text is its place there one in the file.
    fn blame(&self, error: Error, Position { file, line }: Position) -> Error {
        match self.formats[file] {
            Layout::Whole | Layout::Lines => self.input(file).blame_line(error, line),
            Layout::Parquet => self.input(file).blame_row(error.without_place(), line),
            _ => self.input(file).blame_line(error.without_place(), line),
        }
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

fn too_long() -> Error {
    invalid("a record may have 1 GiB at most")
}

/// `found` are the names that there are, of which only some are shown.
fn no_such_column(column: &str, found: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
    let shown = |name: &str| format!("{:?}", Text::from(name).excerpt(40));
    let found: Vec<_> = found.into_iter().take(20).map(|name| shown(name.as_ref())).collect();
    invalid(format!("there is no column {column:?}, only [{}]", found.join(", ")))
        .with_help("choose one with --column, or read the file as it is with --format text")
}
