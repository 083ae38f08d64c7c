//! Hashing and comparing short keys with few branches.

use std::hash::{BuildHasher, RandomState};

/// A keyed hash of byte strings. Lexicon files hold its results, so it must never change.
#[derive(Clone, Copy, Debug)]
pub struct Hasher {
    /// The key.
    pub seed: [u64; 2],
}

impl Default for Hasher {
    /// A hasher with a random key, so that no input can be made to collide in advance.
    fn default() -> Self {
        let random = RandomState::new();
        Self { seed: [random.hash_one(0), random.hash_one(1)] }
    }
}

/// Multiplies, and folds the high half of the product onto the low.
#[inline(always)]
pub fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

/// Two words that, with the length, tell apart all keys of up to 16 bytes.
#[inline(always)]
fn words(key: &[u8]) -> (u64, u64) {
    let len = key.len();
    if len >= 4 {
        // Four overlapping loads cover any length from 4 to 16.
        let step = len >> 3 << 2;
        let quad = |at: usize| {
            // SAFETY: `step` is at most half the length, and 0 below 8, so each load lies in the key.
            let bytes = unsafe { key.as_ptr().add(at).cast::<[u8; 4]>().read() };
            u64::from(u32::from_le_bytes(bytes))
        };
        (quad(0) << 32 | quad(step), quad(len - 4) << 32 | quad(len - 4 - step))
    } else if len > 0 {
        (u64::from(key[0]) << 16 | u64::from(key[len / 2]) << 8 | u64::from(key[len - 1]), 0)
    } else {
        (0, 0)
    }
}

impl Hasher {
    /// The hash of `key`.
    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        let [first, mut state] = self.seed;
        let pair = |bytes: &[u8; 16]| {
            (u128::from_le_bytes(*bytes) as u64, (u128::from_le_bytes(*bytes) >> 64) as u64)
        };
        let (a, b) = match key.last_chunk() {
            Some(last) if key.len() > 16 => {
                for (a, b) in key[..key.len() - 1].as_chunks().0.iter().map(pair) {
                    state = fold(a ^ first, b ^ state);
                }
                pair(last)
            }
            _ => words(key),
        };
        // The second multiplication carries every bit so far into the top ones.
        (fold(a ^ first, b ^ state) ^ key.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

/// `a == b`, without a call for short keys.
#[inline(always)]
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    match a.len() {
        ..=16 => words(a) == words(b),
        17..=32 => {
            (a.first_chunk::<16>() == b.first_chunk()) & (a.last_chunk::<16>() == b.last_chunk())
        }
        _ => a == b,
    }
}

/// A bit for each of `lanes` that is `wanted`.
#[inline(always)]
pub fn lanes_equal(lanes: [u8; 16], wanted: u8) -> u32 {
    use fearless_simd::{Level, dispatch, prelude::*, u8x16};
    // Every machine has the baseline, so this is inlined, and needs no test at run time.
    dispatch!(const { Level::baseline() }, simd => u8x16::simd_from(simd, lanes).simd_eq(wanted).to_bitmask() as u32)
}

/// The length of the longest prefix that `a` and `b` share.
#[inline]
pub fn shared_len(a: &[u8], b: &[u8]) -> usize {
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

/// A number that orders keys as their bytes do, as far as it can tell: the first seven bytes, then
/// the length up to 8. Keys with equal heads are equal, unless that length is 8.
#[inline(always)]
pub fn head(key: &[u8]) -> u64 {
    let len = key.len();
    if let Some(bytes) = key.first_chunk() {
        return u64::from_be_bytes(*bytes) & !0xFF | 8;
    }
    let bytes = match (key.first_chunk(), key.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_be_bytes(first)) << 32
                | u64::from(u32::from_be_bytes(last)) << (64 - 8 * len)
        }
        _ if len == 0 => 0,
        _ => [0, len / 2, len - 1]
            .into_iter()
            .fold(0, |head, at| head | u64::from(key[at]) << (56 - 8 * at)),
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
                assert_eq!(shared_len(&key, &other), at);
                assert_eq!(head(&other) - head(&key), if at < 7 { 1 << (56 - 8 * at) } else { 0 });
            }
        }
    }
}
