//! Structures that are derived from the keys, and make searches in texts faster.
//!
//! Neither is built until searches have taken about as long as building it will, so a lexicon that
//! is never matched against a text pays nothing for them. No result depends on whether they exist.

mod key_trie;
mod prefix_filter;

pub use key_trie::{LazyKeyTrie, Scratch as TrieScratch};
pub use prefix_filter::{PrefixFilter, PrefixFilters};
