//! Does without the backtracker for lookaheads over text that the pattern goes on to take, as in
//! `(?:(?!-->).)*-->`. Each instruction is copied for each set of lookaheads that can be under way
//! there, and their characters become tests on a neighbour.

use super::{Inst, Pc};
use crate::CharSet;
use hashbrown::HashMap;

const MOST_UNDER_WAY: usize = 8;

/// The rest of a lookahead's body, and whether that must not match.
type Duty = (Pc, bool);

struct Copier<'a, F> {
    old: &'a [Inst],
    sets: &'a [CharSet],
    /// The place of the first copy.
    base: Pc,
    most: usize,
    set_id: F,
    new: Vec<Inst>,
    /// By instruction, and the duties that go on after the next character.
    copies: HashMap<(Pc, Vec<Duty>), Pc>,
    pending: Vec<(Pc, Vec<Duty>)>,
}

/// Instructions to put in place of those from `base` on, of which the first is now the `start`.
/// There are none if a lookahead reaches past the match, or anything else needs the backtracker.
pub fn without_lookaheads(
    (old, sets): (&[Inst], &[CharSet]),
    (base, start): (Pc, Pc),
    set_id: impl FnMut(CharSet) -> u32,
) -> Option<Vec<Inst>> {
    let most = 200 + 4 * (old.len() - base as usize);
    let (new, copies, pending) = Default::default();
    let mut copier = Copier { old, sets, base, most, set_id, new, copies, pending };
    copier.copy_of(start, &[])?;
    while let Some((pc, later)) = copier.pending.pop() {
        copier.new[(pc - base) as usize] =
            copier.linked(copier.new[(pc - base) as usize], &later)?;
    }
    Some(copier.new)
}

impl<F: FnMut(CharSet) -> u32> Copier<'_, F> {
    fn emit(&mut self, inst: Inst) -> Option<Pc> {
        self.new.push(inst);
        (self.new.len() <= self.most).then(|| self.base + self.new.len() as Pc - 1)
    }

    fn copy_of(&mut self, pc: Pc, later: &[Duty]) -> Option<Pc> {
        let mut key = (pc, later.to_vec());
        key.1.sort_unstable();
        key.1.dedup();
        if let Some(&copy) = self.copies.get(&key) {
            return Some(copy);
        }
        let copy = self.emit(self.old[pc as usize])?;
        self.pending.push((copy, key.1.clone()));
        self.copies.insert(key, copy);
        Some(copy)
    }

    /// `inst`, leading to copies.
    fn linked(&mut self, mut inst: Inst, later: &[Duty]) -> Option<Inst> {
        match &mut inst {
            Inst::Char { next, .. } | Inst::Set { next, .. } => {
                *next = self.test(later, &[], *next)?
            }
            Inst::Ahead { next, .. }
            | Inst::Behind { next, .. }
            | Inst::Mark { next, .. }
            | Inst::Enter { next } => *next = self.copy_of(*next, later)?,
            Inst::Split { first, second } | Inst::Leave { again: first, exit: second } => {
                (*first, *second) = (self.copy_of(*first, later)?, self.copy_of(*second, later)?);
            }
            &mut Inst::Look { body, back: 0, negated, next } => {
                let first = self.test(&[(body, negated)], later, next)?;
                return Some(Inst::Split { first, second: self.dead_end()? });
            }
            Inst::Accept if later.is_empty() => {}
            _ => return None,
        }
        Some(inst)
    }

    /// Tests the next character for each of the duties that are due `now`, and goes on at `next`.
    fn test(&mut self, now: &[Duty], later: &[Duty], next: Pc) -> Option<Pc> {
        let Some((&(pc, negated), others)) = now.split_first() else {
            return self.copy_of(next, later);
        };
        let (set, rest) = match self.old[pc as usize] {
            _ if now.len() + later.len() > MOST_UNDER_WAY => return None,
            Inst::Split { first, second } if negated => {
                return self.test(
                    &[&[(first, true), (second, true)], others].concat(),
                    later,
                    next,
                );
            }
            Inst::Char { c, next } => (CharSet::of([c]).seen_ahead(), next),
            Inst::Set { set, next } => (self.sets[set as usize].seen_ahead(), next),
            _ => return None,
        };
        let if_so = match self.old[rest as usize] {
            Inst::Accept if negated => self.dead_end()?,
            Inst::Accept => self.test(others, later, next)?,
            _ => self.test(others, &[later, &[(rest, negated)]].concat(), next)?,
        };
        let if_not = if negated { self.test(others, later, next)? } else { self.dead_end()? };
        let second = self.ahead(set.negated_assertion(), if_not)?;
        let first = self.ahead(set, if_so)?;
        self.emit(Inst::Split { first, second })
    }

    fn ahead(&mut self, set: CharSet, next: Pc) -> Option<Pc> {
        let set = (self.set_id)(set);
        self.emit(Inst::Ahead { set, next })
    }

    fn dead_end(&mut self) -> Option<Pc> {
        self.ahead(CharSet::of([]), self.base)
    }
}
