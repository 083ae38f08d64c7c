//! The second stage: pattern trees → automata. Nothing here reads a text.
//!
//! `nfa_builder` compiles the [`Rules`] into one [`Nfa`], from which `alphabet` derives classes of
//! characters. Together they make the [`CompiledRules`]. `determinize` is the subset construction,
//! and [`LazyDfa`] runs it on demand. Two things are built from a lazy DFA: the [`Table`] that the
//! kernel walks, and the [`Dfa`] that pictures and hardware are made from.

mod alphabet;
pub(crate) mod code;
mod compiled;
mod determinize;
mod full_dfa;
mod lazy;
mod lookaheads;
mod nfa;
mod nfa_builder;
mod predictor;
mod rules;
mod table;
mod table_builder;
mod tuning;

pub(crate) use alphabet::{Alphabet, Class};
pub(crate) use compiled::CompiledRules;
pub(crate) use determinize::Thread;
pub use full_dfa::{Dfa, Edge};
pub(crate) use lazy::{LazyDfa, Start, StateId, Transition};
pub(crate) use nfa::{Backtracked, Inst, Nfa, Pc};
pub use nfa_builder::TooLarge;
pub(crate) use predictor::Row;
pub(crate) use rules::ModeId;
pub use rules::{Effect, Policy, Rules, Switch, Unmatched};
pub(crate) use table::{Cell, Table};
pub use tuning::Tuning;

/// The index of `item` in a short list, to which it is added if it is new.
pub(crate) fn index_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
