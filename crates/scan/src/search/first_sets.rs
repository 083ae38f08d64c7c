//! The characters that a thread of the backtracker can go on with, so that it leaves no choice
//! that is bound to fail.

use crate::automaton::{Inst, Nfa, Pc};

/// The instructions that are looked through for one answer.
const REACH: usize = 48;

/// For each instruction, a bit for each ASCII character; zero until it is first asked about.
#[derive(Default)]
pub struct Firsts(Vec<[u64; 2]>);

impl Firsts {
    /// False if a thread at `pc` cannot match when the next character is `ascii`.
    #[inline(always)]
    pub fn allow(&mut self, nfa: &Nfa, pc: Pc, ascii: u8) -> bool {
        let known = self.0.get(pc as usize).filter(|halves| halves[0] != 0).copied();
        let halves = known.unwrap_or_else(|| self.learn(nfa, pc));
        halves[usize::from(ascii >= 64)] >> (ascii % 64) & 1 != 0
    }

    #[cold]
    fn learn(&mut self, nfa: &Nfa, pc: Pc) -> [u64; 2] {
        let bits = firsts(nfa, pc, &mut { REACH }) | 1;
        self.0.resize(nfa.insts.len(), [0; 2]);
        self.0[pc as usize] = [bits as u64, (bits >> 64) as u64];
        self.0[pc as usize]
    }
}

fn firsts(nfa: &Nfa, pc: Pc, fuel: &mut usize) -> u128 {
    let Some(left) = fuel.checked_sub(1) else { return u128::MAX };
    *fuel = left;
    match nfa.insts[pc as usize] {
        Inst::Char { c, .. } => 1u128.checked_shl(c).unwrap_or(0),
        Inst::Set { set, .. } => nfa.sets[set as usize].ascii(),
        Inst::Split { first, second }
        | Inst::Leave { again: first, exit: second }
        | Inst::IfGroup { yes: first, no: second, .. } => {
            firsts(nfa, first, fuel) | firsts(nfa, second, fuel)
        }
        Inst::Ahead { next, .. }
        | Inst::Behind { next, .. }
        | Inst::Mark { next, .. }
        | Inst::Enter { next }
        | Inst::Save { next, .. }
        | Inst::Look { next, .. } => firsts(nfa, next, fuel),
        Inst::Atomic { body, .. } | Inst::Call { body, .. } => firsts(nfa, body, fuel),
        Inst::Accept | Inst::Backref { .. } | Inst::Recurse { .. } | Inst::Back { .. } => u128::MAX,
    }
}
