//! Sorts the rows of a chunk by column, and sums the entries that share a column.

use crate::chunk::{Chunk, Entry, FEATURES_PER_CHECK, NO_COLUMN};
use lexloom_core::{Result, cancel, memory};
use std::hint::select_unpredictable;
use std::ops::Range;

/// With fewer entries than this, setting up a radix sort costs more than it saves.
const MIN_RADIX_SORT: usize = 512;
/// The widest digit of the radix sort. Its counters must stay in the first-level cache.
const MAX_DIGIT_BITS: u32 = 11;

#[derive(Clone, Copy, Default)]
struct EntryInRow {
    entry: Entry,
    row: u32,
}

/// One thread's scratch space for sorting.
#[derive(Default)]
#[repr(align(128))] // This keeps two threads' sorters out of one cache line.
pub(crate) struct Sorter {
    items: Vec<EntryInRow>,
    /// The destination of a pass, which then changes places with `items`.
    spare: Vec<EntryInRow>,
    /// The next free position for each digit, or for each row.
    cursors: Vec<u32>,
}

impl Sorter {
    /// Sorts each row by column and sums duplicates. All columns are less than `width`.
    pub fn sort(&mut self, chunk: &mut Chunk, width: usize) {
        if chunk.entries.len() < MIN_RADIX_SORT {
            for row in row_ranges(&chunk.row_ends) {
                chunk.entries[row].sort_unstable();
            }
        } else {
            self.radix_sort(chunk, width);
        }
        sum_duplicates(chunk);
    }

    /// Does as [`Self::sort`], but can be cancelled. The rows of a large chunk are first sorted and
    /// summed a slice at a time, which leaves few entries for the final sort.
    pub fn sort_cancellably(&mut self, chunk: &mut Chunk, width: usize) -> Result<()> {
        if chunk.entries.len() > FEATURES_PER_CHECK {
            let mut row_start = 0;
            let mut kept = 0;
            for row_end in &mut chunk.row_ends {
                for start in (row_start..*row_end as usize).step_by(FEATURES_PER_CHECK) {
                    let end = (start + FEATURES_PER_CHECK).min(*row_end as usize);
                    let entries = chunk.entries[start..end].to_vec();
                    let row_ends = vec![entries.len() as u32];
                    let mut slice = Chunk { worker: 0, entries, row_ends };
                    self.sort(&mut slice, width);
                    chunk.entries[kept..][..slice.entries.len()].copy_from_slice(&slice.entries);
                    kept += slice.entries.len();
                    cancel::check()?;
                }
                row_start = *row_end as usize;
                *row_end = kept as u32;
            }
            chunk.entries.truncate(kept);
        }
        self.sort(chunk, width);
        Ok(())
    }

    /// Sorts the entries of all rows together, least significant digit first, and then distributes
    /// them to their rows. However short the rows are, there is no branch to mispredict.
    fn radix_sort(&mut self, chunk: &mut Chunk, width: usize) {
        let Self { items, spare, cursors } = self;
        items.clear();
        for (row, range) in (0..).zip(row_ranges(&chunk.row_ends)) {
            let entries = chunk.entries[range].iter();
            memory::extend(items, entries.map(|&entry| EntryInRow { entry, row }));
        }
        memory::resize(spare, items.len(), EntryInRow::default());

        let column_bits = width.next_power_of_two().ilog2().max(1);
        let passes = column_bits.div_ceil(MAX_DIGIT_BITS);
        let digit_bits = column_bits.div_ceil(passes);
        for shift in (0..column_bits).step_by(digit_bits as usize) {
            let digit =
                |item: &EntryInRow| (item.entry.column >> shift & ((1 << digit_bits) - 1)) as usize;
            cursors.clear();
            cursors.resize(1 << digit_bits, 0);
            for item in items.iter() {
                cursors[digit(item)] += 1;
            }
            let mut start = 0;
            for cursor in cursors.iter_mut() {
                let count = *cursor;
                *cursor = start;
                start += count;
            }
            for item in items.iter() {
                let cursor = &mut cursors[digit(item)];
                spare[*cursor as usize] = *item;
                *cursor += 1;
            }
            std::mem::swap(items, spare);
        }

        cursors.clear();
        cursors.extend(row_ranges(&chunk.row_ends).map(|range| range.start as u32));
        for item in items.iter() {
            let cursor = &mut cursors[item.row as usize];
            chunk.entries[*cursor as usize] = item.entry;
            *cursor += 1;
        }
    }
}

fn row_ranges(row_ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let row_starts = [0].iter().chain(row_ends);
    row_starts.zip(row_ends).map(|(&start, &end)| start as usize..end as usize)
}

/// Merges the neighbouring entries of a row that have the same column, without branching on that.
fn sum_duplicates(Chunk { entries, row_ends, .. }: &mut Chunk) {
    let mut row_start = 0;
    let mut kept = 0;
    for row_end in row_ends {
        let mut last = Entry { column: NO_COLUMN, count: 0 };
        for at in row_start..*row_end as usize {
            let Entry { column, count } = entries[at];
            let is_new = column != last.column;
            last = Entry { column, count: count + select_unpredictable(is_new, 0, last.count) };
            kept += usize::from(is_new);
            entries[kept - 1] = last;
        }
        row_start = *row_end as usize;
        *row_end = kept as u32;
    }
    entries.truncate(kept);
    entries.shrink_to_fit();
}
