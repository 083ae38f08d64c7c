//! The position of a document in a corpus.

use serde::{Deserialize, Serialize};

/// Where a document is in its corpus.
///
/// Positions increase in the order in which documents are read, and the default comes before all of
/// them. One can be saved with Serde, to resume a reading later.
///
/// ```
/// use lexloom_corpus::{Corpus, Options, Position, Reading};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lines.txt");
/// std::fs::write(&path, "one\ntwo\n")?;
/// let corpus = Corpus::open([path], Options::default())?;
/// let mut last = Position::default();
/// corpus.read(Reading::default(), |documents| {
///     last = documents.last();
///     Ok(())
/// })?;
/// let resumed = Reading { after: last, ..Reading::default() };
/// corpus.read(resumed, |_| panic!("no document is left"))?;
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Position {
    /// The index of its file.
    pub(super) file: usize,
    /// In an archive, the number of its member, from 1. Otherwise this is 0.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) member: usize,
    /// Its line or row there, from 1.
    pub(super) line: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}
