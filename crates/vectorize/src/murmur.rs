//! MurmurHash3 (x86, 32 bits, seed 0), which scikit-learn's hashed columns are defined by.

/// The hash of the first `len` bytes. The fewer branches for its tail need four more after them.
#[inline(always)]
pub fn murmur3(bytes: &[u8], len: usize) -> i32 {
    let scramble =
        |block: u32| block.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
    let mix = |hash: u32, block: &[u8; 4]| {
        (hash ^ scramble(u32::from_le_bytes(*block)))
            .rotate_left(13)
            .wrapping_mul(5)
            .wrapping_add(0xE654_6B64)
    };
    let (blocks, whole) = (bytes.as_chunks().0, len / 4);
    let mut hash = match blocks.first_chunk::<3>().filter(|_| whole <= 3) {
        // Most words are this short; hashing three blocks and choosing is quicker than a loop.
        Some([a, b, c]) => {
            let one = mix(0, a);
            let two = mix(one, b);
            [0, one, two, mix(two, c)][whole]
        }
        None => blocks[..whole].iter().fold(0, mix),
    };
    hash ^= scramble(u32::from_le_bytes(blocks[whole]) & ((1 << (8 * (len % 4))) - 1)) ^ len as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    (hash ^ hash >> 16) as i32
}
