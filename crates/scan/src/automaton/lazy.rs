//! A DFA whose states are built when the text first reaches them, in bounded memory.

use super::determinize::{Determinizer, State, Thread};
use super::{Alphabet, Automaton, Class, UNSURE};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use std::hash::BuildHasher;

/// A state, as the offset of its row of transitions.
pub type StateId = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Transition {
    pub next: StateId,
    /// The tag of the match that ends before the character.
    pub tag: u32,
}

impl Transition {
    /// As `next`: no longer match is possible.
    pub const DEAD: StateId = u32::MAX - 1;
    /// As `next`: not built yet.
    pub const UNKNOWN: StateId = u32::MAX;
    /// As `tag`: no match ends here.
    pub const NO_TAG: u32 = crate::syntax::Tag::NO_MATCH.0;
}

/// Where a token starts: with a mode's patterns whose tags are below `below`, after `context`.
/// Below [`UNSURE`] are all of them, and the scouts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Start {
    pub mode: u32,
    pub below: u32,
    pub context: Class,
}

impl Start {
    #[inline]
    fn slot(self) -> usize {
        self.mode as usize * 8 + (self.below.wrapping_add(3 * self.context) % 8) as usize
    }
}

/// A state's context, and where its doomed and live threads lie in the arena.
struct Stored {
    context: Class,
    bounds: [usize; 3],
}

impl Stored {
    fn load<'a>(&self, arena: &'a [Thread]) -> State<'a> {
        let [doomed, live, end] = self.bounds;
        State { context: self.context, doomed: &arena[doomed..live], live: &arena[live..end] }
    }
}

#[derive(Default)]
pub struct LazyDfa {
    pub transitions: Vec<Transition>,
    states: Vec<Stored>,
    arena: Vec<Thread>,
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
    starts: HashMap<Start, StateId>,
    /// The starts met lately, by [`Start::slot`]. A parser changes mode at every token.
    recent_starts: Vec<Option<(Start, StateId)>>,
    /// The transitions on classes beyond the rows. Rules in Chinese can have thousands of classes.
    rare: HashMap<(StateId, Class), Transition>,
    step: Determinizer,
    /// How often the states were thrown away.
    resets: usize,
    /// Keep every state, whatever it costs; the owner watches [`Self::bytes`].
    keeps_all: bool,
}

impl LazyDfa {
    pub fn keeping_all() -> Self {
        Self { keeps_all: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.transitions[..])
            + size_of_val(&self.arena[..])
            + size_of_val(&self.states[..])
            + 20 * self.rare.len()
    }

