//! A file that is being written, and the old file whose place it will take.

use super::hidden::{Hidden, folder_of};
use crate::{Error, Result};
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// The future contents of a file. If it is dropped before [`commit`](super::commit), nothing is
/// left of it.
///
/// The result is what writing with `open()` would give: symbolic links are followed, a file that may
/// not be written is refused, and an old file keeps its owner, permissions and extended attributes.
pub struct Draft {
    /// The path as it was given, for messages.
    path: PathBuf,
    /// The same after any links.
    pub(super) target: PathBuf,
    pub(super) file: File,
    /// On Linux a draft has no name until its commit, so that not even a kill leaves it behind.
    name: Option<Hidden>,
    /// The old file, if it has to be overwritten because no new file could take its place.
    pub(super) in_place: Option<File>,
    /// The bytes written since the disk was last told to start.
    pending: usize,
}

impl Draft {
    /// An empty draft of the file at `path`.
    pub fn create(path: &Path) -> Result<Self> {
        Self::start(path).map_err(|error| error.in_file(path.display()))
    }

    /// A draft with what `write` writes.
    pub fn with(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut draft = Self::create(path)?;
        let mut out = BufWriter::with_capacity(1 << 18, &mut draft);
        let written = write(&mut out).and_then(|()| Ok(out.flush()?));
        drop(out);
        written.map_err(|error| draft.blame(error))?;
        Ok(draft)
    }

    fn start(path: &Path) -> Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) if old.is_file() => Some(old),
            Ok(_) => return Err(not_plain().into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let target = follow_links(path)?;
        if old.is_some() {
            check_writable(&target)?;
        }
        let mut is_in_place = false;
        let (file, name) = match create_in(folder_of(&target)) {
            Ok(created) => created,
            Err(error) if old.is_some() && is_denied(&error) => {
                is_in_place = true;
                (tempfile::tempfile()?, None)
            }
            Err(error) => return Err(error),
        };
        if let Some(old) = &old
            && !is_in_place
        {
            is_in_place = !take_attributes(&file, &target, old);
        }
        let in_place =
            is_in_place.then(|| File::options().write(true).open(&target)).transpose()?;
        Ok(Self { path: path.into(), target, file, name, in_place, pending: 0 })
    }

    /// The path that the draft was made for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The open file, which can also be read.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Says that `error` is about this file, unless it already names one.
    pub fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.path.display())
    }

    pub(super) fn has_name(&self) -> bool {
        self.name.is_some()
    }

    /// The name under which the draft can be renamed.
    pub(super) fn take_name(&mut self) -> Result<Hidden> {
        match self.name.take() {
            Some(name) => Ok(name),
            None => Hidden::make(folder_of(&self.target), |name| unnamed::link(&self.file, name))
                .map(|(name, ())| name),
        }
    }
}

/// Has the disk start on the file while it is written, so that little is left for the final sync.
impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STEP: usize = 8 << 20;
        let written = self.file.write(&bytes[..bytes.len().min(STEP)])?;
        self.pending += written;
        if self.pending >= STEP {
            self.pending = 0;
            // SAFETY: the descriptor is open, and the call only starts writes that would come anyway.
            #[cfg(target_os = "linux")]
            unsafe {
                use std::os::fd::AsRawFd;
                libc::sync_file_range(self.file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
            }
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn not_plain() -> io::Error {
    io::Error::other("this is not a plain file")
}

fn is_denied(error: &Error) -> bool {
    error.kind() == crate::ErrorKind::Io(io::ErrorKind::PermissionDenied)
}

/// The absolute path of the file that writing to `path` would reach, which need not exist yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    // These lead to whatever the shell has open, which must not be replaced under it.
    const STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if names_folder || STREAMS.iter().any(|stream| path.starts_with(stream)) {
            return Err(not_plain());
        }
        let folder = folder_of(&path).canonicalize()?;
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(folder.join(path.file_name().ok_or_else(not_plain)?)),
        }
    }
    Err(io::Error::other("there are too many levels of symbolic links"))
}

fn create_in(folder: &Path) -> Result<(File, Option<Hidden>)> {
    match unnamed::create(folder) {
        Some(file) => Ok((file, None)),
        None => Hidden::create(folder).map(|(name, file)| (file, Some(name))),
    }
}

#[cfg(unix)]
fn check_writable(path: &Path) -> io::Result<()> {
    // Opening the file would have a container's file system copy all of it.
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(not(unix))]
fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

/// Makes `new` like the old file in all but its contents. Says whether it could have the same owner.
#[cfg(unix)]
fn take_attributes(new: &File, old_path: &Path, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    use xattr::FileExt;
    let has_owner =
        new.metadata().is_ok_and(|new| new.uid() == old.uid() && new.gid() == old.gid())
            || fchown(new, Some(old.uid()), Some(old.gid())).is_ok();
    // Some file systems have no permissions, and some attributes are the system's to set.
    _ = new.set_permissions(old.permissions());
    for name in xattr::list(old_path).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(old_path, &name) {
            _ = new.set_xattr(&name, &value);
        }
    }
    has_owner
}

#[cfg(not(unix))]
fn take_attributes(_new: &File, _old_path: &Path, _old: &Metadata) -> bool {
    true
}

/// Files that are in a folder's file system but have no name there yet.
#[cfg(target_os = "linux")]
mod unnamed {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::{Path, PathBuf};

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Gives nothing if the file system lacks such files, or `/proc` is not there to name them.
    pub fn create(folder: &Path) -> Option<File> {
        let mut options = File::options();
        let file =
            options.read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
        // Once it has a name, the lock tells other runs that it is in use.
        _ = file.try_lock();
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _name: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
