//! One pass over a corpus.

use super::formats::read_file;
use super::parts::{Batch, Feed, Job, Layout, Part, Rejected};
use super::{Corpus, Position, Reading};
use crate::Input;
use crate::ahead::Ahead;
use lexloom_core::threads::{share_out, threads};
use lexloom_core::{Error, Result, Text};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Some documents, in order. There is at least one, and all belong to one shard.
pub struct Documents<'a> {
    /// Each is valid UTF-8.
    pub texts: &'a [Text<'a>],
    /// Whether the last of them completes its shard.
    pub ends_shard: bool,
    positions: &'a [Position],
    parts: &'a [Part],
}

impl Documents<'_> {
    /// Where the last of them is. A reading can be [resumed](Reading::after) from there.
    pub fn last(&self) -> Position {
        self.positions[self.positions.len() - 1]
    }

    /// Adds the file and the line of the document whose index is the [item](Error::item) of `error`.
    /// An error without an item is returned as it is.
    pub fn blame(&self, error: Error) -> Error {
        let Some(position) = error.item().and_then(|index| self.positions.get(index)) else {
            return error;
        };
        let mut sources = self.parts.iter().map(|part| &part.source);
        let source = sources.rfind(|source| source.position <= *position);
        let source = source.expect("each document is in a part");
        // Only in plain text is a place in the document also one in the file.
        let error = match source.layout {
            Layout::Whole | Layout::Lines => error.starting_at_line(position.line),
            _ => error.without_place(),
        };
        source.blame(error, position.line)
    }
}

/// One pass over a [`Corpus`], for a caller that must stay in control, as an iterator does.
///
/// A thread reads and decompresses a few megabytes ahead. It stops when this is dropped.
pub struct Reader {
    job: Arc<Job>,
    batches: Ahead<Batch>,
    shard_size: Option<usize>,
    /// The bytes in the current shard.
    filled: usize,
    rejected: Rejected,
    /// Whether any record has had a text, in this pass or in the one that it resumes.
    has_good_record: bool,
}

impl Reader {
    pub(super) fn start(corpus: &Corpus, reading: Reading) -> Result<Self> {
        let files = corpus.files.clone();
        let progress = corpus
            .progress
            .clone()
            .filter(|progress| reading.shows_progress && progress.wants_bytes());
        if let Some(progress) = &progress {
            let unread = files.iter().skip(reading.after.file);
            progress.start(unread.map(|path| Input::new(path).size() as u64).sum());
        }
        let options = corpus.options.clone();
        let job =
            Arc::new(Job { options, after: reading.after, progress, is_cancelled: Arc::default() });
        let shared = Arc::clone(&job);
        let batches = Ahead::new(move |handover| {
            let mut feed = Feed::new(handover, &shared);
            let outcome = read_files(&files, &shared, &mut feed);
            // The records before a failure may hold an earlier one.
            feed.pass().and(outcome)
        })?;
        Ok(Self {
            job,
            batches,
            shard_size: reading.shard_size,
            filled: 0,
            rejected: Rejected::default(),
            has_good_record: reading.after != Position::default(),
        })
    }

    /// Waits for at most `timeout`. Returns whether [`Self::next_batch`] would then not wait for input.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.batches.wait(timeout)
    }

    /// Hands the next few megabytes of documents to `take`, in any number of calls. Returns false
    /// if none were left.
    pub fn next_batch(&mut self, take: &mut impl FnMut(&Documents) -> Result<()>) -> Result<bool> {
        let Some(batch) = self.batches.next()? else { return self.finish().map(|()| false) };
        let parts = batch.parts();
        let unparsed = parts.iter().filter(|part| part.outcome.is_none()).count();
        let mut states = vec![(); threads().min(unparsed)];
        share_out(parts.iter_mut(), &mut states, |(), part| part.parse(&self.job));

        let (mut texts, mut positions) = (Vec::new(), Vec::new());
        for part in &*parts {
            if let Some(Err(error)) = &part.outcome {
                return Err(error.clone());
            }
            texts.try_reserve(part.records.len()).map_err(std::io::Error::from)?;
            positions.try_reserve(part.records.len()).map_err(std::io::Error::from)?;
            for record in &part.records {
                texts.push(Text::Utf8(&part.bytes[record.span.clone()]));
                positions.push(Position { line: record.line, ..part.source.position });
            }
            self.has_good_record |= part.records.len() > part.rejected.emptied;
            self.rejected.merge(&part.rejected);
        }

        let mut first = 0;
        for (last, text) in texts.iter().enumerate() {
            self.filled += text.len() + 1;
            let ends_shard = self.shard_size.is_some_and(|size| self.filled >= size);
            if ends_shard || last + 1 == texts.len() {
                let (texts, positions) = (&texts[first..=last], &positions[first..=last]);
                take(&Documents { texts, ends_shard, positions, parts })?;
                first = last + 1;
            }
            if ends_shard {
                self.filled = 0;
            }
        }
        Ok(true)
    }

    /// The bad records that have been skipped or emptied so far.
    pub fn rejected(&self) -> &Rejected {
        &self.rejected
    }

    fn finish(&self) -> Result<()> {
        if let Some(progress) = &self.job.progress {
            progress.finish();
        }
        match &self.rejected.first {
            // A wrong column or format must not pass for an empty corpus.
            Some(error) if !self.has_good_record => {
                Err(error.clone().with_help("every record is bad, so check --column and --format"))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.job.is_cancelled.store(true, Relaxed);
    }
}

fn read_files(files: &[PathBuf], job: &Job, feed: &mut Feed) -> Result<()> {
    for (index, path) in files.iter().enumerate().skip(job.after.file) {
        let input = Input::new(path);
        feed.begin_file(index, input.name());
        read_file(input, &job.options, feed).map_err(|error| input.blame(error))?;
    }
    Ok(())
}
