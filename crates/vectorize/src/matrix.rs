//! A finished sparse matrix, and the number types that it can have.

/// A type for the indices or the values of a [`Matrix`]: `i32`, `i64`, `f32` or `f64`.
///
/// ```
/// use lexloom_vectorize::Number;
///
/// assert_eq!(f32::from_integer(3), 3.0);
/// assert_eq!(3i32.index(), 3usize);
/// ```
pub trait Number: bytemuck::Zeroable + Copy + Default + Send + Sync {
    /// Converts `number` as `as` does.
    fn from_integer(number: i64) -> Self;
    /// Converts `number` as `as` does.
    fn from_real(number: f64) -> Self;
    /// Converts this to `f64` as `as` does.
    fn real(self) -> f64;
    /// Converts this to `usize` as `as` does.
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

/// A matrix in compressed sparse row (CSR) form, with SciPy's names for its arrays.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let mut counter = Counter::new(Target::Learnt);
/// counter.add(&Analyzer::new(Analysis::default())?, &["cat dog", "dog dog"])?;
/// let matrix = counter.into_rows().into_matrix::<i32, i64>();
/// assert_eq!(matrix.indptr, [0, 2, 3]);
/// assert_eq!(matrix.indices, [0, 1, 1]);
/// assert_eq!(matrix.data, [1, 1, 2]);
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<I = i64, V = i64> {
    /// Row `i` has the entries from `indptr[i]` up to `indptr[i + 1]`.
    pub indptr: Vec<I>,
    /// The column of each entry.
    pub indices: Vec<I>,
    /// The value of each entry.
    pub data: Vec<V>,
    /// The number of columns.
    pub columns: usize,
}
