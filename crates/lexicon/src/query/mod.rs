//! The queries that go beyond exact keys and ranges. None of them changes the entries.

mod cursor;
mod edit_distance;
mod find;
mod fuzzy;
mod matcher;
mod picture;
mod prefix;
mod regex;

pub use cursor::{CursorState, PrefixCursor};
pub use find::{FindOptions, find_keys};
pub use fuzzy::{Fuzzy, FuzzyMatch};
pub use matcher::{Matcher, TokenMatch};
pub use picture::draw_trie;

use crate::key::KeyType;
use crate::lexicon::Lexicon;

impl Lexicon {
    /// The first character of `bytes`, and its length. If the keys are bytes, that is one byte.
    #[inline]
    fn first_char(&self, bytes: &[u8]) -> (u32, usize) {
        match self.key_type() {
            Some(KeyType::Bytes) => (bytes[0].into(), 1),
            _ => lexloom_core::text::first_char(bytes),
        }
    }

    /// Each character of `bytes`, with its length.
    fn chars(&self, mut bytes: &[u8]) -> impl Iterator<Item = (u32, usize)> {
        std::iter::from_fn(move || {
            if bytes.is_empty() {
                return None;
            }
            let (c, width) = self.first_char(bytes);
            bytes = &bytes[width..];
            Some((c, width))
        })
    }
}
