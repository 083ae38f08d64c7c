//! Lookups and changes, which keep the B+ tree and the hash index consistent.

use super::blocks::{BlockId, Blocks};
use super::branch::{Branch, Split};
use super::codec::inconsistent;
use super::index::{Address, Bucket, Index, Move};
use super::leaf::{self, Leaf};
use lexloom_core::Result;
use lexloom_core::memory::check_headroom;
use lexloom_tables::hash::{Hasher, common_prefix_len, equal};
use std::mem;

/// More levels of branches than 2³² leaves could need.
pub const MAX_HEIGHT: usize = 8;

/// The number of keys that are looked up together, so that their cache misses overlap.
pub const GROUP: usize = 64;

/// The bytes that are added between two checks of free memory.
const ADDED_PER_CHECK: usize = 1 << 20;
/// A generous estimate of the memory that an entry takes besides its key.
const ENTRY_OVERHEAD: usize = 64;

/// The entries of a lexicon.
#[derive(Clone)]
pub struct Store {
    pub hasher: Hasher,
    /// No key is longer than this. Removing a key does not lower it.
    pub key_len_bound: usize,
    pub(super) leaves: Blocks<Leaf>,
    pub(super) branches: Blocks<Branch>,
    pub(super) index: Index,
    pub(super) root: BlockId,
    /// The number of levels of branches. If it is 0, the root is a leaf.
    pub(super) height: usize,
    pub(super) added_since_memory_check: usize,
}

/// What an insertion does with a key that is already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfPresent {
    Replace,
    Keep,
}

/// A branch, and the index of one of its children.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub branch: BlockId,
    pub child: u32,
}

/// The edges from the root to a leaf. Only the first [`Store::height`] are used.
pub type Path = [Edge; MAX_HEIGHT];

impl Default for Store {
    fn default() -> Self {
        Self {
            hasher: Hasher::default(),
            key_len_bound: 0,
            leaves: Blocks::in_memory([Leaf::default()]),
            branches: Blocks::in_memory([]),
            index: Index::default(),
            root: BlockId(0),
            height: 0,
            added_since_memory_check: 0,
        }
    }
}

/// Lookups.
impl Store {
    /// The value of `key`, whose hash is `hash`.
    #[inline(always)]
    pub fn get(&self, key: &[u8], hash: u64) -> Result<Option<i64>> {
        self.index.find(
            hash,
            #[inline(always)]
            |address| self.value_at(address, key),
        )
    }

    /// A copy of [`Self::get`] that keeps the rare case out of the loop in [`Self::get_group`].
    #[inline(never)]
    fn get_out_of_line(&self, key: &[u8], hash: u64) -> Result<Option<i64>> {
        self.get(key, hash)
    }

    /// The address and the value of `key`.
    #[inline(always)]
    fn find(&self, key: &[u8], hash: u64) -> Result<Option<(Address, i64)>> {
        self.index.find(
            hash,
            #[inline(always)]
            |address| Ok(self.value_at(address, key)?.map(|value| (address, value))),
        )
    }

    /// The value of the entry at `address`, if its key is `key`.
    #[inline(always)]
    fn value_at(&self, address: Address, key: &[u8]) -> Result<Option<i64>> {
        match self.leaves.get(address.leaf())?.entry_at(address.offset()) {
            Some((stored, value)) if equal(stored, key) => Ok(Some(value)),
            _ => Ok(None),
        }
    }

    /// Looks up `key(0)` to `key(len - 1)`, where `len` is at most [`GROUP`].
    ///
    /// `on_hash` is called with the index and hash of every key, and then `on_found` with the index
    /// and value of each key that is present. The work is done in four passes, each of which
    /// prefetches for a later one.
    #[inline(always)]
    pub fn get_group<'k>(
        &self,
        len: usize,
        key: impl Fn(usize) -> &'k [u8],
        mut on_hash: impl FnMut(usize, u64),
        mut on_found: impl FnMut(usize, i64),
    ) -> Result<()> {
        // Hash the keys, and prefetch their buckets.
        let mut hashes = [0; GROUP];
        let mut buckets = [&Bucket::EMPTY; GROUP];
        let hashes = &mut hashes[..len];
        for (index, (hash, bucket)) in hashes.iter_mut().zip(&mut buckets).enumerate() {
            *hash = self.hasher.hash(key(index));
            *bucket = self.index.prefetch(*hash)?;
            on_hash(index, *hash);
        }
        let hashes = &*hashes;

        // List the keys that may be present. Every key is written to the list, and the count moves
        // on only for those, because a branch would be mispredicted whenever hits and misses mix.
        let mut candidates = [(0, Address::NONE); GROUP];
        let mut count = 0;
        for (index, (bucket, &hash)) in (0u32..).zip(buckets.iter().zip(hashes)) {
            let probe = bucket.probe(hash);
            candidates[count % GROUP] = (index, probe.candidate);
            count += usize::from(probe.may_be_present);
        }
        let candidates = &candidates[..count];

        // Prefetch their entries.
        let mut leaves = [None; GROUP];
        for (leaf, (_, address)) in leaves.iter_mut().zip(candidates) {
            *leaf = self.leaves.get_if_loaded(address.leaf());
            if let Some(leaf) = leaf {
                leaf.prefetch_entry(address.offset());
            }
        }

        // Compare the keys. The first candidate is nearly always the right one.
        for (leaf, &(index, address)) in leaves.iter().zip(candidates) {
            let index = index as usize;
            let key = key(index);
            match leaf.and_then(|leaf| leaf.entry_at(address.offset())) {
                Some((stored, value)) if equal(stored, key) => on_found(index, value),
                _ => {
                    if let Some(value) = self.get_out_of_line(key, hashes[index])? {
                        on_found(index, value);
                    }
                }
            }
        }
        Ok(())
    }

    /// The leaf that `key` belongs in, and the path to it.
    #[inline]
    pub(super) fn descend(&self, key: &[u8]) -> Result<(Path, BlockId)> {
        let mut path = Path::default();
        let mut id = self.root;
        for edge in &mut path[..self.height] {
            let branch = self.branches.get(id)?;
            let child = branch.child_for(key);
            *edge = Edge { branch: id, child: child as u32 };
            id = *branch.children().get(child).ok_or_else(inconsistent)?;
        }
        Ok((path, id))
    }

    /// Whether the leaves are too many for the processor's caches, so that prefetching pays.
    #[inline]
    pub(super) fn outgrows_caches(&self) -> bool {
        self.leaves.len() > 512
    }
}

