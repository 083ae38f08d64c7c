//! Gives tokens their details: offsets in the original text, word numbers and spellings.

use super::WordLayout;
use super::cache::Cache;
use crate::pieces::{Mark, MarkKind, NO_WIDTH, Pieces};
use crate::tokens::{Spelling, Tokens, spellings_in};
use lexloom_core::{Text, memory};
use lexloom_tables::word_table::Span;
use std::ops::Range;

/// Follows a block from its first word to its last, and appends the details of each token.
pub struct DetailWriter<'a> {
    layout: WordLayout,
    /// The current text, followed by the rest of the block.
    texts: &'a [Text<'a>],
    /// How many words of the current text have been seen.
    word_count: u32,
    /// Where the previous piece ended in the block's buffer.
    previous_end: Option<u32>,
}

impl<'a> DetailWriter<'a> {
    #[inline]
    pub fn new(layout: WordLayout, texts: &'a [Text<'a>]) -> Self {
        Self { layout, texts, word_count: 0, previous_end: None }
    }

    /// Where the character at `origin` ends in the current text.
    #[inline(always)]
    fn end_of_char(&self, origin: u32) -> u32 {
        match self.texts[0] {
            _ if origin & NO_WIDTH != 0 => origin & !NO_WIDTH,
            Text::Utf8(bytes) => origin + bytes[origin as usize].leading_ones().max(1),
            _ => origin + 1,
        }
    }

    /// Appends the ids and the details of some of the words that `cache` last looked up. `words`
    /// are their indices in that lookup, and `spans` their places in `pieces`.
    pub fn push_words(
        &mut self,
        pieces: &Pieces,
        spans: &[Span],
        words: Range<usize>,
        cache: &Cache,
        out: &mut Tokens,
    ) {
        let layout = self.layout;
        let cached = &cache.tokens;
        let mut first_token = out.ids.len();
        cache.push_ids(words.clone(), &mut out.ids);
        for (&(start, end), found) in spans.iter().zip(&cache.found[words]) {
            let origins = &pieces.text.origins[start as usize..];
            let tokens = found.0 as usize..found.1 as usize;
            let continues_word =
                layout.has_split_words && self.previous_end.replace(end) == Some(start);
            self.word_count += u32::from(!continues_word);
            for &(from, to) in &cached.spans[tokens.clone()] {
                let end = if layout.is_sentencepiece {
                    origins[to as usize]
                } else {
                    self.end_of_char(origins[to as usize - 1])
                };
                memory::push(&mut out.offsets, [origins[from as usize] & !NO_WIDTH, end]);
                memory::push(&mut out.words, self.word_count - 1);
            }
            // Only the unknown token has spellings, so a word without its id needs no search.
            if let Some(example) = cached.spellings.first()
                && cached.ids[tokens.clone()].contains(&cached.ids[example.index])
            {
                for Spelling { index, text } in spellings_in(&cached.spellings, tokens.clone()) {
                    let index = first_token + index - tokens.start;
                    memory::push(&mut out.spellings, Spelling { index, text: text.clone() });
                }
            }
            first_token += tokens.len();
        }
    }

    /// Appends the details of an added token, or moves on to the next text. The caller then appends
    /// the token's id.
    pub fn push_mark(&mut self, mark: &Mark, out: &mut Tokens) {
        match &mark.kind {
            MarkKind::Token { origins, spelling, .. } => {
                let end = if self.layout.is_sentencepiece {
                    origins.next
                } else {
                    self.end_of_char(origins.last)
                };
                memory::push(&mut out.offsets, [origins.first & !NO_WIDTH, end]);
                memory::push(&mut out.words, self.word_count);
                if let Some(text) = spelling.clone() {
                    memory::push(&mut out.spellings, Spelling { index: out.ids.len(), text });
                }
                self.word_count += 1;
            }
            MarkKind::DocumentEnd => {
                self.texts = &self.texts[1..];
                self.word_count = 0;
            }
        }
    }
}
