//! The outer layer of a saved lexicon: a header, numbered blocks, and a table that locates them.
//!
//! This module checks lengths and checksums, and does not know what a block holds.
//! docs/lexicon.md describes the format.

use super::codec::FieldReader;
use crate::key::KeyType;
use lexloom_core::memory::check_headroom;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::hash::Hasher;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MAGIC: &[u8; 8] = b"\x89LEXLOOM";
const VERSION: u32 = 1;
const HEADER_LEN: usize = 44;
/// The length of a [`TableRow`] in the file.
const ROW_LEN: usize = 16;
/// The bytes that are read between two checks of free memory. One change reads less than this.
const READ_PER_CHECK: usize = 16 << 20;

/// Whether `bytes` start as a saved lexicon does.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The bytes of a saved lexicon, which any thread may read at any offset.
pub trait ReadAt: Send + Sync {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// Makes it possible to rename another file over the one that is being read.
    fn allow_replacing(&self) -> io::Result<()> {
        Ok(())
    }
}

impl ReadAt for Vec<u8> {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read_exact(buffer)
    }
}

/// The fields of the header that follow the version.
#[derive(Default)]
struct Header {
    /// 0 if there are no keys, 1 for text and 2 for bytes.
    key_type: u32,
    keys: u64,
    blocks: u64,
    checksum: u32,
}

impl Header {
    fn read(fields: &mut FieldReader) -> Option<Self> {
        let key_type = fields.u32()?;
        let keys = fields.u64()?;
        let blocks = fields.u64()?;
        let _nonce = fields.u64()?;
        Some(Self { key_type, keys, blocks, checksum: fields.u32()? })
    }
}

/// Where a block lies in the file, and its checksum.
struct TableRow {
    offset: u64,
    len: u32,
    checksum: u32,
}

impl TableRow {
    fn read(fields: &mut FieldReader) -> Option<Self> {
        Some(Self { offset: fields.u64()?, len: fields.u32()?, checksum: fields.u32()? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.offset.to_le_bytes());
        out.extend(self.len.to_le_bytes());
        out.extend(self.checksum.to_le_bytes());
    }

    fn end(&self) -> Option<u64> {
        self.offset.checked_add(self.len.into())
    }
}

/// Compares two checksums. A fuzzing build accepts any, since a fuzzer could never guess one.
fn checksums_match(stored: u32, computed: u32) -> bool {
    stored == computed || cfg!(fuzzing)
}

/// A block's checksum is seeded with the header's checksum and the block's number, so a block is
/// valid only at its own position in its own file.
fn block_checksum(header_checksum: u32, number: u64, bytes: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new_with_initial(header_checksum ^ number as u32);
    crc.update(bytes);
    crc.finalize()
}

/// A saved lexicon whose header has been checked.
pub struct Container {
    input: Box<dyn ReadAt>,
    /// What errors call the file.
    name: String,
    header: Header,
    /// Where the table of blocks starts. It runs to the end of the file.
    table_offset: u64,
    read_since_memory_check: AtomicUsize,
}

impl Container {
    /// Reads and checks the header of `input`, which has `size` bytes.
    pub fn new(input: Box<dyn ReadAt>, size: u64, name: String) -> Result<Self> {
        let mut container = Self {
            input,
            name,
            header: Header::default(),
            table_offset: 0,
            read_since_memory_check: AtomicUsize::new(0),
        };
        container.header = container.read_header(size)?;

        let blocks = container.header.blocks;
        let table_len = blocks.checked_mul(ROW_LEN as u64).filter(|&len| 0 < len && len <= size);
        container.table_offset = size - table_len.ok_or_else(|| container.truncated())?;
        // If the file has lost or gained bytes, its last block does not end where the table starts.
        if container.read_row(blocks - 1)?.end() != Some(container.table_offset) {
            return Err(container.truncated());
        }
        Ok(container)
    }

    fn read_header(&self, size: u64) -> Result<Header> {
        let bytes = self.read(0, size.min(HEADER_LEN as u64) as usize)?;
        let Some(after_magic) = bytes.strip_prefix(MAGIC) else {
            return Err(self.invalid("this is not a lexicon file"));
        };
        let mut fields = FieldReader::new(after_magic);
        let version = fields.u32().ok_or_else(|| self.truncated())?;
        if version != VERSION {
            return Err(self.invalid(&format!(
                "this lexicon file has version {version}, and this Lexloom reads version {VERSION}"
            )));
        }
        let header = Header::read(&mut fields).ok_or_else(|| self.truncated())?;
        let computed = crc32fast::hash(&bytes[..HEADER_LEN - size_of::<u32>()]);
        if !checksums_match(header.checksum, computed) || header.key_type > 2 || header.keys > size
        {
            return Err(self.invalid("the lexicon file is damaged in its header"));
        }
        Ok(header)
    }

    pub fn key_count(&self) -> usize {
        self.header.keys as usize
    }

    pub fn block_count(&self) -> u64 {
        self.header.blocks
    }

