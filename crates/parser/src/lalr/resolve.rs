//! Leaves one action for each state and terminal, and lists the conflicts.

use super::bits::{self, BitRows};
use super::states::States;
use super::{Conflict, Tables};
use crate::{Associativity, Grammar, Language};
use crate::{StateId, TerminalId};
use std::cmp::Ordering;

impl Tables {
    pub(super) fn resolve(&mut self, grammar: &Grammar) {
        let mut scratch = BitRows::new(2, grammar.terminals.len());
        let (seen, contested, language) = (0, 1, grammar.conventions.language);
        for state in self.state_ids() {
            if self.states.reductions[state].is_empty() {
                continue;
            }
            scratch.row_mut(seen).fill(0);
            scratch.row_mut(contested).fill(0);
            for &(terminal, _) in &self.states.shifts[state] {
                bits::insert(scratch.row_mut(seen), terminal);
            }
            if language != Language::Lark && self.accepts(state, Grammar::END) {
                bits::insert(scratch.row_mut(seen), Grammar::END);
            }
            for reduction in self.states.reductions.range(state) {
                for (word, &wanted) in self.lookaheads.row(reduction).iter().enumerate() {
                    scratch.row_mut(contested)[word] |= scratch.row(seen)[word] & wanted;
                    scratch.row_mut(seen)[word] |= wanted;
                }
            }
            for terminal in bits::terminals(scratch.row(contested)) {
                match language {
                    Language::Yecc => self.settle_as_yecc(grammar, state, terminal),
                    _ => self.settle(grammar, state, terminal),
                }
            }
        }
        if language == Language::Yacc
            && !grammar.conventions.keeps_unreachable_states
            && !self.conflicts.is_empty()
        {
            let is_reached = self.reachable();
            self.conflicts.retain(|conflict| is_reached[conflict.state]);
        }
    }

    /// The reductions of a state that want a terminal, which is taken from them all.
    pub(super) fn take_rivals(&mut self, state: StateId, terminal: TerminalId) -> Vec<usize> {
        let wants = |&reduction: &usize| bits::contains(self.lookaheads.row(reduction), terminal);
        let rivals: Vec<usize> = self.states.reductions.range(state).filter(wants).collect();
        rivals.iter().for_each(|&rival| bits::remove(self.lookaheads.row_mut(rival), terminal));
        rivals
    }

    fn settle(&mut self, grammar: &Grammar, state: StateId, terminal: TerminalId) {
        let is_larks = grammar.conventions.language == Language::Lark;
        let accepts = !is_larks && self.accepts(state, terminal);
        let mut rivals = self.take_rivals(state, terminal);
        let States { shifts, reductions, .. } = &mut self.states;
        let production = |reduction: usize| &grammar.productions[reductions.items[reduction]];
        let priority = |&at: &usize| production(at).priority.unwrap_or(0);
        let highest = rivals.iter().map(priority).max();
        rivals.retain(|rival| Some(priority(rival)) == highest);

        let shift = States::find(shifts, state, terminal);
        let (mut may_shift, mut is_error) = (shift.is_some() || accepts, false);
        let precedence = grammar.terminals[terminal].precedence;
        rivals.retain(|&rival| {
            let (true, Some(own), Some((level, side))) =
                (may_shift, production(rival).precedence, precedence)
            else {
                return true;
            };
            let may_reduce;
            (may_shift, may_reduce) = match (own.cmp(&level), side) {
                (Ordering::Greater, _) | (Ordering::Equal, Associativity::Left) => (false, true),
                (Ordering::Less, _) | (Ordering::Equal, Associativity::Right) => (true, false),
                (Ordering::Equal, Associativity::Neither) => (false, false),
                (Ordering::Equal, Associativity::Unstated) => (true, true),
            };
            is_error |= !may_shift && !may_reduce;
            may_reduce
        });

        if let Some(shift) = shift.filter(|_| !may_shift) {
            shifts.items[shift].1 = Self::OVERRULED;
        }
        if let Some(&winner) = rivals.first().filter(|_| !may_shift && !is_error) {
            bits::insert(self.lookaheads.row_mut(winner), terminal);
        }
        if rivals.len() + usize::from(may_shift) > 1 {
            let productions = rivals.iter().map(|&rival| reductions.items[rival]).collect();
            let (can_shift, is_fatal) = (may_shift, is_larks && rivals.len() > 1);
            self.conflicts.push(Conflict { state, terminal, can_shift, productions, is_fatal });
        }
    }
}
