//! Python's three widths of string → UTF-8, without a branch for each character.

use crate::memory;
use crate::simd::best_level;
use crate::text::push_char;
use fearless_simd::{dispatch, prelude::*, u32x16};

const RUN: usize = 16;
/// The units that are converted on the stack before they are appended.
const BLOCK: usize = 256;

/// Appends `units` as [`push_char`] does.
#[inline]
pub fn push_units<T: Copy + Into<u32>>(units: &[T], out: &mut Vec<u8>) {
    let (runs, rest) = units.as_chunks::<RUN>();
    if !runs.is_empty() {
        dispatch!(best_level(), simd => push_runs(simd, runs, out));
    }
    rest.iter().for_each(|&c| push_char(c.into(), out));
}

#[inline(always)]
fn push_runs<S: Simd, T: Copy + Into<u32>>(simd: S, runs: &[[T; RUN]], out: &mut Vec<u8>) {
    let mut bytes = [0; 4 * BLOCK + 4 * RUN];
    for block in runs.chunks(BLOCK / RUN) {
        let mut len = 0;
        for run in block {
            let (mut wide, mut narrow) = ([0u32; RUN], [0; RUN]);
            for lane in 0..RUN {
                (wide[lane], narrow[lane]) = (run[lane].into(), run[lane].into() as u8);
            }
            let (c, room) = (u32x16::from_slice(simd, &wide), &mut bytes[len..len + 4 * RUN + 4]);
            if c.simd_lt(0x80).all_true() {
                room[..RUN].copy_from_slice(&narrow);
                len += RUN;
                continue;
            }
            // All four bytes of the longest form, first byte lowest. A shorter one is its end.
            let tails =
                (c >> 18) | (c >> 4 & 0x3F00) | (c << 10 & 0x3F_0000) | (c << 24 & 0x3F00_0000);
            let (mut words, mut widths) = (tails | 0x8080_80F0, u32x16::splat(simd, 4));
            for (limit, form, width) in [
                (0x1_0000, tails >> 8 | 0x80_80E0, 3),
                (0x800, tails >> 16 | 0x80C0, 2),
                (0x80, c, 1),
            ] {
                words = c.simd_lt(limit).select(form, words);
                widths = c.simd_lt(limit).select(u32x16::splat(simd, width), widths);
            }
            let mut at = 0;
            for (word, &width) in words.as_array().iter().zip(widths.as_array()) {
                room[at % (4 * RUN)..][..4].copy_from_slice(&word.to_le_bytes());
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
        units.iter().for_each(|&c| push_char(c.into(), &mut expected));
        assert!(found == expected);
    }
    check((0..=u8::MAX).collect());
    check((0..=u16::MAX).flat_map(|c| [c, c % 200]).collect());
    check((0..=0x10_FFFFu32).chain(5..99).collect());
}
