//! What a word list holds. A file that could be read in two ways is refused.

use super::{WordList, is_number, lines, parsed, point};
use crate::input::ending;
use crate::table::DELIMITERS;
use crate::{Format, invalid};
use lexloom_core::{Error, Result};
use std::path::Path;
use std::str::FromStr;

/// About this many lines are looked at.
const SAMPLE: usize = 200;

/// What a word list holds. It is parsed from its name, such as `list` or `key-value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub fn find(text: &[u8], path: Option<&Path>, options: &WordList) -> Result<WordLayout> {
    let ending = path.map(ending).unwrap_or_default();
    match ending.parse() {
        _ if options.table.delimiter.is_some() => return Ok(WordLayout::Csv),
        Ok(Format::Csv) => return Ok(WordLayout::Csv),
        Ok(Format::Tsv) => return Ok(WordLayout::Tsv),
        Ok(Format::Jsonl) => return Ok(WordLayout::Json),
        _ => {}
    }
    let Some(first) = lines(text).next() else { return Ok(WordLayout::Csv) };
    let sample = sample(text);
    if parsed::<u64>(first).is_some() {
        if ending == "dic" {
            return Ok(WordLayout::Hunspell);
        }
        if sample.iter().filter(|line| has_flags(line)).count() * 5 > sample.len() {
            return Err(point(ambiguous("a Hunspell dictionary", "hunspell"), text, first));
        }
    }
    if is_json(text) {
        return Ok(WordLayout::Json);
    }
    // A key never holds a tab, but may well hold a comma or a space.
    if lines(text).take(20).any(|line| line.contains(&b'\t')) {
        return Ok(WordLayout::Tsv);
    }
    if options.names_columns() || options.table.header != crate::Header::Detect {
        return Ok(WordLayout::Csv);
    }
    if is_most(sample.iter().filter(|line| has_number_cell(line)).count(), sample.len(), 1) {
        return Err(point(ambiguous("a table", "csv"), text, first));
    }
    check_no_spaced_numbers(&sample).map_err(|error| point(error, text, first))?;
    Ok(WordLayout::List)
}

/// Fails if most lines start with a number and a space, or end so.
pub fn check_no_spaced_numbers(sample: &[&[u8]]) -> Result<()> {
    let (mut starting, mut ending) = (0, 0);
    for line in sample {
        let mut words = line.split(|&byte| byte == b' ');
        if let (Some(first), Some(last)) = (words.next(), words.next_back()) {
            starting += usize::from(is_number(first));
            ending += usize::from(is_number(last));
        }
    }
    if is_most(ending, sample.len(), 2) {
        return Err(ambiguous("keys with a number after each", "key-value"));
    }
    if is_most(starting, sample.len(), 2) {
        return Err(ambiguous("keys with a number before each", "value-key"));
    }
    Ok(())
}

fn ambiguous(other: &str, layout: &str) -> Error {
    invalid(format!("this could be a word list or {other}"))
        .with_help(format!("pass --layout list or --layout {layout}"))
}

/// Lines from all over the text, since a sorted list starts with its oddest keys.
pub fn sample(text: &[u8]) -> Vec<&[u8]> {
    if text.len() < 100 * SAMPLE {
        return lines(text).collect();
    }
    text.chunks(text.len() / SAMPLE).filter_map(|chunk| lines(chunk).nth(1)).collect()
}

/// Whether `count` is three quarters of `lines`, or else all but a header and at least `least`.
pub fn is_most(count: usize, lines: usize, least: usize) -> bool {
    count > 0 && (4 * count >= 3 * lines || (count + 1 == lines && count >= least))
}

fn is_json(text: &[u8]) -> bool {
    let is_container = matches!(text.trim_ascii_start().first(), Some(b'[' | b'{'));
    is_container && crate::json::value_len(text).is_ok_and(|len| text[..len].contains(&b'"'))
}

/// Whether the line is a word with Hunspell's flags, and not a fraction or a date.
fn has_flags(line: &[u8]) -> bool {
    let slash = line.iter().position(|&byte| byte == b'/');
    slash.is_some_and(|at| at > 0 && !line[at - 1].is_ascii_digit())
}

fn has_number_cell(line: &[u8]) -> bool {
    let cells = line.split(|byte| DELIMITERS.contains(byte)).filter(|cell| !cell.is_empty());
    cells.clone().count() > 1 && cells.into_iter().any(is_number)
}
