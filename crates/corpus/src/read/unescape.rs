//! Unescaping a JSON string. This takes most of the time of reading JSON, so it uses SIMD.

use fearless_simd::{dispatch, prelude::*, u8x64};
use lexloom_core::simd::best_level;

/// The bytes that the output needs beyond the length of the input. It is the width of a vector.
pub const SLACK: usize = 64;

/// The lengths of a string between its quotes, with its escapes and without them.
#[derive(Debug, PartialEq)]
pub struct Lengths {
    pub read: usize,
    pub written: usize,
}

/// Writes the text of the string that `json` continues, after its opening quote, to `out`.
/// Returns `None` if the string is malformed or has a lone surrogate.
pub fn unescape(json: &[u8], out: &mut [u8]) -> Option<Lengths> {
    dispatch!(best_level(), simd => unescape_with(simd, json, out))
}

#[inline(always)]
fn unescape_with<S: Simd>(simd: S, json: &[u8], out: &mut [u8]) -> Option<Lengths> {
    let (mut read, mut written) = (0, 0);
    loop {
        // A whole vector is copied. What lies beyond its first special byte is overwritten later.
        let bytes = load(simd, &json[read..]);
        bytes.store_slice(&mut out[written..written + SLACK]);
        let special =
            (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(0x20)).to_bitmask();
        if special == 0 {
            read += SLACK;
            written += SLACK;
            continue;
        }
        read += special.trailing_zeros() as usize;
        written += special.trailing_zeros() as usize;
        match json.get(read)? {
            b'"' => return Some(Lengths { read, written }),
            b'\\' => {}
            _ => return None,
        }
        // If the writer allowed only ASCII, text in other scripts is a long run of escapes.
        while let [b'\\', letter, ..] = json[read..] {
            if letter == b'u' {
                let (character, len) = unicode_escape(&json[read..])?;
                read += len;
                written += character.encode_utf8(&mut out[written..]).len();
            } else {
                let byte = ESCAPED[usize::from(letter)];
                if byte == 0 {
                    return None;
                }
                out[written] = byte;
                read += 2;
                written += 1;
            }
        }
        if json[read..] == *b"\\" {
            return None;
        }
    }
}

/// Loads a vector, padded with zeros. A zero is a control character, so it stops the search.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8]) -> u8x64<S> {
    if let Some(whole) = bytes.first_chunk::<SLACK>() {
        return u8x64::from_slice(simd, whole);
    }
    let mut padded = [0; SLACK];
    padded[..bytes.len()].copy_from_slice(bytes);
    u8x64::from_slice(simd, &padded)
}

/// What each byte stands for after a backslash, or zero.
const ESCAPED: [u8; 256] = table(br#""\/bfnrt"#, b"\"\\/\x08\x0C\n\r\t", 0);
const HEX_DIGITS: [u8; 256] = table(
    b"0123456789abcdefABCDEF",
    &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 10, 11, 12, 13, 14, 15],
    u8::MAX,
);

const fn table(keys: &[u8], values: &[u8], default: u8) -> [u8; 256] {
    let (mut table, mut index) = ([default; 256], 0);
    while index < keys.len() {
        table[keys[index] as usize] = values[index];
        index += 1;
    }
    table
}

/// The character of a `\u` escape or of a surrogate pair, and its length in `json`.
#[inline(always)]
fn unicode_escape(json: &[u8]) -> Option<(char, usize)> {
    let first = code_unit(json)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, 6));
    }
    let pair = char::decode_utf16([first, code_unit(&json[6..])?]).next()?;
    Some((pair.ok()?, 12))
}

#[inline(always)]
fn code_unit(json: &[u8]) -> Option<u16> {
    let &[b'\\', b'u', a, b, c, d] = json.first_chunk()? else { return None };
    let [a, b, c, d] = [a, b, c, d].map(|digit| u16::from(HEX_DIGITS[usize::from(digit)]));
    ((a | b | c | d) < 16).then_some(a << 12 | b << 8 | c << 4 | d)
}

#[cfg(test)]
mod tests {
    use super::*;
    use lexloom_core::simd::vector_levels;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn nearly_a_string() -> impl Strategy<Value = String> {
        let valid = vec![
            "é",
            "😀",
            r"\n",
            r"\\",
            r#"\""#,
            r"\/",
            r"\b",
            r"\u00E9",
            r"\u0000",
            r"\ud83d\ude00",
        ];
        let odd = vec!["\"", "\\", "\t", r"\x", r"\u12", r"\ud83d", r"\ude00", r"\u00g0"];
        let piece = prop_oneof![
            8 => "[a-z ]{0,70}",
            8 => prop::sample::select(valid).prop_map(String::from),
            1 => prop::sample::select(odd).prop_map(String::from),
        ];
        (prop::collection::vec(piece, 0..12), "(\"[a-z]{0,70})?")
            .prop_map(|(all, end)| all.concat() + &end)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn strings_equal_those_of_serde_json(json in nearly_a_string()) {
            let quoted = format!("\"{json}");
            let mut strings = serde_json::Deserializer::from_str(&quoted).into_iter::<String>();
            let expected = strings.next().unwrap().ok().map(|text| (strings.byte_offset() - 2, text.into_bytes()));
            for (_, level) in vector_levels() {
                let mut out = vec![0; json.len() + SLACK];
                let lengths = dispatch!(level, simd => unescape_with(simd, json.as_bytes(), &mut out));
                let found = lengths.map(|lengths| (lengths.read, out[..lengths.written].to_vec()));
                prop_assert_eq!(&found, &expected);
            }
        }
    }
}
