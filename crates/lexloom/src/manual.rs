//! The manual, a chapter to a module. It covers Rust, Python and the command line.

// `manual` is a link to the repository's `docs`, so that the published crate holds the chapters.
// Their Rust examples run as tests.

#[doc = include_str!("../manual/lexer.md")]
pub mod lexer {}

#[doc = include_str!("../manual/machines.md")]
pub mod machines {}

#[doc = include_str!("../manual/hardware.md")]
pub mod hardware {}

#[doc = include_str!("../manual/pictures.md")]
pub mod pictures {}

#[doc = include_str!("../manual/lexicon.md")]
pub mod lexicon {}

#[doc = include_str!("../manual/parser.md")]
pub mod parser {}

#[doc = include_str!("../manual/earley.md")]
pub mod earley {}

#[doc = include_str!("../manual/lark.md")]
pub mod lark {}

#[doc = include_str!("../manual/yacc.md")]
pub mod yacc {}

#[doc = include_str!("../manual/tokenizers.md")]
pub mod tokenizers {}

#[doc = include_str!("../manual/vectorizers.md")]
pub mod vectorizers {}

#[cfg(feature = "corpus")]
#[doc = include_str!("../manual/scale.md")]
pub mod scale {}

#[doc = include_str!("../manual/limits.md")]
pub mod limits {}
