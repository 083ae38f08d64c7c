//! The one error format: what went wrong, where, and what would work.

mod excerpt;

use crate::{Place, Text};
use excerpt::Excerpt;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The result of anything in Lexloom that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The category of an [`Error`], which says what is at fault.
///
/// ```
/// use lexloom_core::{Error, ErrorKind};
/// use std::io;
///
/// let error = Error::from(io::Error::from(io::ErrorKind::NotFound));
/// assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A pattern, a rule, a rule file or a grammar is wrong.
    Rule,
    /// The text cannot be split into tokens.
    Lex,
    /// The text does not follow the grammar.
    Syntax,
    /// An argument, or the contents of a file, cannot be used.
    Invalid,
    /// Text was given to something that holds bytes, or bytes to something that holds text.
    Mixed,
    /// Reading or writing failed, or memory ran out.
    Io(std::io::ErrorKind),
    /// The caller cancelled the call, through a [`Control`](crate::Control).
    Interrupted,
}

/// The error of every Lexloom call.
///
/// It always has a kind and a message. It may also have a file, a place in a text, the index of an
/// item in a batch, advice, and the error that caused it. Printing it quotes the faulty line.
///
/// ```
/// use lexloom_core::{Error, ErrorKind, Place};
///
/// let error = Error::new(ErrorKind::Lex, "no rule matches \"$\"")
///     .at("total $12".into(), Place::START, 6..7)
///     .in_file("prices.txt")
///     .with_help("add a rule for it");
/// assert_eq!((error.file(), error.span()), (Some("prices.txt"), Some(6..7)));
/// assert_eq!(error.to_string(), r#"no rule matches "$"
///  --> prices.txt:1:7
///   |
/// 1 | total $12
///   |       ^ add a rule for it"#);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

/// The fields are boxed so that a `Result` stays small.
#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: String,
    file: Option<String>,
    excerpt: Option<Excerpt>,
    item: Option<usize>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// Creates an error that has only a kind and a message.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            help: String::new(),
            file: None,
            excerpt: None,
            item: None,
            source: None,
        }))
    }

    /// Creates the error of a call that was cancelled.
    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// Creates the error of a call that ran out of memory. Its kind is `Io(OutOfMemory)`.
    pub fn out_of_memory() -> Self {
        Self::new(ErrorKind::Io(std::io::ErrorKind::OutOfMemory), "out of memory")
    }

    /// Places the error at `span` in `text`, and keeps a copy of the line there.
    ///
    /// `origin` is the place of the first unit of `text`. It is [`Place::START`] unless `text` is
    /// part of a longer input.
    pub fn at(mut self, text: Text<'_>, origin: Place, span: Range<usize>) -> Self {
        self.0.excerpt = Some(Excerpt::new(text, origin, span));
        self
    }

    /// Removes the place. This is for a text that differs from what its file holds, such as an
    /// unescaped JSON string, whose lines and columns would mislead.
    pub fn without_place(mut self) -> Self {
        self.0.excerpt = None;
        self
    }

    /// Names the file that the error is in, unless it already names one.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Records which item of a batch the error is in.
    pub fn in_item(mut self, index: usize) -> Self {
        self.0.item = Some(index);
        self
    }

    /// Keeps the error that caused this one, for [`std::error::Error::source`].
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Changes the kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Shifts the line number, for an error in a text that starts at `line` of its file.
    pub fn starting_at_line(mut self, line: usize) -> Self {
        if let Some(excerpt) = &mut self.0.excerpt {
            excerpt.place.line += line - 1;
        }
        self
    }

    /// Sets the advice on how to avoid the error.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = help.into();
        self
    }

    /// Sets the advice, unless the error already has some.
    pub fn or_help(self, help: &str) -> Self {
        if self.0.help.is_empty() { self.with_help(help) } else { self }
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the file, the place or the advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The advice on how to avoid the error. It is empty if there is none.
    pub fn help(&self) -> &str {
        &self.0.help
    }

    /// The name of the file that the error is in.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The index of the item that the error is in, if the call took a batch.
    pub fn item(&self) -> Option<usize> {
        self.0.item
    }

    /// The offsets of the faulty text, in the units of its [`Text`].
    pub fn span(&self) -> Option<Range<usize>> {
        let excerpt = self.0.excerpt.as_ref()?;
        Some(excerpt.place.offset..excerpt.place.offset + excerpt.len)
    }

    /// The offset, line and column at which the faulty text starts.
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
        if let Some(excerpt) = excerpt {
            writeln!(f, "{message}")?;
            excerpt.write(f, file.as_deref())?;
            if !help.is_empty() {
                write!(f, " {help}")?;
            }
            return Ok(());
        }
        if let Some(file) = file {
            write!(f, "{file}: ")?;
        }
        write!(f, "{message}")?;
        if !help.is_empty() {
            write!(f, "; {help}")?;
        }
        Ok(())
    }
}

// `unwrap` and a failing `main` print the `Debug` form, and their reader needs the quoted line too.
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
    fn an_error_without_a_place_takes_one_line() {
        let error = || Error::new(ErrorKind::Invalid, "bad");
        assert_eq!(error().to_string(), "bad");
        assert_eq!(
            error().in_file("a.txt").with_help("mend it").to_string(),
            "a.txt: bad; mend it"
        );
    }

    #[test]
    fn the_getters_give_what_was_set() {
        let bare = Error::new(ErrorKind::Lex, "bad");
        assert_eq!((bare.file(), bare.item(), bare.span(), bare.help()), (None, None, None, ""));

        let origin = Place { offset: 100, line: 7, column: 5 };
        let error = bare.at("ab\ncdé".into(), origin, 4..7).in_item(3).starting_at_line(11);
        let error = error.in_file("inner").in_file("outer").or_help("first").or_help("second");
        assert_eq!((error.message(), error.help()), ("bad", "first"));
        assert_eq!((error.file(), error.item()), (Some("inner"), Some(3)));
        assert_eq!(error.span(), Some(104..107));
        assert_eq!(error.place(), Some(Place { offset: 104, line: 18, column: 2 }));
        assert_eq!(error.without_place().span(), None);
    }

    #[test]
    fn the_source_survives_a_clone_and_keeps_its_type() {
        use std::error::Error as _;
        use std::io;
        assert!(Error::interrupted().source().is_none());
        let error = Error::from(io::Error::from_raw_os_error(2)).in_file("a.txt").clone();
        let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(source.and_then(io::Error::raw_os_error), Some(2));
    }

    #[test]
    fn a_long_line_is_cut_on_both_sides() {
        let shown = shown(&"x".repeat(100_000), 50_000..50_001);
        assert!(shown.contains(&format!("1 | …{}…\n", "x".repeat(120))), "{shown}");
        assert!(shown.contains("a.txt:1:50001"));
    }
}
