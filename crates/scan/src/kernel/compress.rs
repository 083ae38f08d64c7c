//! The third pass: stream compaction, which moves selected lanes to the front of a buffer.
//!
//! A mask with one bit for each of 64 lanes makes the selection. AVX-512 has an instruction for the
//! rest, which the `compress_*` functions use. Elsewhere the `pick_*` functions take eight lanes at a
//! time, with a shuffle from a table. Both store whole vectors, so they write junk past their results.

use super::GROUP;
use crate::automaton::code;
use fearless_simd::{mask8x64, mask16x32, prelude::*, u8x16, u8x64, u16x8, u16x32};

/// What a group's lanes are read from or written to. The last vector may reach past the group.
type Window<T> = [T; GROUP + 16];

/// The room that buffers need beyond their contents.
pub const SPARE: usize = 3 * GROUP;

/// How to compact eight lanes under one mask.
#[repr(C, align(16))]
struct Shuffles {
    /// The index of each set bit.
    offsets: [u16; 8],
    /// The byte shuffle that brings those lanes to the front, for lanes of 8 bits.
    bytes: [u8; 16],
    /// The same for lanes of 16 bits.
    u16s: [u8; 16],
}

/// The shuffles for each mask of eight bits.
static SHUFFLES: [Shuffles; 256] = {
    let mut table = [const { Shuffles { offsets: [0; 8], bytes: [0; 16], u16s: [0; 16] } }; 256];
    let mut bits = 0;
    while bits < 256 {
        let shuffles = &mut table[bits];
        let mut rest = bits;
        let mut len = 0;
        while rest != 0 {
            let lane = rest.trailing_zeros() as u8;
            shuffles.offsets[len] = lane as u16;
            shuffles.bytes[len] = lane;
            shuffles.u16s[2 * len] = 2 * lane;
            shuffles.u16s[2 * len + 1] = 2 * lane + 1;
            rest &= rest - 1;
            len += 1;
        }
        bits += 1;
    }
    table
};

/// Whether `S` has a compress instruction. Only AVX-512 has that, or vectors of 64 bytes.
#[inline(always)]
const fn has_compress<S: Simd>() -> bool {
    S::u8s::LEN == GROUP
}

#[inline(always)]
fn window<T>(items: &[T], at: usize) -> &Window<T> {
    items[at..].first_chunk().expect("buffers have room to spare")
}

#[inline(always)]
fn window_mut<T>(items: &mut [T], at: usize) -> &mut Window<T> {
    items[at..].first_chunk_mut().expect("buffers have room to spare")
}

/// The mask of the lanes that equal `code`, in the group that starts at `at`.
#[inline(always)]
fn lanes_equal<S: Simd>(simd: S, codes: &[u8], at: usize, code: u8) -> u64 {
    u8x64::from_slice(simd, &codes[at..at + GROUP]).simd_eq(code).to_bitmask()
}

/// Calls `write` for each eight lanes of a group. Its arguments are their shuffles, the index of the
/// first of them, and the index in the output at which the selected ones belong.
#[inline(always)]
fn by_eights(bits: u64, mut write: impl FnMut(&Shuffles, usize, usize)) {
    let mut len = 0;
    for (index, bits) in bits.to_le_bytes().into_iter().enumerate() {
        write(&SHUFFLES[usize::from(bits)], 8 * index, len);
        len += bits.count_ones() as usize;
    }
}

#[inline(always)]
fn pick_offsets<S: Simd>(
    simd: S,
    shuffles: &Shuffles,
    base: u16x8<S>,
    from: usize,
    out: &mut [u16],
) {
    (u16x8::from_slice(simd, &shuffles.offsets) + base + from as u16).store_slice(&mut out[..8]);
}

#[inline(always)]
fn pick_bytes<S: Simd>(simd: S, shuffles: &Shuffles, bytes: &[u8], out: &mut [u8]) {
    let kept = u8x16::from_slice(simd, &bytes[..16]).swizzle_dyn_within_blocks(shuffles.bytes);
    out[..8].copy_from_slice(&kept.as_slice()[..8]);
}

#[inline(always)]
fn pick_u16s<S: Simd>(simd: S, shuffles: &Shuffles, u16s: &[u16], out: &mut [u16]) {
    let kept = u16x8::from_slice(simd, &u16s[..8]).swizzle_dyn_within_blocks(shuffles.u16s);
    kept.store_slice(&mut out[..8]);
}

#[inline(always)]
fn compress_offsets<S: Simd>(simd: S, bits: u64, base: usize, out: &mut Window<u16>) {
    let lanes = u8x64::from_fn(simd, |lane| lane as u8);
    let (low, high) = lanes.compress(mask8x64::from_bitmask(simd, bits)).widen();
    (low + base as u16).store_slice(&mut out[..32]);
    if bits.count_ones() > 32 {
        (high + base as u16).store_slice(&mut out[32..GROUP]);
    }
}

#[inline(always)]
fn compress_bytes<S: Simd>(simd: S, bits: u64, bytes: &Window<u8>, out: &mut Window<u8>) {
    u8x64::from_slice(simd, &bytes[..GROUP])
        .compress(mask8x64::from_bitmask(simd, bits))
        .store_slice(&mut out[..GROUP]);
}

#[inline(always)]
fn compress_u16s<S: Simd>(simd: S, bits: u64, u16s: &Window<u16>, out: &mut Window<u16>) {
    let mut len = 0;
    for (half, bits) in u16s.chunks_exact(32).zip([bits as u32, (bits >> 32) as u32]) {
        let kept =
            u16x32::from_slice(simd, half).compress(mask16x32::from_bitmask(simd, bits.into()));
        kept.store_slice(&mut out[len..len + 32]);
        len += bits.count_ones() as usize;
    }
}

