//! The functions of a direct parser, and what each of them does.
//!
//! In a direct parser, the state on top of the stack is the place in the code, and its value is a
//! variable. States, reductions and gotos are functions that call one another.

use crate::{Action, Fallback, Grammar, ProductionId, RuleId, StateId, Tables, TerminalId};
use indexmap::IndexMap;

/// A state with more shifts than this shares them with other states. Many states shift the same
/// long list of keywords, for example.
const MAX_UNSHARED_SHIFTS: usize = 12;
/// A state is compared with this many of the most recent groups of shifts.
const MAX_COMPARED_GROUPS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// Chooses an action by the next token.
    State(StateId),
    /// Pops the symbols of a production, and calls the user's method for it.
    Reduce(ProductionId),
    /// Chooses the state after a rule, by the state that is now on top of the stack.
    Goto(RuleId),
    /// Chooses the state after a token that was just shifted. Several states share it.
    Group(usize),
}

/// What a function does in one case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Branch {
    Call(Function),
    /// Shifts the token, and then calls the function.
    Shift(Function),
    /// Reduces by a production that has no symbols, and then calls the function.
    ReduceEmpty(ProductionId, Function),
    Accept,
    Fail,
}

/// Each branch, with the numbers that select it. They are terminals, or states in a goto.
pub type Cases = IndexMap<Branch, Vec<u32>>;

/// The body of a function, which is one `match`.
pub struct Body {
    pub cases: Cases,
    pub otherwise: Branch,
    /// Whether `otherwise` is a default reduction on a token that is an error.
    pub reduces_on_error: bool,
}

impl Body {
    fn always(branch: Branch) -> Self {
        Self { cases: Cases::new(), otherwise: branch, reduces_on_error: false }
    }

    /// The functions that it calls, one for each branch that has a call.
    pub fn callees(&self) -> Vec<Function> {
        let callee = |branch: &Branch| match *branch {
            Branch::Call(next) | Branch::Shift(next) | Branch::ReduceEmpty(_, next) => Some(next),
            Branch::Accept | Branch::Fail => None,
        };
        self.cases.keys().chain([&self.otherwise]).filter_map(callee).collect()
    }
}

/// Builds the bodies of functions on demand.
pub struct BodyBuilder<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    /// For each rule, the gotos on it: the state that has the goto, and the state that it leads to.
    gotos: Vec<Vec<(StateId, StateId)>>,
    /// For each group of shifts, the state that each terminal leads to.
    groups: Vec<Vec<Option<StateId>>>,
}

impl<'a> BodyBuilder<'a> {
    pub fn new(grammar: &'a Grammar, tables: &'a Tables) -> Self {
        let mut gotos = vec![Vec::new(); grammar.rules.len()];
        for state in tables.state_ids() {
            for &(rule, next) in tables.gotos(state) {
                gotos[rule].push((state, next));
            }
        }
        Self { grammar, tables, gotos, groups: Vec::new() }
    }

    /// The function to call in order to enter a state. A state that can only reduce is never on
    /// the stack, so it needs no function of its own.
    pub fn enter(&self, state: StateId) -> Function {
        match self.tables.fallback(self.grammar, state) {
            Fallback::Always(production) if !self.is_empty(production) => {
                Function::Reduce(production)
            }
            _ => Function::State(state),
        }
    }

    pub fn body(&mut self, function: Function) -> Body {
        match function {
            Function::State(state) => self.state_body(state),
            Function::Reduce(production) => {
                let rule = self.grammar.productions[production].rule;
                Body::always(Branch::Call(Function::Goto(rule)))
            }
            Function::Goto(rule) => {
                self.dispatch(self.gotos[rule].iter().map(|&(from, next)| (from.0, next)))
            }
            Function::Group(group) => {
                let shifts = (0..).zip(&self.groups[group]);
                self.dispatch(shifts.filter_map(|(terminal, &next)| Some((terminal, next?))))
            }
        }
    }

