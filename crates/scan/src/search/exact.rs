//! The one true match at a place, found with the lazy DFA.

use super::backtrack::Backtracker;
use super::{Halt, Meter, View};
use crate::automaton::{
    Alphabet, Backtracked, Class, LazyDfa, Start, StateId, Thread, Transition, UNSURE,
};
use crate::{Automaton, Policy, UNMATCHED};
use lexloom_core::text::Units;
use lexloom_core::with_units;
use std::ops::Range;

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
        self.forget_doomed();
        self.backtracker.reset();
    }

    /// Lets the next match start anywhere in the same text.
    pub fn forget_doomed(&mut self) {
        self.doomed.clear();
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

    /// Says that the last match was replaced by one that goes on over `range`.
    pub fn skip(
        &mut self,
        automaton: &Automaton,
        view: &View,
        range: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        with_units!(view.text, units => Search { automaton, view, units, mode: 0, at: range.start }.carry_doomed(self, range, meter))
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
        let found = self.run(exact, UNSURE, meter)?;
        // At the end of the text there is no first character for a scout to start on.
        if found.tag == UNSURE || self.at == self.units.end() {
            return self.find_with_backtracker(exact, meter);
        }
        self.settle(exact, UNSURE, found, found, meter)
    }

    #[inline(never)]
    fn find_with_backtracker(&self, exact: &mut Exact, meter: &mut Meter) -> Result<Match, Halt> {
        let nfa = &self.automaton.nfa;
        let patterns = nfa.modes[self.mode as usize].backtracked.iter();
        let is_possible = |pattern: &&Backtracked| {
            self.at == self.units.end() || pattern.first.contains(self.units.char_at(self.at).0)
        };
        let mut patterns = patterns.filter(is_possible);
        if nfa.policy == Policy::First {
            // Later patterns must not be run first: one such as `.+` would read far, for nothing.
            for pattern in patterns.by_ref() {
                let below = pattern.entry.tag;
                let earlier = self.run(exact, below, meter)?;
                let found = if earlier.tag == UNMATCHED {
                    self.backtrack(exact, pattern, meter)?
                } else {
                    Some(earlier)
                };
                if let Some(found) = found {
                    return self.settle(exact, below, earlier, found, meter);
                }
            }
        }
        let longest = self.run(exact, UNMATCHED, meter)?;
        let mut best = longest;
        for pattern in patterns {
            let found = self.backtrack(exact, pattern, meter)?;
            best =
                found.filter(|found| (found.end, best.tag) > (best.end, found.tag)).unwrap_or(best);
        }
        self.settle(exact, UNMATCHED, longest, best, meter)
    }

    fn backtrack(
        &self,
        exact: &mut Exact,
        pattern: &Backtracked,
        meter: &mut Meter,
    ) -> Result<Option<Match>, Halt> {
        let text = (self.units, self.view.is_complete);
        let found = exact.backtracker.find(
            &self.automaton.nfa,
            text,
            pattern,
            (self.mode, self.at),
            meter,
        )?;
        Ok(found.map(|(tag, end)| Match { tag, end, reach: end }))
    }

    /// Brings the doomed threads to the end of `winner`, given the DFA's own match.
    #[inline]
    fn settle(
        &self,
        exact: &mut Exact,
        below: u32,
        own: Match,
        winner: Match,
        meter: &mut Meter,
    ) -> Result<Match, Halt> {
        // An overrun that the patterns' own length bounds is cheaper to repeat than to remember.
        let Automaton { tuning, nfa, .. } = self.automaton;
        let is_long = own.reach - own.end > tuning.free_overrun * (1 + nfa.longest_straight / 8);
        if is_long || exact.is_in_overrun() {
            self.doom(exact, below, own.end, is_long, meter)?;
            self.carry_doomed(exact, own.end..winner.end, meter)?;
        }
        Ok(winner)
    }

    /// The state in which the patterns with tags below `below` start.
    #[inline]
    fn start(&self, exact: &mut Exact, below: u32) -> StateId {
        let alphabet = &self.automaton.alphabet;
        let context = alphabet.context(self.view.class_before(alphabet, self.at));
        let start = Start { mode: self.mode, below, context };
        match &exact.doomed[..] {
            [] => exact.dfa.start(self.automaton, start),
            doomed => exact.dfa.start_with_doomed(self.automaton, start, doomed),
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
    fn run(&self, exact: &mut Exact, below: u32, meter: &mut Meter) -> Result<Match, Halt> {
        let (mut state, dfa) = (self.start(exact, below), &mut exact.dfa);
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

    /// Keeps the threads that are doomed at `end`, where the last match was; `with_live`, those of
    /// this token join them.
    fn doom(
        &self,
        exact: &mut Exact,
        below: u32,
        end: usize,
        with_live: bool,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let mut state = self.start(exact, below);
        let mut at = self.at;
        while at < end {
            let (class, width) = self.class_at(at);
            state = exact.dfa.next(self.automaton, state, class).next;
            meter.charge(1 + exact.dfa.take_work())?;
            at += width;
        }
        exact.dfa.doom(self.automaton, state, self.class_at(end).0, with_live, &mut exact.doomed);
        meter.charge(exact.dfa.take_work())
    }

    fn carry_doomed(
        &self,
        exact: &mut Exact,
        mut range: Range<usize>,
        meter: &mut Meter,
    ) -> Result<(), Halt> {
        let alphabet = &self.automaton.alphabet;
        while !range.is_empty() && exact.is_in_overrun() {
            let (before, (class, width)) =
                (self.view.class_before(alphabet, range.start), self.class_at(range.start));
            exact.dfa.advance_doomed(
                self.automaton,
                alphabet.context(before),
                class,
                &mut exact.doomed,
            );
            meter.charge(exact.dfa.take_work())?;
            range.start += width;
        }
        Ok(())
    }
}
