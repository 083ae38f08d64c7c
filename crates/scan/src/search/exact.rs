//! The exact matcher: finds the one true match at a position, with the lazy DFA.
//!
//! To find the longest match, the DFA may read far past its end. If the next token did the same, a
//! scan could take quadratic time. So after a long *overrun*, the threads that went on in vain are
//! remembered as *failed*, and they cut short the threads of later tokens.

use super::backtrack::{Backtracker, Haystack};
use super::fault::Halt;
use super::hooks::count_work;
use crate::automaton::{Alphabet, Backtracked, Class, CompiledRules, LazyDfa, ModeId};
use crate::automaton::{Policy, Start, StateId, Thread};
use crate::kernel::StableInput;
use crate::syntax::Tag;
use lexloom_core::cancel::Throttle;
use lexloom_core::text::Units;
use lexloom_core::with_units;
use std::ops::Range;

/// The most units of one token that are read between two checks for cancellation.
const MAX_UNCOUNTED_UNITS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Match {
    pub tag: Tag,
    pub end: usize,
    /// How far the DFA read before no longer match was possible.
    pub reach: usize,
}

/// It must be used with only one [`CompiledRules`].
#[derive(Default)]
pub struct ExactMatcher {
    dfa: LazyDfa,
    backtracker: Backtracker,
    /// The threads that are known to fail from where the last match ended.
    failed: Vec<Thread>,
}

impl ExactMatcher {
    /// Forgets all about the last text.
    pub fn reset(&mut self) {
        self.forget_failed_threads();
        self.backtracker.reset();
    }

    /// Lets the next match start anywhere in the same text.
    pub fn forget_failed_threads(&mut self) {
        self.failed.clear();
    }

    /// Whether the last match ended inside a long overrun. The next token must then come from this
    /// matcher too, or the scan may take quadratic time.
    pub fn has_failed_threads(&self) -> bool {
        !self.failed.is_empty()
    }

    /// The match at `at`. If there are failed threads, `at` must be where the last match ended.
    #[inline]
    pub fn find(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        mode: ModeId,
        at: usize,
        throttle: &mut Throttle,
    ) -> Result<Match, Halt> {
        with_units!(input.text, units => Search { rules, input, units, mode, at }.find(self, throttle))
    }

    /// Tells the matcher that its last match was replaced by a token that goes on over `range`.
    pub fn skip(
        &mut self,
        rules: &CompiledRules,
        input: &StableInput,
        range: Range<usize>,
        throttle: &mut Throttle,
    ) -> Result<(), Halt> {
        with_units!(input.text, units => {
            // Failed threads move in the same way in every mode.
            let search = Search { rules, input, units, mode: ModeId::INITIAL, at: range.start };
            search.advance_failed(self, range, throttle)
        })
    }
}

/// The search for one match, in a text of one encoding. A parameter named `tag_limit` selects the
/// patterns that the DFA runs, as [`Start::tag_limit`] describes.
struct Search<'a, U> {
    rules: &'a CompiledRules,
    input: &'a StableInput<'a>,
    units: U,
    mode: ModeId,
    at: usize,
}

