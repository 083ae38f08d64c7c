//! Finds the tokens that a parser takes. Nothing here knows a parsing algorithm.
//!
//! Tokens come from the grammar's own patterns (`matcher`, `matching`, `keywords`), or else from a
//! lexer or from the caller (`vocabulary`, `supplied`). The `indenter` adds tokens for indentation.

mod indenter;
mod keywords;
mod matcher;
mod matching;
mod patterns;
mod set;
mod supplied;
mod vocabulary;

pub use indenter::{Indentation, Indented, Indenter};
pub use matcher::{MatchOptions, SetId, TerminalMatcher};
pub use matching::MatchState;
pub(crate) use patterns::{compile, parse_pattern, pattern_of};
pub use set::TerminalSet;
pub use supplied::Supplied;
pub(crate) use vocabulary::Vocabulary;

use crate::TerminalId;
use lexloom_core::Error;

/// An occurrence of a terminal in a text.
///
/// ```
/// use lexloom_parser::{Parser, Token};
///
/// let parser = Parser::new("start: NUMBER\n%declare NUMBER")?;
/// let token = Token { terminal: parser.terminal("NUMBER"), start: 0, end: 2 };
/// assert_eq!(parser.parse_tokens("42", &[token])?.root().to_string(), r#"(start "42")"#);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Token {
    /// Its terminal.
    pub terminal: TerminalId,
    /// The offset at which it starts.
    pub start: usize,
    /// The offset just after its end.
    pub end: usize,
}

/// Why a parse cannot go on.
#[derive(Debug)]
pub enum Stop {
    /// None of the allowed terminals matches at this offset.
    NoMatch(usize),
    /// The parser has no action for this token.
    Unexpected(Token),
    /// A line is indented less than the one before it, but not as any enclosing block is.
    Dedent {
        /// The line's indentation.
        token: Token,
        /// The width of that indentation.
        found: usize,
        /// The width of the nearest enclosing block that is indented less.
        expected: usize,
    },
    /// A newline token holds no line break.
    NoLineBreak(Token),
    /// A bracket is closed that was never opened.
    UnmatchedBracket(Token),
    /// Something other than the syntax is wrong, or the parse was cancelled.
    Failed(Error),
}

/// Supplies tokens, and after the last one [`Grammar::END`](crate::Grammar::END) for ever.
///
/// `Context` is whatever the parser uses to say which terminals it can accept next.
pub trait TokenSource<Context> {
    /// Why there may be no token.
    type Error: From<Stop>;

    /// The next token.
    fn next(&mut self, context: Context) -> Result<Token, Self::Error>;
}
