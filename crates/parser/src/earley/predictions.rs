//! The predicted items of a column, which are computed once and then reused.
//!
//! A predicted item has its dot at the start and its origin in its own column, so it is just a dot.
//! The predicted items of a column depend only on the lookahead and on which rules were predicted,
//! in which order. They form the states of an automaton that is built on demand. A column stores
//! one state in place of all those items, and to predict a rule is to follow one transition.

use super::items::{Dot, Items, Next};
use super::lookahead::{Lookahead, Lookaheads};
use crate::RuleId;
use crate::lalr::bits;
use hashbrown::{HashMap, HashSet};
use lexloom_core::memory;
use std::ops::Range;

lexloom_grammar::define_id! {
    /// A state of [`Predictions`].
    Predicted
}

struct State {
    /// The offset of its lookahead's row in [`Predictions::is_viable`].
    viable_row: usize,
    /// The rules that have been predicted.
    rules: Vec<RuleId>,
    /// The items that wait for a rule, in the order in which they were added.
    waiting: Vec<Dot>,
}

/// What predicting one more rule adds to a column. The ranges are into [`Predictions::dots`].
#[derive(Clone)]
pub struct Transition {
    pub target: Predicted,
    /// The number of items in `target` that wait for a rule.
    pub waiting_count: u32,
    /// The new items that wait for a terminal.
    pub to_scan: Range<u32>,
    /// The new items that need further work: those that are complete or wait for a nullable rule.
    pub to_process: Range<u32>,
}

/// A predicted item that waits for a certain rule.
#[derive(Clone, Copy)]
pub struct Originator {
    pub dot: Dot,
    /// Its place among all the waiting items of its state.
    pub rank: u32,
}

/// How a column starts under one lookahead.
#[derive(Clone, Copy)]
pub struct Root {
    /// The state in which nothing is predicted.
    pub state: Predicted,
    pub viable_row: usize,
}

#[derive(Default)]
pub struct Predictions {
    pub lookaheads: Lookaheads,
    roots: Vec<Option<Root>>,
    /// For each lookahead in use, a row that says for each dot whether it is viable.
    pub is_viable: Vec<bool>,
    states: Vec<State>,
    transitions: HashMap<(Predicted, RuleId), Transition>,
    pub dots: Vec<Dot>,
    originator_ranges: HashMap<(Predicted, RuleId), Range<u32>>,
    pub originators: Vec<Originator>,
    /// An estimate of the bytes that all of this takes.
    pub size: usize,
}

impl Predictions {
    /// The bytes that one entry of a map adds to `size`.
    const ENTRY_SIZE: usize = 64;

    #[inline]
    pub fn root(&mut self, items: &Items, lookahead: Lookahead) -> Root {
        match self.roots.get(lookahead.index()) {
            Some(&Some(root)) => root,
            _ => self.add_root(items, lookahead),
        }
    }

    #[cold]
    fn add_root(&mut self, items: &Items, lookahead: Lookahead) -> Root {
        let viable_row = self.is_viable.len();
        if lookahead == Lookahead::ANY {
            memory::resize(&mut self.is_viable, viable_row + items.len(), true);
        } else {
            let mut next = vec![0; items.terminal_count.div_ceil(64)];
            for &terminal in self.lookaheads.members(lookahead) {
                bits::insert(&mut next, terminal);
            }
            let is_viable = |dot| bits::intersect(items.viable_before.row(dot), &next);
            memory::extend(&mut self.is_viable, (0..items.len()).map(is_viable));
        }
        self.size += items.len();
        let state = self.add_state(State { viable_row, rules: Vec::new(), waiting: Vec::new() });
        let root = Root { state, viable_row };
        self.roots.resize(self.roots.len().max(lookahead.index() + 1), None);
        self.roots[lookahead] = Some(root);
        root
    }

    fn add_state(&mut self, state: State) -> Predicted {
        self.size += Self::ENTRY_SIZE + 4 * (state.rules.len() + state.waiting.len());
        memory::push(&mut self.states, state);
        Predicted::from_index(self.states.len() - 1)
    }

    #[inline]
    pub fn predict(&mut self, items: &Items, from: Predicted, rule: RuleId) -> Transition {
        match self.transitions.get(&(from, rule)) {
            Some(transition) => transition.clone(),
            None => self.add_transition(items, from, rule),
        }
    }

    /// Predicts `rule` and all that it can start with, breadth first as Lark does.
    #[cold]
    fn add_transition(&mut self, items: &Items, from: Predicted, rule: RuleId) -> Transition {
        let state = &self.states[from];
        let viable_row = state.viable_row;
        let mut rules = state.rules.clone();
        let mut waiting = state.waiting.clone();
        let mut is_predicted: HashSet<RuleId> = rules.iter().copied().collect();
        let mut to_scan = Vec::new();
        let mut to_process = Vec::new();

        let earlier_rules = rules.len();
        if is_predicted.insert(rule) {
            rules.push(rule);
        }
        let mut index = earlier_rules;
        while let Some(&rule) = rules.get(index) {
            index += 1;
            for &dot in &items.alternatives[rule] {
                if !self.is_viable[viable_row + dot.index()] {
                    continue;
                }
                match items.next[dot] {
                    Next::Terminal(_) => to_scan.push(dot),
                    Next::End(_) => to_process.push(dot),
                    Next::Rule(first) => {
                        waiting.push(dot);
                        if items.is_nullable[first] {
                            to_process.push(dot);
                        }
                        if is_predicted.insert(first) {
                            rules.push(first);
                        }
                    }
                }
            }
        }

        let waiting_count = waiting.len() as u32;
        let mut target = from;
        if rules.len() > earlier_rules {
            target = self.add_state(State { viable_row, rules, waiting });
        }
        let to_scan = self.store(&to_scan);
        let to_process = self.store(&to_process);
        let transition = Transition { target, waiting_count, to_scan, to_process };
        self.transitions.insert((from, rule), transition.clone());
        transition
    }

    fn store(&mut self, dots: &[Dot]) -> Range<u32> {
        let start = self.dots.len() as u32;
        memory::extend_from_slice(&mut self.dots, dots);
        self.size += Self::ENTRY_SIZE + size_of_val(dots);
        start..self.dots.len() as u32
    }

    /// The items of `state` that wait for `rule`, as a range of [`Self::originators`].
    #[inline]
    pub fn waiting_for(&mut self, items: &Items, state: Predicted, rule: RuleId) -> Range<u32> {
        match self.originator_ranges.get(&(state, rule)) {
            Some(range) => range.clone(),
            None => self.add_originators(items, state, rule),
        }
    }

    #[cold]
    fn add_originators(&mut self, items: &Items, state: Predicted, rule: RuleId) -> Range<u32> {
        let start = self.originators.len() as u32;
        for (rank, &dot) in (0..).zip(&self.states[state].waiting) {
            if items.next[dot] == Next::Rule(rule) {
                memory::push(&mut self.originators, Originator { dot, rank });
            }
        }
        let range = start..self.originators.len() as u32;
        self.size += Self::ENTRY_SIZE + size_of::<Originator>() * range.len();
        self.originator_ranges.insert((state, rule), range.clone());
        range
    }
}
