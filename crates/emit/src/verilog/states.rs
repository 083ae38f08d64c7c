//! The core's table of states: the product of the rules' automaton and the keywords' trie.
//!
//! The table has a column for each class, and these rows:
//!
//! 1. Row 0 drops the rest of a text after a fault.
//! 2. Each mode has a row that leads from the character before a token to the token's first state.
//! 3. The remaining rows are the product's states, in the order in which they are reached.

use super::actions::{Action, Status, mode_row};
use super::automaton::Automaton;
use super::classes::{BROKEN, Class, EDGE, contains};
use super::interner::Interner;
use super::keywords::{KeywordTrie, TrieNode};
use super::limits::{MAX_CELLS, MAX_STATES, too_large};
use lexloom_core::Result;

// The fields of a cell, as `core.v` reads them. The next row takes the low 32 bits.
/// A token ends, because no longer match is possible.
const ENDS: u64 = 1 << 32;
/// The next token cannot start in the same clock, so the core backs up to its mode's row.
const RESTARTS: u64 = 1 << 33;
/// The action of the match that ends before the character, or 0 if none does.
const ACTION_SHIFT: u32 = 40;

pub struct Tables {
    pub cells: Vec<Vec<u64>>,
    pub actions: Vec<u64>,
}

impl Tables {
    pub fn new(automaton: &Automaton, trie: &KeywordTrie, classes: &[Class]) -> Result<Self> {
        let mut builder =
            Builder { automaton, trie, classes, states: Interner::new(), actions: Interner::new() };

        let mut cells = vec![builder.drop_row()];
        for mode in 0..automaton.starts.len() {
            cells.push(builder.start_row(mode));
        }
        // Filling a row may reach new states, which join the end of the list.
        let max_rows = MAX_STATES.min(MAX_CELLS / classes.len());
        let mut filled = 0;
        while let Some(&state) = builder.states.values().get(filled) {
            if cells.len() >= max_rows {
                return Err(too_large());
            }
            cells.push((0..classes.len()).map(|class| builder.cell(state, class)).collect());
            filled += 1;
        }

        // Action 0 stands for no match.
        let mut actions = vec![0];
        for action in builder.actions.values() {
            actions.push(action.encode(automaton.on_error));
        }
        Ok(Self { cells, actions })
    }
}

/// A state of the product.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    mode: usize,
    /// The automaton's state, while a rule can still match.
    dfa_state: Option<usize>,
    /// The trie's node, while a keyword can still match.
    trie_node: Option<TrieNode>,
    /// The automaton's state in which the next token would start, if this token ended here. It is
    /// `None` until this token has its first character.
    next_token_start: Option<usize>,
}

impl State {
    fn at_token_start(mode: usize, dfa_state: usize) -> Self {
        Self {
            mode,
            dfa_state: Some(dfa_state),
            trie_node: Some(TrieNode::ROOT),
            next_token_start: None,
        }
    }
}

struct Builder<'a> {
    automaton: &'a Automaton,
    trie: &'a KeywordTrie,
    classes: &'a [Class],
    states: Interner<State>,
    actions: Interner<Action>,
}

impl Builder<'_> {
    fn drop_row(&mut self) -> Vec<u64> {
        let mut row = vec![0; self.classes.len()];
        row[EDGE] = self.action_field(Action::report(Status::End)) | ENDS;
        row
    }

    fn start_row(&mut self, mode: usize) -> Vec<u64> {
        let mut row = Vec::new();
        for class in self.classes {
            let dfa_state = self.automaton.starts[mode][class.dfa_class];
            row.push(self.row_field(State::at_token_start(mode, dfa_state)));
        }
        row
    }

    fn cell(&mut self, state: State, class: usize) -> u64 {
        let action = match class {
            BROKEN => Some(Action::report(Status::NotUtf8)),
            EDGE if state.next_token_start.is_none() => Some(Action::report(Status::End)),
            _ => self.match_before(state, class),
        };
        let accepted = action.map_or(0, |action| self.action_field(action));
        if let Some(next) = self.step(state, class) {
            return accepted | self.row_field(next);
        }
        // If the token ends right here and the mode stays, then the same cell takes the first step
        // of the next token. That is why the end of a token costs no clock.
        if action.is_some_and(Action::stays_in_mode)
            && let Some(start) = state.next_token_start
            && let Some(next) = self.step(State::at_token_start(state.mode, start), class)
        {
            return accepted | ENDS | self.row_field(next);
        }
        accepted | ENDS | RESTARTS
    }

    /// The state after a character of `class`, unless neither a rule nor a keyword can go on.
    fn step(&self, state: State, class: usize) -> Option<State> {
        let class = &self.classes[class];
        let c = class.representative()?;
        let dfa_state =
            state.dfa_state.and_then(|from| self.automaton.states[from][class.dfa_class].next);
        let trie_node = state.trie_node.and_then(|from| self.trie.child(from, c));
        if dfa_state.is_none() && trie_node.is_none() {
            return None;
        }
        let next_token_start = Some(self.automaton.starts[state.mode][class.dfa_class]);
        Some(State { mode: state.mode, dfa_state, trie_node, next_token_start })
    }

    /// The action of the match that ends before a character of `class`. A keyword wins over a rule.
    fn match_before(&self, state: State, class: usize) -> Option<Action> {
        let class = &self.classes[class];
        if let Some(node) = state.trie_node
            && let Some(kind) = self.trie.kind(node)
            && !self.is_inside_word(self.trie.last_char(node), class)
        {
            return Some(Action::token(kind));
        }
        let found = self.automaton.states[state.dfa_state?][class.dfa_class].accepts?;
        Some(Action::of_match(self.automaton, found))
    }

    fn is_inside_word(&self, before: u32, after: &Class) -> bool {
        let is_word_char = |c| contains(&self.automaton.word_chars, c);
        is_word_char(before) && after.representative().is_some_and(is_word_char)
    }

    /// The part of a cell that leads to `state`.
    fn row_field(&mut self, state: State) -> u64 {
        let first_state_row = mode_row(self.automaton.starts.len());
        (first_state_row + self.states.intern(state)) as u64
    }

    /// The part of a cell that refers to `action`.
    fn action_field(&mut self, action: Action) -> u64 {
        (self.actions.intern(action) as u64 + 1) << ACTION_SHIFT
    }
}
