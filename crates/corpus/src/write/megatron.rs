//! The `.idx` file of Megatron's `IndexedDataset`.
//!
//! After a header come three arrays: each sequence's number of tokens (`int32`), each sequence's byte
//! offset in the `.bin` file (`int64`), and the documents' bounds among the sequences (`int64`). We
//! write one sequence for each document.

use super::npy::ArrayReader;
use super::{BulkWriter, IdType, Written, invalid, open};
use lexloom_core::{Error, ErrorKind, Result};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// The format's name, and then version 1.
const MAGIC: &[u8; 17] = b"MMIDIDX\0\0\x01\0\0\0\0\0\0\0";
/// The magic, the code of the ids' type, the number of sequences and the number of bounds.
const HEADER_LEN: usize = MAGIC.len() + 1 + 8 + 8;

/// Megatron's code for a type.
pub fn code_of(id_type: IdType) -> Result<u8> {
    match id_type {
        IdType::Uint16 => Ok(8),
        IdType::Int32 => Ok(4),
        IdType::Int64 => Ok(5),
        IdType::Uint32 => {
            let error = Error::new(ErrorKind::Invalid, "Megatron has no uint32");
            Err(error.with_help("use --dtype int32"))
        }
    }
}

/// Whether the file at `path` starts as Megatron's index does.
pub fn is_index(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

pub struct IndexWriter {
    out: BulkWriter,
    id_type: IdType,
    documents: u64,
    next_offset: u64,
    /// The offsets wait in a temporary file until the last length is written.
    offsets: BufWriter<File>,
}

impl IndexWriter {
    pub fn create(path: &Path, id_type: IdType) -> Result<Self> {
        let out = BulkWriter::create(path, HEADER_LEN)?;
        let offsets = tempfile::tempfile_in(path.parent().unwrap_or(path).join("."));
        let offsets = BufWriter::new(offsets.map_err(|error| out.blame(error))?);
        Ok(Self { out, id_type, documents: 0, next_offset: 0, offsets })
    }

    pub fn extend(&mut self, bounds: &[usize]) -> Result<()> {
        for pair in bounds.windows(2) {
            let Ok(len) = i32::try_from(pair[1] - pair[0]) else {
                return Err(Error::new(
                    ErrorKind::Invalid,
                    "a document has too many tokens for Megatron",
                ));
            };
            self.out.extend(&len.to_le_bytes())?;
            self.offsets
                .write_all(&self.next_offset.to_le_bytes())
                .map_err(|error| self.out.blame(error))?;
            self.next_offset += len as u64 * self.id_type.width() as u64;
            self.documents += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Written> {
        self.append_offsets().map_err(|error| self.out.blame(error))?;
        for bound in 0..=self.documents {
            self.out.extend(&bound.to_le_bytes())?;
        }
        let mut header = MAGIC.to_vec();
        header.push(code_of(self.id_type)?);
        header.extend(self.documents.to_le_bytes());
        header.extend((self.documents + 1).to_le_bytes());
        self.out.finish(&header)
    }

    fn append_offsets(&mut self) -> std::io::Result<()> {
        self.offsets.rewind()?;
        std::io::copy(self.offsets.get_mut(), &mut self.out)?;
        Ok(())
    }
}

/// Reads the number of tokens in each document, which may have any number of sequences.
pub struct IndexReader {
    pub id_type: IdType,
    lengths: ArrayReader,
    bounds: ArrayReader,
    last_bound: usize,
}

impl IndexReader {
    pub fn open(path: &Path) -> Result<Self> {
        let cut_short = || invalid("the file is cut short", path);
        let mut file = open(path)?;
        let mut header = [0; HEADER_LEN];
        file.read_exact(&mut header).map_err(|_| cut_short())?;
        let is_coded =
            |id_type: &IdType| code_of(*id_type).is_ok_and(|code| code == header[MAGIC.len()]);
        let Some(id_type) = IdType::ALL.into_iter().find(is_coded) else {
            return Err(invalid("the ids are not of the type uint16, int32 or int64", path));
        };
        let counts = header[MAGIC.len() + 1..].as_chunks().0;
        let (sequences, bounds) = (u64::from_le_bytes(counts[0]), u64::from_le_bytes(counts[1]));
        let bounds_start = sequences.saturating_mul(4 + 8).saturating_add(HEADER_LEN as u64);
        if file.metadata()?.len() < bounds_start.saturating_add(bounds.saturating_mul(8)) {
            return Err(cut_short());
        }
        let mut second = open(path)?;
        second.seek(SeekFrom::Start(bounds_start))?;
        let array = |file, width, len: u64| ArrayReader {
            file: BufReader::new(file),
            path: path.into(),
            kind: b'i',
            width,
            left: len as usize,
        };
        let mut bounds = array(second, 8, bounds);
        if bounds.next()? != Some(0) {
            return Err(bounds.error("the bounds must rise from 0"));
        }
        Ok(Self { id_type, lengths: array(file, 4, sequences), bounds, last_bound: 0 })
    }

    pub fn next_len(&mut self) -> Result<Option<usize>> {
        let Some(bound) = self.bounds.next()? else { return Ok(None) };
        let Some(sequences) = bound.checked_sub(self.last_bound) else {
            return Err(self.bounds.error("the bounds must rise from 0"));
        };
        self.last_bound = bound;
        let mut lengths = Vec::<usize>::new();
        self.lengths.read(sequences, &mut lengths)?;
        Ok(Some(lengths.iter().sum()))
    }
}
