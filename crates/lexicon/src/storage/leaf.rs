//! A leaf of the B+ tree: a slotted page that holds a run of adjacent entries.
//!
//! ```text
//! | entries, in the order of their insertion | free space | slots, in the order of their keys |
//! ```
//!
//! An entry stays at its offset until the leaf is split or repacked, because the hash index points
//! at it. It consists of a byte with the lengths of its key and value, four more bytes of length if
//! the key is long, the key, and the value in as few bytes as it needs.
//!
//! A slot is a 64-bit number. Its low 16 bits are the entry's offset. The other 48 are the key's
//! *head*: the six bytes that follow the prefix which all keys in the leaf share. A binary search
//! compares slots as numbers, and reads an entry only when heads are equal.

use super::codec::{Block, FieldReader, put_bytes};
use crate::key::Entry;
use lexloom_core::memory::prefetch;
use lexloom_tables::hash::{common_prefix_len, head};
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

/// The most bytes of entries in a leaf. A leaf with a single entry may be larger.
pub const SIZE: usize = 4096;
/// A key of at least this length has this number in its first byte, and its true length after it.
const LONG_KEY: usize = 31;
/// Free bytes after the entries, so that a value of any length can be moved as eight bytes.
const PADDING: usize = 8;
const CACHE_LINE: usize = 64;

/// A `u64` in native byte order. Slots are not aligned.
type Slot = [u8; 8];
const SLOT_SIZE: usize = size_of::<Slot>();
const OFFSET_MASK: u64 = 0xFFFF;
/// The bytes of a key that its slot holds.
const SLOT_HEAD_LEN: usize = 6;

#[derive(Clone, Default)]
pub struct Leaf {
    bytes: Box<[u8]>,
    /// The offset after the last entry.
    end: u32,
    /// The bytes of the entries that have not been removed.
    live_bytes: u32,
    /// The number of slots.
    len: u16,
    /// All keys in the leaf share a prefix of at least this length.
    prefix_len: u16,
}

/// Where the key of an entry lies, and the length of the value that follows it.
struct Layout {
    key: Range<usize>,
    value_len: usize,
}

impl Layout {
    /// The layout that a new entry would have at `offset`.
    fn new(offset: usize, key: &[u8], value_len: usize) -> Self {
        let start = offset + if key.len() < LONG_KEY { 1 } else { 5 };
        Self { key: start..start + key.len(), value_len }
    }

    /// Where the next entry may start. Offsets are even, which saves a bit in every address.
    fn end(&self) -> usize {
        (self.key.end + self.value_len).next_multiple_of(2)
    }
}

#[inline(always)]
fn offset_in(slot: Slot) -> usize {
    (u64::from_ne_bytes(slot) & OFFSET_MASK) as usize
}

/// The fewest bytes that hold `value` in two's complement.
fn value_len(value: i64) -> usize {
    let magnitude_bits = 64 - (value ^ value >> 63).leading_zeros() as usize;
    magnitude_bits / 8 + 1
}

/// The size to allocate for `needed` bytes. Growing in small steps wastes little memory, at the
/// cost of copying the leaf at each step.
fn capacity_for(needed: usize) -> usize {
    if needed < 512 { needed.next_power_of_two() } else { needed.next_multiple_of(512) }
}

/// Reading and searching.
impl Leaf {
    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    fn slots_start(&self) -> usize {
        self.bytes.len() - SLOT_SIZE * self.len()
    }

    #[inline(always)]
    fn slots(&self) -> &[Slot] {
        self.bytes[self.slots_start()..].as_chunks().0
    }

    /// The offset of the entry in a slot.
    #[inline(always)]
    pub fn offset(&self, slot: usize) -> usize {
        offset_in(self.slots()[slot])
    }

    fn offsets(&self) -> impl Iterator<Item = u16> {
        self.slots().iter().map(|&slot| offset_in(slot) as u16)
    }

