//! Sets of terminals.

use crate::{Grammar, TerminalId};

/// A set of the terminals of one grammar, with a bit for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TerminalSet(Vec<u64>);

impl TerminalSet {
    /// The set that holds these terminals of `grammar`.
    pub fn new(grammar: &Grammar, terminals: impl IntoIterator<Item = TerminalId>) -> Self {
        let mut set = Self(vec![0; grammar.terminals.len().div_ceil(64)]);
        for terminal in terminals {
            set.0[terminal.index() / 64] |= Self::bit(terminal);
        }
        set
    }

    /// Whether `terminal` is a member.
    #[inline]
    pub fn contains(&self, terminal: TerminalId) -> bool {
        self.0[terminal.index() / 64] & Self::bit(terminal) != 0
    }

    pub(super) fn remove(&mut self, terminal: TerminalId) {
        self.0[terminal.index() / 64] &= !Self::bit(terminal);
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        for (word, other_word) in self.0.iter_mut().zip(&other.0) {
            *word |= other_word;
        }
    }

    /// The bits, with the first terminal in the lowest bit of the first word.
    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    #[inline]
    fn bit(terminal: TerminalId) -> u64 {
        1 << (terminal.index() % 64)
    }
}
