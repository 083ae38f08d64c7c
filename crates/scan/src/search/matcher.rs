//! One match at a time, for a caller that chooses the mode anew for each, as a parser does.

use super::Automaton;
use super::exact::ExactMatcher;
use super::fault::{Fault, Halt};
use super::hooks::{THROTTLE, WORK_PER_TOKEN, count_work};
use crate::automaton::ModeId;
use crate::kernel::StableInput;
use crate::syntax::Tag;
use lexloom_core::Text;
use lexloom_core::cancel::Throttle;

/// The scratch space for single matches. It keeps the states that it has built, so it must be used
/// with only one [`Automaton`].
///
/// ```
/// use lexloom_scan::{Automaton, Matcher};
///
/// let automaton = Automaton::from_static_pattern(r"\d+");
/// let mut matcher = Matcher::default();
/// assert_eq!(matcher.match_at(&automaton, "x = 42;".into(), 0, 4).unwrap(), Some((0, 6)));
/// assert_eq!(matcher.match_at(&automaton, "x = 42;".into(), 0, 6).unwrap(), None);
/// ```
pub struct Matcher {
    exact: ExactMatcher,
    /// Where the last match ended. Its failed threads are valid only for a match that starts there.
    last_end: usize,
    throttle: Throttle,
}

impl Default for Matcher {
    fn default() -> Self {
        Self { exact: ExactMatcher::default(), last_end: 0, throttle: THROTTLE }
    }
}

impl Matcher {
    /// Must be called before matching in another text.
    pub fn reset(&mut self) {
        self.exact.reset();
    }

    /// The tag and the end of the match in `mode` that starts at the position `at` of `text`.
    #[inline]
    pub fn match_at(
        &mut self,
        automaton: &Automaton,
        text: Text,
        mode: u32,
        at: usize,
    ) -> Result<Option<(u32, usize)>, Fault> {
        if at != self.last_end {
            self.exact.forget_failed_threads();
        }
        let (rules, throttle) = (&automaton.rules, &mut self.throttle);
        let input = StableInput::new(&rules.alphabet, text.into());
        let found = self.exact.find(rules, &input, ModeId(mode), at, throttle);
        let found = found.map_err(Halt::into_fault)?;
        count_work(throttle, WORK_PER_TOKEN + found.reach - at).map_err(Halt::into_fault)?;
        self.last_end = found.end;
        Ok((found.tag != Tag::UNMATCHED).then_some((found.tag.0, found.end)))
    }
}
