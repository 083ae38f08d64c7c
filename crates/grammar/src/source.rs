//! The texts that a grammar was read from, and places in them.

use crate::Language;
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Error, ErrorKind, Place, Result};
use std::path::Path;

/// The text of a grammar, or of one that it imports.
///
/// ```
/// use lexloom_grammar::{Grammar, Source};
///
/// let source = Source { name: "calc.y".into(), text: "%% sum: term;".into() };
/// let error = Grammar::from_yacc(source, &[]).unwrap_err();
/// assert_eq!(error.file(), Some("calc.y"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// The path of its file. It is empty if the text does not come from a file.
    pub name: String,
    /// The text.
    pub text: String,
}

impl Source {
    /// A text that does not come from a file.
    pub fn new(text: impl Into<String>) -> Self {
        Self { name: String::new(), text: text.into() }
    }

    /// Reads a file, drops its byte-order mark, and turns its line ends into `\n`.
    ///
    /// Only a Lark grammar must be valid UTF-8. Grammars of yacc and yecc often hold comments and
    /// code in older encodings, which do not matter to the parser.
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
///
/// ```
/// use lexloom_grammar::{Grammar, Source};
///
/// let grammar = Grammar::from_yacc(Source::new("%% list: 'a';"), &[])?;
/// let span = grammar.rules[0].written.unwrap();
/// assert_eq!((span.source, span.start, span.end), (0, 3, 7));
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// An index into [`Grammar::sources`](crate::Grammar::sources).
    pub source: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

/// An error whose cause is in a grammar.
pub fn grammar_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Rule, message)
}

/// Looks up spans in the sources of a grammar.
pub trait Sources {
    /// The text of `span`.
    fn text(&self, span: Span) -> &str;
    /// The text of `span` on one line, shortened if it is long.
    fn quote(&self, span: Span) -> String;
    /// The line of `span` for a message, with the file if there is one.
    fn line(&self, span: Span) -> String;
    /// An error that points at `span`.
    fn error(&self, span: Span, message: impl Into<String>) -> Error;
}

impl Sources for [Source] {
    fn text(&self, Span { source, start, end }: Span) -> &str {
        &self[source as usize].text[start as usize..end as usize]
    }

    fn quote(&self, span: Span) -> String {
        const MAX_CHARS: usize = 120;
        let lines = self.text(span).lines().map(str::trim);
        let joined = lines.flat_map(|line| std::iter::once(' ').chain(line.chars())).skip(1);
        let mut chars = joined.map(|c| if c.is_control() { ' ' } else { c });
        let mut quoted: String = chars.by_ref().take(MAX_CHARS).collect();
        if chars.next().is_some() {
            quoted.push('…');
        }
        quoted
    }

    fn line(&self, span: Span) -> String {
        let before = self.text(Span { start: 0, end: span.start, ..span });
        let line = Place::START.after(before.into()).line;
        let name = &self[span.source as usize].name;
        if name.is_empty() { format!("line {line}") } else { format!("{name}:{line}") }
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        let Source { name, text } = &self[span.source as usize];
        let range = span.start as usize..span.end as usize;
        let error = grammar_error(message).at(text.as_str().into(), Place::START, range);
        if name.is_empty() { error } else { error.in_file(name) }
    }
}
