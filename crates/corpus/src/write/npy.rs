//! NumPy's `.npy` files of one dimension.

use super::{BulkWriter, Written, invalid};
use bytemuck::NoUninit;
use lexloom_core::{Error, Result};
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
const ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };
pub(super) const HEADER_LEN: usize = 128;

/// A numeric type that NumPy has too.
pub trait Dtype: NoUninit {
    /// NumPy's letter for its kind: `u`, `i` or `f`.
    const KIND: char;

    /// Its name in a file's header, such as `<u2`.
    fn name() -> String {
        format!("{ORDER}{}{}", Self::KIND, size_of::<Self>())
    }
}

macro_rules! dtypes {
    ($($number:ty: $kind:literal),*) => {$(
        impl Dtype for $number {
            const KIND: char = $kind;
        }
    )*};
}

dtypes!(u16: 'u', u32: 'u', i32: 'i', i64: 'i', f64: 'f');

/// A header in version 1.0 of the format, padded to [`HEADER_LEN`] bytes.
pub(super) fn header(dtype: &str, shape: &str) -> Vec<u8> {
    let fields = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}");
    // The two bytes after the magic are the length of what follows them: 117 and a line feed.
    [MAGIC, b"\x76\x00", format!("{fields:117}\n").as_bytes()].concat()
}

pub(super) fn vector_header<T: Dtype>(len: usize) -> Vec<u8> {
    header(&T::name(), &format!("({len},)"))
}

/// Writes a file of `numbers`.
pub fn write<T: Dtype>(path: &Path, numbers: &[T]) -> Result<Written> {
    let mut out = BulkWriter::create(path, HEADER_LEN)?;
    out.extend(numbers)?;
    out.finish(&vector_header::<T>(numbers.len()))
}

/// Reads a file of `float64`.
pub fn read_reals(path: &Path) -> Result<Vec<f64>> {
    let mut array = ArrayReader::open_npy(path)?;
    if (array.kind, array.width) != (b'f', 8) {
        return Err(invalid("these numbers are not of the type float64", path));
    }
    let bytes = array.bytes(array.left)?;
    Ok(bytes.as_chunks().0.iter().map(|&number| f64::from_le_bytes(number)).collect())
}

/// Reads an array of little-endian numbers from a file, piece by piece.
pub(super) struct ArrayReader {
    pub file: BufReader<File>,
    pub path: PathBuf,
    /// As [`Dtype::KIND`].
    pub kind: u8,
    /// The bytes of each number.
    pub width: usize,
    /// How many numbers have not been read yet.
    pub left: usize,
}

impl ArrayReader {
    /// Opens a `.npy` file, which must be as long as its header says.
    pub fn open_npy(path: &Path) -> Result<Self> {
        let not_npy =
            || invalid("this is not a .npy file of little-endian numbers in one dimension", path);
        let mut file = BufReader::new(super::open(path)?);
        let mut start = [0; 10];
        if file.read_exact(&mut start).is_err() || !start.starts_with(MAGIC) {
            return Err(not_npy());
        }
        let mut fields = vec![0; u16::from_le_bytes([start[8], start[9]]).into()];
        file.read_exact(&mut fields).map_err(|_| not_npy())?;
        let fields = String::from_utf8_lossy(&fields);
        let between =
            |before: &str, after: &str| Some(fields.split_once(before)?.1.split_once(after)?.0);
        let left: usize =
            between("'shape': (", ",)").and_then(|len| len.parse().ok()).ok_or_else(not_npy)?;
        let Some(&[kind, width @ (b'2' | b'4' | b'8')]) =
            between("'descr': '<", "'").map(str::as_bytes)
        else {
            return Err(not_npy());
        };
        let width = usize::from(width - b'0');
        let room = file.get_ref().metadata()?.len().saturating_sub(file.stream_position()?);
        if room < left.saturating_mul(width) as u64 {
            return Err(invalid("the file is cut short", path));
        }
        Ok(Self { file, path: path.into(), kind, width, left })
    }

    /// An error about this file.
    pub fn error(&self, message: &str) -> Error {
        invalid(message, &self.path)
    }

    fn bytes(&mut self, count: usize) -> Result<Vec<u8>> {
        let Some(left) = self.left.checked_sub(count) else {
            return Err(self.error("the bounds go past the end of this array"));
        };
        self.left = left;
        let mut bytes = vec![0; count * self.width];
        self.file
            .read_exact(&mut bytes)
            .map_err(|error| Error::from(error).in_file(self.path.display()))?;
        Ok(bytes)
    }

    /// Appends the next `count` numbers, which must be integers.
    pub fn read<T: TryFrom<u64>>(&mut self, count: usize, out: &mut Vec<T>) -> Result<()> {
        if !matches!(self.kind, b'i' | b'u') {
            return Err(self.error("these numbers are not integers"));
        }
        for item in self.bytes(count)?.chunks(self.width) {
            let number = item.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
            let is_negative = self.kind == b'i' && item[self.width - 1] >= 0x80;
            match T::try_from(number) {
                Ok(number) if !is_negative => out.push(number),
                _ => return Err(self.error("a number is negative, or too large")),
            }
        }
        Ok(())
    }

    /// The next number, if any is left.
    pub fn next(&mut self) -> Result<Option<usize>> {
        let mut number = Vec::new();
        self.read(self.left.min(1), &mut number)?;
        Ok(number.pop())
    }
}
