//! The tree and the index, kept in step.

mod blocks;
mod branch;
pub mod container;
mod index;
mod leaf;
mod medium;
mod tree_cursor;

pub use leaf::Leaf;
pub use tree_cursor::Walk;

use blocks::Blocks;
use branch::Branch;
use index::{Address, Bucket, Index};
use lexloom_core::memory::check_headroom;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::hash::{Hasher, equal, shared_len};

/// More levels than 2³² leaves could need.
const MAX_HEIGHT: usize = 8;

/// The bytes that are added between two checks of memory, and what an entry takes beside its key.
const ADDED_PER_CHECK: usize = 1 << 20;
const ENTRY_OVERHEAD: usize = 64;

/// Keys that are looked up together, so that their cache misses overlap.
pub const GROUP: usize = 64;

/// Everything in a lexicon but its size and its type of key.
#[derive(Clone)]
pub struct Storage {
    pub hasher: Hasher,
    /// No key has ever been longer.
    pub longest: usize,
    leaves: Blocks<Leaf>,
    branches: Blocks<Branch>,
    index: Index,
    root: u32,
    /// The levels of branches. With none, the root is a leaf.
    height: usize,
    /// About how many bytes were added since the memory that is left was last checked.
    unchecked: usize,
}

/// The branches above a leaf, from the root down, each with the child that was taken.
type Path = [(u32, u32); MAX_HEIGHT];

impl Default for Storage {
    fn default() -> Self {
        let (leaves, branches) = (Blocks::of([Leaf::default()]), Blocks::of([]));
        Self {
            hasher: Hasher::default(),
            longest: 0,
            leaves,
            branches,
            index: Index::default(),
            root: 0,
            height: 0,
            unchecked: 0,
        }
    }
}

impl Storage {
    #[inline(always)]
    fn find(&self, key: &[u8], hash: u64) -> Result<Option<(Address, i64)>> {
        self.index.find(
            hash,
            #[inline(always)]
            |address| self.value_at(address, key).map(|found| found.map(|value| (address, value))),
        )
    }

    /// The value at `address`, if `key` lies there.
    #[inline(always)]
    fn value_at(&self, address: Address, key: &[u8]) -> Result<Option<i64>> {
        let entry = self.leaves.get(address.leaf())?.entry_at(address.offset());
        Ok(entry.filter(|entry| equal(entry.0, key)).map(|entry| entry.1))
    }

    #[inline(always)]
    pub fn get(&self, key: &[u8], hash: u64) -> Result<Option<i64>> {
        self.index.find(
            hash,
            #[inline(always)]
            |address| self.value_at(address, key),
        )
    }