    /// Where the next entry goes. A leaf that has been emptied starts again at 0.
    #[inline(always)]
    fn entries_end(&self) -> usize {
        if self.len == 0 { 0 } else { self.end as usize }
    }

    /// The upper 48 bits of the slot for `key`, which must start with the leaf's common prefix.
    #[inline(always)]
    fn head(&self, key: &[u8]) -> u64 {
        head(&key[self.prefix_len.into()..]) & !OFFSET_MASK
    }

    /// Decodes the lengths at `offset`. They are not checked against the size of the leaf.
    #[inline(always)]
    fn layout(&self, offset: usize) -> Option<Layout> {
        let &[lengths, a, b, c, d] = self.bytes.get(offset..)?.first_chunk()?;
        let short_len = usize::from(lengths >> 3);
        let mut long_len = u32::from_le_bytes([a, b, c, d]) as usize;
        if usize::BITS < 64 {
            // A forged length must not overflow the sums that are made with it.
            long_len = long_len.min(usize::MAX / 2);
        }
        // Paths and URLs fall on both sides of this limit, so a branch would be mispredicted.
        let is_long = short_len == LONG_KEY;
        let start = offset + select_unpredictable(is_long, 5, 1);
        let len = select_unpredictable(is_long, long_len, short_len);
        Some(Layout { key: start..start + len, value_len: usize::from(lengths & 7) + 1 })
    }

