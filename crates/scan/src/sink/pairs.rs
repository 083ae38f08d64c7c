//! Tokens as the spans that the word table looks up.

use crate::kernel::{TokenBatch, TokenSink};
use fearless_simd::dispatch;
use lexloom_core::memory;
use lexloom_tables::word_table::Span;

/// Appends each token's start and end, and its tag if that is wanted. The text must be under 4 GiB.
#[derive(Debug)]
pub struct SpanPairs<'a> {
    /// Where the spans go.
    pub spans: &'a mut Vec<Span>,
    /// Where the tags go.
    pub tags: Option<&'a mut Vec<u32>>,
}

impl TokenSink for SpanPairs<'_> {
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        memory::push(self.spans, (start as u32, end as u32));
        if let Some(tags) = &mut self.tags {
            memory::push(tags, tag);
        }
    }

    fn extend(&mut self, batch: &TokenBatch) {
        let base = batch.base as u32;
        let first = self.spans.len();
        memory::resize(self.spans, first + batch.len(), (0, 0));
        let spans = &mut self.spans[first..];
        dispatch!(batch.level, _ => {
            for ((span, &start), &end) in spans.iter_mut().zip(batch.starts).zip(batch.ends) {
                *span = (base + u32::from(start), base + u32::from(end));
            }
        });
        if let Some(tags) = &mut self.tags {
            memory::reserve(tags, batch.len());
            batch.tags.for_each(|tag| tags.push(tag));
        }
    }
}