/// Changes. One that fails may leave the tree and the index inconsistent.
impl Store {
    /// Whether addresses are about to run out. An eighth of them is kept in reserve, since giving
    /// an existing key a longer value can also split a leaf.
    pub fn is_full(&self) -> bool {
        let leaves_in_use = self.leaves.len() - self.leaves.free_list().len() as u32;
        leaves_in_use > Address::LAST_LEAF.0 - Address::LAST_LEAF.0 / 8
    }

    /// Fails if there may not be enough memory to add `key`. Call it before [`Self::insert`], so
    /// that running out of memory never interrupts a change.
    #[inline]
    pub fn reserve_for(&mut self, key: &[u8]) -> Result<()> {
        self.added_since_memory_check += key.len() + ENTRY_OVERHEAD;
        if self.added_since_memory_check > ADDED_PER_CHECK {
            // The list of leaves is the only allocation that can exceed the headroom. A new leaf
            // is at least a quarter full, which bounds how many can be added until the next check.
            self.leaves.reserve(4 * ADDED_PER_CHECK / leaf::SIZE)?;
            check_headroom(3 * key.len())?;
            self.added_since_memory_check = 0;
        }
        Ok(())
    }

    /// Adds an entry, and returns the value that `key` had before.
    pub fn insert(&mut self, key: &[u8], value: i64, if_present: IfPresent) -> Result<Option<i64>> {
        let hash = self.hasher.hash(key);
        self.index.prefetch(hash)?;
        // The tree is descended before the index is read, so that their cache misses overlap.
        let (mut path, mut leaf_id) = self.descend(key)?;
        if self.outgrows_caches() {
            self.leaves.get(leaf_id)?.prefetch_slots();
        }

        let mut old_value = None;
        if let Some((address, stored)) = self.find(key, hash)? {
            old_value = Some(stored);
            if if_present == IfPresent::Keep {
                return Ok(old_value);
            }
            if self.leaves.get_mut(address.leaf())?.try_set_value(address.offset(), value) {
                return Ok(old_value);
            }
            // The new value needs more bytes, so the entry is removed and added again.
            self.remove_entry(address, hash)?;
        }

        loop {
            let leaf = self.leaves.get_mut(leaf_id)?;
            let slot = leaf.lower_bound(key);
            if let Some(offset) = leaf.insert(slot, key, value) {
                self.key_len_bound = self.key_len_bound.max(key.len());
                let Self { index, leaves, hasher, .. } = self;
                let rehash = |addresses: &[Address]| hash_keys_at(addresses, leaves, hasher);
                index.insert(hash, Address::new(leaf_id, offset), rehash)?;
                return Ok(old_value);
            }
            match leaf.split_point(slot, key) {
                Some(at) => self.split_leaf(&path, leaf_id, at, key)?,
                None => self.repack(leaf_id)?,
            }
            (path, leaf_id) = self.descend(key)?;
        }
    }

    /// Removes an entry, and returns its value.
    pub fn remove(&mut self, key: &[u8]) -> Result<Option<i64>> {
        let hash = self.hasher.hash(key);
        if self.outgrows_caches() {
            let candidate = self.index.prefetch(hash)?.probe(hash).candidate;
            if let Some(leaf) = self.leaves.get_if_loaded(candidate.leaf()) {
                leaf.prefetch_slots();
            }
        }
        let Some((address, value)) = self.find(key, hash)? else { return Ok(None) };
        self.remove_entry(address, hash)?;
        let leaf = self.leaves.get(address.leaf())?;
        if leaf.len() == 0 && self.height > 0 {
            self.remove_empty_leaf(key)?;
        } else if leaf.is_sparse() {
            self.repack(address.leaf())?;
        }
        Ok(Some(value))
    }

