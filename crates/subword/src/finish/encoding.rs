//! The tokens of one input, with all their fields.

use crate::tokens::NO_WORD;
use lexloom_core::memory;
use std::collections::BTreeMap;
use std::ops::Range;

/// The tokens of a text or a pair. Each of the first six fields has one item for each token.
///
/// Offsets count the units of the text, which for a `&str` are bytes. That holds for the methods
/// with `char` in their names too, which are named as in `tokenizers`.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer};
///
/// let vocab = b"[UNK]\nis\nsnow\n##board".to_vec();
/// let tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// let encoding = tokenizer.encode("is snowboard", None, true)?;
/// assert!(encoding.tokens().eq(["is", "snow", "##board"]));
/// assert_eq!(encoding.word_ids, [0, 1, 1]);
/// assert_eq!(encoding.word_to_chars(1, 0), Some([3, 12]));
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Debug, Default, PartialEq)]
pub struct Encoding {
    /// The id of each token.
    pub ids: Vec<u32>,
    /// The type id of each token, which tells the texts of a pair apart.
    pub type_ids: Vec<u32>,
    /// Where each token starts and ends in its text.
    pub offsets: Vec<[u32; 2]>,
    /// The number of the word that each token belongs to, or [`NO_WORD`].
    pub word_ids: Vec<u32>,
    /// 0 for padding, and 1 for every other token.
    pub attention_mask: Vec<u32>,
    /// 1 for padding and for the tokens that the post-processor added, and 0 for the others.
    pub special_tokens_mask: Vec<u32>,
    /// The number that each token stands for, or NaN. It is empty unless the tokenizer has a token
    /// for numbers.
    pub values: Vec<f64>,
    /// The encodings of the tokens that truncation cut off.
    pub overflowing: Vec<Encoding>,
    /// The indices of the tokens of each sequence. If this is empty, all tokens belong to sequence
    /// 0.
    pub sequences: BTreeMap<usize, Range<usize>>,
    /// The texts of all tokens end to end, and where each of them ends.
    pub(super) token_text: String,
    pub(super) token_ends: Vec<usize>,
}

// A derived `clone` would abort the process if memory ran out.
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
    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The text of each token.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut start = 0;
        self.token_ends
            .iter()
            .map(move |&end| &self.token_text[std::mem::replace(&mut start, end)..end])
    }

    /// Appends a text to those that [`Self::tokens`] gives, for a caller that fills in the other
    /// fields itself.
    pub fn push_token(&mut self, token: &str) {
        memory::push_str(&mut self.token_text, token);
        memory::push(&mut self.token_ends, self.token_text.len());
    }

    /// The number of sequences.
    pub fn n_sequences(&self) -> usize {
        self.sequences.len().max(1)
    }

    /// As in `tokenizers`, a sequence that does not exist has all tokens.
    fn tokens_of(&self, sequence: usize) -> Range<usize> {
        self.sequences.get(&sequence).cloned().unwrap_or(0..self.ids.len())
    }

    /// The sequence of each token, if it has one.
    pub fn sequence_ids(&self) -> Vec<Option<usize>> {
        let mut ids = memory::filled(None, self.ids.len());
        for sequence in 0..self.n_sequences() {
            ids.get_mut(self.tokens_of(sequence)).unwrap_or_default().fill(Some(sequence));
        }
        ids
    }

    /// The sequence that a token belongs to.
    pub fn token_to_sequence(&self, token: usize) -> Option<usize> {
        if self.sequences.is_empty() {
            // As in `tokenizers`, the index just past the last token counts too.
            return (token <= self.len()).then_some(0);
        }
        self.sequences.iter().find(|(_, tokens)| tokens.contains(&token)).map(|(&id, _)| id)
    }

    /// The offsets of a token that belongs to a sequence.
    pub fn token_to_chars(&self, token: usize) -> Option<[u32; 2]> {
        self.token_to_sequence(token)?;
        self.offsets.get(token).copied()
    }

    /// The word of a token.
    pub fn token_to_word(&self, token: usize) -> Option<u32> {
        self.token_to_sequence(token)?;
        self.word_ids.get(token).copied().filter(|&word| word != NO_WORD)
    }

    /// The indices of the tokens of a word in a sequence.
    pub fn word_to_tokens(&self, word: u32, sequence: usize) -> Option<Range<usize>> {
        let word_of =
            |token: &usize| self.word_ids.get(*token).copied().filter(|&word| word != NO_WORD);
        let mut tokens = self
            .tokens_of(sequence)
            .take_while(|token| word_of(token) <= Some(word))
            .filter(|token| word_of(token) == Some(word));
        let first = tokens.next()?;
        Some(first..tokens.last().unwrap_or(first) + 1)
    }

    /// The offsets of a word in a sequence.
    pub fn word_to_chars(&self, word: u32, sequence: usize) -> Option<[u32; 2]> {
        let tokens = self.word_to_tokens(word, sequence)?;
        Some([self.offsets.get(tokens.start)?[0], self.offsets.get(tokens.end - 1)?[1]])
    }

    /// The first token that covers an offset in a sequence.
    pub fn char_to_token(&self, offset: u32, sequence: usize) -> Option<usize> {
        self.tokens_of(sequence).find(|&token| {
            self.offsets.get(token).is_some_and(|&[start, end]| (start..end).contains(&offset))
        })
    }

    /// The word that covers an offset in a sequence.
    pub fn char_to_word(&self, offset: u32, sequence: usize) -> Option<u32> {
        self.token_to_word(self.char_to_token(offset, sequence)?)
    }
}