    /// The entry at `offset`. Any offset is safe: one that is no entry's gives garbage or `None`.
    #[inline(always)]
    pub fn entry_at(&self, offset: usize) -> Option<Entry<'_>> {
        let Layout { key, value_len } = self.layout(offset)?;
        let (key, value) = self.bytes.get(key.start..key.end + 8)?.split_last_chunk()?;
        // The shifts drop the bytes that belong to the next entry, and extend the sign.
        let unused_bits = 64 - 8 * value_len;
        Some((key, i64::from_le_bytes(*value) << unused_bits >> unused_bits))
    }

    #[inline(always)]
    pub fn entry(&self, slot: usize) -> Entry<'_> {
        self.entry_at(self.offset(slot)).expect("slots are checked when a leaf is read")
    }

    #[inline(always)]
    pub fn entries(&self, slots: Range<usize>) -> impl Iterator<Item = Entry<'_>> {
        self.slots()[slots].iter().filter_map(|&slot| self.entry_at(offset_in(slot)))
    }

    #[inline(always)]
    pub fn key(&self, slot: usize) -> &[u8] {
        self.entry(slot).0
    }

    #[inline(always)]
    fn key_at(&self, offset: usize) -> &[u8] {
        self.layout(offset).map_or(&[], |layout| &self.bytes[layout.key])
    }

    #[inline(always)]
    pub fn prefetch_entry(&self, offset: usize) {
        prefetch(self.bytes.as_ptr().wrapping_add(offset));
    }

    /// Prefetches what a search or an insertion reads: all slots, the first entry and the free
    /// space. That is quicker than a cache miss at each step of the search.
    #[inline]
    pub fn prefetch_slots(&self) {
        for offset in (self.slots_start()..self.bytes.len()).step_by(CACHE_LINE) {
            self.prefetch_entry(offset);
        }
        self.prefetch_entry(0);
        self.prefetch_entry(self.end as usize);
    }

    #[inline]
    pub fn prefetch_entries(&self) {
        for offset in (0..SIZE.min(self.end as usize)).step_by(CACHE_LINE) {
            self.prefetch_entry(offset);
        }
    }

    /// The first slot whose key is not below `key`.
    #[inline]
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        const MAX_PREFETCHED: usize = 32;
        match self.compare_with_prefix(key) {
            Ordering::Less => 0,
            Ordering::Greater => self.len(),
            Ordering::Equal => {
                let Range { start, end } = self.slots_with_head(self.head(key));
                for slot in start..end.min(start + MAX_PREFETCHED) {
                    self.prefetch_entry(self.offset(slot));
                }
                let tied = &self.slots()[start..end];
                start + tied.partition_point(|&slot| self.key_at(offset_in(slot)) < key)
            }
        }
    }

    /// The first slot after `slot` whose key does not share the first `len` bytes of that slot's
    /// key. It is the number of slots if there is no such key in this leaf.
    #[inline]
    pub fn end_of_prefix(&self, slot: usize, len: usize) -> usize {
        let len_in_head = len.saturating_sub(self.prefix_len.into());
        if len_in_head == 0 {
            return self.len();
        }
        let slots = &self.slots()[slot..];
        let ignored_bits = (u64::MAX >> (8 * len_in_head.min(SLOT_HEAD_LEN))) | OFFSET_MASK;
        let greatest = u64::from_ne_bytes(slots[0]) | ignored_bits;
        let head_matches = |&slot: &Slot| u64::from_ne_bytes(slot) <= greatest;
        // Most prefixes have few keys, so one comparison can spare most of the binary search.
        let candidates = match slots.get(4) {
            Some(fifth) if head_matches(fifth) => slots,
            _ => &slots[..slots.len().min(4)],
        };
        let tied = &slots[..candidates.partition_point(head_matches)];
        // Heads are padded with zeros, so a key that is shorter than the prefix could match too.
        // Such a key sorts before `slot`, so the heads decide if they cover the whole prefix.
        if len_in_head <= SLOT_HEAD_LEN || tied.len() == 1 {
            return slot + tied.len();
        }
        let prefix = &self.key_at(offset_in(slots[0]))[..len];
        slot + tied.partition_point(|&slot| self.key_at(offset_in(slot)).starts_with(prefix))
    }

    /// Compares the start of `key` with the prefix that all keys in the leaf share.
    #[inline(always)]
    fn compare_with_prefix(&self, key: &[u8]) -> Ordering {
        let Some(&first_slot) = self.slots().first() else { return Ordering::Less };
        // Any key in the leaf has the prefix. The one at offset 0 was prefetched with the slots,
        // but it reads as empty if it has been removed.
        let mut sample = self.key_at(0);
        if sample.is_empty() {
            sample = self.key_at(offset_in(first_slot));
        }
        let len = common_prefix_len(key, sample);
        if len >= self.prefix_len.into() {
            Ordering::Equal
        } else {
            key.get(len).cmp(&sample.get(len))
        }
    }

    #[inline(always)]
    fn slots_with_head(&self, head: u64) -> Range<usize> {
        let slots = self.slots();
        let start = slots.partition_point(|&slot| u64::from_ne_bytes(slot) < head);
        let has_head = |&slot: &Slot| u64::from_ne_bytes(slot) <= head | OFFSET_MASK;
        if slots.get(start).is_some_and(has_head) {
            start..start + slots[start..].partition_point(has_head)
        } else {
            start..start
        }
    }
}

/// Changing.
impl Leaf {
    /// Adds an entry at `slot` and returns its offset. Returns `None` if the entry does not fit,
    /// and the leaf must first be split or repacked.
    #[inline]
    pub fn insert(&mut self, slot: usize, key: &[u8], value: i64) -> Option<usize> {
        let offset = self.entries_end();
        let layout = Layout::new(offset, key, value_len(value));
        if layout.end() > SIZE && self.len > 0 {
            return None;
        }
        let keeps_prefix = self.compare_with_prefix(key).is_eq();
        self.reserve(layout.end(), self.len() + 1);

        self.bytes[offset] = (key.len().min(LONG_KEY) << 3 | (layout.value_len - 1)) as u8;
        if key.len() >= LONG_KEY {
            self.bytes[offset + 1..offset + 5].copy_from_slice(&(key.len() as u32).to_le_bytes());
        }
        self.bytes[layout.key.clone()].copy_from_slice(key);
        self.bytes[layout.key.end..][..8].copy_from_slice(&value.to_le_bytes());
        self.end = layout.end() as u32;
        self.live_bytes += (layout.end() - offset) as u32;

        if keeps_prefix {
            // The slots grow towards the front, so those before the new one move down.
            let new_slot = (self.head(key) | offset as u64).to_ne_bytes();
            let start = self.slots_start();
            let end = start + SLOT_SIZE * slot;
            self.bytes.copy_within(start..end, start - SLOT_SIZE);
            self.bytes[end - SLOT_SIZE..end].copy_from_slice(&new_slot);
            self.len += 1;
        } else {
            let mut offsets: Vec<u16> = self.offsets().collect();
            offsets.insert(slot, offset as u16);
            self.rebuild_slots(&offsets);
        }
        Some(offset)
    }

