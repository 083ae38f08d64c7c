//! All that the later stages need to know about a set of rules.

use super::nfa_builder::build_nfa;
use super::{Alphabet, Effect, Nfa, Rules, Table, TooLarge, Tuning, Unmatched};
use crate::syntax::Tag;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Compiled [`Rules`], which all threads share.
pub struct CompiledRules {
    pub nfa: Nfa,
    pub alphabet: Alphabet,
    pub effects: Vec<Effect>,
    pub unmatched: Unmatched,
    pub tuning: Tuning,
    /// Whether any text can be left out of the tokens.
    pub skips_text: bool,
    pub has_actions: bool,
    /// The table of each mode. `table_builder` fills these in when they are first needed.
    pub(super) tables: Vec<OnceLock<Table>>,
    /// The units that must still be scanned before tables are worth building.
    units_until_tables: AtomicUsize,
}

impl CompiledRules {
    pub fn new(rules: Rules, tuning: Tuning) -> Result<Self, TooLarge> {
        let nfa = build_nfa(&rules)?;
        let alphabet = Alphabet::new(&nfa);
        let Rules { effects, unmatched, modes, .. } = rules;
        let table_cost = nfa.insts.len() * alphabet.len().min(64) * tuning.table_price;
        Ok(Self {
            units_until_tables: AtomicUsize::new(table_cost),
            tables: modes.iter().map(|_| OnceLock::new()).collect(),
            skips_text: unmatched == Unmatched::Skip || effects.iter().any(|effect| effect.skip),
            has_actions: effects.iter().any(|effect| effect.acts),
            nfa,
            alphabet,
            effects,
            unmatched,
            tuning,
        })
    }

    /// The effect of a tag. A tag that belongs to no rule has none.
    #[inline]
    pub fn effect(&self, tag: Tag) -> Effect {
        self.effects.get(tag.index()).copied().unwrap_or_default()
    }

    /// Records that `units` more units are about to be scanned, and returns whether the total is
    /// now enough to pay for building tables.
    #[inline]
    pub fn should_use_tables(&self, units: usize) -> bool {
        let remaining = self.units_until_tables.load(Relaxed);
        if remaining > 0 {
            self.units_until_tables.fetch_min(remaining.saturating_sub(units), Relaxed);
        }
        remaining <= units
    }
}
