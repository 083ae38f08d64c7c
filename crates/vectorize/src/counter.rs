//! Documents → rows of counts, a batch at a time, on all threads.

use crate::features::Features;
use crate::rows::{Chunk, Sorter};
use crate::terms::Terms;
use crate::worker::Worker;
use crate::{Analyzer, Rows, Vocabulary};
use lexloom_core::memory;
use lexloom_core::threads::{alongside, in_order, share_out, threads};
use lexloom_core::{Result, Text};
use lexloom_tables::Batch;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

/// The units of text that a thread takes at a time: few enough that their features stay cached.
const CHUNK: usize = 40_000;
const CHUNKS_PER_CHECK: usize = 16;

/// What a feature's column is.
#[derive(Clone)]
pub enum Target {
    /// It is learnt from the documents; see [`Counter::learn`].
    Learnt,
    /// Its place in this vocabulary. Other features are dropped.
    Fixed(Arc<Vocabulary>),
    /// Its hash, among this many columns. With `signed`, the hash also decides whether it adds or subtracts.
    Hashed {
        /// The number of columns, from 1.
        columns: u32,
        /// Whether half of all features count as −1.
        signed: bool,
    },
}

/// Counts the features of documents.
pub struct Counter {
    target: Target,
    workers: Vec<Worker>,
    chunks: Vec<Chunk>,
}

impl Counter {
    /// A counter with no documents yet.
    pub fn new(target: Target) -> Self {
        Self { target, workers: Vec::new(), chunks: Vec::new() }
    }

