//! Explains conflicts in the terms of the grammar's author.

use super::{Conflict, Item, StateId, Tables};
use crate::{Grammar, ProductionId, Symbol};
use lexloom_grammar::unstable::{Shortest, Sources};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;

/// The most tokens of an example that are shown.
const MAX_TOKENS: usize = 40;
/// The most items that are shown for a shift.
const MAX_SHIFT_ITEMS: usize = 5;

impl Item {
    /// The item whose dot is at the end of `production`.
    pub(crate) fn completed(grammar: &Grammar, production: ProductionId) -> Self {
        Self { production, dot: grammar.productions[production].parts.len() as u32 }
    }

    /// The item as messages show it, such as `sum: sum • "+" term`.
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

/// Explains conflicts, each with a shortest input that leads to it.
///
/// ```
/// use lexloom_parser::{Explainer, Parser};
///
/// let parser = Parser::new(r#"start: start "+" start | "n""#)?;
/// let explainer = Explainer::new(parser.grammar(), parser.tables());
/// let text = explainer.explain(&parser.tables().conflicts()[0]);
/// assert!(text.contains(r#"example: "n" "+" "n" • "+""#));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
pub struct Explainer<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    shortest: Shortest,
    /// For each state, the last transition on a shortest path to it. Start states have none.
    predecessors: Vec<Option<(StateId, Symbol)>>,
}

impl<'a> Explainer<'a> {
    /// Finds the shortest input that leads to each state. `tables` must be those of `grammar`.
    pub fn new(grammar: &'a Grammar, tables: &'a Tables) -> Self {
        // This is Dijkstra's algorithm. A transition costs the fewest tokens that its symbol derives.
        let shortest = Shortest::new(grammar);
        let mut predecessors = vec![None; tables.states() as usize];
        let mut distances = vec![None; predecessors.len()];
        let starts = StateId::first(grammar.starts.len());
        let mut queue: BinaryHeap<_> = starts.map(|state| Reverse((0u64, state))).collect();
        while let Some(Reverse((distance, state))) = queue.pop() {
            for (symbol, next) in tables.transitions(state) {
                let total = distance.saturating_add(shortest.tokens(symbol).unwrap_or(u64::MAX));
                if distances[next].is_none_or(|known| total < known) {
                    distances[next] = Some(total);
                    predecessors[next] = Some((state, symbol));
                    queue.push(Reverse((total, next)));
                }
            }
        }
        Self { grammar, tables, shortest, predecessors }
    }

    /// Says which actions conflict, where their rules are written, and what input leads there.
    pub fn explain(&self, conflict: &Conflict) -> String {
        let lookahead = self.grammar.shown(Symbol::Terminal(conflict.terminal));
        let mut lines = vec![
            conflict.title(self.grammar),
            format!("  example: {}• {lookahead}", self.example(conflict.state)),
        ];
        for &production in &conflict.productions {
            self.describe("reduce:", Item::completed(self.grammar, production), &mut lines);
        }
        let mut shifts = self.tables.shifts(conflict.state);
        if conflict.can_shift
            && let Some((_, next)) = shifts.find(|&(terminal, _)| terminal == conflict.terminal)
        {
            for item in self.tables.kernel(next).take(MAX_SHIFT_ITEMS) {
                self.describe("shift:", Item { dot: item.dot - 1, ..item }, &mut lines);
            }
        }
        lines.join("\n")
    }

    /// The transitions on a shortest path to `state`, each as the state that it leaves and its symbol.
    pub(crate) fn path_to(&self, mut state: StateId) -> Vec<(StateId, Symbol)> {
        let mut path = Vec::new();
        while let Some((previous, symbol)) = self.predecessors[state] {
            path.push((previous, symbol));
            state = previous;
        }
        path.reverse();
        path
    }

    /// The last tokens of a shortest input that leads to `state`, each followed by a space.
    fn example(&self, state: StateId) -> String {
        let symbols = self.path_to(state).into_iter().map(|(_, symbol)| symbol).collect();
        let mut tokens = self.shortest.derive_backwards(self.grammar, symbols);
        let mut words: Vec<_> =
            tokens.by_ref().take(MAX_TOKENS).map(|token| self.grammar.shown(token)).collect();
        if tokens.next().is_some() {
            words.push("…".into());
        }
        words.iter().rev().flat_map(|word| [word, " "]).collect()
    }

    fn describe(&self, label: &str, item: Item, lines: &mut Vec<String>) {
        lines.push(format!("  {label:8} {}", item.shown(self.grammar)));
        if let Some(span) = self.grammar.productions[item.production].written {
            let sources = &self.grammar.sources;
            lines.push(format!("           from {}: {}", sources.line(span), sources.quote(span)));
        }
    }
}

impl fmt::Debug for Explainer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explainer").field("tables", self.tables).finish_non_exhaustive()
    }
}
