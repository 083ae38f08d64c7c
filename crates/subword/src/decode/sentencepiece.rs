//! Decodes as the `sentencepiece` library does.

use super::steps::{byte_of_token, replace_text};
use super::{DecodeRequest, no_such_id};
use crate::pieces::Buffer;
use crate::spec::PieceKind;
use crate::stages::SentencePieceNormalizer;
use lexloom_core::{Result, memory};

pub struct SentencePieceDecoder {
    /// The kind of each id.
    pub kinds: Vec<PieceKind>,
    pub unknown_text: String,
    /// How many of the pieces at the start of a text may lose the space that they start with.
    pub leading_spaces: usize,
    pub denormalizer: Option<SentencePieceNormalizer>,
}

impl SentencePieceDecoder {
    pub fn decode(&self, request: &DecodeRequest, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        // The bytes of the current run of byte pieces, which may together spell characters.
        let mut bytes = Vec::new();
        let mut leading_spaces = self.leading_spaces;
        for (index, &id) in request.ids.iter().enumerate() {
            let number = request.number_at(index);
            let (mut piece, kind) = match &number {
                Some(number) => (number.as_str(), None),
                None => {
                    let piece = request.lookup.token(id).ok_or_else(|| no_such_id(id))?;
                    (piece, self.kinds.get(id as usize).copied())
                }
            };
            if kind == Some(PieceKind::Byte) {
                memory::extend(&mut bytes, byte_of_token(piece.as_bytes()));
                continue;
            }
            flush_bytes(&mut bytes, out);
            if kind == Some(PieceKind::Control)
                || (request.skip_special_tokens && request.lookup.added.is_special(piece))
            {
                continue;
            }
            if out.len() == start
                && leading_spaces > 0
                && let Some(rest) = piece.strip_prefix('▁')
            {
                piece = rest;
                leading_spaces -= 1;
            }
            let mut put = |text: &str| memory::extend_from_slice(out, text.as_bytes());
            if kind == Some(PieceKind::Unknown) {
                put(&self.unknown_text);
            } else {
                replace_text(piece, "▁", " ", put);
            }
        }
        flush_bytes(&mut bytes, out);
        if let Some(denormalizer) = &self.denormalizer
            && out.len() > start
        {
            let text = Buffer { bytes: out.split_off(start), ..Buffer::default() };
            text.check_size()?;
            let mut denormalized = Buffer::default();
            denormalizer.normalize(&text, (0, text.bytes.len() as u32), &mut denormalized)?;
            out.append(&mut denormalized.bytes);
        }
        Ok(())
    }
}

/// Moves `bytes` to `out`. Each byte that is not part of a character becomes U+FFFD.
fn flush_bytes(bytes: &mut Vec<u8>, out: &mut Vec<u8>) {
    for chunk in bytes.utf8_chunks() {
        memory::extend_from_slice(out, chunk.valid().as_bytes());
        for _ in chunk.invalid() {
            memory::extend_from_slice(out, "\u{FFFD}".as_bytes());
        }
    }
    bytes.clear();
}
