//! The word table: from a word to its number, with short words kept in the slots themselves.
//!
//! A lookup is three masked loads, a hash and one comparison, and touches one cache line. Words
//! are looked up a group at a time, so that their cache misses overlap.

use crate::Batch;
use crate::hash::{Hasher, fold};
use lexloom_core::memory::{self, claim, prefetch, zeroed};
use lexloom_core::threads::{share_out, threads};
use std::borrow::Borrow;

/// Where a word starts and ends in a buffer.
pub type Span = (u32, u32);

/// What a buffer should have after its last word, so that no word needs a slower load.
pub const PADDING: usize = 24;
/// The number of a word that is not in the table.
pub const ABSENT: u32 = u32::MAX;

/// The longest word that a slot holds.
const INLINE: usize = 19;
const GROUP: usize = 64;
/// The last part of the key of a longer word.
const LONG: u64 = 0xFF << 24;

/// Bytes 0 to 18 of a word, its length plus one, and in the top 32 bits its number. A longer word
/// has its hash and the length 255. An empty slot is zero.
type Slot = [u64; 3];

static MASKS: [Slot; INLINE + 1] = {
    let (mut masks, mut len) = ([[0; 3]; INLINE + 1], 1);
    while len <= INLINE {
        masks[len] = masks[len - 1];
        masks[len][(len - 1) / 8] |= 0xFF << (8 * ((len - 1) % 8));
        len += 1;
    }
    masks
};

/// Words that are looked up together: each one's key and first slot.
type Group = [(Slot, usize); GROUP];

/// Numbers words from 0, as they first appear.
pub struct WordTable {
    slots: Vec<Slot>,
    words: Batch,
    hasher: Hasher,
    is_dense: bool,
}

impl Default for WordTable {
    fn default() -> Self {
        let (words, hasher) = Default::default();
        Self { slots: vec![[0; 3]; 16], words, hasher, is_dense: false }
    }
}

#[inline(always)]
fn difference(slot: &Slot, key: &Slot) -> u64 {
    (slot[0] ^ key[0]) | (slot[1] ^ key[1]) | u64::from((slot[2] ^ key[2]) as u32)
}

/// The places of the bits that are set, rising.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(at)
    })
}

/// Up to eight bytes of `word` from `at` on, the first lowest.
#[inline(never)]
fn unpadded_part(word: &[u8], at: usize) -> u64 {
    word.iter().skip(at).take(8).rfold(0, |part, &byte| part << 8 | u64::from(byte))
}

#[inline(always)]
fn word(buffer: &[u8], (start, end): Span) -> &[u8] {
    &buffer[start as usize..end as usize]
}

impl WordTable {
    /// A table that has numbered `words`.
    pub fn of(words: &Batch) -> Self {
        let mut table = Self::default();
        table.reserve(words.len());
        table.number_all(words);
        table
    }

    /// A table with just room for `len` words, which is sooner made and slower to ask.
    pub fn dense(len: usize) -> Self {
        let mut table = Self { is_dense: true, ..Self::default() };
        table.reserve(len);
        table
    }

    /// The words, by number.
    pub fn words(&self) -> &Batch {
        &self.words
    }

    /// The same, without the table.
    pub fn into_words(self) -> Batch {
        self.words
    }

