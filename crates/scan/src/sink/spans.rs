//! Tokens as columns.

use super::spans_writer::{Chunk, Shared, SpansPart};
use super::spare_columns::Room;
use super::{Parts, Sink, Take};
use crate::{Automaton, Run};
use lexloom_core::memory::{Upcoming, check_headroom, reserve};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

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
    const BYTES_PER_TOKEN: usize = size_of::<u32>() + 2 * size_of::<usize>();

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

    /// Where the scan started, and then where each token ends.
    pub fn bounds(&self) -> &[usize] {
        &self.bounds
    }

    /// Where each token ends.
    #[inline]
    pub fn ends(&self) -> &[usize] {
        self.bounds.get(1..).unwrap_or_default()
    }

    /// Changes every offset, in rising order.
    pub fn map_offsets(&mut self, mut new: impl FnMut(usize) -> usize) {
        for token in 0..self.tags.len() {
            self.starts
                .get_mut(token)
                .into_iter()
                .chain([&mut self.bounds[token + 1]])
                .for_each(|at| *at = new(*at));
        }
    }

    #[inline]
    fn reserve(&mut self, tokens: usize) {
        reserve(&mut self.tags, tokens);
        reserve(&mut self.starts, if self.tiles { 0 } else { tokens });
        reserve(&mut self.bounds, tokens);
    }

    #[inline]
    fn room(&mut self) -> Room<'_> {
        Room::new(&mut self.tags, (!self.tiles).then_some(&mut self.starts), &mut self.bounds)
    }

    /// # Safety
    ///
    /// The first `tokens` tokens of [`Self::room`] must have been written.
    #[inline]
    unsafe fn grow(&mut self, tokens: usize) {
        // SAFETY: the room lies in the spare capacity of each column that is in use.
        unsafe {
            self.tags.set_len(self.tags.len() + tokens);
            self.starts.set_len(if self.tiles { 0 } else { self.tags.len() });
            self.bounds.set_len(self.bounds.len() + tokens);
        }
    }
}

impl FromIterator<(u32, usize, usize)> for Spans {
    fn from_iter<I: IntoIterator<Item = (u32, usize, usize)>>(tokens: I) -> Self {
        let mut spans = Self { bounds: vec![0], ..Self::default() };
        tokens.into_iter().for_each(|(tag, start, end)| spans.push(tag, start, end));
        spans
    }
}

impl Sink for Spans {
    type Chunk = Chunk;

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

    fn expect(&mut self, done: usize, left: usize) {
        // Room that is never touched costs nothing, and growing costs a copy.
        let likely = (self.tags.len() as f64 / done as f64 * left as f64) as usize;
        if self.tags.capacity() - self.tags.len() < likely.max(left / 16) {
            // An estimate that is too large to be had must not fail a scan that would fit.
            let tokens = (likely * 3 / 2).max(left / 8).min(left);
            if check_headroom(tokens.saturating_mul(Self::BYTES_PER_TOKEN)).is_ok() {
                self.reserve(tokens);
            }
        }
    }

    fn share(&mut self, automaton: &Automaton, work: impl FnOnce(Parts<Chunk>)) {
        let (tiles, room) = (self.tiles, self.room());
        let (before, unflushed) = (room.len(), AtomicUsize::new(0));
        let shared = Mutex::new(Shared { room, placed: Vec::new() });
        work(&|work| {
            let mut part = SpansPart::new(automaton.tuning.level, tiles, &shared);
            unflushed.fetch_add(1, SeqCst);
            work(&mut part);
            part.flush();
            unflushed.fetch_sub(1, SeqCst);
        });
        assert_eq!(unflushed.into_inner(), 0, "a thread panicked");
        let taken = before - shared.into_inner().expect("no thread panicked").room.len();
        // SAFETY: parts take room only from the front, for a chunk. Each has flushed since, which
        // fills the room of every chunk that no other part has undertaken to write.
        unsafe { self.grow(taken) };
    }
}

impl Take for Spans {
    #[inline]
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.reserve(1);
        self.tags.push(tag);
        self.starts.extend((!self.tiles).then_some(start));
        self.bounds.push(end);
    }

    fn extend(&mut self, run: &Run) {
        self.reserve(run.ends.len());
        self.room().write_run(run);
        // SAFETY: just written.
        unsafe { self.grow(run.ends.len()) };
    }

    fn upcoming(&mut self, tokens: usize) -> [Upcoming; 3] {
        self.room().upcoming(0..tokens)
    }
}
