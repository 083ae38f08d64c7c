//! Strings, patterns and ranges, with their escapes read as Lark reads them.

use super::expr::{Expr, Kind};
use crate::source::Sources;
use crate::{Source, Spelling};
use lexloom_core::Result;

const BAD_ESCAPE: &str = "this holds an incomplete escape, or one for no character";

/// The spelling of a [`Kind::Literal`] or a [`Kind::Range`].
pub fn spelling(sources: &[Source], node: &Expr) -> Result<Spelling> {
    let spelling = match (node.kind, &node.children[..]) {
        (Kind::Range, [low, high]) => range(sources.text(low.span), sources.text(high.span)),
        _ => literal(sources.text(node.span)),
    };
    spelling.map_err(|message| sources.error(node.span, message))
}

fn range(low: &str, high: &str) -> Result<Spelling, &'static str> {
    Ok(Spelling::regex(format!("[{}-{}]", range_end(low)?, range_end(high)?)))
}

/// The text between the quotes of one end of a range.
fn range_end(written: &str) -> Result<&str, &'static str> {
    let content = written[1..].strip_suffix('"').unwrap_or_default();
    if Spelling::regex(unescape(content, true)?).char_count() != 1 {
        return Err("each end of a range must be one character");
    }
    Ok(content)
}

fn literal(written: &str) -> Result<Spelling, &'static str> {
    let (delimiter, rest) = written.split_at(1);
    let is_regex = delimiter == "/";
    let (content, flags) = rest.rsplit_once(delimiter).expect("the token is a closed literal");
    if content.contains('\n') && !flags.contains('x') {
        return Err("a pattern may span lines only under the flag x");
    }
    if content.is_empty() {
        return Err("a terminal cannot be empty");
    }
    let mut text = unescape(&content.replace("\r\n", "\n").replace('\r', "\n"), is_regex)?;
    if !is_regex {
        text = text.replace(r"\\", r"\");
    }
    let flags = "ilmsux".chars().filter(|&flag| flags.contains(flag)).collect();
    Ok(Spelling { text, is_regex, flags, literal: Some(written.into()) })
}

/// Replaces the escapes that stand for a character. Others, such as `\d`, are left as they are.
fn unescape(mut rest: &str, is_regex: bool) -> Result<String, &'static str> {
    let mut text = String::with_capacity(rest.len());
    while let Some((before, escape)) = rest.split_once('\\') {
        text += before;
        let letter = escape.chars().next().ok_or(BAD_ESCAPE)?;
        rest = &escape[letter.len_utf8()..];
        match letter {
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            'f' => text.push('\x0C'),
            '"' => text.push('"'),
            // Lark takes the second backslash for an escape of the quote.
            '\\' if rest.starts_with('"') => text.push('\\'),
            'x' | 'u' | 'U' => {
                let len = match letter {
                    'x' => 2,
                    'u' => 4,
                    _ => 8,
                };
                let digits =
                    rest.get(..len).filter(|digits| !digits.starts_with('+')).ok_or(BAD_ESCAPE)?;
                let code = u32::from_str_radix(digits, 16).or(Err(BAD_ESCAPE))?;
                match char::from_u32(code) {
                    Some(c) => text.push(c),
                    // A lone surrogate is no `char`, but a pattern can hold it as an escape.
                    None if is_regex && code < 0xE000 => text += &format!(r"\u{code:x}"),
                    None => return Err(BAD_ESCAPE),
                }
                rest = &rest[len..];
            }
            other => text.extend(['\\', other]),
        }
    }
    Ok(text + rest)
}
