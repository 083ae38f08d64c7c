//! Lines and columns.

use crate::Text;
use crate::memory;

/// A place in a text. Lines end at `\n`; lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Units before this place.
    pub offset: usize,
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl Place {
    /// The start of a text.
    pub const START: Self = Self { offset: 0, line: 1, column: 1 };

    /// The place reached by reading `text` from here.
    pub fn after(self, text: Text<'_>) -> Self {
        let (newlines, last) = match text {
            Text::Utf8(bytes) | Text::Latin1(bytes) => {
                (memchr::memchr_iter(b'\n', bytes).count(), memchr::memrchr(b'\n', bytes))
            }
            Text::Ucs2(units) => newlines(units),
            Text::Ucs4(units) => newlines(units),
        };
        let (column, tail) = last.map_or((self.column, 0), |newline| (1, newline + 1));
        Self {
            offset: self.offset + text.len(),
            line: self.line + newlines,
            column: column + text.slice(tail..text.len()).char_count(),
        }
    }
}

fn newlines<T: Copy + Into<u32>>(units: &[T]) -> (usize, Option<usize>) {
    let is_newline = |&unit: &T| unit.into() == u32::from('\n');
    // Narrow sums make wide vectors.
    let count = |some: &[T]| some.iter().map(|unit| u16::from(is_newline(unit))).sum::<u16>();
    match units.chunks(u16::MAX.into()).map(count).map(usize::from).sum() {
        0 => (0, None),
        lines => (lines, units.iter().rposition(is_newline)),
    }
}

/// Finds any place in one text in constant time, however long its lines are.
#[derive(Clone, Debug)]
pub struct LineIndex {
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
            place = place.after(text.slice(place.offset - origin.offset..text.floor_boundary(at)));
            checkpoints.push(place);
        }
        Self { checkpoints }
    }

    /// The place at `offset`, which counts as the origin's does, in the text that was indexed.
    pub fn place(&self, text: Text<'_>, offset: usize) -> Place {
        let origin = self.checkpoints[0].offset;
        let near = self.checkpoints[(offset - origin) / Self::SPACING];
        near.after(text.slice(near.offset - origin..offset - origin))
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
