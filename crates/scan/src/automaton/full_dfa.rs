//! The whole DFA, minimized, for drawing it or for running it in hardware.

use super::{Alphabet, Class, CompiledRules, LazyDfa, ModeId, Start, StateId, Transition};
use crate::syntax::{CharSet, Tag};
use hashbrown::HashMap;

/// The most work of the determinizer to spend, which is about a second's worth.
const MAX_WORK: usize = 200_000_000;
const MAX_EDGES: usize = 1 << 23;

/// What a state does on a class of characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The tag of the match that ends before the character.
    pub tag: Option<u32>,
    /// The index of the next state, if a longer match may follow.
    pub next: Option<usize>,
}

/// The states of all patterns that need no backtracking.
#[derive(Clone, Debug)]
pub struct Dfa {
    /// The characters of each class. Class 0 has none, and stands for both ends of the text.
    pub classes: Vec<CharSet>,
    /// The state in which a token starts, by mode and by the class of the character before it.
    pub starts: Vec<Vec<usize>>,
    /// The edges, by state and class. A state that there was no room to explore has none.
    pub states: Vec<Vec<Edge>>,
}

impl Dfa {
    /// See [`Automaton::dfa`](crate::Automaton::dfa).
    pub(crate) fn explore(rules: &CompiledRules, max_states: usize, has_unmatched: bool) -> Self {
        let alphabet = &rules.alphabet;
        let is_shown =
            |&class: &Class| class != Alphabet::FILLER && Some(class) != alphabet.final_newline;
        let classes: Vec<_> = (0..alphabet.len() as Class).filter(is_shown).collect();
        let mut lazy = LazyDfa::unbounded();

        let mut starts = Vec::new();
        for mode in (0..rules.nfa.modes.len() as u32).map(ModeId) {
            let start_after = |&class: &Class| {
                let context = alphabet.context(class);
                lazy.start(rules, Start { mode, tag_limit: Tag::UNMATCHED, context })
                    .index(alphabet)
            };
            starts.push(classes.iter().map(start_after).collect());
        }

        // The lazy DFA numbers states as it meets them, so this search is breadth first.
        let max_states = max_states.min(MAX_EDGES / classes.len());
        let mut states = Vec::new();
        let mut work = 0;
        while states.len() < lazy.len().min(max_states) && work < MAX_WORK {
            let id = StateId::from_index(states.len(), alphabet);
            let edge = |&class: &Class| {
                let Transition { next, tag } = lazy.next(rules, id, class);
                let is_match = tag != Tag::NO_MATCH && (has_unmatched || tag != Tag::UNMATCHED);
                Edge {
                    tag: is_match.then_some(tag.0),
                    next: (next != StateId::DEAD).then(|| next.index(alphabet)),
                }
            };
            states.push(classes.iter().map(edge).collect());
            work += lazy.take_work();
        }
        states.resize(lazy.len(), Vec::new());

        let sets = alphabet.sets();
        let classes = classes.iter().map(|&class| sets[class as usize].clone()).collect();
        Self { classes, starts, states }.minimized()
    }

    /// Merges equivalent states by Moore's algorithm. Nothing depends on the DFA being minimal, so
    /// it is left as it is if that would take long.
    fn minimized(self) -> Self {
        let edge_count = self.states.len() * self.classes.len();
        let max_rounds = if edge_count < MAX_EDGES / 2 { MAX_EDGES * 8 / edge_count } else { 0 };
        // All states start in one group. Each round splits the groups whose members' edges differ.
        let mut groups = vec![0; self.states.len()];
        let mut group_count = 0;
        for _ in 0..max_rounds {
            let mut new_groups = HashMap::new();
            let regroup = |(state, edges): (usize, &Vec<Edge>)| {
                // Nothing is known of an unexplored state, so it equals no other.
                let unexplored = edges.is_empty().then_some(state);
                let signature = (groups[state], unexplored, redirected(edges, &groups));
                let next_group = new_groups.len();
                *new_groups.entry(signature).or_insert(next_group)
            };
            groups = self.states.iter().enumerate().map(regroup).collect();
            if new_groups.len() == group_count {
                return self.merged(&groups, group_count);
            }
            group_count = new_groups.len();
        }
        self
    }

    /// The DFA with one state for each group.
    fn merged(mut self, groups: &[usize], group_count: usize) -> Self {
        let mut states = vec![Vec::new(); group_count];
        for (edges, &group) in self.states.iter().zip(groups) {
            states[group] = redirected(edges, groups);
        }
        for start in self.starts.iter_mut().flatten() {
            *start = groups[*start];
        }
        Self { states, ..self }
    }
}

/// The same edges, leading to the groups of their states.
fn redirected(edges: &[Edge], groups: &[usize]) -> Vec<Edge> {
    edges.iter().map(|edge| Edge { next: edge.next.map(|next| groups[next]), ..*edge }).collect()
}