    #[inline(always)]
    fn key(&self, buffer: &[u8], (start, end): Span) -> Slot {
        let len = (end - start) as usize;
        match (MASKS.get(len), buffer.get(start as usize..start as usize + PADDING)) {
            (Some(mask), Some(bytes)) => {
                let part = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]) & mask[at];
                [part(0), part(1), part(2) | (len as u64 + 1) << 24]
            }
            (None, _) => [self.long_hash(word(buffer, (start, end))), 0, LONG],
            _ => {
                let [a, b, c] = [0, 8, 16].map(|at| unpadded_part(word(buffer, (start, end)), at));
                [a, b, c | (len as u64 + 1) << 24]
            }
        }
    }

    #[inline(never)]
    fn long_hash(&self, word: &[u8]) -> u64 {
        self.hasher.hash(word)
    }

    /// Slots lie in the order of their hashes, so growing reads and writes memory in order.
    #[inline(always)]
    fn home(&self, key: &Slot) -> usize {
        let [first, second] = self.hasher.seed;
        let hash = (fold(key[0] ^ first, key[1] ^ second) ^ u64::from(key[2] as u32))
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (hash >> (self.slots.len().leading_zeros() + 65 - usize::BITS)) as usize
    }

    /// Works out the keys of up to a [`GROUP`] of words, and starts to fetch their slots.
    #[inline(always)]
    fn prepare(&self, buffer: &[u8], spans: &[Span], group: &mut Group) {
        for (&span, cell) in spans.iter().zip(group) {
            let key = self.key(buffer, span);
            *cell = (key, self.home(&key));
            let slot = self.slots.as_ptr().wrapping_add(cell.1);
            prefetch(slot);
            prefetch(slot.cast::<u8>().wrapping_add(size_of::<Slot>() - 1));
        }
    }

    /// Writes a number for each word of the group, without a branch that depends on the word.
    /// Gives a bit for each whose number is not yet right.
    #[inline(always)]
    fn glance(&self, group: &Group, numbers: &mut [u32]) -> u64 {
        let slots = &self.slots[..];
        let unsettled =
            numbers.iter_mut().zip(group).rfold(0, |unsettled, (number, (key, home))| {
                let slot = &slots[*home];
                *number = (slot[2] >> 32) as u32;
                2 * unsettled + u64::from(difference(slot, key) | (key[2] & 1 << 31) != 0)
            });
        ones(unsettled).for_each(|at| prefetch(slots.as_ptr().wrapping_add(group[at].1 + 2)));
        unsettled
    }

    /// The word's number, or else the empty slot where it belongs.
    #[inline(always)]
    fn find(&self, buffer: &[u8], span: Span, (key, mut at): (Slot, usize)) -> Result<u32, usize> {
        loop {
            let slot = &self.slots[at];
            let number = (slot[2] >> 32) as u32;
            if difference(slot, &key) == 0
                && ((span.1 - span.0) as usize <= INLINE
                    || self.words.get(number as usize) == word(buffer, span))
            {
                return Ok(number);
            }
            if slot[2] == 0 {
                return Err(at);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// The number of one word.
    pub fn get(&self, word: &[u8]) -> Option<u32> {
        let span = (0, u32::try_from(word.len()).ok()?);
        let key = self.key(word, span);
        self.find(word, span, (key, self.home(&key))).ok()
    }

    /// Appends the number of each word, or [`ABSENT`].
    pub fn look_up(&self, buffer: &[u8], spans: &[Span], numbers: &mut Vec<u32>) {
        in_groups(&mut &*self, buffer, spans, numbers, |table, span, key| {
            table.find(buffer, span, key).unwrap_or(ABSENT)
        });
    }

    /// Appends the number of each word, giving new words the next ones.
    pub fn number(&mut self, buffer: &[u8], spans: &[Span], numbers: &mut Vec<u32>) {
        for spans in spans.chunks(16 * GROUP) {
            self.reserve(spans.len());
            in_groups(self, buffer, spans, numbers, |table, span, (key, home)| {
                table.find(buffer, span, (key, home)).unwrap_or_else(|empty| {
                    let number = table.words.len() as u32;
                    table.slots[empty] = [key[0], key[1], key[2] | u64::from(number) << 32];
                    table.words.push_span(buffer, span);
                    number
                })
            });
        }
    }

    /// The same for whole batches, whose size no [`Span`] could hold.
    pub fn number_all(&mut self, words: &Batch) -> Vec<u32> {
        let mut numbers = memory::with_capacity(words.len());
        words.in_pieces(0..words.len(), |buffer, spans| self.number(buffer, spans, &mut numbers));
        numbers
    }

    /// The same as [`Self::look_up`] for whole batches, on all threads.
    pub fn look_up_all(&self, words: &Batch) -> Vec<u32> {
        const JOB: usize = 1 << 13;
        let mut numbers = zeroed(words.len());
        let mut threads = vec![(); threads().min(words.len().div_ceil(JOB))];
        share_out(
            numbers.chunks_mut(JOB).zip((0..).step_by(JOB)),
            &mut threads,
            |(), (numbers, first)| {
                let found = &mut Vec::with_capacity(numbers.len());
                words.in_pieces(first..first + numbers.len(), |buffer, spans| {
                    self.look_up(buffer, spans, found)
                });
                numbers.copy_from_slice(found);
            },
        );
        numbers
    }

    /// Makes room for `more` words. A small table is kept emptier, since collisions cost more than
    /// cache misses there.
    pub fn reserve(&mut self, more: usize) {
        let len = self.words.len() + more;
        assert!(len < ABSENT as usize, "more than four billion distinct words");
        let roomy = if self.is_dense { 0 } else { (4 * len).min(1 << 18) };
        let needed = roomy.max(len + len / 2);
        if needed > self.slots.len() {
            let size = needed.next_power_of_two();
            // Fresh memory is dear, so a small table skips every other size.
            let size = size << u32::from(!self.is_dense && matches!(size.ilog2(), 13 | 15 | 17));
            let mut old = std::mem::replace(&mut self.slots, zeroed(size));
            let growth = size / old.len();
            // The old slots go back to the system piece by piece, as the new ones are first touched.
            while !old.is_empty() {
                let piece = old.len().saturating_sub(1 << 17)..old.len();
                claim(self.slots[piece.start * growth..piece.end * growth].as_flattened_mut());
                for slot in old.drain(piece).filter(|slot| slot[2] != 0) {
                    let mut at = self.home(&slot);
                    while self.slots[at][2] != 0 {
                        at = (at + 1) & (self.slots.len() - 1);
                    }
                    self.slots[at] = slot;
                }
                old.shrink_to_fit();
            }
        }
    }
}

/// Appends a number for each word: the one in its first slot if that is right, or else the one
/// that `settle` gives. A group is settled only after the next has been glanced at, and the one
/// after that prepared, which gives each fetch time to arrive.
#[inline(always)]
fn in_groups<T: Borrow<WordTable>>(
    table: &mut T,
    buffer: &[u8],
    spans: &[Span],
    numbers: &mut Vec<u32>,
    mut settle: impl FnMut(&mut T, Span, (Slot, usize)) -> u32,
) {
    let first = numbers.len();
    memory::resize(numbers, first + spans.len(), 0);
    let numbers = &mut numbers[first..];
    let mut settle =
        |table: &mut T, group: &Group, unsettled, numbers: &mut [u32], first: usize| {
            ones(unsettled)
                .for_each(|at| numbers[first + at] = settle(table, spans[first + at], group[at]));
        };
    if spans.len() <= GROUP {
        // Clearing three groups would take longer than the lookups.
        let group = &mut [([0; 3], 0); GROUP];
        (*table).borrow().prepare(buffer, spans, group);
        let unsettled = (*table).borrow().glance(group, numbers);
        return settle(table, group, unsettled, numbers, 0);
    }
    let (mut groups, mut unsettled) = ([[([0; 3], 0); GROUP]; 3], 0);
    let range =
        |group: usize| (group * GROUP).min(spans.len())..(group * GROUP + GROUP).min(spans.len());
    (*table).borrow().prepare(buffer, &spans[range(0)], &mut groups[0]);
    for group in 0..=spans.len().div_ceil(GROUP) {
        (*table).borrow().prepare(buffer, &spans[range(group + 1)], &mut groups[(group + 1) % 3]);
        let next = (*table).borrow().glance(&groups[group % 3], &mut numbers[range(group)]);
        settle(
            table,
            &groups[(group + 2) % 3],
            unsettled,
            numbers,
            group.saturating_sub(1) * GROUP,
        );
        unsettled = next;
    }
}

#[test]
fn words_of_every_length_are_told_apart() {
    let (mut words, mut expected) = (Batch::default(), Vec::new());
    let mut known = std::collections::HashMap::new();
    for n in 0..200_000usize {
        let mut word = vec![0; n % 41];
        word.get_mut(n / 41 % 43).into_iter().for_each(|byte| *byte = (n / 1763) as u8);
        words.push([&word]);
        let next = known.len() as u32;
        expected.push(*known.entry(word).or_insert(next));
    }
    let mut table = WordTable::default();
    assert!(table.look_up_all(&words).iter().all(|&number| number == ABSENT));
    assert!(table.number_all(&words) == expected && table.look_up_all(&words) == expected);
}
