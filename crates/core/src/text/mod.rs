//! Borrowed text, in UTF-8 or in one of the three widths that Python keeps strings in.
//!
//! Characters are `u32` code points, because Python strings may hold lone surrogates. A byte that
//! is not part of valid UTF-8 reads as one character of its own, U+DC00 plus the byte, as under
//! Python's `surrogateescape`.

mod encode;
mod transcode;
mod units;

pub use encode::{first_char, push_char, utf8};
pub use units::{Fixed, Units, Utf8, escaped_byte};

use crate::memory::{self};
use crate::with_units;
use std::borrow::Cow;
use std::ops::Range;
use transcode::push_units;

/// The bytes that some editors put at the start of a UTF-8 file.
pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// A borrowed text in one of four encodings.
///
/// Offsets into a text count its code *units*. Those are bytes in UTF-8, and characters in the
/// other encodings, which are the ones that Python keeps its strings in. Rust programs mostly
/// convert a `&str` with `into()`.
///
/// ```
/// use lexloom_core::Text;
///
/// let (utf8, latin1) = (Text::from("café"), Text::Latin1(b"caf\xE9"));
/// assert_eq!((utf8.len(), latin1.len()), (5, 4));
/// assert!(utf8.chars().eq(latin1.chars()));
/// assert_eq!(latin1.slice(2..4).to_str().unwrap(), "fé");
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// UTF-8, which need not be valid.
    Utf8(&'a [u8]),
    /// One byte for each character, up to U+00FF.
    Latin1(&'a [u8]),
    /// Two bytes for each character, up to U+FFFF. Surrogates are not paired, as they are in UTF-16.
    Ucs2(&'a [u16]),
    /// Four bytes for each character.
    Ucs4(&'a [u32]),
}

impl<'a> Text<'a> {
    /// The length in units.
    #[inline]
    pub fn len(self) -> usize {
        with_units!(self, units => units.end())
    }

    /// Whether there are no units.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The units in `range`. This panics if the range is out of bounds.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Utf8(units) => Self::Utf8(&units[range]),
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Ucs4(units) => Self::Ucs4(&units[range]),
        }
    }

    /// The character that starts at `at`, and its length in units.
    #[inline]
    pub fn char_at(self, at: usize) -> (u32, usize) {
        with_units!(self, units => units.char_at(at))
    }

    /// The start of the character that holds the unit `at`.
    #[inline]
    pub fn floor_boundary(self, at: usize) -> usize {
        with_units!(self, units => units.floor_boundary(at))
    }

    /// The text without an incomplete character at its end, such as a buffer of a stream may have.
    pub fn whole_chars(self) -> Self {
        let Self::Utf8(bytes) = self else { return self };
        // The leading ones of a lead byte give the length of its character.
        let is_cut = |&at: &usize| bytes[at].leading_ones().min(4) as usize > bytes.len() - at;
        let cut = (bytes.len().saturating_sub(3)..bytes.len()).find(is_cut);
        self.slice(0..cut.unwrap_or(bytes.len()))
    }

    /// The offset of the first occurrence of an ASCII character.
    #[inline]
    pub fn find(self, ascii: u8) -> Option<usize> {
        match self {
            Self::Utf8(bytes) | Self::Latin1(bytes) => memchr::memchr(ascii, bytes),
            Self::Ucs2(units) => units.iter().position(|&unit| unit == ascii.into()),
            Self::Ucs4(units) => units.iter().position(|&unit| unit == ascii.into()),
        }
    }

    /// The code points of the characters, in order. An invalid byte of UTF-8 reads as U+DC00 plus
    /// the byte.
    pub fn chars(self) -> impl Iterator<Item = u32> + 'a {
        let mut at = 0;
        std::iter::from_fn(move || {
            if at >= self.len() {
                return None;
            }
            let (c, width) = self.char_at(at);
            at += width;
            Some(c)
        })
    }

    /// The number of characters.
    pub fn char_count(self) -> usize {
        let Self::Utf8(bytes) = self else { return self.len() };
        match str::from_utf8(bytes) {
            Ok(valid) => valid.chars().count(),
            Err(_) => self.chars().count(),
        }
    }

    /// The bytes of the text, if they are UTF-8 without any conversion.
    #[inline]
    pub fn as_utf8(self) -> Option<&'a [u8]> {
        match self {
            Self::Utf8(bytes) => Some(bytes),
            Self::Latin1(bytes) if bytes.is_ascii() => Some(bytes),
            _ => None,
        }
    }

    /// Appends the text as UTF-8. A lone surrogate takes three bytes, as under Python's
    /// `surrogatepass`, so the order of bytes stays that of code points.
    #[inline]
    pub fn push_utf8(self, out: &mut Vec<u8>) {
        match self {
            Self::Latin1(units) if !units.is_ascii() => push_units(units, out),
            Self::Utf8(bytes) | Self::Latin1(bytes) => memory::extend_from_slice(out, bytes),
            Self::Ucs2(units) => push_units(units, out),
            Self::Ucs4(units) => push_units(units, out),
        }
    }

    /// The text as UTF-8, which is put in `buffer` if it must be converted.
    #[inline]
    pub fn to_utf8<'b>(self, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        if let Some(bytes) = self.as_utf8() {
            return bytes;
        }
        buffer.clear();
        self.push_utf8(buffer);
        buffer
    }

    /// The text as Rust's `str`, unless it holds a lone surrogate or a byte that is not UTF-8.
    pub fn to_str(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Utf8(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            _ => {
                let mut bytes = Vec::new();
                self.push_utf8(&mut bytes);
                String::from_utf8(bytes).ok().map(Cow::Owned)
            }
        }
    }

    /// The first `max_units` units, for a message. An ellipsis follows if the text is longer.
    pub fn excerpt(self, max_units: usize) -> String {
        let end = self.floor_boundary(self.len().min(max_units));
        let to_char = |c| char::from_u32(c).unwrap_or(char::REPLACEMENT_CHARACTER);
        let mut excerpt: String = self.slice(0..end).chars().map(to_char).collect();
        if end < self.len() {
            excerpt.push('…');
        }
        excerpt
    }
}

