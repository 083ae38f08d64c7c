//! Escapes users' text, so that a terminal, a spreadsheet or a JSON reader takes it as plain text.

use std::io::Write;

/// Writes `text` with backslash escapes for `\`, control characters and bytes that are not UTF-8.
#[inline]
pub fn plain(text: &[u8], out: &mut Vec<u8>) {
    escaped(text, false, out);
}

/// Undoes [`plain`], and appends the result to `out`. Returns `None` if an escape is malformed.
pub fn parse_plain(mut written: &str, out: &mut Vec<u8>) -> Option<()> {
    while let Some((before, rest)) = written.split_once('\\') {
        out.extend_from_slice(before.as_bytes());
        let (letter, rest) = rest.split_at_checked(1)?;
        written = rest;
        match letter {
            "n" => out.push(b'\n'),
            "r" => out.push(b'\r'),
            "t" => out.push(b'\t'),
            "\\" => out.push(b'\\'),
            "x" => {
                out.push(u8::from_str_radix(rest.get(..2)?, 16).ok()?);
                written = &rest[2..];
            }
            "u" => {
                let c = char::from_u32(u32::from_str_radix(rest.get(..4)?, 16).ok()?)?;
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                written = &rest[4..];
            }
            _ => return None,
        }
    }
    out.extend_from_slice(written.as_bytes());
    Some(())
}

/// As [`plain`], and with a backslash before a first character that would make a spreadsheet or a
/// CSV reader take the cell for a formula or a quotation.
#[inline]
pub fn cell(text: &[u8], out: &mut Vec<u8>) {
    let needs_guard = match text {
        [b'"', ..] => true,
        [b'=' | b'+' | b'-' | b'@', rest @ ..] => {
            let is_number = || str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok());
            !rest.iter().all(|byte| b"=+-<>".contains(byte)) && !is_number()
        }
        _ => false,
    };
    if needs_guard {
        out.push(b'\\');
    }
    plain(text, out);
}

/// Writes a JSON string. A byte that is not UTF-8 becomes U+DC00 plus the byte.
#[inline]
pub fn json(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    escaped(text, true, out);
    out.push(b'"');
}

#[inline]
fn escaped(text: &[u8], is_json: bool, out: &mut Vec<u8>) {
    let is_plain =
        |byte: u8| matches!(byte, b' '..=b'~') && byte != b'\\' && (byte != b'"' || !is_json);
    // Unlike `all`, a fold has no early exit, and so is vectorized.
    if text.iter().fold(true, |all, &byte| all & is_plain(byte)) {
        out.extend_from_slice(text);
        return;
    }
    for chunk in text.utf8_chunks() {
        let (valid, mut written) = (chunk.valid(), 0);
        let needs_escape = |c: char| c.is_control() || c == '\\' || (c == '"' && is_json);
        for (at, c) in valid.char_indices().filter(|&(_, c)| needs_escape(c)) {
            out.extend_from_slice(&valid.as_bytes()[written..at]);
            written = at + c.len_utf8();
            match c {
                '\n' => out.extend_from_slice(br"\n"),
                '\r' => out.extend_from_slice(br"\r"),
                '\t' => out.extend_from_slice(br"\t"),
                '\\' | '"' => out.extend_from_slice(&[b'\\', c as u8]),
                _ => _ = write!(out, r"\u{:04x}", u32::from(c)),
            }
        }
        out.extend_from_slice(&valid.as_bytes()[written..]);
        for byte in chunk.invalid() {
            _ = write!(out, r"\{}{byte:02x}", if is_json { "udc" } else { "x" });
        }
    }
}
