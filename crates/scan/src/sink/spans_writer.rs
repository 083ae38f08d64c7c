//! One thread's share of some [`Spans`](super::Spans).
//!
//! A chunk's place in the columns is known only when all before it are done, so its tokens are
//! first kept as the kernel gives them. The same thread, whose cache holds them, writes them out a
//! piece at a time during its next chunk, so that its walks can fetch the memory.

use super::spare_columns::Room;
use super::{Part, Take};
use crate::Run;
use crate::kernel::Tags;
use fearless_simd::Level;
use lexloom_core::memory::Upcoming;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, ThreadId};

enum Piece {
    Token { tag: u32, start: usize, end: usize },
    Run { base: usize, range: Range<usize>, tags: KeptTags },
}

/// As [`Tags`], with the place where they start in the chunk's codes or tags.
enum KeptTags {
    Coded(usize, Option<Arc<[u32; 256]>>),
    Spelt(usize),
}

/// The tokens of a chunk.
pub struct Chunk {
    owner: ThreadId,
    len: usize,
    pieces: VecDeque<Piece>,
    codes: Vec<u8>,
    tags: Vec<u32>,
    starts: Vec<u16>,
    ends: Vec<u16>,
}

thread_local! {
    /// Buffers serve again, since fresh pages cost as much as scanning.
    static IDLE: RefCell<Vec<Chunk>> = const { RefCell::new(Vec::new()) };
}

impl Chunk {
    const MOST_IDLE: usize = 4;

    fn new() -> Self {
        IDLE.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
            let (pieces, codes, tags, starts, ends) = Default::default();
            Self { owner: thread::current().id(), len: 0, pieces, codes, tags, starts, ends }
        })
    }

    fn clear(&mut self) {
        self.len = 0;
        self.pieces.clear();
        self.codes.clear();
        self.tags.clear();
        self.starts.clear();
        self.ends.clear();
    }

    fn retire(mut self) {
        self.clear();
        self.owner = thread::current().id();
        IDLE.with_borrow_mut(|idle| idle.extend((idle.len() < Self::MOST_IDLE).then_some(self)));
    }

    /// Writes the next piece to the front of `room` if it has at most `most` tokens, and counts them.
    fn write_piece(&mut self, level: Level, room: &mut Room, most: usize) -> Option<usize> {
        let fits = |piece: &mut Piece| match piece {
            Piece::Token { .. } => most > 0,
            Piece::Run { range, .. } => range.len() <= most,
        };
        match self.pieces.pop_front_if(fits)? {
            Piece::Token { tag, start, end } => {
                room.write_token(tag, start, end);
                Some(1)
            }
            Piece::Run { base, range, tags } => {
                let tags = match &tags {
                    KeptTags::Coded(from, table) => {
                        Tags::Coded(&self.codes[*from..][..range.len()], table.as_ref())
                    }
                    KeptTags::Spelt(from) => Tags::Spelt(&self.tags[*from..][..range.len()]),
                };
                let (starts, ends) =
                    (self.starts.get(range.clone()).unwrap_or_default(), &self.ends[range]);
                room.write_run(&Run { level, base, tags, starts, ends });
                Some(ends.len())
            }
        }
    }
}

/// What the parts of one sink share.
pub struct Shared<'r> {
    pub room: Room<'r>,
    /// Chunks that have their room, and wait for their owners.
    pub placed: Vec<(Chunk, Room<'r>)>,
}

pub struct SpansPart<'a, 'r> {
    level: Level,
    tiles: bool,
    shared: &'a Mutex<Shared<'r>>,
    current: Chunk,
    /// Chunks with the room for those of their tokens that are not yet written.
    unwritten: VecDeque<(Chunk, Room<'r>)>,
    /// How many tokens of the first room have been fetched.
    fetched: usize,
}

impl<'a, 'r> SpansPart<'a, 'r> {
    pub fn new(level: Level, tiles: bool, shared: &'a Mutex<Shared<'r>>) -> Self {
        Self { level, tiles, shared, current: Chunk::new(), unwritten: VecDeque::new(), fetched: 0 }
    }

    /// Writes every chunk that has its room, since its owner may have left.
    pub fn flush(mut self) {
        self.unwritten.extend(self.shared().placed.drain(..));
        while !self.unwritten.is_empty() {
            self.write(usize::MAX);
        }
        self.current.retire();
    }

    fn shared(&self) -> MutexGuard<'a, Shared<'r>> {
        self.shared.lock().expect("nothing panics while holding it")
    }

    /// Takes back this thread's chunks that have been given their room.
    fn collect_own(&mut self) {
        let is_own = |(chunk, _): &mut (Chunk, Room)| chunk.owner == self.current.owner;
        self.unwritten.extend(self.shared().placed.extract_if(.., is_own));
    }

    /// Writes up to `most` tokens of the first unwritten chunk.
    fn write(&mut self, mut most: usize) {
        let Some((chunk, room)) = self.unwritten.front_mut() else { return };
        while let Some(len) = chunk.write_piece(self.level, room, most) {
            most -= len;
        }
        self.fetched = most;
        if let Some((chunk, room)) =
            self.unwritten.pop_front_if(|(chunk, _)| chunk.pieces.is_empty())
        {
            assert_eq!(room.len(), 0, "a chunk fills its room");
            chunk.retire();
            self.fetched = 0;
        }
    }
}

impl Take for SpansPart<'_, '_> {
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.current.pieces.push_back(Piece::Token { tag, start, end });
        self.current.len += 1;
    }

    fn extend(&mut self, run: &Run) {
        let Chunk { len, pieces, codes, tags, starts, ends, .. } = &mut self.current;
        let range = ends.len()..ends.len() + run.ends.len();
        *len += range.len();
        let tags = match run.tags {
            Tags::Coded(new, table) => {
                codes.extend_from_slice(new);
                KeptTags::Coded(codes.len() - new.len(), table.cloned())
            }
            Tags::Spelt(new) => {
                tags.extend_from_slice(new);
                KeptTags::Spelt(tags.len() - new.len())
            }
        };
        pieces.push_back(Piece::Run { base: run.base, range, tags });
        starts.extend_from_slice(if self.tiles { &[] } else { run.starts });
        ends.extend_from_slice(run.ends);
    }

    fn upcoming(&mut self, tokens: usize) -> [Upcoming; 3] {
        self.write(self.fetched);
        if self.unwritten.is_empty() {
            self.collect_own();
        }
        let Some((_, room)) = self.unwritten.front() else { return Default::default() };
        // A little faster than new tokens come, so that no backlog grows.
        let from = self.fetched;
        self.fetched += (tokens + tokens / 16 + 64) * self.unwritten.len();
        room.upcoming(from..self.fetched)
    }
}

impl Part<Chunk> for SpansPart<'_, '_> {
    fn restart(&mut self) {
        self.current.clear();
    }

    fn finish(&mut self) -> Chunk {
        self.collect_own();
        while self.unwritten.len() > 2 {
            self.write(usize::MAX);
        }
        std::mem::replace(&mut self.current, Chunk::new())
    }

    fn append(&mut self, chunk: Chunk) -> bool {
        let mut shared = self.shared();
        shared.room.split_off(chunk.len).map(|room| shared.placed.push((chunk, room))).is_some()
    }
}
