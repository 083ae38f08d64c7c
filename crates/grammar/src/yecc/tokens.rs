//! The forms of a yecc file: its words up to each full stop, without the Erlang code.

use crate::Span;
use crate::cursor::Cursor;
use lexloom_core::Result;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    /// An atom, a variable or an integer.
    Symbol(Cow<'a, str>),
    String,
    Arrow,
    Colon,
    Stop,
    Other,
}

/// The words of the next form before any colon, or `None` at the end of the file.
pub fn form<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Vec<(Word<'a>, Span)>>> {
    let (mut words, mut is_in_code) = (Vec::<(Word, Span)>::new(), false);
    loop {
        cursor.take_while(is_blank);
        let start = cursor.at;
        if cursor.eat("%") {
            cursor.take_while(|c| c != '\n');
            continue;
        }
        match (word(cursor)?, words.first()) {
            (None, None) => return Ok(None),
            (None, Some((_, first))) => {
                return Err(cursor.unclosed(first.start as usize, "a full stop"));
            }
            (Some(Word::Stop), Some(_)) => return Ok(Some(words)),
            (Some(Word::Colon), _) if words.get(1).is_some_and(|own| own.0 == Word::Arrow) => {
                is_in_code = true
            }
            (Some(_), _) if is_in_code => {}
            (Some(word), _) => words.push((word, cursor.since(start))),
        }
    }
}

fn is_blank(c: char) -> bool {
    c <= ' ' || ('\u{80}'..='\u{A0}').contains(&c)
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '@'
}

fn word<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Word<'a>>> {
    let start = cursor.at;
    let Some(first) = cursor.next() else { return Ok(None) };
    Ok(Some(match first {
        '-' if cursor.eat(">") => Word::Arrow,
        ':' => Word::Colon,
        '.' if cursor.eat("..") || cursor.eat(".") => Word::Other,
        '.' if cursor.rest().chars().next().is_none_or(|c| is_blank(c) || c == '%') => Word::Stop,
        '\'' => Word::Symbol(quoted(cursor, start, '\'')?.into()),
        '"' => skip_string(cursor, start, '"', false).map(|()| Word::String)?,
        '$' => {
            if cursor.next() == Some('\\') {
                escape(cursor);
            }
            Word::Other
        }
        '~' => skip_sigil(cursor, start).map(|()| Word::Other)?,
        _ if is_in_name(first) => {
            cursor.at = start;
            Word::Symbol(cursor.take_while(is_in_name).into())
        }
        _ => Word::Other,
    }))
}

fn skip_sigil(cursor: &mut Cursor, start: usize) -> Result<()> {
    let is_verbatim = cursor.take_while(is_in_name).starts_with(char::is_uppercase);
    let closer = match cursor.next() {
        Some('(') => ')',
        Some('[') => ']',
        Some('{') => '}',
        Some('<') => '>',
        Some(c @ ('/' | '|' | '\'' | '"' | '`' | '#')) => c,
        _ => return Err(cursor.error(cursor.since(start), "expected a string after this sigil")),
    };
    skip_string(cursor, start, closer, is_verbatim)
}

fn skip_string(cursor: &mut Cursor, start: usize, closer: char, is_verbatim: bool) -> Result<()> {
    if closer == '"' && cursor.rest().starts_with("\"\"") {
        // Three or more quotes open a string that ends at a line which starts with as many.
        let quotes = "\"".repeat(1 + cursor.take_while(|c| c == '"').len());
        loop {
            cursor.close("\n", start).map_err(|_| cursor.unclosed(start, &quotes))?;
            cursor.take_while(|c| c != '\n' && is_blank(c));
            if cursor.take_while(|c| c == '"').len() >= quotes.len() {
                return Ok(());
            }
        }
    }
    match is_verbatim {
        true => cursor.close(&closer.to_string(), start),
        false => quoted(cursor, start, closer).map(drop),
    }
}

fn quoted(cursor: &mut Cursor, start: usize, closer: char) -> Result<String> {
    let mut text = String::new();
    loop {
        let at = cursor.at;
        text.push(match cursor.next() {
            None => return Err(cursor.unclosed(start, &closer.to_string())),
            Some(c) if c == closer => return Ok(text),
            Some('\\') => {
                escape(cursor).ok_or_else(|| cursor.error(cursor.since(at), "bad escape"))?
            }
            Some(c) => c,
        });
    }
}

fn escape(cursor: &mut Cursor) -> Option<char> {
    if let Some(code) = cursor.digits(8, 3) {
        return char::from_u32(code);
    }
    match cursor.next()? {
        'x' if cursor.eat("{") => char::from_u32(cursor.digits(16, 8).filter(|_| cursor.eat("}"))?),
        'x' => char::from_u32(cursor.digits(16, 2)?),
        '^' => char::from_u32(u32::from(cursor.next()?) & 31),
        'd' => Some('\x7F'),
        'e' => Some('\x1B'),
        's' => Some(' '),
        c => Some("btnvfr".find(c).map_or(c, |rank| char::from(8 + rank as u8))),
    }
}
