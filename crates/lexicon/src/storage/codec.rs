//! The little-endian fields that blocks are made of. docs/lexicon.md describes the format.

use lexloom_core::{Error, ErrorKind};

/// A part of a lexicon that is saved and loaded as a unit.
pub trait Block: Default {
    fn write(&self, out: &mut Vec<u8>);

    /// Decodes and validates a block. Returns `None` unless it is safe to use.
    fn read(fields: &mut FieldReader) -> Option<Self>;
}

/// Reads fields in order. Each method returns `None` if too few bytes are left.
pub struct FieldReader<'a> {
    rest: &'a [u8],
}

impl<'a> FieldReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Reads what [`put_bytes`] wrote.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.u32()?;
        self.rest.split_off(..len as usize)
    }

    /// Reads what [`put_numbers`] wrote.
    pub fn numbers<T: From<u32>>(&mut self) -> Option<Vec<T>> {
        let (numbers, _) = self.bytes()?.as_chunks();
        Some(numbers.iter().map(|&bytes| u32::from_le_bytes(bytes).into()).collect())
    }
}

/// Appends the length of `bytes`, and then the bytes.
pub fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

/// Appends the length of `numbers` in bytes, and then each as a `u32`.
pub fn put_numbers<T: Copy + Into<u32>>(numbers: &[T], out: &mut Vec<u8>) {
    let bytes: Vec<u8> = numbers.iter().flat_map(|&number| number.into().to_le_bytes()).collect();
    put_bytes(&bytes, out);
}

/// The error for blocks that are valid one by one but contradict each other. Accidental damage
/// fails a checksum first, so only a forged file leads here.
#[cold]
pub fn inconsistent() -> Error {
    Error::new(ErrorKind::Invalid, "the lexicon's file is damaged: its parts do not agree")
}
