//! The classes of characters that pre-tokenizers split at, as `tokenizers` has them.

use lexloom_scan::CharSet;
use std::sync::LazyLock;
use unicode_categories::UnicodeCategories;

pub static WHITESPACE: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\s"));

/// The punctuation of Unicode 8, and ASCII's symbols. Testing every character would take longer
/// than loading a tokenizer. So the candidates are the punctuation of current Unicode, and the two
/// characters that have left that category since.
pub static PUNCTUATION: LazyLock<CharSet> = LazyLock::new(|| {
    let candidates = CharSet::known(r"[\p{P}[:punct:]\x{166D}\x{111C9}]");
    let chars =
        candidates.ranges().iter().flat_map(|&(low, high)| low..=high).filter_map(char::from_u32);
    CharSet::of(chars.filter(|c| c.is_ascii() || c.is_punctuation()).map(u32::from))
});

/// The numbers of Unicode 17: those that `regex-syntax` knows, and those added since.
pub static NUMERIC: LazyLock<CharSet> =
    LazyLock::new(|| CharSet::known(r"[\p{N}\x{11DE0}-\x{11DE9}\x{16FF4}-\x{16FF6}]"));
