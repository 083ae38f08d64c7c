//! One pass over a corpus.

use super::open::read_files;
use super::options::{Options, Reading};
use super::parts::{Job, Part, PartBatch, RecordLayout};
use super::position::Position;
use super::progress::{Progress, Rejected};
use super::sink::RecordSink;
use crate::background::BackgroundStage;
use crate::input::Input;
use lexloom_core::threads::{share_out, threads};
use lexloom_core::{Error, Result, Text};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A batch of consecutive documents. There is at least one, and all belong to one shard.
///
/// ```
/// use lexloom_corpus::{Corpus, Error, ErrorKind, Options, Reading};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lines.txt");
/// std::fs::write(&path, "one\ntwo\n")?;
/// let corpus = Corpus::open([path], Options::default())?;
/// let outcome = corpus.read(Reading::default(), |documents| {
///     assert_eq!(documents.texts.len(), 2);
///     let error = Error::new(ErrorKind::Invalid, "this one is no good").in_item(1);
///     Err(documents.blame(error))
/// });
/// assert!(outcome.unwrap_err().to_string().contains("lines.txt:2"));
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub struct Documents<'a> {
    /// The texts, which are all valid UTF-8.
    pub texts: &'a [Text<'a>],
    /// Whether the last of them completes its shard.
    pub ends_shard: bool,
    positions: &'a [Position],
    parts: &'a [Part],
}

impl Documents<'_> {
    /// The position of the last document. A reading can be [resumed](Reading::after) from there.
    pub fn last(&self) -> Position {
        self.positions[self.positions.len() - 1]
    }

    /// Points an error of a batch call on [`Self::texts`] at the file and line of the document that
    /// caused it. An error without an [item](Error::item) among these texts is returned unchanged.
    pub fn blame(&self, error: Error) -> Error {
        let Some(position) = error.item().and_then(|index| self.positions.get(index)) else {
            return error;
        };
        let mut origins = self.parts.iter().map(|part| &part.origin);
        let origin = origins.rfind(|origin| origin.position <= *position);
        let origin = origin.expect("each document is in a part");
        // Only in plain text is a place in the document also a place in the file.
        let error = match origin.layout {
            RecordLayout::Whole | RecordLayout::Lines => error.starting_at_line(position.line),
            _ => error.without_place(),
        };
        origin.blame(error, position.line)
    }
}

impl fmt::Debug for Documents<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Documents")
            .field("len", &self.texts.len())
            .field("last", &self.last())
            .field("ends_shard", &self.ends_shard)
            .finish_non_exhaustive()
    }
}

/// One pass over a [`Corpus`](crate::Corpus), in which the caller asks for each batch.
///
/// A thread reads and decompresses a few megabytes ahead. It stops when the reader is dropped.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Reading};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lines.txt");
/// std::fs::write(&path, "one\ntwo\n")?;
/// let corpus = Corpus::open([path], Options::default())?;
/// let mut reader = corpus.reader(Reading::default())?;
/// let mut count = 0;
/// while reader.next_batch(&mut |documents| {
///     count += documents.texts.len();
///     Ok(())
/// })? {}
/// assert_eq!(count, 2);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub struct Reader {
    job: Arc<Job>,
    batches: BackgroundStage<PartBatch>,
    shard_size: Option<usize>,
    /// The bytes of text in the current shard.
    shard_len: usize,
    rejected: Rejected,
    /// Whether any record has had a text, in this pass or in the one that it resumes.
    has_good_record: bool,
}

impl Reader {
    pub(super) fn start(
        files: Vec<PathBuf>,
        options: Options,
        progress: Option<Arc<dyn Progress>>,
        reading: Reading,
    ) -> Result<Self> {
        let progress = progress.filter(|progress| reading.shows_progress && progress.wants_bytes());
        if let Some(progress) = &progress {
            let unread = files.iter().skip(reading.after.file);
            progress.start(unread.map(|path| Input::new(path).size() as u64).sum());
        }
        let job =
            Arc::new(Job { options, after: reading.after, progress, is_cancelled: Arc::default() });
        let shared = Arc::clone(&job);
        let batches = BackgroundStage::new(move |handover| {
            let mut sink = RecordSink::new(handover, &shared);
            let outcome = read_files(&files, &shared, &mut sink);
            // The records before an error are still handed over, since parsing them may find an
            // earlier error.
            sink.flush()?;
            outcome
        })?;
        Ok(Self {
            job,
            batches,
            shard_size: reading.shard_size,
            shard_len: 0,
            rejected: Rejected::default(),
            has_good_record: reading.after != Position::default(),
        })
    }

    /// Waits for at most `timeout`. Returns whether [`Self::next_batch`] would then not wait for input.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.batches.wait(timeout)
    }

    /// Passes the next few megabytes of documents to `take`, in one call for each shard that they
    /// touch. Returns false if the corpus has ended.
    pub fn next_batch(&mut self, take: &mut impl FnMut(&Documents) -> Result<()>) -> Result<bool> {
        let Some(batch) = self.batches.next()? else {
            self.finish()?;
            return Ok(false);
        };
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
                positions.push(Position { line: record.line, ..part.origin.position });
            }
            self.has_good_record |= part.records.len() > part.rejected.emptied;
            self.rejected.merge(&part.rejected);
        }

        let mut first = 0;
        for (last, text) in texts.iter().enumerate() {
            self.shard_len += text.len() + 1;
            let ends_shard = self.shard_size.is_some_and(|size| self.shard_len >= size);
            if ends_shard || last + 1 == texts.len() {
                let (texts, positions) = (&texts[first..=last], &positions[first..=last]);
                take(&Documents { texts, ends_shard, positions, parts })?;
                first = last + 1;
            }
            if ends_shard {
                self.shard_len = 0;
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
            // A wrong column or format must not look like an empty corpus.
            Some(error) if !self.has_good_record => {
                Err(error.clone().with_help("every record is bad, so check --column and --format"))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("rejected", &self.rejected).finish_non_exhaustive()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.job.is_cancelled.store(true, Relaxed);
    }
}
