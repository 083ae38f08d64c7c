//! A live ordered dictionary that looks keys up at the speed of a hash table.
//!
//! Entries lie once, in the leaves of a B+ tree, which gives their order. A hash index beside it
//! points straight at each entry. `storage` keeps the two in step; `query` only reads them.

mod lexicon;
mod query;
mod storage;
#[doc(hidden)]
pub mod unstable;

pub use lexicon::{Key, KeyType, Lexicon};
pub use query::{Cursor, Ends, Entries, Found, Fuzzy, Matcher, Verdict};
