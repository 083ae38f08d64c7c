//! The normalizer of a SentencePiece model file.

use super::Charsmap;
use crate::pieces::Buffer;
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::trie::Trie;
use lexloom_tables::word_table::Span;

/// How many bytes are normalized between two checks for cancellation.
const BYTES_PER_CHECK: u32 = 1 << 20;

pub struct SentencePieceNormalizer {
    pub rules: Charsmap,
    /// The user-defined pieces, which no rule changes.
    pub symbols: Option<Trie>,
    /// What a space is written as.
    pub space: &'static str,
    /// Whether a space is put before the text, or after it.
    pub space_before: bool,
    pub space_after: bool,
    /// Whether spaces are dropped at both ends, and after another space.
    pub removes_extra_spaces: bool,
}

impl SentencePieceNormalizer {
    /// Normalizes the symbol, the longest rule or else the character that `text` starts with. It
    /// gives the length of that prefix, and what the prefix becomes.
    #[inline]
    fn normalize_prefix<'a>(&'a self, text: &'a [u8]) -> (usize, &'a [u8]) {
        if let Some((len, _)) = self.symbols.as_ref().and_then(|symbols| symbols.longest(text)) {
            return (len, &text[..len]);
        }
        if let Some((len, replacement)) = self.rules.rules(text).last() {
            return (len, replacement.as_bytes());
        }
        let len = first_char(text).1;
        (len, &text[..len])
    }

    /// Appends the normal form of a piece, and gives the origin of what follows it.
    pub fn normalize(&self, text: &Buffer, (mut at, end): Span, out: &mut Buffer) -> Result<u32> {
        let (start, space) = (out.bytes.len(), self.space.as_bytes());
        while self.removes_extra_spaces
            && let (len, b" ") = self.normalize_prefix(text.get((at, end)))
        {
            at += len as u32;
            if at == end {
                return Ok(0);
            }
        }
        if self.space_before {
            out.push(space, text.origin(at));
        }
        let mut is_after_space = self.removes_extra_spaces;
        let mut last_check = at;
        while at < end {
            let (len, mut new) = self.normalize_prefix(text.get((at, end)));
            while is_after_space && let [b' ', rest @ ..] = new {
                new = rest;
            }
            for &byte in new {
                if byte == b' ' {
                    memory::extend_from_slice(&mut out.bytes, space)
                } else {
                    memory::push(&mut out.bytes, byte)
                }
                is_after_space = self.removes_extra_spaces && byte == b' ';
            }
            out.attribute(text.origin(at));
            at += len as u32;
            if at - last_check > BYTES_PER_CHECK {
                last_check = at;
                out.check_size()?;
                cancel::check()?;
            }
        }
        let mut origin_after = text.origin(end);
        while self.removes_extra_spaces && out.bytes[start..].ends_with(space) {
            let len = out.bytes.len() - space.len();
            origin_after = out.origin(len as u32);
            out.truncate(len);
        }
        if self.space_after {
            out.push(space, origin_after);
        }
        Ok(origin_after)
    }
}
