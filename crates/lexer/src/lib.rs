//! A lexer whose rules are given at run time.
//!
//! A [`Spec`] describes a lexer in plain data. It compiles to a [`Lexer`], which turns a text into
//! [`Tokens`]. A [`Builder`] fills a spec from rules, a rule file, a preset or one alternation.
//!
//! ```
//! use lexloom_lexer::{Action, Lexer, Rule, Value};
//!
//! let lexer = Lexer::new([
//!     Rule::new("number", r"\d+").action(Action::Integer),
//!     Rule::new("name", r"\w+"),
//!     Rule::new("space", r"\s+").skip(),
//! ])?;
//! let tokens = lexer.scan("width 80")?;
//! let names: Vec<_> = tokens.iter().map(|token| token.name()).collect();
//! assert_eq!(names, ["name", "number"]);
//! assert_eq!(tokens.get(1).unwrap().value()?, Value::Integer(80));
//! # Ok::<(), lexloom_lexer::Error>(())
//! ```
//!
//! A [`Machine`] gives the same tokens from a state table that is written by hand.

#![forbid(unsafe_code)]

mod action;
mod build;
mod keywords;
mod labels;
mod lexer;
mod machine;
mod modes;
mod pictures;
mod scan;
mod spec;
mod tokens;
#[doc(hidden)]
pub mod unstable;
mod verilog;

pub use action::{Action, Value};
pub use build::{Builder, preset_rules};
pub use keywords::{Keywords, KeywordsMut};
pub use lexer::Lexer;
pub use machine::{Classes, Machine};
pub use scan::Stream;
pub use spec::{Alternation, Definition, ERROR_KIND, Kind, ModeSwitch, Rule, Spec};
pub use tokens::{Columns, Iter, Scannable, Token, Tokens};

pub use lexloom_core::{Control, Error, ErrorKind, Place, Result, Text};
pub use lexloom_emit::verilog::Verilog;
pub use lexloom_lexicon::Lexicon;
pub use lexloom_scan::{Flags, MachineAction, MachineStep, Policy, Unmatched as OnError};
