//! The LR(0) automaton.

use super::bits::{self, BitRows};
use super::budget::{Budget, check_cells};
use super::lists::Lists;
use crate::{Grammar, ProductionId, RuleId, Symbol, TerminalId};
use hashbrown::{DefaultHashBuilder, HashTable};
use lexloom_core::Result;
use std::hash::BuildHasher;

lexloom_grammar::define_id! {
    /// A state of the LALR(1) automaton.
    ///
    /// ```
    /// use lexloom_parser::{Parser, StateId};
    ///
    /// let parser = Parser::new(r#"start: "a""#)?;
    /// assert_eq!(parser.tables().actions(StateId(0)).count(), 1);
    /// # Ok::<(), lexloom_core::Error>(())
    /// ```
    StateId
}

/// An LR(0) item: a production, with a dot after the symbols that have been read.
///
/// ```
/// use lexloom_parser::{Parser, StateId};
///
/// let parser = Parser::new(r#"start: "a" "b""#)?;
/// let after_a = parser.tables().kernel(StateId(1)).next().unwrap();
/// assert_eq!(after_a.dot, 1);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// The production.
    pub production: ProductionId,
    /// The number of symbols before the dot.
    pub dot: u32,
}

/// The states, each with one sorted list in each field.
///
/// The grammar is augmented with a production `S' → S` for each start rule `S`. These are numbered
/// after the grammar's own, and the `n`th of them begins in state `n`.
#[derive(Clone, Default)]
pub struct States {
    pub kernels: Lists<Item>,
    pub shifts: Lists<(TerminalId, StateId)>,
    pub gotos: Lists<(RuleId, StateId)>,
    /// The productions whose dot is at the end, other than the augmented ones.
    pub reductions: Lists<ProductionId>,
}

impl States {
    pub fn new(
        grammar: &Grammar,
        by_rule: &[Vec<ProductionId>],
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut states = Self::default();
        let mut index = KernelIndex::default();
        let first_augmented = grammar.productions.len();
        for start in 0..grammar.starts.len() {
            let production = ProductionId::from_index(first_augmented + start);
            index.intern(&mut states.kernels, &[Item { production, dot: 0 }]);
        }

        // Each symbol has a column: first the terminals, and then the rules.
        let first_rule = grammar.terminals.len();
        let columns = first_rule + grammar.rules.len();
        // The symbols that stand after a dot in the present state, and the kernel that each leads to.
        let mut next_symbols = BitRows::new(1, columns);
        let next_symbols = next_symbols.row_mut(0);
        let mut next_kernels = vec![Vec::new(); columns];
        let mut closure = Vec::new();

        let mut state = StateId(0);
        while state.index() < states.kernels.len() {
            let first_reduction = states.reductions.items.len();
            let mut steps = 0;
            closure.extend_from_slice(&states.kernels[state]);
            while let Some(item) = closure.pop() {
                steps += 1;
                let column = match symbol_after_dot(grammar, item) {
                    Some(Symbol::Terminal(terminal)) => terminal.index(),
                    Some(Symbol::Rule(rule)) => {
                        let column = first_rule + rule.index();
                        if !bits::contains(next_symbols, column) {
                            let productions = by_rule[rule].iter().rev();
                            closure
                                .extend(productions.map(|&production| Item { production, dot: 0 }));
                        }
                        column
                    }
                    None => {
                        if item.production.index() < first_augmented {
                            states.reductions.items.push(item.production);
                        }
                        continue;
                    }
                };
                bits::insert(next_symbols, column);
                next_kernels[column].push(Item { dot: item.dot + 1, ..item });
            }

            for column in bits::members(next_symbols) {
                let kernel = &mut next_kernels[column];
                kernel.sort_unstable();
                let next = index.intern(&mut states.kernels, kernel);
                kernel.clear();
                if column < first_rule {
                    states.shifts.items.push((TerminalId::from_index(column), next));
                } else {
                    states.gotos.items.push((RuleId::from_index(column - first_rule), next));
                }
            }
            next_symbols.fill(0);
            states.reductions.items[first_reduction..].sort_unstable();
            states.shifts.end_list();
            states.gotos.end_list();
            states.reductions.end_list();
            budget.spend(steps)?;
            check_cells(states.kernels.len().saturating_mul(columns))?;
            state.0 += 1;
        }
        Ok(states)
    }

    pub fn len(&self) -> usize {
        self.kernels.len()
    }

    /// The index in `shifts.items` of a state's shift on a terminal.
    #[inline]
    pub fn find_shift(&self, state: StateId, terminal: TerminalId) -> Option<usize> {
        find(&self.shifts, state, terminal)
    }

    /// The index in `gotos.items` of a state's goto on a rule.
    #[inline]
    pub fn find_goto(&self, state: StateId, rule: RuleId) -> Option<usize> {
        find(&self.gotos, state, rule)
    }

    #[inline]
    pub fn shift_target(&self, shift: usize) -> StateId {
        self.shifts.items[shift].1
    }

    #[inline]
    pub fn goto_target(&self, goto: usize) -> StateId {
        self.gotos.items[goto].1
    }

    /// For each start rule, the index of its start state's goto on it.
    pub fn start_gotos(&self, grammar: &Grammar) -> impl Iterator<Item = usize> {
        StateId::first(grammar.starts.len()).zip(&grammar.starts).map(|(state, &rule)| {
            self.find_goto(state, rule).expect("a start state has a goto on its rule")
        })
    }
}

#[inline]
fn symbol_after_dot(grammar: &Grammar, Item { production, dot }: Item) -> Option<Symbol> {
    match production.index().checked_sub(grammar.productions.len()) {
        None => grammar.productions[production].symbols().nth(dot as usize),
        Some(start) if dot == 0 => Some(Symbol::Rule(grammar.starts[start])),
        Some(_) => None,
    }
}

#[inline]
fn find<S: Copy + Ord>(edges: &Lists<(S, StateId)>, state: StateId, symbol: S) -> Option<usize> {
    let position = edges[state].binary_search_by_key(&symbol, |&(symbol, _)| symbol).ok()?;
    Some(edges.range(state).start + position)
}

/// Finds a state by its kernel.
#[derive(Default)]
struct KernelIndex {
    table: HashTable<StateId>,
    hasher: DefaultHashBuilder,
}

impl KernelIndex {
    /// The state that has this kernel. It is appended to `kernels` if it is new.
    fn intern(&mut self, kernels: &mut Lists<Item>, kernel: &[Item]) -> StateId {
        let hash = self.hasher.hash_one(kernel);
        if let Some(&state) = self.table.find(hash, |&state| kernels[state] == *kernel) {
            return state;
        }
        let state = StateId::from_index(kernels.len());
        kernels.items.extend_from_slice(kernel);
        kernels.end_list();
        self.table.insert_unique(hash, state, |&state| self.hasher.hash_one(&kernels[state]));
        state
    }
}
