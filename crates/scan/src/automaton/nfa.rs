//! A Thompson NFA, as a program of instructions. The DFA and the backtracker both run it.

use super::rules::{ModeId, Policy};
use crate::syntax::{Case, CharSet, Tag};

/// A program counter: an index into [`Nfa::insts`].
pub type Pc = u32;

/// An instruction. A `set` is an index into [`Nfa::sets`].
#[derive(Clone, Copy, Debug)]
pub enum Inst {
    /// Consumes the character `c`.
    Char { c: u32, next: Pc },
    /// Consumes a character of the set.
    Set { set: u32, next: Pc },
    /// Asserts that the next character is in the set.
    Ahead { set: u32, next: Pc },
    /// Asserts that the previous character is in the set.
    Behind { set: u32, next: Pc },
    /// Tries both ways, and prefers the first.
    Split { first: Pc, second: Pc },
    /// Changes the tag that the match will be reported with.
    SetTag { tag: Tag, next: Pc },
    /// Starts an iteration of a loop whose body can match the empty string.
    EnterLoop { next: Pc },
    /// Ends that iteration. As in Perl and Python, an iteration that consumed nothing is the last.
    LeaveLoop { again: Pc, exit: Pc },
    /// Ends a match.
    Accept,

    // Only the backtracker and probes meet the remaining instructions. Each `body` ends in its own
    // `Accept`.
    /// Stores the position in a capture slot.
    Save { slot: u32, next: Pc },
    /// Consumes the text that a group captured.
    Backref { group: u32, case: Case, next: Pc },
    /// Branches on whether a group has matched.
    IfGroup { group: u32, yes: Pc, no: Pc },
    /// Asserts that `body` matches, or does not, starting `back` characters earlier.
    Look { body: Pc, back: u32, negated: bool, next: Pc },
    /// Matches `body`, and never backtracks into it.
    Atomic { body: Pc, next: Pc },
    /// Matches any pattern of the mode.
    Recurse { next: Pc },
    /// Matches `body`, and then restores all captures.
    Call { body: Pc, next: Pc },
    /// Steps back over one character of the set.
    StepBack { set: u32, next: Pc },
}

impl Inst {
    pub(super) fn needs_backtracking(&self) -> bool {
        matches!(
            self,
            Self::Save { .. }
                | Self::Backref { .. }
                | Self::IfGroup { .. }
                | Self::Look { .. }
                | Self::Atomic { .. }
                | Self::Recurse { .. }
                | Self::Call { .. }
                | Self::StepBack { .. }
        )
    }
}

/// Where a pattern starts, and its tag.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub pc: Pc,
    pub tag: Tag,
}

/// A pattern that needs the backtracker.
#[derive(Clone)]
pub struct Backtracked {
    pub entry: Entry,
    /// The characters that a match can start with.
    pub first_chars: CharSet,
    /// Where the pattern's probe starts. See [`Tag::PROBE`].
    pub(super) probe: Entry,
}

/// The patterns of one mode. Each list is in order of priority.
#[derive(Default)]
pub struct Mode {
    /// The patterns that the DFA can run. The last matches any one character as [`Tag::UNMATCHED`].
    pub entries: Vec<Entry>,
    pub backtracked: Vec<Backtracked>,
    /// The `entries`, and among them a probe for each backtracked pattern.
    pub entries_with_probes: Vec<Entry>,
}

/// The pattern that an instruction belongs to.
#[derive(Clone, Copy)]
pub struct Owner {
    /// The pattern's lowest instruction, which serves to identify it.
    pub pattern: Pc,
    /// Whether the pattern takes its preferred match, as in Perl, and not its longest.
    pub is_ordered: bool,
}

#[derive(Default)]
pub struct Nfa {
    pub insts: Vec<Inst>,
    /// The owner of each instruction.
    pub owners: Vec<Owner>,
    pub sets: Vec<CharSet>,
    pub modes: Vec<Mode>,
    pub policy: Policy,
    /// The number of capture slots. Group `n` has the slots `2n` and `2n + 1`, for its start and end.
    pub slots: usize,
    /// A bound on the characters before a token that a match can look at.
    pub lookbehind: usize,
    /// The most characters that a pattern can consume without going round a loop.
    pub longest_loop_free: usize,
    /// Whether the backtracker's steps are limited for each match, and not for the whole scan.
    pub limits_each_match: bool,
}

impl Nfa {
    #[inline]
    pub fn mode(&self, mode: ModeId) -> &Mode {
        &self.modes[mode.index()]
    }

    pub fn backtracks(&self) -> bool {
        self.modes.iter().any(|mode| !mode.backtracked.is_empty())
    }

    /// The next instruction, if the one at `pc` consumes the character `c`.
    #[inline]
    pub fn after(&self, pc: Pc, c: u32) -> Option<Pc> {
        match self.insts[pc as usize] {
            Inst::Char { c: wanted, next } if wanted == c => Some(next),
            Inst::Set { set, next } if self.sets[set as usize].contains(c) => Some(next),
            _ => None,
        }
    }

    /// The first instruction that treats a `\n` at the end of the text differently from any other,
    /// as Python's `$` does.
    pub fn final_newline_test(&self) -> Option<Pc> {
        let is_test = |inst: &Inst| match *inst {
            Inst::Ahead { set, .. } => self.sets[set as usize].singles_out_final_newline(),
            _ => false,
        };
        self.insts.iter().position(is_test).map(|pc| pc as Pc)
    }
}
