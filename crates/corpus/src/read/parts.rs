//! What the reading thread fills and hands over. The buffers are reused, since fresh memory is slow.

use super::{BadRecords, Options, Position, Progress};
use crate::ahead::Handover;
use lexloom_core::threads::threads;
use lexloom_core::{Error, Result};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The bytes that one thread takes at a time.
pub const PART: usize = 1 << 18;
/// What a record costs beside its text.
const OVERHEAD: usize = 32;

/// What the records of a part are, before it is parsed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layout {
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
pub struct Source {
    pub name: String,
    pub layout: Layout,
    /// Its place in the corpus, with line 0.
    pub position: Position,
}

impl Source {
    /// Says that `error` is in the record at `line`. Any place that it has is a place in the file.
    pub fn blame(&self, error: Error, line: usize) -> Error {
        match self.layout {
            Layout::Rows | Layout::JsonValues => {
                error.without_place().in_file(format_args!("{}, row {line}", self.name))
            }
            _ if error.place().is_some() => error.in_file(&self.name),
            _ => error.in_file(format_args!("{}:{line}", self.name)),
        }
    }
}

pub struct Record {
    pub span: Range<usize>,
    pub line: usize,
}

/// The records that were skipped or emptied.
#[derive(Clone, Default)]
pub struct Rejected {
    /// How many there were.
    pub count: usize,
    /// What was wrong with the first.
    pub first: Option<Error>,
    /// How many of them became empty documents.
    pub emptied: usize,
}

impl Rejected {
    /// Deals with a bad record as `policy` says. Returns whether an empty document takes its place.
    pub(super) fn add(&mut self, error: Error, policy: BadRecords) -> Result<bool> {
        if policy == BadRecords::Error {
            return Err(error.or_help("to go on, pass --bad-records skip or empty"));
        }
        self.count += 1;
        self.first.get_or_insert(error);
        self.emptied += usize::from(policy == BadRecords::Empty);
        Ok(policy == BadRecords::Empty)
    }

    /// Adds those of a later part.
    pub(super) fn merge(&mut self, later: &Self) {
        self.count += later.count;
        self.emptied += later.emptied;
        if self.first.is_none() {
            self.first.clone_from(&later.first);
        }
    }
}

/// Some of one file.
#[derive(Default)]
pub struct Part {
    pub source: Arc<Source>,
    pub bytes: Vec<u8>,
    pub records: Vec<Record>,
    /// For a block of lines, the number of the first.
    pub first_line: usize,
    pub rejected: Rejected,
    /// Set once the records have been parsed into documents.
    pub outcome: Option<Result<()>>,
}

/// The parts that are handed over together.
#[derive(Default)]
pub struct Batch {
    all: Vec<Part>,
    used: usize,
}

impl Batch {
    pub fn parts(&mut self) -> &mut [Part] {
        &mut self.all[..self.used]
    }
}

/// What the reading thread shares with the one that takes its batches.
pub struct Job {
    pub options: Options,
    /// The records up to here are left out.
    pub after: Position,
    pub progress: Option<Arc<dyn Progress>>,
    pub is_cancelled: Arc<AtomicBool>,
}

/// Takes what the readers of the formats find.
pub struct Feed<'a> {
    handover: &'a mut Handover<Batch>,
    job: &'a Job,
    source: Arc<Source>,
    /// The size of the batch.
    size: usize,
    /// Whether its last part takes more records.
    is_open: bool,
}

impl<'a> Feed<'a> {
    pub fn new(handover: &'a mut Handover<Batch>, job: &'a Job) -> Self {
        Self { handover, job, source: Arc::default(), size: 0, is_open: false }
    }

    pub fn begin_file(&mut self, file: usize, name: String) {
        self.begin(Position { file, member: 0, line: 0 }, name);
    }

    pub fn begin_member(&mut self, member: usize, name: String) {
        self.begin(Position { member, ..self.source.position }, name);
    }

    fn begin(&mut self, position: Position, name: String) {
        self.source = Arc::new(Source { name, layout: Layout::default(), position });
        self.is_open = false;
    }

