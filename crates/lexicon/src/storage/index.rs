//! The hash index, which maps a key's hash to the address of its entry.
//!
//! It uses extendible hashing: the top bits of the hash pick a segment through a directory, and a
//! full segment splits alone, so no insertion rehashes more than a few thousand keys. A segment is
//! an open-addressing table of buckets with linear probing. Each bucket counts the
//! entries that overflowed from it, so a removal needs no tombstone.
//!
//! The index holds no keys. It returns candidate addresses, and the caller compares the keys there.

use super::blocks::{BlockId, Blocks};
use super::codec::{Block, FieldReader, inconsistent};
use super::leaf;
use lexloom_core::Result;
use lexloom_core::memory::prefetch;
use lexloom_tables::hash::lanes_equal;
use std::hint::select_unpredictable;

const SLOTS_PER_BUCKET: usize = 12;
/// A segment grows when it has this many entries for each bucket.
const MAX_LOAD: usize = 10;
/// A segment with this many buckets splits instead of growing.
const MAX_BUCKETS: usize = 256;
/// The most bits of a hash that the directory uses.
const MAX_DEPTH: u32 = 24;
/// The tag of a free slot.
const FREE: u8 = 0;

/// A leaf and an offset in it, packed into 32 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address(u32);

impl Address {
    /// The places in a leaf where an entry can start, which are its even offsets.
    const PER_LEAF: u32 = leaf::SIZE as u32 / 2;
    /// An address in a leaf that never exists.
    pub const NONE: Self = Self(u32::MAX);
    pub const LAST_LEAF: BlockId = BlockId(u32::MAX / Self::PER_LEAF - 1);

    pub fn new(leaf: BlockId, offset: usize) -> Self {
        Self(leaf.0 * Self::PER_LEAF + offset as u32 / 2)
    }

    #[inline(always)]
    pub fn leaf(self) -> BlockId {
        BlockId(self.0 / Self::PER_LEAF)
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        (self.0 % Self::PER_LEAF * 2) as usize
    }
}

/// An entry that has moved to another address.
pub struct Move {
    pub hash: u64,
    pub from: Address,
    pub to: Address,
}

/// The slots that share one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Bucket {
    /// The [`tag`] of each slot's hash, or [`FREE`].
    tags: [u8; SLOTS_PER_BUCKET],
    /// The number of entries that found this bucket full and went on to the next.
    overflow_count: u16,
    /// A Bloom filter of those entries, with the [`overflow_bit`] of each.
    overflow_filter: u16,
    addresses: [Address; SLOTS_PER_BUCKET],
}

/// The byte of a hash that a slot stores. It is never [`FREE`].
#[inline(always)]
fn tag(hash: u64) -> u8 {
    ((hash >> 12) as u8).max(1)
}

#[inline(always)]
fn overflow_bit(hash: u64) -> u16 {
    1 << (hash >> 28 & 15)
}

/// A set of a bucket's slots, as a bit mask.
struct SlotSet(u32);

impl SlotSet {
    /// The first slot in the set. An empty set gives the bucket's last slot, so that the result
    /// can be used as an index without a branch.
    #[inline(always)]
    fn first_or_last(&self) -> usize {
        (self.0 | 1 << (SLOTS_PER_BUCKET - 1)).trailing_zeros() as usize
    }
}

impl Iterator for SlotSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = (self.0 != 0).then(|| self.first_or_last());
        self.0 &= self.0.wrapping_sub(1);
        slot
    }
}

/// What a hash's home bucket alone says about it.
pub struct Probe {
    /// The first address whose tag matches, or else [`Address::NONE`].
    pub candidate: Address,
    /// If this is false, the hash is certainly not in the index.
    pub may_be_present: bool,
}

impl Bucket {
    pub const EMPTY: Self =
        Self { tags: [FREE; _], overflow_count: 0, overflow_filter: 0, addresses: [Address(0); _] };

    #[inline(always)]
    fn slots_with(&self, tag: u8) -> SlotSet {
        // Taking the two fields after the tags as well makes this a single 16-byte load.
        let mut lanes = [0; 16];
        lanes[..SLOTS_PER_BUCKET].copy_from_slice(&self.tags);
        lanes[SLOTS_PER_BUCKET..].copy_from_slice(
            [self.overflow_count.to_ne_bytes(), self.overflow_filter.to_ne_bytes()].as_flattened(),
        );
        SlotSet(lanes_equal(lanes, tag) & ((1 << SLOTS_PER_BUCKET) - 1))
    }

    /// Whether an entry with this hash may have gone on to the next bucket.
    #[inline(always)]
    fn may_have_overflowed(&self, hash: u64) -> bool {
        self.overflow_filter & overflow_bit(hash) != 0
    }

