//! What each rule can derive, and which productions are useful.

use crate::{Grammar, ProductionId, Rule, Symbol};
use lexloom_core::Result;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The shortest derivation of each rule. A rule that derives no finite input has none.
pub struct Shortest(Vec<Option<Derivation>>);

#[derive(Clone, Copy)]
struct Derivation {
    tokens: u64,
    first_production: ProductionId,
}

/// How much is known about the shortest derivation of one production.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The number of rules on its right-hand side whose length is not known yet.
    unknown_rules: usize,
    /// The length of all its other symbols together.
    tokens: u64,
}

impl Shortest {
    /// Runs Knuth's generalization of Dijkstra's algorithm.
    pub fn new(grammar: &Grammar) -> Self {
        // For each rule, the productions that have it on their right-hand side.
        let mut users = vec![Vec::new(); grammar.rules.len()];
        let mut progress = vec![Progress::default(); grammar.productions.len()];
        let mut ready = BinaryHeap::new();
        for production in grammar.production_ids() {
            let progress = &mut progress[production];
            for symbol in grammar.productions[production].symbols() {
                match symbol {
                    Symbol::Terminal(_) => progress.tokens += 1,
                    Symbol::Rule(rule) => {
                        users[rule].push(production);
                        progress.unknown_rules += 1;
                    }
                }
            }
            if progress.unknown_rules == 0 {
                ready.push(Reverse((progress.tokens, production)));
            }
        }

        let mut derivations = vec![None; grammar.rules.len()];
        while let Some(Reverse((tokens, production))) = ready.pop() {
            let rule = grammar.productions[production].rule;
            if derivations[rule].is_some() {
                continue;
            }
            derivations[rule] = Some(Derivation { tokens, first_production: production });
            for &user in &users[rule] {
                let progress = &mut progress[user];
                progress.unknown_rules -= 1;
                progress.tokens = progress.tokens.saturating_add(tokens);
                if progress.unknown_rules == 0 {
                    ready.push(Reverse((progress.tokens, user)));
                }
            }
        }
        Self(derivations)
    }

    /// The fewest tokens that `symbol` derives.
    #[inline]
    pub fn tokens(&self, symbol: Symbol) -> Option<u64> {
        match symbol {
            Symbol::Terminal(_) => Some(1),
            Symbol::Rule(rule) => self.0[rule].map(|derivation| derivation.tokens),
        }
    }

    /// Whether `symbol` derives the empty input.
    #[inline]
    pub fn is_nullable(&self, symbol: Symbol) -> bool {
        self.tokens(symbol) == Some(0)
    }

    /// The terminals of the shortest input for `symbols`, from the last to the first. A rule that
    /// derives no input is returned as it is.
    pub fn derive_backwards(
        &self,
        grammar: &Grammar,
        mut symbols: Vec<Symbol>,
    ) -> impl Iterator<Item = Symbol> {
        std::iter::from_fn(move || {
            loop {
                let symbol = symbols.pop()?;
                let Symbol::Rule(rule) = symbol else { return Some(symbol) };
                let Some(derivation) = self.0[rule] else { return Some(symbol) };
                if derivation.tokens > 0 {
                    symbols.extend(grammar.productions[derivation.first_production].symbols());
                }
            }
        })
    }
}

impl Grammar {
    /// For each rule, its productions.
    pub fn productions_by_rule(&self) -> Vec<Vec<ProductionId>> {
        let mut by_rule = vec![Vec::new(); self.rules.len()];
        for production in self.production_ids() {
            by_rule[self.productions[production].rule].push(production);
        }
        by_rule
    }

    /// For each production, whether the parse of some input uses it.
    pub fn useful_productions(&self) -> Vec<bool> {
        let shortest = Shortest::new(self);
        self.reachable_productions(|symbol| shortest.tokens(symbol).is_some())
    }

    /// Drops the productions that are not useful. It fails if that leaves a start rule with none.
    pub fn drop_useless(&mut self) -> Result<()> {
        let mut is_useful = self.useful_productions().into_iter();
        self.productions.retain(|_| is_useful.next() == Some(true));
        for &start in &self.starts {
            if !self.productions.iter().any(|production| production.rule == start) {
                let Rule { name, written, .. } = &self.rules[start];
                return Err(self.error(*written, format!("no input of finite length is a {name}")));
            }
        }
        Ok(())
    }

    /// For each production, whether it is reachable from a start rule. Only productions whose
    /// symbols all pass `is_allowed` are followed.
    pub(crate) fn reachable_productions(&self, is_allowed: impl Fn(Symbol) -> bool) -> Vec<bool> {
        let mut unvisited = self.productions_by_rule();
        let mut is_reachable = vec![false; self.productions.len()];
        let mut pending: Vec<_> = self.starts.iter().copied().map(Symbol::Rule).collect();
        while let Some(symbol) = pending.pop() {
            let Symbol::Rule(rule) = symbol else { continue };
            for production in std::mem::take(&mut unvisited[rule]) {
                let symbols = self.productions[production].symbols();
                if symbols.clone().all(&is_allowed) {
                    is_reachable[production] = true;
                    pending.extend(symbols);
                }
            }
        }
        is_reachable
    }
}
