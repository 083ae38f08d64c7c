//! A sparse matrix in the file that `scipy.sparse.load_npz` reads.

use super::npy::{Dtype, header};
use bytemuck::cast_slice;
use lexloom_core::Result;
use lexloom_vectorize::{Matrix, Number, Rows};
use std::io::{self, Seek, Write};
use zip::write::{SimpleFileOptions, ZipWriter};

/// Writes `rows` a piece at a time, with the values that `weigh` makes of each piece's counts.
pub fn write<I: Number + Dtype, V: Number + Dtype>(
    rows: &Rows,
    weigh: impl Fn(&mut Matrix<I, V>),
    out: &mut dyn Write,
) -> Result<()> {
    let (mut zip, stored, mut before) = (ZipWriter::new_stream(out), rows.stored(), 0);
    start(&mut zip, "format", &header("|S3", "()"), 0)?;
    zip.write_all(b"csr")?;
    vector(&mut zip, "shape", 2, [vec![rows.documents() as i64, rows.columns() as i64]])?;
    let ends = rows.ends().map(|ends| {
        let base = before;
        before += ends.last().map_or(0, |&len| i64::from(len));
        ends.iter().map(|&end| I::from_integer(base + i64::from(end))).collect()
    });
    vector(&mut zip, "indptr", rows.documents() + 1, [vec![I::default()]].into_iter().chain(ends))?;
    vector(&mut zip, "indices", stored, rows.pieces::<I, V>().map(|piece| piece.indices))?;
    let values = rows.pieces().map(|mut piece| (weigh(&mut piece), piece.data).1);
    vector(&mut zip, "data", stored, values)?;
    zip.finish().map_err(io::Error::from)?;
    Ok(())
}

fn start(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    header: &[u8],
    bytes: usize,
) -> Result<()> {
    let options = SimpleFileOptions::default().large_file(bytes >= 1 << 31);
    zip.start_file(format!("{name}.npy"), options).map_err(io::Error::from)?;
    Ok(zip.write_all(header)?)
}

fn vector<T: Dtype>(
    zip: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    len: usize,
    pieces: impl IntoIterator<Item = Vec<T>>,
) -> Result<()> {
    start(zip, name, &header(&T::name(), &format!("({len},)")), len * size_of::<T>())?;
    Ok(pieces.into_iter().try_for_each(|piece| zip.write_all(cast_slice(&piece)))?)
}