/// The control character that a backslash and `letter` stand for in C and in Python, as in `\n`.
pub fn control_escape(letter: char) -> Option<u32> {
    // These seven letters stand for the consecutive codes 7 to 13.
    "abtnvfr".find(letter).map(|at| 7 + at as u32)
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Utf8(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::units::ESCAPED_BYTES;
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn nearly_utf8() -> impl Strategy<Value = Vec<u8>> {
        let edges = b"a\x80\x8F\x90\x9F\xA0\xBF\xC0\xC2\xDF\xE0\xE1\xED\xEF\xF0\xF1\xF4\xF5\xFF";
        prop::collection::vec(prop::sample::select(&edges[..]), 0..12)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn decoding_agrees_with_std_in_both_directions(bytes in nearly_utf8()) {
            let mut expected = Vec::new();
            for chunk in bytes.utf8_chunks() {
                expected.extend(chunk.valid().chars().map(u32::from));
                expected.extend(chunk.invalid().iter().map(|&b| ESCAPED_BYTES + u32::from(b)));
            }
            prop_assert_eq!(&Text::Utf8(&bytes).chars().collect::<Vec<_>>(), &expected);
            let mut at = bytes.len();
            for &c in expected.iter().rev() {
                let (found, width) = Utf8(&bytes).char_before(at);
                prop_assert_eq!(found, c);
                at -= width;
            }
        }

        #[test]
        fn whole_chars_of_a_prefix_never_change(bytes in nearly_utf8(), cut in 0..12usize) {
            let prefix = Text::Utf8(&bytes[..cut.min(bytes.len())]).whole_chars();
            prop_assert!(prefix.chars().eq(Text::Utf8(&bytes).chars().take(prefix.char_count())));
        }
    }
}
