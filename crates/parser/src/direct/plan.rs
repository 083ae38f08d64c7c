//! The functions of a direct parser, and which of them call which.

use crate::{Action, Fallback, Grammar, Tables};
use crate::{ProductionId, RuleId, StateId, TerminalId};
use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use lexloom_core::Result;
use lexloom_core::cancel::Throttle;

/// A state with more shifts than this shares them with others, as a list of keywords is shared.
const FEW_SHIFTS: usize = 12;
/// How many of the latest groups of shifts a state is compared with.
const MOST_COMPARED: usize = 256;
/// The longest chain of calls. Where one would grow longer, it goes back to the main loop.
const MOST_CALLS: u32 = 64;
/// The most functions that are written as one, which keeps the parser in registers but compiles slowly.
const MOST_JOINED: usize = 700;
/// How deep its blocks, and the code inside each, may nest. rustc's stack overflows at about 550.
const MOST_BLOCKS: usize = 250;
const MOST_INLINED: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// Looks at the token.
    State(StateId),
    /// Pops the symbols of a production, and has their value made.
    Reduce(ProductionId),
    /// Finds the state after a rule.
    Goto(RuleId),
    /// Finds the state after a token, for several states.
    Group(u32),
}

/// What a function does in one case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Move {
    Call(Function),
    /// Takes the token first.
    Shift(Function),
    /// Reduces by a production of no symbols first.
    Empty(ProductionId, Function),
    Accept,
    Fail,
}

/// Each move with the numbers of the terminals, or for a goto of the states, that lead to it.
pub type Cases = IndexMap<Move, Vec<u32>>;

pub struct Body {
    pub cases: Cases,
    pub otherwise: Move,
    /// Whether that is a default reduction on a token which is an error.
    pub falls_back: bool,
}

impl Body {
    fn plain(otherwise: Move) -> Self {
        Self { cases: Cases::new(), otherwise, falls_back: false }
    }

    /// The move with the most cases needs no test.
    fn exhaustive(mut cases: Cases) -> Self {
        let most = cases.iter().max_by_key(|case| case.1.len()).map_or(Move::Fail, |case| *case.0);
        cases.shift_remove(&most);
        Self { cases, ..Self::plain(most) }
    }

    fn callees(&self) -> Vec<Function> {
        let callee = |step: &Move| match *step {
            Move::Call(next) | Move::Shift(next) | Move::Empty(_, next) => Some(next),
            Move::Accept | Move::Fail => None,
        };
        self.cases.keys().chain([&self.otherwise]).filter_map(callee).collect()
    }
}

#[derive(Default)]
pub struct Plan {
    pub functions: IndexMap<Function, Body>,
    /// The functions that the main loop calls. The start states come first.
    pub entries: IndexSet<Function>,
    /// The calls that go through the main loop, so that the native stack stays shallow.
    pub bounces: HashSet<(Function, Function)>,
    /// The functions again, each before all that call it directly.
    pub order: Vec<Function>,
    /// Each state that can shift `error`, and the rank among the entries of what follows.
    pub recoveries: Vec<(StateId, usize)>,
}

impl Plan {
    pub fn new(grammar: &Grammar, tables: &Tables) -> Result<Self> {
        let (mut plan, mut planner) = (Self::default(), Planner::new(grammar, tables));
        plan.entries.extend(StateId::first(grammar.starts.len()).map(Function::State));
        for state in tables.state_ids() {
            let is_error =
                |shift: &(TerminalId, StateId)| Some(shift.0) == grammar.conventions.error;
            if let Some((_, next)) = tables.shifts(state).find(is_error) {
                plan.recoveries.push((state, plan.entries.insert_full(planner.enter(next)).0));
            }
        }
        // A depth-first search, which cuts each call that closes a cycle or makes a chain too long.
        let mut heights = HashMap::<Function, u32>::new();
        let mut throttle = Throttle::default();
        let mut path = vec![(None, Vec::from_iter(plan.entries.iter().rev().copied()), 0)];
        while let Some((caller, callees, height)) = path.last_mut() {
            let Some(&callee) = callees.last() else {
                heights.extend(caller.map(|caller| (caller, *height)));
                plan.order.extend(*caller);
                path.pop();
                continue;
            };
            if !plan.functions.contains_key(&callee) {
                let body = planner.body(callee);
                path.push((Some(callee), body.callees(), 0));
                plan.functions.insert(callee, body);
                throttle.step()?;
                continue;
            }
            callees.pop();
            match (heights.get(&callee), *caller) {
                (Some(&below), _) if below < MOST_CALLS => *height = (*height).max(below + 1),
                (_, Some(caller)) => {
                    plan.bounces.insert((caller, callee));
                    plan.entries.insert(callee);
                }
                _ => {}
            }
        }
        Ok(plan)
    }

    /// The functions that need a block of their own if all are written as one, in [`Self::order`].
    /// Each of the others is written where its only call is. `None` if there would be too many.
    pub fn blocks(&self) -> Option<IndexSet<Function>> {
        // For each function: its calls, and how deep in its block the last of them lies.
        let mut calls: HashMap<Function, (u32, u32)> =
            self.entries.iter().map(|&entry| (entry, (1, 0))).collect();
        let mut blocks = IndexSet::new();
        for &function in self.order.iter().rev() {
            let depth = match calls[&function] {
                (1, depth @ ..MOST_INLINED) => depth + 1,
                _ => 0,
            };
            blocks.extend((depth == 0).then_some(function));
            let callees = self.functions[&function].callees().into_iter();
            for callee in callees.filter(|&callee| !self.bounces.contains(&(function, callee))) {
                let own = calls.entry(callee).or_default();
                *own = (own.0 + 1, depth);
            }
        }
        blocks.reverse();
        (blocks.len() <= MOST_BLOCKS && self.order.len() <= MOST_JOINED).then_some(blocks)
    }
}

