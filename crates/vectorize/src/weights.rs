//! TF-IDF weights and the normalization of rows.

use crate::matrix::{Matrix, Number};
use lexloom_core::memory;
use lexloom_core::threads::{share_out, threads};

/// The norm that each row is scaled to have as 1. A row of zeros stays as it is.
///
/// ```
/// use lexloom_vectorize::{Norm, Weighting};
///
/// let mut row = [3.0, 4.0];
/// Weighting { norm: Some(Norm::L2), ..Weighting::default() }.apply(&[0, 2], &[0, 1], &mut row);
/// assert_eq!(row, [0.6, 0.8]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The sum of the absolute values.
    L1,
    /// The square root of the sum of the squares.
    L2,
}

/// The steps that turn counts into weights, in the order of the fields. The default does nothing.
///
/// ```
/// use lexloom_vectorize::{Matrix, Norm, Weighting};
///
/// let (indptr, indices, data) = (vec![0, 2], vec![0, 1], vec![1.0, 1.0]);
/// let mut matrix = Matrix { indptr, indices, data, columns: 2 };
/// matrix.weigh(Weighting { sublinear: false, idf: Some(&[1.0, 3.0]), norm: Some(Norm::L1) });
/// assert_eq!(matrix.data, [0.25, 0.75]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weighting<'a, V> {
    /// Whether each count is replaced by one plus its natural logarithm.
    pub sublinear: bool,
    /// A factor for each column, usually its [`idf`].
    pub idf: Option<&'a [V]>,
    /// The norm that each row is divided by.
    pub norm: Option<Norm>,
}

impl<V: Number> Weighting<'_, V> {
    /// Replaces the counts in `data` with weights, given the other two arrays of a [`Matrix`].
    /// Returns whether the norm of every row was finite.
    ///
    /// # Panics
    ///
    /// This may panic if the arrays are not those of one matrix, or if `idf` lacks a column.
    pub fn apply<I: Number>(&self, indptr: &[I], indices: &[I], mut data: &mut [V]) -> bool {
        const ENTRIES_PER_THREAD: usize = 1 << 15;
        let rows = indptr.len().saturating_sub(1);
        let threads = threads().min(1 + data.len() / ENTRIES_PER_THREAD);
        // Rows differ in length, so many small jobs balance the threads better than one each.
        let job_count = if threads > 1 { 16 * threads } else { 1 };
        let rows_per_job = rows.div_ceil(job_count).max(1);
        let jobs = (0..rows).step_by(rows_per_job).filter_map(|first| {
            let bounds = &indptr[first..=rows.min(first + rows_per_job)];
            let len = bounds[bounds.len() - 1].index() - bounds[0].index();
            Some((bounds, data.split_off_mut(..len)?))
        });

        let mut are_finite = vec![true; threads];
        share_out(jobs, &mut are_finite, |are_finite, (bounds, data)| {
            let base = bounds[0].index();
            self.scale(&indices[base..base + data.len()], data);
            // The threads' flags share a cache line, so each is written once a job.
            let mut is_job_finite = true;
            for ends in bounds.windows(2) {
                let row = &mut data[ends[0].index() - base..ends[1].index() - base];
                is_job_finite &= self.normalize(row);
            }
            *are_finite &= is_job_finite;
        });
        !are_finite.contains(&false)
    }

    fn scale(&self, indices: &[impl Number], data: &mut [V]) {
        if self.sublinear {
            // Most counts are 1, which stays 1.
            for value in data.iter_mut().filter(|value| value.real() != 1.0) {
                *value = V::from_real(value.real().ln() + 1.0);
            }
        }
        if let Some(idf) = self.idf {
            for (value, column) in data.iter_mut().zip(indices) {
                *value = V::from_real(value.real() * idf[column.index()].real());
            }
        }
    }

    /// Divides `row` by its norm, and returns whether that was finite.
    #[inline]
    fn normalize(&self, row: &mut [V]) -> bool {
        let values = row.iter().map(|value| value.real());
        let norm = match self.norm {
            None => return true,
            Some(Norm::L1) => values.map(f64::abs).sum(),
            Some(Norm::L2) => values.map(|value| value * value).sum::<f64>().sqrt(),
        };
        if norm != 0.0 {
            for value in row {
                *value = V::from_real(value.real() / norm);
            }
        }
        norm.is_finite()
    }
}

/// The inverse document frequency of a term that is in `frequency` of all `documents`.
///
/// It is smoothed as by scikit-learn's default: `ln((documents + 1) / (frequency + 1)) + 1`.
///
/// ```
/// assert_eq!(lexloom_vectorize::idf(10, 10), 1.0);
/// ```
pub fn idf(frequency: u64, documents: usize) -> f64 {
    ((documents + 1) as f64 / (frequency + 1) as f64).ln() + 1.0
}

/// Counts the entries in each of so many `columns`, given the `indices` of a matrix.
pub fn document_frequencies(indices: &[impl Number], columns: usize) -> Vec<i64> {
    const JOB_SIZE: usize = 1 << 16;
    // Each thread has its own counts, which are worth their memory only if there is much to count.
    let entries_per_thread = columns.saturating_mul(8).saturating_add(JOB_SIZE);
    let threads = threads().min(1 + indices.len() / entries_per_thread);
    let mut thread_counts: Vec<Vec<i64>> = (0..threads).map(|_| memory::zeroed(columns)).collect();
    share_out(indices.chunks(JOB_SIZE), &mut thread_counts, |counts, indices| {
        for column in indices {
            counts[column.index()] += 1;
        }
    });
    let mut sums = thread_counts.pop().unwrap_or_default();
    for counts in thread_counts {
        for (sum, count) in sums.iter_mut().zip(counts) {
            *sum += count;
        }
    }
    sums
}

impl<I: Number> Matrix<I, f64> {
    /// The smoothed [inverse document frequency](idf) of each column.
    pub fn idf(&self) -> Vec<f64> {
        let documents = self.indptr.len() - 1;
        let frequencies = document_frequencies(&self.indices, self.columns);
        frequencies.into_iter().map(|frequency| idf(frequency as u64, documents)).collect()
    }

    /// Replaces the counts with their weights.
    pub fn weigh(&mut self, weighting: Weighting<f64>) {
        weighting.apply(&self.indptr, &self.indices, &mut self.data);
    }
}
