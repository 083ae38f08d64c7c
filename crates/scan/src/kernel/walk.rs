//! The second pass: symbols → codes, in several segments of a block at once.
//!
//! A walk through the table is a chain of loads, each of which waits for the last. Walks over
//! different segments of a block do not wait for each other, so stepping them all in one loop hides
//! that latency. Every segment but the first starts from a guessed row. A guess is checked against
//! the row in which the segment before it ended. If they differ, either the segment's first position
//! is marked as unverified, or the segment is walked again.
//!
//! Rows are handled here as offsets into [`Table::entries`].

use crate::automaton::{Table, code};
use lexloom_core::memory::PrefetchRange;

/// The number of steps that each segment takes between two rounds of prefetching.
const BURST: usize = 8;

const MAX_SEGMENTS: usize = Shape::Large.layout().segments;

/// The rows in which the segments start.
#[derive(Clone, Copy)]
pub enum Starts {
    /// The first segment starts in this row. Each of the others starts in it a few symbols early,
    /// which is usually enough for it to fall into step with the true walk.
    WarmUpFrom(u32),
    Each([u32; MAX_SEGMENTS]),
}

/// The rows in which one segment started and ended.
#[derive(Clone, Copy)]
struct Walked {
    start: u32,
    end: u32,
}

/// The size of a block, which decides how it is cut into segments.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Tiny,
    Small,
    Medium,
    Large,
}

struct Layout {
    segments: usize,
    segment_len: usize,
    /// How many symbols early a segment starts under [`Starts::WarmUpFrom`].
    warm_up: usize,
}

impl Shape {
    /// The shape for the first block of a text that has this many symbols. A few small blocks are
    /// faster than one large block that is mostly padding.
    pub fn fitting(symbols: usize) -> Self {
        match symbols {
            ..=128 => Self::Tiny,
            129..=768 => Self::Small,
            769..=12_288 => Self::Medium,
            _ => Self::Large,
        }
    }

    const fn layout(self) -> Layout {
        match self {
            Self::Tiny => Layout { segments: 4, segment_len: 32, warm_up: 8 },
            Self::Small => Layout { segments: 8, segment_len: 64, warm_up: 16 },
            Self::Medium => Layout { segments: 8, segment_len: 256, warm_up: 32 },
            // A segment has an odd number of cache lines, so that segments do not share cache sets.
            Self::Large => Layout { segments: 10, segment_len: 31 * 64, warm_up: 32 },
        }
    }

    /// Whether walking a segment again costs less than making a good guess does.
    pub const fn is_short(self) -> bool {
        matches!(self, Self::Tiny | Self::Small)
    }

    /// The number of symbols in a block.
    pub const fn len(self) -> usize {
        self.layout().segments * self.segment_len()
    }

    const fn segment_len(self) -> usize {
        self.layout().segment_len
    }

    /// Where each segment but the first starts. The last is repeated to fill the array.
    pub fn later_segment_starts(self) -> [usize; MAX_SEGMENTS - 1] {
        let Layout { segments, segment_len, .. } = self.layout();
        std::array::from_fn(|index| (index + 1).min(segments - 1) * segment_len)
    }
}

/// Replaces each symbol with the code that the table yields there. The first code of a segment that
/// started in the wrong row becomes [`code::UNVERIFIED`].
///
/// The walk itself needs no memory beyond the caches, so it prefetches `prefetches` meanwhile.
///
/// # Safety
///
/// The rows of `starts` must come from [`Table::offset`]. Each of the first `shape.len()` symbols
/// must be below [`Table::width`], and they must then have been paired up if the table takes pairs.
pub unsafe fn walk(
    table: &Table,
    starts: Starts,
    shape: Shape,
    symbols: &mut [u8],
    prefetches: &mut [PrefetchRange],
) {
    let symbols = &mut symbols[..shape.len()];
    debug_assert!(are_columns_of(table, symbols));
    let walk_all = select_loop::<false>(table, shape);
    // SAFETY: the caller guarantees what the loop requires.
    let walked = unsafe { walk_all(table.entries(), starts, symbols, prefetches) };
    let later_segments = symbols.chunks_mut(shape.segment_len()).skip(1);
    for (segment, pair) in later_segments.zip(walked.windows(2)) {
        segment[0] |= if pair[1].start == pair[0].end { 0 } else { code::UNVERIFIED };
    }
}

/// Like [`walk`] from `row`, but a segment that started in the wrong row is walked again, so that all
/// codes are those of one sequential walk. Returns the row at the end.
///
/// Only the segments that hold the first `len` symbols are checked, and any symbols after those
/// must be fillers. `scratch` is overwritten with a copy of the symbols.
///
/// # Safety
///
/// The same as for [`walk`]. `row` may also be a result of this function.
#[inline]
pub unsafe fn walk_exactly(
    table: &Table,
    mut row: u32,
    shape: Shape,
    len: usize,
    symbols: &mut [u8],
    scratch: &mut [u8],
    prefetches: &mut [PrefetchRange],
) -> u32 {
    let (symbols, copy) = (&mut symbols[..shape.len()], &mut scratch[..shape.len()]);
    debug_assert!(are_columns_of(table, symbols));
    copy.copy_from_slice(symbols);
    let walk_all = select_loop::<false>(table, shape);
    let walk_one = select_loop::<true>(table, shape);
    // SAFETY: the caller guarantees what the loop requires.
    let walked = unsafe { walk_all(table.entries(), Starts::WarmUpFrom(row), symbols, prefetches) };
    for (first, Walked { start, end }) in (0..len).step_by(shape.segment_len()).zip(walked) {
        if start == row {
            row = end;
            continue;
        }
        let segment = &mut symbols[first..][..shape.segment_len()];
        segment.copy_from_slice(&copy[first..][..shape.segment_len()]);
        // SAFETY: these are the caller's symbols again, and the row is one that a walk ended in.
        row =
            unsafe { walk_one(table.entries(), Starts::WarmUpFrom(row), segment, &mut [])[0].end };
    }
    row
}