    fn remove_entry(&mut self, address: Address, hash: u64) -> Result<()> {
        self.leaves.get_mut(address.leaf())?.remove(address.offset()).ok_or_else(inconsistent)?;
        self.index.remove(hash, address)
    }

    /// Rewrites a leaf with its entries in order and without gaps.
    fn repack(&mut self, id: BlockId) -> Result<()> {
        let len = self.leaves.get(id)?.len();
        self.redistribute(id, len, id)
    }

    /// Repacks the slots before `at` into the leaf `id`, and the others into the leaf `upper_id`.
    fn redistribute(&mut self, id: BlockId, at: usize, upper_id: BlockId) -> Result<()> {
        let old = mem::take(self.leaves.get_mut(id)?);
        old.prefetch_entries();
        let mut moves = Vec::with_capacity(old.len());
        for (slots, target) in [(0..at, id), (at..old.len(), upper_id)] {
            if slots.is_empty() {
                continue;
            }
            let new = old.packed(slots.clone());
            for (new_slot, old_slot) in slots.enumerate() {
                let hash = self.hasher.hash(new.key(new_slot));
                self.index.prefetch(hash)?;
                let from = Address::new(id, old.offset(old_slot));
                let to = Address::new(target, new.offset(new_slot));
                moves.push(Move { hash, from, to });
            }
            *self.leaves.get_mut(target)? = new;
        }
        self.index.apply_moves(&moves)
    }

    /// Splits a leaf before the slot `at`, to make room for `key`. If one side is left empty, the
    /// separator is chosen so that `key` belongs there.
    fn split_leaf(&mut self, path: &Path, id: BlockId, at: usize, key: &[u8]) -> Result<()> {
        let leaf = self.leaves.get(id)?;
        let moves_entries = at < leaf.len();
        let below = if at > 0 { leaf.key(at - 1) } else { key };
        let above = if moves_entries { leaf.key(at) } else { key };
        // The separator is the shortest prefix of `above` that is greater than `below`.
        let shortest = above.get(..=common_prefix_len(below, above)).ok_or_else(inconsistent)?;
        let mut separator: Box<[u8]> = shortest.into();

        let mut new_child = self.leaves.add(Leaf::default());
        if new_child > Address::LAST_LEAF || self.height == MAX_HEIGHT {
            return Err(inconsistent());
        }
        if moves_entries {
            self.redistribute(id, at, new_child)?;
        }

        // Each branch that splits in turn hands a new child to its parent.
        for edge in path[..self.height].iter().rev() {
            let branch = self.branches.get_mut(edge.branch)?;
            match branch.insert_after(edge.child as usize, separator, new_child) {
                None => return Ok(()),
                Some(Split { separator: middle, upper }) => {
                    separator = middle;
                    new_child = self.branches.add(upper);
                }
            }
        }
        self.root = self.branches.add(Branch::new(vec![separator], vec![self.root, new_child]));
        self.height += 1;
        Ok(())
    }

    /// Frees the empty leaf that `key` belongs in, and the branches that are empty without it.
    fn remove_empty_leaf(&mut self, key: &[u8]) -> Result<()> {
        let (path, id) = self.descend(key)?;
        self.leaves.free(id);
        for edge in path[..self.height].iter().rev() {
            let branch = self.branches.get_mut(edge.branch)?;
            branch.remove(edge.child as usize);
            if !branch.children().is_empty() {
                break;
            }
            self.branches.free(edge.branch);
        }
        while self.height > 0
            && let &[only_child] = self.branches.get(self.root)?.children()
        {
            self.branches.free(self.root);
            self.root = only_child;
            self.height -= 1;
        }
        Ok(())
    }
}

/// The hashes of the keys at `addresses`.
fn hash_keys_at(addresses: &[Address], leaves: &Blocks<Leaf>, hasher: &Hasher) -> Result<Vec<u64>> {
    let mut hashes = Vec::with_capacity(addresses.len());
    for group in addresses.chunks(GROUP) {
        for address in group {
            leaves.get(address.leaf())?.prefetch_entry(address.offset());
        }
        for address in group {
            let entry = leaves.get(address.leaf())?.entry_at(address.offset());
            let (key, _) = entry.ok_or_else(inconsistent)?;
            hashes.push(hasher.hash(key));
        }
    }
    Ok(hashes)
}

#[test]
fn removed_space_is_reused() {
    let mut store = Store::default();
    let mut sizes = Vec::new();
    for n in 0..400_000 {
        store.insert(format!("key {n:06}").as_bytes(), 1, IfPresent::Replace).unwrap();
        store.remove(format!("key {:06}", n - 10_000).as_bytes()).unwrap();
        if n % 100_000 == 50_000 {
            let mut saved = Vec::new();
            store.write(None, 0, &mut saved).unwrap();
            sizes.push(saved.len());
        }
    }
    assert!(sizes[3] < sizes[0] * 3 / 2, "{sizes:?}");
}