    /// Looks for `hash` in this bucket alone, without a branch.
    #[inline(always)]
    pub fn probe(&self, hash: u64) -> Probe {
        let slots = self.slots_with(tag(hash));
        let has_tag = slots.0 != 0;
        let first = self.addresses[slots.first_or_last()];
        Probe {
            candidate: select_unpredictable(has_tag, first, Address::NONE),
            may_be_present: has_tag | self.may_have_overflowed(hash),
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.tags);
        out.extend(
            [self.overflow_count, self.overflow_filter].map(u16::to_le_bytes).as_flattened(),
        );
        out.extend_from_slice(self.addresses.map(|address| address.0.to_le_bytes()).as_flattened());
    }

    fn read(fields: &mut FieldReader) -> Option<Self> {
        let tags = fields.array()?;
        let overflow_count = fields.u16()?;
        let overflow_filter = fields.u16()?;
        let bytes = fields.array::<{ 4 * SLOTS_PER_BUCKET }>()?;
        let addresses =
            std::array::from_fn(|slot| Address(u32::from_le_bytes(bytes.as_chunks().0[slot])));
        Some(Self { tags, overflow_count, overflow_filter, addresses })
    }
}

/// The position of a slot in a segment.
#[derive(Clone, Copy)]
struct SlotPosition {
    bucket: usize,
    slot: usize,
}

#[derive(Clone)]
pub struct Segment {
    /// Their number is a power of two.
    buckets: Box<[Bucket]>,
    len: u32,
    /// The number of top bits that all hashes in the segment share.
    depth: u32,
}

impl Default for Segment {
    fn default() -> Self {
        Self::new(1, 0)
    }
}

impl Segment {
    fn new(buckets: usize, depth: u32) -> Self {
        Self { buckets: vec![Bucket::EMPTY; buckets].into(), len: 0, depth }
    }

    /// The bucket where the search for `hash` starts.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 20) as usize & (self.buckets.len() - 1)
    }

    /// All buckets, in the order in which `hash` tries them.
    #[inline(always)]
    fn probe_sequence(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let home = self.home(hash);
        let mask = self.buckets.len() - 1;
        (0..mask + 1).map(move |step| (home + step) & mask)
    }

    /// Calls `check` for each slot that may hold `hash`, until it returns something.
    #[inline(always)]
    fn find<T>(
        &self,
        hash: u64,
        mut check: impl FnMut(SlotPosition, Address) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mask = self.buckets.len() - 1;
        let mut index = self.home(hash);
        let mut buckets_left = mask;
        loop {
            let bucket = &self.buckets[index];
            for slot in bucket.slots_with(tag(hash)) {
                let position = SlotPosition { bucket: index, slot };
                if let Some(found) = check(position, bucket.addresses[slot])? {
                    return Ok(Some(found));
                }
            }
            if !bucket.may_have_overflowed(hash) || buckets_left == 0 {
                return Ok(None);
            }
            index = (index + 1) & mask;
            buckets_left -= 1;
        }
    }

    /// The slot that holds `address`, which must be in the segment.
    #[inline]
    fn position_of(&self, hash: u64, address: Address) -> Result<SlotPosition> {
        self.find(hash, |position, found| Ok((found == address).then_some(position)))?
            .ok_or_else(inconsistent)
    }

    #[inline]
    fn insert(&mut self, hash: u64, address: Address) {
        self.len += 1;
        for index in self.probe_sequence(hash) {
            let bucket = &mut self.buckets[index];
            if let Some(slot) = bucket.slots_with(FREE).next() {
                bucket.tags[slot] = tag(hash);
                bucket.addresses[slot] = address;
                return;
            }
            bucket.overflow_count = bucket.overflow_count.saturating_add(1);
            bucket.overflow_filter |= overflow_bit(hash);
        }
    }

    fn addresses(&self) -> Vec<Address> {
        let slots =
            self.buckets.iter().flat_map(|bucket| bucket.tags.into_iter().zip(bucket.addresses));
        slots.filter(|&(tag, _)| tag != FREE).map(|(_, address)| address).collect()
    }
}

impl Block for Segment {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.depth.to_le_bytes());
        out.extend((self.buckets.len() as u32).to_le_bytes());
        for bucket in &self.buckets {
            bucket.write(out);
        }
    }

    fn read(fields: &mut FieldReader) -> Option<Self> {
        let depth = fields.u32()?;
        let count = fields.u32()?;
        let buckets: Box<[Bucket]> =
            (0..count).map(|_| Bucket::read(fields)).collect::<Option<_>>()?;
        let len = buckets.iter().flat_map(|bucket| bucket.tags).filter(|&tag| tag != FREE).count();
        let has_free_slot = len < SLOTS_PER_BUCKET * buckets.len();
        let is_valid = count.is_power_of_two() && depth <= MAX_DEPTH && has_free_slot;
        is_valid.then_some(Self { buckets, len: len as u32, depth })
    }
}

