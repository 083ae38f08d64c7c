//! Leaves one action for each state and terminal, and lists the conflicts.
//!
//! A *reduction* here is an index into `States::reductions`, and so also into `Tables::lookaheads`.

use super::bits;
use super::{Conflict, StateId, Tables};
use crate::{Associativity, Grammar, Language, Precedence, TerminalId};
use std::cmp::Ordering;

/// Which actions precedence leaves in a shift/reduce conflict. If it leaves neither, the token is a
/// syntax error. If it leaves both, the conflict stands.
#[derive(Clone, Copy)]
pub(super) struct Allowed {
    pub shift: bool,
    pub reduce: bool,
}

impl Allowed {
    /// `order` compares the production's level with the terminal's.
    pub fn by_precedence(order: Ordering, associativity: Associativity) -> Self {
        let (shift, reduce) = match (order, associativity) {
            (Ordering::Greater, _) | (Ordering::Equal, Associativity::Left) => (false, true),
            (Ordering::Less, _) | (Ordering::Equal, Associativity::Right) => (true, false),
            (Ordering::Equal, Associativity::Neither) => (false, false),
            (Ordering::Equal, Associativity::Unstated) => (true, true),
        };
        Self { shift, reduce }
    }
}

impl Tables {
    /// Calls `resolve` for each state and terminal that has several actions.
    fn for_each_conflict(
        &mut self,
        grammar: &Grammar,
        mut resolve: impl FnMut(&mut Self, StateId, TerminalId),
    ) {
        let words = grammar.terminals.len().div_ceil(64);
        // The terminals that have an action in the present state, and those that have several.
        let mut taken = vec![0; words];
        let mut contested = vec![0; words];
        for state in self.state_ids() {
            if self.states.reductions[state].is_empty() {
                continue;
            }
            taken.fill(0);
            contested.fill(0);
            for &(terminal, _) in &self.states.shifts[state] {
                bits::insert(&mut taken, terminal);
            }
            if self.accepting_is_a_shift(grammar, state, Grammar::END) {
                bits::insert(&mut taken, Grammar::END);
            }
            for reduction in self.states.reductions.range(state) {
                for (word, &lookaheads) in self.lookaheads.row(reduction).iter().enumerate() {
                    contested[word] |= taken[word] & lookaheads;
                    taken[word] |= lookaheads;
                }
            }
            for terminal in bits::terminals(&contested) {
                resolve(self, state, terminal);
            }
        }
    }

    /// Makes each conflict a syntax error.
    pub(crate) fn remove_conflicts(&mut self, grammar: &Grammar) {
        self.for_each_conflict(grammar, |tables, state, terminal| {
            tables.take_reductions(state, terminal);
            if let Some(shift) = tables.states.find_shift(state, terminal) {
                tables.overrule(shift);
            }
        });
    }

    pub(super) fn resolve(&mut self, grammar: &Grammar) {
        let conventions = &grammar.conventions;
        self.for_each_conflict(grammar, |tables, state, terminal| match conventions.language {
            Language::Yecc => tables.resolve_as_yecc(grammar, state, terminal),
            _ => tables.resolve_as_yacc(grammar, state, terminal),
        });

        // Bison does not report conflicts in the states that it removes.
        if conventions.language == Language::Yacc
            && !conventions.keeps_unreachable_states
            && !self.conflicts.is_empty()
        {
            let is_reachable = self.reachable();
            self.conflicts.retain(|conflict| is_reachable[conflict.state]);
        }
    }

    /// Whether the state accepts on this terminal, in a language for which that can conflict with
    /// a reduction. Lark sees no conflict there.
    fn accepting_is_a_shift(
        &self,
        grammar: &Grammar,
        state: StateId,
        terminal: TerminalId,
    ) -> bool {
        grammar.conventions.language != Language::Lark && self.accepts(state, terminal)
    }

    /// Removes a terminal from the lookaheads of a state, and returns the reductions that had it.
    pub(super) fn take_reductions(&mut self, state: StateId, terminal: TerminalId) -> Vec<usize> {
        let mut reductions = Vec::new();
        for reduction in self.states.reductions.range(state) {
            let lookaheads = self.lookaheads.row_mut(reduction);
            if bits::contains(lookaheads, terminal) {
                bits::remove(lookaheads, terminal);
                reductions.push(reduction);
            }
        }
        reductions
    }

    /// Removes a shift, given by its index in `States::shifts`.
    pub(super) fn overrule(&mut self, shift: usize) {
        self.states.shifts.items[shift].1 = Self::OVERRULED;
    }

    /// Resolves one conflict by Lark's priorities and then by yacc's precedence. If it remains,
    /// a shift wins over a reduction, and an earlier production over a later one.
    fn resolve_as_yacc(&mut self, grammar: &Grammar, state: StateId, terminal: TerminalId) {
        let mut candidates = self.take_reductions(state, terminal);
        let production_ids = &self.states.reductions.items;
        let production = |reduction: usize| &grammar.productions[production_ids[reduction]];

        let priority = |&reduction: &usize| production(reduction).priority.unwrap_or(0);
        let highest = candidates.iter().map(priority).max();
        candidates.retain(|reduction| Some(priority(reduction)) == highest);

        let shift = self.states.find_shift(state, terminal);
        let mut can_shift = shift.is_some() || self.accepting_is_a_shift(grammar, state, terminal);
        let mut is_error = false;
        let mut reductions = Vec::new();
        for reduction in candidates {
            // As in Bison, the later reductions are not compared with a shift that has lost.
            if can_shift
                && let Some(production_level) = production(reduction).precedence
                && let Some(Precedence { level, associativity }) =
                    grammar.terminals[terminal].precedence
            {
                let allowed = Allowed::by_precedence(production_level.cmp(&level), associativity);
                can_shift = allowed.shift;
                is_error |= !allowed.shift && !allowed.reduce;
                if !allowed.reduce {
                    continue;
                }
            }
            reductions.push(reduction);
        }

        if reductions.len() + usize::from(can_shift) > 1 {
            let productions =
                reductions.iter().map(|&reduction| production_ids[reduction]).collect();
            let is_fatal = grammar.conventions.language == Language::Lark && reductions.len() > 1;
            self.conflicts.push(Conflict { state, terminal, can_shift, productions, is_fatal });
        }
        if can_shift {
            return;
        }
        if let Some(shift) = shift {
            self.overrule(shift);
        }
        if !is_error && let Some(&winner) = reductions.first() {
            bits::insert(self.lookaheads.row_mut(winner), terminal);
        }
    }
}
