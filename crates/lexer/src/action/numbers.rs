//! The actions `integer` and `float`.

use super::value::Value;
use lexloom_scan::decimal_digit;
use std::num::IntErrorKind;

pub fn integer(text: &str) -> Option<Value> {
    let text = with_ascii_digits(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        _ => (10, unsigned),
    };
    // `from_str_radix` would accept a second sign, and stops checking digits once it overflows.
    if !digits.chars().all(|c| c.is_digit(radix)) {
        return None;
    }
    let digits = if text.starts_with('-') { format!("-{digits}") } else { digits.to_owned() };
    match i64::from_str_radix(&digits, radix).map_err(|error| *error.kind()) {
        Ok(number) => Some(Value::Integer(number)),
        Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Some(Value::BigInteger { digits, radix })
        }
        Err(_) => None,
    }
}

pub fn float(text: &str) -> Option<Value> {
    with_ascii_digits(text).parse().ok().map(Value::Float)
}

/// Replaces the digits of other scripts with those of ASCII, and removes every `_`.
fn with_ascii_digits(text: &str) -> String {
    let to_ascii = |c: char| {
        if c.is_ascii() {
            return c;
        }
        decimal_digit(c).and_then(|digit| char::from_digit(digit, 10)).unwrap_or(c)
    };
    text.chars().filter(|&c| c != '_').map(to_ascii).collect()
}
