//! A place in the text of a yacc or yecc grammar.

use crate::{Source, Sources, Span, grammar_error};
use lexloom_core::{Error, Result};

const MAX_BYTES: usize = 16 << 20;

pub struct Cursor<'a> {
    source: &'a Source,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        if source.text.len() > MAX_BYTES {
            return Err(grammar_error(format!("a grammar may have {} MB", MAX_BYTES >> 20)));
        }
        let mut cursor = Self { source, at: 0 };
        cursor.eat("\u{FEFF}");
        Ok(cursor)
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    #[inline]
    pub fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    /// Steps over `word`, if that comes next.
    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word);
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    #[inline]
    pub fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.find(|c| !is_taken(c)).unwrap_or(rest.len());
        self.at += len;
        &rest[..len]
    }

    /// Steps past the next `closer`, which ends what was opened at `start`.
    pub fn close(&mut self, closer: &str, start: usize) -> Result<()> {
        let len = self.rest().find(closer).ok_or_else(|| self.unclosed(start, closer))?;
        self.at += len + closer.len();
        Ok(())
    }

    /// The number that up to `most` digits spell.
    pub fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let rest = self.rest();
        let len = rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        self.at += len;
        u32::from_str_radix(&rest[..len], radix).ok()
    }

    pub fn since(&self, start: usize) -> Span {
        Span { source: 0, start: start as u32, end: self.at as u32 }
    }

    pub fn text(&self, span: Span) -> &'a str {
        std::slice::from_ref(self.source).text(span)
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        std::slice::from_ref(self.source).error(span, message)
    }

    pub fn unclosed(&self, start: usize, closer: &str) -> Error {
        let span = Span { end: start as u32 + 1, ..self.since(start) };
        self.error(span, format!("this is never closed by {closer}"))
    }

    /// An error that says `what` of the word at `span`.
    pub fn fault(&self, span: Span, what: &str) -> Error {
        self.error(span, format!("{} {what}", self.text(span)))
    }
}
