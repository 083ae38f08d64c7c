//! The result of a scan: columns of numbers, and tokens that are made from them on demand.

mod columns;
mod scannable;
mod token;

pub use columns::{Columns, ColumnsExt};
pub use scannable::Scannable;
pub use token::Token;

use crate::labels::Labels;
use crate::spec::Kind;
use std::borrow::Cow;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

/// The tokens of a text, held as columns of kinds, starts and ends.
///
/// ```
/// let lexer = lexloom_lexer::Lexer::preset("json")?;
/// let tokens = lexer.scan("[1, 22]")?;
/// assert_eq!(tokens.starts(), [0, 1, 2, 4, 6]);
/// for token in &tokens {
///     assert_eq!(token.text(), &tokens.text()[token.start()..token.end()]);
/// }
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Tokens<'a, T: ?Sized = str> {
    labels: &'a Labels,
    window: &'a T,
    columns: Cow<'a, Columns>,
}

impl<'a, T: Scannable + ?Sized> Tokens<'a, T> {
    pub(crate) fn new(labels: &'a Labels, window: &'a T, columns: Cow<'a, Columns>) -> Self {
        Self { labels, window, columns }
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.columns.token_count()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each token's kind.
    pub fn kinds(&self) -> &[Kind] {
        self.columns.kinds(self.labels)
    }

    /// The offset of each token's first byte.
    pub fn starts(&self) -> &[usize] {
        self.columns.spans().starts()
    }

    /// The offset after each token's last byte.
    pub fn ends(&self) -> &[usize] {
        self.columns.spans().ends()
    }

    /// The text that was scanned. For a batch of a stream, this is only the part in memory.
    pub fn text(&self) -> &'a T {
        self.window
    }

    /// The token at `index`, or `None` if that is out of range.
    pub fn get(&self, index: usize) -> Option<Token<'_, T>> {
        (index < self.len()).then(|| self.token(index))
    }

    /// Iterates over the tokens in order.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { tokens: self, indices: 0..self.len() }
    }

    fn token(&self, index: usize) -> Token<'_, T> {
        Token { labels: self.labels, window: self.window, columns: &self.columns, index }
    }
}

impl<T: ?Sized> Clone for Tokens<'_, T> {
    fn clone(&self) -> Self {
        Self { labels: self.labels, window: self.window, columns: self.columns.clone() }
    }
}

impl<T: Scannable + ?Sized> fmt::Debug for Tokens<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, T: Scannable + ?Sized> IntoIterator for &'a Tokens<'_, T> {
    type Item = Token<'a, T>;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

/// An iterator over [`Tokens`].
///
/// ```
/// let lexer = lexloom_lexer::Lexer::preset("words")?;
/// let tokens = lexer.scan("one two")?;
/// assert_eq!(tokens.iter().rev().map(|token| token.text()).collect::<String>(), "twoone");
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
pub struct Iter<'a, T: ?Sized = str> {
    tokens: &'a Tokens<'a, T>,
    indices: Range<usize>,
}

impl<'a, T: Scannable + ?Sized> Iterator for Iter<'a, T> {
    type Item = Token<'a, T>;

    fn next(&mut self) -> Option<Self::Item> {
        self.indices.next().map(|index| self.tokens.token(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<T: Scannable + ?Sized> DoubleEndedIterator for Iter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indices.next_back().map(|index| self.tokens.token(index))
    }
}

impl<T: Scannable + ?Sized> ExactSizeIterator for Iter<'_, T> {}

impl<T: Scannable + ?Sized> FusedIterator for Iter<'_, T> {}

impl<T: ?Sized> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self { tokens: self.tokens, indices: self.indices.clone() }
    }
}

impl<T: Scannable + ?Sized> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
