//! Writing to standard output and standard error.

use anstyle::AnsiColor;
use lexloom::{Error, Result};
use std::fmt::Display;
use std::io::{self, Write};

/// A buffer with this many bytes is worth a system call.
const FULL: usize = 1 << 16;

/// Writes `out` to standard output, and empties it.
pub fn flush(out: &mut Vec<u8>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(out).and_then(|()| stdout.flush());
    out.clear();
    written.map_err(|error| Error::from(error).in_file("<stdout>"))
}

/// Does as [`flush`] if `out` has grown large.
#[inline]
pub fn flush_if_full(out: &mut Vec<u8>) -> Result<()> {
    if out.len() < FULL { Ok(()) } else { flush(out) }
}

pub fn print_error(error: &Error) {
    print_labelled("error", AnsiColor::Red, error);
}

pub fn print_warning(message: impl Display) {
    print_labelled("warning", AnsiColor::Yellow, message);
}

fn print_labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    // If standard error is closed, there is nowhere to report that.
    _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {message}");
}
