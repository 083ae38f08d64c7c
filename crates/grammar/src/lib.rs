//! Context-free grammars. `lark`, `yacc` and `yecc` each read their language into a [`Grammar`].

mod analysis;
mod conventions;
mod cursor;
mod grammar;
mod ids;
mod lark;
mod source;
mod spelling;
#[doc(hidden)]
pub mod unstable;
mod yacc;
mod yecc;

pub use analysis::Shortest;
pub use conventions::{Conventions, Defaults, Language};
pub use grammar::{Associativity, Grammar, Part, Production, Rule, Symbol, Terminal};
pub use ids::{ProductionId, RuleId, TerminalId};
pub use lark::{Files, Import, Importer, LarkOptions};
pub use source::{Source, Sources, Span, grammar_error};
pub use spelling::{Spelling, Syntax};
