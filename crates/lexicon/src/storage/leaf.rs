//! A run of neighbouring entries, in one allocation.
//!
//! Entries are appended at the front and stay where they are, since the index points at them. Their
//! offsets, in the order of the keys, lie at the back. An entry is a byte that holds the two
//! lengths, four more for a long key, the key, and the value in as few bytes as it needs.

use super::blocks::Block;
use super::file::{Fields, put_bytes};
use lexloom_core::hash::{head, shared_len};
use lexloom_core::memory::prefetch;
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

/// The most bytes of entries, unless there is only one.
pub const SIZE: usize = 4096;
/// As a key's length in the first byte: the true length follows.
const LONG: usize = 31;
/// Room kept after the entries, so that any of their bytes can start an eight-byte load.
const SLACK: usize = 8;

#[derive(Default)]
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

fn value_len(value: i64) -> usize {
    (64 - (value ^ value >> 63).leading_zeros() as usize) / 8 + 1
}

impl Leaf {
    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    fn slots(&self) -> &[[u8; 2]] {
        self.bytes[self.bytes.len() - 2 * self.len()..].as_chunks().0
    }

    #[inline(always)]
    pub fn offset(&self, slot: usize) -> usize {
        u16::from_le_bytes(self.slots()[slot]).into()
    }

    #[inline(always)]
    fn layout(&self, offset: usize) -> Option<Layout> {
        let &[lengths, a, b, c, d] = self.bytes.get(offset..)?.first_chunk()?;
        let (start, len) = match usize::from(lengths >> 3) {
            LONG => (offset + 5, u32::from_le_bytes([a, b, c, d]) as usize),
            len => (offset + 1, len),
        };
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
    pub fn key(&self, slot: usize) -> &[u8] {
        self.entry(slot).0
    }

    #[inline(always)]
    pub fn prefetch_entry(&self, offset: usize) {
        prefetch(self.bytes.as_ptr().wrapping_add(offset));
    }

    /// Fetches the whole leaf at once, which is quicker than missing at each step of a search.
    #[inline]
    pub fn prefetch(&self) {
        (0..self.bytes.len().min(2 * SIZE))
            .step_by(64)
            .rev()
            .for_each(|offset| self.prefetch_entry(offset));
    }

    /// The first slot whose key is not below `key`.
    #[inline]
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        if self.len == 0 {
            return 0;
        }
        let shared = usize::from(self.shared);
        match key[..shared.min(key.len())].cmp(&self.key(0)[..shared]) {
            Ordering::Less => return 0,
            Ordering::Greater => return self.len(),
            Ordering::Equal => {}
        }
        let wanted = head(&key[shared..]);
        self.slots().partition_point(|&offset| {
            let Some(Layout { key: place, .. }) = self.layout(u16::from_le_bytes(offset).into())
            else {
                return false;
            };
            let len = (place.end - place.start - shared).min(8);
            let bytes = self.bytes[place.start + shared..]
                .first_chunk()
                .map_or(0, |bytes| u64::from_be_bytes(*bytes));
            let kept = select_unpredictable(len == 8, !0xFF, !(!0u64 >> (8 * len % 64)));
            let found = bytes & kept | len as u64;
            if found == wanted { self.bytes[place] < *key } else { found < wanted }
        })
    }

    /// Adds an entry, and gives its offset, unless the leaf must first be split or repacked.
    #[inline]
    pub fn insert(&mut self, slot: usize, key: &[u8], value: i64) -> Option<usize> {
        let offset = if self.len == 0 { 0 } else { self.end as usize };
        let layout = Layout::planned(offset, key, value_len(value));
        if layout.end() > SIZE && self.len > 0 {
            return None;
        }
        let shared = if self.len == 0 {
            key.len()
        } else {
            shared_len(self.key(0), key).min(self.shared.into())
        };
        self.reserve(layout.end(), self.len() + 1);
        self.bytes[offset] = (key.len().min(LONG) << 3 | (layout.value_len - 1)) as u8;
        if key.len() >= LONG {
            self.bytes[offset + 1..offset + 5].copy_from_slice(&(key.len() as u32).to_le_bytes());
        }
        self.bytes[layout.key.clone()].copy_from_slice(key);
        self.bytes[layout.key.end..][..8].copy_from_slice(&value.to_le_bytes());

        let first = self.bytes.len() - 2 * self.len();
        self.bytes.copy_within(first..first + 2 * slot, first - 2);
        self.bytes[first - 2 + 2 * slot..][..2].copy_from_slice(&(offset as u16).to_le_bytes());
        self.live += (layout.end() - offset) as u32;
        (self.end, self.len, self.shared) =
            (layout.end() as u32, self.len + 1, shared.min(SIZE) as u16);
        Some(offset)
    }

