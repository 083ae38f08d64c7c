//! Recognizing the binary formats that hold files or columns.

use super::compression::ending;
use std::path::Path;

/// A binary format that holds files or columns, and cannot be read as one text.
#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Tar,
    Zip,
    Parquet,
    Arrow,
}

impl Container {
    /// Recognizes a file by its first bytes. Old tar files have no signature, and need their name.
    pub fn of(head: &[u8], name: &Path) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            // Text may start with "PAR1", so the first field of a page or footer must follow.
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..]
            | [0xFF, 0xFF, 0xFF, 0xFF, _, _, _, 0, ..] => Some(Self::Arrow),
            _ if matches!(head.get(257..264), Some(b"ustar\x000" | b"ustar  "))
                && head.contains(&0) =>
            {
                Some(Self::Tar)
            }
            _ if ending(name) == "tar" => Some(Self::Tar),
            _ => None,
        }
    }
}
