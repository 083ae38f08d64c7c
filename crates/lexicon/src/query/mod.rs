//! Everything that reads a lexicon by more than an exact key.

mod find;
mod fuzzy;
mod key_trie;
mod matcher;
mod ordered;
mod picture;
mod prefix_filter;

pub use find::Found;
pub use fuzzy::Fuzzy;
pub(crate) use key_trie::Inside;
pub use matcher::{Ends, Matcher, Verdict};
pub use ordered::{Cursor, Entries};
pub(crate) use prefix_filter::Prefixes;

use crate::{KeyType, Lexicon};

impl Lexicon {
    /// The first character of `bytes`, and its length, as this lexicon's keys count characters.
    #[inline]
    fn first_char(&self, bytes: &[u8]) -> (u32, usize) {
        match self.key_type() {
            Some(KeyType::Bytes) => (bytes[0].into(), 1),
            _ => lexloom_core::text::first_char(bytes),
        }
    }

    fn chars(&self, mut bytes: &[u8]) -> impl Iterator<Item = (u32, usize)> {
        std::iter::from_fn(move || {
            let (c, width) = (!bytes.is_empty()).then(|| self.first_char(bytes))?;
            bytes = &bytes[width..];
            Some((c, width))
        })
    }
}
