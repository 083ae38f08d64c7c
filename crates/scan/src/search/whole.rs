//! Whether a whole text matches one pattern, for searching among many texts.

use super::exact::Exact;
use super::{Halt, Meter, View};
use crate::{Automaton, Pattern, PatternError, Rules, UNMATCHED};
use lexloom_core::{Result, Text};

/// How a text fits a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// All of it matches.
    Whole,
    /// It does not, and nor does any text that starts with the same so many units.
    NoneWithPrefix(usize),
    /// It does not.
    No,
}

/// One pattern, with the scratch space to match it.
pub struct WholeMatcher {
    automaton: Automaton,
    exact: Exact,
}

impl WholeMatcher {
    /// Reads a pattern in Lexloom's own dialect. It may match the empty string.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        let automaton = Automaton::new(Rules::of_one(Pattern::parse_whole(source)?))
            .map_err(|error| PatternError { message: error.to_string(), span: 0..source.len() })?;
        Ok(Self { automaton, exact: Exact::default() })
    }

    /// How `text` fits.
    pub fn fit(&mut self, text: Text) -> Result<Fit> {
        let view = View::new(&self.automaton, text.into());
        self.exact.reset();
        match self.exact.find(&self.automaton, &view, 0, 0, &mut Meter::new(&mut ())) {
            Ok(found) if found.tag != UNMATCHED => Ok(Fit::Whole),
            Ok(found) if found.reach < text.len() && !self.automaton.nfa.backtracks() => {
                Ok(Fit::NoneWithPrefix(found.reach + text.char_at(found.reach).1))
            }
            Ok(_) => Ok(Fit::No),
            Err(Halt::Failed(fault)) => Err(fault.into_error(|_| "the pattern".into())),
            Err(Halt::Starved) => unreachable!("the text is complete"),
        }
    }
}
