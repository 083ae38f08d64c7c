//! A filter that says, from a word's hash, that no key goes on past that word.
//!
//! It lets a text be matched by the hash index alone. Lexicons that never meet a text do not pay
//! for it, and no query pays for all of it: each that had to do without adds as many keys as its
//! own time is worth. Once whole, it is kept up to date.

use super::Ends;
use crate::Lexicon;
use lexloom_core::{Result, Text, memory};
use lexloom_tables::hash::{Hasher, shared_len};
use std::sync::{Mutex, OnceLock};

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
    const PREFIXES_PER_WORD: usize = 6;

    fn new(ends: Ends, words: usize) -> Self {
        Self {
            ends,
            room: Self::PREFIXES_PER_WORD * words,
            words: memory::zeroed(words).into(),
            firsts: [false; _],
        }
    }

    /// An empty filter in the same memory.
    fn emptied(mut self) -> Self {
        self.words.fill(0);
        Self { room: Self::PREFIXES_PER_WORD * self.words.len(), firsts: [false; _], ..self }
    }

    /// Notes `key`, of which the prefixes below `known` bytes have been noted already.
    #[inline]
    fn add(&mut self, hasher: &Hasher, key: &[u8], known: usize) {
        key.first().into_iter().for_each(|&first| self.firsts[usize::from(first.min(128))] = true);
        Self::prefixes(key, known, self.ends).for_each(|prefix| self.set(hasher.hash(prefix)));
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

/// A filter that holds the keys below `next`, and all that were added since it was begun.
struct Draft {
    filter: Filter,
    next: Vec<u8>,
    /// How many more keys the queries so far have paid for.
    credit: usize,
}

impl Draft {
    fn new(filter: Filter) -> Self {
        Self { filter, next: Vec::new(), credit: 0 }
    }

    /// Spends its credit, and says whether that made the filter whole.
    fn go_on(&mut self, lexicon: &Lexicon) -> Result<bool> {
        let hasher = &lexicon.storage()?.hasher;
        let (mut entries, mut last) = (lexicon.range(&self.next, None::<&str>), &b""[..]);
        while let Some((key, _)) = entries.next().transpose()? {
            if self.credit == 0 {
                self.next = key.into();
                return Ok(false);
            }
            self.credit -= 1;
            // Whether a prefix stops at an end depends on the next character too.
            self.filter.add(
                hasher,
                key,
                shared_len(std::mem::replace(&mut last, key), key).saturating_sub(4),
            );
            if self.filter.room == 0 {
                self.filter = Filter::new(self.filter.ends, 4 * self.filter.words.len());
                (entries, last) = (lexicon.iter(), b"");
            }
        }
        Ok(true)
    }
}

/// For whole words and for any end: the filter if it is whole, and else its draft.
#[derive(Default)]
pub struct Prefixes([(OnceLock<Filter>, Mutex<Option<Draft>>); 2]);

impl Prefixes {
    /// Keys that a draft takes in about the time of one search of the tree.
    const KEYS_A_SEARCH: usize = 4;

    /// Notes a new key. Removed keys stay, which costs only time, until the filter fills up.
    #[inline]
    pub fn add(&mut self, hasher: &Hasher, key: &[u8]) {
        for (whole, draft) in &mut self.0 {
            let Ok(draft) = draft.get_mut() else { continue };
            draft.iter_mut().for_each(|draft| draft.filter.add(hasher, key, 0));
            let Some(filter) = whole.get_mut() else { continue };
            filter.add(hasher, key, 0);
            if filter.room == 0 {
                *draft = whole.take().map(|full| Draft::new(full.emptied()));
            }
        }
    }

    /// The filter, if it is whole, or becomes so for the price of `searches` searches.
    #[inline]
    pub fn filter<'a>(
        &'a self,
        lexicon: &Lexicon,
        ends: Ends,
        searches: usize,
    ) -> Result<Option<&'a Filter>> {
        let (whole, draft) = &self.0[usize::from(ends == Ends::Words)];
        if whole.get().is_none()
            && let Ok(mut slot) = draft.try_lock()
        {
            let draft = slot.get_or_insert_with(|| Draft::new(Filter::new(ends, 64)));
            draft.credit += Self::KEYS_A_SEARCH * searches;
            if draft.credit >= lexicon.len().min(64) && draft.go_on(lexicon)? {
                slot.take().into_iter().for_each(|draft| _ = whole.set(draft.filter));
            }
        }
        Ok(whole.get())
    }
}
