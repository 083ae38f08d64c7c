//! Takes the spaces at the ends of a token out of its offsets, as byte-level post-processors do.

use crate::stages::char_of_byte;
use lexloom_core::text::{Units, Utf8, first_char};

/// One trimming of the offsets of some tokens.
#[derive(Clone, Copy)]
pub struct Trim {
    /// Whether the pre-tokenizer puts a space before the text. That space is not in the original
    /// text, so there is nothing to trim for it.
    pub keeps_prefix: bool,
    /// Whether the tokens were at the start of their encoding when the post-processor saw them.
    pub is_at_start: bool,
}

fn is_space(c: u32) -> bool {
    c == u32::from(char_of_byte(b' ')) || char::from_u32(c).is_some_and(char::is_whitespace)
}

impl Trim {
    /// Trims the offsets of `token`, which has this `index` among the tokens.
    pub fn apply(self, index: usize, token: &[u8], [start, end]: &mut [u32; 2]) {
        let (mut leading, mut from) = (0, 0);
        while from < token.len() {
            let (c, width) = first_char(&token[from..]);
            if !is_space(c) {
                break;
            }
            leading += 1;
            from += width;
        }
        let (mut trailing, mut to) = (0, token.len());
        while to > 0 {
            let (c, width) = Utf8(token).char_before(to);
            if !is_space(c) {
                break;
            }
            trailing += 1;
            to -= width;
        }
        let is_first = (self.is_at_start && index == 0) || *start == 0;
        if !(self.keeps_prefix && is_first && leading == 1) {
            *start = (*start + leading).min(*end);
        }
        if let Some(trimmed) = end.checked_sub(trailing) {
            *end = trimmed.max(*start);
        }
    }
}
