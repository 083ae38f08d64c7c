//! Iterating over a lexicon, and collecting into one.

use crate::key::{AsKey, Entry};
use crate::lexicon::Lexicon;
use crate::storage::Entries;
use lexloom_core::Result;
use std::collections::VecDeque;
use std::iter::FusedIterator;

impl Lexicon {
    /// All entries, in the order of their keys.
    pub fn iter(&self) -> Entries<'_> {
        self.range("", None::<&str>)
    }

    /// The entries whose keys are at least `from` and below `to`, in order.
    pub fn range(&self, from: impl AsRef<[u8]>, to: Option<impl AsRef<[u8]>>) -> Entries<'_> {
        match self.store() {
            Ok(store) => Entries::in_range(store, from.as_ref(), to.map(|to| to.as_ref().to_vec())),
            Err(error) => Entries::failed(error),
        }
    }

    /// The entries whose keys start with `prefix`, in order.
    pub fn with_prefix(&self, prefix: impl AsRef<[u8]>) -> Entries<'_> {
        match self.store() {
            Ok(store) => Entries::with_prefix(store, prefix.as_ref()),
            Err(error) => Entries::failed(error),
        }
    }

    /// Inserts each entry in turn, and stops at the first that [`Self::insert`] refuses. The
    /// entries before that one stay in the lexicon, and [`Error::item`](crate::Error::item) is its
    /// index.
    pub fn try_extend<K: AsKey>(
        &mut self,
        entries: impl IntoIterator<Item = (K, i64)>,
    ) -> Result<()> {
        for (index, (key, value)) in entries.into_iter().enumerate() {
            self.insert(key.as_key(), value).map_err(|error| error.in_item(index))?;
        }
        Ok(())
    }
}

/// A key that occurs twice keeps its last value.
///
/// # Panics
///
/// Panics where [`Lexicon::try_extend`] would fail.
impl<K: AsKey> Extend<(K, i64)> for Lexicon {
    fn extend<I: IntoIterator<Item = (K, i64)>>(&mut self, entries: I) {
        if let Err(error) = self.try_extend(entries) {
            panic!("cannot extend the lexicon: {error}");
        }
    }
}

/// A key that occurs twice keeps its last value. Iterating over a lexicon yields bytes, so
/// collecting that gives a lexicon of byte keys. Use `clone` to copy one.
///
/// # Panics
///
/// Panics where [`Lexicon::try_extend`] would fail.
impl<K: AsKey> FromIterator<(K, i64)> for Lexicon {
    fn from_iter<I: IntoIterator<Item = (K, i64)>>(entries: I) -> Self {
        let mut lexicon = Self::new();
        lexicon.extend(entries);
        lexicon
    }
}

impl<'a> IntoIterator for &'a Lexicon {
    type Item = Result<Entry<'a>>;
    type IntoIter = Entries<'a>;

    fn into_iter(self) -> Entries<'a> {
        self.iter()
    }
}

impl IntoIterator for Lexicon {
    type Item = Result<(Vec<u8>, i64)>;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter { lexicon: self, buffer: VecDeque::new(), resume_at: Some(Vec::new()) }
    }
}

/// An iterator that owns a lexicon, and yields its entries in order. Like [`Entries`], it ends after
/// an error.
///
/// ```
/// use lexloom_lexicon::{Lexicon, Result};
///
/// let lexicon = Lexicon::from_iter([("dog", 9), ("cat", 3)]);
/// let entries = lexicon.into_iter().collect::<Result<Vec<_>>>()?;
/// assert_eq!(entries, [(b"cat".to_vec(), 3), (b"dog".to_vec(), 9)]);
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct IntoIter {
    lexicon: Lexicon,
    /// The iterator cannot keep a borrow of its own lexicon, so it copies a few entries at a time.
    buffer: VecDeque<Result<(Vec<u8>, i64)>>,
    /// The first key that has not been copied, or `None` if there are no more.
    resume_at: Option<Vec<u8>>,
}

impl IntoIter {
    const BUFFER_LEN: usize = 64;

    fn refill(&mut self) {
        let Some(from) = self.resume_at.take() else { return };
        for entry in self.lexicon.range(from, None::<&str>) {
            match entry {
                Ok((key, _)) if self.buffer.len() == Self::BUFFER_LEN => {
                    self.resume_at = Some(key.to_vec());
                    return;
                }
                _ => self.buffer.push_back(entry.map(|(key, value)| (key.to_vec(), value))),
            }
        }
    }
}

impl Iterator for IntoIter {
    type Item = Result<(Vec<u8>, i64)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.buffer.is_empty() {
            self.refill();
        }
        self.buffer.pop_front()
    }
}

impl FusedIterator for IntoIter {}