    /// The work done since this was last asked.
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.step.work)
    }

    pub fn state(&self, automaton: &Automaton, id: StateId) -> State<'_> {
        self.states[id as usize / automaton.alphabet.row_len()].load(&self.arena)
    }

    /// The state in which a token starts.
    #[inline]
    pub fn start(&mut self, automaton: &Automaton, start: Start) -> StateId {
        match self.recent_starts.get(start.slot()) {
            Some(&Some((recent, id))) if recent == start => id,
            _ => self.recall_start(automaton, start),
        }
    }

    #[inline(never)]
    fn recall_start(&mut self, automaton: &Automaton, start: Start) -> StateId {
        let id = self.starts.get(&start).copied().unwrap_or_else(|| {
            let id = self.start_with_doomed(automaton, start, &[]);
            self.starts.insert(start, id);
            id
        });
        if self.recent_starts.len() <= start.slot() {
            self.recent_starts.resize(start.slot() + 1, None);
        }
        self.recent_starts[start.slot()] = Some((start, id));
        id
    }

    pub fn start_with_doomed(
        &mut self,
        automaton: &Automaton,
        Start { mode, below, context }: Start,
        doomed: &[Thread],
    ) -> StateId {
        let mode = &automaton.nfa.modes[mode as usize];
        let entries = if below == UNSURE { &mode.with_scouts } else { &mode.entries }.iter();
        let entries = entries.filter(|entry| entry.tag < below || entry.tag >= UNSURE);
        self.step.live.clear();
        self.step.live.extend(entries.map(|entry| Thread { pc: entry.pc, tag: entry.tag }));
        doomed.clone_into(&mut self.step.doomed);
        self.intern(automaton, context)
    }

    /// Fills `doomed` with the state's doomed threads, and perhaps its live ones, that could take a character of `class`.
    pub fn doom(
        &mut self,
        automaton: &Automaton,
        id: StateId,
        class: Class,
        with_live: bool,
        doomed: &mut Vec<Thread>,
    ) {
        self.close(automaton, id, class);
        let c = automaton.alphabet.sample(class);
        let threads = self.step.doomed.iter().chain(self.step.live.iter().filter(|_| with_live));
        let moving = threads.filter(|thread| automaton.nfa.after(thread.pc, c).is_some());
        doomed.clear();
        doomed.extend(moving.map(|thread| Thread { tag: 0, ..*thread }));
        doomed.sort_unstable_by_key(|thread| thread.pc);
    }

    /// Moves doomed threads over a character of `class`.
    pub fn advance_doomed(
        &mut self,
        automaton: &Automaton,
        context: Class,
        class: Class,
        doomed: &mut Vec<Thread>,
    ) {
        let Automaton { nfa, alphabet, .. } = automaton;
        self.step.close(nfa, alphabet, State { context, doomed, live: &[] }, class);
        self.step.advance(nfa, alphabet.sample(class));
        self.step.doomed.clone_into(doomed);
    }

    /// The transition from `id` on `class`. Building it may make all other ids stale.
    #[inline]
    pub fn next(&mut self, automaton: &Automaton, id: StateId, class: Class) -> Transition {
        let known = match class < Alphabet::WIDEST_ROW {
            true => Some(self.transitions[(id + class) as usize])
                .filter(|known| known.next != Transition::UNKNOWN),
            false => self.rare.get(&(id, class)).copied(),
        };
        known.unwrap_or_else(|| self.build(automaton, id, class))
    }

    #[inline(never)]
    fn build(&mut self, automaton: &Automaton, id: StateId, class: Class) -> Transition {
        let Automaton { nfa, alphabet, .. } = automaton;
        let tag = self.close(automaton, id, class).unwrap_or(Transition::NO_TAG);
        self.step.advance(nfa, alphabet.sample(class));
        let resets = self.resets;
        if self.rare.len() > automaton.tuning.cache_bytes / 20 {
            self.rare.clear();
        }
        let next = match self.step.live.is_empty() {
            true => Transition::DEAD,
            false => self.intern(automaton, alphabet.context(class)),
        };
        match (self.resets == resets, class < Alphabet::WIDEST_ROW) {
            (true, true) => self.transitions[(id + class) as usize] = Transition { next, tag },
            (true, false) => _ = self.rare.insert((id, class), Transition { next, tag }),
            (false, _) => {}
        }
        Transition { next, tag }
    }

    fn close(&mut self, automaton: &Automaton, id: StateId, class: Class) -> Option<u32> {
        let Automaton { nfa, alphabet, .. } = automaton;
        let state = self.states[id as usize / alphabet.row_len()].load(&self.arena);
        self.step.close(nfa, alphabet, state, class)
    }

    /// The id of the state whose threads the determinizer holds.
    fn intern(&mut self, automaton: &Automaton, context: Class) -> StateId {
        let width = automaton.alphabet.row_len();
        let state = State { context, doomed: &self.step.doomed, live: &self.step.live };
        let hash = self.hasher.hash_one(state);
        let is_same = |&n: &u32| self.states[n as usize].load(&self.arena) == state;
        if let Some(number) = self.index.find(hash, is_same) {
            return number * width as u32;
        }
        if !self.keeps_all && self.bytes() > automaton.tuning.cache_bytes {
            self.transitions.clear();
            self.states.clear();
            self.arena.clear();
            self.index.clear();
            self.starts.clear();
            self.recent_starts.clear();
            self.rare.clear();
            self.resets += 1;
        }
        let (number, at) = (self.states.len() as u32, self.arena.len());
        self.arena.extend(state.doomed.iter().chain(state.live));
        self.states
            .push(Stored { context, bounds: [at, at + state.doomed.len(), self.arena.len()] });
        let rehash = |&n: &u32| self.hasher.hash_one(self.states[n as usize].load(&self.arena));
        self.index.insert_unique(hash, number, rehash);
        let unknown = Transition { next: Transition::UNKNOWN, tag: Transition::NO_TAG };
        self.transitions.resize(self.transitions.len() + width, unknown);
        self.step.work += width;
        number * width as u32
    }
}
