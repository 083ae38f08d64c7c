//! Where the readers of all formats put their records.

use super::parts::{Job, Origin, PART_LEN, Part, PartBatch, Record, RecordLayout};
use super::position::Position;
use super::progress::Rejected;
use crate::background::Handover;
use lexloom_core::threads::threads;
use lexloom_core::{Error, Result};
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The bytes of memory that a record takes besides its text.
const RECORD_OVERHEAD: usize = 32;

/// Collects records into parts, and hands the parts over in batches.
///
/// A reader either adds records one at a time, with [`Self::add`] and [`Self::reject`], or fills
/// whole parts itself, with [`Self::new_part`] and [`Self::commit_part`].
pub struct RecordSink<'a> {
    handover: &'a mut Handover<PartBatch>,
    job: &'a Job,
    origin: Arc<Origin>,
    /// About how many bytes of memory the current batch takes.
    batch_size: usize,
    /// Whether the batch's last part can take more records.
    has_open_part: bool,
}

impl<'a> RecordSink<'a> {
    pub fn new(handover: &'a mut Handover<PartBatch>, job: &'a Job) -> Self {
        Self { handover, job, origin: Arc::default(), batch_size: 0, has_open_part: false }
    }

    pub fn begin_file(&mut self, file: usize, name: String) {
        self.begin(Position { file, member: 0, line: 0 }, name);
    }

    pub fn begin_member(&mut self, member: usize, name: String) {
        self.begin(Position { member, ..self.origin.position }, name);
    }

    fn begin(&mut self, position: Position, name: String) {
        self.origin = Arc::new(Origin { name, layout: RecordLayout::default(), position });
        self.has_open_part = false;
    }

    pub fn set_layout(&mut self, layout: RecordLayout) {
        Arc::make_mut(&mut self.origin).layout = layout;
    }

    /// Names `line` of the current file as the location of `error`.
    pub fn blame(&self, error: Error, line: usize) -> Error {
        self.origin.blame(error, line)
    }

    /// Whether a resumed reading skips the current file up to and including `line`.
    pub fn skips_through(&self, line: usize) -> bool {
        Position { line, ..self.origin.position } <= self.job.after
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

    /// Wraps `source` so that its bytes are reported, and its reads fail once the job is cancelled.
    pub fn metered<R: Read>(&self, source: R) -> Metered<'a, R> {
        Metered { source, job: self.job }
    }

    /// An empty part for the caller to fill. It joins the batch only at [`Self::commit_part`].
    pub fn new_part(&mut self) -> Result<&mut Part> {
        let parts_per_batch = 16.max(4 * threads());
        if self.batch_size >= parts_per_batch * PART_LEN {
            self.flush()?;
            // Many tiny files, or one huge record, must not pin their memory for the whole pass.
            let spare = &mut self.handover.item.all;
            spare.truncate(2 * parts_per_batch);
            spare.retain(|part| part.bytes.capacity() <= 16 * PART_LEN);
        }
        let PartBatch { all, used } = &mut self.handover.item;
        all.resize_with(all.len().max(*used + 1), Part::default);
        let part = &mut all[*used];
        part.origin = Arc::clone(&self.origin);
        part.bytes.clear();
        part.records.clear();
        part.rejected = Rejected::default();
        part.outcome = None;
        Ok(part)
    }

    /// Adds the last [`Self::new_part`] to the batch. It holds about this many `records`.
    pub fn commit_part(&mut self, records: usize) {
        let PartBatch { all, used } = &mut self.handover.item;
        self.batch_size += all[*used].bytes.len() + RECORD_OVERHEAD * records + size_of::<Part>();
        *used += 1;
    }

    /// The part that the next single record goes into.
    fn open_part(&mut self) -> Result<&mut Part> {
        if !self.has_open_part {
            self.new_part()?;
            self.commit_part(0);
            self.has_open_part = true;
        }
        Ok(self.handover.item.parts().last_mut().expect("a part has been committed"))
    }

    /// Adds one record.
    pub fn add(&mut self, line: usize, record: &[u8]) -> Result<()> {
        if self.skips_through(line) {
            return Ok(());
        }
        let Part { bytes, records, origin, .. } = self.open_part()?;
        let no_room = |error| origin.blame(io::Error::from(error).into(), line);
        bytes.try_reserve(record.len()).map_err(no_room)?;
        records.push(Record { span: bytes.len()..bytes.len() + record.len(), line });
        bytes.extend_from_slice(record);
        self.has_open_part = bytes.len() + RECORD_OVERHEAD * records.len() < PART_LEN;
        self.batch_size += record.len() + RECORD_OVERHEAD;
        Ok(())
    }

    /// Reports a bad record. This fails unless the options say to skip or empty such records.
    pub fn reject(&mut self, line: usize, error: Error) -> Result<()> {
        if self.skips_through(line) {
            return Ok(());
        }
        let error = self.blame(error, line);
        let policy = self.job.options.bad_records;
        let becomes_empty = self.open_part()?.rejected.add(error, policy)?;
        if becomes_empty {
            self.add(line, b"")?;
        }
        Ok(())
    }

    /// Hands over the batch. While the consumer is still busy, this thread parses the batch's parts.
    pub fn flush(&mut self) -> Result<()> {
        for index in 0..self.handover.item.used {
            if self.handover.is_consumer_waiting() {
                break;
            }
            self.handover.item.all[index].parse(self.job);
        }
        self.handover.pass()?;
        self.handover.item.used = 0;
        self.batch_size = 0;
        self.has_open_part = false;
        Ok(())
    }
}

/// The reader that [`RecordSink::metered`] returns.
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
