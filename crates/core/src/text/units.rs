//! Reading characters from each encoding of a [`Text`](super::Text).
//!
//! A hot loop is generic over [`Units`], and [`with_units!`](crate::with_units) picks the encoding
//! once, outside the loop.

/// An invalid byte of UTF-8 reads as this code point plus the value of the byte.
pub(super) const ESCAPED_BYTES: u32 = 0xDC00;

/// The code units of a text in one encoding.
pub trait Units: Copy {
    /// The number of units, which is the offset of the end.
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

/// Bytes that are read as UTF-8, and that need not be valid.
#[derive(Clone, Copy, Debug)]
pub struct Utf8<'a>(pub &'a [u8]);

/// A fixed-width encoding, in which each unit is one character.
#[derive(Clone, Copy, Debug)]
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
        let all_bits = units.iter().fold(0, |bits, &unit| bits | unit.into());
        if all_bits < 128 { Some(units.map(|unit| unit.into() as u8)) } else { None }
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
        // The ranges exclude overlong forms, surrogates and code points beyond U+10FFFF.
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
        // A continuation byte that no lead byte covers is a character by itself.
        (at.saturating_sub(3)..at).find(|&lead| lead + self.char_at(lead).1 > at).unwrap_or(at)
    }
}

/// Evaluates `$body` with `$units` bound to the [`Units`] of a [`Text`](crate::Text).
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

/// The original byte, if `c` is what an invalid byte of UTF-8 reads as.
pub fn escaped_byte(c: u32) -> Option<u8> {
    let byte = u8::try_from(c.checked_sub(ESCAPED_BYTES)?).ok()?;
    if byte.is_ascii() { None } else { Some(byte) }
}
