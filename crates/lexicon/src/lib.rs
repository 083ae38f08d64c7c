//! A mutable, ordered dictionary from strings to integers, with the lookup speed of a hash table.
//!
//! A [`Lexicon`] also answers prefix, range, fuzzy and regular-expression queries, finds its keys
//! in a text, and opens from a file without reading all of it.
//!
//! ```
//! use lexloom_lexicon::Lexicon;
//!
//! let mut animals = Lexicon::from_iter([("camel", 6), ("cat", 3)]);
//! animals.insert("dog", 9)?;
//! assert_eq!(animals.get("cat")?, Some(3));
//! assert_eq!(animals.with_prefix("ca").count(), 2);
//! assert_eq!(animals.fuzzy("dig", 1)?, [(b"dog".to_vec(), 9, 1)]);
//! assert_eq!(animals.find_all("a cat and a dog", true)?, [(2, 5, 3), (12, 15, 9)]);
//! # Ok::<(), lexloom_lexicon::Error>(())
//! ```
//!
//! Each entry is stored once, in a leaf of a B+ tree, which gives the order. A hash index beside
//! the tree points straight at each entry, so an exact lookup does not descend the tree.
//!
//! On WebAssembly, `Lexicon::open` and `Lexicon::save` do not exist. Use [`Lexicon::from_bytes`]
//! and [`Lexicon::to_bytes`] there.

#![forbid(unsafe_code)]

// The layers, from the bottom: `key` and `boundaries`; `storage`; `cache`; `lexicon`; and then
// `query`, `iter` and `disk`, which add methods to `Lexicon`.
mod boundaries;
mod cache;
#[cfg(not(target_family = "wasm"))]
mod disk;
mod iter;
mod key;
mod lexicon;
mod query;
mod storage;
#[doc(hidden)]
pub mod unstable;

pub use iter::IntoIter;
pub use key::{AsKey, Entry, Found, Key, KeyType};
pub use lexicon::Lexicon;
pub use lexloom_core::{Control, Error, ErrorKind, Result};
pub use query::{Fuzzy, FuzzyMatch, PrefixCursor};
pub use storage::Entries;
