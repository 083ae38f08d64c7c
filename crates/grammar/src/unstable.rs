//! **Unstable.** What the parser and the bindings need beyond the users' API.

pub use crate::analysis::Shortest;
pub use crate::source::{Sources, grammar_error};
