//! A Bloom filter of the keys' proper prefixes.
//!
//! A search that has looked a word up in the hash index must still ask whether a longer key starts
//! with that word. The filter nearly always answers "no" from the hash that is already known, which
//! spares a descent of the tree.
//!
//! The filter is built incrementally: each search that had to do without it adds a number of keys
//! that is proportional to its own cost. Once it is complete, insertions keep it up to date.

use crate::boundaries::Boundaries;
use crate::storage::{Entries, Store};
use lexloom_core::{Result, Text, memory};
use lexloom_tables::hash::{Hasher, common_prefix_len};
use std::sync::{Mutex, OnceLock};

/// The size of a new filter, in 64-bit words.
const INITIAL_WORDS: usize = 64;
/// With more prefixes than this for each word, a filter gives too many false positives.
const PREFIXES_PER_WORD: usize = 6;
/// The keys that can be added to a filter in about the time of one search of the tree.
const KEYS_PER_SEARCH: usize = 4;
/// Adding fewer keys than this at a time would not repay the seek to the first of them.
const MIN_KEYS_PER_STEP: usize = 64;
/// The most bytes in a character of UTF-8.
const MAX_CHAR_LEN: usize = 4;

pub struct PrefixFilter {
    /// Only prefixes that end at one of these are in the filter.
    boundaries: Boundaries,
    /// Each prefix sets two bits of one word. The number of words is a power of two.
    words: Box<[u64]>,
    /// The number of prefixes that can be added before the filter must be rebuilt.
    capacity_left: usize,
    /// Whether some key starts with each ASCII character. Index 128 stands for all others.
    first_units: [bool; 129],
}

impl PrefixFilter {
    /// The length of the longest prefixes in the filter, in bytes.
    pub const MAX_PREFIX_LEN: usize = 48;

    fn new(boundaries: Boundaries, words: usize) -> Self {
        Self {
            boundaries,
            words: memory::zeroed(words).into(),
            capacity_left: PREFIXES_PER_WORD * words,
            first_units: [false; _],
        }
    }

    fn clear(&mut self) {
        self.words.fill(0);
        self.capacity_left = PREFIXES_PER_WORD * self.words.len();
        self.first_units = [false; _];
    }

    fn is_full(&self) -> bool {
        self.capacity_left == 0
    }

    /// Adds the proper prefixes of `key` that have at least `min_len` bytes.
    #[inline]
    fn add_key(&mut self, hasher: &Hasher, key: &[u8], min_len: usize) {
        if let Some(&first) = key.first() {
            self.first_units[usize::from(first.min(128))] = true;
        }
        let takes_all = self.boundaries != Boundaries::Words;
        for len in min_len.max(1)..key.len().min(Self::MAX_PREFIX_LEN + 1) {
            if takes_all || Boundaries::Words.allow(Text::Utf8(key), len) {
                self.insert(hasher.hash(&key[..len]));
            }
        }
    }

    /// The index of the word for `hash`, and its bits in that word.
    #[inline(always)]
    fn locate(&self, hash: u64) -> (usize, u64) {
        let word = (hash >> 32) as usize & (self.words.len() - 1);
        let bits = 1 << (hash >> 20 & 63) | 1 << (hash >> 26 & 63);
        (word, bits)
    }

    fn insert(&mut self, hash: u64) {
        let (word, bits) = self.locate(hash);
        let is_new = self.words[word] & bits != bits;
        self.capacity_left = self.capacity_left.saturating_sub(usize::from(is_new));
        self.words[word] |= bits;
    }

    /// Whether the string with this hash and length may be a proper prefix of some key.
    #[inline(always)]
    pub fn may_be_prefix(&self, hash: u64, len: usize) -> bool {
        let (word, bits) = self.locate(hash);
        (self.words[word] & bits == bits) | (len > Self::MAX_PREFIX_LEN)
    }

