//! Writing, reading and validating UTF-8.
//!
//! The UTF-8 that Lexloom writes may hold lone surrogates, as three bytes each. Only [`utf8`] is
//! strict.

use super::{Text, Units, Utf8};
use crate::{Error, ErrorKind, Place, Result, memory};

/// Appends one character as UTF-8. A lone surrogate takes three bytes.
#[inline]
pub fn push_char(c: u32, out: &mut Vec<u8>) {
    let continuation = |shift: u32| 0x80 | (c >> shift & 0x3F) as u8;
    match c {
        ..0x80 => memory::push(out, c as u8),
        0x80..0x800 => memory::extend_from_slice(out, &[0xC0 | (c >> 6) as u8, continuation(0)]),
        0x800..0x1_0000 => memory::extend_from_slice(
            out,
            &[0xE0 | (c >> 12) as u8, continuation(6), continuation(0)],
        ),
        _ => memory::extend_from_slice(
            out,
            &[0xF0 | (c >> 18) as u8, continuation(12), continuation(6), continuation(0)],
        ),
    }
}

/// Decodes the first character of `bytes`, and returns it with its length. This is the inverse of
/// [`push_char`], so it accepts a surrogate.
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

/// Decodes a character of four bytes, or an invalid byte.
#[cold]
fn rare_char(bytes: &[u8]) -> (u32, usize) {
    Utf8(bytes).char_at(0)
}

/// Validates `bytes` as UTF-8. The error points at the first invalid byte, counting from `origin`.
#[inline]
pub fn utf8(bytes: &[u8], origin: Place) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        let error =
            Error::new(ErrorKind::Invalid, "this is not UTF-8").with_help("save the file as UTF-8");
        error.at(Text::Utf8(bytes), origin, at..at + 1)
    })
}
