//! One match at a time, for a caller that chooses the mode anew for each, as a parser does.

use super::exact::Exact;
use super::{Fault, Halt, Meter, View};
use crate::{Automaton, UNMATCHED};
use lexloom_core::Text;

/// The scratch space for matches of one [`Automaton`]. It keeps the states that it has built.
#[derive(Default)]
pub struct Matcher {
    exact: Exact,
    /// Where the last match ended. What was learnt there holds for a match that starts there.
    end: usize,
    work: usize,
}

impl Matcher {
    /// Must be called before matching in another text.
    pub fn reset(&mut self) {
        self.exact.reset();
    }

    /// The tag and the end of the match of `mode` that starts at `at`, which is inside `text`.
    #[inline]
    pub fn match_at(
        &mut self,
        automaton: &Automaton,
        text: Text,
        mode: u32,
        at: usize,
    ) -> Result<Option<(u32, usize)>, Fault> {
        if at != self.end {
            self.exact.forget_doomed();
        }
        let view = View::new(automaton, text.into());
        let mut meter = Meter { caller: &mut (), work: self.work };
        let found = self.exact.find(automaton, &view, mode, at, &mut meter);
        match found.and_then(|found| meter.charge(16 + found.reach - at).map(|()| found)) {
            Ok(found) => {
                (self.end, self.work) = (found.end, meter.work);
                Ok((found.tag != UNMATCHED).then_some((found.tag, found.end)))
            }
            Err(Halt::Failed(fault)) => Err(fault),
            Err(Halt::Starved) => unreachable!("the text is complete"),
        }
    }
}
