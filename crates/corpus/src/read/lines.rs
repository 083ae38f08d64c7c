//! Plain text: whole files, and lines.

use super::parts::{PART_LEN, Part, Record};
use super::sink::RecordSink;
use crate::input::{MAX_RECORD, Stream, too_long};
use lexloom_core::Result;
use memchr::{memchr, memchr_iter, memmem, memrchr};

/// Makes one record of the whole file.
pub fn read_whole(mut stream: Stream, sink: &mut RecordSink) -> Result<()> {
    if sink.skips_through(1) {
        return Ok(());
    }
    let part = sink.new_part()?;
    // The first read is small, because a large folder may have many small files, and each part keeps
    // its capacity.
    let mut room = 1 << 14;
    while stream.append_to(&mut part.bytes, room)? == room {
        if part.bytes.len() > MAX_RECORD {
            return Err(too_long().into());
        }
        room = part.bytes.len().min(PART_LEN);
    }
    drop_carriage_returns(&mut part.bytes);
    part.records.push(Record { span: 0..part.bytes.len(), line: 1 });
    sink.commit_part(1);
    Ok(())
}

/// Makes each CRLF a line sink.
pub fn drop_carriage_returns(bytes: &mut Vec<u8>) {
    let finder = memmem::Finder::new(b"\r\n");
    // The bytes before `len` are done, and those from `from` on have not been moved yet.
    let mut from = 0;
    let mut len = 0;
    while let Some(gap) = finder.find(&bytes[from..]) {
        bytes.copy_within(from..from + gap, len);
        from += gap + 1;
        len += gap;
    }
    bytes.drain(len..from);
}

/// Cuts a file into blocks of whole lines, which any thread can then [`split`].
pub fn read_blocks(mut stream: Stream, sink: &mut RecordSink) -> Result<()> {
    let mut line = 1;
    let mut rest = Vec::new();
    loop {
        let part = sink.new_part()?;
        part.first_line = line;
        part.bytes.append(&mut rest);
        let has_more = fill_block(&mut stream, &mut part.bytes, &mut rest)
            .map_err(|error| part.origin.blame(error.into(), line))?;
        let lines = memchr_iter(b'\n', &part.bytes).count();
        line += lines;
        if !has_more {
            sink.commit_part(lines);
            return Ok(());
        }
        if !sink.skips_through(line - 1) {
            sink.commit_part(lines);
        }
    }
}

/// Fills `block` up to a line end, and puts what was read beyond that into `rest`. Returns false at
/// the end of the file.
fn fill_block(
    stream: &mut Stream,
    block: &mut Vec<u8>,
    rest: &mut Vec<u8>,
) -> std::io::Result<bool> {
    loop {
        let old = block.len();
        if stream.append_to(block, PART_LEN)? < PART_LEN {
            return Ok(false);
        }
        if let Some(at) = memrchr(b'\n', &block[old..]) {
            rest.extend_from_slice(&block[old + at + 1..]);
            block.truncate(old + at + 1);
            return Ok(true);
        }
        if block.len() > MAX_RECORD {
            return Err(too_long());
        }
    }
}

/// Makes a record of each line of a block, without its line end.
pub fn split(part: &mut Part) -> std::io::Result<()> {
    let Part { bytes, records, first_line, .. } = part;
    // Only in a file without line feeds does a carriage return end a line.
    let line_end = if *first_line == 1 && memchr(b'\n', bytes).is_none() { b'\r' } else { b'\n' };
    let mut start = 0;
    for at in memchr_iter(line_end, bytes) {
        let end = at - usize::from(bytes[start..at].ends_with(b"\r"));
        records.try_reserve(2)?;
        records.push(Record { span: start..end, line: *first_line + records.len() });
        start = at + 1;
    }
    if start < bytes.len() {
        records.push(Record { span: start..bytes.len(), line: *first_line + records.len() });
    }
    Ok(())
}