    /// Computes the common prefix and all slots from the entries' offsets, in the order of the keys.
    fn rebuild_slots(&mut self, offsets: &[u16]) {
        self.len = offsets.len() as u16;
        let (Some(&first), Some(&last)) = (offsets.first(), offsets.last()) else { return };
        let prefix_len = common_prefix_len(self.key_at(first.into()), self.key_at(last.into()));
        self.prefix_len = prefix_len.min(SIZE) as u16;
        for (at, &offset) in (self.slots_start()..).step_by(SLOT_SIZE).zip(offsets) {
            let slot = self.head(self.key_at(offset.into())) | u64::from(offset);
            self.bytes[at..at + SLOT_SIZE].copy_from_slice(&slot.to_ne_bytes());
        }
    }

    /// Makes room for entries up to the offset `end`, and for `slots` slots.
    #[inline]
    fn reserve(&mut self, end: usize, slots: usize) {
        let needed = end + PADDING + SLOT_SIZE * slots;
        if needed > self.bytes.len() {
            let mut bytes = vec![0; capacity_for(needed)].into_boxed_slice();
            let entries_end = self.entries_end();
            let slots_start = bytes.len() - size_of_val(self.slots());
            bytes[..entries_end].copy_from_slice(&self.bytes[..entries_end]);
            bytes[slots_start..].copy_from_slice(self.slots().as_flattened());
            self.bytes = bytes;
        }
    }

    /// Overwrites the value of the entry at `offset`. Returns false if the new value does not fit.
    pub fn try_set_value(&mut self, offset: usize, value: i64) -> bool {
        match self.layout(offset) {
            Some(layout) if value_len(value) <= layout.value_len => {
                let bytes = &value.to_le_bytes()[..layout.value_len];
                self.bytes[layout.key.end..][..layout.value_len].copy_from_slice(bytes);
                true
            }
            _ => false,
        }
    }

    /// Removes the entry at `offset`. Returns `None` if no slot has that offset.
    #[inline]
    pub fn remove(&mut self, offset: usize) -> Option<()> {
        let layout = self.layout(offset)?;
        let key = self.bytes.get(layout.key.clone())?;
        if key.len() < self.prefix_len.into() {
            return None;
        }
        let head = self.head(key);
        let wanted = (head | offset as u64).to_ne_bytes();
        let first_tied = self.slots().partition_point(|&slot| u64::from_ne_bytes(slot) < head);
        let slot =
            first_tied + self.slots()[first_tied..].iter().position(|&slot| slot == wanted)?;

        let start = self.slots_start();
        self.bytes.copy_within(start..start + SLOT_SIZE * slot, start + SLOT_SIZE);
        // `compare_with_prefix` relies on a removed entry reading as an empty key.
        self.bytes[offset..layout.end()].fill(0);
        self.live_bytes -= (layout.end() - offset) as u32;
        self.len -= 1;
        Some(())
    }

    /// Whether removals have left so much of the leaf unused that it should be repacked.
    pub fn is_sparse(&self) -> bool {
        self.bytes.len() > 8 * (self.live_bytes as usize + size_of_val(self.slots())) + 256
    }

