//! Word lists and two-column tables, as people save them.

use super::input::Input;
use crate::{Error, ErrorKind, Key, KeyType, Lexicon, Place, Result};
use clap::ValueEnum;
use lexloom_core::Text;
use std::io::Read;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Layout {
    /// A key on each line; new keys are numbered in turn
    List,
    /// A key and a value in each row, parted by a comma or a semicolon
    Csv,
    /// The same, parted by a tab
    Tsv,
}

/// Adds the entries of `input`, whose layout is found out unless it is given.
pub fn read(
    input: &Input,
    layout: Option<Layout>,
    key_type: KeyType,
    lexicon: &mut Lexicon,
) -> Result<()> {
    let mut text = Vec::new();
    input.open()?.read_to_end(&mut text).map_err(|error| input.blame(error))?;
    Reader { text: &text, key_type, lexicon }
        .read(layout.or_else(|| layout_named(&input.name())))
        .map_err(|error| input.blame(error))
}

fn layout_named(name: &str) -> Option<Layout> {
    Layout::from_str(name.rsplit_once('.')?.1, true).ok()
}

fn integer(cell: &[u8]) -> Option<i64> {
    str::from_utf8(cell).ok()?.trim().parse().ok()
}

struct Reader<'a> {
    text: &'a [u8],
    key_type: KeyType,
    lexicon: &'a mut Lexicon,
}

impl<'a> Reader<'a> {
    fn read(&mut self, layout: Option<Layout>) -> Result<()> {
        if self.key_type == KeyType::Text {
            lexloom_core::text::utf8(self.text, Place::START)?;
        }
        match layout.map_or_else(|| self.layout(), Ok)? {
            Layout::List => self.lines().try_for_each(|(at, key)| self.add(key, None, at)),
            Layout::Csv => self.table(self.delimiter()),
            Layout::Tsv => self.table(b'\t'),
        }
    }

    /// The lines that are not blank, trimmed, each with its offset.
    fn lines(&self) -> impl Iterator<Item = (usize, &'a [u8])> + use<'a> {
        let text = self.text;
        let lines = text
            .split(|&byte| byte == b'\n' || byte == b'\r')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        lines.map(move |line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
    }

    /// How many of the first lines end in `delimiter` and an integer, perhaps with empty cells after.
    fn rows_with(&self, delimiter: u8) -> usize {
        let is_row = |line: &[u8]| {
            let mut cells = line.rsplit(|&byte| byte == delimiter).filter(|cell| !cell.is_empty());
            let unquoted = |cell: &[u8]| {
                integer(&cell.iter().copied().filter(|&byte| byte != b'"').collect::<Vec<_>>())
            };
            cells.next().and_then(unquoted).is_some() && cells.next().is_some()
        };
        self.lines().take(20).filter(|line| is_row(line.1)).count()
    }

    fn delimiter(&self) -> u8 {
        [b'\t', b';', b',']
            .into_iter()
            .max_by_key(|&delimiter| self.rows_with(delimiter))
            .unwrap_or(b',')
    }

    /// A word never holds a tab, but may well hold a comma.
    fn layout(&self) -> Result<Layout> {
        let (delimiter, lines) = (self.delimiter(), self.lines().take(20).count());
        match self.lines().next() {
            _ if self.lines().take(20).any(|line| line.1.contains(&b'\t')) => Ok(Layout::Tsv),
            Some((at, line)) if self.rows_with(delimiter) >= (lines - 1).max(1) => {
                let error = self.error("this could be a word list or a table", at..at + line.len());
                Err(error.with_help("pass --layout list or --layout csv"))
            }
            _ => Ok(Layout::List),
        }
    }

    fn table(&mut self, delimiter: u8) -> Result<()> {
        // A spreadsheet quotes a cell that holds a quotation mark; other tools that write tabs do not.
        let is_quoted =
            |cell: &[u8]| !cell.starts_with(b"\"") || (cell.len() > 1 && cell.ends_with(b"\""));
        let quotes = delimiter != b'\t'
            || self.lines().all(|line| line.1.split(|&byte| byte == b'\t').all(is_quoted));
        let mut reader = csv::ReaderBuilder::new();
        reader
            .delimiter(delimiter)
            .quoting(quotes)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All);
        let (mut has_values, mut is_first) = (None, true);
        for row in reader.from_reader(self.text).byte_records() {
            let row = row.map_err(|error| Error::new(ErrorKind::Invalid, error.to_string()))?;
            let start = row.position().map_or(0, |position| position.byte() as usize);
            let at =
                start + self.text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let line =
                at..at + self.text[at..].iter().take_while(|byte| !b"\r\n".contains(byte)).count();
            let cells: Vec<&[u8]> = row.iter().collect();
            let cells = &cells
                [..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)];
            // Excel names its separator on a line of its own.
            if cells.is_empty() || (is_first && self.text[line.clone()].starts_with(b"sep=")) {
                continue;
            }
            let may_be_header = std::mem::take(&mut is_first);
            match (cells, *has_values.get_or_insert(cells.len() > 1)) {
                ([key], false) if !key.contains(&b'\n') => self.add(key, None, at)?,
                ([_, name], true) if may_be_header && !name.iter().any(u8::is_ascii_digit) => {}
                ([key, value], true) => {
                    let message =
                        || format!("{:?} is not a 64-bit integer", String::from_utf8_lossy(value));
                    let help = "write digits alone, with no point and no thousands mark";
                    self.add(
                        key,
                        Some(
                            integer(value)
                                .ok_or_else(|| self.error(message(), line).with_help(help))?,
                        ),
                        at,
                    )?;
                }
                (_, has_values) => {
                    let wanted = if has_values {
                        "a key and a value"
                    } else {
                        "a key alone, like the first"
                    };
                    let error = self
                        .error(format!("this row has {} cells, not {wanted}", cells.len()), line);
                    return Err(error.with_help(
                        "remove titles, totals and other columns, and close every quote",
                    ));
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, bytes: &[u8], value: Option<i64>, at: usize) -> Result<()> {
        let number = value.unwrap_or(self.lexicon.len() as i64);
        let added = self.lexicon.insert_new(Key { bytes, key_type: self.key_type }, number);
        match (added.map_err(|error| self.error(error.message(), at..at))?, value) {
            (Some(old), Some(new)) if old != new => {
                Err(self
                    .error(format!("this key has the value {old} above, and {new} here"), at..at))
            }
            _ => Ok(()),
        }
    }

    fn error(&self, message: impl Into<String>, span: Range<usize>) -> Error {
        Error::new(ErrorKind::Invalid, message).at(Text::Utf8(self.text), Place::START, span)
    }
}

/// A saved lexicon, or else a word list or table.
pub fn lexicon_at(path: &std::path::PathBuf) -> Result<Lexicon> {
    let (input, mut head) = (&Input::all(std::slice::from_ref(path))[0], Vec::new());
    if path.is_file() {
        input.open_as_is()?.take(16).read_to_end(&mut head).map_err(|error| input.blame(error))?;
    }
    if Lexicon::is_saved(&head) {
        return Lexicon::open(path);
    }
    let mut lexicon = Lexicon::new();
    read(input, None, KeyType::Text, &mut lexicon).map(|()| lexicon)
}
