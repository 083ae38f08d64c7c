//! Checks of quoting. The CSV parser accepts any, and would join rows in silence.

use super::rows::{Dialect, Rows, is_line_break};
use lexloom_core::{Error, Result};
use memchr::{memchr_iter, memmem};

/// How a row uses quotation marks.
#[derive(Default)]
struct Marks {
    has_quoted_cell: bool,
    /// Whether a cell that is not quoted holds a mark. No program that quotes writes that.
    has_bare_mark: bool,
}

/// Returns `None` if a cell starts with a mark, and does not end with the one that closes it.
fn marks(row: &[u8], dialect: Dialect) -> Option<Marks> {
    let (mut found, mut is_inside) = (Marks::default(), false);
    let mut positions = memchr_iter(b'"', row);
    while let Some(at) = positions.next() {
        if is_inside {
            match row.get(at + 1) {
                Some(b'"') => _ = positions.next(),
                Some(&next) if next != dialect.delimiter => return None,
                _ => is_inside = false,
            }
            continue;
        }
        is_inside = match row[..at] {
            [] => true,
            [.., delimiter, b' '] if dialect.is_padded => delimiter == dialect.delimiter,
            [.., delimiter] => delimiter == dialect.delimiter,
        };
        found.has_quoted_cell |= is_inside;
        found.has_bare_mark |= !is_inside;
    }
    (!is_inside).then_some(found)
}

/// Checks each row's quotes, and gathers evidence on whether the file quotes at all.
///
/// Many TSV files do not. If such a file also reads as a table with quotes, only the user can choose.
pub struct QuoteCheck {
    /// Whether the user, the format or a row that reads in only one way has shown that it quotes.
    is_settled: bool,
    has_bare_mark: bool,
    /// The first row that has a quoted cell, and the first whose quotes join several lines.
    first_quoted: Option<Error>,
    first_joined: Option<Error>,
}

impl QuoteCheck {
    pub fn new(is_settled: bool) -> Self {
        Self { is_settled, has_bare_mark: false, first_quoted: None, first_joined: None }
    }

    /// Checks the current row of a table that is `width` cells wide.
    pub fn add(&mut self, row: &Rows, width: usize, is_header: bool) -> Result<()> {
        if !row.dialect.has_quotes {
            return Ok(());
        }
        let Some(marks) = marks(row.raw(), row.dialect) else {
            let help = match memmem::find(row.raw(), br#"\""#) {
                Some(_) => "double the marks inside it; Spark does so with the option escape='\"'",
                None => "close every quote and double the marks inside it, or pass --no-quotes",
            };
            let error = row.error("a cell of this row opens a quote, and does not end with it");
            return Err(error.with_help(help));
        };
        self.has_bare_mark |= marks.has_bare_mark;
        if self.is_settled || !marks.has_quoted_cell {
            return Ok(());
        }
        let mut lines =
            row.raw().split(|&byte| is_line_break(byte)).filter(|line| !line.is_empty());
        let is_row = |line: &[u8]| memchr_iter(row.dialect.delimiter, line).count() + 1 == width;
        if is_header || !lines.all(is_row) {
            self.is_settled = true;
        } else if row.raw().iter().any(|&byte| is_line_break(byte)) {
            let message = "this is one row with a quoted cell, or several rows without quoting";
            self.first_joined.get_or_insert_with(|| row.error(message));
        } else {
            let message = "this row has a quoted cell, but others have quotation marks as text";
            self.first_quoted.get_or_insert_with(|| row.error(message));
        }
        Ok(())
    }

    /// Fails, at the end of the table, if both readings remain possible.
    pub fn finish(&mut self) -> Result<()> {
        let first_quoted = self.first_quoted.take().filter(|_| self.has_bare_mark);
        match self.first_joined.take().or(first_quoted) {
            Some(error) if !self.is_settled => Err(error.with_help("pass --quotes or --no-quotes")),
            _ => Ok(()),
        }
    }
}
