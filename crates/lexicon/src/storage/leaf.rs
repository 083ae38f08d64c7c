//! A run of neighbouring entries, in one allocation.
//!
//! Entries are appended at the front and stay where they are, since the index points at them. An
//! entry is a byte that holds the two lengths, four more for a long key, the key, and the value in as
//! few bytes as it needs. Slots, in the order of the keys, lie at the back. A slot is an entry's
//! offset under the six bytes of its key that follow what all keys share, so that a search seldom
//! reads an entry.

use super::blocks::Block;
use super::container::{Fields, put_bytes};
use lexloom_core::memory::prefetch;
use lexloom_tables::hash::{head, shared_len};
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

/// The most bytes of entries, unless there is only one.
pub const SIZE: usize = 4096;
/// As a key's length in the first byte: the true length follows.
const LONG: usize = 31;
/// Room kept after the entries, so that any of their bytes can start an eight-byte load.
const SLACK: usize = 8;

type Slot = [u8; 8];
const OFFSET_BITS: u64 = 0xFFFF;

#[derive(Clone, Default)]
pub struct Leaf {
    bytes: Box<[u8]>,
    /// Where the entries end, and how many bytes of them are not removed.
    end: u32,
    live: u32,
    len: u16,
    /// All keys agree on at least this many bytes.
    shared: u16,
}

/// Where the key and the value of an entry lie.
struct Layout {
    key: Range<usize>,
    value_len: usize,
}

impl Layout {
    /// Entries start at even offsets, which saves a bit in every address.
    fn end(&self) -> usize {
        (self.key.end + self.value_len).next_multiple_of(2)
    }

    fn planned(offset: usize, key: &[u8], value_len: usize) -> Self {
        let start = offset + if key.len() < LONG { 1 } else { 5 };
        Self { key: start..start + key.len(), value_len }
    }
}

#[inline(always)]
fn offset_in(slot: Slot) -> usize {
    (u64::from_ne_bytes(slot) & OFFSET_BITS) as usize
}

fn value_len(value: i64) -> usize {
    (64 - (value ^ value >> 63).leading_zeros() as usize) / 8 + 1
}

impl Leaf {
    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    fn slots(&self) -> &[Slot] {
        self.bytes[self.first_slot()..].as_chunks().0
    }

    #[inline(always)]
    fn first_slot(&self) -> usize {
        self.bytes.len() - size_of::<Slot>() * self.len()
    }

    #[inline(always)]
    pub fn offset(&self, slot: usize) -> usize {
        offset_in(self.slots()[slot])
    }

    /// The part of a slot that comes from its key, which must start as all others do.
    #[inline(always)]
    fn head(&self, key: &[u8]) -> u64 {
        head(&key[self.shared.into()..]) & !OFFSET_BITS
    }

    /// Writes the slots for entries at these offsets, which are in the order of their keys.
    fn set_slots(&mut self, offsets: &[u16]) {
        let key =
            |leaf: &Self, offset: u16| leaf.layout(offset.into()).map_or(0..0, |layout| layout.key);
        self.len = offsets.len() as u16;
        let (Some(&first), Some(&last)) = (offsets.first(), offsets.last()) else { return };
        self.shared = shared_len(&self.bytes[key(self, first)], &self.bytes[key(self, last)])
            .min(SIZE) as u16;
        for (at, &offset) in (self.first_slot()..).step_by(size_of::<Slot>()).zip(offsets) {
            let slot = self.head(&self.bytes[key(self, offset)]) | u64::from(offset);
            self.bytes[at..at + size_of::<Slot>()].copy_from_slice(&slot.to_ne_bytes());
        }
    }

    fn offsets(&self) -> impl Iterator<Item = u16> {
        self.slots().iter().map(|&slot| u64::from_ne_bytes(slot) as u16)
    }

    #[inline(always)]
    fn layout(&self, offset: usize) -> Option<Layout> {
        let &[lengths, a, b, c, d] = self.bytes.get(offset..)?.first_chunk()?;
        let (short, long) = (usize::from(lengths >> 3), u32::from_le_bytes([a, b, c, d]) as usize);
        // Among paths, which it is cannot be predicted.
        let start = offset + select_unpredictable(short == LONG, 5, 1);
        let len = select_unpredictable(short == LONG, long, short);
        Some(Layout { key: start..start + len, value_len: usize::from(lengths & 7) + 1 })
    }

