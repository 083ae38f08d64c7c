//! Tokens as a count for each tag.

use super::{ChunkWriter, ParallelSink, SharedSink, SinkSetup};
use crate::kernel::{TokenBatch, TokenSink};

/// How many tokens had each tag. An overlay may use one tag beyond those of the automaton.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    /// The count of a tag is at the index `tag + 1`, which wraps `UNMATCHED` round to the front.
    counts: Vec<u64>,
}

impl Counts {
    /// Each tag that was seen, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        let tags = (0u32..).map(|index| index.wrapping_sub(1));
        tags.zip(self.counts.iter().copied()).filter(|&(_, count)| count > 0)
    }

    /// Adds the counts of another scan with the same automaton.
    pub fn add(&mut self, other: &Self) {
        self.counts.resize(other.counts.len().max(self.counts.len()), 0);
        for (sum, count) in self.counts.iter_mut().zip(&other.counts) {
            *sum += count;
        }
    }

    fn count(&mut self, tag: u32) {
        self.counts[tag.wrapping_add(1) as usize] += 1;
    }
}

impl TokenSink for Counts {
    fn push(&mut self, tag: u32, _start: usize, _end: usize) {
        self.count(tag);
    }

    fn extend(&mut self, batch: &TokenBatch) {
        batch.tags.for_each(|tag| self.count(tag));
    }
}

impl ParallelSink for Counts {
    type Chunk = Self;

    fn begin(&mut self, setup: SinkSetup) {
        self.counts.clear();
        // The two extra counts are for unmatched text and for the overlay.
        self.counts.resize(setup.tag_count + 2, 0);
    }

    fn share(&mut self, threads: usize, work: impl FnOnce(SharedSink<Self>)) {
        /// Unused capacity keeps the counts of two threads off the same pair of cache lines.
        const PADDING: usize = 128 / size_of::<u64>();
        let new_writer = |_| {
            let mut counts = Vec::with_capacity(self.counts.len() + PADDING);
            counts.resize(self.counts.len(), 0);
            Self { counts }
        };
        let mut writers: Vec<Self> = (0..threads).map(new_writer).collect();
        work(SharedSink {
            writers: writers.iter_mut().map(|writer| writer as &mut dyn ChunkWriter<_>).collect(),
            append: &mut |chunk| {
                self.add(&chunk);
                true
            },
        });
    }
}

impl ChunkWriter<Self> for Counts {
    fn discard(&mut self) {
        self.counts.fill(0);
    }

    fn take_chunk(&mut self) -> Self {
        let chunk = self.clone();
        self.discard();
        chunk
    }
}