/// Whether each symbol, or each pair of them, is a column of `table`, as the walks require.
fn are_columns_of(table: &Table, symbols: &[u8]) -> bool {
    if table.takes_pairs() {
        let (pairs, _) = symbols.as_chunks();
        pairs.iter().all(|&pair| usize::from(u16::from_ne_bytes(pair)) < table.row_len())
    } else {
        symbols.iter().all(|&symbol| usize::from(symbol) < table.row_len())
    }
}

type Loop = unsafe fn(&[u32], Starts, &mut [u8], &mut [PrefetchRange]) -> [Walked; MAX_SEGMENTS];

/// The instance of [`walk_segments`] for all segments of `shape`, or for just one of them.
fn select_loop<const ONE_SEGMENT: bool>(table: &Table, shape: Shape) -> Loop {
    macro_rules! select_among {
        ($($shape:ident)*) => {
            match shape {
                $(Shape::$shape => {
                    const SEGMENTS: usize = Shape::$shape.layout().segments;
                    const LEN: usize = Shape::$shape.layout().segment_len;
                    const WARM_UP: usize = Shape::$shape.layout().warm_up;
                    match (table.takes_pairs(), ONE_SEGMENT) {
                        (true, false) => walk_segments::<2, SEGMENTS, LEN, WARM_UP>,
                        (false, false) => walk_segments::<1, SEGMENTS, LEN, WARM_UP>,
                        (true, true) => walk_segments::<2, 1, LEN, 0>,
                        (false, true) => walk_segments::<1, 1, LEN, 0>,
                    }
                })*
            }
        };
    }
    select_among!(Tiny Small Medium Large)
}

/// The kernel's inner loop: walks `SEGMENTS` segments of `LEN` symbols each, `STEP` symbols at a time.
/// All sizes are constants, so that the loop is unrolled and each segment's row stays in a register.
///
/// # Safety
///
/// The same as for [`walk`]. `STEP` must be 2 if the table takes pairs, and 1 if it does not.
unsafe fn walk_segments<
    const STEP: usize,
    const SEGMENTS: usize,
    const LEN: usize,
    const WARM_UP: usize,
>(
    entries: &[u32],
    starts: Starts,
    symbols: &mut [u8],
    prefetches: &mut [PrefetchRange],
) -> [Walked; MAX_SEGMENTS] {
    let cells = symbols[..SEGMENTS * LEN].as_mut_ptr();
    // Returns the entry of `row` for the symbol, or the pair of symbols, at `at`.
    let entry_for = |row: u32, at: usize| {
        // SAFETY: `at` is the start of a cell of one of the segments, which all lie in `symbols`.
        // `row` comes from `starts` or from an entry, so it is the offset of a whole row, and the
        // caller vouches that `column` lies within a row. No cell is read after it is written.
        unsafe {
            let cell = cells.add(at);
            let column =
                if STEP == 1 { cell.read().into() } else { cell.cast::<u16>().read_unaligned() };
            let index = (row + u32::from(column)) as usize;
            debug_assert!(index < entries.len());
            *entries.get_unchecked(index)
        }
    };

    let mut rows: [u32; SEGMENTS] = match starts {
        Starts::Each(rows) => std::array::from_fn(|segment| rows[segment]),
        Starts::WarmUpFrom(start) => {
            let mut rows = [start; SEGMENTS];
            for at in (0..WARM_UP).step_by(STEP) {
                for (segment, row) in rows.iter_mut().enumerate().skip(1) {
                    *row = entry_for(*row, segment * LEN - WARM_UP + at) >> (8 * STEP);
                }
            }
            rows
        }
    };
    let start_rows = rows;

    let bursts = LEN / STEP / BURST;
    let mut lines_per_burst = [0; 4];
    for (lines, range) in lines_per_burst.iter_mut().zip(&*prefetches) {
        *lines = range.lines_per_iteration(bursts);
    }
    for burst in 0..bursts {
        for (range, lines) in prefetches.iter_mut().zip(lines_per_burst) {
            range.fetch(lines);
        }
        for at in (burst * BURST..(burst + 1) * BURST).map(|step| step * STEP) {
            for (segment, row) in rows.iter_mut().enumerate() {
                let at = segment * LEN + at;
                let entry = entry_for(*row, at);
                // The entry's low bytes are the codes, and the rest is the next row.
                // SAFETY: this is the cell that was just read.
                unsafe {
                    cells.add(at).copy_from_nonoverlapping(entry.to_le_bytes().as_ptr(), STEP)
                };
                *row = entry >> (8 * STEP);
            }
        }
    }
    // The results repeat to fill the array, whose length is the same for every shape.
    std::array::from_fn(|segment| Walked {
        start: start_rows[segment % SEGMENTS],
        end: rows[segment % SEGMENTS],
    })
}
