//! yacc's error recovery.

use super::machine::endless_loop;
use super::{Fed, Listener, Machine};
use crate::tokens::{Stop, TokenSource};
use crate::{Grammar, ParseError, StateId, Token};
use lexloom_core::memory;

/// After an error, this many tokens must be shifted before another error is reported.
const QUIET_TOKENS: u32 = 3;
/// A grammar that names the end of the input could shift it for ever.
const MAX_END_SHIFTS: u32 = 1 << 16;
/// Listing the expected terminals may walk the whole stack, which at every error would take
/// quadratic time. So after this many errors it is done only up to the depth below.
const FULLY_LISTED_ERRORS: usize = 100;
const MAX_LISTED_DEPTH: usize = 1000;

impl<M: Copy + Default> Machine<'_, M> {
    /// Like [`Self::run`], but recovers from errors as yacc does. It pops symbols until the `error`
    /// terminal can be shifted, and then skips tokens until one can follow that. The errors that
    /// yacc would report are added to `errors`.
    #[inline]
    pub(crate) fn run_recovering<L: Listener<Mark = M, Error = Stop>>(
        &mut self,
        mut tokens: impl TokenSource<StateId, Error = Stop>,
        listener: &mut L,
        errors: &mut Vec<ParseError>,
    ) -> Result<(), Stop> {
        let mut token = tokens.next(self.state())?;
        // The end of the last token that was shifted or skipped.
        let mut last_end = 0;
        let mut quiet_tokens_left = 0u32;
        let mut end_shifts = 0;
        loop {
            match self.feed(token, listener) {
                Ok(Fed::Accepted) => return Ok(()),
                Ok(Fed::Shifted) => {
                    end_shifts += u32::from(token.terminal == Grammar::END);
                    if end_shifts > MAX_END_SHIFTS {
                        return Err(endless_loop());
                    }
                    quiet_tokens_left = quiet_tokens_left.saturating_sub(1);
                    last_end = token.end;
                    token = tokens.next(self.state())?;
                    continue;
                }
                Err(Stop::Unexpected(_)) => {}
                Err(stop) => return Err(stop),
            }
            if quiet_tokens_left == 0 {
                let is_listed =
                    errors.len() < FULLY_LISTED_ERRORS || self.states().len() <= MAX_LISTED_DEPTH;
                let expected = if is_listed { self.expected() } else { Vec::new() };
                memory::push(errors, ParseError::at_token(token, expected));
            }
            self.reduce_by_default(token, listener)?;

            // If nothing was shifted since the last error, this token cannot follow `error`.
            let skips_token = quiet_tokens_left == QUIET_TOKENS;
            quiet_tokens_left = QUIET_TOKENS;
            if skips_token {
                if token.terminal == Grammar::END {
                    return Err(Stop::Unexpected(token));
                }
                last_end = token.end;
            }
            let Some(terminal) = self.program.error else { return Err(Stop::Unexpected(token)) };
            if !self.shift_error(Token { terminal, start: token.start, end: last_end }, listener)? {
                return Err(Stop::Unexpected(token));
            }
            if skips_token {
                token = tokens.next(self.state())?;
            }
        }
    }
}