impl<U: Units> Search<'_, U> {
    fn find(&self, matcher: &mut ExactMatcher, throttle: &mut Throttle) -> Result<Match, Halt> {
        let found = self.run_dfa(matcher, Tag::PROBE, throttle)?;
        // At the end of the text there is no first character for a probe to start on.
        if found.tag == Tag::PROBE || self.at == self.units.end() {
            return self.find_with_backtracker(matcher, throttle);
        }
        self.finish(matcher, Tag::PROBE, found, found, throttle)
    }

    #[inline(never)]
    fn find_with_backtracker(
        &self,
        matcher: &mut ExactMatcher,
        throttle: &mut Throttle,
    ) -> Result<Match, Halt> {
        let nfa = &self.rules.nfa;
        let may_start_here = |pattern: &&Backtracked| {
            self.at == self.units.end()
                || pattern.first_chars.contains(self.units.char_at(self.at).0)
        };
        let mut candidates = nfa.mode(self.mode).backtracked.iter().filter(may_start_here);
        if nfa.policy == Policy::First {
            // The DFA runs only the patterns before each candidate. A later one, such as `.+`, might
            // read far for nothing.
            for pattern in candidates.by_ref() {
                let tag_limit = pattern.entry.tag;
                let earlier = self.run_dfa(matcher, tag_limit, throttle)?;
                let found = if earlier.tag == Tag::UNMATCHED {
                    self.backtrack(matcher, pattern, throttle)?
                } else {
                    Some(earlier)
                };
                if let Some(found) = found {
                    return self.finish(matcher, tag_limit, earlier, found, throttle);
                }
            }
        }
        // Under `Policy::First`, all candidates have failed by now, and only the DFA is left.
        let dfa_match = self.run_dfa(matcher, Tag::UNMATCHED, throttle)?;
        let mut best = dfa_match;
        for pattern in candidates {
            if let Some(found) = self.backtrack(matcher, pattern, throttle)?
                && (found.end > best.end || (found.end == best.end && found.tag < best.tag))
            {
                best = found;
            }
        }
        self.finish(matcher, Tag::UNMATCHED, dfa_match, best, throttle)
    }

    fn backtrack(
        &self,
        matcher: &mut ExactMatcher,
        pattern: &Backtracked,
        throttle: &mut Throttle,
    ) -> Result<Option<Match>, Halt> {
        let haystack = Haystack { units: self.units, is_complete: self.input.is_complete };
        let nfa = &self.rules.nfa;
        let found =
            matcher.backtracker.find(nfa, haystack, pattern, self.mode, self.at, throttle)?;
        Ok(found.map(|(tag, end)| Match { tag, end, reach: end }))
    }

    /// Returns `winner`, after recording the threads that are known to fail from its end.
    #[inline]
    fn finish(
        &self,
        matcher: &mut ExactMatcher,
        tag_limit: Tag,
        dfa_match: Match,
        winner: Match,
        throttle: &mut Throttle,
    ) -> Result<Match, Halt> {
        // An overrun that the length of the patterns bounds is cheaper to repeat than to remember.
        let CompiledRules { tuning, nfa, .. } = self.rules;
        let free_overrun = tuning.free_overrun * (1 + nfa.longest_loop_free / 8);
        let is_long = dfa_match.reach - dfa_match.end > free_overrun;
        if is_long || matcher.has_failed_threads() {
            self.collect_failed(matcher, tag_limit, dfa_match.end, is_long, throttle)?;
            self.advance_failed(matcher, dfa_match.end..winner.end, throttle)?;
        }
        Ok(winner)
    }

    #[inline]
    fn start_state(&self, matcher: &mut ExactMatcher, tag_limit: Tag) -> StateId {
        let alphabet = &self.rules.alphabet;
        let context = alphabet.context(self.input.class_before(alphabet, self.at));
        let start = Start { mode: self.mode, tag_limit, context };
        match &matcher.failed[..] {
            [] => matcher.dfa.start(self.rules, start),
            failed => matcher.dfa.start_with_failed(self.rules, start, failed),
        }
    }

    /// The class at `at`, which may be the end of the text, and its length in units.
    #[inline]
    fn class_at(&self, at: usize) -> (Class, usize) {
        match (self.units.end() - at, self.input.final_newline) {
            (0, _) => (Alphabet::EDGE, 0),
            (1, Some(class)) => (class, 1),
            _ => {
                let (c, width) = self.units.char_at(at);
                (self.rules.alphabet.class(c), width)
            }
        }
    }

    /// Runs the DFA until it dies, and returns the last match that it passed.
    #[inline]
    fn run_dfa(
        &self,
        matcher: &mut ExactMatcher,
        tag_limit: Tag,
        throttle: &mut Throttle,
    ) -> Result<Match, Halt> {
        let mut state = self.start_state(matcher, tag_limit);
        let dfa = &mut matcher.dfa;
        let (units, ascii) = (self.units, &self.rules.alphabet.ascii);
        // A final newline has a special class, so the fast loop must stop before it.
        let fast_end = units.end() - usize::from(self.input.final_newline.is_some());
        let mut at = self.at;
        let (mut tag, mut end) = (Tag::UNMATCHED, self.at);
        loop {
            // The fast loop takes transitions on ASCII that are already built, which is nearly all.
            let fast_start = at;
            let stop = fast_end.min(at + MAX_UNCOUNTED_UNITS);
            let transitions = &dfa.transitions[..];
            let ascii_step = |state: StateId, at: usize| {
                if at >= stop {
                    return None;
                }
                let class = ascii.get(units.unit(at) as usize)?;
                Some(transitions[state.offset() + usize::from(*class)])
            };
            while let Some(step) = ascii_step(state, at) {
                // While the state loops on itself, no load depends on the last, so they overlap.
                while step.next == state && ascii_step(state, at + 1) == Some(step) {
                    at += 1;
                }
                if step.tag != Tag::NO_MATCH {
                    tag = step.tag;
                    end = at;
                }
                match step.next {
                    StateId::DEAD => return Ok(Match { tag, end, reach: at }),
                    StateId::UNKNOWN => break,
                    next => state = next,
                }
                at += 1;
            }

            // One general step takes any character, and builds the transition if it is new.
            if at == units.end() && !self.input.is_complete {
                return Err(Halt::NeedsMoreText);
            }
            let (class, width) = self.class_at(at);
            let step = dfa.next(self.rules, state, class);
            count_work(throttle, 1 + at - fast_start + dfa.take_work())?;
            if step.tag != Tag::NO_MATCH {
                tag = step.tag;
                end = at;
            }
            if step.next == StateId::DEAD {
                return Ok(Match { tag, end, reach: at });
            }
            state = step.next;
            at += width;
        }
    }

    /// Runs the DFA again up to `end`, where its match ended, and keeps the failed threads that it has
    /// there. With `includes_live` the token's live threads join them, since they matched no further.
    fn collect_failed(
        &self,
        matcher: &mut ExactMatcher,
        tag_limit: Tag,
        end: usize,
        includes_live: bool,
        throttle: &mut Throttle,
    ) -> Result<(), Halt> {
        let mut state = self.start_state(matcher, tag_limit);
        let ExactMatcher { dfa, failed, .. } = matcher;
        let mut at = self.at;
        while at < end {
            let (class, width) = self.class_at(at);
            state = dfa.next(self.rules, state, class).next;
            count_work(throttle, 1 + dfa.take_work())?;
            at += width;
        }
        dfa.collect_failed(self.rules, state, self.class_at(end).0, includes_live, failed);
        count_work(throttle, dfa.take_work())
    }

    /// Moves the failed threads over the text in `range`.
    fn advance_failed(
        &self,
        matcher: &mut ExactMatcher,
        range: Range<usize>,
        throttle: &mut Throttle,
    ) -> Result<(), Halt> {
        let alphabet = &self.rules.alphabet;
        let mut at = range.start;
        while at < range.end && matcher.has_failed_threads() {
            let context = alphabet.context(self.input.class_before(alphabet, at));
            let (class, width) = self.class_at(at);
            matcher.dfa.advance_failed(self.rules, context, class, &mut matcher.failed);
            count_work(throttle, matcher.dfa.take_work())?;
            at += width;
        }
        Ok(())
    }
}