    /// The key and value at an offset, which need not be trusted.
    #[inline(always)]
    pub fn entry_at(&self, offset: usize) -> Option<(&[u8], i64)> {
        let Layout { key, value_len } = self.layout(offset)?;
        let (key, value) = self.bytes.get(key.start..key.end + 8)?.split_last_chunk()?;
        let unused = 64 - 8 * value_len;
        Some((key, i64::from_le_bytes(*value) << unused >> unused))
    }

    #[inline(always)]
    pub fn entry(&self, slot: usize) -> (&[u8], i64) {
        self.entry_at(self.offset(slot)).expect("slots are checked when a leaf is read")
    }

    #[inline(always)]
    pub fn entries(&self, slots: Range<usize>) -> impl Iterator<Item = (&[u8], i64)> {
        self.slots()[slots].iter().filter_map(|&slot| self.entry_at(offset_in(slot)))
    }

    #[inline(always)]
    pub fn key(&self, slot: usize) -> &[u8] {
        self.entry(slot).0
    }

    #[inline(always)]
    pub fn prefetch_entry(&self, offset: usize) {
        prefetch(self.bytes.as_ptr().wrapping_add(offset));
    }

    /// Fetches all slots at once, which is quicker than missing at each step of a search.
    #[inline]
    pub fn prefetch_slots(&self) {
        (self.first_slot()..self.bytes.len())
            .step_by(64)
            .for_each(|offset| self.prefetch_entry(offset));
        self.prefetch_entry(0);
        self.prefetch_entry(self.end as usize);
    }

    #[inline]
    pub fn prefetch_entries(&self) {
        (0..SIZE.min(self.end as usize)).step_by(64).for_each(|offset| self.prefetch_entry(offset));
    }

