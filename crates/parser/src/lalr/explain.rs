//! Conflicts in the words of the grammar's author.

use super::{Conflict, Item, Tables};
use crate::{Grammar, Language, Symbol};
use crate::{ProductionId, StateId};
use lexloom_core::Result;
use lexloom_grammar::{Shortest, Sources, grammar_error};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write;

/// The most tokens of an example that are shown, and the most items that shift.
const MOST_TOKENS: usize = 40;
const MOST_SHIFTS: usize = 5;

impl Item {
    pub(crate) fn finished(grammar: &Grammar, production: ProductionId) -> Self {
        Self { production, dot: grammar.productions[production].parts.len() as u32 }
    }

    pub(crate) fn shown(self, grammar: &Grammar) -> String {
        let production = &grammar.productions[self.production];
        let mut words: Vec<_> = production.symbols().map(|symbol| grammar.shown(symbol)).collect();
        words.insert(self.dot as usize, "•".into());
        format!("{}: {}", grammar.shown(Symbol::Rule(production.rule)), words.join(" "))
    }
}

impl Conflict {
    pub(crate) fn title(&self, grammar: &Grammar) -> String {
        let kind = match self.productions.len() {
            1 => "Shift/Reduce conflict",
            _ => "Reduce/Reduce collision",
        };
        format!("{kind} before {}", grammar.shown(Symbol::Terminal(self.terminal)))
    }
}

impl Tables {
    /// Fails where the grammar's own tool would or, when `is_strict`, at any conflict.
    pub fn refuse_conflicts(&self, grammar: &Grammar, is_strict: bool) -> Result<()> {
        const MOST: usize = 10;
        let is_refused = |conflict: &&Conflict| is_strict || conflict.is_fatal;
        let refused: Vec<_> = self.conflicts.iter().filter(is_refused).collect();
        if refused.is_empty() {
            return self.meet_expectation(grammar);
        }
        let explainer = Explainer::new(grammar, self);
        let mut texts: Vec<_> =
            refused.iter().take(MOST).map(|one| explainer.explain(one)).collect();
        texts.extend((refused.len() > MOST).then(|| format!("and {} more", refused.len() - MOST)));
        Err(grammar_error(texts.join("\n\n")))
    }

    /// The shift/reduce and the reduce/reduce conflicts, as the grammar's own tool counts them.
    pub fn conflict_counts(&self, grammar: &Grammar) -> (usize, usize) {
        let count = |Conflict { terminal, can_shift, productions, .. }: &Conflict| {
            let losers = productions.len() - 1;
            match grammar.conventions.language {
                // To yecc, accepting is a reduction.
                Language::Yecc if *terminal == Grammar::END => (0, 1),
                Language::Yecc => (usize::from(*can_shift), losers.min(1)),
                _ => (usize::from(*can_shift), losers),
            }
        };
        self.conflicts.iter().map(count).fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1))
    }

    /// Fails unless the conflicts are those that the grammar's `%expect` allows.
    pub fn meet_expectation(&self, grammar: &Grammar) -> Result<()> {
        match (grammar.conventions.expected_conflicts, self.conflict_counts(grammar)) {
            (Some((expected, span)), (shifts, reductions))
                if (shifts, reductions) != (expected, 0) =>
            {
                let found =
                    format!("{shifts} shift/reduce and {reductions} reduce/reduce conflicts");
                let error = grammar.error(Some(span), format!("the grammar has {found}"));
                Err(error.with_help(format!("%expect allows exactly {expected} and 0")))
            }
            _ => Ok(()),
        }
    }
}

/// Finds the shortest input that reaches each state, and so explains conflicts.
pub struct Explainer<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    shortest: Shortest,
    /// For each state but those that start: the state and the symbol before it on a shortest way.
    before: Vec<Option<(StateId, Symbol)>>,
}

impl<'a> Explainer<'a> {
    /// `tables` must be those of `grammar`.
    pub fn new(grammar: &'a Grammar, tables: &'a Tables) -> Self {
        let shortest = Shortest::new(grammar);
        let mut before = vec![None; tables.states() as usize];
        let mut distances = vec![None; before.len()];
        let starts = StateId::first(grammar.starts.len());
        let mut queue: BinaryHeap<_> = starts.map(|state| Reverse((0u64, state))).collect();
        while let Some(Reverse((distance, state))) = queue.pop() {
            for (symbol, next) in tables.moves(state) {
                let further = distance.saturating_add(shortest.len(symbol).unwrap_or(u64::MAX));
                if distances[next].is_none_or(|known| further < known) {
                    distances[next] = Some(further);
                    before[next] = Some((state, symbol));
                    queue.push(Reverse((further, next)));
                }
            }
        }
        Self { grammar, tables, shortest, before }
    }

    /// What collides, where it is written, and a shortest input that gets there.
    pub fn explain(&self, conflict: &Conflict) -> String {
        let Conflict { state, terminal, can_shift, productions, .. } = conflict;
        let next = Symbol::Terminal(*terminal);
        let mut text = conflict.title(self.grammar);
        _ = write!(text, "\n  example: {}• {}", self.example(*state), self.grammar.shown(next));
        for &production in productions {
            text += &self.line("reduce", Item::finished(self.grammar, production));
        }
        if *can_shift {
            let shifted = self.tables.shifts(*state).filter(|shift| shift.0 == *terminal);
            for item in shifted.flat_map(|shift| self.tables.kernel(shift.1)).take(MOST_SHIFTS) {
                text += &self.line("shift", Item { dot: item.dot - 1, ..item });
            }
        }
        text
    }

    /// The states before `state` on a shortest way, last first, each with the symbol that leaves it.
    pub(crate) fn way_back(&self, state: StateId) -> impl Iterator<Item = (StateId, Symbol)> {
        let step_back = |&(state, _): &(StateId, Symbol)| self.before[state];
        std::iter::successors(self.before[state], step_back)
    }

    fn example(&self, state: StateId) -> String {
        let mut symbols: Vec<_> = self.way_back(state).map(|(_, symbol)| symbol).collect();
        symbols.reverse();
        let mut tokens = self.shortest.spell_backwards(self.grammar, symbols);
        let mut words: Vec<_> =
            tokens.by_ref().take(MOST_TOKENS).map(|token| self.grammar.shown(token)).collect();
        words.extend(tokens.next().map(|_| "…".into()));
        words.iter().rev().flat_map(|word| [word, " "]).collect()
    }

    fn line(&self, verb: &str, item: Item) -> String {
        let mut line = format!("\n  {:8} {}", format!("{verb}:"), item.shown(self.grammar));
        if let Some(span) = self.grammar.productions[item.production].written {
            let sources = &self.grammar.sources;
            _ = write!(line, "\n           from {}: {}", sources.line(span), sources.quote(span));
        }
        line
    }
}
