//! Prints the places where a text is ambiguous.

use crate::escape;
use crate::output::flush_if_full;
use lexloom::parser::{Grammar, Reading, Symbol};
use lexloom::unstable::core::LineIndex;
use lexloom::{Parser, Place, Result};
use std::io::Write;

/// The most readings that are listed for one place.
const MAX_READINGS: usize = 8;
/// A longer text is shown by this many characters from each of its ends.
const QUOTED_END: usize = 20;

pub fn print(parser: &Parser, file: &str, text: &str, out: &mut Vec<u8>) -> Result<()> {
    let lines = LineIndex::new(text.into(), Place::START);
    for ambiguity in parser.ambiguities(text)? {
        let Place { line, column, .. } = lines.place(text.into(), ambiguity.span.start);
        escape::plain(file.as_bytes(), out);
        write!(out, ":{line}:{column}: ")?;
        quote(&text[ambiguity.span], out);
        writeln!(out, " has {} readings", ambiguity.readings.len())?;
        for reading in ambiguity.readings.iter().take(MAX_READINGS) {
            print_reading(parser.grammar(), reading, text, out);
        }
        if ambiguity.readings.len() > MAX_READINGS {
            writeln!(out, "  and {} more", ambiguity.readings.len() - MAX_READINGS)?;
        }
        flush_if_full(out)?;
    }
    Ok(())
}

/// Prints a production, with the text of each symbol that is not a fixed string.
fn print_reading(grammar: &Grammar, reading: &Reading, text: &str, out: &mut Vec<u8>) {
    let production = &grammar.productions[reading.production];
    out.extend_from_slice(b"  ");
    escape::plain(grammar.shown(Symbol::Rule(production.rule)).as_bytes(), out);
    out.push(b':');
    for (index, symbol) in production.symbols().enumerate() {
        out.push(b' ');
        escape::plain(grammar.shown(symbol).as_bytes(), out);
        let is_fixed =
            matches!(symbol, Symbol::Terminal(id) if grammar.terminals[id].fixed_text().is_some());
        if !is_fixed && let Some(span) = reading.parts.get(index) {
            out.push(b'=');
            quote(&text[span.clone()], out);
        }
    }
    out.push(b'\n');
}

fn quote(text: &str, out: &mut Vec<u8>) {
    let head_end = text.char_indices().nth(QUOTED_END).map_or(text.len(), |(at, _)| at);
    let tail_start = text.char_indices().nth_back(QUOTED_END - 1).map_or(0, |(at, _)| at);
    if head_end < tail_start {
        escape::json(format!("{}…{}", &text[..head_end], &text[tail_start..]).as_bytes(), out);
    } else {
        escape::json(text.as_bytes(), out);
    }
}
