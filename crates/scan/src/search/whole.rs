//! Whether a whole text matches one pattern, for searching among many sorted texts.

use super::exact::ExactMatcher;
use super::hooks::THROTTLE;
use crate::automaton::{CompiledRules, ModeId, Rules, Tuning};
use crate::kernel::StableInput;
use crate::syntax::{Pattern, PatternError, Tag};
use lexloom_core::{Result, Text};

/// Whether a text matches a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// The whole text matches.
    Whole,
    /// The text does not match, and neither does any other that shares this many units at its start.
    NoneWithPrefix(usize),
    /// The text does not match.
    No,
}

/// One pattern, with the scratch space to match it against whole texts.
///
/// ```
/// use lexloom_scan::{Fit, WholeMatcher};
///
/// let mut matcher = WholeMatcher::new("colou?r").unwrap();
/// assert_eq!(matcher.fit("color".into())?, Fit::Whole);
/// assert_eq!(matcher.fit("colo".into())?, Fit::No);
/// assert_eq!(matcher.fit("coral".into())?, Fit::NoneWithPrefix(3));
/// # Ok::<(), lexloom_scan::Error>(())
/// ```
pub struct WholeMatcher {
    rules: CompiledRules,
    exact: ExactMatcher,
}

impl WholeMatcher {
    /// Reads a pattern in Lexloom's own dialect. It may match the empty string.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        let rules = Rules::of_one(Pattern::parse_whole(source)?);
        let rules = CompiledRules::new(rules, Tuning::default())
            .map_err(|error| PatternError { message: error.to_string(), span: 0..source.len() })?;
        Ok(Self { rules, exact: ExactMatcher::default() })
    }

    /// Matches the pattern against all of `text`.
    pub fn fit(&mut self, text: Text) -> Result<Fit> {
        let input = StableInput::new(&self.rules.alphabet, text.into());
        let mut throttle = THROTTLE;
        self.exact.reset();
        let found = match self.exact.find(&self.rules, &input, ModeId::INITIAL, 0, &mut throttle) {
            Ok(found) => found,
            Err(halt) => return Err(halt.into_fault().into_error(|_| "the pattern".into())),
        };
        if found.tag != Tag::UNMATCHED {
            return Ok(Fit::Whole);
        }
        // The DFA died on the character at `reach`. The backtracker does not say how far it read.
        if found.reach < text.len() && !self.rules.nfa.backtracks() {
            return Ok(Fit::NoneWithPrefix(found.reach + text.char_at(found.reach).1));
        }
        Ok(Fit::No)
    }
}
