//! One thread's features → rows of counts.

use crate::Target;
use crate::features::Features;
use crate::murmur::murmur3;
use crate::rows::{Chunk, SLICE, Sorter};
use lexloom_core::cancel;
use lexloom_core::memory::{self, prefetch};
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::words::WordTable;
use std::ops::Range;

/// What one thread keeps from chunk to chunk.
#[derive(Default)]
#[repr(align(128))] // Or two threads would write to one cache line.
pub struct Worker {
    index: usize,
    pub features: Features,
    numbers: Vec<u32>,
    sorter: Sorter,
    pub table: WordTable,
    /// For each word: where its latest entry is among all of this thread's, and its documents.
    pub seen: Vec<(u32, u32)>,
    entries: u32,
    tallies: Vec<(u32, i32)>,
}

impl Worker {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    /// The rows of its features.
    pub fn count(&mut self, target: &Target) -> Result<Chunk> {
        let ends = self.features.ends.iter().map(|&end| end as u32).collect();
        let mut chunk = Chunk { worker: self.index, entries: Vec::new(), ends };
        let (len, step) =
            (self.features.spans.len(), SLICE.div_ceil(1 + self.features.longest / 64));
        self.numbers.clear();
        for first in (0..len).step_by(step) {
            if first > 0 {
                cancel::check()?;
            }
            self.find_columns(target, first..len.min(first + step), &mut chunk.entries)?;
        }
        match *target {
            Target::Learnt => self.tally(&mut chunk)?,
            Target::Fixed(ref vocabulary) => {
                chunk.renumber(|number| number);
                self.sorter.sort_in_slices(&mut chunk, vocabulary.terms().len())?;
            }
            Target::Hashed { columns, .. } => {
                self.sorter.sort_in_slices(&mut chunk, columns.max(1) as usize)?;
            }
        }
        Ok(chunk)
    }

    /// Appends an entry for each of some features, or only a number if the columns are being learnt.
    fn find_columns(
        &mut self,
        target: &Target,
        features: Range<usize>,
        entries: &mut Vec<(u32, i32)>,
    ) -> Result<()> {
        let Features { buffer, spans, may_hold_surrogates, .. } = &self.features;
        let spans = &spans[features];
        match *target {
            Target::Learnt => self.table.number(buffer, spans, &mut self.numbers),
            Target::Fixed(ref vocabulary) => {
                vocabulary.table().look_up(buffer, spans, &mut self.numbers);
                memory::extend(entries, self.numbers.drain(..).map(|number| (number, 1)));
            }
            Target::Hashed { columns, signed } => {
                let is_text = |&(start, end): &(u32, u32)| {
                    str::from_utf8(&buffer[start as usize..end as usize]).is_ok()
                };
                if *may_hold_surrogates && !spans.iter().all(is_text) {
                    return Err(Error::new(
                        ErrorKind::Invalid,
                        "a feature to hash holds a lone surrogate",
                    ));
                }
                let (mask, columns) =
                    (columns.is_power_of_two().then(|| columns - 1), columns.max(1));
                memory::extend(
                    entries,
                    spans.iter().map(|&(start, end)| {
                        let hash = murmur3(&buffer[start as usize..], (end - start) as usize);
                        let column = mask.map_or_else(
                            || hash.unsigned_abs() % columns,
                            |mask| hash.unsigned_abs() & mask,
                        );
                        (column, if signed { hash >> 31 | 1 } else { 1 })
                    }),
                );
            }
        }
        Ok(())
    }

    /// Makes one entry of each word in each row, without a branch on whether it is new there.
    fn tally(&mut self, chunk: &mut Chunk) -> Result<()> {
        memory::resize(&mut self.seen, self.table.words().len(), (0, 0));
        if self.entries >= 1 << 31 {
            self.seen.iter_mut().for_each(|seen| seen.0 = 0);
            self.entries = 0;
        }
        let (base, entries) = (self.entries + 1, &mut self.tallies);
        let most = self.numbers.len().min(self.seen.len().saturating_mul(chunk.ends.len()));
        memory::resize(entries, entries.len().max(most), (0, 0));
        let (mut from, mut len, mut next_look) = (0, 0, SLICE);
        for end in &mut chunk.ends {
            let row = base + len;
            while from < *end as usize {
                let to = next_look.min(*end as usize);
                for at in std::mem::replace(&mut from, to)..to {
                    self.numbers.get(at + 24).inspect(|&&ahead| {
                        prefetch(self.seen.as_ptr().wrapping_add(ahead as usize))
                    });
                    let number = self.numbers[at];
                    let (place, documents) = &mut self.seen[number as usize];
                    let is_new = *place < row;
                    *place = std::hint::select_unpredictable(is_new, base + len, *place);
                    *documents += u32::from(is_new);
                    len += u32::from(is_new);
                    let entry = &mut entries[(*place - base) as usize];
                    *entry = (number, std::hint::select_unpredictable(is_new, 0, entry.1) + 1);
                }
                if from == next_look {
                    next_look += SLICE;
                    cancel::check()?;
                }
            }
            *end = len;
        }
        self.entries += len;
        chunk.entries = memory::to_vec(&entries[..len as usize]);
        Ok(())
    }
}
