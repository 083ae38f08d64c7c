//! Word lists and two-column tables, as people save them.

use crate::{Error, ErrorKind, Key, KeyType, Lexicon, Place, Result};
use clap::ValueEnum;
use lexloom_core::Text;
use lexloom_corpus::Input;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Layout {
    /// A key on each line; new keys are numbered in turn
    List,
    /// A key and a value in each row, parted by a comma or a semicolon
    Csv,
    /// The same, parted by a tab
    Tsv,
}

/// Adds the entries of `input`, whose layout is found out unless it is given. Says whether they
/// had values.
pub fn read(
    input: &Input,
    layout: Option<Layout>,
    key_type: KeyType,
    lexicon: &mut Lexicon,
) -> Result<bool> {
    let mut text = Vec::new();
    input.open()?.read_to_end(&mut text).map_err(|error| input.blame(error))?;
    Reader { text: &text, key_type, lexicon }
        .read(layout.or_else(|| Layout::from_str(&input.ending(), true).ok()))
        .map_err(|error| input.blame(error))
}

fn integer(cell: &[u8]) -> Option<i64> {
    str::from_utf8(cell).ok()?.trim().trim_matches('"').parse().ok()
}

/// Whether a cell is a column's name, and neither a number nor the mark of a missing one.
fn is_heading(cell: &[u8]) -> bool {
    let marks = [
        "nan",
        "inf",
        "-inf",
        "infinity",
        "-infinity",
        "n/a",
        "#n/a",
        "na",
        "null",
        "none",
        "-",
        "?",
    ];
    !cell.iter().any(u8::is_ascii_digit)
        && !marks.iter().any(|mark| cell.eq_ignore_ascii_case(mark.as_bytes()))
}

struct Reader<'a> {
    text: &'a [u8],
    key_type: KeyType,
    lexicon: &'a mut Lexicon,
}

impl<'a> Reader<'a> {
    fn read(&mut self, layout: Option<Layout>) -> Result<bool> {
        if self.key_type == KeyType::Text {
            lexloom_core::text::utf8(self.text, Place::START)?;
        }
        match layout.map_or_else(|| self.layout(), Ok)? {
            Layout::List => {
                self.lines().try_for_each(|(at, key)| self.add(key, None, at)).map(|()| false)
            }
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
            cells.next().and_then(integer).is_some() && cells.next().is_some()
        };
        self.lines().take(20).filter(|line| is_row(line.1)).count()
    }

    /// The one that Excel names, or else that most of the first lines have outside quotes. Where a
    /// comma ties with another, it is more likely part of a number, which is then refused.
    fn delimiter(&self) -> u8 {
        if let Some((_, &[b's', b'e', b'p', b'=', named])) = self.lines().next() {
            return named;
        }
        let has = |line: &[u8], delimiter| {
            line.split(|&byte| byte == b'"').step_by(2).any(|part| part.contains(&delimiter))
        };
        let lines_with =
            |delimiter: &u8| self.lines().take(20).filter(|line| has(line.1, *delimiter)).count();
        b"|,;\t".iter().copied().max_by_key(lines_with).unwrap_or(b',')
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

    fn table(&mut self, delimiter: u8) -> Result<bool> {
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
                ([key, ..], _) if key.contains(&b'\n') => {
                    return Err(self
                        .error("this row's key runs over several lines", line)
                        .with_help("close every quote"));
                }
                ([key], false) => self.add(key, None, at)?,
                ([_, name], true) if may_be_header && is_heading(name) => {}
                ([[], _], true) => return Err(self.error("this row has no key", line)),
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
        Ok(has_values == Some(true))
    }

    fn add(&mut self, bytes: &[u8], value: Option<i64>, at: usize) -> Result<()> {
        let text = str::from_utf8(bytes).ok().filter(|_| self.key_type == KeyType::Text);
        let bytes = text.map_or(bytes, |text| text.trim().as_bytes());
        if bytes.is_empty() {
            return Ok(());
        }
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

pub fn is_saved_lexicon(path: &Path) -> Result<bool> {
    let (input, mut head) = (Input::new(path), Vec::new());
    if path.is_file() {
        input.open_as_is()?.take(16).read_to_end(&mut head).map_err(|error| input.blame(error))?;
    }
    Ok(Lexicon::is_saved(&head))
}

/// A saved lexicon, or else a word list or table; and whether its values were given.
pub fn lexicon_at(path: &Path) -> Result<(Lexicon, bool)> {
    let input = &Input::new(path);
    if is_saved_lexicon(path)? {
        return Ok((Lexicon::open(path)?, true));
    }
    let mut lexicon = Lexicon::new();
    read(input, None, KeyType::Text, &mut lexicon).map(|has_values| (lexicon, has_values))
}
