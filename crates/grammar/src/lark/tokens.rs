//! The tokens of Lark's grammar language.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Rule,
    Terminal,
    String,
    Regex,
    Number,
    /// `!`, `?` or both, before the name of a rule.
    Modifiers,
    /// Punctuation, or a directive. A `|` may start on the line before.
    Mark(&'static str),
    Newline,
    End,
    /// No token; the reason.
    Bad(&'static str),
}

const MARKS: [&str; 20] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    "|",
    "..",
    ".",
    "~",
    "->",
    "+",
    "*",
    "?",
    "%ignore",
    "%override",
    "%declare",
    "%extend",
];

/// The first token at or after `at`.
pub fn next(text: &str, mut at: usize) -> (Word, Range<usize>) {
    loop {
        let rest = &text[at..];
        let solid = rest.trim_start();
        let blank = rest.len() - solid.len();
        if solid.starts_with('#') || solid.starts_with("//") {
            at += blank + solid.find('\n').unwrap_or(solid.len());
            continue;
        }
        let unspaced = rest.trim_start_matches([' ', '\t']);
        let start = text.len() - unspaced.len();
        if after_line_end(unspaced).is_some() {
            return match solid.starts_with('|') {
                true => (Word::Mark("|"), at + blank..at + blank + 1),
                false => (Word::Newline, start..at + blank),
            };
        }
        let joined = unspaced.strip_prefix('\\').map(|rest| rest.trim_start_matches(' '));
        if let Some(next_line) = joined.and_then(after_line_end) {
            at = text.len() - next_line.len();
            continue;
        }
        let (word, len) = solid_word(unspaced);
        return (word, start..start + len);
    }
}

fn after_line_end(text: &str) -> Option<&str> {
    text.strip_prefix('\n').or_else(|| text.strip_prefix("\r\n"))
}

fn solid_word(text: &str) -> (Word, usize) {
    let run = |from: usize, test: fn(&u8) -> bool| {
        from + text.bytes().skip(from).take_while(test).count()
    };
    match text.as_bytes() {
        [] => (Word::End, 0),
        [b'a'..=b'z', ..] | [b'_', b'a'..=b'z', ..] => {
            (Word::Rule, run(0, |c| matches!(c, b'_' | b'a'..=b'z' | b'0'..=b'9')))
        }
        [b'A'..=b'Z', ..] | [b'_', b'A'..=b'Z', ..] => {
            (Word::Terminal, run(0, |c| matches!(c, b'_' | b'A'..=b'Z' | b'0'..=b'9')))
        }
        [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9', ..] => {
            (Word::Number, run(1, u8::is_ascii_digit))
        }
        [b'!', b'?', b'_' | b'a'..=b'z', ..] | [b'?', b'!', b'_' | b'a'..=b'z', ..] => {
            (Word::Modifiers, 2)
        }
        [b'!' | b'?', b'_' | b'a'..=b'z', ..] => (Word::Modifiers, 1),
        [b'"', ..] => match closing(text, b'"').filter(|&end| !text[..end].contains('\n')) {
            Some(end) => (Word::String, end + usize::from(text[end..].starts_with('i'))),
            None => (Word::Bad("this string is not closed on its line"), 1),
        },
        [b'/', ..] => match closing(text, b'/') {
            Some(end) => (Word::Regex, run(end, |c| b"imslux".contains(c))),
            None => (Word::Bad("this pattern is never closed"), 1),
        },
        [b'\'', ..] => (Word::Bad("strings take double quotes"), 1),
        _ => match MARKS.into_iter().chain(["%import"]).find(|mark| text.starts_with(mark)) {
            Some(mark) => (Word::Mark(mark), mark.len()),
            None => (Word::Bad("this has no meaning in a grammar"), text.ceil_char_boundary(1)),
        },
    }
}

/// The place after the `quote` that ends the literal at the start of `text`.
fn closing(text: &str, quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.as_bytes().get(at)? {
            b'\\' => at += 2,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}
