//! Plain text: whole files, and lines.

use super::parts::{Feed, PART, Part};
use super::{MAX_RECORD, too_long};
use crate::input::Input;
use lexloom_core::Result;
use memchr::{memchr, memchr_iter, memmem, memrchr};
use std::io::Read;

pub fn whole(file: impl Read, input: &Input, feed: &mut Feed) -> Result<()> {
    if feed.is_done(1) {
        return Ok(());
    }
    let Part { bytes, records, .. } = feed.next_part()?;
    let mut file = file.take(MAX_RECORD as u64 + 1);
    if input.size() > MAX_RECORD {
        return Err(too_long());
    }
    bytes.try_reserve(input.size() + 1).map_err(std::io::Error::from)?;
    if file.read_to_end(bytes)? > MAX_RECORD {
        return Err(too_long());
    }
    drop_carriage_returns(bytes);
    records.push((0..bytes.len(), 1));
    feed.keep(1);
    Ok(())
}

/// Makes each CRLF a line feed.
pub fn drop_carriage_returns(bytes: &mut Vec<u8>) {
    let (mut from, mut len, finder) = (0, 0, memmem::Finder::new(b"\r\n"));
    while let Some(gap) = finder.find(&bytes[from..]) {
        bytes.copy_within(from..from + gap, len);
        (from, len) = (from + gap + 1, len + gap);
    }
    bytes.drain(len..from);
}

/// Cuts a file into blocks of whole lines.
pub fn blocks(mut file: impl Read, input: &Input, feed: &mut Feed) -> Result<()> {
    let (mut line, mut rest) = (1, Vec::new());
    loop {
        let Part { bytes, first_line, .. } = feed.next_part()?;
        bytes.append(&mut rest);
        let has_more = loop {
            let old = bytes.len();
            // A folder may hold very many tiny files.
            let room = if line == 1 && old == 0 { PART.min(input.size() + 1) } else { PART };
            bytes.try_reserve(room).map_err(std::io::Error::from)?;
            let read = file.by_ref().take(PART as u64).read_to_end(bytes);
            if read.map_err(|error| input.blame_line(error.into(), line))? < PART {
                break false;
            } else if let Some(at) = memrchr(b'\n', &bytes[old..]) {
                rest.extend(bytes.drain(old + at + 1..));
                break true;
            } else if bytes.len() > MAX_RECORD {
                return Err(input.blame_line(too_long(), line));
            }
        };
        let lines = memchr_iter(b'\n', bytes).count();
        (*first_line, line) = (line, line + lines);
        if !has_more {
            feed.keep(lines);
            return Ok(());
        } else if !feed.is_done(line - 1) {
            feed.keep(lines);
        }
    }
}

/// Makes a record of each line of a block, without its line end.
pub fn split(part: &mut Part) -> &mut Part {
    let Part { bytes, records, first_line, .. } = part;
    // Only in a file without line feeds does a carriage return end a line.
    let end = if *first_line == 1 && memchr(b'\n', bytes).is_none() { b'\r' } else { b'\n' };
    let mut start = 0;
    for at in memchr_iter(end, bytes) {
        let has_return = bytes[start..at].ends_with(b"\r");
        records.push((start..at - usize::from(has_return), *first_line + records.len()));
        start = at + 1;
    }
    if start < bytes.len() {
        records.push((start..bytes.len(), *first_line + records.len()));
    }
    part
}
