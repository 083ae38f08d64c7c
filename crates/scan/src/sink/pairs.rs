//! Tokens as the spans that the word table looks up.

use super::Take;
use crate::Run;
use fearless_simd::dispatch;
use lexloom_core::memory;
use lexloom_tables::words::Span;

/// Appends each token's span, and its tag if that is wanted. The text must be under 4 GiB.
pub struct Pairs<'a> {
    /// Where the spans go.
    pub spans: &'a mut Vec<Span>,
    /// Where the tags go.
    pub tags: Option<&'a mut Vec<u32>>,
}

impl Take for Pairs<'_> {
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        memory::push(self.spans, (start as u32, end as u32));
        if let Some(tags) = &mut self.tags {
            memory::push(tags, tag);
        }
    }

    fn extend(&mut self, run: &Run) {
        let (base, first) = (run.base as u32, self.spans.len());
        memory::resize(self.spans, first + run.ends.len(), (0, 0));
        let spans = &mut self.spans[first..];
        dispatch!(run.level, _ => for ((span, &start), &end) in spans.iter_mut().zip(run.starts).zip(run.ends) {
            *span = (base + u32::from(start), base + u32::from(end));
        });
        if let Some(tags) = &mut self.tags {
            memory::reserve(tags, run.ends.len());
            run.tags.zip(std::iter::repeat(()), |tag, ()| tags.push(tag));
        }
    }
}
