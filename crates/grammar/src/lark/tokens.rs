//! The tokens of Lark's grammar language.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    RuleName,
    TerminalName,
    String,
    Regex,
    Number,
    /// `!`, `?` or both, before the name of a rule.
    Modifiers,
    /// Punctuation, or a directive such as `%import`.
    Fixed(&'static str),
    Newline,
    End,
    /// Text that is no token, with the message for the error.
    Invalid(&'static str),
}

/// The texts of [`Token::Fixed`]. The first that matches is taken, so `..` stands before `.`.
const PUNCTUATION: [&str; 16] =
    ["(", ")", "[", "]", "{", "}", ":", ",", "|", "..", ".", "~", "->", "+", "*", "?"];
const DIRECTIVES: [&str; 5] = ["%ignore", "%override", "%declare", "%extend", "%import"];

/// The first token at or after the byte `at`, and its range.
pub fn next(text: &str, mut at: usize) -> (Token, Range<usize>) {
    loop {
        // Two views of what follows: past all white space, and past that on this line alone.
        let past_lines = text[at..].trim_start();
        let past_spaces = text[at..].trim_start_matches([' ', '\t']);
        let next_visible = text.len() - past_lines.len();
        let start = text.len() - past_spaces.len();

        if past_lines.starts_with('#') || past_lines.starts_with("//") {
            at = next_visible + past_lines.find('\n').unwrap_or(past_lines.len());
            continue;
        }
        if after_line_end(past_spaces).is_some() {
            // A line that starts with `|` continues the definition on the line before.
            if past_lines.starts_with('|') {
                return (Token::Fixed("|"), next_visible..next_visible + 1);
            }
            return (Token::Newline, start..next_visible);
        }
        if let Some(after_backslash) = past_spaces.strip_prefix('\\')
            && let Some(next_line) = after_line_end(after_backslash.trim_start_matches(' '))
        {
            at = text.len() - next_line.len();
            continue;
        }
        let (token, len) = token_at_start(past_spaces);
        return (token, start..start + len);
    }
}

fn after_line_end(text: &str) -> Option<&str> {
    text.strip_prefix('\n').or_else(|| text.strip_prefix("\r\n"))
}

/// The token that `text` starts with, and its length.
fn token_at_start(text: &str) -> (Token, usize) {
    let end_of_run = |from: usize, belongs: fn(&u8) -> bool| {
        from + text.bytes().skip(from).take_while(belongs).count()
    };
    match text.as_bytes() {
        [] => (Token::End, 0),
        [b'a'..=b'z', ..] | [b'_', b'a'..=b'z', ..] => {
            (Token::RuleName, end_of_run(0, |c| matches!(c, b'_' | b'a'..=b'z' | b'0'..=b'9')))
        }
        [b'A'..=b'Z', ..] | [b'_', b'A'..=b'Z', ..] => {
            (Token::TerminalName, end_of_run(0, |c| matches!(c, b'_' | b'A'..=b'Z' | b'0'..=b'9')))
        }
        [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9', ..] => {
            (Token::Number, end_of_run(1, u8::is_ascii_digit))
        }
        [b'!', b'?', b'_' | b'a'..=b'z', ..] | [b'?', b'!', b'_' | b'a'..=b'z', ..] => {
            (Token::Modifiers, 2)
        }
        [b'!' | b'?', b'_' | b'a'..=b'z', ..] => (Token::Modifiers, 1),
        [b'"', ..] => match end_of_literal(text, b'"') {
            Some(end) if !text[..end].contains('\n') => {
                let has_flag = text[end..].starts_with('i');
                (Token::String, end + usize::from(has_flag))
            }
            _ => (Token::Invalid("this string is not closed on its line"), 1),
        },
        [b'/', ..] => match end_of_literal(text, b'/') {
            Some(end) => (Token::Regex, end_of_run(end, |flag| b"imslux".contains(flag))),
            None => (Token::Invalid("this pattern is never closed"), 1),
        },
        [b'\'', ..] => (Token::Invalid("strings take double quotes"), 1),
        _ => {
            match PUNCTUATION.into_iter().chain(DIRECTIVES).find(|fixed| text.starts_with(fixed)) {
                Some(fixed) => (Token::Fixed(fixed), fixed.len()),
                None => {
                    (Token::Invalid("this has no meaning in a grammar"), text.ceil_char_boundary(1))
                }
            }
        }
    }
}

/// The position after the `quote` that closes the literal at the start of `text`.
fn end_of_literal(text: &str, quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.as_bytes().get(at)? {
            b'\\' => at += 2,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}
