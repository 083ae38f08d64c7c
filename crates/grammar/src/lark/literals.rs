//! Strings, patterns and ranges, with their escapes read as Lark reads them.

use super::expr::{Expr, Kind};
use crate::Sources;
use crate::{Source, Spelling};
use lexloom_core::Result;

/// The spelling of a [`Kind::Literal`] or a [`Kind::Range`].
pub fn spelling(sources: &[Source], node: &Expr) -> Result<Spelling> {
    let text = |node: &Expr| sources.text(node.span.0);
    let spelling = match (node.kind, &node.children[..]) {
        (Kind::Range, [low, high]) => range([text(low), text(high)]),
        _ => literal(text(node)),
    };
    spelling.map_err(|why| sources.error(node.span.0, why))
}

fn range(ends: [&str; 2]) -> Result<Spelling, &'static str> {
    let [low, high] = ends.map(|end| {
        let inside = end[1..].strip_suffix('"').unwrap_or_default();
        let is_one = Spelling::regex(unescaped(inside, true)?).char_count() == 1;
        is_one.then_some(inside).ok_or("each end of a range must be one character")
    });
    Ok(Spelling::regex(format!("[{}-{}]", low?, high?)))
}

fn literal(written: &str) -> Result<Spelling, &'static str> {
    let is_regex = written.starts_with('/');
    let (inside, flags) =
        written[1..].rsplit_once(&written[..1]).expect("it was read as a literal");
    if inside.contains('\n') && !flags.contains('x') {
        return Err("a pattern may span lines only under the flag x");
    } else if inside.is_empty() {
        return Err("a terminal cannot be empty");
    }
    let text = unescaped(&inside.replace("\r\n", "\n").replace('\r', "\n"), is_regex)?;
    let text = if is_regex { text } else { text.replace(r"\\", r"\") };
    let flags = "ilmsux".chars().filter(|&flag| flags.contains(flag)).collect();
    Ok(Spelling { text, is_regex, flags, literal: Some(written.into()) })
}

/// Reads the escapes that stand for characters, and leaves the others for the pattern.
fn unescaped(mut rest: &str, is_regex: bool) -> Result<String, &'static str> {
    const BAD: &str = "this holds an incomplete escape, or one for no character";
    let mut text = String::with_capacity(rest.len());
    while let Some((before, escape)) = rest.split_once('\\') {
        text += before;
        let letter = escape.chars().next().ok_or(BAD)?;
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
                let len = if letter == 'x' {
                    2
                } else if letter == 'u' {
                    4
                } else {
                    8
                };
                let digits =
                    rest.get(..len).filter(|digits| !digits.starts_with('+')).ok_or(BAD)?;
                let code = u32::from_str_radix(digits, 16).or(Err(BAD))?;
                match char::from_u32(code) {
                    Some(c) => text.push(c),
                    None if is_regex && code < 0xE000 => text += &format!(r"\u{code:x}"),
                    None => return Err(BAD),
                }
                rest = &rest[len..];
            }
            other => text.extend(['\\', other]),
        }
    }
    Ok(text + rest)
}
