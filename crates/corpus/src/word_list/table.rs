//! Keys and values in the columns of CSV or TSV.

use super::headings::{KEY_HEADINGS, VALUE_HEADINGS, holds_heading, is_header, may_be_header};
use super::layout::{is_most, sample};
use super::options::WordList;
use super::text::{AddEntry, integer, is_number, lines};
use crate::input::Stream;
use crate::table::{Header, SampleRow, Separator, Table};
use crate::{columns, invalid};
use lexloom_core::Result;

const COLUMN_HELP: &str = "choose columns by name or number with --key and --value";

struct Columns {
    key: usize,
    value: Option<usize>,
    /// The number of columns, without empty ones at its end.
    count: usize,
}

pub fn read(text: &[u8], separator: Separator, options: &WordList, add: AddEntry) -> Result<()> {
    let mut dialect = options.table;
    if separator == Separator::Tab && dialect.quotes.is_none() && text.contains(&b'\t') {
        // A key never spans lines, so a quote that is still open at a line end shows that the file
        // does not use quotes.
        let is_closed = |cell: &[u8]| !cell.starts_with(b"\"") || cell[1..].ends_with(b"\"");
        if !lines(text).all(|line| line.split(|&byte| byte == b'\t').all(is_closed)) {
            dialect.quotes = Some(false);
        }
    }
    let is_header = |cells: &[String], below: &[SampleRow]| is_header(cells, below, options);
    let Some(mut table) = Table::open(Stream::new(text), separator, &dialect, &is_header)? else {
        return Ok(());
    };
    let columns = choose_columns(&table, options)?;
    if options.table.header == Header::Detect
        && !table.has_header
        && let [first, below @ ..] = &table.sample[..]
        && may_be_header(&first.cells, below, columns.key, options)
    {
        let error = invalid("this first row could be a header or an entry");
        return Err(table.point_at_first(error.with_help("pass --header yes or --header no")));
    }
    if columns.count == 1 && !table.has_header {
        check_lone_column(&table, text, separator, options)?;
    }
    let mut is_first = !table.has_header;
    let mut sum_above = 0i64;
    while table.advance()? {
        if table.row.is_blank() {
            continue;
        }
        let value = read_value(&table, &columns, is_first)?;
        is_first = false;
        // In a list of frequencies `total` may be just a word. Its count is then less than the sum.
        let may_be_sum = value.is_none_or(|value| value >= sum_above);
        if may_be_sum && table.is_totals_row()? && table.skips_totals()? {
            continue;
        }
        sum_above = sum_above.saturating_add(value.unwrap_or(0));
        add(table.row.cell(columns.key), value).map_err(|error| table.row.point(error))?;
    }
    Ok(())
}

fn choose_columns(table: &Table, options: &WordList) -> Result<Columns> {
    let names = &table.names;
    let count = names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
    let named = |name: &Option<String>| name.as_ref().map(|name| table.column(name, COLUMN_HELP));
    let (key, value) = (named(&options.key).transpose()?, named(&options.value).transpose()?);
    let has_value_first = || {
        table.has_header
            && holds_heading(&names[0], VALUE_HEADINGS)
            && holds_heading(&names[1], KEY_HEADINGS)
            && !holds_heading(&names[1], VALUE_HEADINGS)
    };
    let (key, value) = match (key, value, count) {
        (Some(key), value, _) => (key, value),
        (None, Some(value @ (0 | 1)), 2) => (1 - value, Some(value)),
        (None, None, 1) => (0, None),
        (None, None, 2) if has_value_first() => (1, Some(0)),
        (None, None, 2) => (0, Some(1)),
        _ => {
            let error = invalid(format!(
                "this table has {count} columns: {}",
                columns::listed(&names[..count])
            ));
            return Err(table.point_at_first(error.with_help(COLUMN_HELP)));
        }
    };
    Ok(Columns { key, value, count })
}

/// In a table of one column any line is a valid key, so this looks for signs of a wrong layout.
fn check_lone_column(
    table: &Table,
    text: &[u8],
    separator: Separator,
    options: &WordList,
) -> Result<()> {
    if options.layout.is_some() || options.table.delimiter.is_some() {
        return Ok(());
    }
    let sample = sample(text);
    let has_delimiter =
        |line: &[u8]| !line.starts_with(b"\"") && line.iter().any(|byte| b",;|".contains(byte));
    let rows = sample.iter().filter(|line| has_delimiter(line)).count();
    if separator == Separator::Tab && is_most(rows, sample.len(), 2) {
        let error = invalid("this file has no tabs, but its rows have another delimiter");
        return Err(table.point_at_first(error.with_help("pass --layout csv or --layout list")));
    }
    super::layout::check_no_spaced_numbers(&sample).map_err(|error| table.point_at_first(error))
}

/// Checks the current row, and returns its value. `is_first` is for the help in a message.
fn read_value(table: &Table, columns: &Columns, is_first: bool) -> Result<Option<i64>> {
    if columns.count > 2 {
        table.check_width()?;
    }
    let row = &table.row;
    if row.cell(columns.key).contains(&b'\n') {
        return Err(row
            .error("this row's key runs over several lines")
            .with_help("close every quote"));
    }
    let cells =
        row.cells().rposition(|cell| !cell.trim_ascii().is_empty()).map_or(0, |last| last + 1);
    if cells > columns.count {
        let error =
            row.error(format!("this row has {cells} cells, and the others {}", columns.count));
        return Err(error.with_help("quote a key that holds the delimiter"));
    }
    if table.repeats_header() {
        return Err(row.error("this row repeats the header"));
    }
    if is_first && row.cell(columns.key).is_empty() && columns.value.is_some() {
        let error = row.error("this row has no key");
        return Err(error.with_help("if it is a header, pass --header yes"));
    }
    let Some(cell) = columns.value.map(|column| row.cell(column)) else { return Ok(None) };
    if cell.trim_ascii().is_empty() {
        let error = row.error("this row has no value, though other rows do");
        return Err(if is_first {
            error.with_help(
                "remove a title, give the header's line with --header, or pass --layout list",
            )
        } else {
            error
        });
    }
    integer(cell).map(Some).map_err(|error| {
        let is_word = !cell.iter().any(u8::is_ascii_digit);
        let error = row.point(error);
        if is_word && is_number(row.cell(columns.key)) {
            error.with_help("if the values come first, pass --key 2 --value 1")
        } else if is_first && !cell.trim_ascii()[0].is_ascii_digit() {
            error.with_help("if this row is a header, pass --header yes")
        } else {
            error
        }
    })
}
