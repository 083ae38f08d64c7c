//! A grammar → its LALR(1) automaton. Nothing here parses.

pub(crate) mod bits;
mod defaults;
mod explain;
mod lists;
mod lookaheads;
mod resolve;
mod states;
mod yecc;

pub use defaults::Fallback;
pub use explain::Explainer;

use crate::{Grammar, Language, Symbol};
use crate::{ProductionId, RuleId, TerminalId};
use bits::BitRows;
use lexloom_core::cancel;
use lexloom_core::{Error, Result};
use lexloom_grammar::grammar_error;
use states::States;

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

/// A production, and how much of it has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// An index into [`Grammar::productions`].
    pub production: ProductionId,
    /// The parts read.
    pub dot: u32,
}

/// What a state does with a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Take the token, and enter this state.
    Shift(StateId),
    /// Reduce by this production, and look at the token again.
    Reduce(ProductionId),
}

/// Several actions for one state and terminal, which neither priority nor precedence settles. The
/// shift wins, or else the first production.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The state.
    pub state: StateId,
    /// The terminal.
    pub terminal: TerminalId,
    /// Whether a shift is among the actions.
    pub can_shift: bool,
    /// The productions that could be reduced.
    pub productions: Vec<ProductionId>,
    /// Whether the tool that the grammar is written for makes no parser because of it.
    pub is_fatal: bool,
}

/// The states of a grammar and their actions. The parse from the `n`th start rule begins in state
/// `n`. Default reductions are kept apart, and there is no state after the end of the input.
pub struct Tables {
    states: States,
    /// The terminals on which each reduction of each state is made.
    lookaheads: BitRows,
    accepting: Vec<StateId>,
    productions: u32,
    conflicts: Vec<Conflict>,
}

impl Tables {
    /// The target of a shift that lost to precedence.
    const OVERRULED: StateId = StateId(u32::MAX);

    /// Builds the tables. Conflicts are settled and listed, not refused.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        grammar.check()?;
        let (by_rule, mut budget) = (grammar.productions_by_rule(), Budget { spent: 0 });
        let states = States::new(grammar, &by_rule, &mut budget)?;
        let lookaheads = lookaheads::lookaheads(grammar, &by_rule, &states, &mut budget)?;
        let goto = |(state, &rule)| States::find(&states.gotos, state, rule);
        let accepting = StateId::first(grammar.starts.len()).zip(&grammar.starts).filter_map(goto);
        let accepting = accepting.map(|goto| states.gotos.items[goto].1).collect();
        let productions = grammar.productions.len() as u32;
        let mut tables = Self { states, lookaheads, accepting, productions, conflicts: Vec::new() };
        if grammar.conventions.language == Language::Yecc {
            tables.refuse_rival_lenders(grammar)?;
        }
        tables.resolve(grammar);
        Ok(tables)
    }

    /// The same, but fails unless the parser would behave as that of the grammar's own tool.
    pub(crate) fn for_parser(grammar: &Grammar) -> Result<Self> {
        grammar.refuse_correction()?;
        let tables = Self::new(grammar)?;
        tables.refuse_conflicts(grammar, false).map(|()| tables)
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.states.len() as u32
    }

    /// The ids of all states, in order.
    pub fn state_ids(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        StateId::first(self.states.len())
    }

    /// The items that are under way in a state.
    pub fn kernel(&self, state: StateId) -> impl Iterator<Item = Item> {
        self.states.kernels[state]
            .iter()
            .copied()
            .filter(|item| item.production.0 < self.productions)
    }

    /// Each terminal that a state can take, and what it does with it.
    pub fn actions(&self, state: StateId) -> impl Iterator<Item = (TerminalId, Action)> {
        let reductions = self.states.reductions.range(state).flat_map(|reduction| {
            let action = Action::Reduce(self.states.reductions.items[reduction]);
            bits::terminals(self.lookaheads.row(reduction)).map(move |terminal| (terminal, action))
        });
        self.shifts(state).map(|(terminal, next)| (terminal, Action::Shift(next))).chain(reductions)
    }

    /// Each rule that may be reduced on top of a state, and the state that follows.
    pub fn gotos(&self, state: StateId) -> &[(RuleId, StateId)] {
        &self.states.gotos[state]
    }

    /// For each start rule, the state in which the end of the input ends the parse, whatever
    /// [`Self::actions`] says.
    pub fn accepting(&self) -> &[StateId] {
        &self.accepting
    }

    /// The conflicts, by state and terminal.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    fn accepts(&self, state: StateId, terminal: TerminalId) -> bool {
        terminal == Grammar::END && self.accepting.contains(&state)
    }

    pub(crate) fn shifts(&self, state: StateId) -> impl Iterator<Item = (TerminalId, StateId)> {
        self.states.shifts[state].iter().copied().filter(|shift| shift.1 != Self::OVERRULED)
    }

    /// Each symbol that leaves a state, and the state that it leads to.
    pub(crate) fn moves(&self, state: StateId) -> impl Iterator<Item = (Symbol, StateId)> {
        let shifts = self.shifts(state).map(|(on, next)| (Symbol::Terminal(on), next));
        shifts.chain(self.gotos(state).iter().map(|&(on, next)| (Symbol::Rule(on), next)))
    }

    /// Adds the terminals of [`Self::actions`] to a row of bits.
    pub(crate) fn add_terminals(&self, state: StateId, row: &mut [u64]) {
        self.shifts(state).for_each(|(terminal, _)| bits::insert(row, terminal));
        self.states.reductions.range(state).for_each(|at| bits::add(row, self.lookaheads.row(at)));
    }
}

/// Stops a construction that the caller interrupts, or that grows out of all proportion, as that of
/// a small grammar can.
struct Budget {
    spent: usize,
}

impl Budget {
    const MAX_STEPS: usize = 30_000_000;
    const MAX_CELLS: usize = 1 << 27;

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<()> {
        let before = self.spent;
        self.spent += steps;
        match before >> 16 == self.spent >> 16 {
            true => Ok(()),
            false if cancel::is_requested() => Err(Error::interrupted()),
            false => Self::check(self.spent, Self::MAX_STEPS, "steps to build"),
        }
    }

    fn check_cells(cells: usize) -> Result<()> {
        Self::check(cells, Self::MAX_CELLS, "cells")
    }

    fn check(amount: usize, limit: usize, what: &str) -> Result<()> {
        match amount > limit {
            true => Err(grammar_error(format!("the grammar's tables need over {limit} {what}"))),
            false => Ok(()),
        }
    }
}
