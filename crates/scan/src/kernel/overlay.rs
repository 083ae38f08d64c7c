//! Tokens from outside the automaton, such as a lexer's keywords.

use lexloom_core::{Error, Text};
use std::ops::Range;

/// What an [`Overlay`] decides about a match of the automaton.
#[derive(Debug)]
pub enum Ruling {
    /// The match stands.
    Upheld,
    /// A token with this tag and this end replaces the match. It has no [`Effect`](crate::Effect).
    Replaced(u32, usize),
    /// The decision depends on text that has not arrived.
    Undecided,
    /// The scan fails here.
    Failed(Error),
}

/// Tokens from outside the automaton, which win where they are at least as long as its match.
///
/// An overlay is consulted when tokens are emitted, and not when a block is walked. So it may change
/// between two tokens without making the block stale.
pub trait Overlay: Sync {
    /// Decides about the match, or the one unmatched character, at `span`.
    fn rule(&self, text: Text, is_complete: bool, span: Range<usize>) -> Ruling;

    /// Decides about many tokens at once. Token `i` runs from `base + bounds[i]` to
    /// `base + bounds[i + 1]`. Where the overlay has a token of the same length, it overwrites
    /// `tags[i]`. It stops at the first token that needs [`Self::rule`], and returns that index.
    fn relabel(
        &self,
        text: Text,
        is_complete: bool,
        base: usize,
        bounds: &[u16],
        tags: &mut [u32],
    ) -> usize;
}
