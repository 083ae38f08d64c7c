//! The one error format: what went wrong, where, and what would work.

use crate::{Place, Text, text::Units, with_units};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use unicode_width::UnicodeWidthStr;

/// The result of anything in Lexloom that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What an [`Error`] blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A pattern, a rule or a rule file.
    Rule,
    /// The text being scanned.
    Lex,
    /// The text being parsed.
    Syntax,
    /// A value or a file that is not what it should be.
    Invalid,
    /// Text where bytes are held, or bytes where text is.
    Mixed,
    /// Reading, writing, or a lack of memory.
    Io(std::io::ErrorKind),
    /// Nothing: the caller asked to stop.
    Interrupted,
}

/// An error with its cause and, where it has one, its place.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: String,
    file: Option<String>,
    excerpt: Option<Excerpt>,
    index: Option<usize>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The part of a line around a place, safe to print.
#[derive(Clone)]
struct Excerpt {
    place: Place,
    /// The length of the span that is to blame, in the units of its text.
    len: usize,
    before: String,
    marked: String,
    after: String,
}

impl Excerpt {
    /// Units shown on either side of the place.
    const REACH: usize = 60;

    fn new(text: Text<'_>, origin: Place, span: Range<usize>) -> Self {
        let is_break = |&at: &usize| matches!(with_units!(text, units => units.unit(at)), 10 | 13);
        let from = text.floor_boundary(span.start.saturating_sub(Self::REACH));
        let to = text.floor_boundary((span.start + Self::REACH).min(text.len()));
        let line_start = (from..span.start).rfind(is_break).map(|at| at + 1);
        let line_end = (span.start..to).find(is_break);
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        let (left, right) =
            (dots(line_start.is_none() && from > 0), dots(line_end.is_none() && to < text.len()));
        let (from, to) = (line_start.unwrap_or(from), line_end.unwrap_or(to));
        let marked_end = span.end.clamp(span.start, to);
        let show = |range| text.slice(range).chars().map(printable).collect::<String>();
        Self {
            place: origin.after(text.slice(0..span.start)),
            len: span.len(),
            before: left.to_owned() + &show(from..span.start),
            marked: show(span.start..marked_end),
            after: show(marked_end..to) + right,
        }
    }
}

/// Keeps users' text from steering the terminal that shows it.
fn printable(c: u32) -> char {
    match char::from_u32(c) {
        Some('\t') => ' ',
        Some(c) if !c.is_control() => c,
        _ => char::REPLACEMENT_CHARACTER,
    }
}

impl Error {
    /// An error with no place yet.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            help: String::new(),
            file: None,
            excerpt: None,
            index: None,
            source: None,
        }))
    }

    /// The caller asked to stop.
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// The system has no more memory to give. Its kind is that of the same error in `std::io`.
    pub fn out_of_memory() -> Self {
        Self::new(ErrorKind::Io(std::io::ErrorKind::OutOfMemory), "out of memory")
    }

    /// Points at `span` in `text`, whose first unit is at `origin`.
    pub fn at(mut self, text: Text<'_>, origin: Place, span: Range<usize>) -> Self {
        self.0.excerpt = Some(Excerpt::new(text, origin, span));
        self
    }

    /// Forgets the place, for a text that is not in its file as it is.
    pub fn without_place(mut self) -> Self {
        self.0.excerpt = None;
        self
    }

    /// Names the file that the error is in, unless it already names one.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Says which item of a batch the error is in.
    pub fn in_item(mut self, index: usize) -> Self {
        self.0.index = Some(index);
        self
    }

    /// Keeps the error that caused this one, for [`std::error::Error::source`].
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Blames something else.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says that the text which the error points into starts at this line of its file.
    pub fn starting_at_line(mut self, line: usize) -> Self {
        self.0.excerpt.iter_mut().for_each(|excerpt| excerpt.place.line += line - 1);
        self
    }

    /// Says what would work.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = help.into();
        self
    }

    /// Says what would work, unless the error already does.
    pub fn or_help(self, help: &str) -> Self {
        if self.0.help.is_empty() { self.with_help(help) } else { self }
    }

    /// What the error blames.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What would work. It is empty if the error does not say.
    pub fn help(&self) -> &str {
        &self.0.help
    }

    /// The name of the file that the error is in.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The index of the item that the error is in, if the call took a batch.
    pub fn item(&self) -> Option<usize> {
        self.0.index
    }

    /// The offsets of the text that is to blame.
    pub fn span(&self) -> Option<Range<usize>> {
        let excerpt = self.0.excerpt.as_ref()?;
        Some(excerpt.place.offset..excerpt.place.offset + excerpt.len)
    }

    /// Where the error is.
    pub fn place(&self) -> Option<Place> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.place)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string()).with_source(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, file, excerpt, .. } = &*self.0;
        let file = file.as_ref().map_or(String::new(), |file| format!("{file}:"));
        let help = if help.is_empty() { String::new() } else { format!(" {help}") };
        let Some(Excerpt { place: Place { line, column, .. }, before, marked, after, .. }) =
            excerpt
        else {
            let gap = if file.is_empty() { "" } else { " " };
            let stop = if help.is_empty() { "" } else { ";" };
            return write!(f, "{file}{gap}{message}{stop}{help}");
        };
        let margin = " ".repeat(line.to_string().len());
        let (indent, carets) = (" ".repeat(before.width()), "^".repeat(marked.width().max(1)));
        writeln!(f, "{message}")?;
        writeln!(f, "{margin}--> {file}{line}:{column}")?;
        writeln!(f, "{margin} |")?;
        writeln!(f, "{line} | {before}{marked}{after}")?;
        write!(f, "{margin} | {indent}{carets}{help}")
    }
}

// `unwrap` and `main` print this form, and the caret is what a reader wants there too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, span: Range<usize>) -> String {
        let error = Error::new(ErrorKind::Lex, "bad").at(text.into(), Place::START, span);
        error.in_file("a.txt").with_help("mend it").to_string()
    }

    #[test]
    fn the_caret_stands_under_the_place() {
        let expected = "bad\n --> a.txt:2:4\n  |\n2 | 東京 €\u{FFFD}\n  |      ^ mend it";
        assert_eq!(shown("one\r\n東京 €\x1b\r\nthree", 12..15), expected);
    }

    #[test]
    fn a_long_line_is_cut_on_both_sides() {
        let shown = shown(&"x".repeat(100_000), 50_000..50_001);
        assert!(shown.contains(&format!("1 | …{}…\n", "x".repeat(120))), "{shown}");
        assert!(shown.contains("a.txt:1:50001"));
    }
}
