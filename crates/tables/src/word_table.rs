//! A string interner: a hash table that gives each distinct word a number.
//!
//! The table uses open addressing with linear probing. A word of up to 19 bytes is stored in its
//! slot, so a lookup is three masked loads, a hash and one comparison, and follows no pointer. Words
//! are looked up a group at a time, so that their cache misses overlap.

use crate::Batch;
use crate::hash::{GOLDEN_RATIO, Hasher, folded_multiply};
use lexloom_core::memory::{self, prefault, prefetch, zeroed};
use lexloom_core::threads::{share_out, threads};
use std::borrow::Borrow;
use std::fmt;

pub use crate::batch::Span;

/// The bytes that a buffer should have from the start of its last word on. A word that is nearer to
/// the end is still found, but more slowly.
pub const PADDING: usize = 24;
/// The number of a word that is not in the table.
pub const ABSENT: u32 = u32::MAX;

/// The length of the longest word that is stored in its slot.
const MAX_INLINE_LEN: usize = 19;
/// The number of words that are looked up together. Each has a bit in a `u64`.
const GROUP: usize = 64;

/// A word and its number, as three little-endian integers.
///
/// | bytes | a short word | a longer word |
/// |---|---|---|
/// | 0 to 18 | the word, padded with zeros | its hash, padded with zeros |
/// | 19 | its length plus one | 255 |
/// | 20 to 23 | its number | its number |
///
/// An empty slot is all zeros. A word's *key* is its slot without the number.
type Slot = [u64; 3];

const EMPTY: Slot = [0; 3];
/// The position of byte 19 in the last integer of a slot.
const LEN_SHIFT: u32 = 24;
/// The last integer in the key of a long word.
const LONG: u64 = 0xFF << LEN_SHIFT;
/// A bit of that integer which is set in the key of no short word.
const LONG_BIT: u64 = 0x80 << LEN_SHIFT;

/// For each length, the mask that keeps that many bytes of a slot.
static MASKS: [Slot; MAX_INLINE_LEN + 1] = {
    let mut masks = [EMPTY; MAX_INLINE_LEN + 1];
    let mut len = 1;
    while len <= MAX_INLINE_LEN {
        masks[len] = masks[len - 1];
        masks[len][(len - 1) / 8] |= 0xFF << (8 * ((len - 1) % 8));
        len += 1;
    }
    masks
};

#[inline(always)]
fn number_in(slot: &Slot) -> u32 {
    (slot[2] >> 32) as u32
}

#[inline(always)]
fn is_empty(slot: &Slot) -> bool {
    slot[2] == 0
}

/// This is zero exactly if `slot` has this key.
#[inline(always)]
fn difference(slot: &Slot, key: &Slot) -> u64 {
    (slot[0] ^ key[0]) | (slot[1] ^ key[1]) | u64::from((slot[2] ^ key[2]) as u32)
}

/// A word that is ready to be looked up.
#[derive(Clone, Copy)]
struct Query {
    key: Slot,
    /// The index of the slot where the search starts.
    home: usize,
}

type Group = [Query; GROUP];

const EMPTY_GROUP: Group = [Query { key: EMPTY, home: 0 }; GROUP];

/// The positions of the bits that are set in `mask`, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let position = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(position)
    })
}

/// Up to eight bytes of `word` from `offset` on, as a little-endian integer. It reads nothing
/// outside the word.
#[inline(never)]
fn load_unpadded(word: &[u8], offset: usize) -> u64 {
    word.iter().skip(offset).take(8).rfold(0, |part, &byte| part << 8 | u64::from(byte))
}

#[inline(always)]
fn word_at(buffer: &[u8], (start, end): Span) -> &[u8] {
    &buffer[start as usize..end as usize]
}

/// Numbers words from 0, in the order in which they first appear.
///
/// ```
/// use lexloom_tables::word_table::{ABSENT, WordTable};
///
/// let text = b"to be to go";
/// let mut table = WordTable::default();
/// let mut numbers = Vec::new();
/// table.number(text, &[(0, 2), (3, 5), (6, 8)], &mut numbers);
/// table.look_up(text, &[(9, 11)], &mut numbers);
/// assert_eq!(numbers, [0, 1, 0, ABSENT]);
/// assert_eq!(table.words().get(1), b"be");
/// ```
pub struct WordTable {
    /// Their number is a power of two.
    slots: Vec<Slot>,
    /// All words, by number.
    words: Batch,
    hasher: Hasher,
    /// Whether the table has no more slots than it needs, even while it is small.
    is_dense: bool,
}