    /// The slot before which to split a leaf that has no room for `key` at `slot`. Returns `None`
    /// if repacking would free enough room.
    pub fn split_point(&self, slot: usize, key: &[u8]) -> Option<usize> {
        let entry_size = Layout::new(0, key, size_of::<i64>()).end();
        if self.live_bytes as usize + entry_size <= SIZE - SIZE / 8 {
            return None;
        }
        // If the last few keys arrived in order, more will probably follow. Splitting at the end
        // then leaves a full leaf behind, and moves no entry.
        let is_appending = slot == self.len()
            && (slot.saturating_sub(4)..slot).map(|slot| self.offset(slot)).is_sorted();
        let is_large = entry_size > SIZE / 4;
        Some(if is_appending || is_large || self.len == 1 { slot } else { self.len() / 2 })
    }

    /// A new leaf with the entries in `slots`, in order and without gaps. `slots` must not be empty.
    pub fn packed(&self, slots: Range<usize>) -> Self {
        let extent = |slot| {
            let offset = self.offset(slot);
            offset..self.layout(offset).map_or(offset, |layout| layout.end())
        };
        let live_bytes: usize = slots.clone().map(|slot| extent(slot).len()).sum();
        let capacity = capacity_for(live_bytes + PADDING + SLOT_SIZE * slots.len());
        let mut bytes = Vec::with_capacity(capacity);
        let mut offsets = Vec::with_capacity(slots.len());
        for slot in slots {
            offsets.push(bytes.len() as u16);
            bytes.extend_from_slice(&self.bytes[extent(slot)]);
        }
        bytes.resize(capacity, 0);
        let live_bytes = live_bytes as u32;
        let mut leaf = Self { bytes: bytes.into(), end: live_bytes, live_bytes, ..Self::default() };
        leaf.rebuild_slots(&offsets);
        leaf
    }
}

impl Block for Leaf {
    fn write(&self, out: &mut Vec<u8>) {
        put_bytes(&self.bytes[..self.entries_end()], out);
        put_bytes(&self.offsets().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), out);
    }

    fn read(fields: &mut FieldReader) -> Option<Self> {
        let entries = fields.bytes()?;
        let offsets: Vec<u16> =
            fields.bytes()?.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        let mut bytes = entries.to_vec();
        bytes.resize(entries.len() + PADDING + SLOT_SIZE * offsets.len(), 0);
        let mut leaf = Self { bytes: bytes.into(), end: entries.len() as u32, ..Self::default() };

        // Each entry must lie inside the leaf, and the keys must be in strictly ascending order.
        let mut extents = Vec::with_capacity(offsets.len());
        let mut previous_key = None;
        for &offset in &offsets {
            let offset = usize::from(offset);
            let layout = leaf.layout(offset)?;
            let end = layout.end();
            let is_alone = offsets.len() == 1 && offset == 0;
            if offset % 2 != 0 || end > entries.len() || (end > SIZE && !is_alone) {
                return None;
            }
            let key = Some(&entries[layout.key]);
            if key <= previous_key {
                return None;
            }
            previous_key = key;
            extents.push((offset, end));
        }

        // Entries must not overlap. The gaps between them are unchecked bytes, so they are zeroed
        // to read as removed entries.
        extents.sort_unstable();
        let mut previous_end = 0;
        for (start, end) in extents {
            if start < previous_end {
                return None;
            }
            leaf.bytes[previous_end..start].fill(0);
            leaf.live_bytes += (end - start) as u32;
            previous_end = end;
        }
        leaf.bytes[previous_end..entries.len()].fill(0);
        leaf.rebuild_slots(&offsets);
        Some(leaf)
    }
}

#[test]
fn bytes_between_entries_are_not_taken_for_a_key() {
    let mut block = Vec::new();
    put_bytes(&[30 << 3, 0, 2 << 3, b'a', b'b', 7], &mut block);
    put_bytes(&2u16.to_le_bytes(), &mut block);
    let leaf = Leaf::read(&mut FieldReader::new(&block)).unwrap();
    assert_eq!((leaf.lower_bound(b""), leaf.lower_bound(b"b"), leaf.entry(0).1), (0, 1, 7));
}
