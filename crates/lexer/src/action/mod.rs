//! Turning a token's text into a value.

use lexloom_core::memory;
use lexloom_core::text::control_escape;
use lexloom_scan::decimal_digit;
use std::any::Any;
use std::fmt;
use std::num::IntErrorKind;
use std::str::{Chars, FromStr};
use std::sync::Arc;

/// What an [`Action`] makes of a token.
#[derive(Clone, Debug)]
pub enum Value {
    /// From [`Action::Integer`].
    Integer(i64),
    /// From [`Action::Integer`], when 64 bits are too few.
    BigInteger {
        /// ASCII digits, after a `-` if the number is negative.
        digits: String,
        /// 2, 8, 10 or 16.
        radix: u32,
    },
    /// From [`Action::Float`].
    Float(f64),
    /// From [`Action::Lower`] and [`Action::Unquote`], and from a rule with no action.
    Text(String),
    /// Anything else that a closure makes.
    Other(Arc<dyn Any + Send + Sync>),
}

type Closure = dyn Fn(&str) -> Result<Value, String> + Send + Sync;

/// How a rule's tokens get their value.
#[derive(Clone)]
pub enum Action {
    /// A sign, an optional `0x`, `0o` or `0b`, and digits of any script, with `_` among them.
    Integer,
    /// A decimal number with an optional exponent.
    Float,
    /// The text in lower case.
    Lower,
    /// The text between quotes, with the escapes of JSON and C and doubled quotes undone.
    Unquote,
    /// See [`Action::new`].
    Closure(Arc<Closure>),
}

impl Action {
    /// An action that calls `closure` during the scan, for each token in order. Its error message is reported at the token's place.
    pub fn new(closure: impl Fn(&str) -> Result<Value, String> + Send + Sync + 'static) -> Self {
        Self::Closure(Arc::new(closure))
    }

    /// Whether it runs during the scan, and not when the value is asked for.
    pub(crate) fn runs_at_once(&self) -> bool {
        matches!(self, Self::Closure(_))
    }

    pub(crate) fn apply(&self, text: &str) -> Result<Value, String> {
        // The value may be a copy of the text, grown once.
        memory::require(2 * text.len());
        match self {
            Self::Integer => integer(text).ok_or_else(|| "it is not an integer".into()),
            Self::Float => plain_digits(text)
                .parse()
                .map(Value::Float)
                .map_err(|_| "it is not a number".into()),
            Self::Lower => Ok(Value::Text(text.to_lowercase())),
            Self::Unquote => unquote(text).map(Value::Text),
            Self::Closure(closure) => closure(text),
        }
    }
}

impl FromStr for Action {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "integer" => Ok(Self::Integer),
            "float" => Ok(Self::Float),
            "lower" => Ok(Self::Lower),
            "unquote" => Ok(Self::Unquote),
            _ => Err(format!(
                "no action is named {name:?}; there are integer, float, lower and unquote"
            )),
        }
    }
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Integer => "integer",
            Self::Float => "float",
            Self::Lower => "lower",
            Self::Unquote => "unquote",
            Self::Closure(_) => "closure",
        })
    }
}

/// `text` with ASCII digits in place of all others, and without `_`.
fn plain_digits(text: &str) -> String {
    let plain = |c: char| match c.is_ascii() {
        true => c,
        false => decimal_digit(c).and_then(|digit| char::from_digit(digit, 10)).unwrap_or(c),
    };
    text.chars().filter(|&c| c != '_').map(plain).collect()
}

fn integer(text: &str) -> Option<Value> {
    let text = plain_digits(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        _ => (10, unsigned),
    };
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

pub(crate) fn unquote(text: &str) -> Result<String, String> {
    let inside =
        |quote: &'static str| Some((quote, text.strip_prefix(quote)?.strip_suffix(quote)?));
    // In `'''a'''` the quotes could be tripled or doubled. SQL has the second, and `"""` the first.
    let quotes = [r#"""""#, "\"", "'", "`"];
    let (quote, inside) = quotes.into_iter().find_map(inside).ok_or("it is not in quotes")?;
    let mut plain = String::with_capacity(inside.len());
    let mut chars = inside.chars();
    while let Some(c) = chars.next() {
        if c == '\\' {
            plain.extend(escape(&mut chars)?);
            continue;
        }
        if quote.chars().eq([c]) && chars.as_str().starts_with(quote) {
            chars.next();
        }
        plain.push(c);
    }
    Ok(plain)
}

/// Reads what follows a backslash. A line break there stands for nothing.
fn escape(chars: &mut Chars) -> Result<Option<char>, String> {
    let rest = chars.as_str();
    let code = match chars.next() {
        Some('\r') if rest.starts_with("\r\n") => return escape(chars),
        Some('\n') => return Ok(None),
        Some('0'..='7') => {
            *chars = rest.chars();
            number(chars, rest.chars().take(3).take_while(|c| c.is_digit(8)).count(), 8)
        }
        Some('x') => number(chars, 2, 16),
        Some('u') => utf16(chars),
        Some('U') => number(chars, 8, 16),
        Some(c) if c.is_alphanumeric() => control_escape(c),
        other => other.map(u32::from),
    };
    let written = &rest[..rest.len() - chars.as_str().len()];
    let c = code.and_then(char::from_u32).ok_or_else(|| format!("\\{written} is no character"))?;
    Ok(Some(c))
}

fn number(chars: &mut Chars, len: usize, radix: u32) -> Option<u32> {
    (0..len).try_fold(0, |number, _| Some(number * radix + chars.next()?.to_digit(radix)?))
}

fn utf16(chars: &mut Chars) -> Option<u32> {
    let first = number(chars, 4, 16)?;
    if !(0xD800..0xDC00).contains(&first) {
        return Some(first);
    }
    *chars = chars.as_str().strip_prefix("\\u")?.chars();
    let pair = [first as u16, number(chars, 4, 16)? as u16];
    char::decode_utf16(pair).next()?.ok().map(u32::from)
}
