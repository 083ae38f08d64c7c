//! The hidden files that writing needs for a while, and clearing those that a killed run left.
//!
//! A draft is locked for as long as its writer lives, so one that can be locked is a leftover. An old
//! file that is set aside is covered by the lock of its folder.

use super::{follow_links, shutdown};
use crate::Result;
use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

/// How the name of every such file starts.
pub const HIDDEN_PREFIX: &str = ".lexloom-";
const DRAFT_ENDING: &str = ".draft";
const LOCK: &str = ".lexloom-lock";

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether `path` leads to the very file that is open.
pub fn is_at(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(Handle::from_file);
    matches!((open, Handle::from_path(path)), (Ok(open), Ok(named)) if open == named)
}

/// The name of a hidden file, which is removed when this is dropped.
pub(super) struct Hidden(PathBuf);

impl Hidden {
    /// Has `make` put a file under a new name in `folder`.
    pub fn make<T>(folder: &Path, make: impl FnOnce(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        let unique =
            RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()));
        let path = folder.join(format!("{HIDDEN_PREFIX}{unique:016x}{DRAFT_ENDING}"));
        shutdown::uninterrupted(|| {
            let made = make(&path)?;
            shutdown::remember(&path);
            Ok((Self(path), made))
        })
    }

    /// A new, empty and locked file in `folder`.
    pub fn create(folder: &Path) -> Result<(Self, File)> {
        loop {
            let (name, file) = Self::make(folder, |path| File::create_new(path))?;
            // Another run may have taken it for a leftover before it was locked.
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

impl Drop for Hidden {
    fn drop(&mut self) {
        // After a rename there is nothing to remove.
        _ = fs::remove_file(&self.0);
        shutdown::forget(&self.0);
    }
}

/// The right to rename several files in a folder, which one process has at a time.
pub(super) struct FolderLock {
    path: PathBuf,
    /// Where no lock can be had, as on some network file systems, we do without.
    file: Option<File>,
}

impl FolderLock {
    /// Gives nothing while another has the lock.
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
            Ok(()) if !is_at(&file, &path) => None,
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

/// Removes what killed runs left in the folder where `output` would be written, as far as it may.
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
    _ = shutdown::uninterrupted(|| {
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
