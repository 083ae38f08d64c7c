//! A module for each subcommand. Each has a struct of its arguments, with a method `run`.
//!
//! The doc comments on those structs and their fields are the text of `--help`.

pub mod check;
pub mod count;
pub mod decode;
pub mod dict;
pub mod emit;
pub mod encode;
pub mod lex;
pub mod parse;
pub mod sort;
