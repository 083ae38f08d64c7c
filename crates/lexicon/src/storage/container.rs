//! The file format, which docs/lexicon.md describes.

use super::blocks::{Block, Blocks};
use super::index::Index;
use super::medium::Medium;
use super::{MAX_HEIGHT, Storage};
use crate::KeyType;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::check_headroom;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::hash::Hasher;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MAGIC: &[u8; 8] = b"\x89LEXLOOM";
const VERSION: u32 = 1;
const HEADER: usize = 44;
/// The bytes for each block in the table: its offset, length and sum.
const ROW: usize = 16;
/// The bytes that are read between two checks of memory. One change reads less than this.
const READ_PER_CHECK: usize = 16 << 20;

/// Little-endian fields, read in order.
pub struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.u32()?;
        self.0.split_off(..len as usize)
    }

    pub fn numbers(&mut self) -> Option<Vec<u32>> {
        Some(self.bytes()?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }
}

pub fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

pub fn put_numbers(numbers: &[u32], out: &mut Vec<u8>) {
    put_bytes(&numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>(), out);
}

/// A fuzzer could never get past a sum.
fn is_sum(stored: u32, computed: u32) -> bool {
    stored == computed || cfg!(fuzzing)
}

/// A block's sum starts from the header's and its own number, so that it is right only in its own
/// place of its own file.
fn block_sum(header_sum: u32, number: u64, bytes: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new_with_initial(header_sum ^ number as u32);
    sum.update(bytes);
    sum.finalize()
}

/// A saved lexicon whose header has been checked.
pub struct Source {
    medium: Medium,
    name: String,
    pub key_type: Option<KeyType>,
    pub len: usize,
    blocks: u64,
    /// Where the table of blocks starts. It ends the file.
    table: u64,
    sum: u32,
    /// The bytes of blocks that were read since the memory that is left was last checked.
    unchecked: AtomicUsize,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let attempt = || {
            let file = File::open(path)?;
            Self::new(file.metadata()?.len(), Medium::of_file(file), name.clone())
        };
        attempt().map_err(|error| error.in_file(&name))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(bytes.len() as u64, Medium::Memory(bytes), "<bytes>".into())
    }

    /// Whether a file that starts with `bytes` is meant to be a lexicon.
    pub fn is_lexicon(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    fn new(size: u64, medium: Medium, name: String) -> Result<Self> {
        let mut source = Self {
            medium,
            name,
            key_type: None,
            len: 0,
            blocks: 0,
            table: 0,
            sum: 0,
            unchecked: 0.into(),
        };
        let header = source.read(0, size.min(HEADER as u64) as usize)?;
        let Some(mut fields) = header.strip_prefix(MAGIC).map(Fields) else {
            return Err(source.error("this is not a lexicon file"));
        };
        if let Some(version) = fields.u32().filter(|&version| version != VERSION) {
            let why = format!(
                "this lexicon file has version {version}, and this Lexloom reads version {VERSION}"
            );
            return Err(source.error(&why));
        }
        let mut read =
            || Some((fields.u32()?, fields.u64()?, fields.u64()?, fields.u64()?, fields.u32()?));
        let Some((key_type, len, blocks, _, sum)) = read() else { return Err(source.cut_short()) };
        if !is_sum(sum, crc32fast::hash(&header[..HEADER - 4])) || key_type > 2 || len > size {
            return Err(source.error("the lexicon file is damaged in its header"));
        }
        let table = blocks.checked_mul(ROW as u64).and_then(|table| size.checked_sub(table));
        source.table = table.filter(|_| blocks > 0).ok_or_else(|| source.cut_short())?;
        (source.len, source.blocks, source.sum) = (len as usize, blocks, sum);
        source.key_type = [None, Some(KeyType::Text), Some(KeyType::Bytes)][key_type as usize];
        // The last block ends where the table starts, unless the file has another length.
        let (offset, len, _) = source.row(blocks - 1)?;
        if offset.checked_add(len.into()) != Some(source.table) {
            return Err(source.cut_short());
        }
        Ok(source)
    }

    /// Prepares for a save, which may be to this very file.
    pub fn allow_replacing(&self) -> Result<()> {
        self.medium.allow_replacing().map_err(|error| Error::from(error).in_file(&self.name))
    }

    fn error(&self, why: &str) -> Error {
        Error::new(ErrorKind::Invalid, why).in_file(&self.name)
    }

    fn cut_short(&self) -> Error {
        self.error("the lexicon file is truncated, or damaged at its end")
    }

    fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        match self.medium.read_exact_at(&mut bytes, offset) {
            Ok(()) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(self.cut_short()),
            Err(error) => Err(Error::from(error).in_file(&self.name)),
        }
    }

    fn row(&self, number: u64) -> Result<(u64, u32, u32)> {
        let row = self.read(self.table + number * ROW as u64, ROW)?;
        let mut fields = Fields(&row);
        (|| Some((fields.u64()?, fields.u32()?, fields.u32()?)))().ok_or_else(|| self.cut_short())
    }

    /// Fails if memory may not last for the blocks that a query goes on to read.
    pub fn check_memory_before_query(&self) -> Result<()> {
        self.check_memory_after(READ_PER_CHECK)
    }

    /// The same with a wide margin, so that no check fails in the middle of a change.
    pub fn check_memory_before_change(&self) -> Result<()> {
        self.check_memory_after(READ_PER_CHECK / 16)
    }

    fn check_memory_after(&self, bytes: usize) -> Result<()> {
        if self.unchecked.load(Relaxed) > bytes {
            check_headroom(READ_PER_CHECK)?;
            self.unchecked.store(0, Relaxed);
        }
        Ok(())
    }

    /// Reads a block, checks its sum, and has `parse` make something of it.
    pub fn block<T>(&self, number: u64, parse: impl FnOnce(&mut Fields) -> Option<T>) -> Result<T> {
        let damaged = || self.error(&format!("the lexicon file is damaged in block {number}"));
        let (offset, len, sum) = self.row(number)?;
        if offset.saturating_add(len.into()) > self.table {
            return Err(damaged());
        }
        let bytes = self.read(offset, len as usize)?;
        self.unchecked.fetch_add(bytes.len(), Relaxed);
        is_sum(sum, block_sum(self.sum, number, &bytes))
            .then(|| parse(&mut Fields(&bytes)))
            .flatten()
            .ok_or_else(damaged)
    }
}

