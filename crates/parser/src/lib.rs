//! A parser generator for the grammars of Lark, yacc and yecc, by LALR(1) or Earley's algorithm.
//!
//! A [`Parser`] is built from a grammar at run time. It gives a [`Tree`], or computes a value with
//! [`Parser::evaluate`], or reports each step with [`Parser::events`]. [`to_rust`] writes the same
//! parser as Rust code.
//!
//! ```
//! use lexloom_parser::Parser;
//!
//! let parser = Parser::new(r#"
//!     ?start: NUMBER | start "+" NUMBER -> add
//!     %import common.NUMBER
//! "#)?;
//! assert_eq!(parser.parse("1+2")?.root().to_string(), r#"(add "1" "2")"#);
//! # Ok::<(), lexloom_parser::Error>(())
//! ```

// The stages, each of which a later one builds on:
// - `tokens` finds tokens, given a set of terminals. It knows no parsing algorithm.
// - `tree` shapes values, given a production and its children. It knows none either.
// - `lalr` turns a grammar into tables, and `run` steps through those.
// - `earley` finds all derivations for any grammar, and chooses one.
// - `parser` joins all these, and `direct` writes the tables out as code.
mod direct;
mod earley;
mod error;
mod lalr;
mod parser;
mod pictures;
mod report;
mod run;
mod tokens;
mod tree;
#[doc(hidden)]
pub mod unstable;

pub use direct::{generate, to_rust};
pub use error::ParseError;
pub use lalr::{Action, Conflict, ConflictCounts, Explainer, Fallback, Item, StateId, Tables};
pub use lexloom_core::{Control, Error, ErrorKind, Result};
pub use lexloom_grammar::{
    Associativity, Conventions, Defaults, Grammar, Language, Part, Precedence, Production, Rule,
    Source, Span, Spelling, Symbol, Syntax, Terminal,
};
pub use lexloom_grammar::{Files, Import, Importer, LarkOptions};
pub use lexloom_grammar::{ProductionId, RuleId, TerminalId};
pub use lexloom_lexer::Lexer;
pub use parser::{Algorithm, Ambiguity, Builder, Node, Parser, Reading, Tree};
pub use report::Report;
pub use run::Event;
pub use tokens::{Indentation, Token};
pub use tree::{Piece, Step};
