//! Hashing and comparing short keys with few branches.

use std::hash::{BuildHasher, RandomState};

/// The bytes of a key that its [`head`] holds.
pub const HEAD_LEN: usize = 7;

/// 2⁶⁴ divided by the golden ratio. Multiplying by it carries every bit into the top ones.
pub(crate) const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// A seeded hash function for byte strings.
///
/// A lexicon's file depends on its results, so the function must never change.
///
/// ```
/// use lexloom_tables::hash::Hasher;
///
/// let hasher = Hasher::default();
/// let same = Hasher { seed: hasher.seed };
/// assert_eq!(hasher.hash(b"word"), same.hash(b"word"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hasher {
    /// Hashers with the same seed give the same results.
    pub seed: [u64; 2],
}

impl Default for Hasher {
    /// A hasher with a random seed, so that nobody can prepare keys that collide.
    fn default() -> Self {
        let random = RandomState::new();
        Self { seed: [random.hash_one(0), random.hash_one(1)] }
    }
}

impl Hasher {
    /// The hash of `key`.
    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        let [secret, mut state] = self.seed;
        let (a, b) = match key.last_chunk() {
            // The last 16 bytes are left for the final round, and may overlap the chunk before.
            Some(last) if key.len() > 16 => {
                for (a, b) in key[..key.len() - 1].as_chunks().0.iter().map(halves) {
                    state = folded_multiply(a ^ secret, b ^ state);
                }
                halves(last)
            }
            _ => load_short_key(key),
        };
        (folded_multiply(a ^ secret, b ^ state) ^ key.len() as u64).wrapping_mul(GOLDEN_RATIO)
    }
}

/// The exclusive-or of the high and the low half of the 128-bit product.
#[inline(always)]
pub fn folded_multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn halves(bytes: &[u8; 16]) -> (u64, u64) {
    let number = u128::from_le_bytes(*bytes);
    (number as u64, (number >> 64) as u64)
}

/// Two numbers that contain every byte of a key of up to 16 bytes. Keys of the same length are equal
/// exactly if these numbers are.
#[inline(always)]
fn load_short_key(key: &[u8]) -> (u64, u64) {
    let len = key.len();
    if len >= 4 {
        // Four overlapping loads of four bytes cover any length from 4 to 16.
        let step = len / 8 * 4;
        let load = |offset: usize| {
            debug_assert!(offset + 4 <= len);
            // SAFETY: `step` is 0 if the length is below 8, and otherwise at most half of it. So
            // `step + 4 <= len`, and each of the four offsets below is between 0 and `len - 4`.
            let bytes = unsafe { key.as_ptr().add(offset).cast::<[u8; 4]>().read() };
            u64::from(u32::from_le_bytes(bytes))
        };
        (load(0) << 32 | load(step), load(len - 4) << 32 | load(len - 4 - step))
    } else if len > 0 {
        (u64::from(key[0]) << 16 | u64::from(key[len / 2]) << 8 | u64::from(key[len - 1]), 0)
    } else {
        (0, 0)
    }
}

/// The same as `a == b`, but keys of up to 32 bytes are compared inline, without calling `memcmp`.
#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    match a.len() {
        ..=16 => load_short_key(a) == load_short_key(b),
        17..=32 => {
            (a.first_chunk::<16>() == b.first_chunk()) & (a.last_chunk::<16>() == b.last_chunk())
        }
        _ => a == b,
    }
}

/// A mask in which bit `i` is set if `lanes[i]` is `wanted`.
#[inline(always)]
pub fn lanes_equal(lanes: [u8; 16], wanted: u8) -> u32 {
    use fearless_simd::{Level, dispatch, prelude::*, u8x16};
    // Every processor has the baseline level, so this is inlined, and detects nothing at run time.
    dispatch!(const { Level::baseline() }, simd => {
        u8x16::simd_from(simd, lanes).simd_eq(wanted).to_bitmask() as u32
    })
}

/// The length of the longest prefix that `a` and `b` share.
#[inline]
pub fn common_prefix_len(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return len + difference.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

/// An abbreviated key: a number that stands in for `key` in comparisons.
///
/// Its upper seven bytes are the first seven of the key, padded with zeros. Its lowest byte is the
/// key's length, or 8 if that is less. Keys with different heads are ordered as their heads are.
/// Keys with the same head are equal, unless that last byte is 8.
///
/// ```
/// use lexloom_tables::hash::head;
///
/// assert!(head(b"cat") < head(b"cats"));
/// assert_eq!(head(b"category"), head(b"categories"));
/// ```
#[inline(always)]
pub fn head(key: &[u8]) -> u64 {
    let len = key.len();
    if let Some(bytes) = key.first_chunk() {
        return u64::from_be_bytes(*bytes) & !0xFF | 8;
    }
    // A shorter key is covered by loads that may overlap, which avoids a loop over its bytes.
    let bytes = match (key.first_chunk(), key.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_be_bytes(first)) << 32
                | u64::from(u32::from_be_bytes(last)) << (64 - 8 * len)
        }
        _ if len == 0 => 0,
        _ => {
            let byte = |offset: usize| u64::from(key[offset]) << (56 - 8 * offset);
            byte(0) | byte(len / 2) | byte(len - 1)
        }
    };
    bytes | len as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_and_the_length_count() {
        let hasher = Hasher::default();
        for len in 0..50 {
            let key = vec![0; len];
            assert_ne!(hasher.hash(&key), hasher.hash(&vec![0; len + 1]));
            assert!(len > 7 || head(&key) < head(&vec![0; len + 1]));
            for at in 0..len {
                let mut other = key.clone();
                other[at] = 1;
                assert_ne!(hasher.hash(&key), hasher.hash(&other));
                assert!(!equal(&key, &other) && equal(&other, &other.clone()));
                assert_eq!(common_prefix_len(&key, &other), at);
                assert_eq!(head(&other) - head(&key), if at < 7 { 1 << (56 - 8 * at) } else { 0 });
            }
        }
    }
}