    fn is_empty(&self, production: ProductionId) -> bool {
        self.grammar.productions[production].parts.is_empty()
    }

    /// A body that enters the state which is paired with a number. No other number can occur, so
    /// the branch with the most numbers needs no test.
    fn dispatch(&self, targets: impl Iterator<Item = (u32, StateId)>) -> Body {
        let mut cases = Cases::new();
        for (number, next) in targets {
            cases.entry(Branch::Call(self.enter(next))).or_default().push(number);
        }
        let commonest = cases.iter().max_by_key(|(_, numbers)| numbers.len());
        let otherwise = commonest.map_or(Branch::Fail, |(&branch, _)| branch);
        cases.shift_remove(&otherwise);
        Body { cases, otherwise, reduces_on_error: false }
    }

    fn reduce(&self, state: StateId, production: ProductionId) -> Branch {
        if !self.is_empty(production) {
            return Branch::Call(Function::Reduce(production));
        }
        // Nothing is popped, so the goto is that of this very state.
        let rule = self.grammar.productions[production].rule;
        let goto = self.tables.gotos(state).iter().find(|&&(on, _)| on == rule);
        let &(_, next) = goto.expect("a state that reduces an empty rule has a goto on it");
        Branch::ReduceEmpty(production, self.enter(next))
    }

    fn state_body(&mut self, state: StateId) -> Body {
        let tables = self.tables;
        let mut body = match tables.fallback(self.grammar, state) {
            Fallback::Always(production) => return Body::always(self.reduce(state, production)),
            Fallback::OnError(production) => {
                Body { reduces_on_error: true, ..Body::always(self.reduce(state, production)) }
            }
            Fallback::Never => Body::always(Branch::Fail),
        };
        // The input never holds `error`, and accepting replaces any other action at its end.
        let accepts = tables.accepting().contains(&state);
        let error = self.grammar.conventions.error;
        let needs_case =
            |terminal| Some(terminal) != error && !(accepts && terminal == Grammar::END);

        let shifts: Vec<_> = tables.shifts(state).filter(|&(on, _)| needs_case(on)).collect();
        let group = self.group_for(&shifts);
        for (terminal, action) in tables.actions(state).filter(|&(on, _)| needs_case(on)) {
            let branch = match (action, group) {
                (Action::Shift(next), Some(group))
                    if self.groups[group][terminal] == Some(next) =>
                {
                    Branch::Shift(Function::Group(group))
                }
                (Action::Shift(next), _) => Branch::Shift(self.enter(next)),
                (Action::Reduce(production), _) => self.reduce(state, production),
            };
            body.cases.entry(branch).or_default().push(terminal.0);
        }
        if body.reduces_on_error {
            for terminal in tables.forbidden(state).filter(|&terminal| needs_case(terminal)) {
                body.cases.entry(Branch::Fail).or_default().push(terminal.0);
            }
        }
        if accepts {
            body.cases.entry(Branch::Accept).or_default().push(Grammar::END.0);
        }
        body
    }

    /// A group that has nearly all of these shifts, which is added if there is none. A few shifts
    /// get no group.
    fn group_for(&mut self, shifts: &[(TerminalId, StateId)]) -> Option<usize> {
        if shifts.len() <= MAX_UNSHARED_SHIFTS {
            return None;
        }
        let count_missing = |group: &[Option<StateId>]| {
            shifts.iter().filter(|&&(terminal, next)| group[terminal] != Some(next)).count()
        };
        let recent = self.groups.iter().enumerate().rev().take(MAX_COMPARED_GROUPS);
        let closest = recent.map(|(index, group)| (count_missing(group), index)).min();
        if let Some((missing, index)) = closest
            && missing <= (MAX_UNSHARED_SHIFTS / 2).max(shifts.len() / 24)
        {
            return Some(index);
        }
        let mut group = vec![None; self.grammar.terminals.len()];
        for &(terminal, next) in shifts {
            group[terminal] = Some(next);
        }
        self.groups.push(group);
        Some(self.groups.len() - 1)
    }
}
