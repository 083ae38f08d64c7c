//! How yecc resolves conflicts.
//!
//! It differs from yacc in three ways. Nonterminals can have a precedence, precedence also decides
//! between two reductions, and a shift takes its precedence from a production that it completes.

use super::bits;
use super::resolve::Allowed;
use super::{Conflict, StateId, Tables};
use crate::{Associativity, Grammar, Precedence, Production, RuleId, Symbol, TerminalId};
use lexloom_core::Result;
use std::cmp::Ordering;

/// A production that a shift completes, with the precedence that it gives to the shift.
#[derive(Clone, Copy)]
struct Completed<'a> {
    production: &'a Production,
    precedence: Option<Precedence>,
}

fn level(precedence: Option<Precedence>) -> u32 {
    precedence.map_or(0, |precedence| precedence.level)
}

/// The precedence of `rule`, or else that of the last of `symbols` which has one.
fn precedence_of(
    grammar: &Grammar,
    rule: RuleId,
    symbols: impl DoubleEndedIterator<Item = Symbol>,
) -> Option<Precedence> {
    grammar.rules[rule].precedence.or_else(|| {
        symbols.rev().find_map(|symbol| match symbol {
            Symbol::Terminal(terminal) => grammar.terminals[terminal].precedence,
            Symbol::Rule(rule) => grammar.rules[rule].precedence,
        })
    })
}

impl Tables {
    /// The productions that a shift into `state` completes.
    fn completed_by_shift<'a>(
        &self,
        grammar: &'a Grammar,
        state: StateId,
    ) -> impl Iterator<Item = Completed<'a>> {
        self.kernel(state).filter_map(|item| {
            let production = &grammar.productions[item.production];
            let last = production.parts.last()?.symbol;
            if item.dot as usize != production.parts.len() || matches!(last, Symbol::Rule(_)) {
                return None;
            }
            let precedence = precedence_of(grammar, production.rule, std::iter::once(last));
            Some(Completed { production, precedence })
        })
    }

    /// Fails, as yecc does, if a shift could take its precedence from either of two productions.
    pub(super) fn check_shift_precedences(&self, grammar: &Grammar) -> Result<()> {
        for state in self.state_ids() {
            let (mut competing, without_precedence): (Vec<_>, Vec<_>) = self
                .completed_by_shift(grammar, state)
                .partition(|completed| completed.precedence.is_some());
            // yecc sorts them by level and then by the name of their associativity, and skips those
            // at the front that have no precedence. At level zero, `left` and `nonassoc` sort
            // before `none`, so that nothing is skipped.
            if let [Completed { precedence: Some(only), .. }] = competing[..]
                && only.level == 0
                && matches!(only.associativity, Associativity::Left | Associativity::Neither)
            {
                competing.extend(without_precedence);
            }
            if let [first, second, ..] = competing[..] {
                let one = &grammar.rules[first.production.rule].name;
                let other = &grammar.rules[second.production.rule].name;
                let message = format!("the precedences of {one} and {other} conflict");
                let error = grammar.error(second.production.written, message);
                return Err(error.with_help("both end with this token"));
            }
        }
        Ok(())
    }

    pub(super) fn resolve_as_yecc(
        &mut self,
        grammar: &Grammar,
        state: StateId,
        terminal: TerminalId,
    ) {
        let reductions = self.take_reductions(state, terminal);
        let production_ids = &self.states.reductions.items;
        let precedence = |reduction: usize| {
            let production = &grammar.productions[production_ids[reduction]];
            precedence_of(grammar, production.rule, production.symbols())
        };

        // Of the reductions, the one of the highest level wins. A tie on the way is a conflict.
        let mut winner = reductions[0];
        let mut tied = Vec::new();
        for &reduction in &reductions[1..] {
            match level(precedence(reduction)).cmp(&level(precedence(winner))) {
                Ordering::Greater => winner = reduction,
                Ordering::Equal => tied.extend([production_ids[winner], production_ids[reduction]]),
                Ordering::Less => {}
            }
        }

        let shift = self.states.find_shift(state, terminal);
        let accepts = self.accepts(state, terminal);
        let mut allowed = Allowed { shift: accepts, reduce: true };
        let mut is_fatal = accepts || !tied.is_empty();
        if let Some(shift) = shift {
            let of_reduction = precedence(winner);
            let of_shift = self
                .completed_by_shift(grammar, self.states.shift_target(shift))
                .find_map(|completed| completed.precedence)
                .or(grammar.terminals[terminal].precedence);
            // Associativity counts only if both sides have the same.
            let associativity = match of_shift {
                Some(shared) if of_shift == of_reduction => shared.associativity,
                _ => Associativity::Unstated,
            };
            allowed =
                Allowed::by_precedence(level(of_reduction).cmp(&level(of_shift)), associativity);
            is_fatal |= allowed.shift && allowed.reduce && level(of_shift) > 0;
        }

        let can_shift = allowed.shift && allowed.reduce;
        if can_shift || !tied.is_empty() {
            let mut productions = if tied.is_empty() { vec![production_ids[winner]] } else { tied };
            productions.sort_unstable();
            productions.dedup();
            self.conflicts.push(Conflict { state, terminal, can_shift, productions, is_fatal });
        }
        if allowed.shift {
            return;
        }
        if let Some(shift) = shift {
            self.overrule(shift);
        }
        if allowed.reduce {
            bits::insert(self.lookaheads.row_mut(winner), terminal);
        }
    }
}
