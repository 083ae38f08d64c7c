//! Counted rows with their terms, put aside in a file until the whole vocabulary is known.
//!
//! The file is lists of little-endian numbers, each after its length.

use crate::Rows;
use crate::rows::Chunk;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_tables::Batch;
use std::io::{Read, Write};

/// The first part of such a file.
pub struct Spill {
    /// The term of each column.
    pub terms: Batch,
    /// The documents that have each.
    pub documents: Vec<u64>,
    /// How often each occurs, if that is wanted.
    pub totals: Option<Vec<u64>>,
}

impl Spill {
    /// Writes the terms, and then `rows`.
    pub fn write(&self, rows: &Rows, out: &mut dyn Write) -> Result<()> {
        let (text, bounds) = self.terms.parts();
        put(out, text.iter().map(|&byte| [byte]))?;
        put(out, bounds[1..].iter().map(|&end| (end as u64).to_le_bytes()))?;
        put(out, self.documents.iter().map(|own| own.to_le_bytes()))?;
        if let Some(totals) = &self.totals {
            put(out, totals.iter().map(|total| total.to_le_bytes()))?;
        }
        for Chunk { entries, ends, .. } in &rows.chunks {
            put(out, ends.iter().map(|end| end.to_le_bytes()))?;
            let join = |&(column, count): &(u32, i32)| u64::from(column) | (count as u64) << 32;
            put(out, entries.iter().map(|entry| join(entry).to_le_bytes()))?;
        }
        put::<4>(out, [].into_iter())
    }

    /// Reads the terms. The file does not say whether it has their totals.
    pub fn read(file: &mut dyn Read, has_totals: bool) -> Result<Self> {
        let (text, mut terms, mut start) = (get(file, |[byte]| byte)?, Batch::default(), 0);
        for end in get(file, |bytes| u64::from_le_bytes(bytes) as usize)? {
            terms.push([text.get(std::mem::replace(&mut start, end)..end).ok_or_else(damaged)?]);
        }
        let documents = get(file, u64::from_le_bytes)?;
        let totals = has_totals.then(|| get(file, u64::from_le_bytes)).transpose()?;
        if documents.len() != terms.len()
            || totals.as_ref().is_some_and(|all| all.len() != terms.len())
        {
            return Err(damaged());
        }
        Ok(Self { terms, documents, totals })
    }

    /// Reads the rows that follow the terms.
    pub fn read_rows(&self, file: &mut dyn Read) -> Result<Rows> {
        let mut rows = Rows { chunks: Vec::new(), columns: self.terms.len() };
        loop {
            let ends = get(file, u32::from_le_bytes)?;
            let Some(&len) = ends.last() else { return Ok(rows) };
            let split = |entry: u64| (entry as u32, (entry >> 32) as i32);
            let entries = get(file, |bytes| split(u64::from_le_bytes(bytes)))?;
            let widest = entries.iter().map(|entry| entry.0 as usize + 1).max().unwrap_or(0);
            if !ends.is_sorted() || len as usize != entries.len() || widest > rows.columns {
                return Err(damaged());
            }
            rows.chunks.push(Chunk { worker: 0, entries, ends });
        }
    }
}

fn damaged() -> Error {
    Error::new(ErrorKind::Invalid, "these saved counts are damaged")
}

fn put<const N: usize>(out: &mut dyn Write, items: impl Iterator<Item = [u8; N]>) -> Result<()> {
    let bytes = Vec::from_iter(items).into_flattened();
    Ok(out.write_all(&(bytes.len() as u64).to_le_bytes()).and_then(|()| out.write_all(&bytes))?)
}

fn get<const N: usize, T>(file: &mut dyn Read, item: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
    let mut len = [0; 8];
    file.read_exact(&mut len).map_err(|_| damaged())?;
    let len = u64::from_le_bytes(len);
    let mut bytes = Vec::with_capacity(len.min(1 << 20) as usize);
    match file.take(len).read_to_end(&mut bytes)? as u64 == len {
        true => Ok(bytes.as_chunks().0.iter().copied().map(item).collect()),
        false => Err(damaged()),
    }
}
