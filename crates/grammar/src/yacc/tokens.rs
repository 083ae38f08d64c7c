//! The words of a yacc file. Code in the host language is one word, whatever it holds.

use crate::Span;
use crate::cursor::Cursor;
use lexloom_core::Result;

/// An apostrophe that is not closed this soon opens no literal: it is a lifetime, say.
const LONGEST_CHARACTER: usize = 256;

/// How a symbol is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Plain(&'a str),
    Character(String),
    String(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    Symbol(Name<'a>),
    /// A name and the colon after it.
    Head(&'a str),
    Directive(&'a str),
    Number(u32),
    Code,
    Prologue,
    /// A type in angle brackets.
    Tag,
    /// A name for a value, in square brackets.
    Reference,
    Mark(char),
    /// `%%`.
    Section,
    End,
}

/// All words up to the epilogue, and then [`Word::End`].
pub fn words<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<(Word<'a>, Span)>> {
    let (mut words, mut sections) = (Vec::<(Word, Span)>::new(), 0);
    loop {
        skip_blanks(cursor)?;
        let start = cursor.at;
        let word = word(cursor)?;
        sections += usize::from(word == Word::Section);
        if word == Word::End || sections == 2 {
            words.push((Word::End, cursor.since(start)));
            return Ok(words);
        }
        if word == Word::Mark(':')
            && let Some((head, _)) =
                words.iter_mut().rev().take(2).find(|own| own.0 != Word::Reference)
            && let Word::Symbol(Name::Plain(name)) = *head
        {
            *head = Word::Head(name);
        } else {
            words.push((word, cursor.since(start)));
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

fn skip_blanks(cursor: &mut Cursor) -> Result<()> {
    loop {
        cursor.take_while(|c| c.is_ascii_whitespace() || c == ',' || c == '\x0B');
        if cursor.eat("#line ") {
            cursor.take_while(|c| c != '\n');
        } else if !skip_comment(cursor, false)? {
            return Ok(());
        }
    }
}

fn skip_comment(cursor: &mut Cursor, is_in_code: bool) -> Result<bool> {
    let start = cursor.at;
    if cursor.eat("/*") {
        cursor.close("*/", start)?;
    } else if cursor.eat("//") {
        // In C, a backslash carries a comment on to the next line.
        while cursor.take_while(|c| c != '\n').trim_end().ends_with('\\') && is_in_code {
            cursor.next();
        }
    }
    Ok(cursor.at > start)
}

fn word<'a>(cursor: &mut Cursor<'a>) -> Result<Word<'a>> {
    let start = cursor.at;
    let Some(first) = cursor.next() else { return Ok(Word::End) };
    Ok(match first {
        '%' if cursor.eat("%") => Word::Section,
        '%' if cursor.eat("{") => skip_code(cursor, start, true).map(|()| Word::Prologue)?,
        '%' if cursor.eat("?") => {
            let message = "%?{…} is a predicate for a GLR parser, which is not supported";
            return Err(cursor.error(cursor.since(start), message));
        }
        '%' => Word::Directive(cursor.take_while(is_in_name)),
        '{' => skip_code(cursor, start, false).map(|()| Word::Code)?,
        '<' => skip_tag(cursor, start).map(|()| Word::Tag)?,
        '[' => cursor.close("]", start).map(|()| Word::Reference)?,
        ':' | ';' | '|' | '=' => Word::Mark(first),
        '"' => Word::Symbol(Name::String(literal(cursor, start, '"')?)),
        '_' if cursor.eat("(\"") => {
            let text = literal(cursor, start, '"')?;
            cursor.close(")", start)?;
            Word::Symbol(Name::String(text))
        }
        '\'' => match literal(cursor, start, '\'')? {
            text if text.chars().count() == 1 => Word::Symbol(Name::Character(text)),
            _ => {
                let error = cursor.error(cursor.since(start), "this is not one character");
                return Err(error.with_help("a string takes double quotes"));
            }
        },
        '0'..='9' => {
            let is_hex = first == '0' && (cursor.eat("x") || cursor.eat("X"));
            cursor.at -= usize::from(!is_hex);
            let number = cursor.digits(if is_hex { 16 } else { 10 }, usize::MAX);
            Word::Number(number.ok_or_else(|| cursor.error(cursor.since(start), "bad number"))?)
        }
        '_' | '.' | 'a'..='z' | 'A'..='Z' => {
            cursor.at = start;
            Word::Symbol(Name::Plain(cursor.take_while(is_in_name)))
        }
        _ => return Err(cursor.error(cursor.since(start), format!("unexpected {first:?}"))),
    })
}

/// The text of a literal whose opening quote has been read.
fn literal(cursor: &mut Cursor, start: usize, quote: char) -> Result<String> {
    let mut text = String::new();
    loop {
        let at = cursor.at;
        text.push(match cursor.next() {
            None | Some('\n') => return Err(cursor.unclosed(start, &quote.to_string())),
            Some('\\') => {
                escape(cursor).ok_or_else(|| cursor.error(cursor.since(at), "bad escape"))?
            }
            Some(c) if c == quote => return Ok(text),
            Some(c) => c,
        });
    }
}

fn escape(cursor: &mut Cursor) -> Option<char> {
    if let Some(code) = cursor.digits(8, 3) {
        return char::from_u32(code);
    }
    match cursor.next()? {
        'x' => char::from_u32(cursor.digits(16, usize::MAX)?),
        'u' => char::from_u32(cursor.digits(16, 4)?),
        'U' => char::from_u32(cursor.digits(16, 8)?),
        c @ ('"' | '\'' | '?' | '\\') => Some(c),
        c => "abtnvfr".find(c).map(|rank| char::from(7 + rank as u8)),
    }
}

fn skip_tag(cursor: &mut Cursor, start: usize) -> Result<()> {
    let mut depth = 1;
    while depth > 0 {
        match cursor.next().ok_or_else(|| cursor.unclosed(start, ">"))? {
            '-' => _ = cursor.eat(">"),
            '<' => depth += 1,
            '>' => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

/// Steps over the rest of some code in braces, or of a prologue.
fn skip_code(cursor: &mut Cursor, start: usize, is_prologue: bool) -> Result<()> {
    let mut depth = 1;
    while depth > 0 || is_prologue {
        cursor.take_while(|c| !matches!(c, '{' | '}' | '"' | '\'' | '`' | '/' | '%' | '<'));
        let at = cursor.at;
        if skip_comment(cursor, true)? {
            continue;
        }
        let unclosed =
            |cursor: &Cursor| cursor.unclosed(start, if is_prologue { "%}" } else { "}" });
        match cursor.next().ok_or_else(|| unclosed(cursor))? {
            '%' if is_prologue && cursor.eat("}") => break,
            '{' => depth += 1,
            '}' => depth -= 1,
            '<' if cursor.eat("<") => {}
            '<' if cursor.eat("%") => depth += 1,
            '%' if cursor.eat(">") => depth -= 1,
            '"' => {
                let len = quoted_len(cursor.rest(), b'"', usize::MAX);
                cursor.at += len.ok_or_else(|| cursor.unclosed(at, "\""))?;
            }
            '\'' => cursor.at += quoted_len(cursor.rest(), b'\'', LONGEST_CHARACTER).unwrap_or(0),
            // Go's raw strings.
            '`' => cursor.close("`", at)?,
            _ => {}
        }
    }
    Ok(())
}

/// The bytes up to and with the closing quote, if that is on this line.
fn quoted_len(text: &str, quote: u8, most: usize) -> Option<usize> {
    let mut bytes = text.bytes().take(most).enumerate();
    loop {
        match bytes.next()? {
            (_, b'\n') => return None,
            (_, b'\\') => _ = bytes.find(|&(_, byte)| byte != b'\r'),
            (at, byte) if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
}