    /// The first slot whose key is not below `key`.
    #[inline]
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        match self.against_shared(key) {
            Ordering::Less => 0,
            Ordering::Greater => self.len(),
            Ordering::Equal => {
                let Range { start, end } = self.tied_with(self.head(key));
                (start..end.min(start + 32))
                    .for_each(|slot| self.prefetch_entry(self.offset(slot)));
                start + self.slots()[start..end].partition_point(|&slot| self.key_in(slot) < key)
            }
        }
    }

    /// The first slot after `slot` whose key differs from that one's within `len` bytes.
    #[inline]
    pub fn end_of_prefix(&self, slot: usize, len: usize) -> usize {
        let Some(unshared) = len.checked_sub(self.shared.into()).filter(|&len| len > 0) else {
            return self.len();
        };
        let slots = &self.slots()[slot..];
        let free_bits = (!0u64 >> (8 * unshared.min(6))) | OFFSET_BITS;
        let last = u64::from_ne_bytes(slots[0]) | free_bits;
        let is_inside = |&slot: &Slot| u64::from_ne_bytes(slot) <= last;
        // Most prefixes have few keys.
        let near =
            if slots.get(4).is_some_and(is_inside) { slots } else { &slots[..slots.len().min(4)] };
        let tied = &slots[..near.partition_point(is_inside)];
        // A head is padded with zeros, but keys that stop short of the prefix sort before it.
        if unshared <= 6 || tied.len() == 1 {
            return slot + tied.len();
        }
        let prefix = &self.key_in(slots[0])[..len];
        slot + tied.partition_point(|&slot| self.key_in(slot).starts_with(prefix))
    }

    #[inline(always)]
    fn key_in(&self, slot: Slot) -> &[u8] {
        self.layout(offset_in(slot)).map_or(&[], |layout| &self.bytes[layout.key])
    }

    /// How the start of `key` compares with what all keys here start with.
    #[inline(always)]
    fn against_shared(&self, key: &[u8]) -> Ordering {
        // Any key will do, and the first entry was fetched with the slots. A removed one is empty.
        let Some(&slot) = self.slots().first() else { return Ordering::Less };
        let shared = usize::from(self.shared);
        let first = Some(self.key_in([0; _]))
            .filter(|key| !key.is_empty())
            .unwrap_or_else(|| self.key_in(slot));
        let len = shared_len(key, first);
        if len >= shared { Ordering::Equal } else { key.get(len).cmp(&first.get(len)) }
    }

    /// The slots with this head.
    #[inline(always)]
    fn tied_with(&self, head: u64) -> Range<usize> {
        let slots = self.slots();
        let is_tied = |&slot: &Slot| u64::from_ne_bytes(slot) <= head | OFFSET_BITS;
        let start = slots.partition_point(|&slot| u64::from_ne_bytes(slot) < head);
        start
            ..start
                + if slots.get(start).is_some_and(is_tied) {
                    slots[start..].partition_point(is_tied)
                } else {
                    0
                }
    }

    /// Adds an entry, and gives its offset, unless the leaf must first be split or repacked.
    #[inline]
    pub fn insert(&mut self, slot: usize, key: &[u8], value: i64) -> Option<usize> {
        let offset = if self.len == 0 { 0 } else { self.end as usize };
        let layout = Layout::planned(offset, key, value_len(value));
        if layout.end() > SIZE && self.len > 0 {
            return None;
        }
        let keeps_heads = self.against_shared(key).is_eq();
        self.reserve(layout.end(), self.len() + 1);
        self.bytes[offset] = (key.len().min(LONG) << 3 | (layout.value_len - 1)) as u8;
        if key.len() >= LONG {
            self.bytes[offset + 1..offset + 5].copy_from_slice(&(key.len() as u32).to_le_bytes());
        }
        self.bytes[layout.key.clone()].copy_from_slice(key);
        self.bytes[layout.key.end..][..8].copy_from_slice(&value.to_le_bytes());

        (self.end, self.live) = (layout.end() as u32, self.live + (layout.end() - offset) as u32);
        if keeps_heads {
            let (first, new) = (self.first_slot(), (self.head(key) | offset as u64).to_ne_bytes());
            let before = first..first + size_of::<Slot>() * slot;
            self.bytes.copy_within(before.clone(), first - size_of::<Slot>());
            self.bytes[before.end - size_of::<Slot>()..before.end].copy_from_slice(&new);
            self.len += 1;
        } else {
            let mut offsets: Vec<u16> = self.offsets().collect();
            offsets.insert(slot, offset as u16);
            self.set_slots(&offsets);
        }
        Some(offset)
    }

    /// Makes room for entries up to `end`, and for `slots` slots.
    #[inline]
    fn reserve(&mut self, end: usize, slots: usize) {
        let needed = end + SLACK + size_of::<Slot>() * slots;
        if needed > self.bytes.len() {
            let mut bytes = vec![0; capacity_for(needed)].into_boxed_slice();
            let (kept, first) = (
                if self.len == 0 { 0 } else { self.end as usize },
                bytes.len() - size_of_val(self.slots()),
            );
            bytes[..kept].copy_from_slice(&self.bytes[..kept]);
            bytes[first..].copy_from_slice(self.slots().as_flattened());
            self.bytes = bytes;
        }
    }

    /// Changes a value where it lies, if it fits there.
    pub fn set_value(&mut self, offset: usize, value: i64) -> bool {
        let layout = self.layout(offset).filter(|layout| value_len(value) <= layout.value_len);
        layout
            .map(|Layout { key, value_len }| {
                self.bytes[key.end..][..value_len]
                    .copy_from_slice(&value.to_le_bytes()[..value_len]);
            })
            .is_some()
    }

    /// Removes the entry at `offset`, if there is one.
    #[inline]
    pub fn remove(&mut self, offset: usize) -> Option<()> {
        let layout = self.layout(offset)?;
        let key =
            self.bytes.get(layout.key.clone()).filter(|key| key.len() >= self.shared.into())?;
        let (head, end) = (self.head(key), layout.end());
        let wanted = (head | offset as u64).to_ne_bytes();
        let from = self.slots().partition_point(|&slot| u64::from_ne_bytes(slot) < head);
        let (first, slot) = (
            self.first_slot(),
            from + self.slots()[from..].iter().position(|&slot| slot == wanted)?,
        );
        self.bytes.copy_within(first..first + size_of::<Slot>() * slot, first + size_of::<Slot>());
        // `against_shared` tells a removed entry by its zeros.
        self.bytes[offset..end].fill(0);
        self.live -= (end - offset) as u32;
        self.len -= 1;
        Some(())
    }

    pub fn is_mostly_air(&self) -> bool {
        self.bytes.len() > 8 * (self.live as usize + size_of_val(self.slots())) + 256
    }

    /// Where to split a leaf that cannot take `key` at `slot`, unless repacking makes room enough.
    pub fn split_point(&self, slot: usize, key: &[u8]) -> Option<usize> {
        let size = Layout::planned(0, key, 8).end();
        if self.live as usize + size <= SIZE - SIZE / 8 {
            return None;
        }
        // Keys that come in order leave full leaves behind, and nothing need move.
        let is_in_order = slot == self.len()
            && (slot.saturating_sub(4)..slot).map(|slot| self.offset(slot)).is_sorted();
        Some(if is_in_order || size > SIZE / 4 || self.len == 1 { slot } else { self.len() / 2 })
    }

    /// A leaf of the entries in `slots`, which must not be none.
    pub fn packed(&self, slots: Range<usize>) -> Self {
        let place = |slot| {
            let offset = self.offset(slot);
            offset..self.layout(offset).map_or(offset, |layout| layout.end())
        };
        let live: usize = slots.clone().map(|slot| place(slot).len()).sum();
        let capacity = capacity_for(live + SLACK + size_of::<Slot>() * slots.len());
        let (mut bytes, mut offsets) =
            (Vec::with_capacity(capacity), Vec::with_capacity(slots.len()));
        for place in slots.map(place) {
            offsets.push(bytes.len() as u16);
            bytes.extend_from_slice(&self.bytes[place]);
        }
        bytes.resize(capacity, 0);
        let mut leaf =
            Self { bytes: bytes.into(), end: live as u32, live: live as u32, len: 0, shared: 0 };
        leaf.set_slots(&offsets);
        leaf
    }
}

