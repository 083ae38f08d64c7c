//! The whole DFA, with its states merged, for drawing it or for running it elsewhere.

use super::{Alphabet, Automaton, Class, Inst, LazyDfa, Start, StateId, Transition};
use crate::syntax::FINAL_NEWLINE;
use crate::{CharSet, Effect, UNMATCHED};
use hashbrown::HashMap;

/// The most determinizer work spent on a view: about a second.
const MAX_WORK: usize = 200_000_000;
const MAX_EDGES: usize = 1 << 23;

/// What a state does on a class of characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The tag of the match that ends before the character.
    pub tag: Option<u32>,
    /// The next state, if a longer match may follow.
    pub next: Option<usize>,
}

/// The states of all patterns that need no backtracking.
pub struct Dfa {
    /// The characters of each class. Class 0 has none, and stands for both ends of the text.
    pub classes: Vec<CharSet>,
    /// By mode, and by the class of the character before it, the state in which a token starts.
    pub starts: Vec<Vec<usize>>,
    /// By state and class. A state that there was no room to explore has no edges.
    pub states: Vec<Vec<Edge>>,
}

impl Automaton {
    /// The effect of a tag.
    pub fn effect(&self, tag: u32) -> Effect {
        self.effects.get(crate::syntax::Tag(tag).index()).copied().unwrap_or_default()
    }

    /// The tags of the patterns that need backtracking.
    pub fn backtracking_tags(&self) -> impl Iterator<Item = u32> {
        self.nfa.modes.iter().flat_map(|mode| &mode.backtracked).map(|pattern| pattern.entry.tag)
    }

    /// The tag of a pattern that tells a line feed at the end of the text from any other.
    pub fn final_newline_tag(&self) -> Option<u32> {
        let is_picky = |inst: &Inst| matches!(*inst, Inst::Ahead { set, .. } if self.nfa.sets[set as usize].contains(FINAL_NEWLINE) != self.nfa.sets[set as usize].contains(10));
        let owner = self.nfa.owners[self.nfa.insts.iter().position(is_picky)?].pattern;
        let mut entries = self.nfa.modes.iter().flat_map(|mode| &mode.entries);
        entries
            .find(|entry| self.nfa.owners[entry.pc as usize].pattern == owner)
            .map(|entry| entry.tag)
    }

    /// Explores up to `limit` states, the nearest to the starts first. With `has_unmatched`, any one
    /// character is a match of [`UNMATCHED`], if of nothing else.
    pub fn dfa(&self, limit: usize, has_unmatched: bool) -> Dfa {
        let alphabet = &self.alphabet;
        let is_real =
            |&class: &Class| class != Alphabet::STAY && Some(class) != alphabet.final_newline;
        let classes: Vec<_> = (0..alphabet.len() as Class).filter(is_real).collect();
        let (mut lazy, width, mut work) = (LazyDfa::keeping_all(), alphabet.row_len(), 0);
        let mut start = |mode, class| {
            lazy.start(self, Start { mode, below: UNMATCHED, context: alphabet.context(class) })
                as usize
                / width
        };
        let starts = (0..self.nfa.modes.len() as u32)
            .map(|mode| classes.iter().map(|&class| start(mode, class)).collect())
            .collect();
        let mut states = Vec::new();
        while states.len() < lazy.len().min(limit).min(MAX_EDGES / classes.len()) && work < MAX_WORK
        {
            let id = (states.len() * width) as StateId;
            let edge = |&class: &Class| {
                let Transition { next, tag } = lazy.next(self, id, class);
                Edge {
                    tag: (tag != Transition::NO_TAG && (has_unmatched || tag != UNMATCHED))
                        .then_some(tag),
                    next: (next != Transition::DEAD).then_some(next as usize / width),
                }
            };
            states.push(classes.iter().map(edge).collect());
            work += lazy.take_work();
        }
        states.resize(lazy.len(), Vec::new());
        let sets = alphabet.sets();
        Dfa {
            classes: classes.iter().map(|&class| sets[class as usize].clone()).collect(),
            starts,
            states,
        }
        .merged()
    }
}

impl Dfa {
    /// Moore's algorithm. Merging is only tidiness, so it is left undone if it would take long.
    fn merged(self) -> Self {
        let is_open = |state: usize| usize::from(self.states[state].is_empty()) * (state + 1);
        let (mut groups, mut count) = (vec![0; self.states.len()], 0);
        let grouped = |groups: &[usize], edges: &[Edge]| {
            Vec::from_iter(
                edges.iter().map(|edge| Edge { next: edge.next.map(|next| groups[next]), ..*edge }),
            )
        };
        let edges = self.states.len() * self.classes.len();
        let rounds = if edges < MAX_EDGES / 2 { MAX_EDGES * 8 / edges } else { 0 };
        for _ in 0..rounds {
            let mut numbers = HashMap::new();
            let number = |(state, edges): (usize, &Vec<Edge>)| {
                let next = numbers.len();
                *numbers
                    .entry((groups[state], is_open(state), grouped(&groups, edges)))
                    .or_insert(next)
            };
            groups = self.states.iter().enumerate().map(number).collect();
            if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
                let mut states = vec![Vec::new(); count];
                self.states
                    .iter()
                    .zip(&groups)
                    .for_each(|(edges, &group)| states[group] = grouped(&groups, edges));
                let starts = self
                    .starts
                    .iter()
                    .map(|starts| starts.iter().map(|&start| groups[start]).collect())
                    .collect();
                return Self { starts, states, classes: self.classes };
            }
        }
        self
    }
}
