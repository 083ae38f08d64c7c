//! The three ways in which a term can get its column.

use crate::vocabulary::Vocabulary;
use std::sync::Arc;

/// How a [`Counter`](crate::Counter) chooses the column of each term.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let mut counter = Counter::new(Target::Hashed { columns: 1024, signed: false });
/// counter.add(&Analyzer::new(Analysis::default())?, &["cat cat"])?;
/// let matrix = counter.into_rows().into_matrix::<i32, i64>();
/// assert_eq!((matrix.columns, matrix.data), (1024, vec![2]));
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Target {
    /// The columns are the documents' own terms, in sorted order, as with scikit-learn's `fit`.
    /// [`Counter::learn`](crate::Counter::learn) gives their vocabulary.
    #[default]
    Learnt,
    /// The columns are those of this vocabulary, and other terms are dropped.
    Fixed(Arc<Vocabulary>),
    /// A term's hash chooses its column, as in scikit-learn's `HashingVectorizer`.
    Hashed {
        /// The number of columns, which must be at least 1.
        columns: u32,
        /// Whether terms with a negative hash count as −1, so that collisions tend to cancel out.
        signed: bool,
    },
}
