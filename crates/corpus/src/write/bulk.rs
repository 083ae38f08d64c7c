//! Writing a large file at little cost to the threads that compute it.
//!
//! Copying into the page cache takes about as long as counting or tokenizing the text did. So full
//! blocks go to a thread of their own. On Linux it writes them with direct I/O, which needs no copy.

use super::Checksum;
use bytemuck::{NoUninit, bytes_of, cast_slice};
use crc32fast::Hasher;
use lexloom_core::files::{self, Draft};
use lexloom_core::{Error, Result};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// The size of a block. It is large enough for huge pages, which reach the disk in fewer requests.
const BLOCK: usize = 4 << 20;
/// The number of blocks that circulate between the two threads.
const BLOCKS: usize = 3;
/// Direct writes must start at a multiple of the disk's sector size, in memory too.
const ALIGNMENT: usize = 4096;

/// A file that is complete, but still has a temporary name. Dropping it removes the file.
///
/// ```
/// use lexloom_corpus::write::{IdFormat, IdType, IdWriter, commit};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("ids.npy");
/// let mut writer = IdWriter::create(&path, IdFormat::Npy, IdType::Uint16)?;
/// writer.extend(&[7, 8, 9], &[0, 2, 3])?;
/// let files = writer.finish()?;
/// assert!(!path.exists());
/// commit(files, &[])?;
/// assert!(path.exists());
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub struct Written {
    draft: Draft,
    checksum: Checksum,
}

impl std::fmt::Debug for Written {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Written").field("checksum", &self.checksum).finish_non_exhaustive()
    }
}

/// Puts the files of one output in place, and returns their checksums.
///
/// The main file must come first. It is the last to appear, so whoever finds it finds the others
/// too. The `obsolete` files of an earlier output are removed in the same step.
pub fn commit(files: Vec<Written>, obsolete: &[PathBuf]) -> Result<Vec<Checksum>> {
    let (drafts, checksums) = files.into_iter().map(|file| (file.draft, file.checksum)).unzip();
    files::commit(drafts, obsolete)?;
    Ok(checksums)
}

/// Writes a draft from start to end, and computes its checksum on the way.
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
        let sink = Sink { draft, header_len, len: 0, body_crc: Hasher::new(), is_direct: false };
        let mut block = Block::new();
        block.fill(&vec![0; header_len]);
        Ok(Self { path: path.into(), block, sink: Some(sink), thread: None })
    }

    /// Writes a whole file, whose contents `write` supplies.
    pub fn with(path: &Path, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Written> {
        let mut out = Self::create(path, 0)?;
        write(&mut out).map_err(|error| out.blame(error))?;
        out.finish(&[])
    }

    /// Appends numbers in native byte order.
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
            // This number starts the next block, or straddles the two.
            self.extend(&[convert(next)])?;
            items = rest;
        }
    }

    /// Writes the rest, and the header that room was left for.
    pub fn finish(mut self, header: &[u8]) -> Result<Written> {
        let sink = self.take_sink().map_err(|error| self.blame(error))?;
        sink.finish(self.block.bytes(), header).map_err(|error| self.blame(error))
    }

    /// Names this file in `error`, unless the error already names one.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.path.display())
    }

    fn pass_block(&mut self) -> io::Result<()> {
        if let Some(sink) = self.sink.take() {
            self.thread = Some(SinkThread::start(sink)?);
        }
        let Some(thread) = &self.thread else {
            // An earlier write has failed, and `finish` will fail too. The block is discarded without
            // an error, because a ZIP writer writes its index when dropped, and would print it.
            self.block.len = 0;
            return Ok(());
        };
        if let Ok(empty) = thread.recycled.recv()
            && thread.full.send(std::mem::replace(&mut self.block, empty)).is_ok()
        {
            return Ok(());
        }
        // The thread ends early only with an error.
        self.take_sink()?;
        Ok(())
    }

    /// Waits until all full blocks are written, and takes the sink back from its thread.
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
        // Joining the thread ensures that the draft is removed before the process can end.
        _ = self.take_sink();
    }
}

/// A buffer of [`BLOCK`] bytes that starts at an aligned offset of its allocation.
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

    /// Appends as many of `bytes` as fit, and returns how many.
    fn fill(&mut self, bytes: &[u8]) -> usize {
        let len = bytes.len().min(BLOCK - self.len);
        self.memory[self.start + self.len..][..len].copy_from_slice(&bytes[..len]);
        self.len += len;
        len
    }

    /// Appends the numbers that `convert` makes of as many `items` as fit, and returns how many.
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
    recycled: Receiver<Block>,
    handle: JoinHandle<io::Result<Sink>>,
}

impl SinkThread {
    fn start(mut sink: Sink) -> io::Result<Self> {
        let (full, to_write) = channel::<Block>();
        let (written, recycled) = channel();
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
        Ok(Self { full, recycled, handle })
    }
}

/// The file itself, with the length and checksum of what has been written to it.
struct Sink {
    draft: Draft,
    header_len: usize,
    len: u64,
    body_crc: Hasher,
    is_direct: bool,
}

impl Sink {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let header_len = if self.len == 0 { self.header_len } else { 0 };
        self.body_crc.update(&bytes[header_len..]);
        self.len += bytes.len() as u64;
        if self.is_direct {
            // After a short write or an error, buffered writes either finish the job or report the cause.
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
        sum.combine(&self.body_crc);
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
