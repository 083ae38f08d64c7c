//! The bytes of a file, as a stream or with random access.

use crate::input::Stream;
use lexloom_core::Result;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

/// A file or a member of an archive, decompressed.
pub struct Contents<'a> {
    pub stream: Stream<'a>,
    /// The path of these bytes, unless they were decompressed or come from an archive. It may be a
    /// pipe.
    pub file: Option<&'a Path>,
}

impl Contents<'_> {
    /// A seekable file with these bytes, for the formats that are read from their end. Anything but
    /// a plain file is copied to a temporary one.
    pub fn into_file(mut self) -> Result<File> {
        if let Some(path) = self.file
            && path.is_file()
        {
            return Ok(File::open(path)?);
        }
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut self.stream, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }
}
