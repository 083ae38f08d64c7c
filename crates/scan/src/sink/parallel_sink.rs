//! What a sink must do so that several threads can fill it.
//!
//! Each thread scans a *chunk* of the text from a guessed state, and collects the tokens in its
//! [`ChunkWriter`]. The chunk is appended to the sink only when its guess has proved right.

use crate::automaton::CompiledRules;
use crate::kernel::TokenSink;

/// Receives the tokens of a whole scan, which may run on several threads.
pub trait ParallelSink: TokenSink {
    /// The tokens of one chunk of the text, before they are appended.
    type Chunk: Send;

    /// Empties the sink for a new scan.
    fn begin(&mut self, setup: SinkSetup);

    /// A hint that the tokens so far came from `_units_done` units, and that `_units_left` follow.
    fn reserve_for_rest(&mut self, _units_done: usize, _units_left: usize) {}

    /// Calls `work` with the means for `threads` threads to add tokens. Every chunk that `work`
    /// appends is in the sink when this returns.
    fn share(&mut self, threads: usize, work: impl FnOnce(SharedSink<Self::Chunk>));
}

/// What a sink needs to know before a scan.
#[derive(Clone, Copy, Debug)]
pub struct SinkSetup {
    /// The position at which the scan starts.
    pub start: usize,
    /// One more than the highest tag of the automaton.
    pub tag_count: usize,
    /// Whether each token starts where the last one ended.
    pub is_contiguous: bool,
}

impl SinkSetup {
    #[inline]
    pub(crate) fn new(rules: &CompiledRules, start: usize) -> Self {
        Self { start, tag_count: rules.effects.len(), is_contiguous: !rules.skips_text }
    }
}

/// A sink while several threads fill it.
pub struct SharedSink<'a, C> {
    /// A writer for each thread.
    pub writers: Vec<&'a mut dyn ChunkWriter<C>>,
    /// Puts a chunk from any writer next in the sink. It returns false if there is no room for it.
    pub append: &'a mut (dyn FnMut(C) -> bool + Send),
}

/// Collects the tokens of one thread, a chunk at a time.
pub trait ChunkWriter<C>: TokenSink + Send {
    /// Drops the tokens collected so far.
    fn discard(&mut self);

    /// Hands over the tokens collected so far, and starts a new chunk.
    fn take_chunk(&mut self) -> C;

    /// Does any work that was put off. A thread calls this after its last chunk.
    fn flush(&mut self) {}
}
