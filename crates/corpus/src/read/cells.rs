//! One column of a CSV or TSV file.

use super::lines::drop_carriage_returns;
use super::parts::Feed;
use super::{COLUMN_HELP, Options};
use crate::input::{Stream, check_utf8};
use crate::table::{Header, Separator, Table, is_total_label};
use crate::{columns, invalid};
use lexloom_core::{Error, Place, Result};
use std::ops::Range;

pub fn read(
    stream: Stream,
    separator: Separator,
    options: &Options,
    feed: &mut Feed,
) -> Result<()> {
    let is_header = |names: &[String]| !columns::matching(names, options.column()).is_empty();
    let Some(mut table) = Table::open(stream, separator, &options.table, &is_header)? else {
        return Ok(());
    };
    let column = text_column(&table, options)?;
    let has_one_column = table.names.len() == 1;
    // Empty rows at the end of a sheet mean nothing. Before another row they are missing documents.
    let mut empty_rows: Range<usize> = 0..0;
    let mut text = Vec::new();
    while table.advance()? {
        let (line, raw) = (table.row.start.line, table.row.raw());
        let is_empty = raw.iter().all(|&byte| byte == table.row.dialect.delimiter);
        let blank_lines = if has_one_column { table.row.blank_lines } else { 0 };
        if empty_rows.is_empty() {
            empty_rows = line - blank_lines..line - blank_lines;
        }
        empty_rows.end += blank_lines + usize::from(is_empty);
        if is_empty || (!has_one_column && raw.trim_ascii().is_empty()) {
            continue;
        }
        for line in std::mem::take(&mut empty_rows) {
            feed.reject(line, invalid("this row is empty"))?;
        }
        let cell = table.row.cell(column).trim_ascii();
        if (cell.is_empty() || is_total_label(cell))
            && table.is_totals_row()?
            && table.skips_totals()?
        {
            continue;
        }
        if let Err(error) = check_row(&mut table, column) {
            feed.reject(line, error)?;
            continue;
        }
        let cell = table.row.cell(column);
        if table.has_crlf && cell.contains(&b'\r') {
            text.clear();
            text.try_reserve(cell.len()).map_err(std::io::Error::from)?;
            text.extend_from_slice(cell);
            drop_carriage_returns(&mut text);
            feed.add(line, &text)?;
        } else {
            feed.add(line, cell)?;
        }
    }
    Ok(())
}

fn text_column(table: &Table, options: &Options) -> Result<usize> {
    match options.table.header {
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

fn check_row(table: &mut Table, column: usize) -> Result<()> {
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
