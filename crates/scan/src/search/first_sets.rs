//! The FIRST set of each instruction: the ASCII characters with which a thread can go on from there.
//!
//! The backtracker uses these to avoid saving a choice that is bound to fail.

use crate::automaton::{Inst, Nfa, Pc};

/// The most instructions that are visited for one set. Past that, any character may come next.
const MAX_VISITS: usize = 48;
const ANY_CHAR: u128 = u128::MAX;

/// For each instruction, one bit for each ASCII character, in two halves. A set is computed when it is
/// first needed. The bit of NUL is then always set, so that a low half of zero means "not computed".
#[derive(Default)]
pub struct FirstSets(Vec<[u64; 2]>);

impl FirstSets {
    /// Whether a thread at `pc` might match when `ascii` comes next. Only a `false` is certain.
    #[inline(always)]
    pub fn allows(&mut self, nfa: &Nfa, pc: Pc, ascii: u8) -> bool {
        let known = self.0.get(pc as usize).filter(|halves| halves[0] != 0).copied();
        let halves = known.unwrap_or_else(|| self.compute(nfa, pc));
        halves[usize::from(ascii >= 64)] >> (ascii % 64) & 1 != 0
    }

    #[cold]
    fn compute(&mut self, nfa: &Nfa, pc: Pc) -> [u64; 2] {
        let mut visits_left = MAX_VISITS;
        let bits = first_set(nfa, pc, &mut visits_left) | 1;
        self.0.resize(nfa.insts.len(), [0; 2]);
        self.0[pc as usize] = [bits as u64, (bits >> 64) as u64];
        self.0[pc as usize]
    }
}

fn first_set(nfa: &Nfa, pc: Pc, visits_left: &mut usize) -> u128 {
    if *visits_left == 0 {
        return ANY_CHAR;
    }
    *visits_left -= 1;
    match nfa.insts[pc as usize] {
        Inst::Char { c, .. } => 1u128.checked_shl(c).unwrap_or(0),
        Inst::Set { set, .. } => nfa.sets[set as usize].ascii(),
        Inst::Split { first, second }
        | Inst::LeaveLoop { again: first, exit: second }
        | Inst::IfGroup { yes: first, no: second, .. } => {
            first_set(nfa, first, visits_left) | first_set(nfa, second, visits_left)
        }
        Inst::Ahead { next, .. }
        | Inst::Behind { next, .. }
        | Inst::SetTag { next, .. }
        | Inst::EnterLoop { next }
        | Inst::Save { next, .. }
        | Inst::Look { next, .. } => first_set(nfa, next, visits_left),
        Inst::Atomic { body, .. } | Inst::Call { body, .. } => first_set(nfa, body, visits_left),
        Inst::Accept | Inst::Backref { .. } | Inst::Recurse { .. } | Inst::StepBack { .. } => {
            ANY_CHAR
        }
    }
}
