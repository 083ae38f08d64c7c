//! Encodes one block of texts on one thread: it finds the words, and gets their tokens from the
//! cache or else from the model.

use super::cache::Cache;
use super::details::DetailWriter;
use super::numbers::extract_numbers;
use super::{Pipeline, Request};
use crate::added::Pass;
use crate::invalid;
use crate::models::{self, Model, Output, Words};
use crate::pieces::{MarkKind, Pieces};
use crate::stages::{CharStep, apply_all};
use crate::tokens::{Spelling, Tokens};
use lexloom_core::{Result, Text, cancel, memory};
use lexloom_tables::word_table::PADDING;
use std::ops::Range;

/// A text of this many units is large. Scratch space that grew for one is not kept.
pub const LARGE_TEXT: usize = 1 << 20;
/// How many words are looked up at a time.
pub const WORDS_PER_SLICE: usize = 1 << 13;
/// How many slices are encoded between two checks for cancellation.
const SLICES_PER_CHECK: usize = 16;

/// One thread's scratch space and caches.
#[derive(Default)]
pub struct Worker {
    pieces: Pieces,
    pub word_encoder: WordEncoder,
}

/// What a thread needs to turn words into tokens.
#[derive(Default)]
pub struct WordEncoder {
    /// The first holds only ids, and the second details too.
    caches: [Cache; 2],
    /// The words that the cache lacks, on their way through the last stages.
    new_words: Pieces,
    model_scratch: models::Scratch,
}

impl Pipeline {
    /// Appends the tokens of the texts whose indices are `block`.
    pub(super) fn encode_block(
        &self,
        request: Request,
        texts: &[Text],
        block: Range<usize>,
        worker: &mut Worker,
        out: &mut Tokens,
    ) -> Result<()> {
        let Worker { pieces, word_encoder } = worker;
        let mut details =
            request.with_details.then(|| DetailWriter::new(self.layout, &texts[block.clone()]));
        let encode = || {
            self.find_words(request, texts, block, pieces)?;
            for slice in 0..=pieces.spans.len() / WORDS_PER_SLICE {
                if (slice + 1) % SLICES_PER_CHECK == 0 {
                    cancel::check()?;
                }
                self.encode_slice(pieces, slice, details.as_mut(), word_encoder, out)?;
            }
            Ok(())
        };
        let outcome = encode();
        if pieces.capacity() > LARGE_TEXT {
            *pieces = Pieces::default();
        }
        outcome
    }

    /// Fills `pieces` with the words of a block, and with marks for its added tokens and its texts'
    /// ends.
    #[inline]
    pub(super) fn find_words(
        &self,
        request: Request,
        texts: &[Text],
        block: Range<usize>,
        pieces: &mut Pieces,
    ) -> Result<()> {
        pieces.reset(request.with_details || self.needs_origins);
        for index in block {
            if let Err(mut error) = pieces.push_document(texts[index]) {
                if texts.len() > 1 {
                    error = error.in_file(format_args!("text {index}"));
                }
                return Err(error.in_item(index));
            }
        }
        request.added.extract(pieces, Pass::Raw, request.specials_as_text)?;
        apply_all(&self.normalizer, pieces)?;
        request.added.extract(pieces, Pass::Normalized, request.specials_as_text)?;
        if let Some(id) = request.number_id {
            extract_numbers(pieces, id)?;
        }
        apply_all(&self.before_cache, pieces)?;
        // The word table reads whole vectors, which may reach past the last word.
        memory::extend_from_slice(&mut pieces.text.bytes, &[0; PADDING]);
        Ok(())
    }

