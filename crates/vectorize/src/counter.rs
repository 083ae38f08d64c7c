//! Counts batches of documents on all threads, and then gives the terms their columns.

use crate::analyzer::Analyzer;
use crate::census::TermCounts;
use crate::chunk::{Chunk, count_entries, count_rows};
use crate::features::Features;
use crate::rows::Rows;
use crate::target::Target;
use crate::terms::Terms;
use crate::vocabulary::Vocabulary;
use crate::worker::Worker;
use lexloom_core::memory;
use lexloom_core::threads::{alongside, in_order, threads};
use lexloom_core::{Error, Result, Text};
use lexloom_tables::Batch;
use std::fmt;
use std::ops::{Range, RangeInclusive};

/// About how many code units of text make a chunk: few enough that its features stay in the cache.
const CHUNK_SIZE: usize = 40_000;
/// A chunk is too small for its own allocation to check how much memory is left, so that is done
/// after this many.
const CHUNKS_PER_MEMORY_CHECK: usize = 16;
const ANY_FREQUENCY: RangeInclusive<u64> = 0..=u64::MAX;

/// Counts the features of any number of batches of documents, with a row for each document.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let analyzer = Analyzer::new(Analysis::default())?;
/// let mut training = Counter::new(Target::Learnt);
/// training.add(&analyzer, &["The cat sat"])?;
/// training.add(&analyzer, &["the dog"])?;
/// let (vocabulary, rows, _) = training.learn(0..=u64::MAX);
/// assert_eq!((rows.documents(), rows.columns()), (2, 4));
///
/// let mut test = Counter::new(Target::Fixed(vocabulary.into()));
/// test.add(&analyzer, &["a dog and a dog"])?;
/// assert_eq!(test.into_rows().totals(), [0, 2, 0, 0]);
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
#[derive(Default)]
pub struct Counter {
    target: Target,
    /// While columns are being learnt, each worker numbers terms in a table of its own, so that the
    /// threads share nothing. The tables are merged once, at the end.
    workers: Vec<Worker>,
    chunks: Vec<Chunk>,
}

impl Counter {
    /// Creates a counter with no documents.
    pub fn new(target: Target) -> Self {
        Self { target, workers: Vec::new(), chunks: Vec::new() }
    }

    /// The number of documents so far.
    pub fn documents(&self) -> usize {
        count_rows(&self.chunks)
    }

    /// The number of entries that the matrix would store so far, before any pruning.
    pub fn stored(&self) -> usize {
        count_entries(&self.chunks)
    }

    /// Adds a row for each of `documents`.
    ///
    /// If a document is the cause of an error, [`Error::item`] is its index. After any error the
    /// counter holds an unspecified part of the batch, and should be dropped.
    pub fn add(&mut self, analyzer: &Analyzer, documents: &[impl AsRef<str>]) -> Result<()> {
        let texts: Vec<Text> = documents.iter().map(|document| document.as_ref().into()).collect();
        self.add_texts(analyzer, &texts)
    }

    /// Does as [`Self::add`] for texts in any encoding.
    pub fn add_texts(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        let sizes = documents.iter().map(|document| document.len());
        self.count(sizes, |features, range| features.analyze(analyzer, &documents[range]))
    }

    /// Adds rows whose features were made without an [`Analyzer`]. Row `i` has the `features` from
    /// index `bounds[i]` up to `bounds[i + 1]`.
    ///
    /// # Panics
    ///
    /// This may panic if `bounds` decreases, or goes past the end of `features`.
    pub fn add_features(&mut self, features: &Batch, bounds: &[usize]) -> Result<()> {
        /// A guess at the bytes of text that one feature stands for.
        const FEATURE_SIZE: usize = 4;
        let row = |ends: &[usize]| (ends[0]..ends[1]).map(|index| features.get(index));
        let sizes = bounds.windows(2).map(|ends| FEATURE_SIZE * (ends[1] - ends[0]));
        self.count(sizes, |chunk_features, range| {
            chunk_features.copy_from(bounds[range.start..=range.end].windows(2).map(row))
        })
    }

