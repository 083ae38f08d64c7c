//! From a key's hash to the address of its entry.
//!
//! The top bits of the hash pick a segment through a directory. A full segment splits alone, so no
//! insertion ever rehashes more than a few thousand keys (extendible hashing).

use super::blocks::{Block, Blocks};
use super::container::Fields;
use super::{inconsistent, leaf};
use lexloom_core::Result;
use lexloom_core::memory::prefetch;
use lexloom_tables::hash::lanes_equal;

const SLOTS: usize = 12;
/// The most entries for each bucket, on average.
const LOAD: usize = 10;
const MOST_BUCKETS: usize = 256;
const MAX_DEPTH: u32 = 24;

/// A leaf, and an offset in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address(u32);

impl Address {
    const OFFSETS: u32 = leaf::SIZE as u32 / 2;
    pub const NONE: Self = Self(u32::MAX);
    pub const LAST_LEAF: u32 = u32::MAX / Self::OFFSETS - 1;

    pub fn new(leaf: u32, offset: usize) -> Self {
        Self(leaf * Self::OFFSETS + offset as u32 / 2)
    }

    #[inline(always)]
    pub fn leaf(self) -> u32 {
        self.0 / Self::OFFSETS
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        (self.0 % Self::OFFSETS * 2) as usize
    }
}

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Bucket {
    /// A byte of each entry's hash, or 0 for an empty slot.
    tags: [u8; SLOTS],
    /// How many entries found this bucket full and went on to the next, and a bit of each one's hash.
    passed: u16,
    passed_bits: u16,
    addresses: [Address; SLOTS],
}

#[inline(always)]
fn tag(hash: u64) -> u8 {
    ((hash >> 12) as u8).max(1)
}

#[inline(always)]
fn passed_bit(hash: u64) -> u16 {
    1 << (hash >> 28 & 15)
}

/// A bit for each of some of a bucket's slots.
struct Slots(u32);

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = (self.0 != 0).then(|| self.first());
        self.0 &= self.0.wrapping_sub(1);
        slot
    }
}

impl Slots {
    /// The last slot if there are none.
    #[inline(always)]
    fn first(&self) -> usize {
        (self.0 | 1 << (SLOTS - 1)).trailing_zeros() as usize
    }
}

impl Bucket {
    pub const EMPTY: Self =
        Self { tags: [0; _], passed: 0, passed_bits: 0, addresses: [Address(0); _] };

    #[inline(always)]
    fn tagged(&self, tag: u8) -> Slots {
        let mut line = [0; 16];
        line[..SLOTS].copy_from_slice(&self.tags);
        line[SLOTS..].copy_from_slice(
            [self.passed.to_ne_bytes(), self.passed_bits.to_ne_bytes()].as_flattened(),
        );
        Slots(lanes_equal(line, tag) & ((1 << SLOTS) - 1))
    }

    /// Whether an entry with this hash may have gone on to the next bucket.
    #[inline(always)]
    fn may_have_passed(&self, hash: u64) -> bool {
        self.passed_bits & passed_bit(hash) != 0
    }

    /// The first address here that may be that of `hash`, and whether the index may
    /// hold that hash at all.
    #[inline(always)]
    pub fn glance(&self, hash: u64) -> (Address, bool) {
        let slots = self.tagged(tag(hash));
        let address = std::hint::select_unpredictable(
            slots.0 != 0,
            self.addresses[slots.first()],
            Address::NONE,
        );
        (address, (slots.0 != 0) | self.may_have_passed(hash))
    }
}

#[derive(Clone)]
pub struct Segment {
    /// A power of two of them.
    buckets: Box<[Bucket]>,
    len: u32,
    /// How many top bits all its hashes share.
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

    /// The buckets that `hash` may be in, in order.
    #[inline(always)]
    fn probes(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let (home, mask) = (self.home(hash), self.buckets.len() - 1);
        (0..mask + 1).map(move |step| (home + step) & mask)
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 20) as usize & (self.buckets.len() - 1)
    }

    /// Gives the first answer of `check`, which is asked about each bucket and slot that may hold `hash`.
    #[inline(always)]
    fn find<T>(
        &self,
        hash: u64,
        mut check: impl FnMut(usize, usize, Address) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mask = self.buckets.len() - 1;
        let (mut at, mut left) = (self.home(hash), mask);
        loop {
            let bucket = &self.buckets[at];
            for slot in bucket.tagged(tag(hash)) {
                if let Some(found) = check(at, slot, bucket.addresses[slot])? {
                    return Ok(Some(found));
                }
            }
            if !bucket.may_have_passed(hash) || left == 0 {
                return Ok(None);
            }
            (at, left) = ((at + 1) & mask, left - 1);
        }
    }

    #[inline]
    fn place_of(&self, hash: u64, address: Address) -> Result<(usize, usize)> {
        self.find(hash, |at, slot, found| Ok((found == address).then_some((at, slot))))?
            .ok_or_else(inconsistent)
    }

    #[inline]
    fn insert(&mut self, hash: u64, address: Address) {
        self.len += 1;
        for at in self.probes(hash) {
            let bucket = &mut self.buckets[at];
            if let Some(slot) = bucket.tagged(0).next() {
                (bucket.tags[slot], bucket.addresses[slot]) = (tag(hash), address);
                return;
            }
            bucket.passed = bucket.passed.saturating_add(1);
            bucket.passed_bits |= passed_bit(hash);
        }
    }
}

#[derive(Clone)]
pub struct Index {
    /// The segment for each value of the top bits; a power of two of them.
    pub directory: Vec<u32>,
    pub segments: Blocks<Segment>,
}

