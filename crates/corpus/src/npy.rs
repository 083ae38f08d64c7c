//! NumPy's `.npy` files of one dimension.

use bytemuck::{NoUninit, cast_slice};
use lexloom_core::{Error, ErrorKind, Result};
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
const ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };

/// A number that NumPy has a name for.
pub trait Dtype: NoUninit {
    const KIND: char;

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

dtypes!(i32: 'i', i64: 'i', u32: 'u', f64: 'f');

/// Version 1.0 of the format, padded to 128 bytes.
pub fn header(dtype: &str, shape: &str) -> Vec<u8> {
    let fields = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}");
    [MAGIC, b"\x76\x00", format!("{fields:117}\n").as_bytes()].concat()
}

/// Where the bounds of the documents in a file of ids are kept.
pub fn bounds_path(ids: &Path) -> PathBuf {
    ids.with_extension("bounds.npy")
}

/// Writes an array whose length is known only at its end.
pub struct Writer<T, W> {
    out: W,
    pub len: usize,
    items: PhantomData<T>,
}

impl<T: Dtype, W: Write + Seek> Writer<T, W> {
    pub fn new(mut out: W) -> Result<Self> {
        out.write_all(&header("", ""))?;
        Ok(Self { out, len: 0, items: PhantomData })
    }

    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.len += items.len();
        Ok(self.out.write_all(cast_slice(items))?)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.out.rewind()?;
        self.out.write_all(&header(&T::name(), &format!("({},)", self.len)))?;
        Ok(self.out.flush()?)
    }
}

/// Reads an array of integers, some at a time.
pub struct Reader {
    file: BufReader<File>,
    path: PathBuf,
    width: usize,
    is_signed: bool,
    /// The items not yet read.
    pub left: usize,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let (mut file, mut start) = (BufReader::new(File::open(path)?), [0; 10]);
            let refuse = || {
                Error::new(
                    ErrorKind::Invalid,
                    "this is not a .npy file of little-endian integers in one dimension",
                )
            };
            file.read_exact(&mut start)
                .ok()
                .filter(|()| start.starts_with(MAGIC))
                .ok_or_else(refuse)?;
            let mut fields = String::new();
            file.by_ref()
                .take(u16::from_le_bytes([start[8], start[9]]).into())
                .read_to_string(&mut fields)?;
            let between =
                |before: &str, after: &str| Some(fields.split_once(before)?.1.split_once(after)?.0);
            let left =
                between("'shape': (", ",)").and_then(|len| len.parse().ok()).ok_or_else(refuse)?;
            match between("'descr': '<", "'").map(str::as_bytes) {
                Some(&[kind @ (b'i' | b'u'), width @ (b'2' | b'4' | b'8')]) => Ok(Self {
                    file,
                    path: path.into(),
                    width: (width - b'0').into(),
                    is_signed: kind == b'i',
                    left,
                }),
                _ => Err(refuse()),
            }
        };
        open().map_err(|error: Error| error.in_file(path.display()))
    }

    pub fn refuse(&self, why: &str) -> Error {
        Error::new(ErrorKind::Invalid, why).in_file(self.path.display())
    }

    /// Appends the next `count` items.
    pub fn read<T: TryFrom<u64>>(&mut self, count: usize, out: &mut Vec<T>) -> Result<()> {
        self.left = self
            .left
            .checked_sub(count)
            .ok_or_else(|| self.refuse("the bounds go past the end of this array"))?;
        let (mut bytes, len) = (Vec::new(), count.saturating_mul(self.width));
        if self.file.by_ref().take(len as u64).read_to_end(&mut bytes)? < len {
            return Err(self.refuse("the file is cut short"));
        }
        for item in bytes.chunks(self.width) {
            let number = item.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
            let is_negative = self.is_signed && item[self.width - 1] >= 0x80;
            out.push(
                number
                    .try_into()
                    .ok()
                    .filter(|_| !is_negative)
                    .ok_or_else(|| self.refuse("a number is negative, or too large"))?,
            );
        }
        Ok(())
    }
}
