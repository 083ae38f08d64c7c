//! What a reading reports besides its documents.

use super::options::BadRecords;
use lexloom_core::{Error, Result};

/// An observer of readings, such as a progress bar. Bytes are counted as they are stored, before
/// decompression.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Progress, Reading, Rejected};
///
/// struct Log;
///
/// impl Progress for Log {
///     fn start(&self, total_bytes: u64) {
///         eprintln!("reading {total_bytes} bytes");
///     }
///     fn advance(&self, _bytes: u64) {}
///     fn finish(&self) {}
///     fn rejected(&self, rejected: &Rejected) {
///         eprintln!("{} bad records", rejected.count);
///     }
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lines.txt");
/// std::fs::write(&path, "one\ntwo\n")?;
/// let corpus = Corpus::open([path], Options::default())?;
/// let reading = Reading { shows_progress: true, ..Reading::default() };
/// corpus.with_progress(Log).read(reading, |_| Ok(()))?;
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub trait Progress: Send + Sync {
    /// Whether to report bytes at all. Finding their total takes a system call for each file.
    fn wants_bytes(&self) -> bool {
        true
    }
    /// Called when a reading starts. A pipe adds nothing to `total_bytes`.
    fn start(&self, total_bytes: u64);
    /// Called when this many more bytes have been read.
    fn advance(&self, bytes: u64);
    /// Called when all bytes have been read.
    fn finish(&self);
    /// Called at the end of [`Corpus::read`](crate::Corpus::read) if it has skipped or emptied any
    /// records, even without [`Reading::shows_progress`](crate::Reading::shows_progress).
    fn rejected(&self, rejected: &Rejected);
}

/// A summary of the bad records that were skipped or emptied.
///
/// ```
/// use lexloom_corpus::{BadRecords, Corpus, Options, Reading};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("posts.jsonl");
/// std::fs::write(&path, "{\"text\": \"one\"}\n{\"text\": null}\n")?;
/// let options = Options { bad_records: BadRecords::Skip, ..Options::default() };
/// let mut reader = Corpus::open([path], options)?.reader(Reading::default())?;
/// while reader.next_batch(&mut |_| Ok(()))? {}
/// assert_eq!(reader.rejected().count, 1);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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

    /// Adds the bad records of a later part.
    pub(super) fn merge(&mut self, later: &Self) {
        self.count += later.count;
        self.emptied += later.emptied;
        if self.first.is_none() {
            self.first.clone_from(&later.first);
        }
    }
}
