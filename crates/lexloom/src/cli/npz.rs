//! A sparse matrix in the file that `scipy.sparse.load_npz` reads.

use crate::{Matrix, Result};
use bytemuck::{NoUninit, cast_slice};
use std::io::{self, Write};
use zip::write::{SimpleFileOptions, ZipWriter};

/// A number that NumPy has a name for.
pub trait Dtype: NoUninit {
    const KIND: char;
}

impl Dtype for i32 {
    const KIND: char = 'i';
}

impl Dtype for i64 {
    const KIND: char = 'i';
}

impl Dtype for f64 {
    const KIND: char = 'f';
}

fn vector<T: Dtype>(items: &[T]) -> (String, String, &[u8]) {
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    (
        format!("{order}{}{}", T::KIND, size_of::<T>()),
        format!("({},)", items.len()),
        cast_slice(items),
    )
}

pub fn write(matrix: &Matrix<impl Dtype, impl Dtype>, out: &mut dyn Write) -> Result<()> {
    let shape = [matrix.indptr.len() as i64 - 1, matrix.columns as i64];
    let arrays = [
        ("format", ("|S3".into(), "()".into(), &b"csr"[..])),
        ("shape", vector(&shape)),
        ("indptr", vector(&matrix.indptr)),
        ("indices", vector(&matrix.indices)),
        ("data", vector(&matrix.data)),
    ];
    let mut zip = ZipWriter::new_stream(out);
    for (name, (dtype, shape, bytes)) in arrays {
        let options = SimpleFileOptions::default().large_file(bytes.len() >= 1 << 31);
        zip.start_file(format!("{name}.npy"), options).map_err(io::Error::from)?;
        // Version 1.0 of the format, with its header padded to 128 bytes.
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}");
        zip.write_all(
            &[b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat(),
        )?;
        zip.write_all(bytes)?;
    }
    zip.finish().map_err(io::Error::from)?;
    Ok(())
}
