//! The one reader of CSV and TSV, as programs and spreadsheets save them.

mod header;
mod options;
mod quotes;
mod rows;

pub use header::DELIMITERS;
pub use options::{Delimiter, Header, TableOptions, Totals};
pub use rows::{Rows, is_line_break};

use crate::columns;
use crate::input::{Stream, check_utf8};
use lexloom_core::{Error, Place, Result, Text};
use quotes::QuoteCheck;

/// The bytes in which the header must end.
const HEAD: usize = 1 << 20;
const TOTAL_LABELS: [&str; 5] = ["total", "totals", "grand total", "sum", "overall"];

/// What the name of a file says about its delimiter.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Any,
    Tab,
}

/// Says whether a row's trimmed cells are the names that the caller expects.
pub type IsHeader<'a> = &'a dyn Fn(&[String]) -> bool;

/// A cursor over the rows below a table's header.
pub struct Table<'a> {
    pub row: Rows<'a>,
    pub has_header: bool,
    /// The cells of the header. Without one, those of the first row that is not a title.
    pub names: Vec<String>,
    /// Whether rows end in CRLF.
    pub has_crlf: bool,
    /// The line of a row that would do as the header, if it did not come below other rows.
    pub later_header: Option<usize>,
    /// The first row, for messages.
    first_raw: Vec<u8>,
    first_line: usize,
    /// The number of cells in each row, once a row has shown it.
    width: Option<usize>,
    quotes: QuoteCheck,
    totals: Option<Totals>,
}

impl<'a> Table<'a> {
    /// Reads up to the end of the header, if there is one. Returns `None` for a blank file.
    pub fn open(
        mut stream: Stream<'a>,
        separator: Separator,
        options: &TableOptions,
        is_header: IsHeader,
    ) -> Result<Option<Self>> {
        let head = stream.peek(HEAD)?;
        let Some(found) = header::find(head, separator, options, is_header)? else {
            return Ok(None);
        };
        let first_raw = head[found.start.offset..].split(|&byte| is_line_break(byte)).next();
        let first_raw = first_raw.unwrap_or_default().to_vec();
        stream.consume(found.start.offset);
        let may_be_unquoted = match found.dialect.delimiter {
            b'\t' | b'|' => true,
            b',' | b';' => false,
            _ => separator == Separator::Tab,
        };
        let mut table = Self {
            row: Rows::new(stream, found.dialect, found.start),
            has_header: found.is_header,
            names: found.names,
            has_crlf: found.has_crlf,
            later_header: found.later_header,
            first_raw,
            first_line: found.start.line,
            width: None,
            quotes: QuoteCheck::new(options.quotes.is_some() || !may_be_unquoted),
            totals: options.totals,
        };
        if table.has_header {
            table.row.advance()?;
            table.quotes.add(&table.row, table.names.len(), true)?;
        }
        Ok(Some(table))
    }

    /// The column with this name, or else this number, from 1. `help` says how to name another.
    pub fn column(&self, name: &str, help: &str) -> Result<usize> {
        let names: &[String] = if self.has_header { &self.names } else { &[] };
        if columns::matching(names, name).is_empty()
            && let Ok(number) = name.parse::<usize>()
            && (1..=self.names.len()).contains(&number)
        {
            return Ok(number - 1);
        }
        if !self.has_header {
            let numbers: Vec<_> = (1..=self.names.len()).map(|number| number.to_string()).collect();
            return Err(self.point_at_first(columns::missing(&numbers, name).with_help(help)));
        }
        columns::find(names, name, help).map_err(|error| self.point_at_first(error))
    }

    /// Points `error` at the first row, unless a wrong encoding is the likelier cause.
    pub fn point_at_first(&self, error: Error) -> Error {
        let origin = Place { line: self.first_line, ..Place::START };
        match check_utf8(&self.first_raw, origin) {
            Ok(_) => error.at(Text::Utf8(&self.first_raw), origin, 0..self.first_raw.len()),
            Err(not_utf8) => not_utf8,
        }
    }

    /// Moves to the next row, and returns false if there is none.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.row.advance()? {
            self.quotes.finish()?;
            return Ok(false);
        }
        self.quotes.add(&self.row, self.width.unwrap_or(self.names.len()), false)?;
        Ok(true)
    }

    /// Fails unless the row has a cell for each column.
    ///
    /// Some programs end each row with a delimiter, and not the header, or the other way round. The
    /// first row shows which, so that a stray delimiter in a later one is still noticed.
    pub fn check_width(&mut self) -> Result<()> {
        let (cells, columns) = (self.row.width(), self.names.len());
        let named = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let fits = (named..=columns).contains(&cells)
            || (cells == columns + 1 && self.row.cell(columns).is_empty());
        let above = if self.has_header { "the header" } else { "the first" };
        let unit = if cells == 1 { "cell" } else { "cells" };
        if !fits {
            return Err(self
                .row
                .error(format!("this row has {cells} {unit}, and {above} {columns}")));
        }
        let usual = *self.width.get_or_insert(cells);
        if cells != usual {
            return Err(self
                .row
                .error(format!("this row has {cells} {unit}, and those above {usual}")));
        }
        Ok(())
    }

    /// Whether the row repeats the header, as when files have been concatenated.
    pub fn repeats_header(&self) -> bool {
        let raw = self.row.raw();
        let raw = raw.strip_prefix(lexloom_core::text::BYTE_ORDER_MARK).unwrap_or(raw);
        self.has_header && self.names.len() > 1 && raw == self.first_raw
    }

    /// Whether the row is the last, and is labelled as a total.
    pub fn is_totals_row(&mut self) -> Result<bool> {
        let label = self.row.cells().map(<[u8]>::trim_ascii).find(|cell| !cell.is_empty());
        Ok(self.names.len() > 1 && label.is_some_and(is_total_label) && self.row.is_last()?)
    }

    /// Whether to leave out the row, which looks like one of totals. Only the user can say.
    pub fn skips_totals(&self) -> Result<bool> {
        match self.totals {
            Some(totals) => Ok(totals == Totals::Skip),
            None => Err(self
                .row
                .error("this last row looks like a total of the others")
                .with_help("pass --totals skip or --totals keep")),
        }
    }
}

pub fn is_total_label(cell: &[u8]) -> bool {
    let label = cell.strip_suffix(b":").unwrap_or(cell);
    TOTAL_LABELS.iter().any(|known| label.eq_ignore_ascii_case(known.as_bytes()))
}
