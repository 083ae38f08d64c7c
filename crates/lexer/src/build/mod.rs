//! From a description to a compiled lexer.
//!
//! 1. A [`Spec`] is filled, by the caller or by `rule_file`, which also reads the `presets`.
//! 2. `patterns` parses its patterns. A [`Builder`] holds the result while its settings may change.
//! 3. `compile` checks the rules against each other, and makes the automaton.

mod builder;
mod compile;
mod file_map;
mod patterns;
mod presets;
mod rule_file;

pub use builder::{Builder, builder_with_chars};
pub use compile::state_names_lexer;
pub use presets::preset_rules;

use crate::lexer::Lexer;
use crate::spec::{Rule, Spec};
use lexloom_core::Result;
use std::path::Path;

/// These constructors fail with [`ErrorKind::Rule`](crate::ErrorKind::Rule) if a rule is wrong. The
/// error names the rule and points at the place.
impl Lexer {
    /// Compiles [`Rule`]s, or pairs of a name and a pattern.
    pub fn new(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Result<Self> {
        Builder::new(rules)?.build()
    }

    /// Starts a lexer with these rules, whose settings can then be changed.
    pub fn builder(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Result<Builder> {
        Builder::new(rules)
    }

    /// Compiles a description.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        Builder::from_spec(spec)?.build()
    }

    /// Compiles one pattern in Python's syntax, whose groups are the tokens.
    pub fn from_alternation(pattern: &str) -> Result<Self> {
        Builder::from_alternation(pattern)?.build()
    }

    /// Reads and compiles a rule file. It also fails if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Builder::from_file(path)?.build()
    }

    /// Compiles one of the built-in lexers: `words`, `json`, `c` or `xml`.
    pub fn preset(name: &str) -> Result<Self> {
        Builder::preset(name)?.build()
    }
}
