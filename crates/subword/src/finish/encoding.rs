//! All that is known of one input's tokens.

use crate::NO_WORD;
use lexloom_core::memory;
use std::collections::BTreeMap;
use std::ops::Range;

/// The tokens of a text or a pair, field by field.
#[derive(Debug, Default)]
pub struct Encoding {
    /// The id of each token.
    pub ids: Vec<u32>,
    /// Its type id.
    pub type_ids: Vec<u32>,
    /// Where it starts and ends in its text, in the units of that text.
    pub offsets: Vec<[u32; 2]>,
    /// The word that it belongs to, or [`NO_WORD`].
    pub word_ids: Vec<u32>,
    /// 0 for padding, and otherwise 1.
    pub attention_mask: Vec<u32>,
    /// 1 for padding and for what the post-processor put in, and otherwise 0.
    pub special_tokens_mask: Vec<u32>,
    /// The number that it stands for, or NaN. Empty unless the tokenizer has a token for numbers.
    pub values: Vec<f64>,
    /// What truncation cut off.
    pub overflowing: Vec<Encoding>,
    /// The tokens of each sequence. If there are none, all tokens are the first's.
    pub sequences: BTreeMap<usize, Range<usize>>,
    pub(super) token_text: String,
    pub(super) token_ends: Vec<usize>,
}

impl Clone for Encoding {
    fn clone(&self) -> Self {
        let all = self.slice(0..self.ids.len());
        Self {
            overflowing: memory::to_vec(&self.overflowing),
            sequences: self.sequences.clone(),
            ..all
        }
    }
}

impl Encoding {
    /// The text of each token.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut start = 0;
        self.token_ends
            .iter()
            .map(move |&end| &self.token_text[std::mem::replace(&mut start, end)..end])
    }

    /// Adds to what [`Self::tokens`] gives.
    pub fn push_token(&mut self, token: &str) {
        memory::push_str(&mut self.token_text, token);
        memory::push(&mut self.token_ends, self.token_text.len());
    }

    /// The number of sequences.
    pub fn n_sequences(&self) -> usize {
        self.sequences.len().max(1)
    }

    fn sequence(&self, sequence: usize) -> Range<usize> {
        self.sequences.get(&sequence).cloned().unwrap_or(0..self.ids.len())
    }

    /// The sequence of each token, if it has one.
    pub fn sequence_ids(&self) -> Vec<Option<usize>> {
        let mut ids = memory::filled(None, self.ids.len());
        for sequence in 0..self.n_sequences() {
            ids.get_mut(self.sequence(sequence)).unwrap_or_default().fill(Some(sequence));
        }
        ids
    }

    /// The sequence that a token belongs to.
    pub fn token_to_sequence(&self, token: usize) -> Option<usize> {
        let owner =
            self.sequences.iter().find(|(_, tokens)| tokens.contains(&token)).map(|(&id, _)| id);
        owner.or((self.sequences.is_empty() && token <= self.ids.len()).then_some(0))
    }

    /// The offsets of a token that belongs to a sequence.
    pub fn token_to_chars(&self, token: usize) -> Option<[u32; 2]> {
        self.token_to_sequence(token).and(self.offsets.get(token).copied())
    }

    /// The word of a token.
    pub fn token_to_word(&self, token: usize) -> Option<u32> {
        self.token_to_sequence(token)
            .and(self.word_ids.get(token).copied().filter(|&word| word != NO_WORD))
    }

    /// The tokens of a word.
    pub fn word_to_tokens(&self, word: u32, sequence: usize) -> Option<Range<usize>> {
        let word_of =
            |token: &usize| self.word_ids.get(*token).copied().filter(|&word| word != NO_WORD);
        let mut tokens = self
            .sequence(sequence)
            .take_while(|token| word_of(token) <= Some(word))
            .filter(|token| word_of(token) == Some(word));
        let first = tokens.next()?;
        Some(first..tokens.last().unwrap_or(first) + 1)
    }

    /// The offsets of a word.
    pub fn word_to_chars(&self, word: u32, sequence: usize) -> Option<[u32; 2]> {
        let tokens = self.word_to_tokens(word, sequence)?;
        Some([self.offsets.get(tokens.start)?[0], self.offsets.get(tokens.end - 1)?[1]])
    }

    /// The first token that covers an offset.
    pub fn char_to_token(&self, offset: u32, sequence: usize) -> Option<usize> {
        self.sequence(sequence).find(|&token| {
            self.offsets.get(token).is_some_and(|&[start, end]| (start..end).contains(&offset))
        })
    }

    /// The word that covers an offset.
    pub fn char_to_word(&self, offset: u32, sequence: usize) -> Option<u32> {
        self.token_to_word(self.char_to_token(offset, sequence)?)
    }
}
