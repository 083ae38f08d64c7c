//! One thread's part in filling a [`Spans`](super::Spans).
//!
//! A chunk's place in the columns is known only when all chunks before it are done, so its tokens
//! are first kept in the kernel's compact form. Once the chunk has been *placed*, the thread that
//! scanned it, whose cache still holds the tokens, widens them into the columns. It does that a piece
//! at a time between the blocks of its next chunk, so that each walk can prefetch the destination.

use super::ChunkWriter;
use super::spare_columns::SpareColumns;
use crate::kernel::{Tags, TokenBatch, TokenSink};
use fearless_simd::Level;
use lexloom_core::memory::PrefetchRange;
use lexloom_core::pool::{Pool, Pooled};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

/// Lists of empty chunks, of which each writer borrows one. The buffers are reused because the page
/// faults of fresh ones cost as much as the scan.
static FREE_CHUNKS: LazyLock<Pool<Vec<Chunk>>> = LazyLock::new(Pool::default);
/// The most chunks in one of those lists.
const MAX_FREE_CHUNKS: usize = 4;
/// The most placed chunks that a writer leaves unwritten when it starts another.
const MAX_UNWRITTEN: usize = 2;

/// What one call of a [`TokenSink`] method added to a chunk.
enum Piece {
    Token {
        tag: u32,
        start: usize,
        end: usize,
    },
    Batch {
        level: Level,
        base: usize,
        /// The indices of its tokens in the chunk's `starts` and `ends`.
        tokens: Range<usize>,
        tags: StoredTags,
    },
}

/// Like [`Tags`], with the index at which they start in the chunk's `codes` or `tags`.
enum StoredTags {
    Coded(usize, Option<Arc<[u32; 256]>>),
    Plain(usize),
}

/// The tokens of one chunk of the text.
#[derive(Default)]
pub struct Chunk {
    /// The id of the writer that collected them.
    writer: usize,
    len: usize,
    /// The pieces that have not been written to the columns.
    pieces: VecDeque<Piece>,
    codes: Vec<u8>,
    tags: Vec<u32>,
    /// This stays empty if the tokens are contiguous.
    starts: Vec<u16>,
    ends: Vec<u16>,
}

impl Chunk {
    /// The number of tokens.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    fn clear(&mut self) {
        self.len = 0;
        self.pieces.clear();
        self.codes.clear();
        self.tags.clear();
        self.starts.clear();
        self.ends.clear();
    }

    /// Writes the next piece to the front of `destination`, unless it has more than `max_tokens`
    /// tokens. Returns their number.
    fn write_piece(&mut self, destination: &mut SpareColumns, max_tokens: usize) -> Option<usize> {
        let fits = |piece: &mut Piece| match piece {
            Piece::Token { .. } => max_tokens > 0,
            Piece::Batch { tokens, .. } => tokens.len() <= max_tokens,
        };
        match self.pieces.pop_front_if(fits)? {
            Piece::Token { tag, start, end } => {
                destination.write_token(tag, start, end);
                Some(1)
            }
            Piece::Batch { level, base, tokens, tags } => {
                let len = tokens.len();
                let tags = match &tags {
                    StoredTags::Coded(first, tags_by_code) => {
                        Tags::Coded(&self.codes[*first..][..len], tags_by_code.as_ref())
                    }
                    StoredTags::Plain(first) => Tags::Plain(&self.tags[*first..][..len]),
                };
                let starts = self.starts.get(tokens.clone()).unwrap_or_default();
                let ends = &self.ends[tokens];
                destination.write_batch(&TokenBatch { level, base, tags, starts, ends });
                Some(len)
            }
        }
    }
}

/// A chunk, with the memory for those of its tokens that have not been written.
struct PlacedChunk<'c> {
    chunk: Chunk,
    destination: SpareColumns<'c>,
}

/// The placed chunks that their writers have not collected yet.
#[derive(Default)]
pub struct Placements<'c>(Mutex<Vec<PlacedChunk<'c>>>);

impl<'c> Placements<'c> {
    pub fn add(&self, chunk: Chunk, destination: SpareColumns<'c>) {
        self.lock().push(PlacedChunk { chunk, destination });
    }

    fn lock(&self) -> MutexGuard<'_, Vec<PlacedChunk<'c>>> {
        self.0.lock().expect("nothing panics while holding it")
    }
}

/// The alignment keeps the writers of two threads off the same pair of cache lines.
#[repr(align(128))]
pub struct SpansWriter<'a, 'c> {
    id: usize,
    is_contiguous: bool,
    placements: &'a Placements<'c>,
    free_chunks: Pooled<'static, Vec<Chunk>>,
    /// The chunk that is being scanned.
    current: Chunk,
    unwritten: VecDeque<PlacedChunk<'c>>,
    /// For how many tokens the destination of the first unwritten chunk has been prefetched.
    prefetched: usize,
    /// The number of tokens in all chunks that this writer has finished writing.
    written: usize,
}

