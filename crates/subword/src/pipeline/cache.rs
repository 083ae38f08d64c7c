//! One thread's cache, from words to their tokens.

use crate::models::{Output, Words};
use crate::tokens::Spelling;
use fearless_simd::dispatch;
use lexloom_core::Result;
use lexloom_core::memory::{self, prefetch};
use lexloom_core::simd::best_level;
use lexloom_tables::word_table::{Span, WordTable};
use std::ops::Range;

/// A cache that has passed either of these limits is emptied.
const MAX_WORDS: usize = 330_000;
const MAX_BYTES: usize = 20 << 20;
/// How many ids are copied at once. A copy of a fixed size needs no branch on a word's length.
const STRIDE: usize = 16;

pub struct Cache {
    /// Gives each distinct word the next number.
    table: WordTable,
    /// Word `n` has the tokens from `bounds[n]` up to `bounds[n + 1]`.
    bounds: Vec<u32>,
    pub tokens: CachedTokens,
    /// The number of each word of the last lookup.
    numbers: Vec<u32>,
    /// Where the tokens of each word of the last lookup lie in `tokens`.
    pub found: Vec<Span>,
    /// Where the words that the last lookup added lie in the table's text.
    new_words: Vec<Span>,
}

/// The tokens of all cached words, end to end.
#[derive(Default)]
pub struct CachedTokens {
    /// These are followed by [`STRIDE`] zeros, so that a copy may start at any id.
    pub ids: Vec<u32>,
    /// The bytes of its word that each token stands for. Only a cache for details has these.
    pub spans: Vec<Span>,
    /// Only a cache for details has these.
    pub spellings: Vec<Spelling>,
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            table: WordTable::default(),
            bounds: vec![0],
            tokens: CachedTokens { ids: vec![0; STRIDE], ..CachedTokens::default() },
            numbers: Vec::new(),
            found: Vec::new(),
            new_words: Vec::new(),
        }
    }
}

impl Cache {
    /// Finds the tokens of each of `words`. If some are new, `encode` is called once with them all.
    #[inline]
    pub fn look_up(
        &mut self,
        words: Words,
        with_details: bool,
        encode: impl FnOnce(Words, &mut Output, &mut Vec<Spelling>) -> Result<()>,
    ) -> Result<()> {
        let known_words = self.table.words().len();
        self.numbers.clear();
        self.table.number(words.text, words.spans, &mut self.numbers);
        let (text, word_bounds) = self.table.words().parts();
        if word_bounds.len() > known_words + 1 {
            let pairs = word_bounds[known_words..].windows(2);
            self.new_words.clear();
            self.new_words.extend(pairs.map(|pair| (pair[0] as u32, pair[1] as u32)));
            let CachedTokens { ids, spans, spellings } = &mut self.tokens;
            ids.truncate(ids.len() - STRIDE);
            let mut out =
                Output { ids, ends: &mut self.bounds, spans: with_details.then_some(spans) };
            let words = Words { text, spans: &self.new_words };
            if let Err(error) = encode(words, &mut out, spellings) {
                // The table has words whose tokens are missing.
                *self = Self::default();
                return Err(error);
            }
            memory::extend_from_slice(ids, &[0; STRIDE]);
        }
        let bounds = &self.bounds[..];
        let ids = self.tokens.ids.as_ptr();
        let tokens_of = |&number: &u32| {
            let (start, end) = (bounds[number as usize], bounds[number as usize + 1]);
            prefetch(ids.wrapping_add(start as usize));
            (start, end)
        };
        self.found.clear();
        memory::extend(&mut self.found, self.numbers.iter().map(tokens_of));
        Ok(())
    }

    #[inline]
    pub fn clear_if_full(&mut self) {
        let words = self.table.words();
        let CachedTokens { ids, spans, spellings } = &self.tokens;
        let bytes =
            words.size() + size_of_val(&ids[..]) + size_of_val(&spans[..]) + 64 * spellings.len();
        if words.len() > MAX_WORDS || bytes > MAX_BYTES {
            *self = Self::default();
        }
    }

    /// Appends the ids of some words of the last lookup.
    #[inline]
    pub fn push_ids(&self, words: Range<usize>, out: &mut Vec<u32>) {
        let found = &self.found[words];
        let first = out.len();
        let count = found.iter().map(|&(start, end)| end - start).sum::<u32>() as usize;
        // Each copy may write past its word's ids. The next word overwrites the excess.
        memory::resize(out, first + count + STRIDE, 0);
        let (source, target) = (&self.tokens.ids[..], &mut out[first..]);
        let mut written = 0;
        dispatch!(best_level(), _ => for &(start, end) in found {
            let (mut from, mut to) = (start as usize, written);
            written += (end - start) as usize;
            loop {
                target[to..][..STRIDE].copy_from_slice(&source[from..][..STRIDE]);
                if to + STRIDE >= written {
                    break;
                }
                from += STRIDE;
                to += STRIDE;
            }
        });
        out.truncate(first + count);
    }
}
