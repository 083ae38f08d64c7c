//! A filter that says, from a word's hash, that no key goes on past that word.
//!
//! It lets a text be matched by the hash index alone. Lexicons that never meet a text do not pay
//! for it: it is built once matching without it has cost as much, and from then on kept up to date.

use super::Ends;
use crate::Lexicon;
use lexloom_core::hash::{Hasher, shared_len};
use lexloom_core::{Result, Text};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Filter {
    ends: Ends,
    /// A Bloom filter of the keys' proper prefixes that stop where a match may end.
    words: Box<[u64]>,
    /// How many more prefixes it can take and still be of use.
    room: usize,
    /// Whether a key may start with this unit; 128 stands for all beyond ASCII.
    firsts: [bool; 129],
}

impl Filter {
    /// The longest prefixes that it holds, in bytes.
    pub const REACH: usize = 48;

    fn new(lexicon: &Lexicon, ends: Ends) -> Result<Self> {
        let hasher = &lexicon.storage()?.hasher;
        let (mut hashes, mut firsts, mut last) = (Vec::new(), [false; 129], &b""[..]);
        for entry in lexicon.iter() {
            let key = entry?.0;
            // Whether a prefix stops at an end depends on the next character too.
            let known = shared_len(std::mem::replace(&mut last, key), key).saturating_sub(4);
            key.first().into_iter().for_each(|&first| firsts[usize::from(first.min(128))] = true);
            hashes.extend(Self::prefixes(key, known, ends).map(|prefix| hasher.hash(prefix)));
        }
        let words = vec![0; (hashes.len() / 2).next_power_of_two().max(64)].into_boxed_slice();
        let mut filter = Self { ends, room: 8 * words.len(), words, firsts };
        hashes.into_iter().for_each(|hash| filter.set(hash));
        Ok(filter)
    }

    fn prefixes(key: &[u8], from: usize, ends: Ends) -> impl Iterator<Item = &[u8]> {
        let lens = from.max(1)..key.len().min(Self::REACH + 1);
        lens.filter(move |&len| ends != Ends::Words || ends.allows(Text::Utf8(key), len))
            .map(|len| &key[..len])
    }

    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        (
            (hash >> 32) as usize & (self.words.len() - 1),
            1 << (hash >> 20 & 63) | 1 << (hash >> 26 & 63),
        )
    }

    fn set(&mut self, hash: u64) {
        let (word, bits) = self.place(hash);
        self.room = self.room.saturating_sub(usize::from(self.words[word] & bits != bits));
        self.words[word] |= bits;
    }

    /// Whether some key may go on past the prefix with this hash and length.
    #[inline(always)]
    pub fn may_go_on(&self, hash: u64, len: usize) -> bool {
        let (word, bits) = self.place(hash);
        (self.words[word] & bits == bits) | (len > Self::REACH)
    }

    #[inline(always)]
    pub fn may_start(&self, unit: u32) -> bool {
        self.firsts[unit.min(128) as usize]
    }
}

/// The filters for whole words and for any end.
#[derive(Default)]
pub struct Prefixes {
    filters: [OnceLock<Filter>; 2],
    /// Searches of the tree that a filter would have spared.
    searches: AtomicUsize,
}

impl Prefixes {
    /// Notes a new key. Removed keys stay, which costs only time, until the filter fills up.
    #[inline]
    pub fn add(&mut self, hasher: &Hasher, key: &[u8]) {
        for cell in &mut self.filters {
            let Some(filter) = cell.get_mut() else { continue };
            key.first()
                .into_iter()
                .for_each(|&first| filter.firsts[usize::from(first.min(128))] = true);
            Filter::prefixes(key, 0, filter.ends)
                .for_each(|prefix| filter.set(hasher.hash(prefix)));
            if filter.room == 0 {
                (*cell, self.searches) = Default::default();
            }
        }
    }

    /// The filter, if it is built or has been earned by `searches` more searches.
    #[inline]
    pub fn filter<'a>(
        &'a self,
        lexicon: &Lexicon,
        ends: Ends,
        searches: usize,
    ) -> Result<Option<&'a Filter>> {
        let cell = &self.filters[usize::from(ends == Ends::Words)];
        if cell.get().is_none()
            && self.searches.fetch_add(searches, Relaxed) + searches > lexicon.len() / 4
        {
            _ = cell.set(Filter::new(lexicon, ends)?);
        }
        Ok(cell.get())
    }
}
