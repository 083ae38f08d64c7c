//! Context-free grammars. `lark`, `yacc` and `yecc` each read their language into a [`Grammar`].

mod grammar;
mod lark;
#[doc(hidden)]
pub mod unstable;
mod yacc;
mod yecc;

pub use grammar::{
    Associativity, Conventions, Defaults, Grammar, Language, Part, Production, Rule, Shortest,
    Source, Sources, Span, Spelling, Symbol, Syntax, Terminal, grammar_error,
};
pub use grammar::{ProductionId, RuleId, TerminalId};
pub use lark::{Files, Import, Importer, LarkOptions};
