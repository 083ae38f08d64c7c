//! The spare capacity at the end of the token columns.

use crate::kernel::TokenBatch;
use fearless_simd::dispatch;
use lexloom_core::memory::PrefetchRange;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Uninitialized memory for the same number of tokens in each column.
///
/// It shrinks only from the front, and only as it is written or as a part is split off. So when it
/// and all of its parts are empty, all of the memory has been initialized.
pub struct SpareColumns<'a> {
    tags: &'a mut [MaybeUninit<u32>],
    /// Contiguous tokens need no column of starts.
    starts: Option<&'a mut [MaybeUninit<usize>]>,
    ends: &'a mut [MaybeUninit<usize>],
}

impl<'a> SpareColumns<'a> {
    #[inline]
    pub fn new(
        tags: &'a mut Vec<u32>,
        starts: Option<&'a mut Vec<usize>>,
        ends: &'a mut Vec<usize>,
    ) -> Self {
        let (tags, ends) = (tags.spare_capacity_mut(), ends.spare_capacity_mut());
        let starts = starts.map(Vec::spare_capacity_mut);
        let starts_len = starts.as_ref().map_or(usize::MAX, |starts| starts.len());
        let len = tags.len().min(ends.len()).min(starts_len);
        Self {
            tags: &mut tags[..len],
            starts: starts.map(|starts| &mut starts[..len]),
            ends: &mut ends[..len],
        }
    }

    /// The number of tokens that there is room for.
    #[inline]
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// Splits off the memory for the first `len` tokens, if there is that much.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Option<Self> {
        let tags = self.tags.split_off_mut(..len)?;
        let starts = self.starts.as_mut().and_then(|starts| starts.split_off_mut(..len));
        Some(Self { tags, starts, ends: self.ends.split_off_mut(..len)? })
    }

    /// The memory for the tokens in `range`, as far as there is any.
    pub fn prefetch_ranges(&self, range: Range<usize>) -> [PrefetchRange; 3] {
        let range = range.start.min(self.len())..range.end.min(self.len());
        let starts = self.starts.as_ref().map(|starts| PrefetchRange::new(&starts[range.clone()]));
        [
            PrefetchRange::new(&self.tags[range.clone()]),
            starts.unwrap_or_default(),
            PrefetchRange::new(&self.ends[range]),
        ]
    }

    pub fn write_token(&mut self, tag: u32, start: usize, end: usize) {
        let cells = self.split_off(1).expect("room was made for it");
        cells.tags[0].write(tag);
        if let Some(starts) = cells.starts {
            starts[0].write(start);
        }
        cells.ends[0].write(end);
    }

    #[inline]
    pub fn write_batch(&mut self, batch: &TokenBatch) {
        let cells = self.split_off(batch.len()).expect("room was made for it");
        let base = batch.base;
        dispatch!(batch.level, _simd => {
            assert_eq!(batch.tags.len(), cells.tags.len());
            batch.tags.for_each_with(cells.tags.iter_mut(), #[inline(always)] |tag, cell| {
                cell.write(tag);
            });
            if let Some(starts) = cells.starts {
                write_positions(base, batch.starts, starts);
            }
            write_positions(base, batch.ends, cells.ends);
        });
    }
}

/// Fills all of `cells` with `base` plus each offset.
#[inline(always)]
fn write_positions(base: usize, offsets: &[u16], cells: &mut [MaybeUninit<usize>]) {
    for (&offset, cell) in offsets[..cells.len()].iter().zip(cells) {
        cell.write(base + usize::from(offset));
    }
}
