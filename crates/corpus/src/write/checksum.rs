//! The size and sum by which a file is known to be whole.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// What a manifest records of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    /// The file's name, without its folder.
    pub name: String,
    /// Its size.
    pub bytes: u64,
    /// As Python's `zlib.crc32` gives it.
    pub crc32: u32,
}

impl Checksum {
    pub(super) fn new(path: &Path, bytes: u64, sum: Hasher) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, bytes, crc32: sum.finalize() }
    }

    /// Reads the file at `path`, up to `limit` bytes of it.
    pub fn of_file(path: &Path, limit: u64) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path)?.take(limit));
        let (mut bytes, mut sum) = (0, Hasher::new());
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
