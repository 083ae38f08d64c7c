//! A sparse matrix in the file that `scipy.sparse.load_npz` reads.

use super::npy::{Dtype, header, vector_header};
use super::{BulkWriter, Written};
use bytemuck::{NoUninit, cast_slice};
use lexloom_core::{Error, Result};
use lexloom_vectorize::{Number, Rows, Weighting};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use zip::write::{SimpleFileOptions, StreamWriter, ZipWriter};

/// Writes a matrix with the counts of `rows` as `int64`, or with their weights as `float64`.
pub fn write(path: &Path, rows: &Rows, weighting: Option<Weighting<f64>>) -> Result<Written> {
    let mut matrix = Writer::create(path)?;
    matrix.write_structure(rows)?;
    if let Some(weighting) = weighting {
        matrix.start_values::<f64>(rows.stored())?;
        rows.stream_weights(weighting, |weights| matrix.append(weights))?;
    } else {
        matrix.start_values::<i64>(rows.stored())?;
        rows.stream_counts::<i64>(|counts| matrix.append(counts))?;
    }
    matrix.finish()
}

/// Writes a matrix whose values the caller supplies. Its structure and its values may come in either
/// order. [`write()`] is the shorter way if the values are counts or their weights.
#[doc(hidden)] // Its public path is `unstable::NpzWriter`.
pub struct Writer {
    zip: ZipWriter<StreamWriter<BulkWriter>>,
    path: PathBuf,
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Writer {
    /// Starts a file for `path`, which has a temporary name until its commit.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { zip: ZipWriter::new_stream(BulkWriter::create(path, 0)?), path: path.into() })
    }

    /// Writes the shape, and the CSR arrays `indptr` and `indices`.
    pub fn write_structure(&mut self, rows: &Rows) -> Result<()> {
        self.start("format", &header("|S3", "()"), 0)?;
        self.append(b"csr")?;
        self.start_vector::<i64>("shape", 2)?;
        self.append(&[rows.documents() as i64, rows.columns() as i64])?;
        if i32::try_from(rows.stored().max(rows.columns())).is_ok() {
            self.write_indices::<i32>(rows)
        } else {
            self.write_indices::<i64>(rows)
        }
    }

    fn write_indices<I: Number + Dtype>(&mut self, rows: &Rows) -> Result<()> {
        self.start_vector::<I>("indptr", rows.documents() + 1)?;
        rows.stream_indptr::<I>(|piece| self.append(piece))?;
        self.start_vector::<I>("indices", rows.stored())?;
        rows.stream_indices::<I>(|indices| self.append(indices))
    }

    /// Starts the array of values, to which `len` must then be [appended](Self::append).
    pub fn start_values<T: Dtype>(&mut self, len: usize) -> Result<()> {
        self.start_vector::<T>("data", len)
    }

    /// Adds to the array that was started last.
    pub fn append<T: NoUninit>(&mut self, numbers: &[T]) -> Result<()> {
        self.zip.write_all(cast_slice(numbers)).map_err(|error| blame(error, &self.path))
    }

    /// Completes the file.
    pub fn finish(self) -> Result<Written> {
        let out = self.zip.finish().map_err(|error| blame(error.into(), &self.path))?;
        out.into_inner().finish(&[])
    }

    fn start_vector<T: Dtype>(&mut self, name: &str, len: usize) -> Result<()> {
        self.start(name, &vector_header::<T>(len), len * size_of::<T>())
    }

    fn start(&mut self, name: &str, header: &[u8], bytes: usize) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .large_file(bytes >= 1 << 31);
        let started = self.zip.start_file(format!("{name}.npy"), options);
        started.map_err(|error| blame(error.into(), &self.path))?;
        self.append(header)
    }
}

fn blame(error: io::Error, path: &Path) -> Error {
    Error::from(error).in_file(path.display())
}

/// Whether the file ends with a valid central directory, as a ZIP file that is not truncated does.
pub(super) fn is_whole(path: &Path) -> bool {
    std::fs::File::open(path).is_ok_and(|file| zip::ZipArchive::new(file).is_ok())
}
