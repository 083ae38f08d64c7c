//! What `\w` and `\d` match in Lexloom's own dialect.

use super::charset::CharSet;
use std::sync::LazyLock;

pub(super) static WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\w"));
pub(super) static ASCII_WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known("[[:word:]]"));

/// Whether `\w` matches the code point `c`.
#[inline]
pub fn is_word_char(c: u32) -> bool {
    // Both tables have one bit for each character.
    const ASCII: [u64; 2] = [0x03FF << 48, 0x07FF_FFFE_87FF_FFFE];
    static BASIC_PLANE: LazyLock<[u64; 1024]> = LazyLock::new(|| {
        let mut bits = [0; 1024];
        for &(low, high) in WORD.ranges() {
            for c in low..=high.min(0xFFFF) {
                bits[c as usize / 64] |= 1 << (c % 64);
            }
        }
        bits
    });
    match c {
        ..0x80 => ASCII[c as usize / 64] >> (c % 64) & 1 == 1,
        0x80..0x1_0000 => BASIC_PLANE[c as usize / 64] >> (c % 64) & 1 == 1,
        _ => WORD.contains(c),
    }
}

/// The value of `c` as a decimal digit, if `\d` matches it.
pub fn decimal_digit(c: char) -> Option<u32> {
    static DIGITS: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\d"));
    // Unicode keeps each script's digits together, from zero up.
    let (zero, _) =
        DIGITS.ranges().iter().find(|(low, high)| (*low..=*high).contains(&c.into()))?;
    Some((u32::from(c) - zero) % 10)
}

#[test]
fn is_word_char_agrees_with_the_class() {
    assert!((0..=super::LAST_CHAR).all(|c| is_word_char(c) == WORD.contains(c)));
}