impl Default for WordTable {
    fn default() -> Self {
        let slots = vec![EMPTY; 16];
        Self { slots, words: Batch::default(), hasher: Hasher::default(), is_dense: false }
    }
}

// A derived `clone` would abort if memory ran out.
impl Clone for WordTable {
    fn clone(&self) -> Self {
        Self { slots: memory::to_vec(&self.slots), words: self.words.clone(), ..*self }
    }
}

impl fmt::Debug for WordTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WordTable").field("len", &self.words.len()).finish_non_exhaustive()
    }
}

impl WordTable {
    /// A table that has numbered `words`.
    pub fn of(words: &Batch) -> Self {
        let mut table = Self::default();
        table.reserve(words.len());
        table.number_all(words);
        table
    }

    /// An empty table with just enough room for `len` words. It is quicker to fill than the default
    /// one, because it touches less memory, but its lookups have more collisions.
    pub fn dense(len: usize) -> Self {
        let mut table = Self { is_dense: true, ..Self::default() };
        table.reserve(len);
        table
    }

    /// The words, by number.
    pub fn words(&self) -> &Batch {
        &self.words
    }

    /// Drops the table, and returns its words by number.
    pub fn into_words(self) -> Batch {
        self.words
    }

    /// The number of one word.
    pub fn get(&self, word: &[u8]) -> Option<u32> {
        let span = (0, u32::try_from(word.len()).ok()?);
        self.find(word, span, self.query(word, span)).ok()
    }

    /// Appends to `numbers` the number of the word at each of `spans` in `buffer`, or [`ABSENT`].
    pub fn look_up(&self, buffer: &[u8], spans: &[Span], numbers: &mut Vec<u32>) {
        look_up_pipelined(&mut &*self, buffer, spans, numbers, |table, span, query| {
            table.find(buffer, span, query).unwrap_or(ABSENT)
        });
    }

    /// Does as [`Self::look_up`], but adds each new word to the table under the next free number.
    pub fn number(&mut self, buffer: &[u8], spans: &[Span], numbers: &mut Vec<u32>) {
        // Growing moves the slots, so it can happen only between two runs of the pipeline.
        for spans in spans.chunks(16 * GROUP) {
            self.reserve(spans.len());
            look_up_pipelined(self, buffer, spans, numbers, |table, span, query| {
                table.find(buffer, span, query).unwrap_or_else(|empty_slot| {
                    let number = table.words.len() as u32;
                    let [a, b, c] = query.key;
                    table.slots[empty_slot] = [a, b, c | u64::from(number) << 32];
                    table.words.push_span(buffer, span);
                    number
                })
            });
        }
    }

    /// Does as [`Self::number`] for a whole batch, which may be too large for a [`Span`].
    pub fn number_all(&mut self, words: &Batch) -> Vec<u32> {
        let mut numbers = memory::with_capacity(words.len());
        words.for_each_chunk(0..words.len(), |buffer, spans| {
            self.number(buffer, spans, &mut numbers);
        });
        numbers
    }

    /// Does as [`Self::look_up`] for a whole batch, on all threads.
    pub fn look_up_all(&self, words: &Batch) -> Vec<u32> {
        const WORDS_PER_JOB: usize = 1 << 13;
        let mut numbers = zeroed(words.len());
        let jobs = numbers.chunks_mut(WORDS_PER_JOB).zip((0..).step_by(WORDS_PER_JOB));
        // The threads need no state of their own.
        let mut states = vec![(); threads().min(words.len().div_ceil(WORDS_PER_JOB))];
        share_out(jobs, &mut states, |(), (out, first)| {
            let mut found = Vec::with_capacity(out.len());
            words.for_each_chunk(first..first + out.len(), |buffer, spans| {
                self.look_up(buffer, spans, &mut found);
            });
            out.copy_from_slice(&found);
        });
        numbers
    }

