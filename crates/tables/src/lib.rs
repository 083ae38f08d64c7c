//! The data structures that Lexloom's parts share: the word table, the trie, hashing and sorting.

mod batch;
pub mod hash;
pub mod sort;
pub mod trie;
pub mod words;

pub use batch::{Batch, append_span};
