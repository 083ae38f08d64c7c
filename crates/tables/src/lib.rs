//! The data structures that Lexloom's parts share: the word table, the trie, hashing and sorting.

mod batch;
pub mod hash;
pub mod sort;
pub mod trie;
pub mod word_table;

pub use batch::{Batch, append_span};
#[doc(hidden)]
pub use word_table as words; // TEMPORARY