    /// Makes room for `additional` more words.
    pub fn reserve(&mut self, additional: usize) {
        let len = self.words.len() + additional;
        assert!(len < ABSENT as usize, "more than four billion distinct words");
        // A large table may be two thirds full. One that fits in the cache is kept a quarter full,
        // because there a collision costs more than the memory does.
        let mut needed = len + len / 2;
        if !self.is_dense {
            needed = needed.max((4 * len).min(1 << 18));
        }
        if needed <= self.slots.len() {
            return;
        }
        let mut size = needed.next_power_of_two();
        // Page faults on new memory are much of the cost of growing, so some sizes are skipped.
        if !self.is_dense && matches!(size.ilog2(), 13 | 15 | 17) {
            size *= 2;
        }
        self.grow_to(size);
    }

    /// Moves the words into `size` new slots. The old ones are freed piece by piece as the new ones
    /// are first touched, so that the two are never in memory in full.
    fn grow_to(&mut self, size: usize) {
        const SLOTS_PER_PIECE: usize = 1 << 17;
        let mut old = std::mem::replace(&mut self.slots, zeroed(size));
        let factor = size / old.len();
        while !old.is_empty() {
            let piece = old.len().saturating_sub(SLOTS_PER_PIECE)..old.len();
            prefault(self.slots[piece.start * factor..piece.end * factor].as_flattened_mut());
            for slot in old.drain(piece).filter(|slot| !is_empty(slot)) {
                let mut index = self.home(&slot);
                while !is_empty(&self.slots[index]) {
                    index = (index + 1) & (self.slots.len() - 1);
                }
                self.slots[index] = slot;
            }
            old.shrink_to_fit();
        }
    }

    #[inline(always)]
    fn query(&self, buffer: &[u8], span: Span) -> Query {
        let key = self.key(buffer, span);
        Query { key, home: self.home(&key) }
    }

