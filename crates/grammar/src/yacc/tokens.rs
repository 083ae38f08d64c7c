//! The tokens of a yacc file. A block of code in the host language is one token.

use crate::Span;
use crate::cursor::GrammarCursor;
use lexloom_core::Result;

/// In code, an apostrophe that is not closed within this many bytes opens no character literal.
/// It may be a lifetime of Rust, for example.
const MAX_CHARACTER_LITERAL: usize = 256;

/// How a symbol is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Identifier(&'a str),
    Character(String),
    String(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Symbol(Name<'a>),
    /// An identifier and the colon after it, which start a rule.
    Head(&'a str),
    /// `%name`, without the percent sign.
    Directive(&'a str),
    Number(u32),
    /// `{ … }`.
    Code,
    /// `%{ … %}`.
    Prologue,
    /// `<type>`.
    Tag,
    /// `[name]`, which names a value for the actions.
    NamedReference,
    Punctuation(char),
    /// `%%`.
    Section,
    End,
}

/// All tokens up to the epilogue, and then [`Token::End`].
pub fn tokenize<'a>(cursor: &mut GrammarCursor<'a>) -> Result<Vec<(Token<'a>, Span)>> {
    let mut tokens = Vec::new();
    let mut is_in_rules = false;
    loop {
        skip_blanks(cursor)?;
        let start = cursor.position();
        let token = next_token(cursor)?;
        if token == Token::End || (token == Token::Section && is_in_rules) {
            tokens.push((Token::End, cursor.span_since(start)));
            return Ok(tokens);
        }
        is_in_rules |= token == Token::Section;
        if token == Token::Punctuation(':') && mark_head(&mut tokens) {
            continue;
        }
        tokens.push((token, cursor.span_since(start)));
    }
}

/// Turns the identifier before a colon into a [`Token::Head`], and returns whether there was one.
/// The semicolon after a rule is optional, so only the colon shows where the next rule starts.
fn mark_head(tokens: &mut [(Token, Span)]) -> bool {
    let ([.., (last, _), (Token::NamedReference, _)] | [.., (last, _)]) = tokens else {
        return false;
    };
    let Token::Symbol(Name::Identifier(name)) = *last else { return false };
    *last = Token::Head(name);
    true
}

fn is_identifier_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

/// Skips white space, commas, comments and `#line` directives.
fn skip_blanks(cursor: &mut GrammarCursor) -> Result<()> {
    loop {
        cursor.take_while(|c| c.is_ascii_whitespace() || c == ',' || c == '\x0B');
        if cursor.eat("#line ") {
            cursor.take_while(|c| c != '\n');
        } else if !skip_comment(cursor, false)? {
            return Ok(());
        }
    }
}

/// Skips a comment, and returns whether there was one.
fn skip_comment(cursor: &mut GrammarCursor, is_in_code: bool) -> Result<bool> {
    let start = cursor.position();
    if cursor.eat("/*") {
        cursor.skip_past("*/", start)?;
        return Ok(true);
    }
    if !cursor.eat("//") {
        return Ok(false);
    }
    loop {
        let line = cursor.take_while(|c| c != '\n');
        // In C, a backslash continues a comment on the next line.
        if !(is_in_code && line.trim_end().ends_with('\\')) {
            return Ok(true);
        }
        cursor.next_char();
    }
}

fn next_token<'a>(cursor: &mut GrammarCursor<'a>) -> Result<Token<'a>> {
    let start = cursor.position();
    let Some(first) = cursor.next_char() else { return Ok(Token::End) };
    let token = match first {
        '%' if cursor.eat("%") => Token::Section,
        '%' if cursor.eat("{") => {
            skip_code(cursor, start, "%}")?;
            Token::Prologue
        }
        '%' if cursor.eat("?") => {
            let message = "%?{…} is a predicate for a GLR parser, which is not supported";
            return Err(cursor.error_since(start, message));
        }
        '%' => Token::Directive(cursor.take_while(is_identifier_char)),
        '{' => {
            skip_code(cursor, start, "}")?;
            Token::Code
        }
        '<' => {
            skip_tag(cursor, start)?;
            Token::Tag
        }
        '[' => {
            cursor.skip_past("]", start)?;
            Token::NamedReference
        }
        ':' | ';' | '|' | '=' => Token::Punctuation(first),
        '"' => Token::Symbol(Name::String(literal(cursor, start, '"')?)),
        // `_("text")` is an alias that is marked for translation.
        '_' if cursor.eat("(\"") => {
            let text = literal(cursor, start, '"')?;
            cursor.skip_past(")", start)?;
            Token::Symbol(Name::String(text))
        }
        '\'' => {
            let text = literal(cursor, start, '\'')?;
            if text.chars().count() != 1 {
                let error = cursor.error_since(start, "this is not one character");
                return Err(error.with_help("a string takes double quotes"));
            }
            Token::Symbol(Name::Character(text))
        }
        '0'..='9' => {
            cursor.seek(start);
            let radix = if cursor.eat("0x") || cursor.eat("0X") { 16 } else { 10 };
            let number = cursor.number(radix, usize::MAX);
            Token::Number(number.ok_or_else(|| cursor.error_since(start, "bad number"))?)
        }
        '_' | '.' | 'a'..='z' | 'A'..='Z' => {
            cursor.seek(start);
            Token::Symbol(Name::Identifier(cursor.take_while(is_identifier_char)))
        }
        _ => return Err(cursor.error_since(start, format!("unexpected {first:?}"))),
    };
    Ok(token)
}

