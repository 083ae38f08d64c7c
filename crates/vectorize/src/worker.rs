//! One thread's counting: the features of a chunk become its rows.

use crate::chunk::{Chunk, Entry, FEATURES_PER_CHECK};
use crate::features::Features;
use crate::murmur::murmur3;
use crate::sorter::Sorter;
use crate::target::Target;
use lexloom_core::cancel;
use lexloom_core::memory::{self, prefetch};
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::word_table::{Span, WordTable};
use std::hint::select_unpredictable;
use std::ops::Range;

/// How many features ahead the tally prefetches a term's state.
const PREFETCH_DISTANCE: usize = 24;

/// The terms that one thread has met while columns are being learnt.
#[derive(Default)]
pub(crate) struct LocalTerms {
    /// Numbers the terms in the order in which this thread met them.
    pub table: WordTable,
    /// The state of each term, by its number.
    pub states: Vec<TermState>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct TermState {
    /// The serial number of the term's latest entry, or 0 if it has none.
    latest_entry: u32,
    /// How many of this thread's documents have the term.
    pub documents: u32,
}

/// What one thread keeps from chunk to chunk.
#[derive(Default)]
#[repr(align(128))] // This keeps two threads' workers out of one cache line.
pub(crate) struct Worker {
    index: usize,
    pub features: Features,
    pub terms: LocalTerms,
    /// The term number of each feature of the current chunk.
    numbers: Vec<u32>,
    /// The serial number of the latest entry that the tally has made, over all chunks.
    latest_entry: u32,
    /// Where the tally builds a chunk's entries, before it knows how many there are.
    entries: Vec<Entry>,
    sorter: Sorter,
}

impl Worker {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    /// Counts [`Self::features`]. The item of an error is the index of a document in the chunk.
    pub fn count(&mut self, target: &Target) -> Result<Chunk> {
        let row_ends = self.features.row_ends.iter().map(|&end| end as u32).collect();
        let mut chunk = Chunk { worker: self.index, entries: Vec::new(), row_ends };

        // Long features take longer to hash, so fewer of them go between two checks.
        let step = FEATURES_PER_CHECK.div_ceil(1 + self.features.longest / 64);
        let len = self.features.spans.len();
        self.numbers.clear();
        for first in (0..len).step_by(step) {
            if first > 0 {
                cancel::check()?;
            }
            self.find_columns(target, first..len.min(first + step), &mut chunk.entries)?;
        }

        match target {
            Target::Learnt => self.tally(&mut chunk)?,
            Target::Fixed(vocabulary) => {
                chunk.drop_entries_without_column();
                self.sorter.sort_cancellably(&mut chunk, vocabulary.len())?;
            }
            Target::Hashed { columns, .. } => {
                self.sorter.sort_cancellably(&mut chunk, (*columns).max(1) as usize)?;
            }
        }
        Ok(chunk)
    }

    /// Appends an entry to `entries` for each feature in `range`. While columns are being learnt, it
    /// appends the feature's term number to `self.numbers` instead.
    fn find_columns(
        &mut self,
        target: &Target,
        range: Range<usize>,
        entries: &mut Vec<Entry>,
    ) -> Result<()> {
        let buffer = &self.features.buffer;
        let spans = &self.features.spans[range.clone()];
        match target {
            Target::Learnt => self.terms.table.number(buffer, spans, &mut self.numbers),
            Target::Fixed(vocabulary) => {
                vocabulary.table().look_up(buffer, spans, &mut self.numbers);
                let columns = self.numbers.drain(..);
                memory::extend(entries, columns.map(|column| Entry { column, count: 1 }));
            }
            Target::Hashed { columns, signed } => {
                if self.features.may_hold_surrogates {
                    check_hashable(&self.features, range)?;
                }
                hash_features(buffer, spans, (*columns).max(1), *signed, entries);
            }
        }
        Ok(())
    }

    /// Turns `self.numbers` into one entry for each distinct term of each row.
    ///
    /// Entries get serial numbers as they are made. A term is new to a row if its latest entry is
    /// older than the row, so no set has to be cleared between rows, and the loop has no branch on
    /// whether a term is new.
    fn tally(&mut self, chunk: &mut Chunk) -> Result<()> {
        let states = &mut self.terms.states;
        memory::resize(states, self.terms.table.words().len(), TermState::default());
        if self.latest_entry >= 1 << 31 {
            // The serial numbers start again before they can overflow.
            for state in states.iter_mut() {
                state.latest_entry = 0;
            }
            self.latest_entry = 0;
        }
        let entries = &mut self.entries;
        let most = self.numbers.len().min(states.len().saturating_mul(chunk.row_ends.len()));
        memory::resize(entries, entries.len().max(most), Entry::default());

        let first_of_chunk = self.latest_entry + 1;
        let mut len = 0;
        let mut done = 0;
        let mut next_check = FEATURES_PER_CHECK;
        for row_end in &mut chunk.row_ends {
            let first_of_row = first_of_chunk + len;
            while done < *row_end as usize {
                let stop = next_check.min(*row_end as usize);
                for at in done..stop {
                    if let Some(&ahead) = self.numbers.get(at + PREFETCH_DISTANCE) {
                        prefetch(states.as_ptr().wrapping_add(ahead as usize));
                    }
                    let number = self.numbers[at];
                    let state = &mut states[number as usize];
                    let is_new = state.latest_entry < first_of_row;
                    state.latest_entry =
                        select_unpredictable(is_new, first_of_chunk + len, state.latest_entry);
                    state.documents += u32::from(is_new);
                    len += u32::from(is_new);
                    let entry = &mut entries[(state.latest_entry - first_of_chunk) as usize];
                    let count = select_unpredictable(is_new, 0, entry.count) + 1;
                    *entry = Entry { column: number, count };
                }
                done = stop;
                if done == next_check {
                    next_check += FEATURES_PER_CHECK;
                    cancel::check()?;
                }
            }
            *row_end = len;
        }
        self.latest_entry += len;
        chunk.entries = memory::to_vec(&entries[..len as usize]);
        Ok(())
    }
}

/// scikit-learn hashes a feature's UTF-8, which a feature with a lone surrogate does not have.
fn check_hashable(features: &Features, range: Range<usize>) -> Result<()> {
    for feature in range {
        let (start, end) = features.spans[feature];
        if str::from_utf8(&features.buffer[start as usize..end as usize]).is_err() {
            let document = features.row_ends.partition_point(|&row_end| row_end <= feature);
            let error = Error::new(ErrorKind::Invalid, "a feature to hash holds a lone surrogate");
            return Err(error.in_item(document));
        }
    }
    Ok(())
}

/// Appends an entry for each of `spans`, in the column that its hash chooses.
#[inline]
fn hash_features(buffer: &[u8], spans: &[Span], columns: u32, signed: bool, out: &mut Vec<Entry>) {
    let is_power_of_two = columns.is_power_of_two();
    let entry = |&(start, end): &Span| {
        let hash = murmur3(&buffer[start as usize..], (end - start) as usize);
        let magnitude = hash.unsigned_abs();
        // The usual number of columns is a power of two, which needs no division.
        let column = if is_power_of_two { magnitude & (columns - 1) } else { magnitude % columns };
        let sign = hash >> 31 | 1;
        Entry { column, count: if signed { sign } else { 1 } }
    };
    memory::extend(out, spans.iter().map(entry));
}
