//! A position in the text of a yacc or yecc grammar, and errors that point at it.

use crate::source::{Sources, grammar_error};
use crate::{Source, Span};
use lexloom_core::{Error, Result};
use lexloom_scan::SourceCursor;
use std::ops::{Deref, DerefMut};

const MAX_BYTES: usize = 16 << 20;

/// A [`SourceCursor`] that knows its file. These languages have no imports, so every span points
/// into source 0.
#[derive(Clone, Copy)]
pub struct GrammarCursor<'a> {
    source: &'a Source,
    cursor: SourceCursor<'a>,
}

impl<'a> Deref for GrammarCursor<'a> {
    type Target = SourceCursor<'a>;

    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for GrammarCursor<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'a> GrammarCursor<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        if source.text.len() > MAX_BYTES {
            return Err(grammar_error(format!("a grammar may have {} MB", MAX_BYTES >> 20)));
        }
        let mut cursor = SourceCursor::new(&source.text);
        cursor.eat("\u{FEFF}");
        Ok(Self { source, cursor })
    }

    /// Moves past the next `closer`, which ends what was opened at `start`.
    pub fn skip_past(&mut self, closer: &str, start: usize) -> Result<()> {
        match self.take_until(closer) {
            Some(_) => Ok(()),
            None => Err(self.unclosed(start, closer)),
        }
    }

    /// Reads a number of up to `max_digits` digits.
    pub fn number(&mut self, radix: u32, max_digits: usize) -> Option<u32> {
        let digits = self.take_at_most(max_digits, |c| c.is_digit(radix));
        u32::from_str_radix(digits, radix).ok()
    }

    /// The span from `start` to the present position.
    pub fn span_since(&self, start: usize) -> Span {
        Span { source: 0, start: start as u32, end: self.position() as u32 }
    }

    pub fn text_of(&self, span: Span) -> &'a str {
        std::slice::from_ref(self.source).text(span)
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        std::slice::from_ref(self.source).error(span, message)
    }

    /// An error that points from `start` to the present position.
    pub fn error_since(&self, start: usize, message: impl Into<String>) -> Error {
        self.error(self.span_since(start), message)
    }

    /// An error whose message is the text of `span` followed by `predicate`.
    pub fn error_about(&self, span: Span, predicate: &str) -> Error {
        self.error(span, format!("{} {predicate}", self.text_of(span)))
    }

    /// The error for something that was opened at `start` and lacks its `closer`.
    pub fn unclosed(&self, start: usize, closer: &str) -> Error {
        let opener = Span { source: 0, start: start as u32, end: start as u32 + 1 };
        self.error(opener, format!("this is never closed by {closer}"))
    }
}
