//! A position in the B+ tree, which moves through the entries in order.

use super::codec::inconsistent;
use super::leaf::Leaf;
use super::store::{Edge, Path, Store};
use crate::key::Entry;
use lexloom_core::Result;

/// The least key that is greater than every key with this prefix. There is none if the prefix is
/// empty, or has only bytes of 255.
pub fn prefix_end(prefix: &[u8]) -> Option<Vec<u8>> {
    let last = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
    let mut bound = prefix[..=last].to_vec();
    bound[last] += 1;
    Some(bound)
}

/// Points at an entry, or past the last one.
#[derive(Clone)]
pub struct TreeCursor<'a> {
    store: &'a Store,
    /// Leaves have no links to their siblings, so the cursor finds those through its path.
    path: Path,
    pub leaf: &'a Leaf,
    pub slot: usize,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

impl<'a> TreeCursor<'a> {
    /// A cursor at the first key that is not below `key`.
    #[inline]
    pub fn seek(store: &'a Store, key: &[u8]) -> Result<Self> {
        let mut cursor = Self::seek_in_leaf(store, key)?;
        cursor.leave_finished_leaf()?;
        Ok(cursor)
    }

    /// Does as [`Self::seek`], but stays in the leaf that `key` belongs in, even at its end.
    #[inline]
    fn seek_in_leaf(store: &'a Store, key: &[u8]) -> Result<Self> {
        let (path, id) = store.descend(key)?;
        let leaf = store.leaves.get(id)?;
        if store.outgrows_caches() {
            leaf.prefetch_slots();
        }
        Ok(Self { store, path, leaf, slot: leaf.lower_bound(key) })
    }

    /// The entry with the greatest key that is not above `key`.
    pub fn floor(store: &'a Store, key: &[u8]) -> Result<Option<Entry<'a>>> {
        let mut cursor = Self::seek_in_leaf(store, key)?;
        if let Some((found, value)) = cursor.entry()
            && found == key
        {
            return Ok(Some((found, value)));
        }
        if cursor.slot == 0 && cursor.move_to_sibling(Direction::Backward)? {
            cursor.slot = cursor.leaf.len();
        }
        Ok(cursor.slot.checked_sub(1).map(|slot| cursor.leaf.entry(slot)))
    }

    #[inline]
    pub fn entry(&self) -> Option<Entry<'a>> {
        (self.slot < self.leaf.len()).then(|| self.leaf.entry(self.slot))
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.slot += 1;
        self.leave_finished_leaf()
    }

    /// Moves past the current key, and past all later ones that share its first `len` bytes.
    #[inline]
    pub fn skip_prefix(&mut self, len: usize) -> Result<()> {
        let end = self.leaf.end_of_prefix(self.slot, len);
        if end < self.leaf.len() {
            self.slot = end;
            return Ok(());
        }
        // The prefix may go on for many leaves, so its end is sought from the root.
        let Some(bound) = prefix_end(&self.leaf.key(self.slot)[..len]) else {
            self.slot = self.leaf.len();
            return Ok(());
        };
        *self = Self::seek(self.store, &bound)?;
        // A forged tree could send the cursor backwards, and its caller into an endless loop.
        if self.entry().is_some_and(|(key, _)| *key < *bound) {
            return Err(inconsistent());
        }
        Ok(())
    }

    /// Prefetches the whole current leaf.
    #[inline]
    pub fn prefetch_leaf(&self) {
        if self.store.outgrows_caches() {
            self.leaf.prefetch_slots();
            self.leaf.prefetch_entries();
        }
    }

    /// If the cursor is at the end of a leaf, moves it to the start of the next one.
    #[inline]
    pub fn leave_finished_leaf(&mut self) -> Result<()> {
        if self.slot == self.leaf.len() && self.move_to_sibling(Direction::Forward)? {
            self.slot = 0;
        }
        Ok(())
    }

    /// Moves to the adjacent leaf, and returns false if there is none. The caller sets the slot.
    fn move_to_sibling(&mut self, direction: Direction) -> Result<bool> {
        let Store { branches, leaves, height, .. } = self.store;
        // Climb to the lowest branch that has another child on that side. An index that wraps
        // around is out of range, like one past the end.
        for level in (0..*height).rev() {
            let edge = &mut self.path[level];
            let sibling = match direction {
                Direction::Forward => edge.child + 1,
                Direction::Backward => edge.child.wrapping_sub(1),
            };
            let Some(mut id) = branches.get(edge.branch)?.children().get(sibling as usize).copied()
            else {
                continue;
            };
            edge.child = sibling;

            // Descend along the near side of that child.
            for edge in &mut self.path[level + 1..*height] {
                let children = branches.get(id)?.children();
                let child = match direction {
                    Direction::Forward => 0,
                    Direction::Backward => (children.len() as u32).wrapping_sub(1),
                };
                *edge = Edge { branch: id, child };
                id = *children.get(child as usize).ok_or_else(inconsistent)?;
            }
            self.leaf = leaves.get(id)?;
            return Ok(true);
        }
        Ok(false)
    }
}
