//! The hidden temporary files of a write, and the removal of those that a killed process left.
//!
//! A draft is locked for as long as its writer lives, so a draft that can be locked is a leftover.
//! An old file that a commit has set aside is not locked itself. The lock on its folder protects it.

use super::{follow_links, shutdown};
use crate::Result;
use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

/// The start of the name of every hidden file that Lexloom makes.
pub const HIDDEN_PREFIX: &str = ".lexloom-";
const DRAFT_ENDING: &str = ".draft";
const LOCK: &str = ".lexloom-lock";

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether `path` still names the open `file`, which has been neither replaced nor removed.
pub fn is_same_file(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(Handle::from_file);
    matches!((open, Handle::from_path(path)), (Ok(open), Ok(named)) if open == named)
}

/// The path of a hidden file. Dropping this value removes the file.
#[derive(Debug)]
pub(super) struct HiddenFile(PathBuf);

impl HiddenFile {
    /// Picks a new hidden name in `folder`, and calls `make` to create, link or rename a file to it.
    pub fn make<T>(folder: &Path, make: impl FnOnce(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        let unique =
            RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()));
        let path = folder.join(format!("{HIDDEN_PREFIX}{unique:016x}{DRAFT_ENDING}"));
        shutdown::critical_section(|| {
            let made = make(&path)?;
            shutdown::remember(&path);
            Ok((Self(path), made))
        })
    }

    /// Creates an empty, locked file in `folder`.
    pub fn create(folder: &Path) -> Result<(Self, File)> {
        loop {
            let (name, file) = Self::make(folder, |path| File::create_new(path))?;
            // Another process may have mistaken the file for a leftover before it was locked.
            let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
            if !is_taken && name.0.exists() {
                return Ok((name, file));
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for HiddenFile {
    fn drop(&mut self) {
        // After a rename there is nothing to remove.
        _ = fs::remove_file(&self.0);
        shutdown::forget(&self.0);
    }
}

/// An exclusive lock on a folder, which a commit of several files holds during its renames.
pub(super) struct FolderLock {
    path: PathBuf,
    /// This is `None` if the lock file cannot be opened. The commit then goes ahead without a lock,
    /// as it does on a network file system that has no locks.
    file: Option<File>,
}

impl FolderLock {
    /// Returns `None` while another commit holds the lock.
    pub fn try_take(folder: &Path) -> Option<Self> {
        let path = folder.join(LOCK);
        let created =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        // Another user's file can be locked, though not written.
        let Ok(file) = created.or_else(|_| File::open(&path)) else {
            return Some(Self { path, file: None });
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            // Its last holder may have removed it since it was opened.
            Ok(()) if !is_same_file(&file, &path) => None,
            _ => Some(Self { path, file: Some(file) }),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        if self.file.is_some() {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Removes the hidden files that killed processes left in the folder where `output` would be
/// written. A file that cannot be removed is passed over.
pub fn clear_leftovers(output: &Path) {
    let Ok(target) = follow_links(output) else { return };
    let folder = folder_of(&target);
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let is_ours =
            name == LOCK || name.starts_with(HIDDEN_PREFIX) && name.ends_with(DRAFT_ENDING);
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_file()) {
            found.push(entry.path());
        }
    }
    if found.is_empty() {
        return;
    }
    _ = shutdown::critical_section(|| {
        let Some(_lock) = FolderLock::try_take(folder) else { return Ok(()) };
        for path in found {
            // NFS locks only a file that is open for writing.
            if let Ok(file) = File::options().write(true).open(&path)
                && file.try_lock().is_ok()
            {
                _ = fs::remove_file(&path);
            }
        }
        Ok(())
    });
}