/// Writes `base` plus the index of each set bit, and returns their number.
#[inline(always)]
pub fn push_offsets<S: Simd>(simd: S, bits: u64, base: usize, offsets: &mut [u16]) -> usize {
    let out = window_mut(offsets, 0);
    if has_compress::<S>() {
        compress_offsets(simd, bits, base, out);
    } else {
        let base = u16x8::splat(simd, base as u16);
        by_eights(
            bits,
            #[inline(always)]
            |shuffles, from, to| pick_offsets(simd, shuffles, base, from, &mut out[to..]),
        );
    }
    bits.count_ones() as usize
}

/// Turns the bytes of a table that backs up, which hold two half codes each, into whole codes. The
/// high half of each byte moves to the position before. `codes` holds whole groups, and one byte more.
#[inline(always)]
pub fn unpack_half_codes<S: Simd>(simd: S, codes: &mut [u8]) {
    for at in (0..codes.len() - 1).step_by(GROUP) {
        let load = |at: usize| u8x64::from_slice(simd, &codes[at..at + GROUP]);
        let half = (load(at) & code::LOW_HALF) | (load(at + 1) >> 4);
        // The codes `SKIP` and `UNVERIFIED` get their high bits back.
        let whole = half.simd_ge(code::SKIP & code::LOW_HALF).select(half | !code::LOW_HALF, half);
        whole.store_slice(&mut codes[at..at + GROUP]);
    }
}

/// Copies each of `all_codes` that is not [`code::NONE`] to `codes`, and its index to `offsets`.
/// Returns their number. It reads all groups that hold one of the first `len` codes.
#[inline(always)]
pub fn list_events<S: Simd>(
    simd: S,
    all_codes: &[u8],
    len: usize,
    codes: &mut [u8],
    offsets: &mut [u16],
) -> usize {
    let mut found = 0;
    let mut next_bits = !lanes_equal(simd, all_codes, 0, code::NONE);
    for at in (0..len).step_by(GROUP) {
        // Some processors delay a load until the addresses of all earlier stores are known. Here
        // those depend on the last group's mask, so reading one group ahead breaks the chain.
        let bits = std::mem::replace(
            &mut next_bits,
            !lanes_equal(simd, all_codes, at + GROUP, code::NONE),
        );
        let (group, codes, offsets) =
            (window(all_codes, at), window_mut(codes, found), window_mut(offsets, found));
        if has_compress::<S>() {
            compress_bytes(simd, bits, group, codes);
            compress_offsets(simd, bits, at, offsets);
        } else if bits != 0 {
            let base = u16x8::splat(simd, at as u16);
            by_eights(
                bits,
                #[inline(always)]
                |shuffles, from, to| {
                    pick_bytes(simd, shuffles, &group[from..], &mut codes[to..]);
                    pick_offsets(simd, shuffles, base, from, &mut offsets[to..]);
                },
            );
        }
        found += bits.count_ones() as usize;
    }
    found
}

/// Buffers for the tokens that remain when the skipped ones are dropped.
pub struct KeptTokens {
    pub codes: [u8; Self::MAX_LEN + SPARE],
    pub starts: [u16; Self::MAX_LEN + SPARE],
    pub ends: [u16; Self::MAX_LEN + SPARE],
}

impl KeptTokens {
    /// The most tokens to handle at a time, so that these buffers stay in the L1 cache.
    pub const MAX_LEN: usize = 1024;

    pub fn new() -> Self {
        Self { codes: [0; _], starts: [0; _], ends: [0; _] }
    }

    /// Keeps those of the first `len` tokens that are not skipped, and returns their number. Token
    /// `i` lies between `bounds[i]` and `bounds[i + 1]`.
    #[inline(always)]
    pub fn drop_skipped<S: Simd>(
        &mut self,
        simd: S,
        codes: &[u8],
        bounds: &[u16],
        len: usize,
    ) -> usize {
        let all_codes = codes;
        let mut kept = 0;
        // As in `list_events`, each mask is computed one group ahead.
        let mut next_bits = lanes_equal(simd, codes, 0, code::SKIP);
        for at in (0..len).step_by(GROUP) {
            let (codes, starts, ends) =
                (window(codes, at), window(bounds, at), window(bounds, at + 1));
            let out_codes = window_mut(&mut self.codes, kept);
            let (out_starts, out_ends) =
                (window_mut(&mut self.starts, kept), window_mut(&mut self.ends, kept));
            let skipped = std::mem::replace(
                &mut next_bits,
                lanes_equal(simd, all_codes, at + GROUP, code::SKIP),
            );
            let in_range = u64::MAX >> GROUP.saturating_sub(len - at);
            let bits = !skipped & in_range;
            if has_compress::<S>() {
                compress_bytes(simd, bits, codes, out_codes);
                compress_u16s(simd, bits, starts, out_starts);
                compress_u16s(simd, bits, ends, out_ends);
            } else {
                by_eights(
                    bits,
                    #[inline(always)]
                    |shuffles, from, to| {
                        pick_bytes(simd, shuffles, &codes[from..], &mut out_codes[to..]);
                        pick_u16s(simd, shuffles, &starts[from..], &mut out_starts[to..]);
                        pick_u16s(simd, shuffles, &ends[from..], &mut out_ends[to..]);
                    },
                );
            }
            kept += bits.count_ones() as usize;
        }
        kept
    }
}
