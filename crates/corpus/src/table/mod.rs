//! The one reader of CSV and TSV, as programs and spreadsheets save them.

mod header;
mod options;
mod quotes;
mod rows;

pub use header::{DELIMITERS, IsHeader, SampleRow, Separator};
pub use options::{Delimiter, Header, TableOptions, Totals};
pub use rows::{Rows, is_line_break};

use crate::columns;
use crate::input::{Stream, check_utf8};
use lexloom_core::{Error, Place, Result, Text};
use quotes::QuoteCheck;

/// The header must end within this many bytes.
const HEAD: usize = 1 << 20;
const TOTAL_LABELS: [&str; 5] = ["total", "totals", "grand total", "sum", "overall"];

/// A cursor over the rows below a table's header.
pub struct Table<'a> {
    pub row: Rows<'a>,
    pub has_header: bool,
    /// The cells of the header. Without one, those of an early row that is like the others.
    pub names: Vec<String>,
    /// Whether rows end in CRLF.
    pub has_crlf: bool,
    /// The line of a row that looks like the header, even if other rows come before it.
    pub later_header: Option<usize>,
    /// The first rows that are not blank, from below the header if there is one.
    pub sample: Vec<SampleRow>,
    /// The first row, for messages.
    first_raw: Vec<u8>,
    first_line: usize,
    /// The number of cells in most of the first rows.
    usual_width: usize,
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
        // Files with tabs or bars are often written without any quoting.
        let may_be_unquoted = match found.dialect.delimiter {
            b'\t' | b'|' => true,
            b',' | b';' => false,
            _ => separator == Separator::Tab,
        };
        let fitting = found.sample.iter().filter(|row| {
            fits(&found.names, row.cells.len(), row.cells.last().is_some_and(String::is_empty))
        });
        let usual_width =
            header::most_common(fitting.map(|row| row.cells.len()), found.names.len());
        let mut table = Self {
            usual_width: usual_width.unwrap_or(found.names.len()),
            sample: found.sample,
            row: Rows::new(stream, found.dialect, found.start),
            has_header: found.is_header,
            names: found.names,
            has_crlf: found.has_crlf,
            later_header: found.later_header,
            first_raw,
            first_line: found.start.line,
            quotes: QuoteCheck::new(options.quotes.is_some() || !may_be_unquoted),
            totals: options.totals,
        };
        if table.has_header {
            table.row.advance()?;
            table.quotes.add(&table.row, table.names.len(), true)?;
        }
        Ok(Some(table))
    }

    /// The index of the column with this name, or else with this number, counted from 1. `help` goes
    /// into the error if there is none.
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
        self.quotes.add(&self.row, self.usual_width, false)?;
        Ok(true)
    }

    /// Fails unless the row has a cell for each column.
    ///
    /// Some programs write a trailing delimiter after each row but not after the header, or the
    /// other way round. That is accepted only if most of the first rows have it, so a stray
    /// delimiter in one row is still noticed.
    pub fn check_width(&self) -> Result<()> {
        let (cells, columns) = (self.row.width(), self.names.len());
        let ends_empty = self.row.cell(cells.saturating_sub(1)).is_empty();
        let is_fitting = fits(&self.names, cells, ends_empty);
        let is_last_named =
            self.has_header && self.names.last().is_some_and(|name| !name.is_empty());
        let fills_header = is_last_named && cells == columns && !ends_empty;
        if fills_header || (is_fitting && cells == self.usual_width) {
            return Ok(());
        }
        let unit = if cells == 1 { "cell" } else { "cells" };
        let expected = if self.has_header && !is_fitting {
            format!("the header {columns}")
        } else {
            format!("the others {}", self.usual_width)
        };
        Err(self.row.error(format!("this row has {cells} {unit}, and {expected}")))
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

    /// Whether to leave out the row, which looks like a total. This fails if the user has not said.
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

/// Whether a row of this many `cells` has one for each name, apart from trailing delimiters.
fn fits(names: &[String], cells: usize, ends_empty: bool) -> bool {
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    (named..=names.len()).contains(&cells) || (cells == names.len() + 1 && ends_empty)
}

pub fn is_total_label(cell: &[u8]) -> bool {
    let label = cell.strip_suffix(b":").unwrap_or(cell);
    TOTAL_LABELS.iter().any(|known| label.eq_ignore_ascii_case(known.as_bytes()))
}
