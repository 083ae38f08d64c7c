//! Turning offsets into lines and columns.

use crate::Text;
use crate::memory;

/// A position in a text. Lines end at `\n`, and lines and columns count from 1.
///
/// ```
/// use lexloom_core::Place;
///
/// let place = Place::START.after("one\ncafé".into());
/// assert_eq!(place, Place { offset: 9, line: 2, column: 5 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The number of units before this place. See [`Text`] for what a unit is.
    pub offset: usize,
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl Default for Place {
    fn default() -> Self {
        Self::START
    }
}

impl Place {
    /// The start of a text.
    pub const START: Self = Self { offset: 0, line: 1, column: 1 };

    /// The place that is reached by reading `text` from here.
    pub fn after(self, text: Text<'_>) -> Self {
        let (newlines, last_newline) = match text {
            Text::Utf8(bytes) | Text::Latin1(bytes) => {
                (memchr::memchr_iter(b'\n', bytes).count(), memchr::memrchr(b'\n', bytes))
            }
            Text::Ucs2(units) => find_newlines(units),
            Text::Ucs4(units) => find_newlines(units),
        };
        let (column, last_line_start) = match last_newline {
            Some(newline) => (1, newline + 1),
            None => (self.column, 0),
        };
        Self {
            offset: self.offset + text.len(),
            line: self.line + newlines,
            column: column + text.slice(last_line_start..text.len()).char_count(),
        }
    }
}

/// Returns the number of newlines in `units`, and the index of the last one.
fn find_newlines<T: Copy + Into<u32>>(units: &[T]) -> (usize, Option<usize>) {
    let is_newline = |&unit: &T| unit.into() == u32::from('\n');
    // Summing in 16 bits lets the compiler put more lanes in each vector.
    let count = |chunk: &[T]| chunk.iter().map(|unit| u16::from(is_newline(unit))).sum::<u16>();
    match units.chunks(u16::MAX.into()).map(count).map(usize::from).sum() {
        0 => (0, None),
        lines => (lines, units.iter().rposition(is_newline)),
    }
}

/// An index that finds the [`Place`] of any offset in constant time, however long the lines are.
///
/// ```
/// use lexloom_core::{LineIndex, Place, Text};
///
/// let text = Text::from("one\ntwo");
/// let index = LineIndex::new(text, Place::START);
/// assert_eq!(index.place(text, 5), Place { offset: 5, line: 2, column: 2 });
/// ```
#[derive(Clone, Debug)]
pub struct LineIndex {
    /// The place at each multiple of `SPACING` units, moved back to the start of a character.
    checkpoints: Vec<Place>,
}

impl LineIndex {
    const SPACING: usize = 256;

    /// Indexes `text`, whose first unit is at `origin`.
    pub fn new(text: Text<'_>, origin: Place) -> Self {
        let mut checkpoints = memory::with_capacity(1 + text.len() / Self::SPACING);
        checkpoints.push(origin);
        let mut place = origin;
        for at in (Self::SPACING..=text.len()).step_by(Self::SPACING) {
            let previous = place.offset - origin.offset;
            place = place.after(text.slice(previous..text.floor_boundary(at)));
            checkpoints.push(place);
        }
        Self { checkpoints }
    }

    /// The place at `offset`, which includes the offset of the origin. `text` must be the text
    /// that was indexed.
    pub fn place(&self, text: Text<'_>, offset: usize) -> Place {
        let origin = self.checkpoints[0].offset;
        let checkpoint = self.checkpoints[(offset - origin) / Self::SPACING];
        checkpoint.after(text.slice(checkpoint.offset - origin..offset - origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_counting_from_the_start() {
        let text =
            format!("{}\r\n{}\n\n{}", "é東😀a".repeat(99), "x".repeat(700), "ü\n".repeat(200));
        let origin = Place { offset: 1000, line: 7, column: 5 };
        let index = LineIndex::new(text.as_str().into(), origin);
        let (mut line, mut column) = (7, 5);
        for (at, c) in text.char_indices() {
            let offset = 1000 + at;
            assert_eq!(index.place(text.as_str().into(), offset), Place { offset, line, column });
            (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
    }
}
