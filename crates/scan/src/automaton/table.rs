//! The transition table of one mode, packed so that the kernel can walk it without a branch.
//!
//! The table is a Mealy machine: each step reads a symbol, moves to a row and yields a
//! [code](super::code). Where a token cannot go on, the entry yields that token's code and moves to
//! the row that the start state reaches on the same symbol. So ending a token costs nothing.
//!
//! Some things are beyond a table: backing up far, an error, an action, a change of mode. There the
//! entry yields `UNVERIFIED`, and moves to a guess. A walk may also start anywhere, from a guess.
//! Even so, this invariant always holds: **if two successive codes other than `NONE` are both not
//! `UNVERIFIED`, then the second is the very token that an exact scan finds when it starts at the
//! position of the first.**

use super::predictor::{Predictor, Row};
use super::{Class, Tuning};
use std::sync::{Arc, RwLock};

/// What one row does on one symbol.
#[derive(Clone, Copy)]
pub struct Cell {
    pub code: u8,
    pub next: Row,
}

pub struct Table {
    /// If a step takes one symbol, an entry is `offset of the next row << 8 | code`, and the symbol
    /// is its column. If a step takes two, an entry is
    /// `offset of the next row << 16 | second code << 8 | first code`, in the column
    /// `first symbol * width + second symbol`.
    entries: Vec<u32>,
    takes_pairs: bool,
    width: usize,
    predictor: RwLock<Option<Arc<Predictor>>>,
    /// The row in which a token starts, by the class of the character before it.
    pub(super) starts: Vec<Row>,
    /// Whether each code byte holds two codes, as [`LOW_HALF`](super::code::LOW_HALF) describes.
    pub backs_up: bool,
    /// The tag of each code. Without this, the tag is `code - FIRST_TAG`.
    pub tags: Option<Arc<[u32; 256]>>,
}

impl Table {
    /// Packs `cells`, which has `width` cells for each row.
    pub fn from_cells(cells: &[Cell], width: usize, tuning: &Tuning) -> Self {
        // The kernel checks no bounds, and relies on these.
        assert!(cells.len() <= 1 << 24 && cells.len().is_multiple_of(width));
        assert!(cells.iter().all(|cell| (cell.next.index() + 1) * width <= cells.len()));

        let takes_pairs = Self::has_room_for_pairs(cells.len(), width, tuning);
        let entries = if takes_pairs {
            let row_len = (width * width) as u32;
            let mut entries = Vec::with_capacity(cells.len() * width);
            for first in cells {
                let middle_row = &cells[first.next.index() * width..][..width];
                entries.extend(middle_row.iter().map(|second| {
                    (second.next.0 * row_len) << 16
                        | u32::from(second.code) << 8
                        | u32::from(first.code)
                }));
            }
            entries
        } else {
            let pack = |cell: &Cell| (cell.next.0 * width as u32) << 8 | u32::from(cell.code);
            cells.iter().map(pack).collect()
        };
        Self {
            entries,
            takes_pairs,
            width,
            predictor: RwLock::default(),
            starts: Vec::new(),
            backs_up: false,
            tags: None,
        }
    }

    /// Whether a table with this many cells is small enough to take two symbols in each step. Its
    /// offsets must then fit in 16 bits.
    pub(super) fn has_room_for_pairs(cell_count: usize, width: usize, tuning: &Tuning) -> bool {
        cell_count * width <= tuning.pair_entries.min(1 << 16)
    }

    /// The packed entries. The offset in each of them, and each result of [`Self::offset`], is the
    /// start of a whole row in this slice.
    pub fn entries(&self) -> &[u32] {
        &self.entries
    }

    /// Whether each step takes two symbols.
    pub fn takes_pairs(&self) -> bool {
        self.takes_pairs
    }

    /// The number of symbols.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of entries in a row.
    pub fn row_len(&self) -> usize {
        if self.takes_pairs { self.width * self.width } else { self.width }
    }

    /// The row in which a token starts after a character of `class`.
    pub fn start(&self, class: Class) -> Row {
        self.starts[class as usize]
    }

    /// Where a row starts among the entries.
    #[inline]
    pub fn offset(&self, row: Row) -> u32 {
        let offset = row.index() * self.row_len();
        assert!(offset < self.entries.len());
        offset as u32
    }

    /// The row that starts at `offset`.
    pub fn row_at(&self, offset: u32) -> Row {
        Row(offset / self.row_len() as u32)
    }

    /// The best predictor so far. It only saves time, so this does not wait for the lock.
    pub fn predictor(&self) -> Option<Arc<Predictor>> {
        self.predictor.try_read().ok()?.clone()
    }

    /// Tries to improve the predictor with `symbols`, before which a token truly starts in `start`.
    #[cold]
    pub fn train_predictor(&self, start: Row, symbols: &[u8]) {
        // A pair whose second symbol is the filler makes the step of its first symbol alone.
        let (stride, shift) = if self.takes_pairs { (self.width, 16) } else { (1, 8) };
        let next_rows =
            self.entries.iter().step_by(stride).map(|entry| self.row_at(entry >> shift));
        let unchanged = Predictor::new(next_rows.collect(), self.width);
        let best = unchanged.train(start, symbols, self.predictor());
        if let Ok(mut predictor) = self.predictor.try_write() {
            *predictor = best;
        }
    }
}
