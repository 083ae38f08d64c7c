//! What a state does with a token for which it has no action, by Bison's rules.

use super::Tables;
use crate::{Defaults, Grammar};
use crate::{ProductionId, StateId, TerminalId};

/// The default reduction of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// There is none.
    Never,
    /// The state can do nothing else, so it need not look at the token.
    Always(ProductionId),
    /// The token is an error, but the reduction is made before the parser gives up or recovers.
    OnError(ProductionId),
}

impl Tables {
    /// The default reduction of a state. It is not made on the state's [`Self::forbidden`] terminals.
    pub fn fallback(&self, grammar: &Grammar, state: StateId) -> Fallback {
        let (conventions, reductions) = (&grammar.conventions, &self.states.reductions);
        let can_shift = !self.states.shifts[state].is_empty() || self.accepts(state, Grammar::END);
        match (conventions.defaults, &reductions[state]) {
            (Defaults::Never, _) | (_, []) => Fallback::Never,
            (_, &[only]) if !can_shift => Fallback::Always(only),
            (Defaults::Consistent, _) => Fallback::Never,
            _ if self.shifts(state).any(|shift| Some(shift.0) == conventions.error) => {
                Fallback::Never
            }
            _ => {
                let count = |&at: &usize| {
                    self.lookaheads.row(at).iter().map(|word| word.count_ones()).sum::<u32>()
                };
                // Of equals, the first wins.
                let most =
                    reductions.range(state).rev().max_by_key(count).filter(|at| count(at) > 0);
                most.map_or(Fallback::Never, |at| Fallback::OnError(reductions.items[at]))
            }
        }
    }

    /// The terminals that a state could take, were they not declared to be non-associative.
    pub fn forbidden(&self, state: StateId) -> impl Iterator<Item = TerminalId> {
        let is_reduced = move |terminal| {
            let mut rows = self.states.reductions.range(state).map(|at| self.lookaheads.row(at));
            rows.any(|row| super::bits::contains(row, terminal))
        };
        let overruled = self.states.shifts[state].iter().filter(|shift| shift.1 == Self::OVERRULED);
        overruled.map(|shift| shift.0).filter(move |&terminal| !is_reduced(terminal))
    }

    /// For each state, whether any way still leads to it once precedence has had its say.
    pub fn reachable(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.states() as usize];
        let mut pending: Vec<_> = StateId::first(self.accepting.len()).collect();
        is_reached[..pending.len()].fill(true);
        while let Some(state) = pending.pop() {
            let moves = self.moves(state);
            let is_new = |&next: &StateId| !std::mem::replace(&mut is_reached[next], true);
            pending.extend(moves.map(|(_, next)| next).filter(is_new));
        }
        is_reached
    }
}
