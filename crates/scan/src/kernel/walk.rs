//! Symbols → codes, in several streams at once.
//!
//! One walk is a chain of loads that each wait for the last. Walks over different parts of a block
//! do not wait for each other, so stepping them in one loop hides that wait. All but the first
//! start from a guess, a little before their part; where the guess has not met the truth by the
//! seam, the seam is marked as trouble, or the stream is walked again.

use crate::automaton::{Table, code};
use lexloom_core::memory::Upcoming;

/// Steps of each stream between two rounds of prefetching.
const BURST: usize = 8;

pub const MOST_STREAMS: usize = Shape::Large.layout().0;

/// The rows, as offsets, in which the streams start.
#[derive(Clone, Copy)]
pub enum Starts {
    /// The first stream's. The others start there too, a little early.
    First(u32),
    All([u32; MOST_STREAMS]),
}

/// For each stream, the rows in which it started and ended.
type Rows = [(u32, u32); MOST_STREAMS];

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
            129..=768 => Self::Small,
            769..=12_288 => Self::Medium,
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
            Self::Large => (10, 31 * 64, 32),
        }
    }

    /// Whether walking a stream again costs less than a good guess does.
    pub const fn is_short(self) -> bool {
        matches!(self, Self::Tiny | Self::Small)
    }

    pub const fn len(self) -> usize {
        self.layout().0 * self.layout().1
    }

    const fn stream_len(self) -> usize {
        self.layout().1
    }

    /// Where each stream but the first starts, repeating the last to make up the number.
    pub fn seams(self) -> [usize; MOST_STREAMS - 1] {
        let (streams, len, _) = self.layout();
        std::array::from_fn(|seam| (seam + 1).min(streams - 1) * len)
    }
}

/// Replaces each symbol, or each pair, with the code or codes that the table yields there.
/// The walk needs no memory beyond the caches, so it fetches `upcoming` on the side.
///
/// # Safety
///
/// `starts` must come from [`Table::offset`], and each of the first `shape.len()` symbols must be
/// below [`Table::width`], and then have been paired up if the table takes pairs.
pub unsafe fn walk(
    table: &Table,
    starts: Starts,
    shape: Shape,
    symbols: &mut [u8],
    upcoming: &mut [Upcoming],
) {
    let symbols = &mut symbols[..shape.len()];
    // SAFETY: passed on from the caller.
    let rows =
        unsafe { loop_for::<false>(table, shape)(table.entries(), starts, symbols, upcoming) };
    for (stream, pair) in symbols.chunks_mut(shape.stream_len()).skip(1).zip(rows.windows(2)) {
        stream[0] |= if pair[1].0 == pair[0].1 { 0 } else { code::TROUBLE };
    }
}

/// The same from `row`, with no trouble at a seam: a stream whose guess was wrong is walked again,
/// from a copy of the symbols in `spare`. Only the first `len` symbols count. Gives the row after them.
///
/// # Safety
///
/// As for [`walk`]. `row` may also be one that this gave.
#[inline]
pub unsafe fn walk_exactly(
    table: &Table,
    mut row: u32,
    (shape, len): (Shape, usize),
    [symbols, spare]: [&mut [u8]; 2],
    upcoming: &mut [Upcoming],
) -> u32 {
    let (symbols, spare) = (&mut symbols[..shape.len()], &mut spare[..shape.len()]);
    spare.copy_from_slice(symbols);
    let (all, one) = (loop_for::<false>(table, shape), loop_for::<true>(table, shape));
    // SAFETY: passed on from the caller.
    let rows = unsafe { all(table.entries(), Starts::First(row), symbols, upcoming) };
    for (first, (guess, end)) in (0..len).step_by(shape.stream_len()).zip(rows) {
        if guess == row {
            row = end;
            continue;
        }
        let stream = &mut symbols[first..][..shape.stream_len()];
        stream.copy_from_slice(&spare[first..][..shape.stream_len()]);
        // SAFETY: these are the caller's symbols again, and the row is one that a walk gave.
        row = unsafe { one(table.entries(), Starts::First(row), stream, &mut [])[0].1 };
    }
    row
}

type Loop = unsafe fn(&[u32], Starts, &mut [u8], &mut [Upcoming]) -> Rows;

/// The loop over all streams of `shape`, or over one.
fn loop_for<const ONE: bool>(table: &Table, shape: Shape) -> Loop {
    macro_rules! walk_as {
        ($($shape:ident)*) => {
            match shape {
                $(Shape::$shape => {
                    const LAYOUT: (usize, usize, usize) = Shape::$shape.layout();
                    match (table.takes_pairs(), ONE) {
                        (true, false) => streams::<2, { LAYOUT.0 }, { LAYOUT.1 }, { LAYOUT.2 }>,
                        (false, false) => streams::<1, { LAYOUT.0 }, { LAYOUT.1 }, { LAYOUT.2 }>,
                        (true, true) => streams::<2, 1, { LAYOUT.1 }, 0>,
                        (false, true) => streams::<1, 1, { LAYOUT.1 }, 0>,
                    }
                })*
            }
        };
    }
    walk_as!(Tiny Small Medium Large)
}

/// # Safety
///
/// As for [`walk`], with `STEP` symbols to an entry.
unsafe fn streams<const STEP: usize, const STREAMS: usize, const LEN: usize, const EARLY: usize>(
    entries: &[u32],
    starts: Starts,
    symbols: &mut [u8],
    upcoming: &mut [Upcoming],
) -> Rows {
    let cells = symbols[..STREAMS * LEN].as_mut_ptr();
    // Takes one step from `row` on the cell at `at`, and gives the entry.
    let step = |row: u32, at: usize| {
        // SAFETY: `at` is the start of a cell of one of the streams, which all lie in `symbols`.
        // `row` comes from `starts` or from an entry, so it is the offset of a whole row, and the
        // caller vouches that `column` lies within a row. No cell is read after it is written.
        unsafe {
            let cell = cells.add(at);
            let column =
                if STEP == 1 { cell.read().into() } else { cell.cast::<u16>().read_unaligned() };
            *entries.get_unchecked((row + u32::from(column)) as usize)
        }
    };

    let mut rows: [u32; STREAMS] = match starts {
        Starts::All(rows) => std::array::from_fn(|stream| rows[stream]),
        Starts::First(start) => {
            let mut rows = [start; STREAMS];
            for at in (0..EARLY).step_by(STEP) {
                for (stream, row) in rows.iter_mut().enumerate().skip(1) {
                    *row = step(*row, stream * LEN - EARLY + at) >> (8 * STEP);
                }
            }
            rows
        }
    };
    let guesses = rows;
    let bursts = LEN / STEP / BURST;
    let mut shares = [0; 4];
    shares.iter_mut().zip(&*upcoming).for_each(|(share, memory)| *share = memory.share(bursts));
    for burst in 0..bursts {
        upcoming.iter_mut().zip(shares).for_each(|(memory, share)| memory.fetch(share));
        for at in (burst * BURST..(burst + 1) * BURST).map(|index| index * STEP) {
            for (stream, row) in rows.iter_mut().enumerate() {
                let (at, entry) = (stream * LEN + at, step(*row, stream * LEN + at));
                // SAFETY: this is the cell that was just read.
                unsafe {
                    cells.add(at).copy_from_nonoverlapping(entry.to_le_bytes().as_ptr(), STEP)
                };
                *row = entry >> (8 * STEP);
            }
        }
    }
    std::array::from_fn(|stream| (guesses[stream % STREAMS], rows[stream % STREAMS]))
}
