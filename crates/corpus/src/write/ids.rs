//! The token ids of many documents, end to end in one file, and where each document ends.

use super::npy::{self, Dtype};
use super::{BulkWriter, Written, megatron};
use lexloom_core::{Error, ErrorKind, Result};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// The type of the ids in a file.
///
/// ```
/// use lexloom_corpus::write::IdType;
///
/// assert!(IdType::Uint16.check(50_256).is_ok());
/// assert!(IdType::Uint16.check(100_000).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IdType {
    /// NumPy's `uint16`.
    Uint16,
    /// NumPy's `uint32`.
    Uint32,
    /// NumPy's `int32`.
    Int32,
    /// NumPy's `int64`.
    Int64,
}

impl IdType {
    /// All types, the narrowest first.
    pub const ALL: [Self; 4] = [Self::Uint16, Self::Uint32, Self::Int32, Self::Int64];

    /// NumPy's name for the type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uint16 => "uint16",
            Self::Uint32 => "uint32",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
        }
    }

    pub(super) fn width(self) -> usize {
        match self {
            Self::Uint16 => 2,
            Self::Uint32 | Self::Int32 => 4,
            Self::Int64 => 8,
        }
    }

    pub(super) fn kind(self) -> u8 {
        match self {
            Self::Uint16 | Self::Uint32 => b'u',
            Self::Int32 | Self::Int64 => b'i',
        }
    }

    /// Fails if `id` is too large for this type.
    pub fn check(self, id: u32) -> Result<()> {
        let fits = match self {
            Self::Uint16 => u16::try_from(id).is_ok(),
            Self::Int32 => i32::try_from(id).is_ok(),
            Self::Uint32 | Self::Int64 => true,
        };
        if fits {
            return Ok(());
        }
        let message = format!("the id {id} does not fit in {}", self.name());
        Err(Error::new(ErrorKind::Invalid, message).with_help("choose a wider --dtype"))
    }
}

/// How ids are stored.
///
/// ```
/// use lexloom_corpus::write::IdFormat;
/// use std::path::Path;
///
/// let path = Path::new("ids.npy");
/// assert_eq!(IdFormat::of_ending(path), Some(IdFormat::Npy));
/// assert_eq!(IdFormat::Npy.index_path(path), Path::new("ids.bounds.npy"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdFormat {
    /// `X.npy`, with the documents' bounds in `X.bounds.npy`.
    Npy,
    /// `X.bin`, with nothing but the ids.
    Raw,
    /// `X.bin`, with Megatron's index in `X.idx`.
    Megatron,
}

impl IdFormat {
    /// The format that the ending of `path` stands for.
    pub fn of_ending(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "npy" => Some(Self::Npy),
            "bin" => Some(Self::Raw),
            _ => None,
        }
    }

    /// The ending of the file of ids.
    pub fn ending(self) -> &'static str {
        if self == Self::Npy { "npy" } else { "bin" }
    }

    /// The path of the index that belongs to the file `ids`. Raw ids have no index, so for them this is
    /// where Megatron's would be.
    pub fn index_path(self, ids: &Path) -> PathBuf {
        ids.with_extension(if self == Self::Npy { "bounds.npy" } else { "idx" })
    }

    /// The index that an earlier output may have left beside `ids`, and that a [commit](super::commit)
    /// must remove. It is returned even if it does not exist, since another run may be about to
    /// write it.
    pub fn obsolete(self, ids: &Path) -> Option<PathBuf> {
        let index = self.index_path(ids);
        (self == Self::Raw && (!index.exists() || megatron::is_index(&index))).then_some(index)
    }

    /// The type that was `asked` for, or else this format's usual one. This fails if the format lacks
    /// the type, or if `largest_id` does not fit in it.
    pub fn id_type(self, asked: Option<IdType>, largest_id: u32) -> Result<IdType> {
        let id_type = match (asked, self) {
            (Some(asked), _) => asked,
            (None, Self::Npy) => IdType::Uint32,
            (None, _) if IdType::Uint16.check(largest_id).is_ok() => IdType::Uint16,
            (None, Self::Raw) => IdType::Uint32,
            (None, Self::Megatron) => IdType::Int32,
        };
        if self == Self::Megatron {
            megatron::code_of(id_type)?;
        }
        id_type.check(largest_id)?;
        Ok(id_type)
    }
}