impl Storage {
    /// Reads block 0, which says how the others fit together.
    pub fn read(source: &Arc<Source>) -> Result<Self> {
        source.block(0, |fields| {
            let hasher = Hasher { seed: [fields.u64()?, fields.u64()?] };
            let [longest, root, height, leaves, branches, segments] =
                fields.numbers()?.try_into().ok()?;
            let first = [1, 1 + u64::from(leaves), 1 + u64::from(leaves) + u64::from(branches)];
            let directory = fields.numbers()?;
            let is_sound = first[2] + u64::from(segments) == source.blocks
                && height as usize <= MAX_HEIGHT
                && directory.len().is_power_of_two();
            is_sound.then_some(())?;
            Some(Self {
                hasher,
                longest: longest as usize,
                leaves: Blocks::in_file(source, first[0], leaves, fields.numbers()?)?,
                branches: Blocks::in_file(source, first[1], branches, fields.numbers()?)?,
                index: Index {
                    directory,
                    segments: Blocks::in_file(source, first[2], segments, Vec::new())?,
                },
                root,
                height: height as usize,
                unchecked: 0,
            })
        })
    }

    pub fn load_all(&mut self) -> Result<()> {
        self.leaves.load_all()?;
        self.branches.load_all()?;
        self.index.segments.load_all()
    }

    pub fn write(&self, key_type: Option<KeyType>, len: usize, out: &mut dyn Write) -> Result<()> {
        let Self { leaves, branches, index: Index { directory, segments }, .. } = self;
        let counts = [leaves.len(), branches.len(), segments.len()];
        let mut header = MAGIC.to_vec();
        header.extend(
            [VERSION, key_type.map_or(0, |key_type| key_type as u32 + 1)]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        // The last number tells this file's blocks from those of any file that replaces it.
        let numbers =
            [len as u64, 1 + counts.map(u64::from).iter().sum::<u64>(), Hasher::default().seed[0]];
        header.extend(numbers.map(u64::to_le_bytes).as_flattened());
        let sum = crc32fast::hash(&header);
        header.extend(sum.to_le_bytes());
        out.write_all(&header)?;

        let mut writer =
            Writer { out, sum, offset: HEADER as u64, table: Vec::new(), bytes: Vec::new() };
        writer.block(|bytes| {
            bytes.extend(self.hasher.seed.map(u64::to_le_bytes).as_flattened());
            put_numbers(
                &[[self.longest as u32, self.root, self.height as u32], counts].concat(),
                bytes,
            );
            [directory, &leaves.unused, &branches.unused]
                .into_iter()
                .for_each(|numbers| put_numbers(numbers, bytes));
        })?;
        writer.blocks(leaves)?;
        writer.blocks(branches)?;
        writer.blocks(segments)?;
        Ok(writer.out.write_all(&writer.table)?)
    }
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    sum: u32,
    offset: u64,
    table: Vec<u8>,
    bytes: Vec<u8>,
}

impl Writer<'_> {
    fn block(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.bytes.clear();
        write(&mut self.bytes);
        let len = u32::try_from(self.bytes.len())
            .map_err(|_| Error::new(ErrorKind::Invalid, "the keys are too long to save"))?;
        let sum = block_sum(self.sum, (self.table.len() / ROW) as u64, &self.bytes);
        self.table.extend(
            self.offset.to_le_bytes().iter().chain(&len.to_le_bytes()).chain(&sum.to_le_bytes()),
        );
        self.offset += u64::from(len);
        Ok(self.out.write_all(&self.bytes)?)
    }

    fn blocks(&mut self, blocks: &Blocks<impl Block>) -> Result<()> {
        let mut throttle = Throttle::default();
        (0..blocks.len()).try_for_each(|id| {
            throttle.step()?;
            blocks.get(id).and_then(|block| self.block(|bytes| block.write(bytes)))
        })
    }
}
