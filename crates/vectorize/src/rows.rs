//! Counted rows, still in the pieces that the threads made.

use crate::counter::renumbered;
use crate::{Matrix, Number, Weighting, idf};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::memory::{self, zeroed};
use lexloom_core::threads::{in_order, share_out, threads};
use lexloom_tables::words::ABSENT;

/// The features of a large document that are dealt with between two checks for cancellation.
pub(crate) const SLICE: usize = 1 << 20;

/// Some rows, as columns with their counts.
#[derive(Default)]
pub(crate) struct Chunk {
    /// Whose numbering the columns are in, while they are being learnt.
    pub worker: usize,
    pub entries: Vec<(u32, i32)>,
    pub ends: Vec<u32>,
}

impl Chunk {
    /// Changes each column, and drops the entries that this makes [`ABSENT`].
    #[inline]
    pub fn renumber(&mut self, column: impl Fn(u32) -> u32) {
        self.entries.iter_mut().for_each(|entry| entry.0 = column(entry.0));
        if self.entries.iter().fold(false, |any, entry| any | (entry.0 == ABSENT)) {
            let (mut from, mut len) = (0, 0);
            for end in &mut self.ends {
                for at in from..*end as usize {
                    self.entries[len] = self.entries[at];
                    len += usize::from(self.entries[len].0 != ABSENT);
                }
                from = std::mem::replace(end, len as u32) as usize;
            }
            self.entries.truncate(len);
        }
    }
}

/// Scratch space to sort a chunk's rows. All rows are sorted at once by the digits of their
/// columns and then dealt out again, which has no branch to mispredict, however short they are.
#[derive(Default)]
#[repr(align(128))] // Or two threads would write to one cache line.
pub(crate) struct Sorter {
    /// Column, count and row.
    items: [Vec<(u32, i32, u32)>; 2],
    places: Vec<u32>,
}

impl Sorter {
    /// Like [`Self::sort`]. Long rows are first added up a slice at a time, which leaves little.
    pub fn sort_in_slices(&mut self, chunk: &mut Chunk, width: usize) -> Result<()> {
        if chunk.entries.len() > SLICE {
            let (mut from, mut len) = (0, 0);
            for end in &mut chunk.ends {
                for first in (from..*end as usize).step_by(SLICE) {
                    let entries = chunk.entries[first..(first + SLICE).min(*end as usize)].to_vec();
                    let mut slice = Chunk { worker: 0, ends: vec![entries.len() as u32], entries };
                    self.sort(&mut slice, width);
                    chunk.entries[len..][..slice.entries.len()].copy_from_slice(&slice.entries);
                    len += slice.entries.len();
                    cancel::check()?;
                }
                from = std::mem::replace(end, len as u32) as usize;
            }
            chunk.entries.truncate(len);
        }
        self.sort(chunk, width);
        Ok(())
    }

    /// Puts each row in the order of its columns, and adds up the entries of each column.
    pub fn sort(&mut self, chunk: &mut Chunk, width: usize) {
        let starts = || [0].into_iter().chain(chunk.ends.iter().map(|&end| end as usize));
        let rows = starts().zip(starts().skip(1));
        if chunk.entries.len() < 512 {
            rows.for_each(|(start, end)| chunk.entries[start..end].sort_unstable());
        } else {
            let Self { items: [items, other], places } = self;
            items.clear();
            for (row, (start, end)) in (0..).zip(rows) {
                memory::extend(
                    items,
                    chunk.entries[start..end].iter().map(|&(column, count)| (column, count, row)),
                );
            }
            memory::resize(other, items.len(), (0, 0, 0));
            let bits = width.next_power_of_two().ilog2().max(1);
            let step = bits.div_ceil(bits.div_ceil(11));
            for shift in (0..bits).step_by(step as usize) {
                let digit = |item: &(u32, i32, u32)| (item.0 >> shift & ((1 << step) - 1)) as usize;
                places.clear();
                places.resize(1 << step, 0);
                items.iter().for_each(|item| places[digit(item)] += 1);
                places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
                for item in items.iter() {
                    let place = &mut places[digit(item)];
                    other[*place as usize] = *item;
                    *place += 1;
                }
                std::mem::swap(items, other);
            }
            places.clear();
            places.extend(starts().map(|start| start as u32));
            for &(column, count, row) in items.iter() {
                let place = &mut places[row as usize];
                chunk.entries[*place as usize] = (column, count);
                *place += 1;
            }
        }
        add_up(chunk);
    }
}

fn add_up(Chunk { entries, ends, .. }: &mut Chunk) {
    let (mut from, mut len) = (0, 0);
    for end in ends {
        let mut last = (ABSENT, 0);
        for at in from..*end as usize {
            let (column, count) = entries[at];
            let is_new = column != last.0;
            last = (column, count + std::hint::select_unpredictable(is_new, 0, last.1));
            len += usize::from(is_new);
            entries[len - 1] = last;
        }
        from = std::mem::replace(end, len as u32) as usize;
    }
    entries.truncate(len);
    entries.shrink_to_fit();
}

/// The counts of all documents.
pub struct Rows {
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) columns: usize,
}

