//! Merges the threads' term tables, prunes the terms by document frequency, and sorts them.

use crate::chunk::NO_COLUMN;
use crate::worker::{LocalTerms, TermState};
use lexloom_core::memory::{self, prefetch};
use lexloom_core::threads::{share_out, threads};
use lexloom_tables::Batch;
use lexloom_tables::hash::head;
use lexloom_tables::sort::sorted_order_uncancellable;
use lexloom_tables::word_table::ABSENT;
use std::ops::{Range, RangeInclusive};

/// Each thread of the sort gets at least about this many terms.
const TERMS_PER_THREAD: usize = 4096;
/// About how many terms are sampled to choose the pivots of the sort.
const SAMPLE: usize = 1024;

/// Distinct terms, numbered from 0 in no particular order, with their document frequencies.
#[derive(Default)]
pub(crate) struct Terms {
    /// The terms with the lowest numbers: those of all threads but the last.
    earlier: Batch,
    /// The last thread's terms. No table has to find these again, so they are not copied.
    last: Batch,
    /// The indices in `last` of the terms that `earlier` lacks. They have the remaining numbers.
    only_in_last: Vec<u32>,
    /// How many documents have each term.
    frequencies: Vec<u64>,
}

impl Terms {
    pub fn new(terms: Batch, frequencies: Vec<u64>) -> Self {
        Self { earlier: terms, frequencies, ..Self::default() }
    }

    /// Merges the terms of all threads. It also returns, for each thread, the merged number of each
    /// of that thread's terms.
    pub fn merge(mut locals: impl ExactSizeIterator<Item = LocalTerms>) -> (Self, Vec<Vec<u32>>) {
        let mut merged = Self::default();
        let LocalTerms { mut table, states } = locals.next().unwrap_or_default();
        let mut numberings = vec![memory::collect(0..states.len() as u32)];
        merged.add_frequencies(&numberings[0], &states, states.len());

        while let Some(local) = locals.next() {
            let terms = local.table.into_words();
            let is_last = locals.len() == 0;
            // Unlike insertions, lookups can run on all threads.
            let mut numbers =
                if is_last { table.look_up_all(&terms) } else { table.number_all(&terms) };
            let in_table = table.words().len();
            for (index, number) in (0..).zip(&mut numbers) {
                if *number == ABSENT {
                    *number = (in_table + merged.only_in_last.len()) as u32;
                    memory::push(&mut merged.only_in_last, index);
                }
            }
            merged.add_frequencies(&numbers, &local.states, in_table + merged.only_in_last.len());
            merged.last = terms;
            numberings.push(numbers);
        }
        merged.earlier = table.into_words();
        (merged, numberings)
    }

    /// Adds one thread's frequencies. With that thread's, there are `len` terms.
    fn add_frequencies(&mut self, numbers: &[u32], states: &[TermState], len: usize) {
        memory::resize(&mut self.frequencies, len, 0);
        for (&number, state) in numbers.iter().zip(states) {
            self.frequencies[number as usize] += u64::from(state.documents);
        }
    }

    pub fn len(&self) -> usize {
        self.frequencies.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[u8] {
        match number.checked_sub(self.earlier.len()) {
            None => self.earlier.get(number),
            Some(index) => self.last.get(self.only_in_last[index] as usize),
        }
    }

    pub fn frequencies(&self) -> &[u64] {
        &self.frequencies
    }

    /// The terms in the order of their numbers, and their document frequencies.
    pub fn into_lists(self) -> (Batch, Vec<u64>) {
        let mut terms = self.earlier;
        for &index in &self.only_in_last {
            terms.push([self.last.get(index as usize)]);
        }
        (terms, self.frequencies)
    }

    /// Sorts the terms whose document frequency is within `frequencies`. It also returns, for each
    /// term by its number, its position among those or [`NO_COLUMN`].
    ///
    /// This is a sample sort: each thread takes the terms whose first bytes lie between two pivots.
    pub fn prune_and_sort(&self, frequencies: &RangeInclusive<u64>) -> (Batch, Vec<u32>) {
        let is_kept = |&number: &u32| frequencies.contains(&self.frequencies[number as usize]);
        let kept: Vec<u32> = memory::collect((0..self.len() as u32).filter(is_kept));

        let threads = threads().min(1 + kept.len() / TERMS_PER_THREAD);
        let pivots = self.pivots(&kept, threads);
        let mut buckets = vec![Bucket::default(); threads];
        let jobs = buckets.iter_mut().zip(pivots.windows(2));
        share_out(jobs, &mut vec![(); threads], |(), (bucket, pivots)| {
            *bucket = self.sort_bucket(&kept, pivots[0]..pivots[1]);
        });

        let mut sorted = Batch::default();
        let mut columns = memory::filled(NO_COLUMN, self.len());
        for bucket in buckets {
            for (column, number) in (sorted.len() as u32..).zip(bucket.numbers) {
                columns[number as usize] = column;
            }
            sorted.append(&bucket.terms);
        }
        (sorted, columns)
    }

    /// The first bytes of a term, as a number that sorts as they do.
    #[inline]
    fn prefix(&self, number: u32) -> u64 {
        head(self.get(number as usize))
    }

    /// The bounds of so many ranges of prefixes, which each hold about as many of `numbers`.
    fn pivots(&self, numbers: &[u32], ranges: usize) -> Vec<u64> {
        let sampled = numbers.iter().step_by(1 + numbers.len() / SAMPLE);
        let mut sample: Vec<u64> = sampled.map(|&number| self.prefix(number)).collect();
        sample.sort_unstable();
        let mut pivots = vec![0];
        pivots.extend((1..ranges).map(|range| sample[range * sample.len() / ranges]));
        pivots.push(u64::MAX);
        pivots
    }

    /// Sorts those of `numbers` whose prefix is within `prefixes`.
    fn sort_bucket(&self, numbers: &[u32], prefixes: Range<u64>) -> Bucket {
        let mut selected = memory::zeroed(numbers.len());
        let mut len = 0;
        for &number in numbers {
            selected[len] = number;
            len += usize::from(prefixes.contains(&self.prefix(number)));
        }
        let terms: Vec<&[u8]> =
            memory::collect(selected[..len].iter().map(|&number| self.get(number as usize)));
        let order: Vec<usize> =
            memory::collect(sorted_order_uncancellable(len, |index| terms[index]));

        let mut bucket = Bucket { terms: Batch::default(), numbers: memory::with_capacity(len) };
        for (position, &index) in order.iter().enumerate() {
            // Reaching a term takes two loads at random addresses, so each has its own prefetch.
            if let Some(&ahead) = order.get(position + 16) {
                prefetch(&terms[ahead]);
            }
            if let Some(&ahead) = order.get(position + 8) {
                prefetch(terms[ahead].as_ptr());
            }
            bucket.terms.push([terms[index]]);
            bucket.numbers.push(selected[index]);
        }
        bucket
    }
}

/// The terms between two pivots, sorted, and their numbers.
#[derive(Clone, Default)]
struct Bucket {
    terms: Batch,
    numbers: Vec<u32>,
}
