//! Whether the first row of a table of keys is a header.
//!
//! Mistaking an entry for a header silently loses it, so a header needs strong evidence. With weaker
//! evidence the file is refused, and the user must say.

use super::options::WordList;
use super::text::is_number;
use crate::columns;
use crate::table::SampleRow;

pub const KEY_HEADINGS: &[&str] =
    &["key", "keyword", "label", "lemma", "name", "phrase", "term", "text", "token", "word"];
pub const VALUE_HEADINGS: &[&str] = &[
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
/// With one of these, a cell such as `no value` says that a value is missing.
const NEGATIONS: [&str; 7] = ["bad", "invalid", "missing", "no", "not", "null", "unknown"];

/// Whether the whole of `cell` is one of `headings`, in any case and perhaps in the plural.
pub fn is_heading(cell: &str, headings: &[&str]) -> bool {
    let cell = cell.to_lowercase();
    let singular = cell.strip_suffix('s').unwrap_or(&cell);
    headings.contains(&singular)
}

/// Whether `cell` is one of `headings`, or a name such as `Word counts` or `count_2020` that holds one.
pub fn holds_heading(cell: &str, headings: &[&str]) -> bool {
    let cell = cell.to_lowercase();
    // Spreadsheets write their errors so, as in `#VALUE!`.
    let is_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    let words: Vec<_> =
        cell.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    // Letters alone, as in `N/A` and `n.d.`, are an abbreviation.
    let has_word = words.iter().any(|word| word.len() > 1);
    let is_negated = words.iter().any(|word| NEGATIONS.contains(word));
    let is_name = has_word && !is_error && !is_negated;
    is_heading(&cell, headings) || (is_name && words.iter().any(|word| is_heading(word, headings)))
}

/// Whether `cells` is surely a header, given some rows from `below` it.
pub fn is_header(cells: &[String], below: &[SampleRow], options: &WordList) -> bool {
    let given = [&options.key, &options.value].into_iter().flatten();
    let mut given = given.filter(|name| name.parse::<usize>().is_err()).peekable();
    if given.peek().is_some() {
        return given.any(|name| !columns::matching(cells, name).is_empty());
    }
    if cells.len() < 2 || cells.iter().any(|cell| is_number(cell.as_bytes())) {
        return false;
    }
    let names_keys = cells.iter().any(|cell| is_heading(cell, KEY_HEADINGS));
    for (column, cell) in cells.iter().enumerate() {
        // `N` is also a tag for nouns.
        if names_keys && is_heading(cell, VALUE_HEADINGS) && cell.len() > 1 {
            return true;
        }
        // If values are read, a row without a number cannot be an entry, so weaker evidence is enough.
        let names_values = if names_keys || reads_values(options) {
            holds_heading(cell, VALUE_HEADINGS)
        } else {
            is_heading(cell, VALUE_HEADINGS)
        };
        if names_values && holds_numbers(below, column) {
            return true;
        }
    }
    false
}

/// Whether `cells` could be a header, although it is also a valid entry with its key in column `key`.
pub fn may_be_header(
    cells: &[String],
    below: &[SampleRow],
    key: usize,
    options: &WordList,
) -> bool {
    let Some(key) = cells.get(key) else { return false };
    // pandas calls a column without a name `0`, and the keys beside it `index`.
    if is_heading(key, KEY_HEADINGS) || key == "index" {
        return true;
    }
    if cells.len() == 1 {
        return is_heading(key, VALUE_HEADINGS);
    }
    if reads_values(options) {
        return false;
    }
    let mut names = 0;
    for (column, cell) in cells.iter().enumerate() {
        let recurs = below.iter().any(|row| row.cells.get(column) == Some(cell));
        if cell.len() < 2 || recurs || is_number(cell.as_bytes()) {
            continue;
        }
        if is_heading(cell, VALUE_HEADINGS) || holds_numbers(below, column) {
            return true;
        }
        if holds_heading(cell, KEY_HEADINGS) || holds_heading(cell, VALUE_HEADINGS) {
            names += 1;
        }
    }
    names > 1
}

fn reads_values(options: &WordList) -> bool {
    options.key.is_none() || options.value.is_some()
}

/// Whether at least half of the cells in `column` that are not empty are numbers.
fn holds_numbers(rows: &[SampleRow], column: usize) -> bool {
    let cells = rows.iter().filter_map(|row| row.cells.get(column)).filter(|cell| !cell.is_empty());
    let numbers = cells.clone().filter(|cell| is_number(cell.as_bytes())).count();
    numbers > 0 && 2 * numbers >= cells.count()
}