    pub fn key_type(&self) -> Option<KeyType> {
        match self.header.key_type {
            1 => Some(KeyType::Text),
            2 => Some(KeyType::Bytes),
            _ => None,
        }
    }

    /// Prepares for a save, which may replace the file that is being read.
    pub fn allow_replacing(&self) -> Result<()> {
        self.input.allow_replacing().map_err(|error| Error::from(error).in_file(&self.name))
    }

    /// Reads a block, verifies its checksum, and decodes it with `decode`.
    pub fn read_block<T>(
        &self,
        number: u64,
        decode: impl FnOnce(&mut FieldReader) -> Option<T>,
    ) -> Result<T> {
        let damaged = || self.invalid(&format!("the lexicon file is damaged in block {number}"));
        let row = self.read_row(number)?;
        if row.end().is_none_or(|end| end > self.table_offset) {
            return Err(damaged());
        }
        let bytes = self.read(row.offset, row.len as usize)?;
        self.read_since_memory_check.fetch_add(bytes.len(), Relaxed);
        if !checksums_match(row.checksum, block_checksum(self.header.checksum, number, &bytes)) {
            return Err(damaged());
        }
        decode(&mut FieldReader::new(&bytes)).ok_or_else(damaged)
    }

    /// Fails if there may not be enough memory for the blocks that a query is about to load.
    pub fn check_memory_before_query(&self) -> Result<()> {
        self.check_memory_every(READ_PER_CHECK)
    }

    /// Does the same, but checks earlier, so that no check is due in the middle of a change.
    pub fn check_memory_before_change(&self) -> Result<()> {
        self.check_memory_every(READ_PER_CHECK / 16)
    }

    fn check_memory_every(&self, bytes: usize) -> Result<()> {
        if self.read_since_memory_check.load(Relaxed) > bytes {
            check_headroom(READ_PER_CHECK)?;
            self.read_since_memory_check.store(0, Relaxed);
        }
        Ok(())
    }

    fn read_row(&self, number: u64) -> Result<TableRow> {
        let bytes = self.read(self.table_offset + number * ROW_LEN as u64, ROW_LEN)?;
        TableRow::read(&mut FieldReader::new(&bytes)).ok_or_else(|| self.truncated())
    }

    fn read(&self, offset: u64, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        match self.input.read_exact_at(&mut bytes, offset) {
            Ok(()) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(self.truncated()),
            Err(error) => Err(Error::from(error).in_file(&self.name)),
        }
    }

    fn invalid(&self, message: &str) -> Error {
        Error::new(ErrorKind::Invalid, message).in_file(&self.name)
    }

    fn truncated(&self) -> Error {
        self.invalid("the lexicon file is truncated, or damaged at its end")
    }
}

/// Writes what [`Container`] reads.
pub struct ContainerWriter<'a> {
    out: &'a mut dyn Write,
    header_checksum: u32,
    /// Where the next block will start.
    offset: u64,
    /// The encoded rows of the blocks that have been written.
    table: Vec<u8>,
    buffer: Vec<u8>,
}

impl<'a> ContainerWriter<'a> {
    /// Writes the header. Exactly `blocks` calls of [`Self::write_block`] must follow.
    pub fn start(
        out: &'a mut dyn Write,
        key_type: Option<KeyType>,
        keys: usize,
        blocks: u64,
    ) -> Result<Self> {
        let key_type: u32 = match key_type {
            None => 0,
            Some(KeyType::Text) => 1,
            Some(KeyType::Bytes) => 2,
        };
        // The nonce gives each file its own checksums, so a reader notices if its file has been
        // overwritten with another lexicon.
        let nonce = Hasher::default().seed[0];

        let mut header = MAGIC.to_vec();
        header.extend(VERSION.to_le_bytes());
        header.extend(key_type.to_le_bytes());
        header.extend((keys as u64).to_le_bytes());
        header.extend(blocks.to_le_bytes());
        header.extend(nonce.to_le_bytes());
        let header_checksum = crc32fast::hash(&header);
        header.extend(header_checksum.to_le_bytes());
        out.write_all(&header)?;
        let offset = HEADER_LEN as u64;
        Ok(Self { out, header_checksum, offset, table: Vec::new(), buffer: Vec::new() })
    }

    /// Writes the next block, whose bytes `encode` appends to an empty buffer.
    pub fn write_block(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.buffer.clear();
        encode(&mut self.buffer);
        let len = u32::try_from(self.buffer.len())
            .map_err(|_| Error::new(ErrorKind::Invalid, "the keys are too long to save"))?;
        let number = (self.table.len() / ROW_LEN) as u64;
        let checksum = block_checksum(self.header_checksum, number, &self.buffer);
        TableRow { offset: self.offset, len, checksum }.write(&mut self.table);
        self.offset += u64::from(len);
        Ok(self.out.write_all(&self.buffer)?)
    }

    /// Writes the table, which ends the file.
    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(&self.table)?)
    }
}
