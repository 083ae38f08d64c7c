//! Which vector instructions to use, and a lookup that is made of them.

use fearless_simd::{Level, prelude::*, u8x64};
use std::sync::LazyLock;

/// The vector instruction sets that this machine has, best first, with their names.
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

/// The set that `LEXLOOM_SIMD` names if the machine has it, or else the best.
#[inline]
pub fn best_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let (levels, wanted) = (vector_levels(), std::env::var("LEXLOOM_SIMD").unwrap_or_default());
        levels.iter().find(|(name, _)| *name == wanted).unwrap_or(&levels[0]).1
    });
    *LEVEL
}

/// A byte for each ASCII character, looked up by shuffles.
pub struct AsciiTable {
    bytes: [u8; 128],
    /// Each row of 16, exclusive-or the row before it.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    row_changes: [u8; 128],
}

impl AsciiTable {
    /// The table of these bytes.
    #[inline(always)]
    pub fn new(bytes: [u8; 128]) -> Self {
        let mut row_changes = bytes;
        row_changes[16..].iter_mut().zip(bytes).for_each(|(byte, before)| *byte ^= before);
        Self { bytes, row_changes }
    }

    /// The byte for each lane. Lanes beyond ASCII get any value.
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
    /// AVX2 shuffles within 16 bytes only, but gives zero for a negative index. So taking 16 from
    /// the index for each row sums the changes from row to row up to the byte's own.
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