    pub fn set_layout(&mut self, layout: Layout) {
        Arc::make_mut(&mut self.source).layout = layout;
    }

    /// Says that `error`, which ends the reading, is at `line` of this file.
    pub fn blame(&self, error: Error, line: usize) -> Error {
        self.source.blame(error, line)
    }

    /// Whether no line of this file up to `line` is wanted.
    pub fn is_done(&self, line: usize) -> bool {
        Position { line, ..self.source.position } <= self.job.after
    }

    pub fn cancel_flag(&self) -> &Arc<AtomicBool> {
        &self.job.is_cancelled
    }

    /// Reports that this many stored bytes have been read.
    pub fn advance(&self, bytes: u64) {
        if let Some(progress) = &self.job.progress {
            progress.advance(bytes);
        }
    }

    /// Reports the bytes that are read from `source`, and stops once the job is cancelled.
    pub fn metered<R: Read>(&self, source: R) -> Metered<'a, R> {
        Metered { source, job: self.job }
    }

    /// An empty part, to be filled and then [kept](Self::keep).
    pub fn next_part(&mut self) -> Result<&mut Part> {
        let batch_parts = 16.max(4 * threads());
        if self.size >= batch_parts * PART {
            self.pass()?;
            let all = &mut self.handover.item.all;
            all.truncate(2 * batch_parts);
            all.retain(|part| part.bytes.capacity() <= 16 * PART);
        }
        let Batch { all, used } = &mut self.handover.item;
        all.resize_with(all.len().max(*used + 1), Part::default);
        let part = &mut all[*used];
        part.source = Arc::clone(&self.source);
        part.bytes.clear();
        part.records.clear();
        part.rejected = Rejected::default();
        part.outcome = None;
        Ok(part)
    }

    pub fn keep(&mut self, records: usize) {
        let Batch { all, used } = &mut self.handover.item;
        self.size += all[*used].bytes.len() + OVERHEAD * records + size_of::<Part>();
        *used += 1;
    }

    fn open_part(&mut self) -> Result<&mut Part> {
        if !self.is_open {
            self.next_part()?;
            self.keep(0);
            self.is_open = true;
        }
        Ok(self.handover.item.parts().last_mut().expect("a part was kept"))
    }

    /// Adds one record.
    pub fn add(&mut self, line: usize, record: &[u8]) -> Result<()> {
        if self.is_done(line) {
            return Ok(());
        }
        let Part { bytes, records, source, .. } = self.open_part()?;
        let no_room = |error| source.blame(io::Error::from(error).into(), line);
        bytes.try_reserve(record.len()).map_err(no_room)?;
        records.push(Record { span: bytes.len()..bytes.len() + record.len(), line });
        bytes.extend_from_slice(record);
        self.is_open = bytes.len() + OVERHEAD * records.len() < PART;
        self.size += record.len() + OVERHEAD;
        Ok(())
    }

    /// Adds a bad record.
    pub fn reject(&mut self, line: usize, error: Error) -> Result<()> {
        if self.is_done(line) {
            return Ok(());
        }
        let (error, policy) = (self.blame(error, line), self.job.options.bad_records);
        if self.open_part()?.rejected.add(error, policy)? {
            self.add(line, b"")?;
        }
        Ok(())
    }

    /// Hands over the batch. Until it is asked for, this thread has the time to parse it.
    pub fn pass(&mut self) -> Result<()> {
        for index in 0..self.handover.item.used {
            if self.handover.is_awaited() {
                break;
            }
            self.handover.item.all[index].parse(self.job);
        }
        self.handover.pass()?;
        (self.handover.item.used, self.size, self.is_open) = (0, 0, false);
        Ok(())
    }
}

pub struct Metered<'a, R> {
    source: R,
    job: &'a Job,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.job.is_cancelled.load(Relaxed) {
            return Err(io::Error::other("the read was cancelled"));
        }
        let len = self.source.read(out)?;
        if let Some(progress) = &self.job.progress {
            progress.advance(len as u64);
        }
        Ok(len)
    }
}
