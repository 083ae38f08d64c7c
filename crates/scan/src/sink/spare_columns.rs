//! Memory at the end of the token columns that is not yet written.

use crate::Run;
use fearless_simd::dispatch;
use lexloom_core::memory::Upcoming;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Room for the same number of tokens in each column. It shrinks from the front only as it is
/// written, or as a part of it is split off.
pub struct Room<'a> {
    tags: &'a mut [MaybeUninit<u32>],
    /// Nothing where the tokens tile the text.
    starts: Option<&'a mut [MaybeUninit<usize>]>,
    ends: &'a mut [MaybeUninit<usize>],
}

impl<'a> Room<'a> {
    #[inline]
    pub fn new(
        tags: &'a mut Vec<u32>,
        starts: Option<&'a mut Vec<usize>>,
        ends: &'a mut Vec<usize>,
    ) -> Self {
        let (tags, ends) = (tags.spare_capacity_mut(), ends.spare_capacity_mut());
        let starts = starts.map(Vec::spare_capacity_mut);
        let len = tags
            .len()
            .min(ends.len())
            .min(starts.as_ref().map_or(usize::MAX, |starts| starts.len()));
        Self {
            tags: &mut tags[..len],
            starts: starts.map(|starts| &mut starts[..len]),
            ends: &mut ends[..len],
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// Takes the room for the first `len` tokens, if there is that much.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Option<Self> {
        let tags = self.tags.split_off_mut(..len)?;
        let starts = self.starts.as_mut().and_then(|starts| starts.split_off_mut(..len));
        Some(Self { tags, starts, ends: self.ends.split_off_mut(..len)? })
    }

    /// The memory of the tokens in `range`, as far as there is room for them.
    pub fn upcoming(&self, range: Range<usize>) -> [Upcoming; 3] {
        let range = range.start.min(self.len())..range.end.min(self.len());
        let starts = self.starts.as_ref().map(|starts| Upcoming::new(&starts[range.clone()]));
        [
            Upcoming::new(&self.tags[range.clone()]),
            starts.unwrap_or_default(),
            Upcoming::new(&self.ends[range]),
        ]
    }

    pub fn write_token(&mut self, tag: u32, start: usize, end: usize) {
        let cells = self.split_off(1).expect("room was made for it");
        cells.tags[0].write(tag);
        cells.starts.into_iter().for_each(|starts| _ = starts[0].write(start));
        cells.ends[0].write(end);
    }

    #[inline]
    pub fn write_run(&mut self, run: &Run) {
        let cells = self.split_off(run.ends.len()).expect("room was made for it");
        let base = run.base;
        let place = move |offset: u16| base + usize::from(offset);
        dispatch!(run.level, _simd => {
            assert_eq!(run.tags.len(), cells.tags.len());
            run.tags.zip(cells.tags.iter_mut(), #[inline(always)] |tag, cell| _ = cell.write(tag));
            if let Some(starts) = cells.starts {
                convert(run.starts, starts, place);
            }
            convert(run.ends, cells.ends, place);
        });
    }
}

#[inline(always)]
fn convert<T: Copy, U>(items: &[T], cells: &mut [MaybeUninit<U>], change: impl Fn(T) -> U) {
    for (&item, cell) in items[..cells.len()].iter().zip(cells) {
        cell.write(change(item));
    }
}
