//! yacc's way of going on after an error.

use super::machine::endless;
use super::{Events, Fed, Machine};
use crate::TerminalId;
use crate::{Grammar, Stop, Token, TokenSource};
use lexloom_core::memory;

/// The tokens that must be shifted after an error before another is reported.
const QUIET: u32 = 3;
/// A grammar that names the end of the input can shift it for ever.
const MOST_ENDS: u32 = 1 << 16;

/// A syntax error that a parse has met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The token that could not be taken.
    pub token: Token,
    /// The terminals that could have come there.
    pub expected: Vec<TerminalId>,
}

impl<M: Copy + Default> Machine<'_, M> {
    /// Like [`Self::run`], but at an error it drops symbols until the terminal `error` can be
    /// shifted, and then tokens until one can follow. Errors that yacc reports go to `mistakes`.
    #[inline]
    pub fn run_recovering<E: Events<Mark = M, Error = Stop>>(
        &mut self,
        mut tokens: impl TokenSource<Error = Stop>,
        events: &mut E,
        error: Option<TerminalId>,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<(), Stop> {
        let (mut token, mut last_end) = (tokens.next(self.state())?, 0);
        let (mut quiet, mut ends) = (0u32, 0);
        loop {
            match self.feed(token, events) {
                Ok(Fed::Accepted) => return Ok(()),
                Ok(Fed::Shifted) => {
                    ends += u32::from(token.terminal == Grammar::END);
                    if ends > MOST_ENDS {
                        return Err(endless());
                    }
                    (quiet, last_end) = (quiet.saturating_sub(1), token.end);
                    token = tokens.next(self.state())?;
                    continue;
                }
                Err(Stop::Unexpected(_)) => {}
                Err(stop) => return Err(stop),
            }
            if quiet == 0 {
                // Looking through a deep stack at every error would take quadratic time.
                let is_listed = mistakes.len() < 100 || self.states().len() <= 1000;
                let expected = if is_listed { self.expected() } else { Vec::new() };
                memory::push(mistakes, Mistake { token, expected });
            }
            self.fall_back(token, events)?;
            let is_dropped = std::mem::replace(&mut quiet, QUIET) == QUIET;
            last_end = if is_dropped { token.end } else { last_end };
            let stand_in =
                error.map(|terminal| Token { terminal, start: token.start, end: last_end });
            match stand_in.filter(|_| !is_dropped || token.terminal != Grammar::END) {
                Some(stand_in) if self.shift_error(stand_in, events)? => {}
                _ => return Err(Stop::Unexpected(token)),
            }
            if is_dropped {
                token = tokens.next(self.state())?;
            }
        }
    }
}