    /// Appends the tokens of one slice of the words, and those of the marks that come before each.
    #[inline]
    pub(super) fn encode_slice(
        &self,
        pieces: &Pieces,
        slice: usize,
        mut details: Option<&mut DetailWriter>,
        encoder: &mut WordEncoder,
        out: &mut Tokens,
    ) -> Result<()> {
        let first = slice * WORDS_PER_SLICE;
        let spans = &pieces.spans[first..pieces.spans.len().min(first + WORDS_PER_SLICE)];
        let WordEncoder { caches, new_words, model_scratch } = encoder;
        let cache = &mut caches[usize::from(details.is_some())];
        let words = Words { text: &pieces.text.bytes, spans };
        cache.look_up(words, details.is_some(), |words, out, spellings| {
            let outcome = self.encode_new_words(words, new_words, model_scratch, out, spellings);
            let bytes = words.spans[words.spans.len() - 1].1 - words.spans[0].0;
            if bytes as usize > LARGE_TEXT / 4 {
                *new_words = Pieces::default();
                *model_scratch = models::Scratch::default();
            }
            outcome
        })?;

        let first_mark = pieces.marks.partition_point(|mark| mark.before < first);
        let mut marks = pieces.marks[first_mark..]
            .iter()
            .take_while(|mark| mark.before < first + WORDS_PER_SLICE);
        let mut next_word = 0;
        loop {
            // Each turn appends the words up to a mark, and then that mark.
            let mark = marks.next();
            let words = next_word..mark.map_or(spans.len(), |mark| mark.before - first);
            next_word = words.end;
            match &mut details {
                None => cache.push_ids(words, &mut out.ids),
                Some(details) => {
                    details.push_words(pieces, &spans[words.clone()], words, cache, out);
                }
            }
            let Some(mark) = mark else { break };
            if let Some(details) = &mut details {
                details.push_mark(mark, out);
            }
            match mark.kind {
                MarkKind::Token { id, .. } => memory::push(&mut out.ids, id),
                MarkKind::DocumentEnd => memory::push(&mut out.ends, out.ids.len()),
            }
        }
        cache.clear_if_full();
        Ok(())
    }

    /// Takes the words that the cache lacks through the last stages and the model.
    fn encode_new_words(
        &self,
        words: Words,
        rewritten: &mut Pieces,
        scratch: &mut models::Scratch,
        out: &mut Output,
        spellings: &mut Vec<Spelling>,
    ) -> Result<()> {
        // Byte-level BPE can read raw bytes, which saves writing each as a printable character.
        if let (Model::Bpe(model), [stage]) = (&self.model, &self.after_cache[..])
            && out.spans.is_none()
            && stage.is_only(&CharStep::Bytes)
            && model.takes_bytes()
        {
            return model.encode_bytes(&self.vocabulary, words, scratch, out);
        }
        let is_rewritten = !self.after_cache.is_empty();
        let mut model_input = words;
        if is_rewritten {
            rewritten.reset(out.spans.is_some());
            for &span in words.spans {
                rewritten.push_word(words.text, span);
            }
            apply_all(&self.after_cache, rewritten)?;
            model_input = Words { text: &rewritten.text.bytes, spans: &rewritten.spans };
        }
        let (mut first_token, first_word) = (out.ids.len(), out.ends.len());
        self.model.encode(&self.vocabulary, model_input, scratch, out)?;

        // The model's spans count the bytes of its own input, but the cache needs those of `words`.
        let Some(spans) = &mut out.spans else { return Ok(()) };
        for (&(word_start, word_end), &end) in model_input.spans.iter().zip(&out.ends[first_word..])
        {
            for (index, span) in (first_token..).zip(&mut spans[first_token..end as usize]) {
                let (from, to) = (word_start + span.0, word_start + span.1);
                if to > word_end {
                    return Err(invalid(
                        "no offsets can be given where byte fallback meets a prefix or a suffix",
                    ));
                }
                if Some(out.ids[index]) == self.model.id_shown_as_text() {
                    let bytes = &model_input.text[from as usize..to as usize];
                    let text = String::from_utf8_lossy(bytes).into();
                    memory::push(spellings, Spelling { index, text });
                }
                if is_rewritten {
                    *span = (rewritten.text.origin(from), rewritten.text.origin(to - 1) + 1);
                }
            }
            first_token = end as usize;
        }
        Ok(())
    }
}
