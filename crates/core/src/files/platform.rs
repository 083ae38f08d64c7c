//! The steps of writing a draft that differ between operating systems.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Tells the system to start writing `file` to the disk, without waiting for that.
#[cfg(target_os = "linux")]
pub fn start_writeback(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and the call only starts writes that would come anyway.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
pub fn start_writeback(_file: &File) {}

/// Fails if this process may not write to the file at `path`.
#[cfg(unix)]
pub fn check_writable(path: &Path) -> io::Result<()> {
    // Opening the file for writing would make a container's overlay file system copy all of it.
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

#[cfg(not(unix))]
pub fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

/// Gives `new` the owner, permissions and extended attributes of the old file. Returns false if the
/// owner could not be set.
#[cfg(unix)]
pub fn copy_attributes(new: &File, old_path: &Path, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    use xattr::FileExt;
    let has_owner =
        new.metadata().is_ok_and(|new| new.uid() == old.uid() && new.gid() == old.gid())
            || fchown(new, Some(old.uid()), Some(old.gid())).is_ok();
    // Errors are ignored: some file systems have no permissions, and some attributes can be set
    // only by the system.
    _ = new.set_permissions(old.permissions());
    for name in xattr::list(old_path).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(old_path, &name) {
            _ = new.set_xattr(&name, &value);
        }
    }
    has_owner
}

#[cfg(not(unix))]
pub fn copy_attributes(_new: &File, _old_path: &Path, _old: &Metadata) -> bool {
    true
}

/// Files that exist in a folder's file system but have no name there yet (`O_TMPFILE`).
#[cfg(target_os = "linux")]
pub mod unnamed {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::{Path, PathBuf};

    fn proc_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Returns `None` if the file system lacks such files, or if `/proc`, which [`link`] needs, is
    /// not mounted.
    pub fn create(folder: &Path) -> Option<File> {
        let mut options = File::options();
        let file =
            options.read(true).write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
        // Once it has a name, the lock tells other runs that it is in use.
        _ = file.try_lock();
        proc_path(&file).exists().then_some(file)
    }

    /// Gives a file from [`create`] its name.
    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(linkat(CWD, proc_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
pub mod unnamed {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _name: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