#[derive(Clone)]
pub struct Index {
    /// The segment for each value of a hash's top bits. Its length is a power of two.
    pub directory: Vec<BlockId>,
    pub segments: Blocks<Segment>,
}

impl Default for Index {
    fn default() -> Self {
        Self { directory: vec![BlockId(0)], segments: Blocks::in_memory([Segment::default()]) }
    }
}

impl Index {
    #[inline(always)]
    fn directory_position(&self, hash: u64) -> usize {
        (((hash >> 32) * self.directory.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn segment_id(&self, hash: u64) -> BlockId {
        self.directory[self.directory_position(hash)]
    }

    /// Prefetches the home bucket of `hash`, and returns it.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) -> Result<&Bucket> {
        let segment = self.segments.get(self.segment_id(hash))?;
        let bucket = &segment.buckets[segment.home(hash)];
        prefetch(bucket);
        Ok(bucket)
    }

    /// Calls `check` for each address that may belong to `hash`, until it returns something.
    #[inline(always)]
    pub fn find<T>(
        &self,
        hash: u64,
        mut check: impl FnMut(Address) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.segments.get(self.segment_id(hash))?.find(
            hash,
            #[inline(always)]
            |_, address| check(address),
        )
    }

    /// Adds an address. If its segment must grow, `rehash` is asked for the hashes of the keys at
    /// all addresses in that segment.
    #[inline]
    pub fn insert(
        &mut self,
        hash: u64,
        address: Address,
        rehash: impl FnOnce(&[Address]) -> Result<Vec<u64>>,
    ) -> Result<()> {
        let segment = self.segments.get_mut(self.segment_id(hash))?;
        segment.insert(hash, address);
        if segment.len as usize >= MAX_LOAD * segment.buckets.len() {
            return self.grow(hash, rehash);
        }
        Ok(())
    }

    /// Enlarges the segment of `hash`, or splits it if it is as large as a segment should be.
    #[inline(never)]
    fn grow(
        &mut self,
        hash: u64,
        rehash: impl FnOnce(&[Address]) -> Result<Vec<u64>>,
    ) -> Result<()> {
        let id = self.segment_id(hash);
        let segment = self.segments.get(id)?;
        let (buckets, depth) = (segment.buckets.len(), segment.depth);
        let addresses = segment.addresses();
        let entries = rehash(&addresses)?.into_iter().zip(addresses);

        if buckets < MAX_BUCKETS || depth >= MAX_DEPTH {
            let factor = if buckets < MAX_BUCKETS / 2 { 4 } else { 2 };
            let mut larger = Segment::new(factor * buckets, depth);
            for (hash, address) in entries {
                larger.insert(hash, address);
            }
            *self.segments.get_mut(id)? = larger;
            return Ok(());
        }

        let mut halves = [Segment::new(buckets, depth + 1), Segment::new(buckets, depth + 1)];
        for (hash, address) in entries {
            let next_bit = hash << depth >> 63;
            halves[next_bit as usize].insert(hash, address);
        }
        let [lower, upper] = halves;
        *self.segments.get_mut(id)? = lower;
        if self.directory.len() == 1 << depth {
            self.directory = self.directory.iter().flat_map(|&id| [id, id]).collect();
        }
        // The old segment had a run of the directory. The second half of it goes to the new one.
        let run_len = (self.directory.len() >> depth).max(1);
        let run_start = self.directory_position(hash) / run_len * run_len;
        let upper_id = self.segments.add(upper);
        self.directory[run_start + run_len / 2..run_start + run_len].fill(upper_id);
        Ok(())
    }

    #[inline]
    pub fn remove(&mut self, hash: u64, address: Address) -> Result<()> {
        let segment = self.segments.get_mut(self.segment_id(hash))?;
        let position = segment.position_of(hash, address)?;
        segment.buckets[position.bucket].tags[position.slot] = FREE;
        segment.len -= 1;
        // The entry had overflowed from each bucket that comes before its own.
        for index in segment.probe_sequence(hash).take_while(|&index| index != position.bucket) {
            let bucket = &mut segment.buckets[index];
            bucket.overflow_count = bucket.overflow_count.saturating_sub(1);
            if bucket.overflow_count == 0 {
                bucket.overflow_filter = 0;
            }
        }
        Ok(())
    }

    /// Points the index at the new addresses of entries that have moved.
    pub fn apply_moves(&mut self, moves: &[Move]) -> Result<()> {
        // All slots are found before any is changed, since one entry's new address may be the old
        // address of another.
        let mut updates = Vec::with_capacity(moves.len());
        for &Move { hash, from, to } in moves {
            let id = self.segment_id(hash);
            updates.push((id, self.segments.get(id)?.position_of(hash, from)?, to));
        }
        for (id, SlotPosition { bucket, slot }, address) in updates {
            self.segments.get_mut(id)?.buckets[bucket].addresses[slot] = address;
        }
        Ok(())
    }
}
