//! Borrowed text, in UTF-8 or in one of the three widths that Python keeps strings in.
//!
//! Characters are `u32` code points, because Python strings may hold lone surrogates. A byte that
//! is not part of valid UTF-8 reads as one character of its own, U+DC00 plus the byte, as under
//! Python's `surrogateescape`.

mod transcode;

use crate::memory;
use crate::memory::Upcoming;
use crate::{Error, ErrorKind, Place, Result};
use std::borrow::Cow;
use std::ops::Range;
use transcode::push_units;

/// What some editors put at the start of a UTF-8 file.
pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

const ESCAPED_BYTES: u32 = 0xDC00;

/// A text. Offsets count its units: bytes in UTF-8, characters in the other forms.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// UTF-8, which need not be valid.
    Utf8(&'a [u8]),
    /// One byte a character.
    Latin1(&'a [u8]),
    /// Two bytes a character.
    Ucs2(&'a [u16]),
    /// Four bytes a character.
    Ucs4(&'a [u32]),
}

/// One form of [`Text`], so that a hot loop is compiled once for each.
pub trait Units: Copy {
    /// The number of units.
    fn end(self) -> usize;
    /// The unit at `at`, undecoded. A unit below 128 is always a whole character.
    fn unit(self, at: usize) -> u32;
    /// The character that starts at `at`, and its length in units.
    fn char_at(self, at: usize) -> (u32, usize);
    /// The start of the character that holds the unit `at`.
    fn floor_boundary(self, at: usize) -> usize;

    /// The `N` units from `at` on, if there are that many and all are ASCII.
    fn ascii<const N: usize>(self, at: usize) -> Option<[u8; N]>;

    /// The character that ends at `at`, and its length in units.
    fn char_before(self, at: usize) -> (u32, usize) {
        self.char_at(self.floor_boundary(at - 1))
    }
}

/// Bytes read as UTF-8.
#[derive(Clone, Copy)]
pub struct Utf8<'a>(pub &'a [u8]);

/// Units that are one character each.
#[derive(Clone, Copy)]
pub struct Fixed<'a, T>(pub &'a [T]);

impl<T: Copy + Into<u32>> Units for Fixed<'_, T> {
    #[inline]
    fn end(self) -> usize {
        self.0.len()
    }

    #[inline]
    fn unit(self, at: usize) -> u32 {
        self.0[at].into()
    }

    #[inline]
    fn char_at(self, at: usize) -> (u32, usize) {
        (self.unit(at), 1)
    }

    #[inline]
    fn floor_boundary(self, at: usize) -> usize {
        at
    }

    #[inline]
    fn ascii<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        let units: &[T; N] = self.0[at..].first_chunk()?;
        (units.iter().fold(0, |all, &unit| all | unit.into()) < 128)
            .then(|| units.map(|unit| unit.into() as u8))
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

impl Units for Utf8<'_> {
    #[inline]
    fn ascii<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        Fixed(self.0).ascii(at)
    }

    #[inline]
    fn end(self) -> usize {
        self.0.len()
    }

    #[inline]
    fn unit(self, at: usize) -> u32 {
        self.0[at].into()
    }

    #[inline]
    fn char_at(self, at: usize) -> (u32, usize) {
        let join = |high: u32, byte: u8| high << 6 | u32::from(byte & 0x3F);
        let lead = self.unit(at);
        match self.0[at..] {
            [..0x80, ..] => (lead, 1),
            [0xC2..=0xDF, b @ 0x80..=0xBF, ..] => (join(lead & 0x1F, b), 2),
            [0xE0, b @ 0xA0..=0xBF, c @ 0x80..=0xBF, ..]
            | [0xED, b @ 0x80..=0x9F, c @ 0x80..=0xBF, ..]
            | [0xE1..=0xEC | 0xEE..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                (join(join(lead & 0x0F, b), c), 3)
            }
            [0xF0, b @ 0x90..=0xBF, c @ 0x80..=0xBF, d @ 0x80..=0xBF, ..]
            | [0xF4, b @ 0x80..=0x8F, c @ 0x80..=0xBF, d @ 0x80..=0xBF, ..]
            | [0xF1..=0xF3, b @ 0x80..=0xBF, c @ 0x80..=0xBF, d @ 0x80..=0xBF, ..] => {
                (join(join(join(lead & 0x07, b), c), d), 4)
            }
            _ => (ESCAPED_BYTES + lead, 1),
        }
    }

    #[inline]
    fn floor_boundary(self, at: usize) -> usize {
        if !self.0.get(at).is_some_and(|&byte| is_continuation(byte)) {
            return at;
        }
        (at.saturating_sub(3)..at).find(|&lead| lead + self.char_at(lead).1 > at).unwrap_or(at)
    }
}

