//! Counted rows, still in the chunks that the threads made, and their conversion to a matrix.

use crate::chunk::{Chunk, Entry, count_entries, count_rows};
use crate::matrix::{Matrix, Number};
use crate::sorter::Sorter;
use crate::weights::{Weighting, idf};
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_core::threads::{in_order, share_out, threads};
use std::fmt;

/// The counts of some documents, with a row for each.
///
/// [`Self::into_matrix`] makes one matrix of them, with the number types of your choice. The
/// `stream_` methods hand over the same three arrays piece by piece, as for writing a file.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let mut counter = Counter::new(Target::Learnt);
/// counter.add(&Analyzer::new(Analysis::default())?, &["cat cat dog", "dog"])?;
/// let rows = counter.into_rows();
///
/// let mut counts = Vec::<i64>::new();
/// rows.stream_counts(|piece| Ok(counts.extend_from_slice(piece)))?;
/// assert_eq!(counts, [2, 1, 1]);
/// assert_eq!(rows.into_matrix::<i32, i64>().data, counts);
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Clone)]
pub struct Rows {
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) columns: usize,
}

impl Rows {
    /// Gives `chunks` their final columns, of which there are `width`. For each worker, `numberings`
    /// has the column of each term that the worker numbered.
    pub(crate) fn renumbered(
        mut chunks: Vec<Chunk>,
        numberings: &[Vec<u32>],
        width: usize,
    ) -> Self {
        let threads = threads().min(chunks.len());
        share_out(chunks.iter_mut(), &mut vec![(); threads], |(), chunk| {
            chunk.renumber(&numberings[chunk.worker]);
        });
        Self { chunks, columns: width }
    }

    /// Sorts each row by column, and sums the entries that share one.
    pub(crate) fn sort_by_column(&mut self) {
        let threads = threads().min(self.chunks.len());
        let mut sorters: Vec<_> = (0..threads).map(|_| Sorter::default()).collect();
        share_out(self.chunks.iter_mut(), &mut sorters, |sorter, chunk| {
            sorter.sort(chunk, self.columns);
        });
    }

