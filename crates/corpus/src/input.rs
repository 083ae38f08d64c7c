//! The files that a command reads.

use lexloom_core::text::BYTE_ORDER_MARK;
use lexloom_core::{Error, ErrorKind, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A file, or standard input.
pub struct Input<'a>(Option<&'a Path>);

/// How a file is compressed, by its name.
#[derive(PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
    Zstd,
}

impl<'a> Input<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self((path != "-").then_some(path))
    }

    /// `-`, or no path at all, stands for standard input.
    pub fn all(paths: &'a [PathBuf]) -> Vec<Self> {
        let named = paths.iter().map(|path| Self::new(path));
        named.chain(paths.is_empty().then_some(Self(None))).collect()
    }

    /// Fails if writing `output` would replace one of `paths`.
    pub fn protect(paths: &[PathBuf], output: &Path) -> Result<()> {
        let target = output.canonicalize().ok();
        match target.is_some() && paths.iter().any(|path| path.canonicalize().ok() == target) {
            true => Err(Error::new(ErrorKind::Invalid, "this input would be overwritten")
                .in_file(output.display())),
            false => Ok(()),
        }
    }

    /// Fails if `output` lies in a folder among `paths`, where a second run would read it.
    pub fn protect_folders(paths: &[PathBuf], output: &Path) -> Result<()> {
        let output = std::path::absolute(output)?;
        let target = output.ancestors().find_map(|path| path.canonicalize().ok());
        let holds = |path: &&PathBuf| {
            path.is_dir()
                && path
                    .canonicalize()
                    .is_ok_and(|path| target.iter().any(|it| it.starts_with(&path)))
        };
        paths.iter().find(holds).map_or(Ok(()), |path| {
            let error = Error::new(ErrorKind::Invalid, "the output would lie inside this input");
            Err(error.in_file(path.display()))
        })
    }

    pub fn path(&self) -> Option<&'a Path> {
        self.0
    }

    pub fn packing(&self) -> Packing {
        match &*ending_of(self.0) {
            "gz" | "gzip" => Packing::Gzip,
            "zst" | "zstd" => Packing::Zstd,
            _ => Packing::Plain,
        }
    }

    /// The ending of its name, before any for compression, in lower case.
    pub fn ending(&self) -> String {
        match self.packing() {
            Packing::Plain => ending_of(self.0),
            _ => ending_of(self.0.and_then(Path::file_stem).map(Path::new)),
        }
    }

    pub fn name(&self) -> String {
        self.0.map_or("<stdin>".into(), |path| path.display().to_string())
    }

    /// Says that `error` is in this input.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.name())
    }

    /// Says that `error` is in the text that starts at this line of this input.
    pub fn blame_line(&self, error: Error, line: usize) -> Error {
        match error.place() {
            Some(_) => self.blame(error.starting_at_line(line)),
            None => error.in_file(format_args!("{}:{line}", self.name())),
        }
    }

    /// Says that `error` is in a row of this input, which has no lines.
    pub fn blame_row(&self, error: Error, row: usize) -> Error {
        error.in_file(format_args!("{}, row {row}", self.name()))
    }

    /// Its length in bytes, or zero if that is not known.
    pub fn size(&self) -> usize {
        self.0.and_then(|path| path.metadata().ok()).map_or(0, |file| file.len() as usize)
    }

    pub fn open_as_is(&self) -> Result<Box<dyn Read>> {
        Ok(match self.0 {
            Some(path) => Box::new(File::open(path).map_err(|error| self.blame(error))?),
            None => Box::new(io::stdin()),
        })
    }

    /// Its bytes, decompressed and after any byte-order mark.
    pub fn open(&self) -> Result<impl Read + use<>> {
        self.decoded(self.open_as_is()?)
    }

    /// Does to `file` what [`Self::open`] does.
    pub fn decoded<R: Read + 'static>(&self, file: R) -> Result<impl Read + use<R>> {
        let mut reader = self.unpacked(file)?;
        let mut head = Vec::new();
        let read = reader.by_ref().take(BYTE_ORDER_MARK.len() as u64).read_to_end(&mut head);
        read.map_err(|error| self.blame(error))?;
        if head == BYTE_ORDER_MARK {
            head.clear();
        }
        Ok(io::Cursor::new(head).chain(reader))
    }

    pub fn unpacked(&self, file: impl Read + 'static) -> Result<Box<dyn Read>> {
        Ok(match self.packing() {
            Packing::Plain if matches!(&*self.ending(), "bz2" | "xz" | "zip") => {
                let error = Error::new(ErrorKind::Invalid, "only gzip and zstd are decompressed");
                return Err(self.blame(error.with_help("decompress it into a pipe")));
            }
            Packing::Plain => Box::new(file),
            Packing::Gzip => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Packing::Zstd => {
                let mut decoder = zstd::Decoder::new(file)?;
                // As `zstd --long=31` writes. Only such a file takes that much memory.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
        })
    }
}

fn ending_of(path: Option<&Path>) -> String {
    path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