    /// Counts documents of these `sizes`. `make_features` makes the features of a range of them.
    fn count(
        &mut self,
        sizes: impl Iterator<Item = usize>,
        make_features: impl Fn(&mut Features, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self { target, workers, chunks } = self;
        let ranges = split_into_chunks(sizes);
        let threads = threads().min(ranges.len());
        workers.extend((workers.len()..threads).map(Worker::new));

        let count_chunk = |worker: &mut Worker, job: usize, chunk: &mut Chunk| {
            let range = &ranges[job];
            let index_in_batch = |error: Error| match error.item() {
                Some(index_in_chunk) => error.in_item(range.start + index_in_chunk),
                None => error,
            };
            make_features(&mut worker.features, range.clone()).map_err(index_in_batch)?;
            *chunk = worker.count(target).map_err(index_in_batch)?;
            Ok(())
        };
        let keep_chunk = |chunk: &mut Chunk| {
            if !chunks.is_empty() && chunks.len().is_multiple_of(CHUNKS_PER_MEMORY_CHECK) {
                memory::check_headroom(0)?;
            }
            chunks.push(std::mem::take(chunk));
            Ok(())
        };
        memory::catch_out_of_memory(|| {
            in_order(ranges.len(), &mut workers[..threads], count_chunk, keep_chunk)
        })?
    }

    /// Finishes counting. With fixed or hashed columns, each row is sorted by column. With learnt
    /// columns this is [`Self::learn`] with every term kept.
    pub fn into_rows(self) -> Rows {
        let columns = match &self.target {
            Target::Learnt => return self.learn(ANY_FREQUENCY).1,
            Target::Fixed(vocabulary) => vocabulary.len(),
            Target::Hashed { columns, .. } => *columns as usize,
        };
        Rows { chunks: self.chunks, columns }
    }

    /// Finishes a counter whose target is [`Target::Learnt`], and keeps the terms whose document
    /// frequency is within `documents`.
    ///
    /// It returns those terms, sorted; the rows, whose entries are in the order in which their terms
    /// first occur in the document; and the number of terms before pruning.
    ///
    /// # Panics
    ///
    /// Panics if the counter has another target. Use [`Self::into_rows`] for that.
    pub fn learn(self, documents: RangeInclusive<u64>) -> (Vocabulary, Rows, usize) {
        self.assert_learns();
        let (terms, mut numberings) = merge_terms(self.workers);
        let (sorted, columns) = terms.prune_and_sort(&documents);
        compose(&mut numberings, &columns);
        let rows = Rows::renumbered(self.chunks, &numberings, sorted.len());
        (Vocabulary::new(sorted), rows, terms.len())
    }

    /// Finishes a counter whose target is [`Target::Learnt`] as one shard of a larger corpus. Every
    /// term is kept and none is sorted, since a [`Census`](crate::Census) will choose the columns.
    ///
    /// # Panics
    ///
    /// Panics if the counter has another target. Use [`Self::into_rows`] for that.
    pub fn into_shard(self) -> (TermCounts, Rows) {
        self.assert_learns();
        let (terms, numberings) = merge_terms(self.workers);
        let rows = Rows::renumbered(self.chunks, &numberings, terms.len());
        let (terms, documents) = terms.into_lists();
        (TermCounts { terms, documents, totals: None }, rows)
    }

    fn assert_learns(&self) {
        assert!(matches!(self.target, Target::Learnt), "this needs a counter with Target::Learnt");
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Counter")
            .field("target", &self.target)
            .field("documents", &self.documents())
            .finish_non_exhaustive()
    }
}

/// Estimates the work of [`Counter::learn`], in units of one term to merge and sort.
pub fn learning_cost(counter: &Counter) -> usize {
    let terms: usize = counter.workers.iter().map(|worker| worker.terms.states.len()).sum();
    terms + counter.stored() / 32
}

/// Does as [`Counter::learn`] with every term kept. The matrix's values then do not depend on the
/// columns, so another thread passes them to `take`, in order, while the terms are being sorted.
pub fn learn_streaming_counts(
    counter: Counter,
    mut take: impl FnMut(&[i64]) -> Result<()> + Send,
) -> Result<(Vocabulary, Rows)> {
    counter.assert_learns();
    let Counter { workers, chunks, .. } = counter;
    let stream_counts = || -> Result<()> {
        let mut counts = Vec::new();
        for entries in chunks.iter().flat_map(|chunk| chunk.entries.chunks(2048)) {
            counts.clear();
            counts.extend(entries.iter().map(|entry| i64::from(entry.count)));
            take(&counts)?;
        }
        Ok(())
    };
    let sort_terms = || {
        let (terms, mut numberings) = merge_terms(workers);
        let (sorted, columns) = terms.prune_and_sort(&ANY_FREQUENCY);
        compose(&mut numberings, &columns);
        (sorted, numberings)
    };
    let (streamed, (sorted, numberings)) = alongside(stream_counts, sort_terms);
    streamed?;
    let rows = Rows::renumbered(chunks, &numberings, sorted.len());
    Ok((Vocabulary::new(sorted), rows))
}

/// Finishes a counter whose target is [`Target::Learnt`] with columns that the caller chooses.
///
/// `choose` is given every term. It returns each one's column or [`NO_COLUMN`](crate::NO_COLUMN),
/// and the number of columns. Terms may share a column, and each row ends up sorted by column.
pub fn assign_columns<E>(
    counter: Counter,
    choose: impl FnOnce(&mut dyn Iterator<Item = &[u8]>) -> Result<(Vec<u32>, usize), E>,
) -> Result<Rows, E> {
    let (terms, mut numberings) = merge_terms(counter.workers);
    let (columns, width) = choose(&mut (0..terms.len()).map(|number| terms.get(number)))?;
    compose(&mut numberings, &columns);
    let mut rows = Rows::renumbered(counter.chunks, &numberings, width);
    rows.sort_by_column();
    Ok(rows)
}

/// Groups consecutive documents of these `sizes` into ranges of about [`CHUNK_SIZE`].
fn split_into_chunks(sizes: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut current = 0..0;
    let mut filled = 0;
    for size in sizes {
        current.end += 1;
        filled += size + 1;
        if filled >= CHUNK_SIZE {
            ranges.push(current.clone());
            current.start = current.end;
            filled = 0;
        }
    }
    if !current.is_empty() {
        ranges.push(current);
    }
    ranges
}

fn merge_terms(workers: Vec<Worker>) -> (Terms, Vec<Vec<u32>>) {
    Terms::merge(workers.into_iter().map(|worker| worker.terms))
}

/// Replaces each merged term number in the workers' `numberings` with that term's column.
fn compose(numberings: &mut [Vec<u32>], columns: &[u32]) {
    for numbering in numberings {
        for number in numbering {
            *number = columns[*number as usize];
        }
    }
}
