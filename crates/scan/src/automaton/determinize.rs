//! One step of the subset construction.
//!
//! A state holds its threads as they stand just after a character. Assertions are settled on the
//! next step, when both neighbours are known, so a match is reported one character late.

use super::{Alphabet, Class, Inst, Nfa, Pc, UNSURE};
use crate::Policy;
use hashbrown::HashSet;

/// A place in a pattern that the text so far has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pc: Pc,
    pub tag: u32,
}

/// A state of the DFA.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State<'a> {
    /// What lookbehinds know about the last character.
    pub context: Class,
    /// Threads of earlier tokens that are known never to match from here on. A live thread that
    /// meets one is dropped, so no stretch of text is overrun twice in the same way. This gives
    /// Reps's linear bound for maximal munch without his table over all positions.
    pub doomed: &'a [Thread],
    /// In order of priority.
    pub live: &'a [Thread],
}

#[derive(Default)]
pub struct Determinizer {
    /// The threads after [`Self::close`] or [`Self::advance`].
    pub doomed: Vec<Thread>,
    pub live: Vec<Thread>,
    /// Instructions visited so far, as a measure of time.
    pub work: usize,
    /// For each instruction, the last round that reached it.
    seen: Vec<u64>,
    round: u64,
    /// The same for threads inside loop turns that have taken no text yet.
    seen_in_empty_turns: HashSet<(Pc, u32)>,
    stack: Vec<(Thread, u32)>,
}

impl Determinizer {
    /// Follows the threads of `state` up to the instructions that take a character, given that the
    /// next one is of `class`. Returns the tag of the match that ends here, if there is one.
    pub fn close(
        &mut self,
        nfa: &Nfa,
        alphabet: &Alphabet,
        state: State,
        class: Class,
    ) -> Option<u32> {
        self.start_round(nfa);
        self.live.clear();
        let around = (alphabet.sample(state.context), alphabet.seen_ahead(class));
        for &thread in state.doomed {
            self.follow(nfa, thread, around);
        }
        std::mem::swap(&mut self.live, &mut self.doomed);
        self.live.clear();

        let (mut best, mut finished_pattern) = (None, None);
        for &thread in state.live {
            let owner = nfa.owners[thread.pc as usize];
            if finished_pattern == Some(owner.pattern) {
                continue;
            }
            if let Some(tag) = self.follow(nfa, thread, around) {
                if tag == UNSURE {
                    self.live.clear();
                    return Some(UNSURE);
                }
                best = best.or(Some(tag));
                if nfa.policy == Policy::First {
                    break;
                }
                finished_pattern = owner.is_ordered.then_some(owner.pattern);
            }
        }
        best
    }

    /// Moves the closed threads over the character `c`.
    pub fn advance(&mut self, nfa: &Nfa, c: u32) {
        self.start_round(nfa);
        for threads in [&mut self.doomed, &mut self.live] {
            threads.retain_mut(|thread| {
                let Some(next) = nfa.after(thread.pc, c) else { return false };
                thread.pc = next;
                std::mem::replace(&mut self.seen[next as usize], self.round) != self.round
            });
        }
        // Where order means nothing, sort, so that equal states look equal.
        self.doomed.sort_unstable_by_key(|thread| thread.pc);
        let owner = |thread: &Thread| nfa.owners[thread.pc as usize];
        for threads in self.live.chunk_by_mut(|a, b| owner(a).pattern == owner(b).pattern) {
            if !owner(&threads[0]).is_ordered {
                threads.sort_unstable_by_key(|thread| thread.pc);
            }
        }
    }

    fn start_round(&mut self, nfa: &Nfa) {
        self.seen.resize(nfa.insts.len(), 0);
        self.seen_in_empty_turns.clear();
        self.round += 1;
    }

    /// Adds the closure of one thread to `live`, best first, and returns its match.
    fn follow(&mut self, nfa: &Nfa, thread: Thread, (before, after): (u32, u32)) -> Option<u32> {
        let mut found = None;
        self.stack.push((thread, 0));
        while let Some((Thread { mut pc, mut tag }, mut empty_turns)) = self.stack.pop() {
            loop {
                self.work += 1;
                let inst = nfa.insts[pc as usize];
                let takes_char = matches!(inst, Inst::Char { .. } | Inst::Set { .. });
                let is_new = if empty_turns == 0 || takes_char {
                    std::mem::replace(&mut self.seen[pc as usize], self.round) != self.round
                } else {
                    self.seen_in_empty_turns.insert((pc, empty_turns))
                };
                pc = match inst {
                    _ if !is_new => break,
                    Inst::Char { .. } | Inst::Set { .. } => {
                        self.live.push(Thread { pc, tag });
                        break;
                    }
                    Inst::Ahead { set, next } if nfa.sets[set as usize].contains(after) => next,
                    Inst::Behind { set, next } if nfa.sets[set as usize].contains(before) => next,
                    Inst::Split { first, second } => {
                        self.stack.push((Thread { pc: second, tag }, empty_turns));
                        first
                    }
                    Inst::Mark { tag: mark, next } => {
                        tag = if tag == UNSURE { tag } else { mark };
                        next
                    }
                    Inst::Enter { next } => {
                        empty_turns += 1;
                        next
                    }
                    Inst::Leave { again, .. } if empty_turns == 0 => again,
                    Inst::Leave { exit, .. } => {
                        empty_turns -= 1;
                        exit
                    }
                    Inst::Ahead { .. } | Inst::Behind { .. } => break,
                    Inst::Save { next, .. } => next,
                    // A match needs one of the body, whose end is as far as a scout goes.
                    Inst::Look { body, back: 0, negated: false, .. }
                    | Inst::Atomic { body, .. } => body,
                    Inst::Accept
                    | Inst::Look { .. }
                    | Inst::Backref { .. }
                    | Inst::IfGroup { .. }
                    | Inst::Recurse { .. }
                    | Inst::Call { .. }
                    | Inst::Back { .. } => {
                        found = Some(tag);
                        if nfa.owners[pc as usize].is_ordered {
                            self.stack.clear();
                        }
                        break;
                    }
                };
            }
        }
        found
    }
}
