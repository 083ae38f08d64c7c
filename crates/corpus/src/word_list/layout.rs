//! Detecting the layout of a word list. A file that could be read in two ways is refused.

use super::options::{WordLayout, WordList};
use super::text::{is_number, lines, parsed, point};
use crate::input::ending;
use crate::table::DELIMITERS;
use crate::{Format, invalid};
use lexloom_core::{Error, Result};
use std::path::Path;

/// About this many lines are examined.
const SAMPLE: usize = 200;

/// The layout that the options, the name of the file or else its lines point to.
pub fn find(text: &[u8], path: Option<&Path>, options: &WordList) -> Result<WordLayout> {
    if options.table.delimiter.is_some() {
        return Ok(WordLayout::Csv);
    }
    let ending = path.map(ending).unwrap_or_default();
    match ending.parse() {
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

/// Fails if most lines have a number as their first word, or as their last.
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

/// A sample of lines from all over the text. The first lines of a sorted list are not typical.
pub fn sample(text: &[u8]) -> Vec<&[u8]> {
    if text.len() < 100 * SAMPLE {
        return lines(text).collect();
    }
    text.chunks(text.len() / SAMPLE).filter_map(|chunk| lines(chunk).nth(1)).collect()
}

/// Whether `count` is most of `lines`: three quarters of them, or else all but one, which may be a
/// header, provided that those are at least `least`.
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