/// Writes the token ids of documents a batch at a time, in constant memory.
///
/// ```
/// use lexloom_corpus::write::{IdFormat, IdType, IdWriter, commit};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("ids.npy");
/// let mut writer = IdWriter::create(&path, IdFormat::Npy, IdType::Uint16)?;
/// writer.extend(&[7, 8, 9], &[0, 2, 3])?;
/// assert_eq!(writer.documents(), 2);
/// commit(writer.finish()?, &[])?;
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
pub struct IdWriter {
    ids: BulkWriter,
    index: Index,
    id_type: IdType,
    tokens: usize,
    documents: usize,
}

impl std::fmt::Debug for IdWriter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IdWriter")
            .field("id_type", &self.id_type)
            .field("documents", &self.documents)
            .finish_non_exhaustive()
    }
}

enum Index {
    None,
    Bounds(BulkWriter),
    Megatron(megatron::IndexWriter),
}

impl IdWriter {
    /// Starts a file of ids for `path`, and its index. Both have temporary names until their commit.
    pub fn create(path: &Path, format: IdFormat, id_type: IdType) -> Result<Self> {
        let header_len = if format == IdFormat::Npy { npy::HEADER_LEN } else { 0 };
        let ids = BulkWriter::create(path, header_len)?;
        let index_path = format.index_path(path);
        let index = match format {
            IdFormat::Raw => Index::None,
            IdFormat::Megatron => {
                Index::Megatron(megatron::IndexWriter::create(&index_path, id_type)?)
            }
            IdFormat::Npy => {
                let mut bounds = BulkWriter::create(&index_path, npy::HEADER_LEN)?;
                bounds.extend(&[0i64])?;
                Index::Bounds(bounds)
            }
        };
        Ok(Self { ids, index, id_type, tokens: 0, documents: 0 })
    }

    /// The number of documents so far.
    pub fn documents(&self) -> usize {
        self.documents
    }

    /// Appends documents. Document `i` has the ids from `bounds[i]` to before `bounds[i + 1]`, so
    /// `bounds` must rise from 0 to the number of `ids`.
    pub fn extend(&mut self, ids: &[u32], bounds: &[usize]) -> Result<()> {
        // A post-processor may use ids that are not in the vocabulary. The greatest value of each
        // type has all its bits set, so the bitwise OR of the ids shows whether any is too large.
        let is_narrow = self.id_type.check(u32::MAX).is_err();
        if is_narrow && self.id_type.check(ids.iter().fold(0, |all, id| all | id)).is_err() {
            for &id in ids {
                self.id_type.check(id)?;
            }
        }
        match self.id_type {
            IdType::Uint16 => self.ids.extend_with(ids, |id| id as u16)?,
            IdType::Uint32 | IdType::Int32 => self.ids.extend(ids)?,
            IdType::Int64 => self.ids.extend_with(ids, i64::from)?,
        }
        let ends = bounds.get(1..).unwrap_or_default();
        match &mut self.index {
            Index::None => {}
            Index::Bounds(out) => out.extend_with(ends, |end| (self.tokens + end) as i64)?,
            Index::Megatron(index) => index.extend(bounds)?,
        }
        self.tokens += ids.len();
        self.documents += ends.len();
        Ok(())
    }

    /// Returns the file of ids and then its index, ready to [commit](super::commit).
    pub fn finish(self) -> Result<Vec<Written>> {
        Ok(match self.index {
            Index::None => vec![self.ids.finish(&[])?],
            Index::Megatron(index) => vec![self.ids.finish(&[])?, index.finish()?],
            Index::Bounds(bounds) => {
                let dtype = match self.id_type {
                    IdType::Uint16 => u16::name(),
                    IdType::Uint32 => u32::name(),
                    IdType::Int32 => i32::name(),
                    IdType::Int64 => i64::name(),
                };
                let ids = self.ids.finish(&npy::header(&dtype, &format!("({},)", self.tokens)))?;
                vec![ids, bounds.finish(&npy::vector_header::<i64>(self.documents + 1))?]
            }
        })
    }
}
