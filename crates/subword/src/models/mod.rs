//! Words → ids. Each model takes many words at a time, so that their cache misses overlap.

mod bpe;
mod merges;
mod merging;
mod tournament;
mod unigram;
mod wordpiece;

pub use bpe::{Bpe, BpeOptions};
pub use unigram::Unigram;
pub use wordpiece::WordPiece;

use crate::invalid;
use crate::vocabulary::Vocabulary;
use lexloom_core::memory;
use lexloom_core::{Error, Result};
use lexloom_tables::words::{ABSENT, Span};

pub enum Model {
    WordPiece(WordPiece),
    Bpe(Box<Bpe>),
    Unigram(Unigram),
    /// With the name of the unknown token.
    WordLevel(String),
}

/// Words, as spans of a buffer.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub text: &'a [u8],
    pub spans: &'a [Span],
}

impl<'a> Words<'a> {
    #[inline]
    fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        self.spans.iter().map(move |&(start, end)| &self.text[start as usize..end as usize])
    }
}

/// Where a model appends tokens.
pub struct Output<'a> {
    pub ids: &'a mut Vec<u32>,
    /// For each word, where its ids end.
    pub ends: &'a mut Vec<u32>,
    /// For each id, the bytes of its word that it stands for, if they are wanted.
    pub spans: Option<&'a mut Vec<Span>>,
}

impl Output<'_> {
    #[inline]
    fn push(&mut self, id: u32, span: Span) {
        memory::push(self.ids, id);
        self.spans.iter_mut().for_each(|spans| memory::push(spans, span));
    }

    /// Appends whole words without spans or a branch. Of `items`, `wall` ends a word, and anything
    /// greater is nothing.
    #[inline]
    fn extend_words(&mut self, items: impl ExactSizeIterator<Item = u32>, wall: u32) {
        let (mut ids, mut ends) = (self.ids.len(), self.ends.len());
        memory::resize(self.ids, ids + items.len(), 0);
        memory::resize(self.ends, ends + items.len(), 0);
        let (id_cells, end_cells) = (&mut self.ids[..], &mut self.ends[..]);
        for item in items {
            (id_cells[ids], end_cells[ends]) = (item, ids as u32);
            ids += usize::from(item < wall);
            ends += usize::from(item == wall);
        }
        self.ids.truncate(ids);
        self.ends.truncate(ends);
    }

    #[inline]
    fn end_word(&mut self) {
        memory::push(self.ends, self.ids.len() as u32);
    }
}

/// A thread's scratch space.
#[derive(Default)]
pub struct Scratch {
    bpe: bpe::Scratch,
    unigram: unigram::Scratch,
}

impl Model {
    pub fn encode(
        &self,
        vocabulary: &Vocabulary,
        words: Words,
        scratch: &mut Scratch,
        out: &mut Output,
    ) -> Result<()> {
        match self {
            Self::WordPiece(model) => {
                words.iter().try_for_each(|word| model.encode(vocabulary, word, out))
            }
            Self::Bpe(model) => model.encode(vocabulary, words, &mut scratch.bpe, out),
            Self::Unigram(model) => model.encode(words, &mut scratch.unigram, out),
            Self::WordLevel(unknown) => words.iter().try_for_each(|word| {
                let id = vocabulary.id(word).or_else(|| vocabulary.id(unknown));
                out.push(id.ok_or_else(|| no_unknown_token(unknown))?, (0, word.len() as u32));
                out.end_word();
                Ok(())
            }),
        }
    }

    /// The id whose token is shown as the text that it stands for.
    pub fn spelt_out(&self) -> Option<u32> {
        match self {
            Self::Bpe(model) => model.unknowns.as_ref()?.id,
            Self::Unigram(model) => model.unknowns.id,
            _ => None,
        }
    }
}

fn no_unknown_token(name: &str) -> Error {
    invalid(format!("the text needs the unknown token {name:?}, which is not in the vocabulary"))
}

/// What becomes of characters that a SentencePiece or Unigram model lacks.
pub struct Unknowns {
    pub id: Option<u32>,
    /// The token of each byte, if they fall back to those.
    pub bytes: Option<Box<[u32; 256]>>,
    pub is_sentencepiece: bool,
}

impl Unknowns {
    /// Appends the tokens for a run of them.
    fn push(&self, word: &[u8], (start, end): Span, out: &mut Output) -> Result<()> {
        let run = &word[start as usize..end as usize];
        let has_all = |ids: &&[u32; 256]| run.iter().all(|&byte| ids[usize::from(byte)] != ABSENT);
        let Some(ids) = self.bytes.as_deref().filter(has_all) else {
            out.push(self.id.ok_or_else(no_unknown_id)?, (start, end));
            return Ok(());
        };
        let mut char_start = start;
        for (&byte, after) in run.iter().zip(start + 1..) {
            // In SentencePiece only a character's last byte takes up any text.
            let is_last = word.get(after as usize).is_none_or(|next| next & 0xC0 != 0x80);
            let own = (char_start, if is_last { after } else { char_start });
            out.push(
                ids[usize::from(byte)],
                if self.is_sentencepiece { own } else { (start, end) },
            );
            char_start = own.1;
        }
        Ok(())
    }
}

fn no_unknown_id() -> Error {
    invalid("the text has a character that the model lacks, and the model has no unknown token")
}
