//! One column of a CSV or TSV file.

use super::errors::COLUMN_HELP;
use super::lines::drop_carriage_returns;
use super::options::Options;
use super::sink::RecordSink;
use crate::input::{Stream, check_utf8};
use crate::table::{Header, SampleRow, Separator, Table, is_total_label};
use crate::{columns, invalid};
use lexloom_core::{Error, Place, Result};

pub fn read(
    stream: Stream,
    separator: Separator,
    options: &Options,
    sink: &mut RecordSink,
) -> Result<()> {
    let is_header = |cells: &[String], _: &[SampleRow]| is_header(cells, options);
    let Some(mut table) = Table::open(stream, separator, &options.table, &is_header)? else {
        return Ok(());
    };
    let column = text_column(&table, options)?;
    let has_one_column = table.names.len() == 1;
    // Empty rows at the end of a sheet are ignored. If another row follows them, they are bad records.
    let mut empty_rows = EmptyRows::default();
    let mut text = Vec::new();
    while table.advance()? {
        let (line, raw) = (table.row.start.line, table.row.raw());
        // The cursor passes over blank lines, but with one column each of them is an empty row.
        if has_one_column {
            empty_rows.add(line - table.row.blank_lines, table.row.blank_lines);
        }
        if raw.iter().all(|&byte| byte == table.row.dialect.delimiter) {
            empty_rows.add(line, 1);
            continue;
        }
        if !has_one_column && raw.trim_ascii().is_empty() {
            continue;
        }
        empty_rows.reject(sink)?;
        let cell = table.row.cell(column).trim_ascii();
        if (cell.is_empty() || is_total_label(cell))
            && table.is_totals_row()?
            && table.skips_totals()?
        {
            continue;
        }
        if let Err(error) = check_row(&table, column) {
            sink.reject(line, error)?;
            continue;
        }
        let cell = table.row.cell(column);
        if table.has_crlf && cell.contains(&b'\r') {
            text.clear();
            text.try_reserve(cell.len()).map_err(std::io::Error::from)?;
            text.extend_from_slice(cell);
            drop_carriage_returns(&mut text);
            sink.add(line, &text)?;
        } else {
            sink.add(line, cell)?;
        }
    }
    Ok(())
}

/// The empty rows since the last one with text. They are not listed, as there may be millions.
#[derive(Default)]
struct EmptyRows {
    first_line: usize,
    count: usize,
}

impl EmptyRows {
    fn add(&mut self, first_line: usize, count: usize) {
        if self.count == 0 {
            self.first_line = first_line;
        }
        self.count += count;
    }

    /// Reports each as a bad record, and forgets them.
    fn reject(&mut self, sink: &mut RecordSink) -> Result<()> {
        for offset in 0..std::mem::take(&mut self.count) {
            sink.reject(self.first_line + offset, invalid("this row is empty"))?;
        }
        Ok(())
    }
}

fn is_header(cells: &[String], options: &Options) -> bool {
    // With `--column 2`, a row is not the header merely because it has a cell "2". The exception is
    // the row `0,1,2`, which pandas writes for columns without names.
    if options.table.header == Header::Detect && is_column_number(options.column(), cells) {
        let names = if cells[0].is_empty() { &cells[1..] } else { cells };
        if !names.iter().enumerate().all(|(index, name)| name.parse() == Ok(index)) {
            return false;
        }
    }
    !columns::matching(cells, options.column()).is_empty()
}

fn is_column_number(column: &str, cells: &[String]) -> bool {
    column.parse().is_ok_and(|number| (1..=cells.len()).contains(&number))
}

fn text_column(table: &Table, options: &Options) -> Result<usize> {
    match options.table.header {
        Header::Detect if !table.has_header && is_column_number(options.column(), &table.names) => {
            let error = invalid("this first row could be a header or a document");
            Err(table.point_at_first(error.with_help("pass --header yes or --header no")))
        }
        Header::Detect if !table.has_header => {
            let help = match table.later_header {
                Some(line) => format!("if the header is on line {line}, pass --header {line}"),
                None => {
                    "choose one with --column, or pass --header no and a column's number".into()
                }
            };
            let error = columns::missing(&table.names, options.column());
            Err(table.point_at_first(error.with_help(help)))
        }
        Header::None if options.column.is_none() && table.names.len() == 1 => Ok(0),
        _ => table.column(options.column(), COLUMN_HELP),
    }
}

fn check_row(table: &Table, column: usize) -> Result<()> {
    table.check_width()?;
    if table.repeats_header() {
        return Err(table.row.error("this row repeats the header"));
    }
    if column >= table.row.width() {
        return Err(table.row.error("this row ends before its text"));
    }
    check_utf8(table.row.cell(column), Place::START).map_err(Error::without_place)?;
    Ok(())
}
