//! Symbols → codes, in several streams at once.
//!
//! One walk is a chain of loads that each wait for the last. Walks over different parts of a block
//! do not wait for each other, so stepping them in one loop hides that wait. All but the first
//! start from a guess, a little before their part; where the guess has not met the truth by the
//! seam, the seam is marked as trouble.

use crate::automaton::{Table, code};

/// How a block is cut into streams.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tiny,
    Small,
    Medium,
    Large,
}

impl Shape {
    /// The shape that walks the first of `symbols` symbols soonest.
    pub fn fitting(symbols: usize) -> Self {
        match symbols {
            ..=128 => Self::Tiny,
            ..=768 => Self::Small,
            ..=16_384 => Self::Medium,
            _ => Self::Large,
        }
    }

    /// Streams, the symbols of each, and how many symbols early each starts.
    const fn layout(self) -> (usize, usize, usize) {
        match self {
            Self::Tiny => (4, 32, 8),
            Self::Small => (8, 64, 16),
            Self::Medium => (8, 256, 32),
            // An odd number of cache lines, so that the streams do not share cache sets.
            Self::Large => (12, 31 * 64, 64),
        }
    }

    pub const fn len(self) -> usize {
        self.layout().0 * self.layout().1
    }
}

/// Replaces each symbol, or each pair, with the code or codes that the table yields there.
///
/// # Safety
///
/// `start` must come from [`Table::start`], and each of the first `shape.len()` symbols must be
/// below [`Table::width`], and then have been paired up if the table takes pairs.
pub unsafe fn walk(table: &Table, start: u32, shape: Shape, symbols: &mut [u8]) {
    macro_rules! walk_as {
        ($($shape:ident)*) => {
            match shape {
                $(Shape::$shape => {
                    const LAYOUT: (usize, usize, usize) = Shape::$shape.layout();
                    if table.takes_pairs() {
                        streams::<2, { LAYOUT.0 }, { LAYOUT.1 }, { LAYOUT.2 }>
                    } else {
                        streams::<1, { LAYOUT.0 }, { LAYOUT.1 }, { LAYOUT.2 }>
                    }
                })*
            }
        };
    }
    let streams: unsafe fn(&[u32], usize, &mut [u8]) = walk_as!(Tiny Small Medium Large);
    // SAFETY: passed on from the caller.
    unsafe { streams(table.entries(), start as usize, &mut symbols[..shape.len()]) }
}

/// # Safety
///
/// As for [`walk`], with `STEP` symbols to an entry.
unsafe fn streams<const STEP: usize, const STREAMS: usize, const LEN: usize, const EARLY: usize>(
    entries: &[u32],
    start: usize,
    symbols: &mut [u8],
) {
    let parts: &mut [[u8; LEN]; STREAMS] =
        symbols.as_chunks_mut().0.try_into().expect("the shape gives the length");
    let step = |row: usize, cell: &[u8]| {
        let column =
            if STEP == 1 { cell[0].into() } else { u16::from_ne_bytes([cell[0], cell[1]]) };
        debug_assert!(row + usize::from(column) < entries.len());
        // SAFETY: `row` is `start` or comes from an entry, so it is the offset of a whole row, and
        // the caller vouches that `column` lies within a row. Each cell is read before it is written.
        unsafe { *entries.as_ptr().add(column.into()).add(row) }
    };
    let next_row = |entry: u32| (entry >> (8 * STEP)) as usize;

    let mut rows = [start; STREAMS];
    for at in (LEN - EARLY..LEN).step_by(STEP) {
        for stream in 1..STREAMS {
            rows[stream] = next_row(step(rows[stream], &parts[stream - 1][at..at + STEP]));
        }
    }
    let guesses = rows;
    for at in (0..LEN / STEP).map(|index| index * STEP) {
        for stream in 0..STREAMS {
            let cell = &mut parts[stream][at..at + STEP];
            let entry = step(rows[stream], cell);
            cell.copy_from_slice(&entry.to_le_bytes()[..STEP]);
            rows[stream] = next_row(entry);
        }
    }
    for stream in 1..STREAMS {
        parts[stream][0] |= if guesses[stream] == rows[stream - 1] { 0 } else { code::TROUBLE };
    }
}
