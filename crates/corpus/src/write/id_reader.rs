//! Reading files of ids back, a batch of whole documents at a time.

use super::npy::ArrayReader;
use super::{IdFormat, IdType, invalid, megatron, open};
use lexloom_core::Result;
use lexloom_core::files::is_same_file;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// About this many ids are read at a time.
const BATCH: usize = 1 << 20;

/// Reads what an [`IdWriter`](super::IdWriter) wrote.
///
/// ```
/// use lexloom_corpus::write::{IdFormat, IdReader, IdType, IdWriter, commit};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("ids.npy");
/// let mut writer = IdWriter::create(&path, IdFormat::Npy, IdType::Uint16)?;
/// writer.extend(&[7, 8, 9], &[0, 2, 3])?;
/// commit(writer.finish()?, &[])?;
///
/// let (mut ids, mut bounds) = (Vec::new(), Vec::new());
/// assert!(IdReader::open_npy(&path)?.read(&mut ids, &mut bounds)?);
/// assert_eq!((ids, bounds), (vec![7, 8, 9], vec![0, 2, 3]));
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub struct IdReader {
    ids: ArrayReader,
    ends: DocumentEnds,
}

impl std::fmt::Debug for IdReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IdReader").field("path", &self.ids.path).finish_non_exhaustive()
    }
}

/// How the ends of documents are found.
enum DocumentEnds {
    /// They are in an array of bounds, of which `last` is the last that has been read.
    Bounds {
        bounds: ArrayReader,
        last: usize,
    },
    Megatron(megatron::IndexReader),
    /// A document ends with the id `end`, or at the end of the file. `pending` holds the ids that
    /// have been read of an unfinished document.
    Token {
        end: Option<u32>,
        pending: Vec<u32>,
    },
}

impl IdReader {
    /// Opens a `.npy` file and its bounds.
    pub fn open_npy(path: &Path) -> Result<Self> {
        let ids = ArrayReader::open_npy(path)?;
        let mut bounds = ArrayReader::open_npy(&IdFormat::Npy.index_path(path))?;
        if bounds.next()? != Some(0) {
            return Err(not_rising(&bounds));
        }
        Self::new(ids, DocumentEnds::Bounds { bounds, last: 0 })
    }

    /// Opens a `.bin` file. Megatron's index beside it gives the type and the documents. Without one
    /// the ids are of `id_type`, and a document ends with the id `end`.
    pub fn open_raw(path: &Path, id_type: IdType, end: Option<u32>) -> Result<Self> {
        let file = open(path)?;
        let index_path = IdFormat::Megatron.index_path(path);
        if !index_path.exists() {
            return Self::new(
                raw(file, path, id_type)?,
                DocumentEnds::Token { end, pending: Vec::new() },
            );
        }
        if !megatron::is_index(&index_path) {
            return Err(invalid("this is not an index of Megatron's", &index_path));
        }
        let index = megatron::IndexReader::open(&index_path)?;
        Self::new(raw(file, path, index.id_type)?, DocumentEnds::Megatron(index))
    }

    fn new(ids: ArrayReader, ends: DocumentEnds) -> Result<Self> {
        // A commit moves the ids away before it touches their index. So if the ids are still in place,
        // the index that was opened belongs to them.
        if !is_same_file(ids.file.get_ref(), &ids.path) {
            return Err(ids.error("this file was replaced while it was being opened"));
        }
        Ok(Self { ids, ends })
    }

    /// Fills `ids` with the next documents, and `bounds` with their bounds from 0. Returns false if
    /// none were left.
    pub fn read(&mut self, ids: &mut Vec<u32>, bounds: &mut Vec<usize>) -> Result<bool> {
        ids.clear();
        bounds.clear();
        bounds.push(0);
        if let DocumentEnds::Token { end, pending } = &mut self.ends {
            std::mem::swap(ids, pending);
            read_to_token(&mut self.ids, *end, ids, bounds)?;
            pending.extend(ids.drain(bounds[bounds.len() - 1]..));
        } else {
            let mut total = 0usize;
            while total.saturating_add(bounds.len()) < BATCH
                && let Some(len) = self.next_len()?
            {
                total = total.saturating_add(len);
                bounds.push(total);
            }
            self.ids.read(total, ids)?;
        }
        if bounds.len() == 1 && self.ids.left > 0 {
            return Err(not_rising(&self.ids));
        }
        Ok(bounds.len() > 1)
    }

    fn next_len(&mut self) -> Result<Option<usize>> {
        match &mut self.ends {
            DocumentEnds::Bounds { bounds, last } => {
                let Some(bound) = bounds.next()? else { return Ok(None) };
                let len = bound.checked_sub(*last).ok_or_else(|| not_rising(bounds))?;
                *last = bound;
                Ok(Some(len))
            }
            DocumentEnds::Megatron(index) => index.next_len(),
            DocumentEnds::Token { .. } => Ok(None),
        }
    }
}

fn raw(file: File, path: &Path, id_type: IdType) -> Result<ArrayReader> {
    let metadata = file.metadata()?;
    let (size, width) = (metadata.len() as usize, id_type.width());
    if !metadata.is_file() || !size.is_multiple_of(width) {
        return Err(invalid(format!("this is not a file of {} ids", id_type.name()), path));
    }
    Ok(ArrayReader {
        file: BufReader::new(file),
        path: path.into(),
        kind: id_type.kind(),
        width,
        left: size / width,
    })
}

/// Reads until at least one document has ended.
fn read_to_token(
    file: &mut ArrayReader,
    end: Option<u32>,
    ids: &mut Vec<u32>,
    bounds: &mut Vec<usize>,
) -> Result<()> {
    while bounds.len() == 1 && file.left > 0 {
        let start = ids.len();
        file.read(file.left.min(BATCH), ids)?;
        bounds.extend((start..ids.len()).filter(|&at| Some(ids[at]) == end).map(|at| at + 1));
    }
    if file.left == 0 && bounds.last() != Some(&ids.len()) {
        bounds.push(ids.len());
    }
    Ok(())
}

fn not_rising(array: &ArrayReader) -> lexloom_core::Error {
    array.error("the bounds must rise from 0 to the number of ids")
}
