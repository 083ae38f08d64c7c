//! The core's table of states: the automaton and the keywords' trie, stepped together.

use super::{BROKEN, EDGE, refuse};
use crate::{ERROR_KIND, Kind, Lexer, OnError};
use hashbrown::HashMap;
use lexloom_core::Result;
use lexloom_scan::{CharSet, Dfa, Switch, UNMATCHED, is_word_char};
use std::collections::BTreeSet;
use std::hash::Hash;

/// What the image's addresses have room for, and what is built in a second or so.
const MAX_STATES: usize = 1 << 18;
const MAX_CLASSES: usize = 1 << 12;
const MAX_CELLS: usize = 1 << 22;

/// In a cell: a token ends, and the next one cannot start in the same clock.
const ENDS: u64 = 1 << 32;
const RESTARTS: u64 = 1 << 33;

/// What `out_status` says. The core itself finds overruns and faults of the stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Status {
    Token,
    End,
    NoMatch,
    NotUtf8,
}

/// What a match does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Action {
    kind: Kind,
    status: Status,
    skip: bool,
    /// Nothing, push, goto or pop, and the row of the mode.
    switch: (u64, u32),
}

impl Action {
    fn of(status: Status, kind: Kind) -> Self {
        Self { kind, status, skip: false, switch: (0, 0) }
    }

    fn word(self, is_strict: bool) -> u64 {
        let flags = [self.skip, self.kind == ERROR_KIND, is_strict]
            .into_iter()
            .rfold(0, |flags, flag| 2 * flags + u64::from(flag));
        u64::from(self.kind as u32)
            | (self.status as u64) << 32
            | flags << 35
            | self.switch.0 << 38
            | u64::from(self.switch.1) << 40
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    mode: usize,
    rules: Option<usize>,
    /// A node of the keywords' trie.
    keywords: Option<usize>,
    /// The automaton's state for a token that starts here, unless one just has.
    follower: Option<usize>,
}

/// Numbers things from 0 as they first appear.
struct Numbered<T>(Vec<T>, HashMap<T, usize>);

impl<T: Copy + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Self(Vec::new(), HashMap::new())
    }

    fn number(&mut self, item: T) -> usize {
        *self.1.entry(item).or_insert_with(|| {
            self.0.push(item);
            self.0.len() - 1
        })
    }
}

pub struct States {
    pub classes: Vec<CharSet>,
    /// Row 0 drops the rest of a text. Each mode then has a row that leads from the character
    /// before a token to its first state.
    pub rows: Vec<Vec<u64>>,
    /// Action 0 is none.
    pub actions: Vec<u64>,
}

struct Builder<'a> {
    lexer: &'a Lexer,
    dfa: Dfa,
    /// For each class: its characters, and its class in the automaton.
    classes: Vec<(CharSet, usize)>,
    /// Node `n + 1` is the child of the node and the character that have the number `n`.
    trie: Numbered<(usize, u32)>,
    kinds: HashMap<usize, Kind>,
    states: Numbered<State>,
    actions: Numbered<Action>,
}

fn too_large() -> lexloom_core::Error {
    refuse(format!(
        "the rules and keywords need more than the core's {MAX_STATES} states, {} classes of characters or {MAX_CELLS} cells",
        MAX_CLASSES / 2
    ))
}

impl States {
    pub fn new(lexer: &Lexer) -> Result<Self> {
        let dfa = lexer.automaton.dfa(MAX_STATES, true);
        if dfa.states.iter().any(Vec::is_empty) {
            return Err(too_large());
        }
        let (trie, kinds) = keyword_trie(lexer)?;
        let classes = classes(&dfa, &trie.0, lexer.whole_words)?;
        let mut builder = Builder {
            lexer,
            dfa,
            classes,
            trie,
            kinds,
            states: Numbered::new(),
            actions: Numbered::new(),
        };
        let (width, end) = (builder.classes.len(), builder.accept(Action::of(Status::End, 0)));
        let mut rows = vec![Vec::from_iter(
            (0..width).map(|class| if class == EDGE { end | ENDS } else { 0 }),
        )];
        for mode in 0..builder.dfa.starts.len() {
            let first = |class: usize| {
                let start = builder.dfa.starts[mode][builder.classes[class].1];
                builder.row(Builder::start(mode, start))
            };
            rows.push((0..width).map(first).collect());
        }
        while let Some(&state) = builder.states.0.get(rows.len() - 1 - builder.dfa.starts.len()) {
            if rows.len() == MAX_STATES.min(MAX_CELLS / width) {
                return Err(too_large());
            }
            rows.push((0..width).map(|class| builder.cell(state, class)).collect());
        }
        let actions =
            builder.actions.0.iter().map(|action| action.word(lexer.on_error == OnError::Raise));
        Ok(Self {
            classes: builder.classes.into_iter().map(|class| class.0).collect(),
            rows,
            actions: [0].into_iter().chain(actions).collect(),
        })
    }
}

type Trie = (Numbered<(usize, u32)>, HashMap<usize, Kind>);

