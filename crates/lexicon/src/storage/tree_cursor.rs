//! A place among the entries, which moves in their order.

use super::{Leaf, Path, Storage, inconsistent};
use lexloom_core::Result;

/// Stands at an entry, or after the last.
pub struct Walk<'a> {
    storage: &'a Storage,
    path: Path,
    pub leaf: &'a Leaf,
    pub slot: usize,
}

impl<'a> Walk<'a> {
    /// At the first key that is not below `key`.
    #[inline]
    pub fn at(storage: &'a Storage, key: &[u8]) -> Result<Self> {
        let mut walk = Self::in_leaf_of(storage, key)?;
        walk.settle()?;
        Ok(walk)
    }

    #[inline]
    fn in_leaf_of(storage: &'a Storage, key: &[u8]) -> Result<Self> {
        let (path, id) = storage.descend(key)?;
        let leaf = storage.leaves.get(id)?;
        if storage.outgrows_caches() {
            leaf.prefetch_slots();
        }
        Ok(Self { storage, path, leaf, slot: leaf.lower_bound(key) })
    }

    /// The entry of the last key that is not above `key`.
    pub fn floor(storage: &'a Storage, key: &[u8]) -> Result<Option<(&'a [u8], i64)>> {
        let mut walk = Self::in_leaf_of(storage, key)?;
        if let Some(entry) = walk.entry().filter(|entry| entry.0 == key) {
            return Ok(Some(entry));
        }
        if walk.slot == 0 && walk.change_leaf(false)? {
            walk.slot = walk.leaf.len();
        }
        Ok(walk.slot.checked_sub(1).map(|slot| walk.leaf.entry(slot)))
    }

    #[inline]
    pub fn entry(&self) -> Option<(&'a [u8], i64)> {
        (self.slot < self.leaf.len()).then(|| self.leaf.entry(self.slot))
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.slot += 1;
        self.settle()
    }

    /// Moves past the key here and all after it that share its first `len` bytes.
    #[inline]
    pub fn skip_prefix(&mut self, len: usize) -> Result<()> {
        let end = self.leaf.end_of_prefix(self.slot, len);
        if end < self.leaf.len() {
            self.slot = end;
            return Ok(());
        }
        let (leaf, prefix) = (self.leaf, &self.leaf.key(self.slot)[..len]);
        let Some(bound) = Self::after_prefix(prefix) else {
            self.slot = leaf.len();
            return Ok(());
        };
        *self = Self::at(self.storage, &bound)?;
        if self.entry().is_some_and(|entry| *entry.0 < *bound) {
            Err(inconsistent())
        } else {
            Ok(())
        }
    }

    /// The least key that is above all keys with this prefix, if there is one.
    pub fn after_prefix(prefix: &[u8]) -> Option<Vec<u8>> {
        let last = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
        let mut bound = prefix[..=last].to_vec();
        bound[last] += 1;
        Some(bound)
    }

    /// Says that all of this leaf will be read.
    #[inline]
    pub fn prefetch(&self) {
        if self.storage.outgrows_caches() {
            self.leaf.prefetch_slots();
            self.leaf.prefetch_entries();
        }
    }

    /// From the end of a leaf, moves to the start of the next.
    #[inline]
    pub fn settle(&mut self) -> Result<()> {
        if self.slot == self.leaf.len() && self.change_leaf(true)? {
            self.slot = 0;
        }
        Ok(())
    }

    /// Moves to the next or the previous leaf, if there is one.
    fn change_leaf(&mut self, forward: bool) -> Result<bool> {
        let Storage { branches, leaves, height, .. } = self.storage;
        for level in (0..*height).rev() {
            let (id, child) = &mut self.path[level];
            let next = if forward { *child + 1 } else { child.wrapping_sub(1) };
            let Some(mut id) = branches.get(*id)?.children().get(next as usize).copied() else {
                continue;
            };
            *child = next;
            for step in &mut self.path[level + 1..*height] {
                let children = branches.get(id)?.children();
                *step = (id, if forward { 0 } else { (children.len() as u32).wrapping_sub(1) });
                id = *children.get(step.1 as usize).ok_or_else(inconsistent)?;
            }
            self.leaf = leaves.get(id)?;
            return Ok(true);
        }
        Ok(false)
    }
}