    /// Calls `found` with the index and value of each of up to a [`GROUP`] of keys that is present.
    /// `hashed` hears of each key's hash first.
    #[inline(always)]
    pub fn get_group<'k>(
        &self,
        len: usize,
        key: impl Fn(usize) -> &'k [u8],
        mut hashed: impl FnMut(usize, u64),
        mut found: impl FnMut(usize, i64),
    ) -> Result<()> {
        // Most keys are settled by their bucket's first likely entry, or by its having none. Listing
        // the rest without a branch spares a misprediction whenever hits and misses mix.
        let (mut hashes, mut buckets) = ([0; GROUP], [&Bucket::EMPTY; GROUP]);
        let hashes = &mut hashes[..len];
        for (at, (hash, bucket)) in hashes.iter_mut().zip(&mut buckets).enumerate() {
            *hash = self.hasher.hash(key(at));
            *bucket = self.index.prefetch(*hash)?;
            hashed(at, *hash);
        }
        let (hashes, mut likely, mut len) = (&*hashes, [(0, Address::NONE); GROUP], 0);
        for (at, (bucket, &hash)) in (0u32..).zip(buckets.iter().zip(hashes)) {
            let (address, may_hold) = bucket.glance(hash);
            likely[len % GROUP] = (at, address);
            len += usize::from(may_hold);
        }
        let mut leaves = [None; GROUP];
        for (leaf, (_, address)) in leaves.iter_mut().zip(&likely[..len]) {
            *leaf = self
                .leaves
                .loaded(address.leaf())
                .inspect(|leaf| leaf.prefetch_entry(address.offset()));
        }
        for (leaf, &(at, address)) in leaves.iter().zip(&likely[..len]) {
            let (at, key) = (at as usize, key(at as usize));
            match leaf.and_then(|leaf| leaf.entry_at(address.offset())) {
                Some((stored, value)) if equal(stored, key) => found(at, value),
                _ => {
                    self.get_slowly(key, hashes[at])?.into_iter().for_each(|value| found(at, value))
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn get_slowly(&self, key: &[u8], hash: u64) -> Result<Option<i64>> {
        self.get(key, hash)
    }

    /// Whether prefetching a leaf saves more time than it takes.
    #[inline]
    fn outgrows_caches(&self) -> bool {
        self.leaves.len() > 512
    }

    /// Whether addresses are about to run out. Some are kept back for values that grow.
    pub fn is_full(&self) -> bool {
        self.leaves.len() - self.leaves.unused.len() as u32
            > Address::LAST_LEAF - Address::LAST_LEAF / 8
    }

    /// Fails if memory may not last for adding `key`. It comes before the change, so that running
    /// out of memory loses no entry.
    #[inline]
    pub fn make_room(&mut self, key: &[u8]) -> Result<()> {
        self.unchecked += key.len() + ENTRY_OVERHEAD;
        if self.unchecked > ADDED_PER_CHECK {
            // Only the list of leaves can outgrow the headroom. A leaf is at least a quarter full.
            self.leaves.reserve(4 * ADDED_PER_CHECK / leaf::SIZE)?;
            check_headroom(3 * key.len())?;
            self.unchecked = 0;
        }
        Ok(())
    }

    /// Adds `key`, or else gives its value, which is replaced if `replaces`.
    pub fn insert(&mut self, key: &[u8], value: i64, replaces: bool) -> Result<Option<i64>> {
        let hash = self.hasher.hash(key);
        self.index.prefetch(hash)?;
        // Descending first lets the leaf and the bucket arrive together.
        let mut place = self.descend(key)?;
        if self.outgrows_caches() {
            self.leaves.get(place.1)?.prefetch_slots();
        }
        let old = self.find(key, hash)?;
        if let Some((address, old)) = old {
            if !replaces || self.leaves.get_mut(address.leaf())?.set_value(address.offset(), value)
            {
                return Ok(Some(old));
            }
            self.unlink(address, hash)?;
        }
        loop {
            let (path, id) = place;
            let leaf = self.leaves.get_mut(id)?;
            let slot = leaf.lower_bound(key);
            if let Some(offset) = leaf.insert(slot, key, value) {
                self.longest = self.longest.max(key.len());
                let Self { index, leaves, hasher, .. } = self;
                index.insert(hash, Address::new(id, offset), |addresses| {
                    hashes(leaves, hasher, addresses)
                })?;
                return Ok(old.map(|old| old.1));
            }
            match leaf.split_point(slot, key) {
                Some(at) => self.split(&path, id, at, key)?,
                None => self.repack(id, None)?,
            }
            place = self.descend(key)?;
        }
    }

    pub fn remove(&mut self, key: &[u8]) -> Result<Option<i64>> {
        let hash = self.hasher.hash(key);
        if self.outgrows_caches() {
            let (likely, _) = self.index.prefetch(hash)?.glance(hash);
            self.leaves.loaded(likely.leaf()).inspect(|leaf| leaf.prefetch_slots());
        }
        let Some((address, value)) = self.find(key, hash)? else { return Ok(None) };
        self.unlink(address, hash)?;
        let leaf = self.leaves.get(address.leaf())?;
        if leaf.len() == 0 && self.height > 0 {
            self.drop_leaf(key)?;
        } else if leaf.is_mostly_air() {
            self.repack(address.leaf(), None)?;
        }
        Ok(Some(value))
    }

    fn unlink(&mut self, address: Address, hash: u64) -> Result<()> {
        self.leaves.get_mut(address.leaf())?.remove(address.offset()).ok_or_else(inconsistent)?;
        self.index.remove(hash, address)
    }

    #[inline]
    fn descend(&self, key: &[u8]) -> Result<(Path, u32)> {
        let (mut path, mut id) = ([(0, 0); MAX_HEIGHT], self.root);
        for step in &mut path[..self.height] {
            let branch = self.branches.get(id)?;
            *step = (id, branch.child_for(key) as u32);
            id = *branch.children().get(step.1 as usize).ok_or_else(inconsistent)?;
        }
        Ok((path, id))
    }

    /// Writes a leaf's entries afresh, in order and without gaps. With `split`, those from that
    /// slot on go to that other leaf.
    fn repack(&mut self, id: u32, split: Option<(usize, u32)>) -> Result<()> {
        let old = std::mem::take(self.leaves.get_mut(id)?);
        old.prefetch_entries();
        let (at, other) = split.unwrap_or((old.len(), id));
        let mut moves = Vec::with_capacity(old.len());
        for (slots, to) in
            [(0..at, id), (at..old.len(), other)].into_iter().filter(|part| !part.0.is_empty())
        {
            let new = old.packed(slots.clone());
            for (from, slot) in slots.zip(0..) {
                let hash = self.hasher.hash(new.key(slot));
                self.index.prefetch(hash)?;
                moves.push((
                    hash,
                    Address::new(id, old.offset(from)),
                    Address::new(to, new.offset(slot)),
                ));
            }
            *self.leaves.get_mut(to)? = new;
        }
        self.index.readdress(&moves)
    }

    /// Splits a leaf before the slot `at`. If that leaves a side empty, `key` will go there.
    fn split(&mut self, path: &Path, id: u32, at: usize, key: &[u8]) -> Result<()> {
        let leaf = self.leaves.get(id)?;
        let below = at.checked_sub(1).map_or(key, |slot| leaf.key(slot));
        let above = if at < leaf.len() { leaf.key(at) } else { key };
        let mut separator: Box<[u8]> =
            above.get(..=shared_len(below, above)).ok_or_else(inconsistent)?.into();
        let is_whole = at == leaf.len();
        let mut new = self.leaves.add(Leaf::default());
        if new > Address::LAST_LEAF || self.height == MAX_HEIGHT {
            return Err(inconsistent());
        }
        if !is_whole {
            self.repack(id, Some((at, new)))?;
        }
        for &(id, child) in path[..self.height].iter().rev() {
            let Some((middle, upper)) =
                self.branches.get_mut(id)?.insert_after(child as usize, separator, new)
            else {
                return Ok(());
            };
            (separator, new) = (middle, self.branches.add(upper));
        }
        self.root = self.branches.add(Branch::new(vec![separator], vec![self.root, new]));
        self.height += 1;
        Ok(())
    }

    /// Takes out the empty leaf where `key` was, and the branches that this leaves empty.
    fn drop_leaf(&mut self, key: &[u8]) -> Result<()> {
        let (path, id) = self.descend(key)?;
        self.leaves.free(id);
        for &(id, child) in path[..self.height].iter().rev() {
            if self.branches.get_mut(id)?.remove(child as usize) {
                break;
            }
            self.branches.free(id);
        }
        while self.height > 0
            && let &[only] = self.branches.get(self.root)?.children()
        {
            self.branches.free(std::mem::replace(&mut self.root, only));
            self.height -= 1;
        }
        Ok(())
    }
}

fn hashes(leaves: &Blocks<Leaf>, hasher: &Hasher, addresses: &[Address]) -> Result<Vec<u64>> {
    let mut hashes = Vec::with_capacity(addresses.len());
    for addresses in addresses.chunks(GROUP) {
        for address in addresses {
            leaves.get(address.leaf())?.prefetch_entry(address.offset());
        }
        for address in addresses {
            let entry = leaves.get(address.leaf())?.entry_at(address.offset());
            hashes.push(hasher.hash(entry.ok_or_else(inconsistent)?.0));
        }
    }
    Ok(hashes)
}

/// Only a file whose sums are right, but whose contents were never a lexicon, leads here.
#[cold]
fn inconsistent() -> Error {
    Error::new(ErrorKind::Invalid, "the lexicon's file is damaged: its parts do not agree")
}

#[test]
fn removed_space_is_reused() {
    let (mut storage, mut sizes) = (Storage::default(), Vec::new());
    for n in 0..400_000 {
        storage.insert(format!("key {n:06}").as_bytes(), 1, true).unwrap();
        storage.remove(format!("key {:06}", n - 10_000).as_bytes()).unwrap();
        if n % 100_000 == 50_000 {
            let mut blocks = Vec::new();
            storage.write(None, 0, &mut blocks).unwrap();
            sizes.push(blocks.len());
        }
    }
    assert!(sizes[3] < sizes[0] * 3 / 2, "{sizes:?}");
}