    /// Whether some key may start with this code unit.
    #[inline(always)]
    pub fn may_start_with(&self, unit: u32) -> bool {
        self.first_units[unit.min(128) as usize]
    }
}

/// An incomplete filter. It has the keys below `next_key`, and all that were inserted since it was
/// started.
struct Builder {
    filter: PrefixFilter,
    next_key: Vec<u8>,
    /// The number of keys that the searches so far have paid for, and that are not yet added.
    budget: usize,
}

impl Builder {
    fn new(filter: PrefixFilter) -> Self {
        Self { filter, next_key: Vec::new(), budget: 0 }
    }

    /// Adds as many keys as the budget allows, and returns whether the filter is then complete.
    fn spend_budget(&mut self, store: &Store) -> Result<bool> {
        let mut entries = Entries::in_range(store, &self.next_key, None);
        let mut previous_key: &[u8] = b"";
        while let Some((key, _)) = entries.next().transpose()? {
            if self.budget == 0 {
                self.next_key = key.into();
                return Ok(false);
            }
            self.budget -= 1;
            // The prefixes that this key shares with the previous one are already in the filter,
            // except near the end: whether a prefix ends at a boundary depends on the character
            // after it.
            let min_len = common_prefix_len(previous_key, key).saturating_sub(MAX_CHAR_LEN);
            self.filter.add_key(&store.hasher, key, min_len);
            previous_key = key;

            if self.filter.is_full() {
                self.filter =
                    PrefixFilter::new(self.filter.boundaries, 4 * self.filter.words.len());
                entries = Entries::in_range(store, b"", None);
                previous_key = b"";
            }
        }
        Ok(true)
    }
}

/// A filter that is complete, or being built, or not yet asked for.
#[derive(Default)]
struct LazyFilter {
    complete: OnceLock<PrefixFilter>,
    builder: Mutex<Option<Builder>>,
}

impl LazyFilter {
    #[inline]
    fn add_key(&mut self, hasher: &Hasher, key: &[u8]) {
        let Ok(builder) = self.builder.get_mut() else { return };
        if let Some(builder) = builder {
            builder.filter.add_key(hasher, key, 0);
        }
        let Some(filter) = self.complete.get_mut() else { return };
        filter.add_key(hasher, key, 0);
        if filter.is_full()
            && let Some(mut filter) = self.complete.take()
        {
            filter.clear();
            *builder = Some(Builder::new(filter));
        }
    }
}

/// A lexicon's filters.
#[derive(Default)]
pub struct PrefixFilters {
    whole_words: LazyFilter,
    anywhere: LazyFilter,
}

impl PrefixFilters {
    /// Records a new key. A removed key is not recorded: its prefixes only cause false positives,
    /// until the filter is full and is rebuilt.
    #[inline]
    pub fn add_key(&mut self, hasher: &Hasher, key: &[u8]) {
        self.whole_words.add_key(hasher, key);
        self.anywhere.add_key(hasher, key);
    }

    /// The filter for `boundaries`, if it is complete or can be completed for the cost of
    /// `searches` searches. `store` has `key_count` keys.
    #[inline]
    pub fn get(
        &self,
        store: &Store,
        key_count: usize,
        boundaries: Boundaries,
        searches: usize,
    ) -> Result<Option<&PrefixFilter>> {
        let lazy = if boundaries == Boundaries::Words { &self.whole_words } else { &self.anywhere };
        // If another thread is building the filter, this search does without it.
        if lazy.complete.get().is_none()
            && let Ok(mut slot) = lazy.builder.try_lock()
        {
            let builder = slot
                .get_or_insert_with(|| Builder::new(PrefixFilter::new(boundaries, INITIAL_WORDS)));
            builder.budget += KEYS_PER_SEARCH * searches;
            if builder.budget >= key_count.min(MIN_KEYS_PER_STEP)
                && builder.spend_budget(store)?
                && let Some(builder) = slot.take()
            {
                _ = lazy.complete.set(builder.filter);
            }
        }
        Ok(lazy.complete.get())
    }
}
