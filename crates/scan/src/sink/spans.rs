//! Tokens as columns.

use super::{Append, Sink};
use crate::{Automaton, Run};
use fearless_simd::dispatch;
use lexloom_core::memory::reserve;
use std::mem::MaybeUninit;
use std::sync::Mutex;

/// The tag, start and end of each token.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    tags: Vec<u32>,
    /// Empty when the tokens tile the text: each then starts where the last ended.
    starts: Vec<usize>,
    /// The start of the scan, then the ends.
    bounds: Vec<usize>,
    tiles: bool,
}

impl Spans {
    /// The tag of each token.
    #[inline]
    pub fn tags(&self) -> &[u32] {
        &self.tags
    }

    /// Where each token starts.
    #[inline]
    pub fn starts(&self) -> &[usize] {
        if self.tiles { &self.bounds[..self.tags.len()] } else { &self.starts }
    }

    /// Where each token ends.
    #[inline]
    pub fn ends(&self) -> &[usize] {
        self.bounds.get(1..).unwrap_or_default()
    }

    #[inline]
    fn reserve(&mut self, tokens: usize) {
        reserve(&mut self.tags, tokens);
        reserve(&mut self.starts, if self.tiles { 0 } else { tokens });
        reserve(&mut self.bounds, tokens);
    }
}

impl Sink for Spans {
    #[inline]
    fn begin(&mut self, automaton: &Automaton, start: usize) {
        self.tags.clear();
        self.starts.clear();
        self.bounds.clear();
        // Room for a short text's tokens, so that this first number does not cost an allocation.
        self.bounds.reserve(64);
        self.bounds.push(start);
        self.tiles = !automaton.skips;
    }

    #[inline]
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.tags.push(tag);
        if !self.tiles {
            self.starts.push(start);
        }
        self.bounds.push(end);
    }

    fn extend(&mut self, run: &Run) {
        self.reserve(run.codes.len());
        let base = run.base;
        let place = move |&offset: &u16| base + usize::from(offset);
        dispatch!(run.level, _simd => {
            match run.tags {
                None => fill(&mut self.tags, run.codes, |&code| Run::plain_tag(code)),
                Some(tags) => fill(&mut self.tags, run.codes, |&code| tags[usize::from(code)]),
            }
            if !self.tiles {
                fill(&mut self.starts, run.starts, place);
            }
            fill(&mut self.bounds, run.ends, place);
        });
    }

    fn expect(&mut self, done: usize, left: usize) {
        // Room that is never touched costs nothing, and growing costs a copy.
        let likely = (self.tags.len() as f64 / done as f64 * left as f64) as usize;
        if self.tags.capacity() - self.tags.len() < likely.max(left / 16) {
            self.reserve((likely * 3 / 2).max(left / 8).min(left));
        }
    }

    fn blank(&self) -> Self {
        Self { tiles: self.tiles, ..Self::default() }
    }

    fn gather(&mut self, work: impl FnOnce(Append<Self>)) {
        let (tags, starts, ends) = (
            self.tags.spare_capacity_mut(),
            self.starts.spare_capacity_mut(),
            self.bounds.spare_capacity_mut(),
        );
        let before = (tags.len(), starts.len(), ends.len());
        let room = Mutex::new((tags, starts, ends));
        work(&|part, claimed| {
            let mut room = room.lock().expect("claiming does not panic");
            let fits = part.tags.len() <= room.0.len().min(room.2.len())
                && part.starts.len() <= room.1.len();
            if !fits {
                return claimed(false);
            }
            let tags = claim(&mut room.0, &part.tags);
            let starts = claim(&mut room.1, &part.starts);
            let ends = claim(&mut room.2, part.ends());
            drop(room);
            claimed(true);
            tags();
            starts();
            ends();
        });
        let (tags, starts, ends) = room.into_inner().expect("a panic has already been passed on");
        let used = (before.0 - tags.len(), before.1 - starts.len(), before.2 - ends.len());
        // SAFETY: room was only taken from the front of the spare capacity, by `claim`, and each
        // claim was filled before its call returned. A panic in between would not have come here.
        unsafe {
            self.tags.set_len(self.tags.len() + used.0);
            self.starts.set_len(self.starts.len() + used.1);
            self.bounds.set_len(self.bounds.len() + used.2);
        }
    }
}

/// [`Vec::extend`] for a column with room, but sure to be compiled for the caller's instructions.
#[inline(always)]
fn fill<T, U>(column: &mut Vec<U>, items: &[T], convert: impl Fn(&T) -> U) {
    for (cell, item) in column.spare_capacity_mut()[..items.len()].iter_mut().zip(items) {
        cell.write(convert(item));
    }
    // SAFETY: the loop wrote the first `items.len()` spare cells.
    unsafe { column.set_len(column.len() + items.len()) };
}

/// Takes the front of `room` for `items`, and gives the work of copying them there.
fn claim<'a, 'b, T: Copy>(
    room: &mut &'a mut [MaybeUninit<T>],
    items: &'b [T],
) -> impl FnOnce() + use<'a, 'b, T> {
    let cells = room.split_off_mut(..items.len()).expect("the caller checked the room");
    move || _ = cells.write_copy_of_slice(items)
}
