//! The term of each column.

use crate::chunk::NO_COLUMN;
use lexloom_tables::Batch;
use lexloom_tables::word_table::WordTable;
use std::cmp::Reverse;
use std::fmt;
use std::sync::OnceLock;

/// Distinct terms, as UTF-8, in the order of their columns.
///
/// ```
/// use lexloom_vectorize::Vocabulary;
///
/// let vocabulary: Vocabulary = ["dog", "cat"].into_iter().collect();
/// assert_eq!(vocabulary.column("cat"), Some(1));
/// assert_eq!(vocabulary.terms().get(0), b"dog");
/// ```
#[derive(Default)]
pub struct Vocabulary {
    terms: Batch,
    /// This is built on first use, because a vocabulary that is only written out never needs it.
    table: OnceLock<WordTable>,
}

impl Vocabulary {
    /// Creates a vocabulary of `terms`, which must be distinct.
    pub fn new(terms: Batch) -> Self {
        Self { terms, table: OnceLock::new() }
    }

    /// The terms, in the order of their columns.
    pub fn terms(&self) -> &Batch {
        &self.terms
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// Whether there are no terms.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The column of `term`.
    pub fn column(&self, term: impl AsRef<[u8]>) -> Option<u32> {
        self.table().get(term.as_ref())
    }

    /// The column of each of `terms`, or [`NO_COLUMN`].
    pub fn columns(&self, terms: &Batch) -> Vec<u32> {
        self.table().look_up_all(terms)
    }

    /// Keeps the `limit` terms with the greatest `totals`, in their present order. Among terms with
    /// equal totals, the earlier ones are kept.
    ///
    /// It also returns each present column's new one, or [`NO_COLUMN`], for
    /// [`Rows::renumber`](crate::Rows::renumber).
    ///
    /// # Panics
    ///
    /// This may panic if there are fewer totals than terms.
    pub fn most_frequent(&self, totals: &[u64], limit: usize) -> (Self, Vec<u32>) {
        let mut kept: Vec<usize> = (0..self.len()).collect();
        if limit < kept.len() {
            kept.select_nth_unstable_by_key(limit, |&column| (Reverse(totals[column]), column));
            kept.truncate(limit);
            kept.sort_unstable();
        }
        let mut terms = Batch::default();
        let mut new_columns = vec![NO_COLUMN; self.len()];
        for column in kept {
            new_columns[column] = terms.len() as u32;
            terms.push([self.terms.get(column)]);
        }
        (Self::new(terms), new_columns)
    }

    pub(crate) fn table(&self) -> &WordTable {
        self.table.get_or_init(|| WordTable::of(&self.terms))
    }
}

impl Clone for Vocabulary {
    fn clone(&self) -> Self {
        Self::new(self.terms.clone())
    }
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.terms == other.terms
    }
}

impl Eq for Vocabulary {}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.terms.iter().map(String::from_utf8_lossy)).finish()
    }
}

/// The terms must be distinct.
impl<T: AsRef<[u8]>> FromIterator<T> for Vocabulary {
    fn from_iter<I: IntoIterator<Item = T>>(terms: I) -> Self {
        Self::new(terms.into_iter().collect())
    }
}

/// Builds the table that finds a term's column, which the first lookup would otherwise do. That
/// step cannot be cancelled, so a binding may want to run it on a thread of its own.
pub fn build_table(vocabulary: &Vocabulary) {
    vocabulary.table();
}

/// Whether the table that finds a term's column has been built.
pub fn has_table(vocabulary: &Vocabulary) -> bool {
    vocabulary.table.get().is_some()
}
