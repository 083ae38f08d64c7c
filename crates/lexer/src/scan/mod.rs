//! Runs a lexer over a text.
//!
//! Every scan goes through `state`, which calls the scan engine with the keywords' `overlay`, and
//! has `explain` word any fault. A whole text is a stream of one window.

mod explain;
mod overlay;
mod state;
mod stream;

pub use state::{StreamBuffer, StreamState};
pub use stream::Stream;

use crate::lexer::Lexer;
use crate::tokens::{Columns, Scannable, Tokens};
use lexloom_core::Result;
use lexloom_scan::Counts;
use std::borrow::Cow;
use std::io::Read;

/// A scan fails with [`ErrorKind::Lex`](crate::ErrorKind::Lex) at text that no rule matches, unless
/// [`OnError`](crate::OnError) says otherwise, and at a token whose closure fails.
impl Lexer {
    /// Finds the tokens of `text`, which is a `str` or bytes. Offsets count bytes.
    pub fn scan<'a, T: Scannable + ?Sized>(&'a self, text: &'a T) -> Result<Tokens<'a, T>> {
        let mut columns = Columns::default();
        StreamState::for_whole_text().scan(self, text.as_text(), &mut columns)?;
        Ok(Tokens::new(&self.labels, text, Cow::Owned(columns)))
    }

    /// Like [`Self::scan`], but reuses the memory of `columns`.
    pub fn scan_into<'a, T: Scannable + ?Sized>(
        &'a self,
        text: &'a T,
        columns: &'a mut Columns,
    ) -> Result<Tokens<'a, T>> {
        StreamState::for_whole_text().scan(self, text.as_text(), columns)?;
        Ok(Tokens::new(&self.labels, text, Cow::Borrowed(columns)))
    }

    /// Counts the tokens of `text` by name, without storing them. The names are in the order of the
    /// rules, and those that do not occur are left out.
    pub fn count<T: Scannable + ?Sized>(&self, text: &T) -> Result<Vec<(&str, u64)>> {
        let mut counts = Counts::default();
        StreamState::for_whole_text().count(self, text.as_text(), &mut counts)?;
        Ok(self.labels.counts_by_name(&counts))
    }

    /// Scans all that `reader` gives, a batch at a time, in bounded memory.
    pub fn stream<R: Read>(&self, reader: R) -> Stream<'_, R> {
        Stream::new(self, reader)
    }
}
