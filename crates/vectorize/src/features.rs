//! Turns a chunk of documents into their features.
//!
//! Every feature, whether a word, several words or some characters, is a span of one buffer. So the
//! same word table and the same counting loop serve every kind of analysis.

use crate::analysis::Unit;
use crate::analyzer::{Analyzer, SEPARATOR, SplitScratch};
use crate::chunk::FEATURES_PER_CHECK;
use lexloom_core::cancel::{self, Throttle};
use lexloom_core::memory;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_tables::append_span;
use lexloom_tables::word_table::{ABSENT, PADDING, Span, WordTable};
use std::ops::RangeInclusive;

/// The most bytes of text in a chunk. Both limits leave room for offsets of 32 bits.
const MAX_TEXT: usize = 1 << 30;
/// The most features in a chunk.
const MAX_FEATURES: usize = 1 << 30;
/// N-grams of more units than this may be long enough to make each feature slow to hash.
const LONG_NGRAM: usize = 8;

/// The features of a chunk of documents, with the scratch space that makes them.
#[derive(Default)]
pub(crate) struct Features {
    /// The text of the features, followed by [`PADDING`].
    pub buffer: Vec<u8>,
    /// Where each feature lies in `buffer`.
    pub spans: Vec<Span>,
    /// Where each document's features end in `spans`.
    pub row_ends: Vec<usize>,
    pub may_hold_surrogates: bool,
    /// With long n-grams, the length of the longest feature to within a factor of two; otherwise 0.
    pub longest: usize,

    /// The folded documents, each followed by a [`SEPARATOR`].
    text: Vec<u8>,
    /// Where each document lies in `text`.
    documents: Vec<Span>,
    /// Where each token lies in `text`.
    tokens: Vec<Span>,
    /// Where each unit of the current document or word starts in `buffer`, and where the last ends.
    unit_starts: Vec<u32>,
    scratch: SplitScratch,
}

fn too_large() -> Error {
    Error::new(ErrorKind::Invalid, "a document may have 1 GiB of text and 2³⁰ features at most")
}

