//! One thread's memory of the tokens of words.

use crate::models::{Output, Words};
use fearless_simd::dispatch;
use lexloom_core::Result;
use lexloom_core::memory::{self, prefetch};
use lexloom_core::vectors::best_level;
use lexloom_tables::words::{Span, WordTable};
use std::ops::Range;

/// A cache that has passed either of these starts again.
const MOST_WORDS: usize = 330_000;
const MOST_BYTES: usize = 20 << 20;
/// The ids that are copied at once.
const STRIDE: usize = 16;

pub struct Cache {
    table: WordTable,
    /// By the number of a word, where its tokens start; and then where the last one's end.
    bounds: Vec<u32>,
    pub known: Known,
    /// For each of the words last looked up: its number, and where its tokens lie in `known`.
    numbers: Vec<u32>,
    pub found: Vec<Span>,
    fresh: Vec<Span>,
}

/// The tokens of all words, end to end.
#[derive(Default)]
pub struct Known {
    pub ids: Vec<u32>,
    /// In a cache for details: the bytes of its word that each token stands for, and by index the
    /// tokens that are not spelt as in the vocabulary.
    pub spans: Vec<Span>,
    pub spellings: Vec<(usize, Box<str>)>,
}

impl Default for Cache {
    fn default() -> Self {
        let known = Known { ids: vec![0; STRIDE], ..Known::default() };
        Self {
            table: WordTable::default(),
            bounds: vec![0],
            known,
            numbers: Vec::new(),
            found: Vec::new(),
            fresh: Vec::new(),
        }
    }
}

impl Cache {
    /// Numbers `words`, and has `learn` give the tokens of those that are new.
    #[inline]
    pub fn look_up(
        &mut self,
        words: Words,
        has_details: bool,
        learn: impl FnOnce(Words, &mut Output, &mut Vec<(usize, Box<str>)>) -> Result<()>,
    ) -> Result<()> {
        let old = self.table.words().len();
        self.numbers.clear();
        self.table.number(words.text, words.spans, &mut self.numbers);
        let (text, bounds) = self.table.words().parts();
        if bounds.len() > old + 1 {
            self.fresh.clear();
            self.fresh
                .extend(bounds[old..].windows(2).map(|pair| (pair[0] as u32, pair[1] as u32)));
            let Known { ids, spans, spellings } = &mut self.known;
            ids.truncate(ids.len() - STRIDE);
            let mut out =
                Output { ids, ends: &mut self.bounds, spans: has_details.then_some(spans) };
            let learnt = learn(Words { text, spans: &self.fresh }, &mut out, spellings);
            memory::extend_from_slice(ids, &[0; STRIDE]);
            learnt.inspect_err(|_| *self = Self::default())?;
        }
        let (bounds, ids) = (&self.bounds[..], self.known.ids.as_ptr());
        self.found.clear();
        memory::extend(
            &mut self.found,
            self.numbers.iter().map(|&number| {
                let (start, end) = (bounds[number as usize], bounds[number as usize + 1]);
                prefetch(ids.wrapping_add(start as usize));
                (start, end)
            }),
        );
        Ok(())
    }

    /// Forgets everything if it holds too much.
    #[inline]
    pub fn keep_small(&mut self) {
        let (words, Known { ids, spans, spellings }) = (self.table.words(), &self.known);
        let bytes =
            words.size() + size_of_val(&ids[..]) + size_of_val(&spans[..]) + 64 * spellings.len();
        if words.len() > MOST_WORDS || bytes > MOST_BYTES {
            *self = Self::default();
        }
    }

    /// Appends the ids of some of the words last looked up.
    #[inline]
    pub fn push_ids(&self, words: Range<usize>, out: &mut Vec<u32>) {
        let (found, start) = (&self.found[words], out.len());
        let end = start + found.iter().map(|&(start, end)| end - start).sum::<u32>() as usize;
        memory::resize(out, end + STRIDE, 0);
        let (known, cells, mut at) = (&self.known.ids[..], &mut out[start..], 0);
        dispatch!(best_level(), _ => for &(start, end) in found {
            let (mut from, mut to) = (start as usize, at);
            at += (end - start) as usize;
            while { cells[to..][..STRIDE].copy_from_slice(&known[from..][..STRIDE]); to + STRIDE < at } {
                (from, to) = (from + STRIDE, to + STRIDE);
            }
        });
        out.truncate(end);
    }
}
