//! Tokens as columns.

use super::spans_writer::{Chunk, Placements, SpansWriter};
use super::spare_columns::SpareColumns;
use super::{ChunkWriter, ParallelSink, SharedSink, SinkSetup};
use crate::kernel::{TokenBatch, TokenSink};
use lexloom_core::memory::{PrefetchRange, check_headroom, reserve};

/// The tag, start and end of each token, in three columns.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    tags: Vec<u32>,
    /// This stays empty if the tokens are contiguous, because `bounds` then holds the starts too.
    starts: Vec<usize>,
    /// The start of the scan, and then the end of each token.
    bounds: Vec<usize>,
    /// Whether each token starts where the last one ended.
    is_contiguous: bool,
}

impl Spans {
    const BYTES_PER_TOKEN: usize = size_of::<u32>() + 2 * size_of::<usize>();

    /// The tag of each token.
    #[inline]
    pub fn tags(&self) -> &[u32] {
        &self.tags
    }

    /// Where each token starts.
    #[inline]
    pub fn starts(&self) -> &[usize] {
        if self.is_contiguous { &self.bounds[..self.tags.len()] } else { &self.starts }
    }

    /// Where the scan started, and then where each token ends.
    pub fn bounds(&self) -> &[usize] {
        &self.bounds
    }

    /// Where each token ends.
    #[inline]
    pub fn ends(&self) -> &[usize] {
        self.bounds.get(1..).unwrap_or_default()
    }

    /// Replaces each token's start and end with what `convert` returns for it. The calls are made in
    /// rising order of position.
    pub fn map_offsets(&mut self, mut convert: impl FnMut(usize) -> usize) {
        for token in 0..self.tags.len() {
            if let Some(start) = self.starts.get_mut(token) {
                *start = convert(*start);
            }
            let end = &mut self.bounds[token + 1];
            *end = convert(*end);
        }
    }

    #[inline]
    fn reserve(&mut self, tokens: usize) {
        reserve(&mut self.tags, tokens);
        reserve(&mut self.starts, if self.is_contiguous { 0 } else { tokens });
        reserve(&mut self.bounds, tokens);
    }

    #[inline]
    fn spare(&mut self) -> SpareColumns<'_> {
        let starts = (!self.is_contiguous).then_some(&mut self.starts);
        SpareColumns::new(&mut self.tags, starts, &mut self.bounds)
    }

    /// Adds tokens that were written into the spare capacity.
    ///
    /// # Safety
    ///
    /// The first `tokens` tokens of [`Self::spare`] must have been written.
    #[inline]
    unsafe fn commit(&mut self, tokens: usize) {
        // SAFETY: those tokens lie at the start of the spare capacity of each column that is in use.
        unsafe {
            self.tags.set_len(self.tags.len() + tokens);
            self.starts.set_len(if self.is_contiguous { 0 } else { self.tags.len() });
            self.bounds.set_len(self.bounds.len() + tokens);
        }
    }
}

/// Collects the tag, start and end of each token.
impl FromIterator<(u32, usize, usize)> for Spans {
    fn from_iter<I: IntoIterator<Item = (u32, usize, usize)>>(tokens: I) -> Self {
        let mut spans = Self { bounds: vec![0], ..Self::default() };
        for (tag, start, end) in tokens {
            spans.push(tag, start, end);
        }
        spans
    }
}

impl TokenSink for Spans {
    #[inline]
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.reserve(1);
        self.tags.push(tag);
        if !self.is_contiguous {
            self.starts.push(start);
        }
        self.bounds.push(end);
    }

    fn extend(&mut self, batch: &TokenBatch) {
        self.reserve(batch.len());
        self.spare().write_batch(batch);
        // SAFETY: `write_batch` has just written that many tokens.
        unsafe { self.commit(batch.len()) };
    }

    fn before_block(&mut self, tokens: usize) -> [PrefetchRange; 3] {
        self.spare().prefetch_ranges(0..tokens)
    }
}

impl ParallelSink for Spans {
    type Chunk = Chunk;

    #[inline]
    fn begin(&mut self, setup: SinkSetup) {
        self.tags.clear();
        self.starts.clear();
        self.bounds.clear();
        // The first bound would otherwise cost an allocation that is too small for any text.
        self.bounds.reserve(64);
        self.bounds.push(setup.start);
        self.is_contiguous = setup.is_contiguous;
    }

    fn reserve_for_rest(&mut self, units_done: usize, units_left: usize) {
        let likely = (self.tags.len() as f64 / units_done as f64 * units_left as f64) as usize;
        if self.tags.capacity() - self.tags.len() < likely.max(units_left / 16) {
            // The estimate is generous: untouched memory costs nothing, and growing costs a copy.
            let tokens = (likely * 3 / 2).max(units_left / 8).min(units_left);
            // If there is not that much memory, the scan may still fit, so this must not fail.
            if check_headroom(tokens.saturating_mul(Self::BYTES_PER_TOKEN)).is_ok() {
                self.reserve(tokens);
            }
        }
    }

    fn share(&mut self, threads: usize, work: impl FnOnce(SharedSink<Chunk>)) {
        let is_contiguous = self.is_contiguous;
        let mut spare = self.spare();
        let placements = Placements::default();
        let mut writers: Vec<_> =
            (0..threads).map(|id| SpansWriter::new(id, is_contiguous, &placements)).collect();

        let mut appended = 0;
        let mut append = |chunk: Chunk| {
            let Some(destination) = spare.split_off(chunk.len()) else { return false };
            appended += chunk.len();
            placements.add(chunk, destination);
            true
        };
        work(SharedSink {
            writers: writers.iter_mut().map(|writer| writer as &mut dyn ChunkWriter<_>).collect(),
            append: &mut append,
        });

        let written: usize = writers.into_iter().map(SpansWriter::close).sum();
        assert_eq!(written, appended, "every chunk that was appended is written");
        // SAFETY: `append` split the first `appended` tokens of the spare capacity into one
        // destination for each chunk, and the assertion shows that the writers filled them all.
        unsafe { self.commit(appended) };
    }
}
