//! The texts that a grammar was read from, and places in them.

use crate::Language;
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Error, ErrorKind, Place, Result};
use std::path::Path;

/// The text of a grammar, or of one that it imports.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The path of its file, or nothing if it is in none.
    pub name: String,
    /// The text.
    pub text: String,
}

impl Source {
    /// Reads a file as an editor shows it: without a byte-order mark, and with plain line ends.
    /// Only Lark's language must be UTF-8 throughout: the others hold comments and code of any age.
    pub fn read(path: &Path, language: Language) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Error::from(error).in_file(&name))?;
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        if language == Language::Lark {
            utf8(bytes, Place::START)
                .map_err(|error| error.with_kind(ErrorKind::Rule).in_file(&name))?;
        }
        let text = String::from_utf8_lossy(bytes);
        Ok(Self { name, text: text.replace("\r\n", "\n").replace('\r', "\n") })
    }
}

/// A range of bytes in one of a grammar's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// An index into [`Grammar::sources`](crate::Grammar::sources).
    pub source: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

/// An error that blames a grammar.
pub fn grammar_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Rule, message)
}

/// Looks up spans in the sources of a grammar.
pub trait Sources {
    /// The text of `span`.
    fn text(&self, span: Span) -> &str;
    /// The text of `span` on one line, and cut if it is long.
    fn quote(&self, span: Span) -> String;
    /// The file, if there is one, and the line.
    fn line(&self, span: Span) -> String;
    /// An error that points at `span`.
    fn error(&self, span: Span, message: impl Into<String>) -> Error;
}

impl Sources for [Source] {
    fn text(&self, Span { source, start, end }: Span) -> &str {
        &self[source as usize].text[start as usize..end as usize]
    }

    fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 120;
        let lines = self.text(span).lines().map(str::trim);
        let spaced = lines.flat_map(|line| [' '].into_iter().chain(line.chars())).skip(1);
        let mut chars = spaced.map(|c| if c.is_control() { ' ' } else { c });
        let quoted: String = chars.by_ref().take(LONGEST).collect();
        quoted + chars.next().map_or("", |_| "…")
    }

    fn line(&self, span: Span) -> String {
        let before = self.text(Span { start: 0, end: span.start, ..span });
        let line = Place::START.after(before.into()).line;
        match &*self[span.source as usize].name {
            "" => format!("line {line}"),
            name => format!("{name}:{line}"),
        }
    }

    fn error(&self, Span { source, start, end }: Span, message: impl Into<String>) -> Error {
        let Source { name, text } = &self[source as usize];
        let error =
            grammar_error(message).at(text.as_str().into(), Place::START, start as _..end as _);
        if name.is_empty() { error } else { error.in_file(name) }
    }
}
