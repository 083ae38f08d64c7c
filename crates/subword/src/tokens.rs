//! The tokens of some texts, before they are truncated or given special tokens.

use lexloom_core::memory::{self, reserve};
use std::ops::Range;

/// The word id of a token that belongs to no word, such as a special token or padding.
pub const NO_WORD: u32 = u32::MAX;

/// The tokens of all texts, end to end. The last three fields are the *details*, and are empty
/// unless a call asked for them.
#[derive(Default)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// Where each text's tokens end.
    pub ends: Vec<usize>,
    /// Where each token starts and ends, in the units of its text.
    pub offsets: Vec<[u32; 2]>,
    /// The number of each token's word in its text.
    pub words: Vec<u32>,
    /// These are sorted by index.
    pub spellings: Vec<Spelling>,
}

/// The text of a token that is not shown as the vocabulary spells it. An added token shows the
/// white space that it took in, and a Unigram model's unknown token shows the text that it stands
/// for.
#[derive(Clone)]
pub struct Spelling {
    /// The token's index.
    pub index: usize,
    pub text: Box<str>,
}

/// The spellings of the tokens whose indices are in `tokens`.
pub fn spellings_in(spellings: &[Spelling], tokens: Range<usize>) -> &[Spelling] {
    let start = spellings.partition_point(|spelling| spelling.index < tokens.start);
    let end = spellings.partition_point(|spelling| spelling.index < tokens.end);
    &spellings[start..end]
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
    pub fn reserve(&mut self, tokens: usize, with_details: bool) {
        reserve(&mut self.ids, tokens);
        if with_details {
            reserve(&mut self.offsets, tokens);
            reserve(&mut self.words, tokens);
        }
    }

    /// Where the tokens of a text start. For the index after the last text, that is where all end.
    #[inline]
    pub fn start(&self, text: usize) -> usize {
        text.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    pub fn append(&mut self, other: &Self) {
        let base = self.ids.len();
        memory::extend(&mut self.ends, other.ends.iter().map(|end| base + end));
        for Spelling { index, text } in &other.spellings {
            memory::push(&mut self.spellings, Spelling { index: base + index, text: text.clone() });
        }
        extend(&mut self.ids, &other.ids);
        extend(&mut self.offsets, &other.offsets);
        extend(&mut self.words, &other.words);
    }

    /// A copy of the tokens of some texts.
    pub fn of_texts(&self, texts: Range<usize>) -> Self {
        let tokens = self.start(texts.start)..self.start(texts.end);
        let moved = |spelling: &Spelling| Spelling {
            index: spelling.index - tokens.start,
            text: spelling.text.clone(),
        };
        Self {
            ids: memory::to_vec(&self.ids[tokens.clone()]),
            ends: self.ends[texts].iter().map(|end| end - tokens.start).collect(),
            offsets: memory::to_vec(self.offsets.get(tokens.clone()).unwrap_or_default()),
            words: memory::to_vec(self.words.get(tokens.clone()).unwrap_or_default()),
            spellings: spellings_in(&self.spellings, tokens.clone()).iter().map(moved).collect(),
        }
    }

    /// Makes each of `texts` one word, numbered from 0, as the words of a pre-tokenized sequence
    /// are.
    pub fn number_as_words(&mut self, texts: Range<usize>) {
        for (text, word) in texts.zip(0..) {
            let tokens = self.start(text)..self.ends[text];
            self.words[tokens].fill(word);
        }
    }
}

#[inline]
pub fn extend<T: Copy>(buffer: &mut Vec<T>, items: &[T]) {
    reserve(buffer, items.len());
    buffer.extend_from_slice(items);
}

/// How many tokens to reserve room for, given the length of the text. The guess is generous,
/// because memory that is never touched costs nothing, while growing a buffer costs a copy. It is
/// capped, because the system may refuse to promise more.
pub fn likely_tokens(units: usize) -> usize {
    (units / 2).min(1 << 24)
}
