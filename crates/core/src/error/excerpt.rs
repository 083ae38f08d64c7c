//! The part of a line that an error message quotes, and the carets under it.

use crate::text::Units;
use crate::{Place, Text, with_units};
use std::fmt;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// The most units that are quoted on either side of the place.
const CONTEXT: usize = 60;

/// A copy of the text around an error, which is safe to print on a terminal.
#[derive(Clone)]
pub(super) struct Excerpt {
    pub place: Place,
    /// The length of the faulty span, in the units of its text.
    pub len: usize,
    before: String,
    /// The quoted part of the span, which gets the carets.
    marked: String,
    after: String,
}

impl Excerpt {
    /// Quotes the line on which `span` starts. The first unit of `text` is at `origin`.
    pub fn new(text: Text<'_>, origin: Place, span: Range<usize>) -> Self {
        let is_line_break = |&at: &usize| {
            let unit = with_units!(text, units => units.unit(at));
            unit == u32::from('\n') || unit == u32::from('\r')
        };
        let quote = |range| text.slice(range).chars().map(printable).collect::<String>();

        let earliest = text.floor_boundary(span.start.saturating_sub(CONTEXT));
        let (start, opening) = match (earliest..span.start).rfind(is_line_break) {
            Some(line_break) => (line_break + 1, ""),
            None if earliest > 0 => (earliest, "…"),
            None => (0, ""),
        };
        let latest = text.floor_boundary((span.start + CONTEXT).min(text.len()));
        let (end, closing) = match (span.start..latest).find(is_line_break) {
            Some(line_break) => (line_break, ""),
            None if latest < text.len() => (latest, "…"),
            None => (latest, ""),
        };
        let marked_end = span.end.clamp(span.start, end);
        Self {
            place: origin.after(text.slice(0..span.start)),
            len: span.len(),
            before: opening.to_owned() + &quote(start..span.start),
            marked: quote(span.start..marked_end),
            after: quote(marked_end..end) + closing,
        }
    }

    /// Writes the position, the quoted line and the carets, without a final line break.
    pub fn write(&self, f: &mut fmt::Formatter<'_>, file: Option<&str>) -> fmt::Result {
        let Self { place: Place { line, column, .. }, before, marked, after, .. } = self;
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.width());
        let carets = "^".repeat(marked.width().max(1));
        match file {
            Some(file) => writeln!(f, "{margin}--> {file}:{line}:{column}")?,
            None => writeln!(f, "{margin}--> {line}:{column}")?,
        }
        writeln!(f, "{margin} |")?;
        writeln!(f, "{line} | {before}{marked}{after}")?;
        write!(f, "{margin} | {indent}{carets}")
    }
}

/// Replaces a control character, so that the user's text cannot send commands to a terminal.
fn printable(c: u32) -> char {
    match char::from_u32(c) {
        Some('\t') => ' ',
        Some(c) if !c.is_control() => c,
        _ => char::REPLACEMENT_CHARACTER,
    }
}
