//! What only Lexloom's other crates and its bindings need. It may change in any release.

pub use crate::boundaries::Boundaries;
pub use crate::query::{CursorState, FindOptions, Matcher, TokenMatch, draw_trie, find_keys};
pub use crate::storage::{has_magic as is_saved_lexicon, prefix_end};

use crate::{KeyType, Lexicon, Result};

/// Fails if `lexicon` holds the other type of key.
#[inline]
pub fn check_key_type(lexicon: &Lexicon, key_type: KeyType) -> Result<()> {
    lexicon.check_key_type(key_type)
}

/// A number that changes whenever a key is added or removed, but not when only a value changes.
#[inline]
pub fn key_changes(lexicon: &Lexicon) -> u64 {
    lexicon.key_changes
}

/// A length in bytes that no key exceeds. Removing the longest key does not lower it.
#[inline]
pub fn key_len_bound(lexicon: &Lexicon) -> Result<usize> {
    Ok(lexicon.store()?.key_len_bound)
}

/// Looks up `key(0)` to `key(len - 1)`, and calls `on_found` with the index and the value of each
/// key that is present.
#[inline]
pub fn get_each<'k>(
    lexicon: &Lexicon,
    len: usize,
    key: impl Fn(usize) -> &'k [u8],
    on_found: impl FnMut(usize, i64),
) -> Result<()> {
    lexicon.get_each(len, key, on_found)
}
