//! Where tokens go.

mod counts;
mod spans;

pub use counts::Counts;
pub use spans::Spans;

use crate::{Automaton, Run};

/// Adds a thread's part to the whole. It first claims the room and tells the callback whether
/// there was any, so that the next thread can claim its own while this one copies.
pub type Append<'a, K> = &'a (dyn Fn(&K, &dyn Fn(bool)) + Sync);

/// Takes the tokens of a scan, in order.
pub trait Sink: Send + Sync + Sized {
    /// Empties the sink for a scan with `automaton` that starts at `start`.
    fn begin(&mut self, automaton: &Automaton, start: usize);
    /// Takes one token.
    fn push(&mut self, tag: u32, start: usize, end: usize);
    /// Takes many.
    fn extend(&mut self, run: &Run);
    /// Says that the tokens so far came from `done` units, and that `left` units follow.
    fn expect(&mut self, _done: usize, _left: usize) {}
    /// An empty sink for the same scan.
    fn blank(&self) -> Self;
    /// Lets `work` append the parts that threads have filled.
    fn gather(&mut self, work: impl FnOnce(Append<Self>));
}
