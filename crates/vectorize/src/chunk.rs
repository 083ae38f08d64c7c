//! The counts of a few consecutive documents, which is the unit of work for a thread.

use lexloom_tables::word_table::ABSENT;

/// In a list that gives each term its column, this marks a term that has none.
pub const NO_COLUMN: u32 = ABSENT;

/// How many features of a large document are processed between two checks for cancellation.
pub(crate) const FEATURES_PER_CHECK: usize = 1 << 20;

/// A stored cell of the matrix.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    /// While columns are being learnt, this is the term's number in the table of the chunk's worker.
    pub column: u32,
    /// Signed hashing can make this negative.
    pub count: i32,
}

/// Some consecutive rows of the matrix.
#[derive(Clone, Default)]
pub(crate) struct Chunk {
    /// The index of the worker that made the chunk. It matters only while columns are being learnt.
    pub worker: usize,
    pub entries: Vec<Entry>,
    /// Where each row ends in `entries`.
    pub row_ends: Vec<u32>,
}

impl Chunk {
    /// Moves each entry to the column that `columns` has at its present one.
    #[inline]
    pub fn renumber(&mut self, columns: &[u32]) {
        for entry in &mut self.entries {
            entry.column = columns[entry.column as usize];
        }
        self.drop_entries_without_column();
    }

    /// Removes the entries whose column is [`NO_COLUMN`].
    #[inline]
    pub fn drop_entries_without_column(&mut self) {
        // Unlike `any`, a fold has no early exit, and so is vectorized.
        if !self.entries.iter().fold(false, |any, entry| any | (entry.column == NO_COLUMN)) {
            return;
        }
        let mut row_start = 0;
        let mut kept = 0;
        for row_end in &mut self.row_ends {
            for at in row_start..*row_end as usize {
                self.entries[kept] = self.entries[at];
                kept += usize::from(self.entries[kept].column != NO_COLUMN);
            }
            row_start = *row_end as usize;
            *row_end = kept as u32;
        }
        self.entries.truncate(kept);
    }
}

/// The number of rows in all of `chunks`.
pub(crate) fn count_rows(chunks: &[Chunk]) -> usize {
    chunks.iter().map(|chunk| chunk.row_ends.len()).sum()
}

/// The number of entries in all of `chunks`.
pub(crate) fn count_entries(chunks: &[Chunk]) -> usize {
    chunks.iter().map(|chunk| chunk.entries.len()).sum()
}
