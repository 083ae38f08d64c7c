//! The options for word lists.

use crate::invalid;
use crate::table::TableOptions;
use lexloom_core::{Error, Result};
use std::str::FromStr;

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
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WordList {
    /// What the file holds. By default it follows from its name, or else its lines.
    pub layout: Option<WordLayout>,
    /// The name or number of the column that holds the keys.
    pub key: Option<String>,
    /// The name or number of the column that holds the values. If only `key` is given, there are none.
    pub value: Option<String>,
    /// How to read CSV and TSV.
    pub table: TableOptions,
    /// Whether keys are bytes, which are neither decoded nor checked.
    pub is_bytes: bool,
}

impl WordList {
    pub(super) fn names_columns(&self) -> bool {
        self.key.is_some() || self.value.is_some()
    }
}

/// What a word list holds. It is parsed from its name, such as `list` or `key-value`.
///
/// ```
/// use lexloom_corpus::{WordLayout, WordList};
///
/// let counts = WordList { layout: Some("value-key".parse()?), ..WordList::default() };
/// assert_eq!(counts.layout, Some(WordLayout::ValueKey));
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WordLayout {
    /// A key on each line.
    List,
    /// A table with any delimiter.
    Csv,
    /// A table with tabs.
    Tsv,
    /// On each line a key, spaces and an integer.
    KeyValue,
    /// On each line an integer, spaces and a key, as `uniq -c` writes.
    ValueKey,
    /// The stems of a Hunspell dictionary.
    Hunspell,
    /// An object of keys and integers, an array of keys, or records.
    Json,
}

impl FromStr for WordLayout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "list" => Ok(Self::List),
            "csv" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "key-value" => Ok(Self::KeyValue),
            "value-key" => Ok(Self::ValueKey),
            "hunspell" => Ok(Self::Hunspell),
            "json" => Ok(Self::Json),
            _ => Err(invalid(
                "the layouts are list, csv, tsv, key-value, value-key, hunspell and json",
            )),
        }
    }
}
