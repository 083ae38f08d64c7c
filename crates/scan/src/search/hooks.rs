//! How a scan's owner takes part in it.

use lexloom_core::{Error, Result, Text};
use std::ops::Range;

/// Runs the actions of rules, on the thread that started the scan.
pub trait Caller {
    /// Called for each token whose [`Effect`](crate::Effect) acts, before any later one is settled.
    fn act(&mut self, tag: u32, span: Range<usize>) -> Result<()>;
}

/// For an automaton whose rules have no actions.
impl Caller for () {
    fn act(&mut self, _tag: u32, _span: Range<usize>) -> Result<()> {
        Ok(())
    }
}

impl<A: FnMut(u32, Range<usize>) -> Result<()>> Caller for A {
    fn act(&mut self, tag: u32, span: Range<usize>) -> Result<()> {
        self(tag, span)
    }
}

/// What an [`Overlay`] makes of a match.
pub enum Ruling {
    /// It stands.
    Upheld,
    /// This token, with this tag and end, takes its place and has no effect.
    Replaced(u32, usize),
    /// That depends on text that has not arrived.
    Undecided,
    /// The scan fails here.
    Failed(Error),
}

/// Tokens from outside the automaton, which win where they are at least as long as its match.
///
/// It is asked as tokens are emitted, not as blocks are walked, so it may change between tokens.
pub trait Overlay: Sync {
    /// Rules on the match, or the one unmatched character, at `span`.
    fn rule(&self, text: Text, is_complete: bool, span: Range<usize>) -> Ruling;
    /// Changes the tags of the tokens between `base + bounds[i]` and `base + bounds[i + 1]` that it
    /// replaces with one as long. Gives the number of tokens before the first that needs [`Self::rule`].
    fn relabel(
        &self,
        text: Text,
        is_complete: bool,
        base: usize,
        bounds: &[u16],
        tags: &mut [u32],
    ) -> usize;
}
