//! Lists of keys, with or without values, as people save them.

mod headings;
mod json;
mod layout;
mod lines;
mod table;

pub use layout::WordLayout;

use crate::table::Separator;
use crate::{Input, TableOptions, check_utf8, invalid};
use lexloom_core::{Error, Place, Result, Text};
use std::io::Read;

/// How to read a word list, or a table of keys and values.
///
/// ```
/// use lexloom_corpus::{Input, WordList};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("animals.csv");
/// std::fs::write(&path, "name;id\ncat;3\n")?;
///
/// let mut entries = Vec::new();
/// WordList::default().read(Input::new(&path), &mut |key, value| {
///     entries.push((key.to_vec(), value));
///     Ok(())
/// })?;
/// assert_eq!(entries, [(b"cat".to_vec(), Some(3))]);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct WordList {
    /// What the file holds. By default it follows from its name, or else its lines.
    pub layout: Option<WordLayout>,
    /// The name or number of the column that holds the keys.
    pub key: Option<String>,
    /// The same for the values. If only `key` is given, there are none.
    pub value: Option<String>,
    /// How to read CSV and TSV.
    pub table: TableOptions,
    /// Whether keys are bytes, which are neither decoded nor checked.
    pub is_bytes: bool,
}

/// Takes a key, and its value if it has one.
type Add<'a> = &'a mut dyn FnMut(&[u8], Option<i64>) -> Result<()>;

impl WordList {
    /// Hands each entry of `input` to `add`. An error from `add` gets the entry's place.
    pub fn read(&self, input: Input, add: Add) -> Result<()> {
        self.read_entries(input, add).map_err(|error| input.blame(error))
    }

    fn read_entries(&self, input: Input, add: Add) -> Result<()> {
        let mut bytes = Vec::new();
        if self.is_bytes {
            input.open_bytes()?.read_to_end(&mut bytes)?;
        } else {
            input.open()?.read_to_end(&mut bytes)?;
            check_utf8(&bytes, Place::START)?;
        }
        let text = &bytes[..];
        let layout = match self.layout {
            Some(layout) => layout,
            None => layout::find(text, input.path(), self)?,
        };
        let mut add_trimmed = |key: &[u8], value| match (self.trim(key), value) {
            ([], None) => Ok(()),
            ([], Some(_)) => Err(invalid("this row has no key")),
            (key, _) => add(key, value),
        };
        match layout {
            WordLayout::Csv => table::read(text, Separator::Any, self, &mut add_trimmed),
            WordLayout::Tsv => table::read(text, Separator::Tab, self, &mut add_trimmed),
            WordLayout::Json => json::read(text, self, add),
            _ if self.names_columns() => Err(invalid("this layout has no columns to name")),
            _ => lines::read(text, layout, &mut add_trimmed),
        }
    }

    fn names_columns(&self) -> bool {
        self.key.is_some() || self.value.is_some()
    }

    fn trim<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        match str::from_utf8(key) {
            Ok(text) if !self.is_bytes => text.trim().as_bytes(),
            _ => key.trim_ascii(),
        }
    }
}

/// The lines of `text` that are not blank, trimmed.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| crate::table::is_line_break(byte));
    lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

/// Points `error` at `line`, which is a slice of `text`.
fn point(error: Error, text: &[u8], line: &[u8]) -> Error {
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    error.at(Text::Utf8(text), Place::START, start..start + line.len())
}

fn parsed<T: std::str::FromStr>(cell: &[u8]) -> Option<T> {
    str::from_utf8(cell).ok()?.trim().trim_matches('"').parse().ok()
}

/// Whether a cell is a number of any kind. `nan` and `infinity` are words.
fn is_number(cell: &[u8]) -> bool {
    parsed::<f64>(cell).is_some_and(f64::is_finite)
}

fn integer(cell: &[u8]) -> Result<i64> {
    parsed(cell).ok_or_else(|| {
        let shown = Text::Utf8(cell.trim_ascii()).excerpt(40);
        invalid(format!("{shown:?} is not a 64-bit integer"))
            .with_help("write digits alone, with no point and no thousands mark")
    })
}
