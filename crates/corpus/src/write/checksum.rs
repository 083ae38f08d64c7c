//! The size and checksum that show a file to be intact.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The name, size and CRC-32 of a file.
///
/// ```
/// use lexloom_corpus::write::{Checksum, IdFormat, IdType, IdWriter, commit};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("ids.npy");
/// let mut writer = IdWriter::create(&path, IdFormat::Npy, IdType::Uint16)?;
/// writer.extend(&[7, 8, 9], &[0, 2, 3])?;
/// let checksums = commit(writer.finish()?, &[])?;
/// assert_eq!(checksums[0], Checksum::of_file(&path, u64::MAX)?);
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    /// The file's name, without its folder.
    pub name: String,
    /// The file's size.
    pub bytes: u64,
    /// The checksum, as Python's `zlib.crc32` computes it.
    pub crc32: u32,
}

impl Checksum {
    pub(super) fn new(path: &Path, bytes: u64, sum: Hasher) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, bytes, crc32: sum.finalize() }
    }

    /// Computes the checksum of the first `limit` bytes of the file at `path`.
    pub fn of_file(path: &Path, limit: u64) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path)?.take(limit));
        let mut bytes = 0;
        let mut sum = Hasher::new();
        loop {
            let block = file.fill_buf()?;
            let len = block.len();
            if len == 0 {
                return Ok(Self::new(path, bytes, sum));
            }
            sum.update(block);
            bytes += len as u64;
            file.consume(len);
        }
    }
}
