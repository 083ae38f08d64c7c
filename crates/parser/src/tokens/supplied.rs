//! Tokens that were found before the parse began, by a lexer or by the caller.

use super::{Stop, Token, TokenSource};
use crate::Grammar;
use lexloom_core::{Error, cancel};

/// The number of tokens between two checks for cancellation.
const CANCEL_PERIOD: usize = 1 << 16;

/// The tokens for a parse.
#[derive(Clone, Copy, Debug)]
pub struct Supplied<'a> {
    /// The tokens, without one for the end of the input.
    pub tokens: &'a [Token],
    /// The error at which the lexer stopped, if it did not reach the end. The parser returns it
    /// only if it gets that far, so that an earlier syntax error comes first.
    pub lex_error: Option<&'a Error>,
}

impl Supplied<'_> {
    /// Hands the tokens out one by one, and then the end of the input at the offset `end`.
    pub(crate) fn source<Context>(self, end: usize) -> impl TokenSource<Context, Error = Stop> {
        SuppliedSource { supplied: self, taken: 0, end }
    }
}

struct SuppliedSource<'a> {
    supplied: Supplied<'a>,
    taken: usize,
    end: usize,
}

impl<Context> TokenSource<Context> for SuppliedSource<'_> {
    type Error = Stop;

    #[inline(always)]
    fn next(&mut self, _: Context) -> Result<Token, Stop> {
        self.taken += 1;
        if self.taken.is_multiple_of(CANCEL_PERIOD) {
            cancel::check().map_err(Stop::Failed)?;
        }
        if let Some(&token) = self.supplied.tokens.get(self.taken - 1) {
            return Ok(token);
        }
        match self.supplied.lex_error {
            Some(error) => Err(Stop::Failed(error.clone())),
            None => Ok(Token { terminal: Grammar::END, start: self.end, end: self.end }),
        }
    }
}
