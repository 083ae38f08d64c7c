//! Standard output.

use lexloom::{Error, Result};
use std::io::{self, Write};

/// Writes `out` and empties it.
pub fn flush(out: &mut Vec<u8>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(out).and_then(|()| stdout.flush());
    out.clear();
    written.map_err(|error| Error::from(error).in_file("<stdout>"))
}

/// Does as [`flush`] once `out` is worth a write.
#[inline]
pub fn flush_if_full(out: &mut Vec<u8>) -> Result<()> {
    if out.len() < 1 << 16 { Ok(()) } else { flush(out) }
}
