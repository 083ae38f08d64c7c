//! Choosing the SIMD instruction set, and a table lookup for 64 bytes at once.

use fearless_simd::{Level, prelude::*, u8x64};
use std::sync::LazyLock;

/// The SIMD instruction sets that this machine has, best first, with their names. Tests run each
/// kernel on all of them.
pub fn vector_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_avx512().map(|level| ("avx512", Level::Avx512(level))),
        best.as_avx2().map(|level| ("avx2", Level::Avx2(level))),
        best.as_sse4_2().map(|level| ("sse4.2", Level::Sse4_2(level))),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(("native", best))];
    levels.into_iter().flatten().chain([("baseline", Level::baseline())]).collect()
}

/// The instruction set that kernels use. It is the one that `LEXLOOM_SIMD` names if the machine has
/// that one, and otherwise the best.
#[inline]
pub fn best_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let levels = vector_levels();
        let wanted = std::env::var("LEXLOOM_SIMD").unwrap_or_default();
        let (_, level) = levels.iter().find(|(name, _)| *name == wanted).unwrap_or(&levels[0]);
        *level
    });
    *LEVEL
}

/// A table with one byte for each ASCII character, which is looked up with shuffle instructions.
#[derive(Clone, Debug)]
pub struct AsciiTable {
    bytes: [u8; 128],
    /// The same table for AVX2: each row of 16 bytes is XORed with the row before it.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    row_changes: [u8; 128],
}

impl AsciiTable {
    /// Creates a table that maps the character `c` to `bytes[c]`.
    #[inline(always)]
    pub fn new(bytes: [u8; 128]) -> Self {
        let mut row_changes = bytes;
        for (byte, above) in row_changes[16..].iter_mut().zip(bytes) {
            *byte ^= above;
        }
        Self { bytes, row_changes }
    }

    /// Looks up each lane. The result is unspecified for a lane that is not ASCII.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, lanes: u8x64<S>) -> u8x64<S> {
        #[cfg(target_arch = "x86_64")]
        if let Level::Avx2(avx2) = simd.level() {
            return look_up_by_rows(avx2, &self.row_changes, *lanes.as_array()).simd_into(simd);
        }
        let (low, high) = self.bytes.split_at(64);
        u8x64::from_slice(simd, low).concat_swizzle_dyn(u8x64::from_slice(simd, high), lanes)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Looks up 64 bytes with AVX2, whose shuffle can index only 16 bytes.
    ///
    /// The loop shuffles all eight rows and XORs the results, subtracting 16 from the index after
    /// each row. A negative index gives zero, so the rows after the one that holds the byte add
    /// nothing. The XOR of the changes up to that row is the entry of the original table.
    #[inline(always)]
    fn look_up_by_rows(avx2: Avx2, row_changes: &[u8; 128], bytes: [u8; 64]) -> [u8; 64] {
        use fearless_simd::{u8x16, u8x32};
        use std::arch::x86_64::*;
        let mut classes = [0; 64];
        for (bytes, classes) in bytes.chunks_exact(32).zip(classes.chunks_exact_mut(32)) {
            let (mut index, mut sum) =
                (u8x32::from_slice(avx2, bytes).into(), _mm256_setzero_si256());
            for row in row_changes.chunks_exact(16) {
                let row = u8x32::block_splat(u8x16::from_slice(avx2, row));
                sum = _mm256_xor_si256(sum, _mm256_shuffle_epi8(row.into(), index));
                index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
            }
            u8x32::simd_from(avx2, sum).store_slice(classes);
        }
        classes
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::dispatch;

    #[test]
    fn every_instruction_set_finds_each_entry() {
        let bytes: [u8; 128] = std::array::from_fn(|c| (c * c / 3 + 7 * c) as u8);
        let table = AsciiTable::new(bytes);
        for (name, level) in vector_levels() {
            for first in [0, 64] {
                let lanes: [u8; 64] = std::array::from_fn(|lane| (first + lane) as u8);
                let found = dispatch!(level, simd => {
                    *table.look_up(simd, u8x64::from_slice(simd, &lanes)).as_array()
                });
                assert_eq!(found, bytes[first..first + 64], "{name}");
            }
        }
    }
}
