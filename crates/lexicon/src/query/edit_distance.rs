//! The dynamic-programming table of edit distances between a query and a prefix that grows and
//! shrinks.
//!
//! The cell in row `r` and column `c` is the distance between the first `r` characters of the
//! prefix and the first `c` of the query. A cell that is more than the limit away from the diagonal
//! must exceed the limit, so each row stores only a band around the diagonal (Ukkonen's cut-off).

use std::ops::Range;

/// One character of the prefix.
#[derive(Clone, Copy)]
struct PrefixChar {
    value: u32,
    /// The offset of the byte after it.
    end: usize,
}

pub struct DistanceTable<'a> {
    query: &'a [u32],
    /// Distances above this need not be exact.
    limit: usize,
    allows_transpositions: bool,
    /// The number of cells that each row stores.
    band_width: usize,
    /// The bands of all rows, end to end. It may go on with stale rows of a longer prefix.
    cells: Vec<usize>,
    prefix: Vec<PrefixChar>,
}

impl<'a> DistanceTable<'a> {
    /// The table for the empty prefix.
    pub fn new(query: &'a [u32], limit: usize, allows_transpositions: bool) -> Self {
        let band_width = (2 * limit).min(query.len()) + 1;
        let cells = (0..band_width).collect();
        Self { query, limit, allows_transpositions, band_width, cells, prefix: Vec::new() }
    }

    /// The number of the last row, which is the number of characters in the prefix.
    pub fn last_row(&self) -> usize {
        self.prefix.len()
    }

    /// The length of the prefix in bytes.
    pub fn prefix_len(&self) -> usize {
        self.prefix.last().map_or(0, |last| last.end)
    }

    fn first_column(&self, row: usize) -> usize {
        row.saturating_sub(self.limit).min(self.query.len() + 1 - self.band_width)
    }

    /// The columns in the band of `row`.
    pub fn columns(&self, row: usize) -> Range<usize> {
        self.first_column(row)..self.first_column(row) + self.band_width
    }

    /// The cells in the band of the last row.
    pub fn last_band(&self) -> &[usize] {
        &self.cells[self.last_row() * self.band_width..][..self.band_width]
    }

    /// The distance in a cell. One outside the band reads as just above the limit.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> usize {
        let index = column.wrapping_sub(self.first_column(row));
        if index < self.band_width {
            self.cells[row * self.band_width + index]
        } else {
            self.limit + 1
        }
    }

    /// Shortens the prefix to the characters that lie wholly within its first `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        while self.prefix.last().is_some_and(|last| last.end > len) {
            self.prefix.pop();
        }
    }

    /// Appends the character `c`, which has `width` bytes. Returns the least distance in its row.
    pub fn push(&mut self, c: u32, width: usize) -> usize {
        let previous = self.prefix.last().copied();
        self.prefix.push(PrefixChar { value: c, end: self.prefix_len() + width });
        let row = self.last_row();
        let too_far = self.limit + 1;
        let first_column = self.first_column(row);
        // This band starts either in the same column as the one above, or one further right.
        let shift = first_column - self.first_column(row - 1);

        self.cells.resize(self.cells.len().max((row + 1) * self.band_width), 0);
        let (band_above, band) =
            self.cells[(row - 1) * self.band_width..].split_at_mut(self.band_width);
        let mut left = too_far;
        let mut diagonal = if shift == 0 { too_far } else { band_above[0] };
        let mut least = usize::MAX;
        for (index, cell) in band[..self.band_width].iter_mut().enumerate() {
            let above = band_above.get(index + shift).copied().unwrap_or(too_far);
            // Column 0 has no character. Its index wraps around, and so counts as different.
            let differs = self.query.get((first_column + index).wrapping_sub(1)) != Some(&c);
            let distance = (left.min(above) + 1).min(diagonal + usize::from(differs));
            *cell = distance;
            least = least.min(distance);
            left = distance;
            diagonal = above;
        }

        match previous {
            Some(previous) if self.allows_transpositions => self.apply_swaps(previous.value, c),
            _ => least,
        }
    }

    /// Lowers the last row wherever the query has the prefix's last two characters in the opposite
    /// order. Returns the least distance in the row.
    fn apply_swaps(&mut self, second_last: u32, last: u32) -> usize {
        let row = self.last_row();
        let mut left = usize::MAX - 1;
        let mut least = usize::MAX;
        for (index, column) in (row * self.band_width..).zip(self.columns(row)) {
            let mut distance = self.cells[index].min(left + 1);
            if column > 1 && self.query[column - 2..column] == [last, second_last] {
                distance = distance.min(self.get(row - 2, column - 2) + 1);
            }
            self.cells[index] = distance;
            least = least.min(distance);
            left = distance;
        }
        least
    }
}
