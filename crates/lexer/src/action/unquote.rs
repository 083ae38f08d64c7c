//! The action `unquote`, which also reads the literals of rule files.

use lexloom_core::text::control_escape;
use std::str::Chars;

/// `'''` is not among these, because in SQL `'''a'''` is a string with two doubled quotes.
const QUOTES: [&str; 4] = [r#"""""#, "\"", "'", "`"];

/// Decodes a quoted string. The error says what is wrong with it.
pub fn unquote(text: &str) -> Result<String, String> {
    for quote in QUOTES {
        if let Some(rest) = text.strip_prefix(quote)
            && let Some(contents) = rest.strip_suffix(quote)
        {
            return decode(contents, quote);
        }
    }
    Err("it is not in quotes".into())
}

fn decode(contents: &str, quote: &str) -> Result<String, String> {
    let mut decoded = String::with_capacity(contents.len());
    let mut chars = contents.chars();
    while let Some(c) = chars.next() {
        if c == '\\' {
            decoded.extend(escape(&mut chars)?);
            continue;
        }
        let is_doubled_quote = quote.chars().eq([c]) && chars.as_str().starts_with(quote);
        if is_doubled_quote {
            chars.next();
        }
        decoded.push(c);
    }
    Ok(decoded)
}

/// Reads what follows a backslash. An escaped line break stands for no character.
fn escape(chars: &mut Chars) -> Result<Option<char>, String> {
    let rest = chars.as_str();
    let code_point = match chars.next() {
        Some('\n') => return Ok(None),
        Some('\r') if rest.starts_with("\r\n") => {
            chars.next();
            return Ok(None);
        }
        Some('0'..='7') => {
            // The first digit is part of the number, so it is read again.
            *chars = rest.chars();
            let len = rest.chars().take(3).take_while(|c| c.is_digit(8)).count();
            number(chars, len, 8)
        }
        Some('x') => number(chars, 2, 16),
        Some('u') => utf16_escape(chars),
        Some('U') => number(chars, 8, 16),
        Some(letter) if letter.is_alphanumeric() => control_escape(letter),
        Some(punctuation) => Some(u32::from(punctuation)),
        None => None,
    };
    match code_point.and_then(char::from_u32) {
        Some(c) => Ok(Some(c)),
        None => {
            let written = &rest[..rest.len() - chars.as_str().len()];
            Err(format!("\\{written} is no character"))
        }
    }
}

/// Reads exactly `len` digits.
fn number(chars: &mut Chars, len: usize, radix: u32) -> Option<u32> {
    let mut number = 0;
    for _ in 0..len {
        number = number * radix + chars.next()?.to_digit(radix)?;
    }
    Some(number)
}

/// Reads the four digits of a `\u`. After a high surrogate, it also reads the `\u` of the low one.
fn utf16_escape(chars: &mut Chars) -> Option<u32> {
    let first = number(chars, 4, 16)?;
    if !(0xD800..0xDC00).contains(&first) {
        return Some(first);
    }
    *chars = chars.as_str().strip_prefix("\\u")?.chars();
    let second = number(chars, 4, 16)?;
    let decoded = char::decode_utf16([first as u16, second as u16]).next()?;
    decoded.ok().map(u32::from)
}
