//! The data structures that Lexloom's engines share.
//!
//! | item | what it is |
//! |---|---|
//! | [`Batch`] | many strings in one buffer |
//! | [`word_table`] | a string interner that looks words up in batches |
//! | [`trie`] | a double-array trie over characters |
//! | [`hash`] | hashing and comparing short keys |
//! | [`sort`] | radix sorts for strings and ranges |
//!
//! ```
//! use lexloom_tables::Batch;
//! use lexloom_tables::word_table::WordTable;
//!
//! let words = Batch::from_iter(["to", "be", "or", "not", "to", "be"]);
//! assert_eq!(WordTable::default().number_all(&words), [0, 1, 2, 3, 0, 1]);
//! ```
//!
//! Buffers here grow through `lexloom_core::memory`, which unwinds instead of aborting when memory
//! runs out. [`catch_out_of_memory`] turns that into an error.

mod batch;
pub mod hash;
pub mod sort;
pub mod trie;
pub mod word_table;

pub use batch::{Batch, Span, append_span};
pub use lexloom_core::memory::catch_out_of_memory;
pub use lexloom_core::{Error, Result, Text};
