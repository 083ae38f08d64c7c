//! How yecc settles conflicts. Its nonterminals have precedence too, which also parts reductions.

use super::bits;
use super::states::States;
use super::{Conflict, Tables};
use crate::{Associativity, Grammar, Production, Symbol};
use crate::{RuleId, StateId, TerminalId};
use lexloom_core::Result;
use std::cmp::Ordering;

type Precedence = Option<(u32, Associativity)>;

fn level(precedence: Precedence) -> u32 {
    precedence.map_or(0, |(level, _)| level)
}

/// That of its rule, or else of the last of `symbols` that has one.
fn precedence(
    grammar: &Grammar,
    rule: RuleId,
    symbols: impl DoubleEndedIterator<Item = Symbol>,
) -> Precedence {
    symbols.chain([Symbol::Rule(rule)]).rev().find_map(|symbol| match symbol {
        Symbol::Terminal(terminal) => grammar.terminals[terminal].precedence,
        Symbol::Rule(rule) => grammar.rules[rule].precedence,
    })
}

impl Tables {
    /// The productions that a shift into `state` completes, and the precedence that each lends it.
    fn lenders<'a>(
        &self,
        grammar: &'a Grammar,
        state: StateId,
    ) -> impl Iterator<Item = (&'a Production, Precedence)> {
        self.kernel(state).filter_map(|item| {
            let production = &grammar.productions[item.production];
            let last @ Symbol::Terminal(_) = production.parts.last()?.symbol else { return None };
            let lent = precedence(grammar, production.rule, [last].into_iter());
            (item.dot as usize == production.parts.len()).then_some((production, lent))
        })
    }

    /// Fails if a shift could have either of two precedences.
    pub(super) fn refuse_rival_lenders(&self, grammar: &Grammar) -> Result<()> {
        for state in self.state_ids() {
            // yecc sorts them by level and then by the name of their side, and passes over those at
            // the front that have none. At level zero, two sides come before "none".
            let (mut lenders, idle): (Vec<_>, Vec<_>) =
                self.lenders(grammar, state).partition(|own| own.1.is_some());
            if let [(_, Some((0, Associativity::Left | Associativity::Neither)))] = lenders[..] {
                lenders.extend(idle);
            }
            if let [(one, _), (other, _), ..] = lenders[..] {
                let [first, second] = [one, other].map(|own| grammar.name(Symbol::Rule(own.rule)));
                let message = format!("the precedences of {first} and {second} conflict");
                return Err(grammar
                    .error(other.written, message)
                    .with_help("both end with this token"));
            }
        }
        Ok(())
    }

    pub(super) fn settle_as_yecc(
        &mut self,
        grammar: &Grammar,
        state: StateId,
        terminal: TerminalId,
    ) {
        let rivals = self.take_rivals(state, terminal);
        let production = |rival: usize| self.states.reductions.items[rival];
        let of_rival = |rival: usize| {
            let production = &grammar.productions[production(rival)];
            precedence(grammar, production.rule, production.symbols())
        };
        let (mut winner, mut tied) = (rivals[0], Vec::new());
        for &rival in &rivals[1..] {
            match level(of_rival(rival)).cmp(&level(of_rival(winner))) {
                Ordering::Greater => winner = rival,
                Ordering::Equal => tied.extend([production(winner), production(rival)]),
                Ordering::Less => {}
            }
        }

        let shift = States::find(&self.states.shifts, state, terminal);
        let (mut may_shift, mut may_reduce) = (self.accepts(state, terminal), true);
        let mut is_fatal = may_shift || !tied.is_empty();
        if let Some(shift) = shift {
            let lent =
                self.lenders(grammar, self.states.shifts.items[shift].1).find_map(|own| own.1);
            let own = lent.or(grammar.terminals[terminal].precedence);
            let other = of_rival(winner);
            let side = own.filter(|_| own == other).map(|(_, side)| side);
            (may_shift, may_reduce) = match (level(own).cmp(&level(other)), side) {
                (Ordering::Greater, _) | (_, Some(Associativity::Right)) => (true, false),
                (Ordering::Less, _) | (_, Some(Associativity::Left)) => (false, true),
                (_, Some(Associativity::Neither)) => (false, false),
                _ => (true, true),
            };
            is_fatal |= may_shift && may_reduce && level(own) > 0;
        }

        let can_shift = may_shift && may_reduce;
        if can_shift || !tied.is_empty() {
            tied.extend(tied.is_empty().then(|| production(winner)));
            tied.sort_unstable();
            tied.dedup();
            self.conflicts.push(Conflict {
                state,
                terminal,
                can_shift,
                productions: tied,
                is_fatal,
            });
        }
        if let Some(shift) = shift.filter(|_| !may_shift) {
            self.states.shifts.items[shift].1 = Self::OVERRULED;
        }
        if may_reduce && !may_shift {
            bits::insert(self.lookaheads.row_mut(winner), terminal);
        }
    }
}
