//! Some documents → their features, each a span of one buffer.

use crate::analyzer::{SEPARATOR, Scratch};
use crate::rows::SLICE;
use crate::{Analyzer, Unit};
use lexloom_core::cancel;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_tables::words::{ABSENT, PADDING, Span};
use std::ops::RangeInclusive;

/// The most bytes of one document, and the most features of a few. Offsets have 32 bits.
const MAX_TEXT: usize = 1 << 30;
const MAX_FEATURES: usize = 1 << 30;

/// The features of some documents.
#[derive(Default)]
pub struct Features {
    pub buffer: Vec<u8>,
    pub spans: Vec<Span>,
    /// Where each document's spans end.
    pub ends: Vec<usize>,
    pub may_hold_surrogates: bool,
    /// About the bytes of the longest feature, if n-grams repeat the text many times over.
    pub longest: usize,
    scratch: Scratch,
    text: Vec<u8>,
    documents: Vec<Span>,
    tokens: Vec<Span>,
    /// Where each word or character of the document in hand starts in `buffer`, and then its end.
    starts: Vec<u32>,
}

fn too_large() -> Error {
    Error::new(ErrorKind::Invalid, "a document may have 1 GiB of text and 2³⁰ features at most")
}

impl Features {
    /// Takes features that were made elsewhere, a list for each document.
    pub fn copy<'a>(
        &mut self,
        documents: impl Iterator<Item = impl Iterator<Item = &'a [u8]>>,
    ) -> Result<()> {
        self.clear();
        for features in documents {
            for feature in features {
                memory::push(
                    &mut self.spans,
                    (self.buffer.len() as u32, (self.buffer.len() + feature.len()) as u32),
                );
                memory::extend_from_slice(&mut self.buffer, feature);
            }
            memory::push(&mut self.ends, self.spans.len());
        }
        let fits = self.buffer.len() <= MAX_TEXT;
        memory::extend_from_slice(&mut self.buffer, &[0; PADDING]);
        fits.then_some(()).ok_or_else(too_large)
    }

    fn clear(&mut self) {
        self.buffer.clear();
        self.spans.clear();
        self.ends.clear();
        (self.may_hold_surrogates, self.longest) = (false, 0);
    }

    pub fn analyze(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        self.clear();
        self.split(analyzer, documents)?;
        let (unit, lengths) = (&analyzer.analysis.unit, &analyzer.analysis.ngrams);
        let (text, tokens) = (std::mem::take(&mut self.text), std::mem::take(&mut self.tokens));
        let are_tokens_features =
            matches!(unit, Unit::Matches(..) | Unit::Tokens(_)) && *lengths == (1..=1);
        let mut done = 0;
        let mut throttle = Throttle::default();
        for document in 0..self.documents.len() {
            let (start, end) = self.documents[document];
            let rest = &tokens[done..];
            let own = &rest[..rest[..rest.len().min((end - start) as usize)]
                .partition_point(|token| token.0 < end)];
            done += own.len();
            match unit {
                _ if are_tokens_features => {}
                Unit::Chars => self.chars(&text, (start, end), own, lengths)?,
                Unit::CharsInWords => own.iter().try_for_each(|&word| {
                    throttle.step()?;
                    self.chars_in_word(&text, word, lengths)
                })?,
                _ => self.words(&text, own, lengths)?,
            }
            memory::push(&mut self.ends, if are_tokens_features { done } else { self.spans.len() });
        }
        if *lengths.end() > 8 {
            self.longest =
                self.spans.iter().fold(0, |all, (start, end)| all | (end - start)) as usize;
        }
        (self.text, self.tokens) = (text, tokens);
        if are_tokens_features {
            std::mem::swap(&mut self.buffer, &mut self.text);
            std::mem::swap(&mut self.spans, &mut self.tokens);
        } else {
            memory::extend_from_slice(&mut self.buffer, &[0; PADDING]);
        }
        Ok(())
    }

    /// Folds the documents into `text`, and finds their `tokens`, less the stop words.
    fn split(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        let Self { text, tokens, .. } = self;
        text.clear();
        tokens.clear();
        self.documents.clear();
        for &document in documents {
            let start = text.len() as u32;
            self.may_hold_surrogates |=
                analyzer.characters.folds.fold(document, analyzer.analysis.folding, text)?;
            self.documents.push((start, text.len() as u32));
            memory::push(text, SEPARATOR);
        }
        if text.len() > MAX_TEXT {
            return Err(too_large());
        }
        analyzer.split(
            text,
            &self.documents,
            self.may_hold_surrogates,
            &mut self.scratch,
            tokens,
        )?;
        memory::extend_from_slice(text, &[0; PADDING]);
        if let (Some(stop_words), Unit::Matches(..) | Unit::Tokens(_)) =
            (&analyzer.stop_words, &analyzer.analysis.unit)
        {
            self.starts.clear();
            stop_words.look_up(text, tokens, &mut self.starts);
            let mut kept = 0;
            for (token, &number) in self.starts.iter().enumerate() {
                tokens[kept] = tokens[token];
                kept += usize::from(number == ABSENT);
            }
            tokens.truncate(kept);
        }
        Ok(())
    }

    /// Writes the words with a space after each, so that every n-gram is a span.
    fn words(
        &mut self,
        text: &[u8],
        words: &[Span],
        lengths: &RangeInclusive<usize>,
    ) -> Result<()> {
        self.starts.clear();
        for &word in words {
            memory::push(&mut self.starts, self.buffer.len() as u32);
            self.append(text, word);
            memory::push(&mut self.buffer, b' ');
        }
        memory::push(&mut self.starts, self.buffer.len() as u32);
        self.ngrams(lengths, 1)
    }

    fn chars(
        &mut self,
        text: &[u8],
        (mut start, end): Span,
        blanks: &[Span],
        lengths: &RangeInclusive<usize>,
    ) -> Result<()> {
        let from = self.buffer.len();
        for blank in blanks {
            self.append(text, (std::mem::replace(&mut start, blank.1), blank.0));
            memory::push(&mut self.buffer, b' ');
        }
        self.append(text, (start, end));
        self.find_chars(from);
        self.ngrams(lengths, 0)
    }

    #[inline]
    fn chars_in_word(
        &mut self,
        text: &[u8],
        word: Span,
        lengths: &RangeInclusive<usize>,
    ) -> Result<()> {
        let from = self.buffer.len();
        memory::push(&mut self.buffer, b' ');
        self.append(text, word);
        memory::push(&mut self.buffer, b' ');
        self.find_chars(from);
        // A word that is too short still counts once, whole.
        self.ngrams(&(*lengths.start().min(&(self.starts.len() - 1))..=*lengths.end()), 0)
    }

    #[inline(always)]
    fn append(&mut self, text: &[u8], span: Span) {
        lexloom_tables::append_span(text, span, &mut self.buffer);
    }

    #[inline(always)]
    fn find_chars(&mut self, from: usize) {
        let bytes = &self.buffer[from..];
        memory::resize(&mut self.starts, bytes.len() + 1, 0);
        let mut len = 0;
        for (at, &byte) in (from as u32..).zip(bytes) {
            self.starts[len] = at;
            len += usize::from(byte & 0xC0 != 0x80);
        }
        self.starts[len] = self.buffer.len() as u32;
        self.starts.truncate(len + 1);
    }

    /// Adds the runs of units between `starts`, less `trail` bytes at the end of each.
    #[inline(always)]
    fn ngrams(&mut self, lengths: &RangeInclusive<usize>, trail: u32) -> Result<()> {
        for n in *lengths.start()..=*lengths.end().min(&(self.starts.len() - 1)) {
            if self.spans.len() + self.starts.len() > MAX_FEATURES {
                return Err(too_large());
            }
            if self.starts.len() > SLICE / 64 {
                cancel::check()?;
            }
            memory::extend(
                &mut self.spans,
                self.starts
                    .iter()
                    .zip(&self.starts[n..])
                    .map(|(&start, &end)| (start, end - trail)),
            );
        }
        Ok(())
    }
}
