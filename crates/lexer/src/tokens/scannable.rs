//! The types of text that can be scanned.

use lexloom_core::Text;
use std::ops::Range;

/// A text that a lexer can scan: a `str` or bytes, borrowed or owned.
///
/// Bytes are read as UTF-8, and each byte that is not UTF-8 counts as one character.
///
/// ```
/// let lexer = lexloom_lexer::Lexer::preset("words")?;
/// assert_eq!(lexer.scan("one")?.get(0).unwrap().text(), "one");
/// assert_eq!(lexer.scan(b"one")?.get(0).unwrap().text(), b"one");
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub trait Scannable {
    /// The type of a token's text.
    type Slice: ?Sized;
    /// Whether a slice must hold whole characters.
    const IS_TEXT: bool = false;
    /// Returns the whole text.
    fn as_text(&self) -> Text<'_>;
    /// Returns a part of the text.
    fn slice(&self, range: Range<usize>) -> &Self::Slice;
}

macro_rules! impl_scannable {
    ($type:ty, slice: $slice:ty, is_text: $is_text:literal $(, const $len:ident)?) => {
        impl$(<const $len: usize>)? Scannable for $type {
            type Slice = $slice;
            const IS_TEXT: bool = $is_text;

            fn as_text(&self) -> Text<'_> {
                Text::Utf8(self.as_ref())
            }

            fn slice(&self, range: Range<usize>) -> &$slice {
                &self[range]
            }
        }
    };
}

impl_scannable!(str, slice: str, is_text: true);
impl_scannable!(String, slice: str, is_text: true);
impl_scannable!([u8], slice: [u8], is_text: false);
impl_scannable!(Vec<u8>, slice: [u8], is_text: false);
impl_scannable!([u8; N], slice: [u8], is_text: false, const N);
