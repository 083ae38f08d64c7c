//! Squeezes the lanes that matter to the front of a buffer.

use super::GROUP;
use crate::automaton::code;
use fearless_simd::{mask8x64, mask16x32, prelude::*, u8x64, u16x32};

/// Writes `base` plus the index of each set bit, and gives their number. Needs a [`GROUP`] of room.
#[inline(always)]
pub fn push_places<S: Simd>(simd: S, bits: u64, base: usize, places: &mut [u16]) -> usize {
    let lanes = u8x64::from_fn(simd, |lane| lane as u8);
    let (low, high) = lanes.compress(mask8x64::from_bitmask(simd, bits)).widen();
    (low + base as u16).store_slice(&mut places[..32]);
    (high + base as u16).store_slice(&mut places[32..GROUP]);
    bits.count_ones() as usize
}

/// Writes the bytes whose bits are set. Needs a [`GROUP`] of room.
#[inline(always)]
fn push_bytes<S: Simd>(simd: S, bits: u64, bytes: &[u8; GROUP], out: &mut [u8]) {
    let kept = u8x64::from_slice(simd, bytes).compress(mask8x64::from_bitmask(simd, bits));
    kept.store_slice(&mut out[..GROUP]);
}

/// Writes the words whose bits are set. Needs a [`GROUP`] of room.
#[inline(always)]
fn push_words<S: Simd>(simd: S, bits: u64, words: &[u16; GROUP], out: &mut [u16]) {
    let mut len = 0;
    for (half, bits) in words.chunks_exact(32).zip([bits as u32, (bits >> 32) as u32]) {
        let kept =
            u16x32::from_slice(simd, half).compress(mask16x32::from_bitmask(simd, bits.into()));
        kept.store_slice(&mut out[len..len + 32]);
        len += bits.count_ones() as usize;
    }
}

/// Lists the codes in `marks` that are not [`code::NONE`], with their places; gives their number.
#[inline(always)]
pub fn list_events<S: Simd>(
    simd: S,
    marks: &[[u8; GROUP]],
    codes: &mut [u8],
    places: &mut [u16],
) -> usize {
    let mut len = 0;
    for (index, group) in marks.iter().enumerate() {
        let bits = !u8x64::from_slice(simd, group).simd_eq(code::NONE).to_bitmask();
        push_bytes(simd, bits, group, &mut codes[len..]);
        len += push_places(simd, bits, index * GROUP, &mut places[len..]);
    }
    len
}

/// Tokens that are not skipped.
pub struct Kept {
    pub codes: [u8; Self::MOST + GROUP],
    pub starts: [u16; Self::MOST + GROUP],
    pub ends: [u16; Self::MOST + GROUP],
}

impl Kept {
    /// The most tokens to sift at a time, so that these buffers stay in the first cache.
    pub const MOST: usize = 1024;

    pub fn new() -> Self {
        Self { codes: [0; _], starts: [0; _], ends: [0; _] }
    }

    /// Keeps those of the first `len` tokens that are not skipped, and gives their number. Token
    /// `i` lies between `bounds[i]` and `bounds[i + 1]`. The slices must have a [`GROUP`] to spare.
    #[inline(always)]
    pub fn sift<S: Simd>(&mut self, simd: S, codes: &[u8], bounds: &[u16], len: usize) -> usize {
        fn group<T>(items: &[T], at: usize) -> &[T; GROUP] {
            items[at..].first_chunk().expect("there is a group to spare")
        }
        let mut kept = 0;
        for at in (0..len).step_by(GROUP) {
            let in_range = !0 >> GROUP.saturating_sub(len - at);
            let skipped = u8x64::from_slice(simd, group(codes, at)).simd_eq(code::SKIP);
            let bits = !skipped.to_bitmask() & in_range;
            push_bytes(simd, bits, group(codes, at), &mut self.codes[kept..]);
            push_words(simd, bits, group(bounds, at), &mut self.starts[kept..]);
            push_words(simd, bits, group(bounds, at + 1), &mut self.ends[kept..]);
            kept += bits.count_ones() as usize;
        }
        kept
    }
}
