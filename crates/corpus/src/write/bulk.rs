//! Writing a large file at little cost to the threads that compute it.
//!
//! Copying into the page cache takes about as long as counting or tokenizing the text did. So full
//! blocks go to a thread of their own, which on Linux has the disk read them where they lie.

use super::Checksum;
use bytemuck::{NoUninit, bytes_of, cast_slice};
use crc32fast::Hasher;
use lexloom_core::files::{self, Draft};
use lexloom_core::{Error, Result};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// Large enough for huge pages, which the disk takes in fewer requests.
const BLOCK: usize = 4 << 20;
/// The blocks that go round between the two threads.
const BLOCKS: usize = 3;
/// Direct writes must start at a multiple of the disk's sector size, in memory too.
const ALIGNMENT: usize = 4096;

/// A file that is complete, but not yet in its place.
pub struct Written {
    draft: Draft,
    checksum: Checksum,
}

/// Puts the files of one output in place, as [`files::commit`] does, and gives their sums.
pub fn commit(files: Vec<Written>, obsolete: &[PathBuf]) -> Result<Vec<Checksum>> {
    let (drafts, checksums) = files.into_iter().map(|file| (file.draft, file.checksum)).unzip();
    files::commit(drafts, obsolete)?;
    Ok(checksums)
}

/// Writes a draft from start to end, and takes its sum on the way.
pub struct BulkWriter {
    path: PathBuf,
    block: Block,
    /// The sink stays here until the first block is full, so a small file needs no thread.
    sink: Option<Sink>,
    thread: Option<SinkThread>,
}

impl BulkWriter {
    /// Starts a file with room for a header, which [`Self::finish`] fills in.
    pub fn create(path: &Path, header_len: usize) -> Result<Self> {
        let draft = Draft::create(path)?;
        let sink = Sink { draft, header_len, len: 0, body_sum: Hasher::new(), is_direct: false };
        let mut block = Block::new();
        block.fill(&vec![0; header_len]);
        Ok(Self { path: path.into(), block, sink: Some(sink), thread: None })
    }

    /// A whole file, with what `write` writes.
    pub fn with(path: &Path, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Written> {
        let mut out = Self::create(path, 0)?;
        write(&mut out).map_err(|error| out.blame(error))?;
        out.finish(&[])
    }

    /// Appends numbers as they lie in memory.
    pub fn extend<T: NoUninit>(&mut self, numbers: &[T]) -> Result<()> {
        self.write_all(cast_slice(numbers)).map_err(|error| self.blame(error))
    }

    /// Appends the number that `convert` makes of each item.
    pub fn extend_with<T: Copy, U: NoUninit>(
        &mut self,
        mut items: &[T],
        convert: impl Fn(T) -> U,
    ) -> Result<()> {
        loop {
            let filled = self.block.fill_with(items, &convert);
            let Some((&next, rest)) = items[filled..].split_first() else { return Ok(()) };
            // This one starts the next block, or lies across the two.
            self.extend(&[convert(next)])?;
            items = rest;
        }
    }

    /// Writes the rest, and the header that room was left for.
    pub fn finish(mut self, header: &[u8]) -> Result<Written> {
        let sink = self.take_sink().map_err(|error| self.blame(error))?;
        sink.finish(self.block.bytes(), header).map_err(|error| self.blame(error))
    }

    /// Says that `error` is about this file, unless it already names one.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.path.display())
    }

    fn pass_block(&mut self) -> io::Result<()> {
        if let Some(sink) = self.sink.take() {
            self.thread = Some(SinkThread::start(sink)?);
        }
        let Some(thread) = &self.thread else {
            // The failure has been reported, and `finish` will fail too. An archive still writes its
            // index when it is dropped, and would print a second error.
            self.block.len = 0;
            return Ok(());
        };
        if let Ok(empty) = thread.spent.recv()
            && thread.full.send(std::mem::replace(&mut self.block, empty)).is_ok()
        {
            return Ok(());
        }
        // The thread ends early only with an error.
        self.take_sink().map(drop)
    }