    #[inline(always)]
    fn key(&self, buffer: &[u8], span: Span) -> Slot {
        let (start, end) = span;
        let len = (end - start) as usize;
        let len_field = (len as u64 + 1) << LEN_SHIFT;
        match (MASKS.get(len), buffer.get(start as usize..start as usize + PADDING)) {
            (Some(mask), Some(bytes)) => {
                let part =
                    |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]) & mask[index];
                [part(0), part(1), part(2) | len_field]
            }
            (Some(_), None) => {
                let [a, b, c] =
                    [0, 8, 16].map(|offset| load_unpadded(word_at(buffer, span), offset));
                [a, b, c | len_field]
            }
            (None, _) => [self.hash_long_word(word_at(buffer, span)), 0, LONG],
        }
    }

    /// Long words are rare, so this is kept out of the loops.
    #[inline(never)]
    fn hash_long_word(&self, word: &[u8]) -> u64 {
        self.hasher.hash(word)
    }

    /// The slot where the search for `key` starts. It is taken from the top bits of the hash, so
    /// slots lie in the order of their hashes, and growing reads and writes memory sequentially.
    #[inline(always)]
    fn home(&self, key: &Slot) -> usize {
        let [first, second] = self.hasher.seed;
        let mixed = folded_multiply(key[0] ^ first, key[1] ^ second) ^ u64::from(key[2] as u32);
        // This is 64 minus the logarithm of the number of slots.
        let shift = self.slots.len().leading_zeros() + 65 - usize::BITS;
        (mixed.wrapping_mul(GOLDEN_RATIO) >> shift) as usize
    }

    /// The first stage of a lookup: fills `group` with the queries for up to [`GROUP`] words, and
    /// prefetches their home slots.
    #[inline(always)]
    fn prepare(&self, buffer: &[u8], spans: &[Span], group: &mut Group) {
        for (&span, query) in spans.iter().zip(group) {
            *query = self.query(buffer, span);
            // A slot may straddle two cache lines.
            let slot = self.slots.as_ptr().wrapping_add(query.home);
            prefetch(slot);
            prefetch(slot.cast::<u8>().wrapping_add(size_of::<Slot>() - 1));
        }
    }

    /// The second stage: writes the number in each word's home slot, without a branch that depends
    /// on the word. Returns a mask of the words for which that number may be wrong, because the
    /// slot has another key, or because the word is long and only its hash has been compared.
    #[inline(always)]
    fn probe_home_slots(&self, group: &Group, numbers: &mut [u32]) -> u64 {
        let slots = &self.slots[..];
        let mut unresolved = 0;
        // Going backwards lets each word's bit be shifted in at the low end.
        for (number, Query { key, home }) in numbers.iter_mut().zip(group).rev() {
            let slot = &slots[*home];
            *number = number_in(slot);
            unresolved =
                2 * unresolved + u64::from(difference(slot, key) | (key[2] & LONG_BIT) != 0);
        }
        for index in set_bits(unresolved) {
            prefetch(slots.as_ptr().wrapping_add(group[index].home + 2));
        }
        unresolved
    }

    /// The full search: returns the word's number, or else the empty slot where it belongs.
    #[inline(always)]
    fn find(&self, buffer: &[u8], span: Span, query: Query) -> Result<u32, usize> {
        let mut index = query.home;
        loop {
            let slot = &self.slots[index];
            let number = number_in(slot);
            if difference(slot, &query.key) == 0
                && ((span.1 - span.0) as usize <= MAX_INLINE_LEN
                    || self.words.get(number as usize) == word_at(buffer, span))
            {
                return Ok(number);
            }
            if is_empty(slot) {
                return Err(index);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }
}

/// Appends a number for each word: the one in its home slot if that is right, and otherwise the one
/// that `resolve` returns. `table` is a shared or a mutable table, as `resolve` needs it.
///
/// This is a software pipeline of three stages. Each turn prepares one group, probes the one before
/// it, and resolves the one before that, which gives every prefetch a turn to arrive.
#[inline(always)]
fn look_up_pipelined<T: Borrow<WordTable>>(
    table: &mut T,
    buffer: &[u8],
    spans: &[Span],
    numbers: &mut Vec<u32>,
    mut resolve: impl FnMut(&mut T, Span, Query) -> u32,
) {
    let old_len = numbers.len();
    memory::resize(numbers, old_len + spans.len(), 0);
    let numbers = &mut numbers[old_len..];
    let mut resolve_group =
        |table: &mut T, group: &Group, unresolved: u64, numbers: &mut [u32], first: usize| {
            for index in set_bits(unresolved) {
                numbers[first + index] = resolve(table, spans[first + index], group[index]);
            }
        };

    if spans.len() <= GROUP {
        // Initializing three groups would take longer than these few lookups.
        let mut group = EMPTY_GROUP;
        (*table).borrow().prepare(buffer, spans, &mut group);
        let unresolved = (*table).borrow().probe_home_slots(&group, numbers);
        resolve_group(table, &group, unresolved, numbers, 0);
        return;
    }

    // The words of group `n` are in `groups[n % 3]`. A group after the last has no words.
    let mut groups = [EMPTY_GROUP; 3];
    let words_of = |n: usize| (n * GROUP).min(spans.len())..((n + 1) * GROUP).min(spans.len());
    (*table).borrow().prepare(buffer, &spans[words_of(0)], &mut groups[0]);
    let mut previous_unresolved = 0;
    for n in 0..=spans.len().div_ceil(GROUP) {
        (*table).borrow().prepare(buffer, &spans[words_of(n + 1)], &mut groups[(n + 1) % 3]);
        let unresolved =
            (*table).borrow().probe_home_slots(&groups[n % 3], &mut numbers[words_of(n)]);
        let previous = &groups[(n + 2) % 3];
        resolve_group(table, previous, previous_unresolved, numbers, n.saturating_sub(1) * GROUP);
        previous_unresolved = unresolved;
    }
}

#[test]
fn words_of_every_length_are_told_apart() {
    let (mut words, mut expected) = (Batch::default(), Vec::new());
    let mut known = std::collections::HashMap::new();
    for n in 0..200_000usize {
        let mut word = vec![0; n % 41];
        if let Some(byte) = word.get_mut(n / 41 % 43) {
            *byte = (n / 1763) as u8;
        }
        words.push([&word]);
        let next = known.len() as u32;
        expected.push(*known.entry(word).or_insert(next));
    }
    let mut table = WordTable::default();
    assert!(table.look_up_all(&words).iter().all(|&number| number == ABSENT));
    assert!(table.number_all(&words) == expected && table.look_up_all(&words) == expected);
}
