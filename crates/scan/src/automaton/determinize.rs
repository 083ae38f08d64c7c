//! One step of the subset construction.
//!
//! A state holds the NFA's threads as they stand just after a character, before their epsilon
//! closure is taken. Assertions are resolved in the next step, when the characters on both sides are
//! known. So a match is reported one character late, on the transition that leaves its end.

use super::nfa::{Inst, Nfa, Pc};
use super::{Alphabet, Class, Policy};
use crate::syntax::Tag;
use hashbrown::HashSet;

/// A point in a pattern that the text so far has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub pc: Pc,
    pub tag: Tag,
}

/// A state of the DFA.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State<'a> {
    /// What lookbehinds know about the previous character. See [`Alphabet::context`].
    pub context: Class,
    /// Threads that read past the end of an earlier token, and are known never to match from here.
    ///
    /// A live thread that reaches the same instruction as a failed one is dropped, so no stretch of
    /// text is read twice in the same way. That gives Reps's linear bound for maximal munch, without
    /// his table over all positions.
    pub failed: &'a [Thread],
    /// The threads of the current token, in order of priority.
    pub live: &'a [Thread],
}

/// The characters on either side of a position, as assertions see them.
#[derive(Clone, Copy)]
struct Neighbours {
    before: u32,
    after: u32,
}

#[derive(Default)]
pub struct Determinizer {
    /// The failed threads that result from [`Self::close`] or [`Self::advance`].
    pub failed: Vec<Thread>,
    /// The live threads that result from them.
    pub live: Vec<Thread>,
    /// The number of instructions visited, as a measure of time.
    pub work: usize,
    /// For each instruction, the last round that reached it. Starting a round thus clears the set.
    seen: Vec<u64>,
    round: u64,
    /// Inside iterations that have consumed nothing yet, where an instruction leads depends on the
    /// number of those iterations. So there it counts as seen only together with that number.
    seen_in_empty_iterations: HashSet<(Pc, u32)>,
    /// The threads still to follow, each with its number of empty iterations.
    stack: Vec<(Thread, u32)>,
}

impl Determinizer {
    /// Takes the epsilon closure of `state`, given that the next character is of `class`. Returns the
    /// tag of the match that ends here, if there is one.
    pub fn close(
        &mut self,
        nfa: &Nfa,
        alphabet: &Alphabet,
        state: State,
        class: Class,
    ) -> Option<Tag> {
        self.start_round(nfa);
        let neighbours = Neighbours {
            before: alphabet.sample(state.context),
            after: alphabet.sample_ahead(class),
        };

        // The failed threads go first, so that live ones find their instructions already seen.
        self.live.clear();
        for &thread in state.failed {
            self.follow(nfa, thread, neighbours);
        }
        std::mem::swap(&mut self.live, &mut self.failed);
        self.live.clear();

        let mut best = None;
        // An ordered pattern that has matched drops its remaining threads, which it prefers less.
        let mut finished_pattern = None;
        for &thread in state.live {
            let owner = nfa.owners[thread.pc as usize];
            if finished_pattern == Some(owner.pattern) {
                continue;
            }
            if let Some(tag) = self.follow(nfa, thread, neighbours) {
                // Only the backtracker can decide this token, so the DFA stops.
                if tag == Tag::PROBE {
                    self.live.clear();
                    return Some(Tag::PROBE);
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

    /// Moves the threads of the closure over the character `c`, and drops those that cannot move.
    pub fn advance(&mut self, nfa: &Nfa, c: u32) {
        self.start_round(nfa);
        for threads in [&mut self.failed, &mut self.live] {
            threads.retain_mut(|thread| {
                let Some(next) = nfa.after(thread.pc, c) else { return false };
                thread.pc = next;
                std::mem::replace(&mut self.seen[next as usize], self.round) != self.round
            });
        }
        // Threads whose order does not matter are sorted, so that equivalent states compare equal.
        self.failed.sort_unstable_by_key(|thread| thread.pc);
        let owner = |thread: &Thread| nfa.owners[thread.pc as usize];
        for threads in self.live.chunk_by_mut(|a, b| owner(a).pattern == owner(b).pattern) {
            if !owner(&threads[0]).is_ordered {
                threads.sort_unstable_by_key(|thread| thread.pc);
            }
        }
    }

    fn start_round(&mut self, nfa: &Nfa) {
        self.seen.resize(nfa.insts.len(), 0);
        self.seen_in_empty_iterations.clear();
        self.round += 1;
    }

    /// Adds the closure of one thread to `live` in order of priority, and returns its match.
    fn follow(&mut self, nfa: &Nfa, thread: Thread, neighbours: Neighbours) -> Option<Tag> {
        let Neighbours { before, after } = neighbours;
        let mut found = None;
        self.stack.push((thread, 0));
        while let Some((Thread { mut pc, mut tag }, mut empty_iterations)) = self.stack.pop() {
            loop {
                self.work += 1;
                let inst = nfa.insts[pc as usize];
                let consumes = matches!(inst, Inst::Char { .. } | Inst::Set { .. });
                let is_new = if empty_iterations == 0 || consumes {
                    std::mem::replace(&mut self.seen[pc as usize], self.round) != self.round
                } else {
                    self.seen_in_empty_iterations.insert((pc, empty_iterations))
                };
                if !is_new {
                    break;
                }
                pc = match inst {
                    Inst::Char { .. } | Inst::Set { .. } => {
                        self.live.push(Thread { pc, tag });
                        break;
                    }
                    Inst::Ahead { set, next } if nfa.sets[set as usize].contains(after) => next,
                    Inst::Behind { set, next } if nfa.sets[set as usize].contains(before) => next,
                    Inst::Ahead { .. } | Inst::Behind { .. } => break,
                    Inst::Split { first, second } => {
                        self.stack.push((Thread { pc: second, tag }, empty_iterations));
                        first
                    }
                    Inst::SetTag { tag: new_tag, next } => {
                        if tag != Tag::PROBE {
                            tag = new_tag;
                        }
                        next
                    }
                    Inst::EnterLoop { next } => {
                        empty_iterations += 1;
                        next
                    }
                    Inst::LeaveLoop { again, .. } if empty_iterations == 0 => again,
                    Inst::LeaveLoop { exit, .. } => {
                        empty_iterations -= 1;
                        exit
                    }
                    Inst::Save { next, .. } => next,
                    // The pattern can match only if this body does, so a probe follows the body. It
                    // then stops at the body's `Accept`.
                    Inst::Look { body, back: 0, negated: false, .. }
                    | Inst::Atomic { body, .. } => body,
                    // A probe counts as matched at any instruction that it cannot follow.
                    Inst::Accept
                    | Inst::Look { .. }
                    | Inst::Backref { .. }
                    | Inst::IfGroup { .. }
                    | Inst::Recurse { .. }
                    | Inst::Call { .. }
                    | Inst::StepBack { .. } => {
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