impl Rows {
    /// The entries that the matrix will store. Above 2³¹ − 1, its indices need 64 bits.
    pub fn stored(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.entries.len()).sum()
    }

    /// The number of documents.
    pub fn documents(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.ends.len()).sum()
    }

    /// Moves each column to its place in `columns`, of which `u32::MAX` drops it.
    pub fn renumber(self, columns: Vec<u32>, width: usize) -> Self {
        renumbered(self.chunks, &[columns], width, false)
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// For each piece, where each of its rows ends among its own entries.
    pub fn ends(&self) -> impl Iterator<Item = &[u32]> {
        self.chunks.iter().map(|chunk| &chunk.ends[..])
    }

    /// The smoothed inverse document frequency of each column.
    pub fn idf(&self) -> Vec<f64> {
        let all = self.documents();
        self.sum_columns(|_| 1).into_iter().map(|own| idf(own, all)).collect()
    }

    /// The sum of each column's counts.
    pub fn totals(&self) -> Vec<u64> {
        self.sum_columns(|count| count as u64)
    }

    /// Adds up what `amount` makes of each entry's count, by column.
    fn sum_columns(&self, amount: impl Fn(i32) -> u64) -> Vec<u64> {
        let mut sums = zeroed(self.columns);
        for chunk in &self.chunks {
            for &(column, count) in &chunk.entries {
                sums[column as usize] += amount(count);
            }
        }
        sums
    }

    /// The matrix as many small ones, each with the next few rows.
    pub fn pieces<I: Number, V: Number>(&self) -> impl Iterator<Item = Matrix<I, V>> {
        self.chunks.iter().map(|chunk| self.piece(chunk))
    }

    fn piece<I: Number, V: Number>(&self, Chunk { entries, ends, .. }: &Chunk) -> Matrix<I, V> {
        Matrix {
            indptr: memory::collect([0].iter().chain(ends).map(|&end| I::from_integer(end.into()))),
            indices: memory::collect(entries.iter().map(|entry| I::from_integer(entry.0.into()))),
            data: memory::collect(entries.iter().map(|entry| V::from_integer(entry.1.into()))),
            columns: self.columns,
        }
    }

    /// Hands the columns of all entries to `take`, in order and some at a time.
    pub fn stream_indices<I: Number>(
        &self,
        take: impl FnMut(&[I]) -> Result<()> + Send,
    ) -> Result<()> {
        let convert = |chunk: &Chunk, out: &mut Vec<I>| {
            memory::extend(out, chunk.entries.iter().map(|entry| I::from_integer(entry.0.into())));
        };
        self.stream(convert, take)
    }

    /// The same for their counts.
    pub fn stream_counts<V: Number>(
        &self,
        take: impl FnMut(&[V]) -> Result<()> + Send,
    ) -> Result<()> {
        let convert = |chunk: &Chunk, out: &mut Vec<V>| {
            memory::extend(out, chunk.entries.iter().map(|entry| V::from_integer(entry.1.into())));
        };
        self.stream(convert, take)
    }

    /// The same for their weights.
    pub fn stream_weights(
        &self,
        weighting: Weighting<f64>,
        take: impl FnMut(&[f64]) -> Result<()> + Send,
    ) -> Result<()> {
        let convert = |chunk: &Chunk, out: &mut Vec<f64>| {
            let mut piece = self.piece::<i64, f64>(chunk);
            piece.weigh(weighting);
            memory::extend(out, piece.data);
        };
        self.stream(convert, take)
    }

    /// Converts the chunks on all threads, so that one can be in `take` while the others go on.
    fn stream<T: Send>(
        &self,
        convert: impl Fn(&Chunk, &mut Vec<T>) + Sync,
        mut take: impl FnMut(&[T]) -> Result<()> + Send,
    ) -> Result<()> {
        const CHUNKS_PER_JOB: usize = 8;
        let jobs: Vec<_> = self.chunks.chunks(CHUNKS_PER_JOB).collect();
        let work = |(): &mut (), job: usize, out: &mut Vec<T>| {
            out.clear();
            for chunk in jobs[job] {
                convert(chunk, out);
            }
            Ok(())
        };
        let mut states = vec![(); threads().min(jobs.len())];
        in_order(jobs.len(), &mut states, work, |out| take(out))
    }

    /// Joins the pieces, with indices of type `I` and counts of type `V`.
    pub fn into_matrix<I: Number, V: Number>(self) -> Matrix<I, V> {
        let (mut indices, mut data, mut indptr) =
            (zeroed(self.stored()), zeroed(self.stored()), vec![I::default()]);
        let (mut free_indices, mut free_data, mut base) = (&mut indices[..], &mut data[..], 0);
        let mut jobs = Vec::new();
        for Chunk { entries, ends, .. } in self.chunks {
            memory::extend(
                &mut indptr,
                ends.into_iter().map(|end| I::from_integer(base + i64::from(end))),
            );
            base += entries.len() as i64;
            let room = free_indices
                .split_off_mut(..entries.len())
                .zip(free_data.split_off_mut(..entries.len()));
            jobs.extend(room.map(|room| (entries, room)));
        }
        // Neighbouring jobs share huge pages, which two threads should not fault in at once.
        let threads = threads().min(jobs.len());
        let run = jobs.len().div_ceil(4 * threads.max(1)).max(1);
        share_out(jobs.chunks_mut(run), &mut vec![(); threads], |(), jobs| {
            for (entries, (indices, data)) in jobs {
                for ((index, value), (column, count)) in
                    indices.iter_mut().zip(data.iter_mut()).zip(std::mem::take(entries))
                {
                    (*index, *value) =
                        (I::from_integer(column.into()), V::from_integer(count.into()));
                }
            }
        });
        Matrix { indptr, indices, data, columns: self.columns }
    }
}