/// Small steps waste little memory; each costs a copy of the leaf.
fn capacity_for(needed: usize) -> usize {
    if needed < 512 { needed.next_power_of_two() } else { needed.next_multiple_of(512) }
}

impl Block for Leaf {
    fn write(&self, out: &mut Vec<u8>) {
        put_bytes(&self.bytes[..if self.len == 0 { 0 } else { self.end as usize }], out);
        put_bytes(&self.offsets().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), out);
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let entries = fields.bytes()?;
        let offsets: Vec<u16> =
            fields.bytes()?.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        let mut bytes = entries.to_vec();
        bytes.resize(entries.len() + SLACK + size_of::<Slot>() * offsets.len(), 0);
        let mut leaf = Self { bytes: bytes.into(), end: entries.len() as u32, ..Self::default() };

        let (mut places, mut last) = (Vec::with_capacity(offsets.len()), None);
        for offset in offsets.iter().map(|&offset| usize::from(offset)) {
            let layout = leaf.layout(offset).filter(|layout| layout.end() <= entries.len())?;
            let fits = layout.end() <= SIZE || (offsets.len(), offset) == (1, 0);
            let key = Some(&entries[layout.key.clone()]);
            places.push((offset % 2 == 0 && fits && last < key).then_some((offset, layout.end()))?);
            last = key;
        }
        places.sort_unstable();
        places.windows(2).all(|pair| pair[0].1 <= pair[1].0).then_some(())?;
        // What lies between the entries has not been checked, and must read as removed.
        let mut checked = 0;
        for &(start, end) in places.iter().chain(&[(entries.len(), 0)]) {
            leaf.bytes[std::mem::replace(&mut checked, end)..start].fill(0);
        }
        leaf.live = places.iter().map(|(start, end)| (end - start) as u32).sum();
        leaf.set_slots(&offsets);
        Some(leaf)
    }
}

#[test]
fn bytes_between_entries_are_not_taken_for_a_key() {
    let mut block = Vec::new();
    put_bytes(&[30 << 3, 0, 2 << 3, b'a', b'b', 7], &mut block);
    put_bytes(&2u16.to_le_bytes(), &mut block);
    let leaf = Leaf::read(&mut Fields(&block)).unwrap();
    assert_eq!((leaf.lower_bound(b""), leaf.lower_bound(b"b"), leaf.entry(0).1), (0, 1, 7));
}
