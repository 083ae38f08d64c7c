//! The tokens of a yecc file, which are Erlang's. A *form* is Erlang's word for all tokens up to
//! a full stop.

use crate::Span;
use crate::cursor::GrammarCursor;
use lexloom_core::Result;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// An atom, a variable or an integer.
    Symbol(Cow<'a, str>),
    Arrow,
    Colon,
    FullStop,
    Other,
}

/// The tokens of the next form, or `None` at the end of the file. The action of a rule, which is
/// the Erlang code after its colon, is left out.
pub fn next_form<'a>(cursor: &mut GrammarCursor<'a>) -> Result<Option<Vec<(Token<'a>, Span)>>> {
    let mut tokens: Vec<(Token, Span)> = Vec::new();
    let mut is_in_action = false;
    loop {
        cursor.take_while(is_blank);
        let start = cursor.position();
        if cursor.eat("%") {
            cursor.take_while(|c| c != '\n');
            continue;
        }
        let Some(token) = next_token(cursor)? else {
            return match tokens.first() {
                None => Ok(None),
                Some((_, first)) => Err(cursor.unclosed(first.start as usize, "a full stop")),
            };
        };
        match token {
            Token::FullStop if !tokens.is_empty() => return Ok(Some(tokens)),
            Token::Colon if is_rule(&tokens) => is_in_action = true,
            _ if is_in_action => {}
            token => tokens.push((token, cursor.span_since(start))),
        }
    }
}

/// Whether a form is a rule, `head -> symbols`, and not a declaration.
pub fn is_rule(form: &[(Token, Span)]) -> bool {
    matches!(form, [_, (Token::Arrow, _), ..])
}

fn is_blank(c: char) -> bool {
    c <= ' ' || ('\u{80}'..='\u{A0}').contains(&c)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '@'
}

fn next_token<'a>(cursor: &mut GrammarCursor<'a>) -> Result<Option<Token<'a>>> {
    let start = cursor.position();
    let Some(first) = cursor.next_char() else { return Ok(None) };
    let token = match first {
        '-' if cursor.eat(">") => Token::Arrow,
        ':' => Token::Colon,
        // `...` and `..` are operators.
        '.' if cursor.eat("..") || cursor.eat(".") => Token::Other,
        '.' if cursor.peek().is_none_or(|c| is_blank(c) || c == '%') => Token::FullStop,
        '\'' => Token::Symbol(quoted(cursor, start, '\'')?.into()),
        '"' => {
            skip_string(cursor, start, '"', false)?;
            Token::Other
        }
        // This starts a character literal, such as `$.` or `$\n`.
        '$' => {
            if cursor.next_char() == Some('\\') {
                escape(cursor);
            }
            Token::Other
        }
        '~' => {
            skip_sigil(cursor, start)?;
            Token::Other
        }
        _ if is_name_char(first) => {
            cursor.seek(start);
            Token::Symbol(cursor.take_while(is_name_char).into())
        }
        _ => Token::Other,
    };
    Ok(Some(token))
}

/// Skips a sigil such as `~b"text"`, after its tilde. Under an upper-case letter it has no escapes.
fn skip_sigil(cursor: &mut GrammarCursor, start: usize) -> Result<()> {
    let is_verbatim = cursor.take_while(is_name_char).starts_with(char::is_uppercase);
    let closer = match cursor.next_char() {
        Some('(') => ')',
        Some('[') => ']',
        Some('{') => '}',
        Some('<') => '>',
        Some(c @ ('/' | '|' | '\'' | '"' | '`' | '#')) => c,
        _ => return Err(cursor.error_since(start, "expected a string after this sigil")),
    };
    skip_string(cursor, start, closer, is_verbatim)
}

/// Skips a string, after its opening delimiter.
fn skip_string(
    cursor: &mut GrammarCursor,
    start: usize,
    closer: char,
    is_verbatim: bool,
) -> Result<()> {
    if closer == '"' && cursor.rest().starts_with("\"\"") {
        skip_triple_quoted(cursor, start)
    } else if is_verbatim {
        cursor.skip_past(&closer.to_string(), start)
    } else {
        quoted(cursor, start, closer).map(drop)
    }
}

/// Three or more quotes open a string that ends at a line which starts with as many.
fn skip_triple_quoted(cursor: &mut GrammarCursor, start: usize) -> Result<()> {
    let quotes = 1 + cursor.take_while(|c| c == '"').len();
    while cursor.take_until("\n").is_some() {
        cursor.take_while(|c| c != '\n' && is_blank(c));
        if cursor.take_while(|c| c == '"').len() >= quotes {
            return Ok(());
        }
    }
    Err(cursor.unclosed(start, &"\"".repeat(quotes)))
}

/// Reads the rest of an atom or a string whose opening delimiter stands at `start`.
fn quoted(cursor: &mut GrammarCursor, start: usize, closer: char) -> Result<String> {
    let mut text = String::new();
    loop {
        let at = cursor.position();
        match cursor.next_char() {
            None => return Err(cursor.unclosed(start, &closer.to_string())),
            Some(c) if c == closer => return Ok(text),
            Some('\\') => {
                text.push(escape(cursor).ok_or_else(|| cursor.error_since(at, "bad escape"))?);
            }
            Some(c) => text.push(c),
        }
    }
}

/// Reads an escape of Erlang, after its backslash.
fn escape(cursor: &mut GrammarCursor) -> Option<char> {
    if let Some(code) = cursor.number(8, 3) {
        return char::from_u32(code);
    }
    match cursor.next_char()? {
        'x' if cursor.eat("{") => {
            let code = cursor.number(16, 8)?;
            if cursor.eat("}") { char::from_u32(code) } else { None }
        }
        'x' => char::from_u32(cursor.number(16, 2)?),
        // `\^A` is Ctrl-A.
        '^' => char::from_u32(u32::from(cursor.next_char()?) & 31),
        'b' => Some('\x08'),
        't' => Some('\t'),
        'n' => Some('\n'),
        'v' => Some('\x0B'),
        'f' => Some('\x0C'),
        'r' => Some('\r'),
        'e' => Some('\x1B'),
        's' => Some(' '),
        'd' => Some('\x7F'),
        c => Some(c),
    }
}
