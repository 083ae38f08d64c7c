//! Compiles a set of patterns. Nothing here scans.

mod alphabet;
mod determinize;
mod full_dfa;
mod lazy;
mod lookaheads;
mod nfa;
mod predictor;
mod table;

pub(crate) use alphabet::{Alphabet, Class};
pub(crate) use determinize::Thread;
pub use full_dfa::{Dfa, Edge};
pub(crate) use lazy::{LazyDfa, Start, StateId, Transition};
pub use nfa::TooLarge;
pub(crate) use nfa::{Backtracked, Inst, Nfa, Pc, UNSURE};
pub(crate) use table::{Table, code};

use crate::Pattern;
use crate::search::Scanner;
use fearless_simd::Level;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// Which match wins when several patterns match at one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// The longest, and of equally long ones the earlier rule's.
    #[default]
    Longest,
    /// The earliest rule's, as in one alternation in Perl or Python.
    First,
}

/// What becomes of text that no pattern matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unmatched {
    /// The scan fails there.
    #[default]
    Raise,
    /// Each run of it is one error token.
    Token,
    /// It is dropped.
    Skip,
}

/// A change of mode after a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// Remember the current mode, and enter this one.
    Push(u32),
    /// Return to the mode last remembered.
    Pop,
    /// Enter this mode in place of the current one.
    Goto(u32),
}

/// What a match does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    /// Whether it yields no token.
    pub skip: bool,
    /// The change of mode that follows it.
    pub switch: Option<Switch>,
    /// Whether the [`Caller`](crate::Caller) hears of it at once.
    pub acts: bool,
}

/// All that defines an [`Automaton`].
#[derive(Clone, Debug)]
pub struct Rules {
    /// In order of priority, with rising tags.
    pub patterns: Vec<Pattern>,
    /// For each mode, the rising indices of its patterns. Scans start in mode 0.
    pub modes: Vec<Vec<usize>>,
    /// The effect of each tag.
    pub effects: Vec<Effect>,
    /// Which match wins.
    pub policy: Policy,
    /// What becomes of unmatched text.
    pub unmatched: Unmatched,
}

impl Rules {
    pub(crate) fn of_one(pattern: Pattern) -> Self {
        let (policy, unmatched) = Default::default();
        Self {
            patterns: vec![pattern],
            modes: vec![vec![0]],
            effects: vec![Effect::default()],
            policy,
            unmatched,
        }
    }
}

/// Sizes that never change a result. Tests shrink them to reach every path with small inputs.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The vector instructions to use.
    pub level: Level,
    /// Units to scan before tables are built, for each instruction and class.
    pub table_price: usize,
    /// The most entries in one mode's table.
    pub table_entries: usize,
    /// The most entries in a table that takes two symbols a step.
    pub pair_entries: usize,
    /// The most bytes that one lazy DFA keeps.
    pub cache_bytes: usize,
    /// The furthest a match may overrun its end without being remembered, where patterns are short.
    pub free_overrun: usize,
    /// The fewest units that a thread takes at a time.
    pub chunk: usize,
    /// The number of threads, if not the process's setting.
    pub threads: Option<usize>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            level: lexloom_core::vectors::best_level(),
            table_price: 4,
            table_entries: 1 << 20,
            pair_entries: 1 << 16,
            cache_bytes: 16 << 20,
            free_overrun: 32,
            chunk: 1 << 16,
            threads: None,
        }
    }
}

/// Compiled patterns. Any number of threads may scan with one at a time.
pub struct Automaton {
    pub(crate) nfa: Nfa,
    pub(crate) alphabet: Alphabet,
    pub(crate) effects: Vec<Effect>,
    pub(crate) unmatched: Unmatched,
    pub(crate) tuning: Tuning,
    /// Whether any text is left out of the tokens.
    pub(crate) skips: bool,
    pub(crate) acts: bool,
    tables: Vec<OnceLock<Table>>,
    /// Units still to scan before tables pay for themselves.
    table_debt: AtomicUsize,
    #[allow(clippy::vec_box, reason = "taking one out must not copy it")]
    pub(crate) idle: Mutex<Vec<Box<Scanner>>>,
}

impl Automaton {
    /// Compiles `rules`, leaving all that can wait until a scan needs it.
    pub fn new(rules: Rules) -> Result<Self, TooLarge> {
        Self::with_tuning(rules, Tuning::default())
    }

    /// An automaton that finds the matches of `pattern` as Python does, on the caller's thread alone.
    pub fn for_findall(pattern: Pattern) -> Result<Self, TooLarge> {
        let rules =
            Rules { policy: Policy::First, unmatched: Unmatched::Skip, ..Rules::of_one(pattern) };
        Self::with_tuning(rules, Tuning { threads: Some(1), ..Tuning::default() })
    }

    /// An automaton for a pattern that the program itself spells out, and that matches everywhere.
    pub fn from_static_pattern(pattern: &str) -> Self {
        let pattern = Pattern::parse(pattern, Default::default(), &Default::default(), 0);
        Self::new(Rules::of_one(pattern.expect("the pattern is the program's own")))
            .expect("it is small")
    }

    /// Like [`Self::new`], with other sizes.
    pub fn with_tuning(rules: Rules, tuning: Tuning) -> Result<Self, TooLarge> {
        let nfa = Nfa::new(&rules)?;
        let alphabet = Alphabet::new(&nfa);
        let Rules { effects, unmatched, modes, .. } = rules;
        Ok(Self {
            table_debt: (nfa.insts.len() * alphabet.len().min(64) * tuning.table_price).into(),
            tables: modes.iter().map(|_| OnceLock::new()).collect(),
            skips: unmatched == Unmatched::Skip || effects.iter().any(|effect| effect.skip),
            acts: effects.iter().any(|effect| effect.acts),
            idle: Mutex::default(),
            nfa,
            alphabet,
            effects,
            unmatched,
            tuning,
        })
    }

    /// Limits backtracking for each match and not for the whole scan, as Oniguruma does. A scan
    /// may then take quadratic time.
    pub fn limiting_each_match(mut self) -> Self {
        self.nfa.limits_each_match = true;
        self
    }

    /// Whether any effect acts.
    pub fn has_actions(&self) -> bool {
        self.acts
    }

    /// Whether any pattern runs on the backtracker.
    pub fn backtracks(&self) -> bool {
        self.nfa.backtracks()
    }

    /// The most characters before a token that a match can look at.
    pub fn lookbehind(&self) -> usize {
        self.nfa.lookbehind
    }

    /// Counts `units` more of text, and says whether there has been enough to be worth tables.
    #[inline]
    pub(crate) fn earns_tables(&self, units: usize) -> bool {
        let debt = self.table_debt.load(Relaxed);
        if debt > 0 {
            self.table_debt.fetch_min(debt.saturating_sub(units), Relaxed);
        }
        debt <= units
    }

    #[inline]
    pub(crate) fn table(&self, mode: u32) -> &Table {
        self.tables[mode as usize].get_or_init(|| Table::new(self, mode))
    }
}
