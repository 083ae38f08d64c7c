//! Why a pattern cannot be read.

use super::cursor::SourceCursor;
use lexloom_core::Error;
use std::ops::Range;

/// Why a pattern is refused.
#[derive(Clone, Debug)]
pub struct PatternError {
    /// The cause.
    pub message: String,
    /// The bytes of the pattern that are to blame.
    pub span: Range<usize>,
}

impl PatternError {
    pub(super) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { message: message.into(), span }
    }
}

pub(super) type Parsed<T> = Result<T, ParseError>;

/// Why a parser stopped.
pub(super) enum ParseError {
    Refused(PatternError),
    /// The callback of a [`PythonChars`](super::PythonChars) failed, which is no fault of the pattern.
    Lookup(Error),
}

impl ParseError {
    /// Has `explain` word a refusal. A failed lookup is passed on unchanged, with its source.
    pub fn into_error(self, explain: impl FnOnce(PatternError) -> Error) -> Error {
        match self {
            Self::Refused(error) => explain(error),
            Self::Lookup(error) => error,
        }
    }
}

impl From<PatternError> for ParseError {
    fn from(error: PatternError) -> Self {
        Self::Refused(error)
    }
}

impl From<Error> for ParseError {
    fn from(error: Error) -> Self {
        Self::Lookup(error)
    }
}

/// This is for the native dialect, which looks nothing up.
impl From<ParseError> for PatternError {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::Refused(error) => error,
            ParseError::Lookup(error) => Self::new(error.message(), 0..0),
        }
    }
}

impl<'a> SourceCursor<'a> {
    /// Refuses the part of a pattern that was read since `start`.
    pub(super) fn refuse<T>(&self, start: usize, message: impl Into<String>) -> Parsed<T> {
        Err(PatternError::new(message, start..self.position()).into())
    }

    /// Reads past `closer`, which must end the construct that begins at `start`, and returns the
    /// text before it.
    pub(super) fn take_enclosed(&mut self, start: usize, closer: &str) -> Parsed<&'a str> {
        let span = start..self.text().len();
        self.take_until(closer)
            .ok_or_else(|| PatternError::new(format!("missing {closer}"), span).into())
    }
}
