//! The normalizer of a SentencePiece model file.

use super::Charsmap;
use crate::pieces::Buffer;
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_tables::trie::Trie;
use lexloom_tables::words::Span;

pub struct SentencePieceNormalizer {
    pub rules: Charsmap,
    /// The user's own symbols, which no rule touches.
    pub symbols: Option<Trie>,
    /// What a space is written as.
    pub space: &'static str,
    pub space_before: bool,
    pub space_after: bool,
    /// Whether spaces are dropped at both ends, and after another.
    pub squeezes: bool,
}

impl SentencePieceNormalizer {
    /// How many of the first bytes of `text` go together, and what they become.
    #[inline]
    fn first<'a>(&'a self, text: &'a [u8]) -> (usize, &'a [u8]) {
        let kept = |len: usize| (len, &text[..len]);
        let symbol = self.symbols.as_ref().and_then(|symbols| symbols.longest(text));
        let rule = || self.rules.rules(text).last().map(|(len, new)| (len, new.as_bytes()));
        symbol.map(|(len, _)| kept(len)).or_else(rule).unwrap_or_else(|| kept(first_char(text).1))
    }

    /// Appends the normal form of a piece, and gives the origin of what follows it.
    pub fn normalize(&self, text: &Buffer, (mut at, end): Span, out: &mut Buffer) -> Result<u32> {
        let (start, space) = (out.bytes.len(), self.space.as_bytes());
        while let (true, (len, b" ")) = (self.squeezes, self.first(text.get((at, end)))) {
            at += len as u32;
            if at == end {
                return Ok(0);
            }
        }
        if self.space_before {
            out.push(space, text.origin(at));
        }
        let (mut is_after_space, mut next_look) = (self.squeezes, at);
        while at < end {
            let (len, mut new) = self.first(text.get((at, end)));
            while let (true, [b' ', rest @ ..]) = (is_after_space, new) {
                new = rest;
            }
            for &byte in new {
                if byte == b' ' {
                    memory::extend_from_slice(&mut out.bytes, space)
                } else {
                    memory::push(&mut out.bytes, byte)
                }
                is_after_space = self.squeezes && byte == b' ';
            }
            out.attribute(text.origin(at));
            at += len as u32;
            if at - next_look > 1 << 20 {
                next_look = at;
                out.check()?;
                cancel::check()?;
            }
        }
        let mut origin_after = text.origin(end);
        while self.squeezes && out.bytes[start..].ends_with(space) {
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
