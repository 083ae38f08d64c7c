//! Context-free grammars, and readers of the languages of Lark, yacc and yecc.
//!
//! A [`Grammar`] is a plain description: terminals, rules and productions in vectors, with no
//! repeats, optional parts or imports left. `lexloom-parser` compiles it into a parser.
//!
//! ```
//! use lexloom_grammar::{Grammar, Source};
//!
//! let yacc = "%token NUMBER  %%  sum: sum '+' NUMBER | NUMBER;";
//! let grammar = Grammar::from_yacc(Source::new(yacc), &[])?;
//! assert_eq!(grammar.rules[0].name, "sum");
//! assert_eq!(grammar.productions.len(), 2);
//! # Ok::<(), lexloom_grammar::Error>(())
//! ```

#![forbid(unsafe_code)]

mod analysis;
mod conventions;
mod cursor;
mod grammar;
mod ids;
mod lark;
mod production;
mod source;
mod spelling;
mod symbols;
#[doc(hidden)]
pub mod unstable;
mod yacc;
mod yecc;

pub use conventions::{Conventions, Defaults, Language};
pub use grammar::Grammar;
pub use ids::{ProductionId, RuleId, TerminalId};
pub use lark::{Files, Import, Importer, LarkOptions};
pub use lexloom_core::{Error, ErrorKind, Result};
pub use production::{Part, Production};
pub use source::{Source, Span};
pub use spelling::{Spelling, Syntax};
pub use symbols::{Associativity, Precedence, Rule, Symbol, Terminal};