impl Features {
    /// Replaces the features with ones that were made elsewhere, a list for each document.
    pub fn copy_from<'a>(
        &mut self,
        documents: impl Iterator<Item = impl Iterator<Item = &'a [u8]>>,
    ) -> Result<()> {
        self.clear();
        for (index, features) in documents.enumerate() {
            for feature in features {
                let start = self.buffer.len();
                memory::extend_from_slice(&mut self.buffer, feature);
                memory::push(&mut self.spans, (start as u32, self.buffer.len() as u32));
            }
            if self.buffer.len() > MAX_TEXT {
                return Err(too_large().in_item(index));
            }
            memory::push(&mut self.row_ends, self.spans.len());
        }
        memory::extend_from_slice(&mut self.buffer, &[0; PADDING]);
        Ok(())
    }

    /// Replaces the features with those of `documents`. The item of an error is an index into them.
    pub fn analyze(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        self.clear();
        self.fold(analyzer, documents)?;
        analyzer.split(
            &self.text,
            &self.documents,
            self.may_hold_surrogates,
            &mut self.scratch,
            &mut self.tokens,
        )?;
        memory::extend_from_slice(&mut self.text, &[0; PADDING]);
        if let Some(stop_words) = &analyzer.stop_words {
            self.remove_stop_words(stop_words);
        }
        let (unit, lengths) = (&analyzer.analysis.unit, &analyzer.analysis.ngrams);
        if unit.is_word() && *lengths == (1..=1) {
            self.take_tokens_as_features();
            return Ok(());
        }
        self.make_ngrams(unit, lengths)
    }

    fn clear(&mut self) {
        self.buffer.clear();
        self.spans.clear();
        self.row_ends.clear();
        self.may_hold_surrogates = false;
        self.longest = 0;
        self.text.clear();
        self.documents.clear();
        self.tokens.clear();
    }

    fn fold(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        let (tables, folding) = (&analyzer.tables.folding, analyzer.analysis.folding);
        for (index, &document) in documents.iter().enumerate() {
            let start = self.text.len() as u32;
            self.may_hold_surrogates |= tables.fold(document, folding, &mut self.text)?;
            self.documents.push((start, self.text.len() as u32));
            memory::push(&mut self.text, SEPARATOR);
            if self.text.len() > MAX_TEXT {
                return Err(too_large().in_item(index));
            }
        }
        Ok(())
    }

    fn remove_stop_words(&mut self, stop_words: &WordTable) {
        // This buffer is not needed until n-grams are made.
        let numbers = &mut self.unit_starts;
        numbers.clear();
        stop_words.look_up(&self.text, &self.tokens, numbers);
        let mut kept = 0;
        for (token, &number) in numbers.iter().enumerate() {
            self.tokens[kept] = self.tokens[token];
            kept += usize::from(number == ABSENT);
        }
        self.tokens.truncate(kept);
    }

    /// Single words already are spans of the folded text, so nothing needs to be copied.
    fn take_tokens_as_features(&mut self) {
        let mut done = 0;
        for &document in &self.documents {
            done += leading_tokens(&self.tokens[done..], document).len();
            memory::push(&mut self.row_ends, done);
        }
        std::mem::swap(&mut self.buffer, &mut self.text);
        std::mem::swap(&mut self.spans, &mut self.tokens);
    }

    fn make_ngrams(&mut self, unit: &Unit, lengths: &RangeInclusive<usize>) -> Result<()> {
        // These are taken out so that they can be read while the other fields are written.
        let text = std::mem::take(&mut self.text);
        let all_tokens = std::mem::take(&mut self.tokens);
        let mut throttle = Throttle::default();
        let mut done = 0;
        for index in 0..self.documents.len() {
            let document = self.documents[index];
            let tokens = leading_tokens(&all_tokens[done..], document);
            done += tokens.len();
            let outcome = match unit {
                Unit::Matches(..) | Unit::Tokens(_) => self.word_ngrams(&text, tokens, lengths),
                Unit::Chars => self.char_ngrams(&text, document, tokens, lengths),
                Unit::CharsInWords => {
                    self.char_ngrams_in_words(&text, tokens, lengths, &mut throttle)
                }
            };
            outcome.map_err(|error| error.in_item(index))?;
            memory::push(&mut self.row_ends, self.spans.len());
        }
        self.text = text;
        self.tokens = all_tokens;
        if *lengths.end() > LONG_NGRAM {
            // The OR of all lengths is at least the largest, and less than twice that.
            let bits_of_lengths =
                self.spans.iter().fold(0, |all, (start, end)| all | (end - start));
            self.longest = bits_of_lengths as usize;
        }
        memory::extend_from_slice(&mut self.buffer, &[0; PADDING]);
        Ok(())
    }

    /// Copies the words with a space after each, which makes every n-gram a span.
    fn word_ngrams(
        &mut self,
        text: &[u8],
        words: &[Span],
        lengths: &RangeInclusive<usize>,
    ) -> Result<()> {
        self.unit_starts.clear();
        for &word in words {
            memory::push(&mut self.unit_starts, self.buffer.len() as u32);
            append_span(text, word, &mut self.buffer);
            memory::push(&mut self.buffer, b' ');
        }
        memory::push(&mut self.unit_starts, self.buffer.len() as u32);
        self.push_ngrams(lengths, 1)
    }

    /// Copies the document with one space for each of its `whitespace_runs`.
    fn char_ngrams(
        &mut self,
        text: &[u8],
        (mut start, end): Span,
        whitespace_runs: &[Span],
        lengths: &RangeInclusive<usize>,
    ) -> Result<()> {
        let copy_start = self.buffer.len();
        for &(run_start, run_end) in whitespace_runs {
            append_span(text, (start, run_start), &mut self.buffer);
            memory::push(&mut self.buffer, b' ');
            start = run_end;
        }
        append_span(text, (start, end), &mut self.buffer);
        self.find_char_starts(copy_start);
        self.push_ngrams(lengths, 0)
    }

    /// Copies each word between two spaces, and makes its n-grams apart from those of the others.
    #[inline]
    fn char_ngrams_in_words(
        &mut self,
        text: &[u8],
        words: &[Span],
        lengths: &RangeInclusive<usize>,
        throttle: &mut Throttle,
    ) -> Result<()> {
        for &word in words {
            throttle.step()?;
            let copy_start = self.buffer.len();
            memory::push(&mut self.buffer, b' ');
            append_span(text, word, &mut self.buffer);
            memory::push(&mut self.buffer, b' ');
            self.find_char_starts(copy_start);
            // As in scikit-learn, a word that is too short for any n-gram still counts once, whole.
            let shortest = (*lengths.start()).min(self.unit_starts.len() - 1);
            self.push_ngrams(&(shortest..=*lengths.end()), 0)?;
        }
        Ok(())
    }

    /// Makes the characters of `buffer[from..]` the current units.
    #[inline(always)]
    fn find_char_starts(&mut self, from: usize) {
        let bytes = &self.buffer[from..];
        memory::resize(&mut self.unit_starts, bytes.len() + 1, 0);
        let mut len = 0;
        for (at, &byte) in (from as u32..).zip(bytes) {
            let is_continuation = byte & 0xC0 == 0x80;
            self.unit_starts[len] = at;
            len += usize::from(!is_continuation);
        }
        self.unit_starts[len] = self.buffer.len() as u32;
        self.unit_starts.truncate(len + 1);
    }

    /// Adds every n-gram of the current units as a feature, without its last `trailing` bytes.
    #[inline(always)]
    fn push_ngrams(&mut self, lengths: &RangeInclusive<usize>, trailing: u32) -> Result<()> {
        let starts = &self.unit_starts;
        let longest = (*lengths.end()).min(starts.len() - 1);
        for n in *lengths.start()..=longest {
            if self.spans.len() + starts.len() > MAX_FEATURES {
                return Err(too_large());
            }
            if starts.len() > FEATURES_PER_CHECK / 64 {
                cancel::check()?;
            }
            let ngrams = starts.iter().zip(&starts[n..]);
            memory::extend(&mut self.spans, ngrams.map(|(&start, &end)| (start, end - trailing)));
        }
        Ok(())
    }
}

/// The tokens at the start of `tokens` that lie in the document.
#[inline]
fn leading_tokens(tokens: &[Span], (start, end): Span) -> &[Span] {
    // No token is empty, so the document's length bounds the search.
    let candidates = &tokens[..tokens.len().min((end - start) as usize)];
    &candidates[..candidates.partition_point(|&(token_start, _)| token_start < end)]
}
