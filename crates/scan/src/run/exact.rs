//! The one true match at a place, found with the lazy DFA.

use super::backtrack::Backtracker;
use super::{Halt, Meter, View};
use crate::automaton::{Alphabet, Class, LazyDfa, StateId, Thread, Transition};
use crate::{Automaton, Policy, UNMATCHED};
use lexloom_core::text::Units;
use lexloom_core::with_units;

/// Units of one token that are read between two charges to the meter.
const STRETCH: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Match {
    pub tag: u32,
    pub end: usize,
    /// How far the DFA read before no longer match was possible.
    pub reach: usize,
}

#[derive(Default)]
pub struct Exact {
    dfa: LazyDfa,
    backtracker: Backtracker,
    /// The threads known to be doomed where the last match ended.
    doomed: Vec<Thread>,
}

impl Exact {
    /// Forgets what was learnt about the last text.
    pub fn reset(&mut self) {
        self.doomed.clear();
        self.backtracker.reset();
    }

    /// Whether the next match must come from here too, or the scan may take quadratic time.
    pub fn is_in_overrun(&self) -> bool {
        !self.doomed.is_empty()
    }

    /// The match at `at`. While [`Self::is_in_overrun`], that must be where the last one ended.
    #[inline]
    pub fn find(
        &mut self,
        automaton: &Automaton,
        view: &View,
        mode: u32,
        at: usize,
        meter: &mut Meter,
    ) -> Result<Match, Halt> {
        with_units!(view.text, units => Search { automaton, view, units, mode, at }.find(self, meter))
    }
}

struct Search<'a, U> {
    automaton: &'a Automaton,
    view: &'a View<'a>,
    units: U,
    mode: u32,
    at: usize,
}

impl<U: Units> Search<'_, U> {
    fn find(&self, exact: &mut Exact, meter: &mut Meter) -> Result<Match, Halt> {
        let start = self.start(exact);
        let mut best = self.run(&mut exact.dfa, start, meter)?;
        if exact.is_in_overrun() || best.reach - best.end > self.automaton.tuning.free_overrun {
            self.remember_overrun(exact, best.end, meter)?;
        }
        let nfa = &self.automaton.nfa;
        for pattern in &nfa.modes[self.mode as usize].backtracked {
            let tag = pattern.entry.tag;
            if nfa.policy == Policy::First && best.tag < tag {
                break;
            }
            if !pattern.first.contains(self.units.char_at(self.at).0) {
                continue;
            }
            let text = (self.units, self.view.is_complete);
            let Some((tag, end)) = exact.backtracker.find(nfa, text, pattern, self.at, meter)?
            else {
                continue;
            };
            if nfa.policy == Policy::First || (end, best.tag) > (best.end, tag) {
                if end != best.end {
                    // What the DFA read beyond this end will be read again.
                    exact.doomed.clear();
                    exact.backtracker.spend(best.reach.saturating_sub(end), best.reach, tag)?;
                }
                best = Match { tag, end, ..best };
            }
        }
        Ok(best)
    }

    #[inline]
    fn start(&self, exact: &mut Exact) -> StateId {
        let alphabet = &self.automaton.alphabet;
        let context = alphabet.context(self.view.class_before(alphabet, self.at));
        match &exact.doomed[..] {
            [] => exact.dfa.start(self.automaton, self.mode, context),
            doomed => exact.dfa.start_with_doomed(self.automaton, self.mode, context, doomed),
        }
    }

    /// The class at `at`, which may be the end of the text, and its length in units.
    #[inline]
    fn class_at(&self, at: usize) -> (Class, usize) {
        match (self.units.end() - at, self.view.final_newline) {
            (0, _) => (Alphabet::EDGE, 0),
            (1, Some(class)) => (class, 1),
            _ => {
                let (c, width) = self.units.char_at(at);
                (self.automaton.alphabet.class(c), width)
            }
        }
    }

    #[inline]
    fn run(&self, dfa: &mut LazyDfa, mut state: StateId, meter: &mut Meter) -> Result<Match, Halt> {
        let (units, ascii) = (self.units, &self.automaton.alphabet.ascii);
        let plain_end = units.end() - usize::from(self.view.final_newline.is_some());
        let (mut at, mut tag, mut end) = (self.at, UNMATCHED, self.at);
        loop {
            // Known transitions on ASCII, which is nearly all of the work.
            let (from, stop) = (at, plain_end.min(at + STRETCH));
            let transitions = &dfa.transitions[..];
            let known = |state: StateId, at: usize| {
                let class = (at < stop).then(|| ascii.get(units.unit(at) as usize))??;
                Some(transitions[state as usize + usize::from(*class)])
            };
            while let Some(step) = known(state, at) {
                // A loop needs no result of the last turn, so its turns overlap.
                while step.next == state && known(state, at + 1) == Some(step) {
                    at += 1;
                }
                if step.tag != Transition::NO_TAG {
                    (tag, end) = (step.tag, at);
                }
                match step.next {
                    Transition::DEAD => return Ok(Match { tag, end, reach: at }),
                    Transition::UNKNOWN => break,
                    next => (state, at) = (next, at + 1),
                }
            }

            if at == units.end() && !self.view.is_complete {
                return Err(Halt::Starved);
            }
            let (class, width) = self.class_at(at);
            let step = dfa.next(self.automaton, state, class);
            meter.charge(1 + at - from + dfa.take_work())?;
            if step.tag != Transition::NO_TAG {
                (tag, end) = (step.tag, at);
            }
            if step.next == Transition::DEAD {
                return Ok(Match { tag, end, reach: at });
            }
            (state, at) = (step.next, at + width);
        }
    }

    /// Dooms every thread that was still going at `end`, where the last match was.
    fn remember_overrun(
        &self,
        exact: &mut Exact,
        end: usize,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let mut state = self.start(exact);
        let mut at = self.at;
        while at < end {
            let (class, width) = self.class_at(at);
            state = exact.dfa.next(self.automaton, state, class).next;
            meter.charge(1 + exact.dfa.take_work())?;
            at += width;
        }
        exact.dfa.doom(self.automaton, state, self.class_at(end).0, &mut exact.doomed);
        meter.charge(exact.dfa.take_work())
    }
}
