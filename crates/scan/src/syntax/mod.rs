//! The first stage: the text of a pattern → a [`Node`] tree.
//!
//! `parser` and `groups` read the structure that all dialects share. They leave classes, escapes
//! and anchors to `native` (Lexloom's own dialect), `python` (Python's `re`) and `regex_module`
//! (Python's `regex` package). Oniguruma's dialect has no parser: `oniguruma` translates it into
//! the text of a native pattern. Last, `lower` simplifies the tree for the automaton.

mod alternation;
mod ambiguity;
mod calls;
mod charset;
mod cursor;
mod error;
mod findall;
mod flags;
mod groups;
mod lower;
mod native;
mod node;
mod oniguruma;
mod parser;
mod pattern;
mod python;
mod python_chars;
mod references;
mod regex_module;
mod tag;
mod terminal;
mod unicode;

pub use alternation::{Alternation, GroupError};
pub use charset::CharSet;
pub(crate) use charset::{EDGE, FINAL_NEWLINE, LAST_CHAR, NEWLINE};
pub use cursor::SourceCursor;
pub use error::PatternError;
pub use flags::Flags;
pub(crate) use node::{Case, Node};
pub use oniguruma::{Oniguruma, SearchPattern};
pub use parser::Definitions;
pub use pattern::Pattern;
pub use python_chars::{CharLookup, CharQuery, PythonChars};
pub(crate) use references::expand_backreference;
pub(crate) use tag::Tag;
pub use tag::UNMATCHED;
pub use unicode::{decimal_digit, is_word_char};