struct Planner<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    /// For each rule, each state with a goto on it, and where that leads.
    gotos: Vec<Vec<(StateId, StateId)>>,
    /// For each group and terminal, the state that a shift leads to. No shift leads to state zero.
    groups: Vec<Vec<StateId>>,
}

impl<'a> Planner<'a> {
    fn new(grammar: &'a Grammar, tables: &'a Tables) -> Self {
        let mut gotos = vec![Vec::new(); grammar.rules.len()];
        for state in tables.state_ids() {
            for &(rule, next) in tables.gotos(state) {
                gotos[rule].push((state, next));
            }
        }
        Self { grammar, tables, gotos, groups: Vec::new() }
    }

    /// A state that can only reduce is never on the stack, and needs no function of its own.
    fn enter(&self, state: StateId) -> Function {
        match self.tables.fallback(self.grammar, state) {
            Fallback::Always(only) if has_symbols(self.grammar, only) => Function::Reduce(only),
            _ => Function::State(state),
        }
    }

    fn reduce(&self, state: StateId, production: ProductionId) -> Move {
        if has_symbols(self.grammar, production) {
            return Move::Call(Function::Reduce(production));
        }
        let rule = self.grammar.productions[production].rule;
        let goto = self.tables.gotos(state).iter().find(|goto| goto.0 == rule);
        Move::Empty(production, self.enter(goto.expect("the rule is expected here").1))
    }

    fn body(&mut self, function: Function) -> Body {
        let choice = |moves: &mut dyn Iterator<Item = (u32, StateId)>| {
            let mut cases = Cases::new();
            moves.for_each(|(on, next)| {
                cases.entry(Move::Call(self.enter(next))).or_default().push(on)
            });
            Body::exhaustive(cases)
        };
        match function {
            Function::Goto(rule) => {
                choice(&mut self.gotos[rule].iter().map(|&(from, next)| (from.0, next)))
            }
            Function::Group(group) => choice(
                &mut (0..)
                    .zip(self.groups[group as usize].iter().copied())
                    .filter(|shift| shift.1 != StateId(0)),
            ),
            Function::Reduce(production) => {
                let rule = self.grammar.productions[production].rule;
                Body::plain(Move::Call(Function::Goto(rule)))
            }
            Function::State(state) => self.state(state),
        }
    }

    fn state(&mut self, state: StateId) -> Body {
        let (grammar, tables) = (self.grammar, self.tables);
        let mut body = match tables.fallback(grammar, state) {
            Fallback::Always(only) => return Body::plain(self.reduce(state, only)),
            Fallback::OnError(most) => {
                Body { falls_back: true, ..Body::plain(self.reduce(state, most)) }
            }
            Fallback::Never => Body::plain(Move::Fail),
        };
        let accepts = tables.accepting().contains(&state);
        let is_live = |terminal| {
            Some(terminal) != grammar.conventions.error && !(accepts && terminal == Grammar::END)
        };
        let group = self.group(tables.shifts(state).filter(|shift| is_live(shift.0)).collect());
        let actions =
            tables.actions(state).filter(|action| is_live(action.0)).map(|(terminal, action)| {
                let is_shared =
                    |group: &usize| Action::Shift(self.groups[*group][terminal]) == action;
                let step = match (action, group.filter(is_shared)) {
                    (_, Some(group)) => Move::Shift(Function::Group(group as u32)),
                    (Action::Shift(next), _) => Move::Shift(self.enter(next)),
                    (Action::Reduce(production), _) => self.reduce(state, production),
                };
                (terminal, step)
            });
        let forbidden =
            tables.forbidden(state).filter(|&terminal| body.falls_back && is_live(terminal));
        let others = forbidden
            .map(|terminal| (terminal, Move::Fail))
            .chain(accepts.then_some((Grammar::END, Move::Accept)));
        let mut cases = Cases::new();
        actions
            .chain(others)
            .for_each(|(terminal, step)| cases.entry(step).or_default().push(terminal.0));
        body.cases = cases;
        body
    }

    /// A group that has nearly all of these shifts, unless they are few.
    fn group(&mut self, shifts: Vec<(TerminalId, StateId)>) -> Option<usize> {
        if shifts.len() <= FEW_SHIFTS {
            return None;
        }
        let lacking =
            |group: &Vec<StateId>| shifts.iter().filter(|shift| group[shift.0] != shift.1).count();
        let latest = self.groups.iter().enumerate().rev().take(MOST_COMPARED);
        let best = latest.map(|(index, group)| (lacking(group), index)).min();
        let best = best.filter(|&(lacking, _)| lacking <= (FEW_SHIFTS / 2).max(shifts.len() / 24));
        Some(best.map(|(_, index)| index).unwrap_or_else(|| {
            let mut group = vec![StateId(0); self.grammar.terminals.len()];
            shifts.iter().for_each(|&(terminal, next)| group[terminal] = next);
            self.groups.push(group);
            self.groups.len() - 1
        }))
    }
}

fn has_symbols(grammar: &Grammar, production: ProductionId) -> bool {
    !grammar.productions[production].parts.is_empty()
}
