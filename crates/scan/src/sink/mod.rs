//! Where tokens go.

mod counts;
mod pairs;
mod spans;
mod spans_writer;
mod spare_columns;

pub use counts::Counts;
pub use pairs::Pairs;
pub use spans::Spans;

use crate::{Automaton, Run};
use lexloom_core::memory::Upcoming;

/// Takes tokens, in order.
pub trait Take {
    /// Takes one token.
    fn push(&mut self, tag: u32, start: usize, end: usize);
    /// Takes many.
    fn extend(&mut self, run: &Run);
    /// Called before a block of about `_tokens` tokens is walked. Gives the memory that will be
    /// written next, for the walk to fetch.
    fn upcoming(&mut self, _tokens: usize) -> [Upcoming; 3] {
        Default::default()
    }
}

/// Takes the tokens of a whole scan.
pub trait Sink: Take {
    /// The tokens of one chunk of the text, not yet in the sink.
    type Chunk: Send;

    /// Empties the sink for a scan with `automaton` that starts at `start`.
    fn begin(&mut self, automaton: &Automaton, start: usize);
    /// Says that the tokens so far came from `_done` units, and that `_left` units follow.
    fn expect(&mut self, _done: usize, _left: usize) {}
    /// Lets the threads of `work` append to the sink.
    fn share(&mut self, automaton: &Automaton, work: impl FnOnce(Parts<Self::Chunk>));
}

/// Calls its argument with a new [`Part`]. All that this appends is in the sink when it returns.
pub type Parts<'a, C> = &'a (dyn Fn(&mut dyn FnMut(&mut dyn Part<C>)) + Sync);

/// One thread's way into a sink. It collects chunks, which may turn out to be unwanted.
pub trait Part<C>: Take {
    /// Drops the tokens taken so far.
    fn restart(&mut self);
    /// Hands over the tokens taken since then.
    fn finish(&mut self) -> C;
    /// Puts a chunk from any thread next in the sink, if it has room. Other threads wait meanwhile.
    fn append(&mut self, chunk: C) -> bool;
}
