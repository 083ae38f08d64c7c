//! Grammars → LALR(1) tables → events, trees or values.
//!
//! `lark`, `yacc` and `yecc` read a [`Grammar`], `lalr` makes its [`Tables`], `tokens` finds the terminals that each
//! state allows, `run` steps through the tables and emits [`Events`], and `tree` shapes those.
//! `direct` writes the tables out as code.

mod direct;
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
pub use lalr::{Action, Conflict, ConflictCounts, Explainer, Fallback, Item, StateId, Tables};
pub use lexloom_grammar::{
    Associativity, Conventions, Defaults, Grammar, Language, Part, Precedence, Production, Rule,
    Source, Span, Spelling, Symbol, Syntax, Terminal,
};
pub use lexloom_grammar::{Files, Import, Importer, LarkOptions};
pub use lexloom_grammar::{ProductionId, RuleId, TerminalId};
pub use parser::{Builder, Failure, Parser};
pub use pictures::Picture;
pub use report::Report;
pub use run::{Event, Events, Fed, Frame, Machine, Mistake, Program};
pub use tokens::{
    Indentation, Indented, Indenter, Reading, ScanOptions, Scanner, Stop, Supplied, Token,
    TokenSource,
};
pub use tree::{Cell, Node, Nodes, Piece, Step, Tree};
