//! A DFA whose states are built when the text first reaches them.
//!
//! Its memory is bounded: when the cache is full, all states are thrown away and building starts
//! again.

use super::determinize::{Determinizer, State, Thread};
use super::{Alphabet, Class, CompiledRules, ModeId};
use crate::syntax::Tag;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use std::hash::BuildHasher;

/// A state of a [`LazyDfa`]. The number is premultiplied: it is the offset of the state's row of
/// transitions, so that a step needs no multiplication.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct StateId(u32);

impl StateId {
    /// No longer match is possible.
    pub const DEAD: Self = Self(u32::MAX - 1);
    /// The transition has not been built yet.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// The state with this index, counting states in the order in which they were built.
    pub fn from_index(index: usize, alphabet: &Alphabet) -> Self {
        Self((index * alphabet.row_len()) as u32)
    }

    /// The inverse of [`Self::from_index`].
    pub fn index(self, alphabet: &Alphabet) -> usize {
        self.offset() / alphabet.row_len()
    }

    /// Where the state's row starts in [`LazyDfa::transitions`].
    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Transition {
    pub next: StateId,
    /// The tag of the match that ends before the character, or [`Tag::NO_MATCH`].
    pub tag: Tag,
}

/// All that decides the state in which a token starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Start {
    pub mode: ModeId,
    /// Only patterns with lower tags take part, besides the one for unmatched text. So
    /// [`Tag::UNMATCHED`] selects all that the DFA can run. [`Tag::PROBE`] adds the probes to those.
    pub tag_limit: Tag,
    /// The context of the previous character. See [`Alphabet::context`].
    pub context: Class,
}

impl Start {
    /// Its slot in a direct-mapped cache that has eight slots for each mode.
    #[inline]
    fn slot(self) -> usize {
        self.mode.index() * 8 + (self.tag_limit.0.wrapping_add(3 * self.context) % 8) as usize
    }
}

/// A [`State`] whose threads lie in the arena.
struct StoredState {
    context: Class,
    failed_start: usize,
    live_start: usize,
    end: usize,
}

impl StoredState {
    fn load<'a>(&self, arena: &'a [Thread]) -> State<'a> {
        State {
            context: self.context,
            failed: &arena[self.failed_start..self.live_start],
            live: &arena[self.live_start..self.end],
        }
    }
}

/// About the memory that one entry of [`LazyDfa::overflow`] takes.
const OVERFLOW_ENTRY_BYTES: usize = 20;

/// All calls on one value must pass the same [`CompiledRules`].
#[derive(Default)]
pub struct LazyDfa {
    /// A row for each state, with a column for each class.
    pub transitions: Vec<Transition>,
    /// The transitions on classes that have no column. Rules in Chinese can have thousands of classes.
    overflow: HashMap<(StateId, Class), Transition>,
    states: Vec<StoredState>,
    arena: Vec<Thread>,
    /// The indices of `states`, hashed by their contents.
    state_indices: HashTable<u32>,
    hasher: DefaultHashBuilder,
    starts: HashMap<Start, StateId>,
    /// A cache in front of `starts`, by [`Start::slot`]. A parser changes mode at every token.
    recent_starts: Vec<Option<(Start, StateId)>>,
    determinizer: Determinizer,
    /// How often all states have been thrown away.
    resets: usize,
    is_unbounded: bool,
}

impl LazyDfa {
    /// A DFA that never throws a state away. Its owner must watch [`Self::bytes`] or [`Self::len`].
    pub fn unbounded() -> Self {
        Self { is_unbounded: true, ..Self::default() }
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// An estimate of the memory in use.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.transitions[..])
            + size_of_val(&self.arena[..])
            + size_of_val(&self.states[..])
            + OVERFLOW_ENTRY_BYTES * self.overflow.len()
    }

