//! A file or standard input: opened, decompressed and decoded.

mod compression;
mod encoding;
#[cfg(target_os = "linux")]
mod pipe;
mod stream;

pub(crate) use compression::Compression;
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
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Input<'a> {
    path: Option<&'a Path>,
    encoding: Option<Encoding>,
}

impl<'a> Input<'a> {
    /// The file at `path`, or standard input for `-`.
    pub fn new(path: &'a Path) -> Self {
        Self { path: (path != "-").then_some(path), encoding: None }
    }

    /// `-`, or no path at all, stands for standard input.
    pub fn all(paths: &'a [PathBuf], encoding: Option<Encoding>) -> Vec<Self> {
        let standard_input = paths.is_empty().then_some(Path::new("-"));
        let paths = paths.iter().map(PathBuf::as_path).chain(standard_input);
        paths.map(|path| Self::new(path).with_encoding(encoding)).collect()
    }

    /// Names the encoding of a text without a byte-order mark. The default is UTF-8.
    pub fn with_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { encoding, ..self }
    }

    /// Its path, unless it is standard input.
    pub fn path(&self) -> Option<&'a Path> {
        self.path
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.path.map_or("<stdin>".into(), |path| path.display().to_string())
    }

    /// Says that `error` is in this input.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.name())
    }

    /// Its length in bytes, or zero if that is not known.
    pub fn size(&self) -> usize {
        self.path.and_then(|path| path.metadata().ok()).map_or(0, |file| file.len() as usize)
    }

    /// Its bytes as they are stored.
    pub fn open_as_is(&self) -> Result<Box<dyn Read>> {
        Ok(match self.path {
            Some(path) => Box::new(File::open(path).map_err(|error| self.blame(error))?),
            None => Box::new(io::stdin()),
        })
    }

    /// Like [`Self::open_as_is`]. On Linux, a wait for a pipe ends once `is_cancelled` is set.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(crate) fn open_until(&self, is_cancelled: &Arc<AtomicBool>) -> Result<Box<dyn Read>> {
        #[cfg(target_os = "linux")]
        if !self.path.is_some_and(Path::is_file) {
            return Ok(Box::new(pipe::Pipe::open(self.path, Arc::clone(is_cancelled))?));
        }
        self.open_as_is()
    }

    /// Its text: decompressed, without a byte-order mark, and converted to UTF-8 from any other
    /// encoding. Text that is not converted is not checked either; [`check_utf8`] does that.
    pub fn open(&self) -> Result<impl Read + use<>> {
        decode(self.decompressed()?, self.encoding).map_err(|error| self.blame(error))
    }

    /// Like [`Self::open`], but UTF-8 keeps every byte, its byte-order mark included.
    pub fn open_verbatim(&self) -> Result<impl Read + use<>> {
        let stream = self.decompressed()?;
        if stream.buffered().starts_with(BYTE_ORDER_MARK) {
            return Ok(stream);
        }
        decode(stream, self.encoding).map_err(|error| self.blame(error))
    }

    /// Its bytes, decompressed and after any byte-order mark of UTF-8. They are converted only if an
    /// encoding was named.
    pub fn open_bytes(&self) -> Result<impl Read + use<>> {
        let mut stream = self.decompressed()?;
        if self.encoding.is_some() {
            return decode(stream, self.encoding).map_err(|error| self.blame(error));
        }
        if stream.buffered().starts_with(BYTE_ORDER_MARK) {
            stream.consume(BYTE_ORDER_MARK.len());
        }
        Ok(stream)
    }

    /// Its bytes, for a reader that takes a single text and no archive. The first are buffered.
    fn decompressed(&self) -> Result<Stream<'static>> {
        let open = || {
            let name = self.path.unwrap_or(Path::new(""));
            let mut stream = decompress(Stream::new(self.open_as_is()?), name)?;
            // Only what has arrived is looked at, since the rest may be a long time coming.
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

/// A binary format that holds texts or files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Tar,
    Zip,
    Parquet,
    Arrow,
}

impl Container {
    /// Recognizes a file by its first bytes. Old tar files have no signature, and need their name.
    pub fn of(head: &[u8], name: &Path) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            // Text may start with "PAR1", so the first field of a page or footer must follow.
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..]
            | [0xFF, 0xFF, 0xFF, 0xFF, _, _, _, 0, ..] => Some(Self::Arrow),
            _ if matches!(head.get(257..264), Some(b"ustar\x000" | b"ustar  "))
                && head.contains(&0) =>
            {
                Some(Self::Tar)
            }
            _ if ending(name) == "tar" => Some(Self::Tar),
            _ => None,
        }
    }
}

/// Decompresses the file called `name`, if it is compressed.
pub(crate) fn decompress<'a>(mut stream: Stream<'a>, name: &Path) -> Result<Stream<'a>> {
    if let Some(compression) = Compression::of(&mut stream)? {
        return compression.decompress(stream);
    }
    // In `data.parquet.gz` the ending often names only the compression of the pages.
    if Compression::named(name).is_some() && !stream.buffered().starts_with(b"PAR1") {
        let message = format!("this file ends in .{}, but is not compressed", last_ending(name));
        return Err(invalid(message).with_help("it is damaged, or needs another name"));
    }
    Ok(stream)
}

/// The ending of a file's name, before any for compression, in lower case.
pub(crate) fn ending(name: &Path) -> String {
    let last = last_ending(name);
    match Compression::named(name) {
        None => last,
        // These are `.tgz` and the like.
        Some(_) if last.starts_with('t') => "tar".into(),
        Some(_) => last_ending(Path::new(name.file_stem().unwrap_or_default())),
    }
}

fn last_ending(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
