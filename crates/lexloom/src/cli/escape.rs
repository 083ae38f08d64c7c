//! Users' text, written so that it stays text for a terminal, a table or a JSON reader.

use std::io::Write;

/// Writes `text` with backslash escapes for `\`, control characters and bytes that are not UTF-8.
#[inline]
pub fn plain(text: &[u8], out: &mut Vec<u8>) {
    escaped(text, false, out);
}

/// As [`plain`], and with a backslash before a first character that would make a spreadsheet or a
/// CSV reader take the cell for a formula or a quotation.
#[inline]
pub fn cell(text: &[u8], out: &mut Vec<u8>) {
    let is_active = match text {
        [b'"', ..] => true,
        [b'=' | b'+' | b'-' | b'@', rest @ ..] => {
            let is_number = || str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok());
            !rest.iter().all(|byte| b"=+-<>".contains(byte)) && !is_number()
        }
        _ => false,
    };
    if is_active {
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
    if text.iter().fold(true, |all, &byte| all & is_plain(byte)) {
        return out.extend_from_slice(text);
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
