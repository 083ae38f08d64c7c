//! The file in which a shard's terms and rows wait until the whole vocabulary is known.
//!
//! The file is a sequence of lists of little-endian numbers, each after its length in bytes:
//!
//! 1. the bytes of all terms, the end of each term, and each term's document frequency;
//! 2. each term's total, if the shard has totals;
//! 3. for each chunk, its row ends and then its entries;
//! 4. an empty list.
//!
//! Interrupted runs of earlier releases resume from such files, so the layout must not change.

use crate::census::TermCounts;
use crate::chunk::{Chunk, Entry};
use crate::rows::Rows;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::Batch;
use std::io::{Read, Write};

/// Writes the terms of a shard, and then its rows.
pub fn write_spill(counts: &TermCounts, rows: &Rows, out: &mut dyn Write) -> Result<()> {
    let (text, bounds) = counts.terms.parts();
    write_list(out, text, |byte| [byte])?;
    write_list(out, &bounds[1..], |end| (end as u64).to_le_bytes())?;
    write_list(out, &counts.documents, u64::to_le_bytes)?;
    if let Some(totals) = &counts.totals {
        write_list(out, totals, u64::to_le_bytes)?;
    }
    for chunk in &rows.chunks {
        write_list(out, &chunk.row_ends, u32::to_le_bytes)?;
        write_list(out, &chunk.entries, encode_entry)?;
    }
    write_list(out, &[], u32::to_le_bytes)
}

/// Reads the terms at the start of a file. The file does not record whether it `has_totals`.
pub fn read_terms(file: &mut dyn Read, has_totals: bool) -> Result<TermCounts> {
    let text = read_list(file, |[byte]| byte)?;
    let mut terms = Batch::default();
    let mut start = 0;
    for end in read_list(file, |bytes| u64::from_le_bytes(bytes) as usize)? {
        terms.push([text.get(start..end).ok_or_else(damaged)?]);
        start = end;
    }
    let mut read_counts = || {
        let counts = read_list(file, u64::from_le_bytes)?;
        if counts.len() == terms.len() { Ok(counts) } else { Err(damaged()) }
    };
    let documents = read_counts()?;
    let totals = if has_totals { Some(read_counts()?) } else { None };
    Ok(TermCounts { terms, documents, totals })
}

/// Reads the rows that follow the terms. `columns` is the number of those terms.
pub fn read_rows(file: &mut dyn Read, columns: usize) -> Result<Rows> {
    let mut chunks = Vec::new();
    loop {
        let row_ends = read_list(file, u32::from_le_bytes)?;
        let Some(&len) = row_ends.last() else { return Ok(Rows { chunks, columns }) };
        let entries = read_list(file, decode_entry)?;
        let width = entries.iter().map(|entry| entry.column as usize + 1).max().unwrap_or(0);
        if !row_ends.is_sorted() || len as usize != entries.len() || width > columns {
            return Err(damaged());
        }
        chunks.push(Chunk { worker: 0, entries, row_ends });
    }
}

fn encode_entry(entry: Entry) -> [u8; 8] {
    (u64::from(entry.column) | (entry.count as u64) << 32).to_le_bytes()
}

fn decode_entry(bytes: [u8; 8]) -> Entry {
    let bits = u64::from_le_bytes(bytes);
    Entry { column: bits as u32, count: (bits >> 32) as i32 }
}

fn write_list<T: Copy, const N: usize>(
    out: &mut dyn Write,
    items: &[T],
    encode: impl Fn(T) -> [u8; N],
) -> Result<()> {
    let bytes = Vec::from_iter(items.iter().copied().map(encode)).into_flattened();
    out.write_all(&(bytes.len() as u64).to_le_bytes())?;
    out.write_all(&bytes)?;
    Ok(())
}

fn read_list<T, const N: usize>(
    file: &mut dyn Read,
    decode: impl Fn([u8; N]) -> T,
) -> Result<Vec<T>> {
    let mut len = [0; 8];
    file.read_exact(&mut len).map_err(|_| damaged())?;
    let len = u64::from_le_bytes(len);
    // A damaged length must not cause a huge allocation.
    let mut bytes = Vec::with_capacity(len.min(1 << 20) as usize);
    if file.take(len).read_to_end(&mut bytes)? as u64 != len {
        return Err(damaged());
    }
    Ok(bytes.as_chunks().0.iter().copied().map(decode).collect())
}

fn damaged() -> Error {
    Error::new(ErrorKind::Invalid, "these saved counts are damaged")
}