/// Evaluates `$body` with `$units` bound to the [`Units`] of a [`Text`].
#[macro_export]
macro_rules! with_units {
    ($text:expr, $units:ident => $body:expr) => {
        match $text {
            $crate::Text::Utf8(units) => {
                let $units = $crate::text::Utf8(units);
                $body
            }
            $crate::Text::Latin1(units) => {
                let $units = $crate::text::Fixed(units);
                $body
            }
            $crate::Text::Ucs2(units) => {
                let $units = $crate::text::Fixed(units);
                $body
            }
            $crate::Text::Ucs4(units) => {
                let $units = $crate::text::Fixed(units);
                $body
            }
        }
    };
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

    /// The units in `range`.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Utf8(units) => Self::Utf8(&units[range]),
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Ucs4(units) => Self::Ucs4(&units[range]),
        }
    }

    /// The memory of the units.
    pub fn upcoming(self) -> Upcoming {
        with_units!(self, units => Upcoming::new(units.0))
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

    /// The text without a last character that more units could still complete.
    pub fn whole_chars(self) -> Self {
        let Self::Utf8(bytes) = self else { return self };
        let is_cut = |&at: &usize| bytes[at].leading_ones().min(4) as usize > bytes.len() - at;
        let cut = (bytes.len().saturating_sub(3)..bytes.len()).find(is_cut);
        self.slice(0..cut.unwrap_or(bytes.len()))
    }

    /// The first unit that is this ASCII character.
    #[inline]
    pub fn find(self, ascii: u8) -> Option<usize> {
        match self {
            Self::Utf8(bytes) | Self::Latin1(bytes) => memchr::memchr(ascii, bytes),
            Self::Ucs2(units) => units.iter().position(|&unit| unit == ascii.into()),
            Self::Ucs4(units) => units.iter().position(|&unit| unit == ascii.into()),
        }
    }

    /// The characters, in order.
    pub fn chars(self) -> impl Iterator<Item = u32> + 'a {
        let mut at = 0;
        std::iter::from_fn(move || {
            let (c, width) = (at < self.len()).then(|| self.char_at(at))?;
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

    /// The text's bytes, if they are its UTF-8 as they lie.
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
        match (self.as_utf8(), self) {
            (Some(bytes), _) | (_, Self::Utf8(bytes)) => memory::extend_from_slice(out, bytes),
            (_, Self::Latin1(units)) => push_units(units, out),
            (_, Self::Ucs2(units)) => push_units(units, out),
            (_, Self::Ucs4(units)) => push_units(units, out),
        }
    }

    /// The text as UTF-8, which is put in `buffer` if it must be converted.
    #[inline]
    pub fn to_utf8<'b>(self, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        self.as_utf8().unwrap_or_else(|| {
            buffer.clear();
            self.push_utf8(buffer);
            buffer
        })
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

    /// Up to `most` units of it for people to read, and an ellipsis if there are more.
    pub fn excerpt(self, most: usize) -> String {
        let cut = self.floor_boundary(self.len().min(most));
        let chars = self.slice(0..cut).chars();
        let chars = chars.map(|c| char::from_u32(c).unwrap_or(char::REPLACEMENT_CHARACTER));
        chars.chain((cut < self.len()).then_some('…')).collect()
    }
}

/// Appends one character as [`Text::push_utf8`] does.
#[inline]
pub fn push_char(c: u32, out: &mut Vec<u8>) {
    let tail = |shift: u32| 0x80 | (c >> shift & 0x3F) as u8;
    match c {
        ..0x80 => memory::push(out, c as u8),
        0x80..0x800 => memory::extend_from_slice(out, &[0xC0 | (c >> 6) as u8, tail(0)]),
        0x800..0x1_0000 => {
            memory::extend_from_slice(out, &[0xE0 | (c >> 12) as u8, tail(6), tail(0)])
        }
        _ => memory::extend_from_slice(out, &[0xF0 | (c >> 18) as u8, tail(12), tail(6), tail(0)]),
    }
}

/// The first character that [`push_char`] wrote to `bytes`, and its length.
#[inline(always)]
pub fn first_char(bytes: &[u8]) -> (u32, usize) {
    let join = |high: u32, byte: u8| high << 6 | u32::from(byte & 0x3F);
    match *bytes {
        [a @ ..0x80, ..] => (a.into(), 1),
        [a @ 0xC2..0xE0, b @ 0x80..0xC0, ..] => (join(u32::from(a & 0x1F), b), 2),
        [a @ 0xE1..0xF0, b @ 0x80..0xC0, c @ 0x80..0xC0, ..]
        | [a @ 0xE0, b @ 0xA0..0xC0, c @ 0x80..0xC0, ..] => {
            (join(join(u32::from(a & 0x0F), b), c), 3)
        }
        _ => rare_char(bytes),
    }
}

#[cold]
fn rare_char(bytes: &[u8]) -> (u32, usize) {
    Utf8(bytes).char_at(0)
}

/// `bytes`, which start at `origin`, as text; or else an error that points at the first bad byte.
#[inline]
pub fn utf8(bytes: &[u8], origin: Place) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        let error =
            Error::new(ErrorKind::Invalid, "this is not UTF-8").with_help("save the file as UTF-8");
        error.at(Text::Utf8(bytes), origin, at..at + 1)
    })
}

/// The character that `\a` to `\r` stand for, in C and in Python.
pub fn control_escape(letter: char) -> Option<u32> {
    "abtnvfr".find(letter).map(|at| 7 + at as u32)
}

/// The byte that `c` stands for, if `c` came from bytes that are not UTF-8.
pub fn escaped_byte(c: u32) -> Option<u8> {
    u8::try_from(c.checked_sub(ESCAPED_BYTES)?).ok().filter(|byte| !byte.is_ascii())
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Utf8(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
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
