//! Default reductions: what a state does with a token for which it has no action, as in Bison.

use super::{StateId, Tables, bits};
use crate::{Defaults, Grammar, ProductionId, TerminalId};

/// The default reduction of a state.
///
/// ```
/// use lexloom_parser::{Fallback, Grammar, ProductionId, Source, StateId, Tables};
///
/// let grammar = Grammar::from_yacc(Source::new("%% s: 'a';"), &[])?;
/// let tables = Tables::new(&grammar)?;
/// assert_eq!(tables.fallback(&grammar, StateId(0)), Fallback::Never);
/// assert_eq!(tables.fallback(&grammar, StateId(1)), Fallback::Always(ProductionId(0)));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fallback {
    /// The state has none.
    Never,
    /// The state can do nothing else, so it need not look at the token.
    Always(ProductionId),
    /// The token is an error, but this reduction is made before the parser gives up or recovers.
    OnError(ProductionId),
}

impl Tables {
    /// The default reduction of a state. It is not made on the state's [`Self::forbidden`] terminals.
    pub fn fallback(&self, grammar: &Grammar, state: StateId) -> Fallback {
        let conventions = &grammar.conventions;
        let productions = &self.states.reductions[state];
        if conventions.defaults == Defaults::Never || productions.is_empty() {
            return Fallback::Never;
        }
        let can_shift = !self.states.shifts[state].is_empty() || self.accepts(state, Grammar::END);
        if !can_shift && let &[only] = productions {
            return Fallback::Always(only);
        }
        if conventions.defaults == Defaults::Consistent
            || self.shifts(state).any(|(terminal, _)| Some(terminal) == conventions.error)
        {
            return Fallback::Never;
        }

        // The default is the first of the reductions that have the most lookaheads.
        let mut fallback = Fallback::Never;
        let mut most = 0;
        for (reduction, &production) in self.states.reductions.range(state).zip(productions) {
            let count: u32 =
                self.lookaheads.row(reduction).iter().map(|word| word.count_ones()).sum();
            if count > most {
                most = count;
                fallback = Fallback::OnError(production);
            }
        }
        fallback
    }

    /// The terminals that are errors in a state because they are declared to be non-associative.
    pub fn forbidden(&self, state: StateId) -> impl Iterator<Item = TerminalId> {
        let is_lookahead = move |terminal| {
            let mut reductions = self.states.reductions.range(state);
            reductions.any(|reduction| bits::contains(self.lookaheads.row(reduction), terminal))
        };
        self.states.shifts[state]
            .iter()
            .filter(move |&&(terminal, next)| next == Self::OVERRULED && !is_lookahead(terminal))
            .map(|&(terminal, _)| terminal)
    }
}
