//! The details of a syntax error.

use crate::{TerminalId, Token};
use lexloom_core::Error;
use std::fmt;
use std::ops::Range;

/// What a parser found at a syntax error, and what it would have accepted there.
///
/// A parse that fails returns an [`Error`] with a message for people. If the cause is a syntax
/// error, that error's source is a `ParseError`, which [`ParseError::of`] retrieves.
///
/// ```
/// use lexloom_parser::{ParseError, Parser};
///
/// let parser = Parser::new("start: WORD NUMBER\n%import common (WORD, NUMBER)\n%ignore \" \"")?;
/// let error = parser.parse("one two").unwrap_err();
/// let details = ParseError::of(&error).unwrap();
/// assert_eq!(details.found(), Some(parser.terminal("WORD")));
/// assert_eq!(details.span(), 4..7);
/// assert_eq!(details.expected(), [parser.terminal("NUMBER")]);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub(crate) found: Option<TerminalId>,
    pub(crate) span: Range<usize>,
    pub(crate) expected: Vec<TerminalId>,
}

impl ParseError {
    pub(crate) fn at_token(token: Token, expected: Vec<TerminalId>) -> Self {
        Self { found: Some(token.terminal), span: token.start..token.end, expected }
    }

    /// The details of `error`, if it is a parser's syntax error.
    pub fn of(error: &Error) -> Option<&Self> {
        std::error::Error::source(error)?.downcast_ref()
    }

    /// The terminal of the token that the parser rejected, which is
    /// [`Grammar::END`](crate::Grammar::END) if the input ends too early. It is `None` if the text
    /// there is no token of the grammar, or if a line is wrongly indented.
    ///
    /// Its name is `parser.grammar().terminals[id].name`.
    pub fn found(&self) -> Option<TerminalId> {
        self.found
    }

    /// The offsets of the token, character or indentation that the parser rejected.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The terminals that the parser would have accepted instead.
    pub fn expected(&self) -> &[TerminalId] {
        &self.expected
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "syntax error at {:?}", self.span)
    }
}

impl std::error::Error for ParseError {}
