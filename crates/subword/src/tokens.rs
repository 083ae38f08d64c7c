//! The tokens of some texts, before they are truncated or given special tokens.

use lexloom_core::memory::{self, reserve};
use std::ops::Range;

/// The word of a token that belongs to none.
pub const NO_WORD: u32 = u32::MAX;

#[derive(Default)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// Where each text's tokens end.
    pub ends: Vec<usize>,
    /// These three are empty unless details are wanted. Offsets count the units of the text.
    pub offsets: Vec<[u32; 2]>,
    pub words: Vec<u32>,
    /// By index, the tokens that are not spelt as in the vocabulary.
    pub spellings: Vec<(usize, Box<str>)>,
}

impl Tokens {
    pub const EMPTY: Self = Self {
        ids: Vec::new(),
        ends: Vec::new(),
        offsets: Vec::new(),
        words: Vec::new(),
        spellings: Vec::new(),
    };

    pub fn clear(&mut self) {
        self.ids.clear();
        self.ends.clear();
        self.offsets.clear();
        self.words.clear();
        self.spellings.clear();
    }

    #[inline]
    pub fn reserve(&mut self, tokens: usize, has_details: bool) {
        reserve(&mut self.ids, tokens);
        if has_details {
            reserve(&mut self.offsets, tokens);
            reserve(&mut self.words, tokens);
        }
    }

    /// Where the tokens of a text start.
    #[inline]
    pub fn start(&self, text: usize) -> usize {
        text.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    pub fn append(&mut self, other: &Self) {
        let base = self.ids.len();
        memory::extend(&mut self.ends, other.ends.iter().map(|end| base + end));
        memory::extend(
            &mut self.spellings,
            other.spellings.iter().map(|(index, text)| (base + index, text.clone())),
        );
        extend(&mut self.ids, &other.ids);
        extend(&mut self.offsets, &other.offsets);
        extend(&mut self.words, &other.words);
    }

    /// A copy of the tokens of some texts.
    pub fn of_texts(&self, texts: Range<usize>) -> Self {
        let tokens = self.start(texts.start)..self.start(texts.end);
        let spellings = self.spellings_in(tokens.clone()).iter();
        Self {
            ids: memory::to_vec(&self.ids[tokens.clone()]),
            ends: self.ends[texts].iter().map(|end| end - tokens.start).collect(),
            offsets: memory::to_vec(self.offsets.get(tokens.clone()).unwrap_or_default()),
            words: memory::to_vec(self.words.get(tokens.clone()).unwrap_or_default()),
            spellings: spellings
                .map(|(index, text)| (index - tokens.start, text.clone()))
                .collect(),
        }
    }

    pub fn spellings_in(&self, range: Range<usize>) -> &[(usize, Box<str>)] {
        let [start, end] = [range.start, range.end]
            .map(|at| self.spellings.partition_point(|&(index, _)| index < at));
        &self.spellings[start..end]
    }
}

#[inline]
pub fn extend<T: Copy>(buffer: &mut Vec<T>, items: &[T]) {
    reserve(buffer, items.len());
    buffer.extend_from_slice(items);
}

/// The room to start with for so many units of text. What is never touched costs nothing, up to
/// what the system will promise, and growing costs a copy.
pub fn likely_tokens(units: usize) -> usize {
    (units / 2).min(1 << 24)
}
