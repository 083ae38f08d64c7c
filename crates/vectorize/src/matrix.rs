//! A finished matrix, and its weights.

use lexloom_core::memory;
use lexloom_core::threads::{share_out, threads};

/// A type of index or of value in a [`Matrix`].
pub trait Number: bytemuck::Zeroable + Copy + Default + Send + Sync {
    /// Converts as `as` does.
    fn from_integer(number: i64) -> Self;
    /// Converts as `as` does.
    fn from_real(number: f64) -> Self;
    /// Converts as `as` does.
    fn real(self) -> f64;
    /// Converts as `as` does.
    fn index(self) -> usize;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Number for $number {
            #[inline(always)]
            fn from_integer(number: i64) -> Self {
                number as Self
            }

            #[inline(always)]
            fn from_real(number: f64) -> Self {
                number as Self
            }

            #[inline(always)]
            fn real(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}

numbers!(i32 i64 f32 f64);

/// Compressed sparse rows, with SciPy's names.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<I = i64, V = i64> {
    /// Where each row starts among the entries, and then where the last ends.
    pub indptr: Vec<I>,
    /// Each entry's column.
    pub indices: Vec<I>,
    /// Each entry's value.
    pub data: Vec<V>,
    /// The number of columns.
    pub columns: usize,
}

/// How many entries each column has.
pub fn document_frequencies(indices: &[impl Number], columns: usize) -> Vec<i64> {
    // Each thread's own counts are worth their memory only if there is much to count.
    let threads = threads().min(1 + indices.len() / (8 * columns + (1 << 16)));
    let mut parts: Vec<_> = (0..threads).map(|_| memory::zeroed::<i64>(columns)).collect();
    share_out(indices.chunks(1 << 16), &mut parts, |counts, indices| {
        indices.iter().for_each(|index| counts[index.index()] += 1)
    });
    let add = |mut sum: Vec<i64>, part: Vec<i64>| {
        sum.iter_mut().zip(part).for_each(|(sum, count)| *sum += count);
        sum
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

/// What each row is scaled to have as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The sum of its magnitudes.
    L1,
    /// The sum of its squares.
    L2,
}

/// What turns counts into weights, in this order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weighting<'a, V> {
    /// Whether a count becomes one plus its logarithm.
    pub sublinear: bool,
    /// A factor for each column.
    pub idf: Option<&'a [V]>,
    /// What each row is scaled by.
    pub norm: Option<Norm>,
}

impl<V: Number> Weighting<'_, V> {
    /// Weighs the entries of a matrix where they lie. Says whether each row's norm was finite.
    pub fn apply<I: Number>(&self, indptr: &[I], indices: &[I], mut data: &mut [V]) -> bool {
        let (rows, threads) =
            (indptr.len().saturating_sub(1), threads().min(1 + data.len() / (1 << 15)));
        let step = rows.div_ceil(if threads > 1 { 16 * threads } else { 1 }).max(1);
        let jobs = (0..rows).step_by(step).filter_map(|first| {
            let bounds = &indptr[first..=rows.min(first + step)];
            Some((
                bounds,
                data.split_off_mut(..bounds[bounds.len() - 1].index() - bounds[0].index())?,
            ))
        });
        let mut are_finite = vec![true; threads];
        share_out(jobs, &mut are_finite, |are_finite, (bounds, data)| {
            let base = bounds[0].index();
            self.scale(&indices[base..base + data.len()], data);
            *are_finite &= bounds.windows(2).fold(true, |all, row| {
                all & self.normalize(&mut data[row[0].index() - base..row[1].index() - base])
            });
        });
        !are_finite.contains(&false)
    }

    fn scale(&self, indices: &[impl Number], data: &mut [V]) {
        if self.sublinear {
            let repeated = data.iter_mut().filter(|value| value.real() != 1.0);
            repeated.for_each(|value| *value = V::from_real(value.real().ln() + 1.0));
        }
        if let Some(idf) = self.idf {
            data.iter_mut().zip(indices).for_each(|(value, index)| {
                *value = V::from_real(value.real() * idf[index.index()].real())
            });
        }
    }

    #[inline]
    fn normalize(&self, row: &mut [V]) -> bool {
        let values = row.iter().map(|value| value.real());
        let norm = match self.norm {
            None => return true,
            Some(Norm::L1) => values.map(f64::abs).sum(),
            Some(Norm::L2) => values.map(|value| value * value).sum::<f64>().sqrt(),
        };
        if norm != 0.0 {
            row.iter_mut().for_each(|value| *value = V::from_real(value.real() / norm));
        }
        norm.is_finite()
    }
}

/// The smoothed inverse document frequency of a term that is in `own` of `all` documents.
pub fn idf(own: u64, all: usize) -> f64 {
    ((all + 1) as f64 / (own + 1) as f64).ln() + 1.0
}

impl<I: Number> Matrix<I, f64> {
    /// The smoothed inverse document frequency of each column, as scikit-learn has it by default.
    pub fn idf(&self) -> Vec<f64> {
        let frequencies = document_frequencies(&self.indices, self.columns).into_iter();
        frequencies.map(|own| idf(own as u64, self.indptr.len() - 1)).collect()
    }

    /// Turns counts into weights.
    pub fn weigh(&mut self, weighting: Weighting<f64>) {
        weighting.apply(&self.indptr, &self.indices, &mut self.data);
    }
}
