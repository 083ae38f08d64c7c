//! Searching as Oniguruma does, for the patterns that a scan cannot take: those that can match the
//! empty string, or that use `\G`.

use super::{Automaton, Fault, Matcher};
use crate::automaton::{Effect, Policy, Rules, TooLarge, Unmatched};
use crate::syntax::SearchPattern;
use lexloom_core::Text;
use std::ops::Range;

/// The mode, and the tag, for the position at which a search starts.
const AT_START: u32 = 0;
/// The mode, and the tag, for each later position.
const LATER: u32 = 1;

/// A compiled [`SearchPattern`]. It tries one position after another, so it is slower than a scan.
#[derive(Debug)]
pub struct Searcher(Automaton);

impl Searcher {
    /// Compiles `pattern`.
    pub fn new(pattern: SearchPattern) -> Result<Self, TooLarge> {
        let rules = Rules {
            patterns: vec![pattern.at_start.with_tag(AT_START), pattern.later.with_tag(LATER)],
            modes: vec![vec![0], vec![1]],
            effects: vec![Effect::default(); 2],
            policy: Policy::First,
            unmatched: Unmatched::Skip,
        };
        Ok(Self(Automaton::new(rules)?.limiting_each_match()))
    }

    /// Calls `visit` with each match in `text`, in order. An empty match does not count where the
    /// match before it ended. `matcher` must not have been used with another searcher.
    pub fn find_all(
        &self,
        text: Text,
        matcher: &mut Matcher,
        mut visit: impl FnMut(Range<usize>),
    ) -> Result<(), Fault> {
        let mut start = 0;
        let mut last_end = None;
        while let Some(found) = self.find(text, start, matcher)? {
            if !found.is_empty() || last_end != Some(found.end) {
                start = found.end;
                last_end = Some(found.end);
                visit(found);
            } else if start < text.len() {
                start += text.char_at(start).1;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// The first match at or after `start`.
    fn find(
        &self,
        text: Text,
        start: usize,
        matcher: &mut Matcher,
    ) -> Result<Option<Range<usize>>, Fault> {
        let mut at = start;
        loop {
            let mode = if at == start { AT_START } else { LATER };
            matcher.reset();
            if let Some((_, end)) = matcher.match_at(&self.0, text, mode, at)? {
                return Ok(Some(at..end));
            }
            if at == text.len() {
                return Ok(None);
            }
            at += text.char_at(at).1;
        }
    }
}