    /// The work spent on building states since the last call.
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.determinizer.work)
    }

    pub fn state(&self, rules: &CompiledRules, id: StateId) -> State<'_> {
        self.states[id.index(&rules.alphabet)].load(&self.arena)
    }

    /// The state in which a token starts.
    #[inline]
    pub fn start(&mut self, rules: &CompiledRules, start: Start) -> StateId {
        match self.recent_starts.get(start.slot()) {
            Some(&Some((recent, id))) if recent == start => id,
            _ => self.start_after_miss(rules, start),
        }
    }

    #[inline(never)]
    fn start_after_miss(&mut self, rules: &CompiledRules, start: Start) -> StateId {
        let id = self.starts.get(&start).copied().unwrap_or_else(|| {
            let id = self.start_with_failed(rules, start, &[]);
            self.starts.insert(start, id);
            id
        });
        if self.recent_starts.len() <= start.slot() {
            self.recent_starts.resize(start.slot() + 1, None);
        }
        self.recent_starts[start.slot()] = Some((start, id));
        id
    }

    /// Like [`Self::start`], where earlier tokens have left the threads `failed`.
    pub fn start_with_failed(
        &mut self,
        rules: &CompiledRules,
        Start { mode, tag_limit, context }: Start,
        failed: &[Thread],
    ) -> StateId {
        let mode = rules.nfa.mode(mode);
        let entries =
            if tag_limit == Tag::PROBE { &mode.entries_with_probes } else { &mode.entries };
        // The reserved tags, of probes and of unmatched text, are exempt from the limit.
        let entries =
            entries.iter().filter(|entry| entry.tag < tag_limit || entry.tag >= Tag::PROBE);
        self.determinizer.live.clear();
        self.determinizer.live.extend(entries.map(|entry| Thread { pc: entry.pc, tag: entry.tag }));
        failed.clone_into(&mut self.determinizer.failed);
        self.intern(rules, context)
    }

    /// Fills `failed` with the failed threads of a state that can consume a character of `class`.
    /// With `includes_live`, the state's live threads count as failed too.
    pub fn collect_failed(
        &mut self,
        rules: &CompiledRules,
        id: StateId,
        class: Class,
        includes_live: bool,
        failed: &mut Vec<Thread>,
    ) {
        self.close(rules, id, class);
        let c = rules.alphabet.sample(class);
        let live = if includes_live { &self.determinizer.live[..] } else { &[] };
        failed.clear();
        for thread in self.determinizer.failed.iter().chain(live) {
            if rules.nfa.after(thread.pc, c).is_some() {
                // A failed thread never reports its tag, and one tag for all makes fewer states.
                failed.push(Thread { pc: thread.pc, tag: Tag(0) });
            }
        }
        failed.sort_unstable_by_key(|thread| thread.pc);
    }

    /// Moves the threads `failed` over a character of `class`, without building a state.
    pub fn advance_failed(
        &mut self,
        rules: &CompiledRules,
        context: Class,
        class: Class,
        failed: &mut Vec<Thread>,
    ) {
        let CompiledRules { nfa, alphabet, .. } = rules;
        self.determinizer.close(nfa, alphabet, State { context, failed, live: &[] }, class);
        self.determinizer.advance(nfa, alphabet.sample(class));
        self.determinizer.failed.clone_into(failed);
    }

    /// The transition from `id` on `class`. Building it may throw all states away, after which only
    /// the id in the result is valid.
    #[inline]
    pub fn next(&mut self, rules: &CompiledRules, id: StateId, class: Class) -> Transition {
        if class < Alphabet::MAX_ROW_LEN {
            let transition = self.transitions[id.offset() + class as usize];
            if transition.next != StateId::UNKNOWN {
                return transition;
            }
        } else if let Some(&transition) = self.overflow.get(&(id, class)) {
            return transition;
        }
        self.build(rules, id, class)
    }

    #[inline(never)]
    fn build(&mut self, rules: &CompiledRules, id: StateId, class: Class) -> Transition {
        let CompiledRules { nfa, alphabet, tuning, .. } = rules;
        let tag = self.close(rules, id, class).unwrap_or(Tag::NO_MATCH);
        self.determinizer.advance(nfa, alphabet.sample(class));
        if self.overflow.len() > tuning.cache_bytes / OVERFLOW_ENTRY_BYTES {
            self.overflow.clear();
        }
        let resets_before = self.resets;
        let next = if self.determinizer.live.is_empty() {
            StateId::DEAD
        } else {
            self.intern(rules, alphabet.context(class))
        };
        let transition = Transition { next, tag };
        // After a reset, the state `id` is gone and has no row to store the transition in.
        if self.resets == resets_before {
            if class < Alphabet::MAX_ROW_LEN {
                self.transitions[id.offset() + class as usize] = transition;
            } else {
                self.overflow.insert((id, class), transition);
            }
        }
        transition
    }

    fn close(&mut self, rules: &CompiledRules, id: StateId, class: Class) -> Option<Tag> {
        let CompiledRules { nfa, alphabet, .. } = rules;
        let state = self.states[id.index(alphabet)].load(&self.arena);
        self.determinizer.close(nfa, alphabet, state, class)
    }

    /// The id of the state whose threads the determinizer holds. The state is added if it is new.
    fn intern(&mut self, rules: &CompiledRules, context: Class) -> StateId {
        let Determinizer { failed, live, .. } = &self.determinizer;
        let state = State { context, failed, live };
        let hash = self.hasher.hash_one(state);
        let is_same = |&index: &u32| self.states[index as usize].load(&self.arena) == state;
        if let Some(&index) = self.state_indices.find(hash, is_same) {
            return StateId::from_index(index as usize, &rules.alphabet);
        }
        if !self.is_unbounded && self.bytes() > rules.tuning.cache_bytes {
            self.transitions.clear();
            self.overflow.clear();
            self.states.clear();
            self.arena.clear();
            self.state_indices.clear();
            self.starts.clear();
            self.recent_starts.clear();
            self.resets += 1;
        }

        let index = self.states.len();
        let failed_start = self.arena.len();
        let live_start = failed_start + failed.len();
        self.arena.extend(failed.iter().chain(live));
        self.states.push(StoredState { context, failed_start, live_start, end: self.arena.len() });
        let rehash =
            |&index: &u32| self.hasher.hash_one(self.states[index as usize].load(&self.arena));
        self.state_indices.insert_unique(hash, index as u32, rehash);

        let row_len = rules.alphabet.row_len();
        let unknown = Transition { next: StateId::UNKNOWN, tag: Tag::NO_MATCH };
        self.transitions.resize(self.transitions.len() + row_len, unknown);
        self.determinizer.work += row_len;
        StateId::from_index(index, &rules.alphabet)
    }
}