    /// Waits until all full blocks are written.
    fn take_sink(&mut self) -> io::Result<Sink> {
        if let Some(SinkThread { full, handle, .. }) = self.thread.take() {
            drop(full);
            return handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.sink.take().ok_or_else(|| io::Error::other("an earlier write failed"))
    }
}

impl Write for BulkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len == BLOCK {
            self.pass_block()?;
        }
        Ok(self.block.fill(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for BulkWriter {
    fn drop(&mut self) {
        // The draft must be gone before the process can end.
        _ = self.take_sink();
    }
}

struct Block {
    memory: Vec<u8>,
    start: usize,
    len: usize,
}

impl Block {
    fn new() -> Self {
        let memory: Vec<u8> = lexloom_core::memory::zeroed(BLOCK + ALIGNMENT);
        let start = memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Self { memory, start, len: 0 }
    }

    /// Appends as many of `bytes` as fit, and says how many.
    fn fill(&mut self, bytes: &[u8]) -> usize {
        let len = bytes.len().min(BLOCK - self.len);
        self.memory[self.start + self.len..][..len].copy_from_slice(&bytes[..len]);
        self.len += len;
        len
    }

    /// Appends the numbers that `convert` makes of as many `items` as fit, and says how many.
    fn fill_with<T: Copy, U: NoUninit>(&mut self, items: &[T], convert: impl Fn(T) -> U) -> usize {
        let count = items.len().min((BLOCK - self.len) / size_of::<U>());
        let room = &mut self.memory[self.start + self.len..][..count * size_of::<U>()];
        for (place, &item) in room.chunks_exact_mut(size_of::<U>()).zip(items) {
            place.copy_from_slice(bytes_of(&convert(item)));
        }
        self.len += room.len();
        count
    }

    fn bytes(&self) -> &[u8] {
        &self.memory[self.start..][..self.len]
    }
}

struct SinkThread {
    full: Sender<Block>,
    spent: Receiver<Block>,
    handle: JoinHandle<io::Result<Sink>>,
}

impl SinkThread {
    fn start(mut sink: Sink) -> io::Result<Self> {
        let (full, to_write) = channel::<Block>();
        let (written, spent) = channel();
        for _ in 1..BLOCKS {
            _ = written.send(Block::new());
        }
        let handle = std::thread::Builder::new().spawn(move || {
            // A file system that lacks direct writes gets ordinary ones.
            _ = sink.set_direct(true);
            for mut block in to_write {
                sink.write(block.bytes())?;
                block.len = 0;
                _ = written.send(block);
            }
            Ok(sink)
        })?;
        Ok(Self { full, spent, handle })
    }
}

struct Sink {
    draft: Draft,
    header_len: usize,
    len: u64,
    body_sum: Hasher,
    is_direct: bool,
}

impl Sink {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let header_len = if self.len == 0 { self.header_len } else { 0 };
        self.body_sum.update(&bytes[header_len..]);
        self.len += bytes.len() as u64;
        if self.is_direct {
            // After a short write or an error, ordinary writes finish the job or name the cause.
            bytes = &bytes[self.draft.file().write(bytes).unwrap_or(0)..];
            if !bytes.is_empty() {
                self.set_direct(false)?;
            }
        }
        self.draft.write_all(bytes)
    }

    fn finish(mut self, rest: &[u8], header: &[u8]) -> io::Result<Written> {
        assert_eq!(header.len(), self.header_len, "the header must fill its room");
        if self.is_direct {
            self.set_direct(false)?;
        }
        self.write(rest)?;
        self.draft.file().rewind()?;
        self.draft.write_all(header)?;
        let mut sum = Hasher::new();
        sum.update(header);
        sum.combine(&self.body_sum);
        Ok(Written { checksum: Checksum::new(self.draft.path(), self.len, sum), draft: self.draft })
    }

    #[cfg(target_os = "linux")]
    fn set_direct(&mut self, is_direct: bool) -> io::Result<()> {
        use rustix::fs::{OFlags, fcntl_setfl};
        fcntl_setfl(self.draft.file(), if is_direct { OFlags::DIRECT } else { OFlags::empty() })?;
        self.is_direct = is_direct;
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn set_direct(&mut self, _is_direct: bool) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converted_numbers_may_lie_across_blocks() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let items: Vec<u32> = (0..BLOCK as u32 / 4 + 5).collect();
        let numbers: Vec<i64> = items.iter().map(|&item| item.into()).collect();
        for header in [&b""[..], b"odd"] {
            let mut out = BulkWriter::create(&path, header.len()).unwrap();
            out.extend_with(&items, i64::from).unwrap();
            commit(vec![out.finish(header).unwrap()], &[]).unwrap();
            assert!(std::fs::read(&path).unwrap() == [header, cast_slice(&numbers)].concat());
        }
    }

    #[test]
    fn files_that_end_around_a_block_are_whole_and_summed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        for header in [&b""[..], b"header"] {
            for len in [6, BLOCK - 1, BLOCK, BLOCK + 1, (BLOCKS + 2) * BLOCK + 77] {
                let body: Vec<u8> = (header.len()..len).map(|at| (at % 251) as u8).collect();
                let mut out = BulkWriter::create(&path, header.len()).unwrap();
                for piece in body.chunks(300_001) {
                    out.extend(piece).unwrap();
                }
                let sums = commit(vec![out.finish(header).unwrap()], &[]).unwrap();
                let expected = [header, &body].concat();
                assert!(std::fs::read(&path).unwrap() == expected);
                assert_eq!(
                    (sums[0].bytes, sums[0].crc32),
                    (len as u64, crc32fast::hash(&expected))
                );
            }
        }
    }
}
