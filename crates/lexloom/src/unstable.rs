//! **Unstable.** What the command line and the Python binding need beyond the users' API.
//!
//! Anything here may change in any release.

pub use lexloom_core as core;
#[cfg(feature = "corpus")]
pub use lexloom_corpus::unstable as corpus;
pub use lexloom_emit as emit;
pub use lexloom_grammar::unstable as grammar;
pub use lexloom_lexer::unstable as lexer;
pub use lexloom_lexicon::unstable as lexicon;
pub use lexloom_parser::unstable as parser;
pub use lexloom_scan as scan;
pub use lexloom_subword::unstable as subword;
pub use lexloom_tables as tables;
pub use lexloom_vectorize::unstable as vectorize;
