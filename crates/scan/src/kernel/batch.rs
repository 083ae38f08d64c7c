//! The form in which tokens leave the kernel.

use crate::automaton::code;
use fearless_simd::Level;
use lexloom_core::memory::PrefetchRange;
use std::sync::Arc;

/// Receives tokens, in order.
pub trait TokenSink {
    /// Receives one token.
    fn push(&mut self, tag: u32, start: usize, end: usize);

    /// Receives many tokens.
    fn extend(&mut self, batch: &TokenBatch);

    /// Called before the kernel walks a block that has about `_tokens` tokens. Returns the memory
    /// that the sink will write next, one range for each column, so that the walk can prefetch it.
    fn before_block(&mut self, _tokens: usize) -> [PrefetchRange; 3] {
        Default::default()
    }
}

/// Consecutive tokens of one block, in the kernel's compact columns.
#[derive(Clone, Copy)]
pub struct TokenBatch<'a> {
    /// The vector instructions with which a sink should widen the columns.
    pub(crate) level: Level,
    /// The position that `starts` and `ends` are relative to.
    pub(crate) base: usize,
    pub(crate) tags: Tags<'a>,
    pub(crate) starts: &'a [u16],
    pub(crate) ends: &'a [u16],
}

impl TokenBatch<'_> {
    /// The number of tokens.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }
}

/// A column of tags. These are plain numbers, as the callers of a scan get them.
#[derive(Clone, Copy)]
pub enum Tags<'a> {
    /// Codes of a table, with the table's tag for each code if it has renumbered them.
    Coded(&'a [u8], Option<&'a Arc<[u32; 256]>>),
    Plain(&'a [u32]),
}

impl Tags<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Coded(codes, _) => codes.len(),
            Self::Plain(tags) => tags.len(),
        }
    }

    /// Calls `visit` with each tag and the next of `items`. Each form of the column has a loop to
    /// itself, so that the compiler can vectorize it.
    #[inline(always)]
    pub fn for_each_with<T>(self, items: impl Iterator<Item = T>, mut visit: impl FnMut(u32, T)) {
        match self {
            // The subtraction wraps `code::GAP` round to `UNMATCHED`.
            Self::Coded(codes, None) => {
                for (&code, item) in codes.iter().zip(items) {
                    visit(u32::from(code).wrapping_sub(code::FIRST_TAG.into()), item);
                }
            }
            Self::Coded(codes, Some(tags)) => {
                for (&code, item) in codes.iter().zip(items) {
                    visit(tags[usize::from(code)], item);
                }
            }
            Self::Plain(tags) => {
                for (&tag, item) in tags.iter().zip(items) {
                    visit(tag, item);
                }
            }
        }
    }

    /// Calls `visit` with each tag.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(u32)) {
        self.for_each_with(std::iter::repeat(()), |tag, ()| visit(tag));
    }
}