fn keyword_trie(lexer: &Lexer) -> Result<Trie> {
    let (mut trie, mut kinds, keywords) =
        (Numbered::new(), HashMap::new(), lexer.keywords.snapshot());
    for entry in keywords.iter() {
        let (key, value) = entry?;
        // Other keys cannot be in a text that the core takes.
        let Ok(key) = str::from_utf8(key) else { continue };
        let kind = Kind::try_from(value).ok().filter(|kind| (0..Kind::MAX).contains(kind));
        let node = key.chars().fold(0, |node, c| trie.number((node, c.into())) + 1);
        kinds.insert(
            node,
            kind.ok_or_else(|| {
                refuse(format!("the value of the keyword {key:?}, {value}, is no kind"))
            })?,
        );
        if trie.0.len() > MAX_STATES {
            return Err(too_large());
        }
    }
    Ok((trie, kinds))
}

/// The automaton's classes, cut so that they also tell the keywords' characters apart.
fn classes(dfa: &Dfa, trie: &[(usize, u32)], whole_words: bool) -> Result<Vec<(CharSet, usize)>> {
    let letters: BTreeSet<_> = trie.iter().map(|&(_, c)| c).collect();
    let word =
        if whole_words && !trie.is_empty() { CharSet::known(r"\w") } else { CharSet::of([]) };
    let (spelt, mut classes) =
        (CharSet::of(letters.iter().copied()), vec![(CharSet::of([]), EDGE); BROKEN + 1]);
    if dfa.classes.len() + letters.len() > MAX_CLASSES / 2 {
        return Err(too_large());
    }
    for (class, set) in dfa.classes.iter().enumerate() {
        let own = letters.iter().filter(|&&c| set.contains(c)).map(|&c| CharSet::of([c]));
        let parts =
            own.chain([&word, &word.negated()].map(|side| set.without(&spelt).without(side)));
        classes.extend(parts.filter(|part| !part.ranges().is_empty()).map(|part| (part, class)));
    }
    Ok(classes)
}

impl Builder<'_> {
    fn start(mode: usize, rules: usize) -> State {
        State { mode, rules: Some(rules), keywords: Some(0), follower: None }
    }

    fn row(&mut self, state: State) -> u64 {
        (1 + self.dfa.starts.len() + self.states.number(state)) as u64
    }

    fn accept(&mut self, action: Action) -> u64 {
        (self.actions.number(action) as u64 + 1) << 40
    }

    fn sample(&self, class: usize) -> Option<u32> {
        self.classes[class].0.ranges().first().map(|range| range.0)
    }

    fn step(&self, state: State, class: usize) -> Option<State> {
        let (c, own) = (self.sample(class)?, self.classes[class].1);
        let rules = state.rules.and_then(|rules| self.dfa.states[rules][own].next);
        let keywords = state.keywords.and_then(|node| Some(self.trie.1.get(&(node, c))? + 1));
        let follower = Some(self.dfa.starts[state.mode][own]);
        rules.or(keywords).map(|_| State { rules, keywords, follower, ..state })
    }

    /// The match that ends before a character of `class`. A keyword wins over a rule.
    fn ending(&self, state: State, class: usize) -> Option<Action> {
        let keyword = state.keywords.filter(|&node| node > 0).and_then(|node| {
            let is_in_word = is_word_char(self.trie.0[node - 1].1)
                && self.sample(class).is_some_and(is_word_char);
            self.kinds.get(&node).filter(|_| !(self.lexer.whole_words && is_in_word))
        });
        if let Some(&kind) = keyword {
            return Some(Action::of(Status::Token, kind));
        }
        let tag = self.dfa.states[state.rules?][self.classes[class].1].tag?;
        let (effect, token) =
            (self.lexer.automaton.effect(tag), Action::of(Status::Token, self.lexer.kind(tag)));
        Some(match (tag, self.lexer.on_error, effect.switch) {
            (UNMATCHED, OnError::Raise, _) => Action::of(Status::NoMatch, 0),
            (UNMATCHED, OnError::Skip, _) => Action { kind: 0, skip: true, ..token },
            (_, _, switch) => {
                let switch = match switch {
                    None => (0, 0),
                    Some(Switch::Push(mode)) => (1, mode + 1),
                    Some(Switch::Goto(mode)) => (2, mode + 1),
                    Some(Switch::Pop) => (3, 0),
                };
                Action { skip: effect.skip, switch, ..token }
            }
        })
    }

    fn cell(&mut self, state: State, class: usize) -> u64 {
        let ending = match (class, state.follower) {
            (BROKEN, _) => Some(Action::of(Status::NotUtf8, 0)),
            (EDGE, None) => Some(Action::of(Status::End, 0)),
            _ => self.ending(state, class),
        };
        let accept = ending.map_or(0, |action| self.accept(action));
        if let Some(next) = self.step(state, class) {
            return accept | self.row(next);
        }
        let is_plain =
            ending.is_some_and(|action| action.status == Status::Token && action.switch.0 == 0);
        let next = state
            .follower
            .filter(|_| is_plain)
            .and_then(|rules| self.step(Self::start(state.mode, rules), class));
        accept | ENDS | next.map_or(RESTARTS, |next| self.row(next))
    }
}
