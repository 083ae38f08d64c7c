//! One token, as a view into the columns.

use super::columns::{Columns, ColumnsExt};
use super::scannable::Scannable;
use crate::action::Value;
use crate::labels::{Labels, Tag};
use crate::spec::Kind;
use lexloom_core::Result;
use std::fmt;

/// One of the [`Tokens`](crate::Tokens) of a text. It is a cheap view that copies nothing.
///
/// ```
/// let lexer = lexloom_lexer::Lexer::preset("words")?;
/// let tokens = lexer.scan("été\n 42")?;
/// let token = tokens.get(1).unwrap();
/// assert_eq!((token.name(), token.text()), ("number", "42"));
/// assert_eq!((token.start(), token.line(), token.column()), (7, 2, 2));
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Token<'a, T: ?Sized = str> {
    pub(super) labels: &'a Labels,
    pub(super) window: &'a T,
    pub(super) columns: &'a Columns,
    pub(super) index: usize,
}

impl<'a, T: Scannable + ?Sized> Token<'a, T> {
    pub(crate) fn scan_tag(&self) -> Tag {
        self.columns.tag(self.index)
    }

    /// The index of its rule in [`Spec::rules`](crate::Spec::rules). A keyword and an error token
    /// have none.
    pub fn rule(&self) -> Option<usize> {
        self.scan_tag().rule()
    }

    /// Its rule's kind, a keyword's value, or [`ERROR_KIND`](crate::ERROR_KIND).
    pub fn kind(&self) -> Kind {
        self.labels.kind(self.scan_tag())
    }

    /// Its rule's name, or `error` for an error token. A keyword has the name of the first rule of
    /// its kind, or else `keyword`.
    pub fn name(&self) -> &'a str {
        self.labels.name(self.scan_tag())
    }

    /// The offset of its first byte.
    pub fn start(&self) -> usize {
        self.columns.spans().starts()[self.index]
    }

    /// The offset after its last byte.
    pub fn end(&self) -> usize {
        self.columns.spans().ends()[self.index]
    }

    /// Its text.
    pub fn text(&self) -> &'a T::Slice {
        self.window.slice(self.columns.range(self.index))
    }

    /// The line that it starts on, from 1.
    pub fn line(&self) -> usize {
        self.columns.place(self.window.as_text(), self.index).line
    }

    /// The column that it starts in, in characters from 1.
    pub fn column(&self) -> usize {
        self.columns.place(self.window.as_text(), self.index).column
    }

    /// What its rule's action makes of it. Without an action, the value is the text. It fails if a
    /// built-in action cannot convert the text, or if that is not UTF-8.
    pub fn value(&self) -> Result<Value> {
        self.columns.value(self.labels, self.window.as_text(), self.index)
    }
}

// Deriving these two would require them of `T`, which is only borrowed.
impl<T: ?Sized> Clone for Token<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Token<'_, T> {}

impl<T: Scannable + ?Sized> fmt::Debug for Token<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}..{}", self.name(), self.start(), self.end())
    }
}