/// Reads the rest of a literal whose opening quote stands at `start`.
fn literal(cursor: &mut GrammarCursor, start: usize, quote: char) -> Result<String> {
    let mut text = String::new();
    loop {
        let at = cursor.position();
        match cursor.next_char() {
            None | Some('\n') => return Err(cursor.unclosed(start, &quote.to_string())),
            Some('\\') => {
                text.push(escape(cursor).ok_or_else(|| cursor.error_since(at, "bad escape"))?);
            }
            Some(c) if c == quote => return Ok(text),
            Some(c) => text.push(c),
        }
    }
}

/// Reads an escape of C, after its backslash.
fn escape(cursor: &mut GrammarCursor) -> Option<char> {
    if let Some(code) = cursor.number(8, 3) {
        return char::from_u32(code);
    }
    match cursor.next_char()? {
        'x' => char::from_u32(cursor.number(16, usize::MAX)?),
        'u' => char::from_u32(cursor.number(16, 4)?),
        'U' => char::from_u32(cursor.number(16, 8)?),
        c @ ('"' | '\'' | '?' | '\\') => Some(c),
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        't' => Some('\t'),
        'n' => Some('\n'),
        'v' => Some('\x0B'),
        'f' => Some('\x0C'),
        'r' => Some('\r'),
        _ => None,
    }
}

/// Skips the rest of a type in angle brackets, which may hold further brackets and `->`.
fn skip_tag(cursor: &mut GrammarCursor, start: usize) -> Result<()> {
    let mut depth = 1;
    while depth > 0 {
        match cursor.next_char().ok_or_else(|| cursor.unclosed(start, ">"))? {
            '-' if cursor.eat(">") => {}
            '<' => depth += 1,
            '>' => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

/// Skips the rest of a block of code. The `closer` is `}`, or `%}` for a prologue, in which braces
/// need not balance.
fn skip_code(cursor: &mut GrammarCursor, start: usize, closer: &str) -> Result<()> {
    let is_prologue = closer == "%}";
    let mut depth = 1;
    while depth > 0 || is_prologue {
        cursor.take_while(|c| !matches!(c, '{' | '}' | '"' | '\'' | '`' | '/' | '%' | '<'));
        let at = cursor.position();
        if skip_comment(cursor, true)? {
            continue;
        }
        match cursor.next_char().ok_or_else(|| cursor.unclosed(start, closer))? {
            '%' if is_prologue && cursor.eat("}") => break,
            '{' => depth += 1,
            '}' => depth -= 1,
            // `<%` and `%>` are C's digraphs for braces, but `<<%` holds none.
            '<' if cursor.eat("<") => {}
            '<' if cursor.eat("%") => depth += 1,
            '%' if cursor.eat(">") => depth -= 1,
            '"' => match quoted_len(cursor.rest(), b'"', usize::MAX) {
                Some(len) => cursor.seek(at + 1 + len),
                None => return Err(cursor.unclosed(at, "\"")),
            },
            '\'' => {
                if let Some(len) = quoted_len(cursor.rest(), b'\'', MAX_CHARACTER_LITERAL) {
                    cursor.seek(at + 1 + len);
                }
            }
            // This opens a raw string of Go.
            '`' => cursor.skip_past("`", at)?,
            _ => {}
        }
    }
    Ok(())
}

/// The number of bytes through the closing quote, if that is on this line and within `max_bytes`.
fn quoted_len(text: &str, quote: u8, max_bytes: usize) -> Option<usize> {
    let mut bytes = text.bytes().take(max_bytes).enumerate();
    loop {
        match bytes.next()? {
            (_, b'\n') => return None,
            (_, b'\\') => {
                // The escaped byte is skipped, and so is a whole CRLF.
                bytes.find(|&(_, byte)| byte != b'\r');
            }
            (at, byte) if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
}
