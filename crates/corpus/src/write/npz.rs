//! A sparse matrix in the file that `scipy.sparse.load_npz` reads.

use super::npy::{Dtype, header, vector_header};
use super::{BulkWriter, Written};
use bytemuck::cast_slice;
use lexloom_core::Result;
use lexloom_vectorize::{Number, Rows, Weighting};
use std::io::{self, Write};
use std::path::Path;
use zip::write::{SimpleFileOptions, StreamWriter, ZipWriter};

type Archive<'a> = ZipWriter<StreamWriter<&'a mut BulkWriter>>;

/// A file with the counts of `rows` as `int64`, or with their weights as `float64`.
pub fn write(path: &Path, rows: &Rows, weighting: Option<Weighting<f64>>) -> Result<Written> {
    let stored = rows.stored();
    BulkWriter::with(path, |out| {
        let mut zip = ZipWriter::new_stream(out);
        start(&mut zip, "format", &header("|S3", "()"), 0)?;
        zip.write_all(b"csr")?;
        start_vector::<i64>(&mut zip, "shape", 2)?;
        append(&mut zip, &[rows.documents() as i64, rows.columns() as i64])?;
        if i32::try_from(stored.max(rows.columns())).is_ok() {
            write_structure::<i32>(&mut zip, rows)?;
        } else {
            write_structure::<i64>(&mut zip, rows)?;
        }
        if let Some(weighting) = weighting {
            start_vector::<f64>(&mut zip, "data", stored)?;
            rows.stream_weights(weighting, |weights| append(&mut zip, weights))?;
        } else {
            start_vector::<i64>(&mut zip, "data", stored)?;
            rows.stream_counts::<i64>(|counts| append(&mut zip, counts))?;
        }
        zip.finish().map_err(io::Error::from)?;
        Ok(())
    })
}

/// Says where the entries are.
fn write_structure<I: Number + Dtype>(zip: &mut Archive, rows: &Rows) -> Result<()> {
    start_vector::<I>(zip, "indptr", rows.documents() + 1)?;
    let mut bounds = vec![I::default()];
    let mut before = 0;
    for ends in rows.ends() {
        bounds.extend(ends.iter().map(|&end| I::from_integer(before + i64::from(end))));
        before += ends.last().map_or(0, |&len| i64::from(len));
    }
    append(zip, &bounds)?;
    start_vector::<I>(zip, "indices", rows.stored())?;
    rows.stream_indices::<I>(|indices| append(zip, indices))
}

fn start(zip: &mut Archive, name: &str, header: &[u8], bytes: usize) -> Result<()> {
    let options = SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .large_file(bytes >= 1 << 31);
    zip.start_file(format!("{name}.npy"), options).map_err(io::Error::from)?;
    Ok(zip.write_all(header)?)
}

fn start_vector<T: Dtype>(zip: &mut Archive, name: &str, len: usize) -> Result<()> {
    start(zip, name, &vector_header::<T>(len), len * size_of::<T>())
}

fn append<T: Dtype>(zip: &mut Archive, numbers: &[T]) -> Result<()> {
    Ok(zip.write_all(cast_slice(numbers))?)
}

/// Whether the file has the index with which an archive ends.
pub(super) fn is_whole(path: &Path) -> bool {
    std::fs::File::open(path).is_ok_and(|file| zip::ZipArchive::new(file).is_ok())
}
