//! A file that is being written, and the old file whose place it will take.

use super::hidden::{HiddenFile, folder_of};
use super::platform::{self, unnamed};
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// A temporary file that holds the future contents of a target file. If it is dropped before
/// [`commit`](super::commit()), nothing is left of it.
///
/// The result is what writing with `open()` would give: symbolic links are followed, a file that may
/// not be written is refused, and an old file keeps its owner, permissions and extended attributes.
#[derive(Debug)]
pub struct Draft {
    /// The path as it was given, for messages.
    path: PathBuf,
    /// The absolute path after following symbolic links.
    pub(super) target: PathBuf,
    pub(super) file: File,
    /// On Linux a draft has no name until its commit, so that even a killed process leaves none.
    name: Option<HiddenFile>,
    /// The old file, if it has to be overwritten because no new file could take its place.
    pub(super) in_place: Option<File>,
    /// The number of bytes written since the last writeback was started.
    unflushed: usize,
}

impl Draft {
    /// Creates an empty draft of the file at `path`.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|error| error.in_file(path.display()))
    }

    /// Creates a draft of the file at `path`, and fills it with what `write` writes.
    pub fn with(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut draft = Self::create(path)?;
        let mut out = BufWriter::with_capacity(1 << 18, &mut draft);
        let written = write(&mut out).and_then(|()| Ok(out.flush()?));
        drop(out);
        written.map_err(|error| draft.blame(error))?;
        Ok(draft)
    }

    fn open(path: &Path) -> Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) if old.is_file() => Some(old),
            Ok(_) => return Err(not_a_plain_file().into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let target = follow_links(path)?;
        if old.is_some() {
            platform::check_writable(&target)?;
        }
        // The old file must be overwritten in place if its folder is read-only, or if the draft
        // cannot be given its owner.
        let must_overwrite;
        let (file, name) = match create_in(folder_of(&target)) {
            Ok((file, name)) => {
                must_overwrite =
                    old.is_some_and(|old| !platform::copy_attributes(&file, &target, &old));
                (file, name)
            }
            Err(error) if old.is_some() && is_denied(&error) => {
                must_overwrite = true;
                (tempfile::tempfile()?, None)
            }
            Err(error) => return Err(error),
        };
        let in_place =
            if must_overwrite { Some(File::options().write(true).open(&target)?) } else { None };
        Ok(Self { path: path.into(), target, file, name, in_place, unflushed: 0 })
    }

    /// The path that the draft was made for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The open file, which can also be read.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Adds this draft's path to `error`, unless the error already names a file.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.path.display())
    }

    pub(super) fn has_name(&self) -> bool {
        self.name.is_some()
    }

    /// Returns the hidden name from which the draft can be renamed. An unnamed draft gets one here.
    pub(super) fn take_name(&mut self) -> Result<HiddenFile> {
        if let Some(name) = self.name.take() {
            return Ok(name);
        }
        let link = |name: &Path| unnamed::link(&self.file, name);
        let (name, ()) = HiddenFile::make(folder_of(&self.target), link)?;
        Ok(name)
    }
}

/// Starts the writeback to the disk at intervals, so that little is left for the final sync.
impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const WRITEBACK_BYTES: usize = 8 << 20;
        let written = self.file.write(&bytes[..bytes.len().min(WRITEBACK_BYTES)])?;
        self.unflushed += written;
        if self.unflushed >= WRITEBACK_BYTES {
            self.unflushed = 0;
            platform::start_writeback(&self.file);
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn not_a_plain_file() -> io::Error {
    io::Error::other("this is not a plain file")
}

fn is_denied(error: &Error) -> bool {
    error.kind() == crate::ErrorKind::Io(io::ErrorKind::PermissionDenied)
}

/// The absolute path of the file that writing to `path` would reach, which need not exist yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    // These paths lead to a file that the shell has open, which a rename must not replace.
    const STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if names_folder || STREAMS.iter().any(|stream| path.starts_with(stream)) {
            return Err(not_a_plain_file());
        }
        let folder = folder_of(&path).canonicalize()?;
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(folder.join(path.file_name().ok_or_else(not_a_plain_file)?)),
        }
    }
    Err(io::Error::other("there are too many levels of symbolic links"))
}

/// Creates the file of a draft. It has a name only where the system lacks unnamed files.
fn create_in(folder: &Path) -> Result<(File, Option<HiddenFile>)> {
    match unnamed::create(folder) {
        Some(file) => Ok((file, None)),
        None => HiddenFile::create(folder).map(|(name, file)| (file, Some(name))),
    }
}
