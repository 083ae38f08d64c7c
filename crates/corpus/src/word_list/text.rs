//! What the readers of all layouts share: lines, numbers, and where entries go.

use crate::invalid;
use lexloom_core::{Error, Place, Result, Text};

/// Receives each key, with its value if it has one.
pub type AddEntry<'a> = &'a mut dyn FnMut(&[u8], Option<i64>) -> Result<()>;

/// The lines of `text` that are not blank, trimmed.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| crate::table::is_line_break(byte));
    lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

/// Points `error` at `line`, which is a slice of `text`.
pub fn point(error: Error, text: &[u8], line: &[u8]) -> Error {
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    error.at(Text::Utf8(text), Place::START, start..start + line.len())
}

/// Parses a cell, ignoring white space and quotation marks around it.
pub fn parsed<T: std::str::FromStr>(cell: &[u8]) -> Option<T> {
    str::from_utf8(cell).ok()?.trim().trim_matches('"').parse().ok()
}

/// Whether a cell is a number of any kind. `nan` and `infinity` are words.
pub fn is_number(cell: &[u8]) -> bool {
    parsed::<f64>(cell).is_some_and(f64::is_finite)
}

pub fn integer(cell: &[u8]) -> Result<i64> {
    parsed(cell).ok_or_else(|| {
        let shown = Text::Utf8(cell.trim_ascii()).excerpt(40);
        invalid(format!("{shown:?} is not a 64-bit integer"))
            .with_help("write digits alone, with no point and no thousands mark")
    })
}