    /// The number of documents so far.
    pub fn documents(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.ends.len()).sum()
    }

    /// A measure of the work in [`Self::learn`]: the terms, and a little for each entry.
    pub fn size(&self) -> usize {
        self.workers.iter().map(|worker| worker.seen.len()).sum::<usize>() + self.stored() / 32
    }

    /// Adds a row for each of `documents`.
    pub fn add(&mut self, analyzer: &Analyzer, documents: &[impl AsRef<str>]) -> Result<()> {
        self.add_texts(
            analyzer,
            &documents.iter().map(|document| document.as_ref().into()).collect::<Vec<_>>(),
        )
    }

    /// The same for texts in any form.
    pub fn add_texts(&mut self, analyzer: &Analyzer, documents: &[Text]) -> Result<()> {
        let sizes = documents.iter().map(|document| document.len());
        self.count(sizes, |features, range| features.analyze(analyzer, &documents[range]))
    }

    /// Adds rows of features that were made elsewhere. Row `i` has those from `bounds[i]` up to the next.
    pub fn add_features(&mut self, all: &Batch, bounds: &[usize]) -> Result<()> {
        let row = |pair: &[usize]| (pair[0]..pair[1]).map(|feature| all.get(feature));
        let sizes = bounds.windows(2).map(|pair| 4 * (pair[1] - pair[0]));
        self.count(sizes, |features, rows| {
            features.copy(bounds[rows.start..=rows.end].windows(2).map(row))
        })
    }

    fn count(
        &mut self,
        sizes: impl Iterator<Item = usize>,
        fill: impl Fn(&mut Features, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (mut jobs, mut size) = (Vec::<Range<usize>>::new(), CHUNK);
        for (document, len) in sizes.enumerate() {
            if size >= CHUNK {
                jobs.push(document..document);
                size = 0;
            }
            jobs.last_mut().into_iter().for_each(|job| job.end += 1);
            size += len + 1;
        }
        let (Self { target, workers, chunks }, threads) = (self, threads().min(jobs.len()));
        workers.extend((workers.len()..threads).map(Worker::new));
        let work = |worker: &mut Worker, job: usize, chunk: &mut Chunk| {
            fill(&mut worker.features, jobs[job].clone())?;
            worker.count(target).map(|counted| *chunk = counted)
        };
        let keep = |chunk: &mut Chunk| {
            // Each chunk is too small for its own allocation to check the memory that is left.
            if chunks.len().is_multiple_of(CHUNKS_PER_CHECK) && !chunks.is_empty() {
                memory::check_headroom(0)?;
            }
            chunks.push(std::mem::take(chunk));
            Ok(())
        };
        memory::catch_out_of_memory(|| in_order(jobs.len(), &mut workers[..threads], work, keep))?
    }

    /// The rows. With fixed or hashed columns, each is in the order of its columns.
    pub fn into_rows(self) -> Rows {
        let columns = match &self.target {
            Target::Learnt => return self.learn(0..=u64::MAX).1,
            Target::Fixed(vocabulary) => vocabulary.terms().len(),
            Target::Hashed { columns, .. } => *columns as usize,
        };
        Rows { chunks: self.chunks, columns }
    }

    /// The terms whose number of documents is within `documents`, in order; the rows over those
    /// terms; and how many terms there were in all.
    pub fn learn(self, documents: RangeInclusive<u64>) -> (Vocabulary, Rows, usize) {
        let terms = merged(self.workers);
        let (sorted, columns) = terms.sort(|frequency| documents.contains(&frequency));
        let (found, width) = (terms.len(), sorted.len());
        (
            Vocabulary::new(sorted),
            renumbered(self.chunks, &composed(terms.numberings, &columns), width, false),
            found,
        )
    }

    /// The number of entries so far, before any pruning.
    pub fn stored(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.entries.len()).sum()
    }

    /// Like [`Self::learn`] with every term kept. The counts then do not depend on the order of the
    /// terms, so while those are sorted, another thread hands the counts to `take`, some at a time.
    pub fn learn_all(
        self,
        mut take: impl FnMut(&[i64]) -> Result<()> + Send,
    ) -> Result<(Vocabulary, Rows)> {
        let stream_counts = || -> Result<()> {
            let mut counts = Vec::new();
            for entries in self.chunks.iter().flat_map(|chunk| chunk.entries.chunks(2048)) {
                counts.clear();
                counts.extend(entries.iter().map(|entry| i64::from(entry.1)));
                take(&counts)?;
            }
            Ok(())
        };
        let (streamed, (sorted, numberings)) = alongside(stream_counts, || {
            let terms = merged(self.workers);
            let (sorted, columns) = terms.sort(|_| true);
            (sorted, composed(terms.numberings, &columns))
        });
        streamed?;
        let rows = renumbered(self.chunks, &numberings, sorted.len(), false);
        Ok((Vocabulary::new(sorted), rows))
    }

    /// All terms in no order, the documents that have each, and the rows over those terms.
    pub fn into_parts(self) -> (Batch, Vec<u64>, Rows) {
        let mut terms = merged(self.workers);
        let rows =
            renumbered(self.chunks, &std::mem::take(&mut terms.numberings), terms.len(), false);
        let (words, documents) = terms.into_parts();
        (words, documents, rows)
    }

    /// The rows of a counter that learnt its columns, over columns that `place` chooses instead: it
    /// is given all terms, and gives each one's column or `u32::MAX`, and the number of columns.
    pub fn place<E>(
        self,
        place: impl FnOnce(&mut dyn Iterator<Item = &[u8]>) -> Result<(Vec<u32>, usize), E>,
    ) -> Result<Rows, E> {
        let terms = merged(self.workers);
        let (columns, width) = place(&mut (0..terms.len()).map(|term| terms.get(term)))?;
        Ok(renumbered(self.chunks, &composed(terms.numberings, &columns), width, true))
    }
}

fn merged(workers: Vec<Worker>) -> Terms {
    Terms::merge(workers.into_iter().map(|worker| (worker.table, worker.seen)))
}

fn composed(mut numberings: Vec<Vec<u32>>, columns: &[u32]) -> Vec<Vec<u32>> {
    numberings.iter_mut().flatten().for_each(|number| *number = columns[*number as usize]);
    numberings
}

/// `numberings` has a column, or `u32::MAX`, for each number of each worker.
pub(crate) fn renumbered(
    mut chunks: Vec<Chunk>,
    numberings: &[Vec<u32>],
    width: usize,
    sorts: bool,
) -> Rows {
    let mut sorters: Vec<_> = (0..threads().min(chunks.len())).map(|_| Sorter::default()).collect();
    share_out(chunks.iter_mut(), &mut sorters, |sorter, chunk| {
        let numbering = &numberings[std::mem::take(&mut chunk.worker)];
        chunk.renumber(|number| numbering[number as usize]);
        if sorts {
            sorter.sort(chunk, width);
        }
    });
    Rows { chunks, columns: width }
}
