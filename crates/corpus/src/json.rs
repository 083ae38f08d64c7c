//! What the readers of JSON share. They accept `NaN` and `Infinity`, as Python writes them.

use crate::invalid;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use lexloom_core::{Error, Place, Text};
use serde::de::IgnoredAny;

pub fn parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}

/// Whether `head` starts with an object's first key, perhaps inside an array.
pub fn starts_with_object(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    matches!(parser(head.strip_prefix(b"[").unwrap_or(head)).next_object_bytes(), Ok(Some(_)))
}

/// The length of the value at the start of `json`, including the white space before it.
pub fn value_len(json: &[u8]) -> Result<usize, JiterError> {
    let mut jiter = parser(json);
    let Err(error) = jiter.next_skip() else { return Ok(jiter.current_index()) };
    // jiter refuses lone surrogates and deep nesting, which do no harm in a value that is only
    // skipped, so serde_json gets a second try.
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => Ok(values.byte_offset()),
        Some(Err(other)) if other.is_eof() => {
            let error_type = JiterErrorType::JsonError(JsonErrorType::EofWhileParsingValue);
            Err(JiterError { error_type, index: json.len() })
        }
        _ => Err(error),
    }
}

/// The type of a value, as a message names it.
pub fn kind(peek: Peek) -> &'static str {
    match peek {
        Peek::Null => "null",
        Peek::True | Peek::False => "a boolean",
        Peek::String => "a string",
        Peek::Array => "an array",
        Peek::Object => "an object",
        _ => "a number",
    }
}

/// Converts an error of the parser, which becomes the source of the result.
pub fn syntax_error(error: &JiterError) -> Error {
    let converted = match &error.error_type {
        JiterErrorType::JsonError(
            JsonErrorType::LoneLeadingSurrogateInHexEscape
            | JsonErrorType::UnexpectedEndOfHexEscape,
        ) => invalid("a lone surrogate is no character"),
        other => invalid(format!("this is not valid JSON: {other}")),
    };
    converted.with_source(error.clone())
}

/// Points `error` at byte `at` of `json`, which starts at `origin` in its file.
pub fn point(error: Error, json: &[u8], origin: Place, at: usize) -> Error {
    let at = Text::Utf8(json).floor_boundary(at.min(json.len()));
    error.at(Text::Utf8(json), origin, at..at)
}