impl<'a, 'c> SpansWriter<'a, 'c> {
    pub fn new(id: usize, is_contiguous: bool, placements: &'a Placements<'c>) -> Self {
        let mut free_chunks = FREE_CHUNKS.get();
        Self {
            id,
            is_contiguous,
            placements,
            current: free_chunks.pop().unwrap_or_default(),
            free_chunks,
            unwritten: VecDeque::new(),
            prefetched: 0,
            written: 0,
        }
    }

    /// Writes all placed chunks, and returns the number of tokens that this writer has written.
    pub fn close(mut self) -> usize {
        self.flush();
        let current = std::mem::take(&mut self.current);
        self.recycle(current);
        self.written
    }

    fn recycle(&mut self, mut chunk: Chunk) {
        if self.free_chunks.len() < MAX_FREE_CHUNKS {
            chunk.clear();
            self.free_chunks.push(chunk);
        }
    }

    /// Takes back those of this writer's chunks that have been placed.
    fn collect_placed(&mut self) {
        let is_mine = |placed: &mut PlacedChunk| placed.chunk.writer == self.id;
        self.unwritten.extend(self.placements.lock().extract_if(.., is_mine));
    }

    /// Writes up to `max_tokens` tokens of the first unwritten chunk.
    fn write(&mut self, mut max_tokens: usize) {
        let Some(PlacedChunk { chunk, destination }) = self.unwritten.front_mut() else { return };
        while let Some(len) = chunk.write_piece(destination, max_tokens) {
            max_tokens -= len;
        }
        self.prefetched = max_tokens;
        if let Some(done) = self.unwritten.pop_front_if(|placed| placed.chunk.pieces.is_empty()) {
            assert_eq!(done.destination.len(), 0, "a chunk fills its destination");
            self.written += done.chunk.len;
            self.prefetched = 0;
            self.recycle(done.chunk);
        }
    }
}

impl TokenSink for SpansWriter<'_, '_> {
    fn push(&mut self, tag: u32, start: usize, end: usize) {
        self.current.pieces.push_back(Piece::Token { tag, start, end });
        self.current.len += 1;
    }

    fn extend(&mut self, batch: &TokenBatch) {
        let chunk = &mut self.current;
        let tags = match batch.tags {
            Tags::Coded(codes, tags_by_code) => {
                chunk.codes.extend_from_slice(codes);
                StoredTags::Coded(chunk.codes.len() - codes.len(), tags_by_code.cloned())
            }
            Tags::Plain(tags) => {
                chunk.tags.extend_from_slice(tags);
                StoredTags::Plain(chunk.tags.len() - tags.len())
            }
        };
        let tokens = chunk.ends.len()..chunk.ends.len() + batch.len();
        chunk.pieces.push_back(Piece::Batch { level: batch.level, base: batch.base, tokens, tags });
        if !self.is_contiguous {
            chunk.starts.extend_from_slice(batch.starts);
        }
        chunk.ends.extend_from_slice(batch.ends);
        chunk.len += batch.len();
    }

    /// Writes the tokens whose memory the last walk prefetched, and returns the memory for the next.
    fn before_block(&mut self, tokens: usize) -> [PrefetchRange; 3] {
        self.write(self.prefetched);
        if self.unwritten.is_empty() {
            self.collect_placed();
        }
        let Some(placed) = self.unwritten.front() else { return Default::default() };
        // Writing goes a little faster than new tokens arrive, so that no backlog builds up.
        let first = self.prefetched;
        self.prefetched += (tokens + tokens / 16 + 64) * self.unwritten.len();
        placed.destination.prefetch_ranges(first..self.prefetched)
    }
}

impl ChunkWriter<Chunk> for SpansWriter<'_, '_> {
    fn discard(&mut self) {
        self.current.clear();
    }

    fn take_chunk(&mut self) -> Chunk {
        self.collect_placed();
        while self.unwritten.len() > MAX_UNWRITTEN {
            self.write(usize::MAX);
        }
        self.current.writer = self.id;
        std::mem::replace(&mut self.current, self.free_chunks.pop().unwrap_or_default())
    }

    /// Writes the placed chunks of all writers, since the others may have finished already.
    fn flush(&mut self) {
        self.unwritten.extend(self.placements.lock().drain(..));
        while !self.unwritten.is_empty() {
            self.write(usize::MAX);
        }
    }
}
