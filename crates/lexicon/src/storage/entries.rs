//! The iterator over a range of entries.

use super::store::Store;
use super::tree_cursor::{TreeCursor, prefix_end};
use crate::key::Entry;
use lexloom_core::{Error, Result};
use std::fmt;
use std::iter::FusedIterator;

/// An iterator over some of a lexicon's entries, in the order of their keys.
///
/// An item is an error if the lexicon was opened from a file and a block of it cannot be read. The
/// iterator ends after that item.
///
/// ```
/// use lexloom_lexicon::Lexicon;
///
/// let lexicon = Lexicon::from_iter([("cat", 3), ("dog", 9), ("camel", 6)]);
/// let mut total = 0;
/// for entry in lexicon.with_prefix("ca") {
///     let (_key, value) = entry?;
///     total += value;
/// }
/// assert_eq!(total, 9);
/// # Ok::<(), lexloom_lexicon::Error>(())
/// ```
#[derive(Clone)]
pub struct Entries<'a> {
    /// This is `None` once the iterator has ended, or if it could not start.
    cursor: Option<TreeCursor<'a>>,
    /// The exclusive upper bound on keys.
    end_key: Option<Vec<u8>>,
    /// The slot where the range ends in the cursor's leaf, or else the length of that leaf.
    end_slot: usize,
    /// Why the iterator could not start. It is the only item.
    error: Option<Error>,
}

impl<'a> Entries<'a> {
    /// The entries whose keys are at least `from`, and below `to`.
    pub(crate) fn in_range(store: &'a Store, from: &[u8], to: Option<Vec<u8>>) -> Self {
        match TreeCursor::seek(store, from) {
            Ok(cursor) => Self::from_cursor(cursor, to),
            Err(error) => Self::failed(error),
        }
    }

    /// The entries whose keys start with `prefix`.
    pub(crate) fn with_prefix(store: &'a Store, prefix: &[u8]) -> Self {
        let cursor = match TreeCursor::seek(store, prefix) {
            Ok(cursor) => cursor,
            Err(error) => return Self::failed(error),
        };
        let end_slot = if cursor.entry().is_some_and(|(key, _)| key.starts_with(prefix)) {
            cursor.leaf.end_of_prefix(cursor.slot, prefix.len())
        } else {
            cursor.slot
        };
        // Most prefixes end in the leaf where they start, which saves allocating an upper bound.
        if end_slot < cursor.leaf.len() {
            return Self { cursor: Some(cursor), end_key: None, end_slot, error: None };
        }
        Self::from_cursor(cursor, prefix_end(prefix))
    }

    pub(crate) fn failed(error: Error) -> Self {
        Self { cursor: None, end_key: None, end_slot: 0, error: Some(error) }
    }

    fn from_cursor(cursor: TreeCursor<'a>, end_key: Option<Vec<u8>>) -> Self {
        let end_slot = end_slot(&cursor, end_key.as_deref());
        Self { cursor: Some(cursor), end_key, end_slot, error: None }
    }

    /// Moves to the next leaf of the range, and returns false if there is none.
    #[inline(never)]
    fn next_leaf(&mut self) -> Result<bool> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        // The cursor is put back only if the iteration goes on.
        let Some(mut cursor) = self.cursor.take() else { return Ok(false) };
        if self.end_slot < cursor.leaf.len() {
            return Ok(false);
        }
        cursor.leave_finished_leaf()?;
        if cursor.slot >= cursor.leaf.len() {
            return Ok(false);
        }
        cursor.prefetch_leaf();
        self.end_slot = end_slot(&cursor, self.end_key.as_deref());
        self.cursor = Some(cursor);
        Ok(true)
    }
}

/// The first slot in the cursor's leaf whose key is not below `end_key`.
fn end_slot(cursor: &TreeCursor, end_key: Option<&[u8]>) -> usize {
    let leaf = cursor.leaf;
    match end_key {
        Some(key) if leaf.len() > 0 && leaf.key(leaf.len() - 1) >= key => leaf.lower_bound(key),
        _ => leaf.len(),
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Result<Entry<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(cursor) = &mut self.cursor
                && cursor.slot < self.end_slot
            {
                cursor.slot += 1;
                return Some(Ok(cursor.leaf.entry(cursor.slot - 1)));
            }
            match self.next_leaf() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
    }

    // A plain loop over each leaf is faster than a call of `next` for each entry.
    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut add: F) -> B {
        loop {
            if let Some(TreeCursor { leaf, slot, .. }) = &mut self.cursor {
                total = leaf.entries(*slot..self.end_slot.max(*slot)).map(Ok).fold(total, &mut add);
                *slot = self.end_slot;
            }
            match self.next_leaf() {
                Ok(true) => {}
                Ok(false) => return total,
                Err(error) => return add(total, Err(error)),
            }
        }
    }
}

impl FusedIterator for Entries<'_> {}

impl fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entries").finish_non_exhaustive()
    }
}
