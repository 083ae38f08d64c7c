//! A grammar's terminals → the tokens that a parser takes, by Lark's rules.

mod indenter;
mod keywords;
mod matcher;
mod matching;
mod supplied;

pub use indenter::{Indentation, Indented, Indenter};
pub use matcher::{ScanOptions, Scanner};
pub use matching::Reading;
pub use supplied::Supplied;
pub(crate) use supplied::{Supply, Vocabulary};

use crate::{StateId, TerminalId};
use lexloom_core::Error;

/// A terminal, and where it stands in the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Token {
    /// An index into [`Grammar::terminals`](crate::Grammar::terminals).
    pub terminal: TerminalId,
    /// Its first unit.
    pub start: usize,
    /// The unit after its last.
    pub end: usize,
}

/// Why a parse cannot go on.
#[derive(Debug)]
pub enum Stop {
    /// None of the terminals that are allowed matches at this place.
    NoMatch(usize),
    /// The parser has no action for this token.
    Unexpected(Token),
    /// A line is indented this far, which is less than before and more than the next level out.
    Dedent {
        /// The indentation.
        token: Token,
        /// Its width.
        found: usize,
        /// The width of the next level out.
        expected: usize,
    },
    /// A newline token holds no line break.
    NoLineBreak(Token),
    /// A bracket is closed that was never opened.
    NothingOpen(Token),
    /// Anything else.
    Failed(Error),
}

/// Supplies tokens, and at last [`Grammar::END`](crate::Grammar::END) for ever.
pub trait TokenSource {
    /// Why there may be no token.
    type Error: From<Stop>;

    /// The next token for a parser in `state`.
    fn next(&mut self, state: StateId) -> Result<Token, Self::Error>;
}
