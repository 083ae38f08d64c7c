//! The LR(0) automaton.

use super::bits::{self, BitRows};
use super::lists::Lists;
use super::{Budget, Item};
use crate::{Grammar, Symbol};
use crate::{ProductionId, RuleId, StateId, TerminalId};
use hashbrown::{DefaultHashBuilder, HashTable};
use lexloom_core::Result;
use std::hash::BuildHasher;

/// Each start rule has a production of its own, numbered after the grammar's, and the state of the
/// same rank as itself.
pub struct States {
    /// The items of each state, but for those of its closure; sorted.
    pub kernels: Lists<Item>,
    /// A terminal and the next state, sorted.
    pub shifts: Lists<(TerminalId, StateId)>,
    /// A rule and the next state, sorted.
    pub gotos: Lists<(RuleId, StateId)>,
    /// The productions that are complete, sorted.
    pub reductions: Lists<ProductionId>,
}

impl States {
    pub fn new(
        grammar: &Grammar,
        by_rule: &[Vec<ProductionId>],
        budget: &mut Budget,
    ) -> Result<Self> {
        let (kernels, shifts, gotos, reductions) = Default::default();
        let mut states = Self { kernels, shifts, gotos, reductions };
        let mut index = Index::default();
        let written = grammar.productions.len() as u32;
        for start in 0..grammar.starts.len() as u32 {
            let production = ProductionId(written + start);
            index.intern(&mut states.kernels, &[Item { production, dot: 0 }]);
        }
        let next_symbol = |Item { production, dot }| match production.0.checked_sub(written) {
            None => grammar.productions[production].symbols().nth(dot as usize),
            Some(start) => (dot == 0).then(|| Symbol::Rule(grammar.starts[start as usize])),
        };

        let terminals = grammar.terminals.len();
        let columns = grammar.terminals.len() + grammar.rules.len();
        // For each symbol, terminals first: whether it can come next, and the kernel after it.
        let (mut present, mut advanced) = (BitRows::new(1, columns), vec![Vec::new(); columns]);
        let (present, mut pending) = (present.row_mut(0), Vec::new());
        let mut state = StateId(0);
        while state.index() < states.kernels.len() {
            let (first_reduction, mut work) = (states.reductions.items.len(), 0);
            pending.extend_from_slice(&states.kernels[state]);
            while let Some(item) = pending.pop() {
                work += 1;
                let column = match next_symbol(item) {
                    Some(Symbol::Terminal(terminal)) => terminal.index(),
                    Some(Symbol::Rule(rule)) => {
                        if !bits::contains(present, terminals + rule.index()) {
                            let begun = |&production: &ProductionId| Item { production, dot: 0 };
                            pending.extend(by_rule[rule].iter().rev().map(begun));
                        }
                        terminals + rule.index()
                    }
                    None => {
                        states
                            .reductions
                            .items
                            .extend(Some(item.production).filter(|p| p.0 < written));
                        continue;
                    }
                };
                bits::insert(present, column);
                advanced[column].push(Item { dot: item.dot + 1, ..item });
            }
            for column in bits::members(present) {
                let kernel = &mut advanced[column];
                kernel.sort_unstable();
                let next = index.intern(&mut states.kernels, kernel);
                kernel.clear();
                match column.checked_sub(terminals) {
                    None => states.shifts.items.push((TerminalId::from_index(column), next)),
                    Some(rule) => states.gotos.items.push((RuleId::from_index(rule), next)),
                }
            }
            present.fill(0);
            states.reductions.items[first_reduction..].sort_unstable();
            states.shifts.close();
            states.gotos.close();
            states.reductions.close();
            budget.spend(work)?;
            Budget::check_cells(states.kernels.len() * columns)?;
            state.0 += 1;
        }
        Ok(states)
    }

    pub fn len(&self) -> usize {
        self.kernels.len()
    }

    /// The place of a move among all `moves`, which are the shifts or the gotos.
    #[inline]
    pub fn find<S: Copy + Ord>(
        moves: &Lists<(S, StateId)>,
        state: StateId,
        symbol: S,
    ) -> Option<usize> {
        let rank = moves[state].binary_search_by_key(&symbol, |step| step.0).ok()?;
        Some(moves.range(state).start + rank)
    }
}

#[derive(Default)]
struct Index {
    table: HashTable<StateId>,
    hasher: DefaultHashBuilder,
}

impl Index {
    fn intern(&mut self, kernels: &mut Lists<Item>, kernel: &[Item]) -> StateId {
        let hash = self.hasher.hash_one(kernel);
        if let Some(&state) = self.table.find(hash, |&state| kernels[state] == *kernel) {
            return state;
        }
        let state = StateId::from_index(kernels.len());
        kernels.items.extend_from_slice(kernel);
        kernels.close();
        self.table.insert_unique(hash, state, |&state| self.hasher.hash_one(&kernels[state]));
        state
    }
}
