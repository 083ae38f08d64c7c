//! Keys and values in the columns of CSV or TSV.

use super::layout::{is_most, sample};
use super::{Add, WordList, integer, is_number, lines};
use crate::input::Stream;
use crate::table::{Header, Separator, Table};
use crate::{columns, invalid};
use lexloom_core::Result;

const COLUMN_HELP: &str = "choose columns by name or number with --key and --value";
/// The words by which a header is recognized. Any other first row could be a mistyped entry.
const KEY_HEADINGS: [&str; 10] =
    ["key", "keyword", "label", "lemma", "name", "phrase", "term", "text", "token", "word"];
const VALUE_HEADINGS: [&str; 15] = [
    "code",
    "count",
    "freq",
    "frequency",
    "id",
    "idx",
    "index",
    "kind",
    "n",
    "number",
    "occurrence",
    "rank",
    "score",
    "value",
    "weight",
];

struct Columns {
    key: usize,
    value: Option<usize>,
    /// The columns of the table, without empty ones at its end.
    count: usize,
}

pub fn read(text: &[u8], separator: Separator, options: &WordList, add: Add) -> Result<()> {
    let mut dialect = options.table;
    if separator == Separator::Tab && dialect.quotes.is_none() && text.contains(&b'\t') {
        // A key has one line, so a cell that does not close its quote there shows that none is quoted.
        let is_closed = |cell: &[u8]| !cell.starts_with(b"\"") || cell[1..].ends_with(b"\"");
        if !lines(text).all(|line| line.split(|&byte| byte == b'\t').all(is_closed)) {
            dialect.quotes = Some(false);
        }
    }
    let is_header = |names: &[String]| is_header(names, options);
    let Some(mut table) = Table::open(Stream::new(text), separator, &dialect, &is_header)? else {
        return Ok(());
    };
    let columns = choose_columns(&table, options)?;
    if columns.count == 1 && !table.has_header {
        check_lone_column(&table, text, separator, options)?;
    }
    let (mut is_first, mut sum) = (!table.has_header, 0i64);
    while table.advance()? {
        if table.row.is_blank() {
            continue;
        }
        let value = read_value(&mut table, &columns, std::mem::take(&mut is_first))?;
        let exceeds_all = value.is_none_or(|value| value >= sum);
        if exceeds_all && table.is_totals_row()? && table.skips_totals()? {
            continue;
        }
        sum = sum.saturating_add(value.unwrap_or(0));
        add(table.row.cell(columns.key), value).map_err(|error| table.row.point(error))?;
    }
    Ok(())
}

/// Whether `name`, such as `Word counts` or `count_2020`, holds one of `headings`.
fn has_heading(name: &str, headings: &[&str]) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        headings.contains(&word)
            || word.strip_suffix('s').is_some_and(|one| headings.contains(&one))
    })
}

fn is_header(names: &[String], options: &WordList) -> bool {
    let given = [&options.key, &options.value].into_iter().flatten();
    let mut given = given.filter(|name| name.parse::<usize>().is_err()).peekable();
    if given.peek().is_some() {
        return given.any(|name| !columns::matching(names, name).is_empty());
    }
    let has_any = |names: &[String], headings| names.iter().any(|name| has_heading(name, headings));
    let has_number = names.iter().any(|name| is_number(name.as_bytes()));
    let (first, rest) = names.split_at(1);
    !has_number
        && (has_any(rest, &VALUE_HEADINGS)
            || (has_any(first, &VALUE_HEADINGS) && has_any(rest, &KEY_HEADINGS)))
}

fn choose_columns(table: &Table, options: &WordList) -> Result<Columns> {
    let names = &table.names;
    let count = names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
    let named = |name: &Option<String>| name.as_ref().map(|name| table.column(name, COLUMN_HELP));
    let (key, value) = (named(&options.key).transpose()?, named(&options.value).transpose()?);
    let has_value_first = || {
        table.has_header
            && has_heading(&names[0], &VALUE_HEADINGS)
            && has_heading(&names[1], &KEY_HEADINGS)
            && !has_heading(&names[1], &VALUE_HEADINGS)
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

/// A table of one column takes any line for a key, so mistakes must be looked for.
fn check_lone_column(
    table: &Table,
    text: &[u8],
    separator: Separator,
    options: &WordList,
) -> Result<()> {
    let name = table.names[0].to_lowercase();
    let name = name.strip_suffix('s').unwrap_or(&name);
    let is_heading = KEY_HEADINGS.contains(&name) || VALUE_HEADINGS.contains(&name);
    if options.table.header == Header::Detect && is_heading {
        let error = invalid("this first row could be a header or a key");
        return Err(table.point_at_first(error.with_help("pass --header yes or --header no")));
    }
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

/// Checks the current row, and returns its value. `may_be_header` is for the help in a message.
fn read_value(table: &mut Table, columns: &Columns, may_be_header: bool) -> Result<Option<i64>> {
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
            row.error(format!("this row has {cells} cells, and the first {}", columns.count));
        return Err(error.with_help("quote a key that holds the delimiter"));
    }
    if table.repeats_header() {
        return Err(row.error("this row repeats the header"));
    }
    let Some(cell) = columns.value.map(|column| row.cell(column)) else { return Ok(None) };
    if cell.trim_ascii().is_empty() {
        let error = row.error("this row has no value, though other rows do");
        return Err(if may_be_header {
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
        } else if may_be_header && !cell.trim_ascii()[0].is_ascii_digit() {
            error.with_help("if this row is a header, pass --header yes")
        } else {
            error
        }
    })
}
