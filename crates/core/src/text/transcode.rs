//! Converting the fixed-width encodings to UTF-8 with SIMD, without a branch for each character.

use crate::memory;
use crate::simd::best_level;
use crate::text::push_char;
use fearless_simd::{dispatch, prelude::*, u32x16};

/// The number of characters in one vector.
const LANES: usize = 16;
/// The number of characters that are converted on the stack before they are appended.
const BLOCK: usize = 256;

/// Appends `units` as UTF-8, with the same result as [`push_char`] on each.
#[inline]
pub fn push_units<T: Copy + Into<u32>>(units: &[T], out: &mut Vec<u8>) {
    let (runs, rest) = units.as_chunks::<LANES>();
    if !runs.is_empty() {
        dispatch!(best_level(), simd => push_runs(simd, runs, out));
    }
    for &c in rest {
        push_char(c.into(), out);
    }
}

#[inline(always)]
fn push_runs<S: Simd, T: Copy + Into<u32>>(simd: S, runs: &[[T; LANES]], out: &mut Vec<u8>) {
    let mut bytes = [0; 4 * BLOCK + 4 * LANES];
    for block in runs.chunks(BLOCK / LANES) {
        let mut len = 0;
        for run in block {
            let (mut wide, mut narrow) = ([0u32; LANES], [0; LANES]);
            for lane in 0..LANES {
                wide[lane] = run[lane].into();
                narrow[lane] = run[lane].into() as u8;
            }
            let c = u32x16::from_slice(simd, &wide);
            let room = &mut bytes[len..len + 4 * LANES + 4];
            if c.simd_lt(0x80).all_true() {
                room[..LANES].copy_from_slice(&narrow);
                len += LANES;
                continue;
            }
            // Spread the bits of each character over four bytes as the longest form of UTF-8 does,
            // with the first byte lowest. A shorter form is the last bytes of that, with its own
            // marker bits.
            let payload =
                (c >> 18) | (c >> 4 & 0x3F00) | (c << 10 & 0x3F_0000) | (c << 24 & 0x3F00_0000);
            let (mut words, mut widths) = (payload | 0x8080_80F0, u32x16::splat(simd, 4));
            for (limit, form, width) in [
                (0x1_0000, payload >> 8 | 0x80_80E0, 3),
                (0x800, payload >> 16 | 0x80C0, 2),
                (0x80, c, 1),
            ] {
                words = c.simd_lt(limit).select(form, words);
                widths = c.simd_lt(limit).select(u32x16::splat(simd, width), widths);
            }
            // Write four bytes for each character, and advance by its true width. The remainder
            // changes nothing, but lets the compiler drop the bounds check.
            let mut at = 0;
            for (word, &width) in words.as_array().iter().zip(widths.as_array()) {
                room[at % (4 * LANES)..][..4].copy_from_slice(&word.to_le_bytes());
                at += width as usize;
            }
            len += at;
        }
        memory::extend_from_slice(out, &bytes[..len]);
    }
}

#[test]
fn every_character_is_written_as_it_is_alone() {
    fn check<T: Copy + Into<u32>>(units: Vec<T>) {
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        push_units(&units, &mut found);
        for &c in &units {
            push_char(c.into(), &mut expected);
        }
        assert!(found == expected);
    }
    check((0..=u8::MAX).collect());
    check((0..=u16::MAX).flat_map(|c| [c, c % 200]).collect());
    check((0..=0x10_FFFFu32).chain(5..99).collect());
}
