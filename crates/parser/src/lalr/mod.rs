//! Builds the LALR(1) automaton of a grammar. Nothing here parses.
//!
//! `states` builds the LR(0) states, `lookaheads` adds the terminals on which each reduction is
//! made, and `resolve` leaves one action for each state and terminal.

pub(crate) mod bits;
mod budget;
mod conflicts;
mod defaults;
mod explain;
mod lists;
mod lookaheads;
mod picture;
mod resolve;
mod states;
mod yecc;

pub(crate) use budget::check_cells;
pub(crate) use conflicts::check_lookahead_correction;
pub use conflicts::{Conflict, ConflictCounts};
pub use defaults::Fallback;
pub use explain::Explainer;
pub(crate) use lists::Lists;
pub(crate) use lookaheads::close_over;
pub use states::{Item, StateId};

use crate::{Grammar, Language, ProductionId, RuleId, Symbol, TerminalId};
use bits::BitRows;
use budget::Budget;
use lexloom_core::Result;
use states::States;
use std::fmt;

/// What a state does with a terminal.
///
/// ```
/// use lexloom_parser::{Action, Parser, StateId};
///
/// let parser = Parser::new(r#"start: "a""#)?;
/// let (_, action) = parser.tables().actions(StateId(0)).next().unwrap();
/// assert!(matches!(action, Action::Shift(_)));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Consume the token, and enter this state.
    Shift(StateId),
    /// Reduce by this production, and look at the token again.
    Reduce(ProductionId),
}

/// The states of a grammar's LALR(1) automaton, with their actions.
///
/// A parse from the `n`th start rule begins in state `n`. There is no state after the end of the
/// input: see [`Self::accepting`]. Default reductions are not among the actions: see
/// [`Self::fallback`].
///
/// ```
/// use lexloom_parser::{Grammar, Source, Tables};
///
/// let grammar = Grammar::from_yacc(Source::new("%% e: e '+' e | 'n';"), &[])?;
/// let tables = Tables::new(&grammar)?;
/// assert_eq!((tables.states(), tables.conflicts().len()), (5, 1));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Tables {
    states: States,
    /// For each item of `states.reductions`, the terminals on which it is made.
    lookaheads: BitRows,
    accepting: Vec<StateId>,
    /// The number of the grammar's own productions. The augmented start productions follow them.
    production_count: usize,
    conflicts: Vec<Conflict>,
}

impl Tables {
    /// This replaces the target of a shift that has lost to precedence.
    const OVERRULED: StateId = StateId(u32::MAX);

    /// Builds the tables. Conflicts are not errors here: they are resolved and listed.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let mut tables = Self::unresolved(grammar)?;
        if grammar.conventions.language == Language::Yecc {
            tables.check_shift_precedences(grammar)?;
        }
        tables.resolve(grammar);
        Ok(tables)
    }

    /// Builds tables in which a state may have several actions for one terminal.
    pub(crate) fn unresolved(grammar: &Grammar) -> Result<Self> {
        grammar.check()?;
        let by_rule = grammar.productions_by_rule();
        let mut budget = Budget::default();
        let states = States::new(grammar, &by_rule, &mut budget)?;
        let lookaheads = lookaheads::lookaheads(grammar, &by_rule, &states, &mut budget)?;
        let accepting = states.start_gotos(grammar).map(|goto| states.goto_target(goto)).collect();
        let production_count = grammar.productions.len();
        Ok(Self { states, lookaheads, accepting, production_count, conflicts: Vec::new() })
    }

    /// Builds the tables, and fails unless a parser on them behaves as the grammar's own tool's.
    pub(crate) fn for_parser(grammar: &Grammar) -> Result<Self> {
        check_lookahead_correction(grammar)?;
        let tables = Self::new(grammar)?;
        tables.refuse_conflicts(grammar, false)?;
        Ok(tables)
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.states.len() as u32
    }

    /// The ids of all states, in order.
    pub fn state_ids(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        StateId::first(self.states.len())
    }

    /// The kernel items of a state, which are those whose dot is past the first symbol.
    pub fn kernel(&self, state: StateId) -> impl Iterator<Item = Item> {
        let items = self.states.kernels[state].iter().copied();
        items.filter(|item| item.production.index() < self.production_count)
    }

    /// Each terminal that a state has an action for, with that action.
    pub fn actions(&self, state: StateId) -> impl Iterator<Item = (TerminalId, Action)> {
        let shifts = self.shifts(state).map(|(terminal, next)| (terminal, Action::Shift(next)));
        let reductions = self.states.reductions.range(state).flat_map(|reduction| {
            let action = Action::Reduce(self.states.reductions.items[reduction]);
            bits::terminals(self.lookaheads.row(reduction)).map(move |terminal| (terminal, action))
        });
        shifts.chain(reductions)
    }

    /// Each rule that a state has a goto on, with the state that it leads to.
    pub fn gotos(&self, state: StateId) -> &[(RuleId, StateId)] {
        &self.states.gotos[state]
    }

    /// For each start rule, the state that accepts at the end of the input. Accepting takes
    /// priority over what [`Self::actions`] lists for that state.
    pub fn accepting(&self) -> &[StateId] {
        &self.accepting
    }

    /// The conflicts, ordered by state and terminal.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    /// For each state, whether it can still be reached now that precedence has removed shifts.
    pub fn reachable(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.states.len()];
        let mut pending: Vec<_> = StateId::first(self.accepting.len()).collect();
        is_reached[..pending.len()].fill(true);
        while let Some(state) = pending.pop() {
            for (_, next) in self.transitions(state) {
                if !is_reached[next] {
                    is_reached[next] = true;
                    pending.push(next);
                }
            }
        }
        is_reached
    }

    fn accepts(&self, state: StateId, terminal: TerminalId) -> bool {
        terminal == Grammar::END && self.accepting.contains(&state)
    }

    pub(crate) fn shifts(&self, state: StateId) -> impl Iterator<Item = (TerminalId, StateId)> {
        self.states.shifts[state].iter().copied().filter(|&(_, next)| next != Self::OVERRULED)
    }

    /// The shifts and the gotos of a state.
    pub(crate) fn transitions(&self, state: StateId) -> impl Iterator<Item = (Symbol, StateId)> {
        let shifts = self.shifts(state).map(|(terminal, next)| (Symbol::Terminal(terminal), next));
        shifts.chain(self.gotos(state).iter().map(|&(rule, next)| (Symbol::Rule(rule), next)))
    }

    /// Adds the terminals of [`Self::actions`] to a row of bits.
    pub(crate) fn add_terminals(&self, state: StateId, row: &mut [u64]) {
        for (terminal, _) in self.shifts(state) {
            bits::insert(row, terminal);
        }
        for reduction in self.states.reductions.range(state) {
            bits::add(row, self.lookaheads.row(reduction));
        }
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables")
            .field("states", &self.states())
            .field("conflicts", &self.conflicts.len())
            .finish_non_exhaustive()
    }
}
