//! Validating the quotes in a table. The CSV parser accepts any quoting, so a stray quotation mark
//! would silently join rows.

use super::rows::{Dialect, Rows, is_line_break};
use lexloom_core::{Error, Result};
use memchr::{memchr_iter, memmem};

/// How a row uses quotation marks.
#[derive(Default)]
struct Marks {
    has_quoted_cell: bool,
    /// Whether an unquoted cell contains a mark, which no program that quotes would write.
    has_bare_mark: bool,
    /// Whether a quoted cell holds a doubled mark. Hardly any text has that by chance.
    has_doubled_mark: bool,
}

/// Examines the quotation marks in a row. Returns `None` if a cell opens a quote, and does not end
/// with the mark that closes it.
fn marks(row: &[u8], dialect: Dialect) -> Option<Marks> {
    let mut found = Marks::default();
    let mut is_inside = false;
    let mut positions = memchr_iter(b'"', row);
    while let Some(at) = positions.next() {
        if is_inside {
            match row.get(at + 1) {
                Some(b'"') => {
                    found.has_doubled_mark = true;
                    positions.next();
                }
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
#[derive(Default)]
pub struct QuoteCheck {
    /// Whether the user, the format or the header has settled that the file uses quotes.
    is_settled: bool,
    /// Whether some row would not fit the table if its marks were read as text.
    needs_quotes: bool,
    has_bare_mark: bool,
    has_doubled_mark: bool,
    /// An error that points at the first single-line row with a quoted cell.
    first_quoted: Option<Error>,
    /// An error that points at the first row whose quotes join lines that could be separate rows.
    first_joined: Option<Error>,
}

impl QuoteCheck {
    pub fn new(is_settled: bool) -> Self {
        Self { is_settled, ..Self::default() }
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
        if is_header {
            self.is_settled = true;
            return Ok(());
        }
        let count_cells = |line: &[u8]| memchr_iter(row.dialect.delimiter, line).count() + 1;
        let quotes_delimiter = count_cells(row.raw()) > row.width();
        let Some(last_break) = row.raw().iter().rposition(|&byte| is_line_break(byte)) else {
            self.needs_quotes |= quotes_delimiter && row.width() == width;
            self.has_doubled_mark |= marks.has_doubled_mark;
            let message = "this row has a quoted cell, but others have quotation marks as text";
            self.first_quoted.get_or_insert_with(|| row.error(message));
            return Ok(());
        };
        // If these were separate rows, some of their delimiters would lie between the marks.
        if !quotes_delimiter && row.width() > 1 {
            self.needs_quotes = true;
            return Ok(());
        }
        // The lines in between prove nothing, since a file without quoting may have ragged rows.
        let ends_with_row = count_cells(&row.raw()[last_break..]) >= width.min(row.width());
        self.needs_quotes |= !ends_with_row;
        let message = "this is one row with a quoted cell, or several rows without quoting";
        self.first_joined.get_or_insert_with(|| row.error(message));
        Ok(())
    }

    /// Fails, at the end of the table, if both readings remain possible.
    pub fn finish(&mut self) -> Result<()> {
        let is_quoting_shown = self.needs_quotes || self.has_doubled_mark;
        let ambiguity = match self.first_joined.take() {
            Some(joined) if self.has_bare_mark || !is_quoting_shown => Some(joined),
            None if self.has_bare_mark && !self.needs_quotes => self.first_quoted.take(),
            _ => None,
        };
        match ambiguity {
            Some(error) => Err(error.with_help("pass --quotes or --no-quotes")),
            None => Ok(()),
        }
    }
}