    /// The number of rows.
    pub fn documents(&self) -> usize {
        count_rows(&self.chunks)
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of entries that the matrix will store. Above 2³¹ − 1, its indices need 64 bits.
    pub fn stored(&self) -> usize {
        count_entries(&self.chunks)
    }

    /// Moves column `i` to `columns[i]`, or drops it if that is [`NO_COLUMN`](crate::NO_COLUMN).
    /// `width` is the new number of columns.
    ///
    /// # Panics
    ///
    /// This panics if an entry's column is past the end of `columns`.
    #[must_use]
    pub fn renumber(mut self, columns: Vec<u32>, width: usize) -> Self {
        // All chunks have the same numbering here, whichever worker made them.
        for chunk in &mut self.chunks {
            chunk.worker = 0;
        }
        Self::renumbered(self.chunks, &[columns], width)
    }

    /// The smoothed [inverse document frequency](idf) of each column.
    pub fn idf(&self) -> Vec<f64> {
        let documents = self.documents();
        let frequencies = self.sum_by_column(|_| 1);
        frequencies.into_iter().map(|frequency| idf(frequency, documents)).collect()
    }

    /// The sum of each column's counts. It has no meaning for signed hashing.
    pub fn totals(&self) -> Vec<u64> {
        self.sum_by_column(|entry| entry.count as u64)
    }

    fn sum_by_column(&self, amount: impl Fn(&Entry) -> u64) -> Vec<u64> {
        let mut sums: Vec<u64> = memory::zeroed(self.columns);
        for chunk in &self.chunks {
            for entry in &chunk.entries {
                let sum = &mut sums[entry.column as usize];
                *sum = sum.wrapping_add(amount(entry));
            }
        }
        sums
    }

    /// Passes [`Matrix::indptr`] to `take`, in order and a piece at a time.
    pub fn stream_indptr<I: Number>(&self, mut take: impl FnMut(&[I]) -> Result<()>) -> Result<()> {
        take(&[I::default()])?;
        let mut piece = Vec::new();
        let mut entries_before = 0;
        for chunk in &self.chunks {
            piece.clear();
            append_row_ends(chunk, entries_before, &mut piece);
            take(&piece)?;
            entries_before += chunk.entries.len();
        }
        Ok(())
    }

    /// Passes [`Matrix::indices`] to `take`, in order and a piece at a time.
    pub fn stream_indices<I: Number>(
        &self,
        take: impl FnMut(&[I]) -> Result<()> + Send,
    ) -> Result<()> {
        self.stream(append_columns, take)
    }

    /// Passes the counts of [`Matrix::data`] to `take`, in order and a piece at a time.
    pub fn stream_counts<V: Number>(
        &self,
        take: impl FnMut(&[V]) -> Result<()> + Send,
    ) -> Result<()> {
        self.stream(append_counts, take)
    }

    /// Does as [`Self::stream_counts`], with each count turned into its weight.
    pub fn stream_weights(
        &self,
        weighting: Weighting<f64>,
        take: impl FnMut(&[f64]) -> Result<()> + Send,
    ) -> Result<()> {
        let append_weights = |chunk: &Chunk, out: &mut Vec<f64>| {
            let mut indptr = vec![0i64];
            append_row_ends(chunk, 0, &mut indptr);
            let mut indices = Vec::new();
            append_columns(chunk, &mut indices);
            let start = out.len();
            append_counts(chunk, out);
            weighting.apply(&indptr, &indices, &mut out[start..]);
        };
        self.stream(append_weights, take)
    }

    /// Converts the chunks on all threads, so that one thread can be in `take` while others go on.
    fn stream<T: Send>(
        &self,
        append: impl Fn(&Chunk, &mut Vec<T>) + Sync,
        mut take: impl FnMut(&[T]) -> Result<()> + Send,
    ) -> Result<()> {
        const CHUNKS_PER_JOB: usize = 8;
        let jobs: Vec<_> = self.chunks.chunks(CHUNKS_PER_JOB).collect();
        let convert = |(): &mut (), job: usize, piece: &mut Vec<T>| {
            piece.clear();
            for chunk in jobs[job] {
                append(chunk, piece);
            }
            Ok(())
        };
        let threads = threads().min(jobs.len());
        in_order(jobs.len(), &mut vec![(); threads], convert, |piece| take(piece))
    }

    /// Makes one matrix, with indices of type `I` and counts of type `V`. `I` must be able to hold
    /// both [`Self::stored`] and [`Self::columns`].
    pub fn into_matrix<I: Number, V: Number>(self) -> Matrix<I, V> {
        let mut indptr = vec![I::default()];
        let mut indices = memory::zeroed(self.stored());
        let mut data = memory::zeroed(self.stored());

        let mut jobs = Vec::new();
        let (mut free_indices, mut free_data) = (&mut indices[..], &mut data[..]);
        let mut entries_before = 0;
        for chunk in self.chunks {
            append_row_ends(&chunk, entries_before, &mut indptr);
            let len = chunk.entries.len();
            entries_before += len;
            let (indices, data);
            (indices, free_indices) = free_indices.split_at_mut(len);
            (data, free_data) = free_data.split_at_mut(len);
            jobs.push(CopyJob { entries: chunk.entries, indices, data });
        }

        // Neighbouring jobs share huge pages, which two threads should not fault in at once. So each
        // thread takes a long run of jobs.
        let threads = threads().min(jobs.len());
        let run = jobs.len().div_ceil(4 * threads.max(1)).max(1);
        share_out(jobs.chunks_mut(run), &mut vec![(); threads], |(), jobs| {
            for job in jobs {
                job.run();
            }
        });
        Matrix { indptr, indices, data, columns: self.columns }
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("documents", &self.documents())
            .field("columns", &self.columns)
            .field("stored", &self.stored())
            .finish()
    }
}

/// The entries of one chunk, and their places in the arrays of the matrix.
struct CopyJob<'a, I, V> {
    entries: Vec<Entry>,
    indices: &'a mut [I],
    data: &'a mut [V],
}

impl<I: Number, V: Number> CopyJob<'_, I, V> {
    /// This frees the entries, so that they and the matrix are never both whole in memory.
    #[inline]
    fn run(&mut self) {
        let entries = std::mem::take(&mut self.entries);
        let places = self.indices.iter_mut().zip(self.data.iter_mut());
        for ((index, value), entry) in places.zip(entries) {
            *index = I::from_integer(entry.column.into());
            *value = V::from_integer(entry.count.into());
        }
    }
}

fn append_row_ends<I: Number>(chunk: &Chunk, entries_before: usize, out: &mut Vec<I>) {
    let ends = chunk.row_ends.iter();
    memory::extend(out, ends.map(|&end| I::from_integer(entries_before as i64 + i64::from(end))));
}

fn append_columns<I: Number>(chunk: &Chunk, out: &mut Vec<I>) {
    memory::extend(out, chunk.entries.iter().map(|entry| I::from_integer(entry.column.into())));
}

fn append_counts<V: Number>(chunk: &Chunk, out: &mut Vec<V>) {
    memory::extend(out, chunk.entries.iter().map(|entry| V::from_integer(entry.count.into())));
}
