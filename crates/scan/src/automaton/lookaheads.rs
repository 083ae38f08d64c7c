//! Rewrites a pattern so that its lookaheads need no backtracker.
//!
//! This works where a lookahead covers only text that the pattern goes on to consume, as in
//! `(?:(?!-->).)*-->`. It is a product construction: each instruction is copied for each set of
//! lookaheads that can be pending there. Before a copy consumes a character, it tests that character
//! for each pending lookahead with an [`Inst::Ahead`], which the DFA can run.

use super::nfa::{Inst, Nfa, Pc};
use crate::syntax::CharSet;
use hashbrown::HashMap;

/// The most lookaheads that may be pending at once.
const MAX_PENDING: usize = 8;

/// A lookahead that has neither matched nor failed yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Pending {
    /// The rest of its body.
    pc: Pc,
    negated: bool,
}

/// Its methods return `None` when the rewrite is impossible, or would grow too large.
struct Rewriter<'a, F> {
    nfa: &'a Nfa,
    /// The address of the first copy.
    base: Pc,
    max_len: usize,
    set_id: F,
    copies: Vec<Inst>,
    /// The address of each copy, by its original and by the lookaheads that must test the character
    /// after the next one that it consumes.
    addresses: HashMap<(Pc, Vec<Pending>), Pc>,
    /// The copies that still point at the original instructions.
    unlinked: Vec<(Pc, Vec<Pending>)>,
}

/// New instructions for the pattern that lies from `base` to the end of `nfa`, and starts at `start`.
/// They must be put at `base`, and start with the first of them. `set_id` numbers their sets.
///
/// There are none if a lookahead can reach past the match, or if anything else needs the backtracker.
pub fn without_lookaheads(
    nfa: &Nfa,
    base: Pc,
    start: Pc,
    set_id: impl FnMut(CharSet) -> u32,
) -> Option<Vec<Inst>> {
    let mut rewriter = Rewriter {
        nfa,
        base,
        max_len: 200 + 4 * (nfa.insts.len() - base as usize),
        set_id,
        copies: Vec::new(),
        addresses: HashMap::new(),
        unlinked: Vec::new(),
    };
    rewriter.copy_of(start, &[])?;
    while let Some((pc, later)) = rewriter.unlinked.pop() {
        let index = (pc - base) as usize;
        rewriter.copies[index] = rewriter.linked(rewriter.copies[index], &later)?;
    }
    Some(rewriter.copies)
}

impl<F: FnMut(CharSet) -> u32> Rewriter<'_, F> {
    fn emit(&mut self, inst: Inst) -> Option<Pc> {
        self.copies.push(inst);
        (self.copies.len() <= self.max_len).then(|| self.base + self.copies.len() as Pc - 1)
    }

    /// The copy of the instruction at `pc` for the lookaheads `later`, which is made if it is new.
    fn copy_of(&mut self, pc: Pc, later: &[Pending]) -> Option<Pc> {
        let mut later = later.to_vec();
        later.sort_unstable();
        later.dedup();
        let key = (pc, later);
        if let Some(&copy) = self.addresses.get(&key) {
            return Some(copy);
        }
        let copy = self.emit(self.nfa.insts[pc as usize])?;
        self.unlinked.push((copy, key.1.clone()));
        self.addresses.insert(key, copy);
        Some(copy)
    }

    /// Points `inst` at copies in place of the original instructions.
    fn linked(&mut self, mut inst: Inst, later: &[Pending]) -> Option<Inst> {
        match &mut inst {
            Inst::Char { next, .. } | Inst::Set { next, .. } => {
                *next = self.emit_tests(later, &[], *next)?
            }
            Inst::Ahead { next, .. }
            | Inst::Behind { next, .. }
            | Inst::SetTag { next, .. }
            | Inst::EnterLoop { next } => *next = self.copy_of(*next, later)?,
            Inst::Split { first, second } | Inst::LeaveLoop { again: first, exit: second } => {
                *first = self.copy_of(*first, later)?;
                *second = self.copy_of(*second, later)?;
            }
            &mut Inst::Look { body, back: 0, negated, next } => {
                // There is no instruction for a jump, so this is a split whose second way fails.
                let first = self.emit_tests(&[Pending { pc: body, negated }], later, next)?;
                return Some(Inst::Split { first, second: self.emit_failure()? });
            }
            Inst::Accept if later.is_empty() => {}
            _ => return None,
        }
        Some(inst)
    }

    /// Emits tests of the next character for each lookahead in `now`, which then continue at a copy
    /// of `next`. A lookahead that this character does not decide joins those in `later`.
    fn emit_tests(&mut self, now: &[Pending], later: &[Pending], next: Pc) -> Option<Pc> {
        let Some((&Pending { pc, negated }, others)) = now.split_first() else {
            return self.copy_of(next, later);
        };
        if now.len() + later.len() > MAX_PENDING {
            return None;
        }
        let (set, rest) = match self.nfa.insts[pc as usize] {
            // `(?!a|b)` is `(?!a)(?!b)`.
            Inst::Split { first, second } if negated => {
                let both = [first, second].map(|pc| Pending { pc, negated });
                return self.emit_tests(&[&both, others].concat(), later, next);
            }
            Inst::Char { c, next } => (CharSet::of([c]).seen_ahead(), next),
            Inst::Set { set, next } => (self.nfa.sets[set as usize].seen_ahead(), next),
            _ => return None,
        };
        let if_in_set = match self.nfa.insts[rest as usize] {
            Inst::Accept if negated => self.emit_failure()?,
            Inst::Accept => self.emit_tests(others, later, next)?,
            _ => {
                let later = [later, &[Pending { pc: rest, negated }]].concat();
                self.emit_tests(others, &later, next)?
            }
        };
        let otherwise =
            if negated { self.emit_tests(others, later, next)? } else { self.emit_failure()? };
        let second = self.emit_ahead(set.negated_assertion(), otherwise)?;
        let first = self.emit_ahead(set, if_in_set)?;
        self.emit(Inst::Split { first, second })
    }

    fn emit_ahead(&mut self, set: CharSet, next: Pc) -> Option<Pc> {
        let set = (self.set_id)(set);
        self.emit(Inst::Ahead { set, next })
    }

    /// Emits an assertion that never holds.
    fn emit_failure(&mut self) -> Option<Pc> {
        self.emit_ahead(CharSet::default(), self.base)
    }
}
