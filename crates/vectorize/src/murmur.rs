//! MurmurHash3 (x86, 32 bits, seed 0), which defines scikit-learn's hashed columns.

/// Hashes the first `len` bytes of `bytes`, which must have at least four more. That lets the last,
/// partial block be loaded whole and masked, without a branch on its length.
#[inline(always)]
pub(crate) fn murmur3(bytes: &[u8], len: usize) -> i32 {
    let scramble =
        |block: u32| block.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
    let mix = |hash: u32, block: &[u8; 4]| {
        (hash ^ scramble(u32::from_le_bytes(*block)))
            .rotate_left(13)
            .wrapping_mul(5)
            .wrapping_add(0xE654_6B64)
    };
    let blocks = bytes.as_chunks().0;
    let whole_blocks = len / 4;
    let mut hash = match blocks.first_chunk::<3>() {
        // Most words are this short. Mixing three blocks and choosing among the results is quicker
        // than a loop, whose end would be mispredicted.
        Some([a, b, c]) if whole_blocks <= 3 => {
            let after_one = mix(0, a);
            let after_two = mix(after_one, b);
            [0, after_one, after_two, mix(after_two, c)][whole_blocks]
        }
        _ => blocks[..whole_blocks].iter().fold(0, mix),
    };
    let tail = u32::from_le_bytes(blocks[whole_blocks]) & ((1 << (8 * (len % 4))) - 1);
    hash ^= scramble(tail) ^ len as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    (hash ^ hash >> 16) as i32
}
