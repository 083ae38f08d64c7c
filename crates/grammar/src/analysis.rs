//! What each rule can derive, and which rules are of any use.

use crate::ProductionId;
use crate::{Grammar, Symbol};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// For each rule that derives any input at all: the fewest tokens, and a production that gives them.
pub struct Shortest(Vec<Option<(u64, ProductionId)>>);

impl Shortest {
    /// Knuth's generalization of Dijkstra's algorithm.
    pub fn new(grammar: &Grammar) -> Self {
        let mut users = vec![Vec::new(); grammar.rules.len()];
        // For each production: its parts that are not settled yet, and the tokens of the others.
        let mut progress = vec![(0, 0u64); grammar.productions.len()];
        let mut ready = BinaryHeap::new();
        for (index, production) in grammar.productions.iter().enumerate() {
            let (waiting, tokens) = &mut progress[index];
            for symbol in production.symbols() {
                let Symbol::Rule(rule) = symbol else {
                    *tokens += 1;
                    continue;
                };
                users[rule].push(index);
                *waiting += 1;
            }
            ready.extend((*waiting == 0).then_some(Reverse((*tokens, index))));
        }
        let mut best = vec![None; grammar.rules.len()];
        while let Some(Reverse((len, index))) = ready.pop() {
            let rule = grammar.productions[index].rule;
            best[rule].get_or_insert((len, ProductionId::from_index(index)));
            for user in std::mem::take(&mut users[rule]) {
                let (waiting, tokens) = &mut progress[user];
                (*waiting, *tokens) = (*waiting - 1, tokens.saturating_add(len));
                ready.extend((*waiting == 0).then_some(Reverse((*tokens, user))));
            }
        }
        Self(best)
    }

    /// The fewest tokens that `symbol` derives.
    #[inline]
    pub fn len(&self, symbol: Symbol) -> Option<u64> {
        match symbol {
            Symbol::Terminal(_) => Some(1),
            Symbol::Rule(rule) => self.0[rule].map(|(len, _)| len),
        }
    }

    /// Whether `symbol` derives the empty text.
    #[inline]
    pub fn is_nullable(&self, symbol: Symbol) -> bool {
        self.len(symbol) == Some(0)
    }

    /// The terminals of the shortest input for `symbols`, from the last to the first. A rule that
    /// derives no input stands for itself.
    pub fn spell_backwards(
        &self,
        grammar: &Grammar,
        mut symbols: Vec<Symbol>,
    ) -> impl Iterator<Item = Symbol> {
        std::iter::from_fn(move || {
            loop {
                let symbol = symbols.pop()?;
                let Symbol::Rule(rule) = symbol else { return Some(symbol) };
                match self.0[rule] {
                    None => return Some(symbol),
                    Some((0, _)) => {}
                    Some((_, best)) => symbols.extend(grammar.productions[best].symbols()),
                }
            }
        })
    }
}

impl Grammar {
    /// For each rule, the indices of its productions.
    pub fn productions_by_rule(&self) -> Vec<Vec<ProductionId>> {
        let mut by_rule = vec![Vec::new(); self.rules.len()];
        for (index, production) in self.production_ids().zip(&self.productions) {
            by_rule[production.rule].push(index);
        }
        by_rule
    }

    /// For each production, whether the parse of some input uses it.
    pub fn useful_productions(&self) -> Vec<bool> {
        let shortest = Shortest::new(self);
        self.reached_productions(|symbol| shortest.len(symbol).is_some())
    }

    /// For each production, whether a start rule leads to it over symbols that all pass `is_sound`.
    pub fn reached_productions(&self, is_sound: impl Fn(Symbol) -> bool) -> Vec<bool> {
        let mut by_rule = self.productions_by_rule();
        let mut is_reached = vec![false; self.productions.len()];
        let mut reached: Vec<_> = self.starts.iter().copied().map(Symbol::Rule).collect();
        while let Some(symbol) = reached.pop() {
            let Symbol::Rule(rule) = symbol else { continue };
            for index in std::mem::take(&mut by_rule[rule]) {
                let symbols = self.productions[index].symbols();
                if symbols.clone().all(&is_sound) {
                    is_reached[index] = true;
                    reached.extend(symbols);
                }
            }
        }
        is_reached
    }
}
