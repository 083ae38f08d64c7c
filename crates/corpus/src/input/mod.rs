//! A file or standard input: opened, decompressed and decoded.

mod compression;
mod container;
mod encoding;
#[cfg(target_os = "linux")]
mod pipe;
mod stream;

pub(crate) use compression::{Compression, decompress, ending};
pub(crate) use container::Container;
pub(crate) use encoding::decode;
pub use encoding::{Encoding, check_utf8};
pub(crate) use stream::{MAX_RECORD, Stream, grow, too_long};

use crate::invalid;
use lexloom_core::text::BYTE_ORDER_MARK;
use lexloom_core::{Error, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A file, or standard input.
///
/// ```
/// use lexloom_corpus::Input;
///
/// let path = tempfile::NamedTempFile::new()?.into_temp_path();
/// std::fs::write(&path, b"caf\xE9")?;
/// let input = Input::new(&path).with_encoding(Some("cp1252".parse()?));
/// assert_eq!(std::io::read_to_string(input.open()?)?, "café");
/// # Ok::<(), lexloom_corpus::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input<'a> {
    path: Option<&'a Path>,
    encoding: Option<Encoding>,
}

impl<'a> Input<'a> {
    /// The file at `path`, or standard input for `-`.
    pub fn new(path: &'a Path) -> Self {
        Self { path: (path != "-").then_some(path), encoding: None }
    }

    /// An input for each path, or standard input if there are no paths.
    pub(crate) fn all(paths: &'a [PathBuf], encoding: Option<Encoding>) -> Vec<Self> {
        if paths.is_empty() {
            return vec![Self::new(Path::new("-")).with_encoding(encoding)];
        }
        paths.iter().map(|path| Self::new(path).with_encoding(encoding)).collect()
    }

    /// Names the encoding of a text without a byte-order mark. The default is UTF-8.
    pub fn with_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { encoding, ..self }
    }

    /// The path, or `None` for standard input.
    pub fn path(&self) -> Option<&'a Path> {
        self.path
    }

    /// The name that messages use: the path, or `<stdin>`.
    pub fn name(&self) -> String {
        self.path.map_or("<stdin>".into(), |path| path.display().to_string())
    }

    /// Names this input as the file of `error`, unless the error already names one.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.name())
    }

    /// The stored length in bytes, or zero if that is not known.
    pub(crate) fn size(&self) -> usize {
        self.path.and_then(|path| path.metadata().ok()).map_or(0, |file| file.len() as usize)
    }

    /// The bytes as they are stored.
    pub(crate) fn open_as_is(&self) -> Result<Box<dyn Read>> {
        Ok(match self.path {
            Some(path) => Box::new(File::open(path).map_err(|error| self.blame(error))?),
            None => Box::new(io::stdin()),
        })
    }

    /// Like [`Self::open_as_is`]. On Linux, a wait for a pipe ends once `is_cancelled` is set.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(crate) fn open_cancellable(&self, is_cancelled: &Arc<AtomicBool>) -> Result<Box<dyn Read>> {
        #[cfg(target_os = "linux")]
        if !self.path.is_some_and(Path::is_file) {
            return Ok(Box::new(pipe::Pipe::open(self.path, Arc::clone(is_cancelled))?));
        }
        self.open_as_is()
    }

    /// Opens the text: decompressed, without a byte-order mark, and converted to UTF-8 from any
    /// other encoding. Text that should already be UTF-8 is passed on without being validated.
    pub fn open(&self) -> Result<impl Read + use<>> {
        decode(self.decompressed()?, self.encoding).map_err(|error| self.blame(error))
    }

    /// Like [`Self::open`], but UTF-8 keeps every byte, its byte-order mark included.
    pub(crate) fn open_verbatim(&self) -> Result<impl Read + use<>> {
        let stream = self.decompressed()?;
        if stream.buffered().starts_with(BYTE_ORDER_MARK) {
            return Ok(stream);
        }
        decode(stream, self.encoding).map_err(|error| self.blame(error))
    }

    /// The decompressed bytes after any byte-order mark of UTF-8. They are converted only if an
    /// encoding was named.
    pub(crate) fn open_bytes(&self) -> Result<impl Read + use<>> {
        let mut stream = self.decompressed()?;
        if self.encoding.is_some() {
            return decode(stream, self.encoding).map_err(|error| self.blame(error));
        }
        if stream.buffered().starts_with(BYTE_ORDER_MARK) {
            stream.consume(BYTE_ORDER_MARK.len());
        }
        Ok(stream)
    }

    /// The decompressed bytes, of which the first are already buffered. This refuses a [`Container`].
    fn decompressed(&self) -> Result<Stream<'static>> {
        let open = || {
            let name = self.path.unwrap_or(Path::new(""));
            let mut stream = decompress(Stream::new(self.open_as_is()?), name)?;
            // A terminal or a pipe may not deliver more than a line for a long time.
            stream.peek_line(8)?;
            match Container::of(stream.buffered(), name) {
                None => Ok(stream),
                Some(Container::Tar | Container::Zip) => Err(invalid("this is an archive")
                    .with_help("unpack it, and name the files that are wanted")),
                Some(Container::Parquet | Container::Arrow) => {
                    Err(invalid("this is a Parquet or Arrow file, and not text"))
                }
            }
        };
        open().map_err(|error| self.blame(error))
    }
}
