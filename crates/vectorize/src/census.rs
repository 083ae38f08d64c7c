//! Chooses one vocabulary for a corpus whose shards were counted separately.

use crate::chunk::NO_COLUMN;
use crate::terms::Terms;
use crate::vocabulary::Vocabulary;
use lexloom_core::memory;
use lexloom_tables::Batch;
use lexloom_tables::word_table::WordTable;
use std::fmt;
use std::ops::RangeInclusive;

/// The terms of one shard of a corpus, in no particular order, with their document frequencies.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let mut counter = Counter::new(Target::Learnt);
/// counter.add(&Analyzer::new(Analysis::default())?, &["cat cat", "cat"])?;
/// let (counts, _rows) = counter.into_shard();
/// assert_eq!((counts.terms.get(0), counts.documents[0]), (&b"cat"[..], 2));
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TermCounts {
    /// The term of each of the shard's columns.
    pub terms: Batch,
    /// How many documents have each term.
    pub documents: Vec<u64>,
    /// How often each term occurs. Set it from [`Rows::totals`](crate::Rows::totals) if
    /// [`Census::select`] is to be given a limit.
    pub totals: Option<Vec<u64>>,
}

/// Adds up the terms of many shards, and then chooses the columns of the whole corpus.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Census, Counter, Target};
///
/// let analyzer = Analyzer::new(Analysis::default())?;
/// let mut census = Census::new();
/// let mut shards = Vec::new();
/// for documents in [["the cat"], ["the dog"]] {
///     let mut counter = Counter::new(Target::Learnt);
///     counter.add(&analyzer, &documents)?;
///     let (counts, rows) = counter.into_shard();
///     census.add(&counts.terms, &counts.documents, None);
///     shards.push((counts, rows));
/// }
///
/// let vocabulary = census.select(2..=u64::MAX, None).vocabulary;
/// assert!(vocabulary.terms().iter().eq([b"the"]));
/// for (counts, rows) in shards {
///     let rows = rows.renumber(vocabulary.columns(&counts.terms), vocabulary.len());
///     assert_eq!(rows.totals(), [1]);
/// }
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Default)]
pub struct Census {
    /// Numbers the terms in the order in which they were first added.
    table: WordTable,
    documents: Vec<u64>,
    totals: Vec<u64>,
}

/// The columns that a [`Census`] has chosen.
///
/// ```
/// use lexloom_vectorize::{Batch, Census, NO_COLUMN};
///
/// let terms = Batch::from_iter(["rare", "common"]);
/// let mut census = Census::new();
/// census.add(&terms, &[1, 9], None);
///
/// let selection = census.select(2..=u64::MAX, None);
/// assert_eq!(selection.documents, [9]);
/// assert_eq!(selection.columns, [NO_COLUMN, 0]);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The terms that were kept, sorted.
    pub vocabulary: Vocabulary,
    /// The document frequency of each column.
    pub documents: Vec<u64>,
    /// For every term, by the number that [`Census::add`] gave it, its column or [`NO_COLUMN`].
    pub columns: Vec<u32>,
}

impl Census {
    /// Creates a census with no terms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `terms` of one shard, with the number of `documents` that have each and, optionally,
    /// how often each occurs. Returns the number that each term has in this census.
    pub fn add(&mut self, terms: &Batch, documents: &[u64], totals: Option<&[u64]>) -> Vec<u32> {
        let numbers = self.table.number_all(terms);
        let add_to = |sums: &mut Vec<u64>, values: &[u64]| {
            memory::resize(sums, self.table.words().len(), 0);
            for (&number, value) in numbers.iter().zip(values) {
                sums[number as usize] += value;
            }
        };
        add_to(&mut self.documents, documents);
        if let Some(totals) = totals {
            add_to(&mut self.totals, totals);
        }
        numbers
    }

    /// Keeps the terms whose document frequency is within `documents`. With a `limit`, it then keeps
    /// only that many of them, as [`Vocabulary::most_frequent`] does with the totals that were added.
    pub fn select(self, documents: RangeInclusive<u64>, limit: Option<usize>) -> Selection {
        let terms = Terms::new(self.table.into_words(), self.documents);
        let (sorted, mut columns) = terms.prune_and_sort(&documents);
        let mut vocabulary = Vocabulary::new(sorted);
        if let Some(limit) = limit {
            let totals = by_column(&self.totals, &columns, vocabulary.len());
            let (kept, new_columns) = vocabulary.most_frequent(&totals, limit);
            for column in columns.iter_mut().filter(|column| **column != NO_COLUMN) {
                *column = new_columns[*column as usize];
            }
            vocabulary = kept;
        }
        let documents = by_column(terms.frequencies(), &columns, vocabulary.len());
        Selection { vocabulary, documents, columns }
    }
}

impl fmt::Debug for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Census").field("terms", &self.documents.len()).finish_non_exhaustive()
    }
}

/// Reorders `values`, one for each term, by the terms' `columns`, of which there are `width`.
fn by_column(values: &[u64], columns: &[u32], width: usize) -> Vec<u64> {
    let mut reordered = memory::zeroed(width);
    for (&value, &column) in values.iter().zip(columns) {
        if column != NO_COLUMN {
            reordered[column as usize] = value;
        }
    }
    reordered
}