    /// Makes room for entries up to `end`, and for `slots` slots.
    #[inline]
    fn reserve(&mut self, end: usize, slots: usize) {
        let needed = end + SLACK + 2 * slots;
        if needed > self.bytes.len() {
            let mut bytes = vec![0; capacity_for(needed)].into_boxed_slice();
            let (kept, first) =
                (if self.len == 0 { 0 } else { self.end as usize }, bytes.len() - 2 * self.len());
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
        let (end, wanted) = (self.layout(offset)?.end(), (offset as u16).to_le_bytes());
        // A sum, unlike a search, compiles to vector instructions.
        let place =
            |(slot, &offset): (usize, &[u8; 2])| if offset == wanted { slot as u16 + 1 } else { 0 };
        let slot = usize::from(
            self.slots().iter().enumerate().map(place).fold(0, |a, b| a | b).checked_sub(1)?,
        );
        let first = self.bytes.len() - 2 * self.len();
        self.bytes.copy_within(first..first + 2 * slot, first + 2);
        // A saved file must not hold what was removed.
        self.bytes[offset..end].fill(0);
        self.live -= (end - offset) as u32;
        self.len -= 1;
        Some(())
    }

    pub fn is_mostly_air(&self) -> bool {
        self.bytes.len() > 8 * self.live as usize + 256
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
        let mut bytes = vec![0; capacity_for(live + SLACK + 2 * slots.len())].into_boxed_slice();
        let first = bytes.len() - 2 * slots.len();
        let (entries, offsets) = bytes.split_at_mut(first);
        let mut end = 0;
        for (place, offset) in slots.clone().map(place).zip(offsets.as_chunks_mut().0) {
            *offset = (end as u16).to_le_bytes();
            entries[end..end + place.len()].copy_from_slice(&self.bytes[place.clone()]);
            end += place.len();
        }
        let shared = shared_len(self.key(slots.start), self.key(slots.end - 1)).min(SIZE) as u16;
        Self { bytes, end: live as u32, live: live as u32, len: slots.len() as u16, shared }
    }
}

/// Small steps waste little memory; each costs a copy of the leaf.
fn capacity_for(needed: usize) -> usize {
    if needed < 512 { needed.next_power_of_two() } else { needed.next_multiple_of(512) }
}

impl Block for Leaf {
    fn write(&self, out: &mut Vec<u8>) {
        put_bytes(&self.bytes[..if self.len == 0 { 0 } else { self.end as usize }], out);
        put_bytes(self.slots().as_flattened(), out);
    }

    fn read(fields: &mut Fields) -> Option<Self> {
        let (entries, slots) = (fields.bytes()?, fields.bytes()?);
        let (end, len) = (entries.len() as u32, u16::try_from(slots.len() / 2).ok()?);
        let mut leaf = Self {
            bytes: [entries, &[0; SLACK], slots].concat().into(),
            end,
            live: 0,
            len,
            shared: 0,
        };
        let mut places = Vec::with_capacity(leaf.len());
        for offset in (0..leaf.len()).map(|slot| leaf.offset(slot)) {
            let layout = leaf.layout(offset)?;
            let is_sound = offset % 2 == 0
                && layout.end() <= entries.len()
                && (layout.end() <= SIZE || (len, offset) == (1, 0));
            places.push(is_sound.then_some((offset, layout.end()))?);
        }
        places.sort_unstable();
        if !places.windows(2).all(|pair| pair[0].1 <= pair[1].0)
            || !(0..leaf.len()).map(|slot| leaf.key(slot)).is_sorted_by(|a, b| a < b)
        {
            return None;
        }
        leaf.live = places.iter().map(|(start, end)| (end - start) as u32).sum();
        leaf.shared = leaf
            .len()
            .checked_sub(1)
            .map_or(0, |last| shared_len(leaf.key(0), leaf.key(last)).min(SIZE) as u16);
        Some(leaf)
    }
}