impl Default for Index {
    fn default() -> Self {
        Self { directory: vec![0], segments: Blocks::of([Segment::default()]) }
    }
}

impl Index {
    #[inline(always)]
    fn entry(&self, hash: u64) -> usize {
        (((hash >> 32) * self.directory.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn segment_id(&self, hash: u64) -> u32 {
        self.directory[self.entry(hash)]
    }

    /// Starts to fetch the first bucket of `hash`.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) -> Result<&Bucket> {
        let segment = self.segments.get(self.segment_id(hash))?;
        let bucket = &segment.buckets[segment.home(hash)];
        prefetch(bucket);
        Ok(bucket)
    }

    /// Gives the first answer of `check`, which is asked about each address that may be that of `hash`.
    #[inline(always)]
    pub fn find<T>(
        &self,
        hash: u64,
        mut check: impl FnMut(Address) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.segments.get(self.segment_id(hash))?.find(
            hash,
            #[inline(always)]
            |_, _, address| check(address),
        )
    }

    /// `hashes` gives the hashes of the keys at some addresses, in case the segment must grow.
    #[inline]
    pub fn insert(
        &mut self,
        hash: u64,
        address: Address,
        hashes: impl FnOnce(&[Address]) -> Result<Vec<u64>>,
    ) -> Result<()> {
        let segment = self.segments.get_mut(self.segment_id(hash))?;
        segment.insert(hash, address);
        if segment.len as usize >= LOAD * segment.buckets.len() {
            self.grow(hash, hashes)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn grow(
        &mut self,
        hash: u64,
        hashes: impl FnOnce(&[Address]) -> Result<Vec<u64>>,
    ) -> Result<()> {
        let id = self.segment_id(hash);
        let Segment { buckets, depth, .. } = self.segments.get(id)?;
        let slots = buckets.iter().flat_map(|bucket| bucket.tags.into_iter().zip(bucket.addresses));
        let addresses: Vec<_> = slots.filter(|slot| slot.0 != 0).map(|slot| slot.1).collect();
        let (len, depth) = (buckets.len(), *depth);
        let entries = hashes(&addresses)?.into_iter().zip(addresses);

        if len < MOST_BUCKETS || depth >= MAX_DEPTH {
            let mut larger =
                Segment::new(if len < MOST_BUCKETS / 2 { 4 * len } else { 2 * len }, depth);
            entries.for_each(|(hash, address)| larger.insert(hash, address));
            *self.segments.get_mut(id)? = larger;
            return Ok(());
        }
        let mut halves = [Segment::new(len, depth + 1), Segment::new(len, depth + 1)];
        entries.for_each(|(hash, address)| {
            halves[(hash << depth >> 63) as usize].insert(hash, address)
        });
        let [lower, upper] = halves;
        *self.segments.get_mut(id)? = lower;
        if self.directory.len() == 1 << depth {
            self.directory = self.directory.iter().flat_map(|&id| [id, id]).collect();
        }
        let share = (self.directory.len() >> depth).max(1);
        let first = self.entry(hash) / share * share;
        self.directory[first + share / 2..first + share].fill(self.segments.add(upper));
        Ok(())
    }

    #[inline]
    pub fn remove(&mut self, hash: u64, address: Address) -> Result<()> {
        let segment = self.segments.get_mut(self.segment_id(hash))?;
        let (found, slot) = segment.place_of(hash, address)?;
        segment.buckets[found].tags[slot] = 0;
        segment.len -= 1;
        for at in segment.probes(hash).take_while(|&at| at != found) {
            let bucket = &mut segment.buckets[at];
            bucket.passed = bucket.passed.saturating_sub(1);
            bucket.passed_bits = if bucket.passed == 0 { 0 } else { bucket.passed_bits };
        }
        Ok(())
    }

    /// Changes addresses, each given with its hash, from the old to the new.
    pub fn readdress(&mut self, moves: &[(u64, Address, Address)]) -> Result<()> {
        // All are found first, since one's new address may be another's old.
        let mut places = Vec::with_capacity(moves.len());
        for &(hash, old, new) in moves {
            let id = self.segment_id(hash);
            places.push((id, self.segments.get(id)?.place_of(hash, old)?, new));
        }
        for (id, (at, slot), new) in places {
            self.segments.get_mut(id)?.buckets[at].addresses[slot] = new;
        }
        Ok(())
    }
}

impl Block for Segment {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(
            self.depth.to_le_bytes().into_iter().chain((self.buckets.len() as u32).to_le_bytes()),
        );
        for bucket in &self.buckets {
            out.extend_from_slice(&bucket.tags);
            out.extend([bucket.passed, bucket.passed_bits].map(u16::to_le_bytes).as_flattened());
            out.extend_from_slice(
                bucket.addresses.map(|address| address.0.to_le_bytes()).as_flattened(),
            );
        }
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let (depth, count) = (fields.u32()?, fields.u32()?);
        let bucket = |_| {
            let (tags, passed, addresses) =
                (fields.array()?, fields.u32()?, fields.array::<{ 4 * SLOTS }>()?);
            let addresses = std::array::from_fn(|slot| {
                Address(u32::from_le_bytes(addresses.as_chunks().0[slot]))
            });
            Some(Bucket {
                tags,
                passed: passed as u16,
                passed_bits: (passed >> 16) as u16,
                addresses,
            })
        };
        let buckets: Box<[Bucket]> = (0..count).map(bucket).collect::<Option<_>>()?;
        let len = buckets.iter().flat_map(|bucket| bucket.tags).filter(|&tag| tag != 0).count();
        let is_sound = count.is_power_of_two() && depth <= MAX_DEPTH && len < SLOTS * buckets.len();
        is_sound.then_some(Self { buckets, len: len as u32, depth })
    }
}
