//! The compiled models, which turn words into tokens. They take many words at a time, so that the
//! processor can overlap the cache misses of different words.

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
use lexloom_tables::word_table::{ABSENT, Span};

pub enum Model {
    WordPiece(WordPiece),
    Bpe(Box<Bpe>),
    Unigram(Unigram),
    WordLevel { unk_token: String },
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
        if let Some(spans) = &mut self.spans {
            memory::push(spans, span);
        }
    }

    /// Appends whole words, without their spans. An item below `boundary` is an id, `boundary`
    /// itself ends a word, and a greater item is skipped.
    #[inline]
    fn extend_words(&mut self, items: impl ExactSizeIterator<Item = u32>, boundary: u32) {
        let (mut ids, mut ends) = (self.ids.len(), self.ends.len());
        memory::resize(self.ids, ids + items.len(), 0);
        memory::resize(self.ends, ends + items.len(), 0);
        let (id_cells, end_cells) = (&mut self.ids[..], &mut self.ends[..]);
        for item in items {
            // Both cells are always written, and kept only if they count. That needs no branch.
            id_cells[ids] = item;
            end_cells[ends] = ids as u32;
            ids += usize::from(item < boundary);
            ends += usize::from(item == boundary);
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
                for word in words.iter() {
                    model.encode(vocabulary, word, out)?;
                }
                Ok(())
            }
            Self::Bpe(model) => model.encode(vocabulary, words, &mut scratch.bpe, out),
            Self::Unigram(model) => model.encode(words, &mut scratch.unigram, out),
            Self::WordLevel { unk_token } => {
                for word in words.iter() {
                    let id = vocabulary.id(word).or_else(|| vocabulary.id(unk_token));
                    out.push(
                        id.ok_or_else(|| no_unknown_token(unk_token))?,
                        (0, word.len() as u32),
                    );
                    out.end_word();
                }
                Ok(())
            }
        }
    }

    /// The id of the unknown token, if an encoding shows the text that it stands for and not its
    /// name.
    pub fn id_shown_as_text(&self) -> Option<u32> {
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
    /// The id of the unknown token.
    pub id: Option<u32>,
    /// The id of each byte's token, if the model falls back to those.
    pub byte_ids: Option<Box<[u32; 256]>>,
    /// Whether the model follows `sentencepiece` where that differs from `tokenizers`.
    pub is_sentencepiece: bool,
}

impl Unknowns {
    /// Appends the tokens for a run of unknown characters in `word`.
    fn push(&self, word: &[u8], (start, end): Span, out: &mut Output) -> Result<()> {
        let run = &word[start as usize..end as usize];
        let has_all = |ids: &&[u32; 256]| run.iter().all(|&byte| ids[usize::from(byte)] != ABSENT);
        let Some(ids) = self.byte_ids.as_deref().filter(has_all) else {
            out.push(self.id.ok_or_else(no_unknown_id)?, (start, end));
            return Ok(());
        };
        let mut char_start = start;
        for (&byte, after) in run.iter().zip(start + 1..) {
            // In SentencePiece only a character's last byte has any width. In `tokenizers` each
            // byte covers the whole run.
            let is_last = word.get(after as usize).is_none_or(|next| next & 0xC0 != 0x80);
            let byte_span = (char_start, if is_last { after } else { char_start });
            out.push(
                ids[usize::from(byte)],
                if self.is_sentencepiece { byte_span } else { (start, end) },
            );
            char_start = byte_span.1;
        }
        Ok(())
    }
}

fn no_unknown_id() -> Error {
    invalid("the text has a character that the model lacks, and the model has no unknown token")
}
