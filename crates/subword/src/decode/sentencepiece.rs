//! Decoding as SentencePiece does it.

use super::no_such_id;
use super::steps::{byte_of_token, swap};
use crate::pieces::Buffer;
use crate::stages::SentencePieceNormalizer;
use crate::tokenizer::State;
use lexloom_core::Result;
use lexloom_core::memory;

#[derive(Clone, Copy, PartialEq)]
pub enum PieceKind {
    Normal,
    Unknown,
    Control,
    UserDefined,
    Unused,
    Byte,
}

pub struct SentencePieceDecoder {
    /// By id.
    pub kinds: Vec<PieceKind>,
    pub unknown_text: String,
    /// How many of the pieces that start a text may lose their first space.
    pub leading_spaces: usize,
    pub denormalizer: Option<SentencePieceNormalizer>,
}

impl SentencePieceDecoder {
    /// `number` gives the text that takes the place of the token at an index, if any does.
    pub fn decode(
        &self,
        state: &State,
        ids: &[u32],
        number: impl Fn(usize) -> Option<String>,
        skips_specials: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (start, mut bytes, mut leading_spaces) = (out.len(), Vec::new(), self.leading_spaces);
        for (index, &id) in ids.iter().enumerate() {
            let number = number(index);
            let mut piece =
                number.as_deref().or_else(|| state.token(id)).ok_or_else(|| no_such_id(id))?;
            let kind = self.kinds.get(id as usize).filter(|_| number.is_none());
            if kind == Some(&PieceKind::Byte) {
                memory::extend(&mut bytes, byte_of_token(piece.as_bytes()));
                continue;
            }
            flush(&mut bytes, out);
            if kind == Some(&PieceKind::Control)
                || (skips_specials && state.added.is_special(piece))
            {
                continue;
            }
            if let (Some(rest), true) =
                (piece.strip_prefix('▁'), out.len() == start && leading_spaces > 0)
            {
                (piece, leading_spaces) = (rest, leading_spaces - 1);
            }
            match kind {
                Some(PieceKind::Unknown) => {
                    memory::extend_from_slice(out, self.unknown_text.as_bytes())
                }
                _ => {
                    swap(piece, "▁", " ", |text| memory::extend_from_slice(out, text.as_bytes()))
                }
            }
        }
        flush(&mut bytes, out);
        if let Some(denormalizer) = self.denormalizer.as_ref().filter(|_| out.len() > start) {
            let (text, mut plain) =
                (Buffer { bytes: out.split_off(start), ..Buffer::default() }, Buffer::default());
            text.check()?;
            denormalizer.normalize(&text, (0, text.bytes.len() as u32), &mut plain)?;
            out.append(&mut plain.bytes);
        }
        Ok(())
    }
}

/// Each byte that is no part of a character becomes U+FFFD.
fn flush(bytes: &mut Vec<u8>, out: &mut Vec<u8>) {
    for chunk in bytes.utf8_chunks() {
        memory::extend_from_slice(out, chunk.valid().as_bytes());
        chunk.invalid().iter().for_each(|_| memory::extend_from_slice(out, "\u{FFFD}".as_bytes()));
    }
    bytes.clear();
}
