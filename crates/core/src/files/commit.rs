//! Putting the drafts of one output in place, all or none.

use super::hidden::{FolderLock, HiddenFile, folder_of};
use super::{Draft, shutdown};
use crate::Result;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Puts `drafts` in place and removes the `obsolete` files, which an earlier output under the same
/// name may have had. After an error, every file is as it was.
///
/// No system renames two files in one step. So the old files are moved away from the first to the
/// last, and the new ones appear from the last to the first. Even if the process is killed, a file
/// that exists therefore has all later files of the same output beside it. Pass the main file first,
/// so that a reader who finds it also finds the others.
pub fn commit(mut drafts: Vec<Draft>, obsolete: &[PathBuf]) -> Result<()> {
    for draft in drafts.iter().filter(|draft| draft.in_place.is_none()) {
        draft.file.sync_all().map_err(|error| draft.blame(error))?;
    }
    // A single file needs no lock. The set is sorted, so all processes lock in the same order.
    let mut folders = BTreeSet::new();
    if drafts.len() + obsolete.len() > 1 {
        folders.extend(drafts.iter().map(|draft| folder_of(&draft.target).to_owned()));
    }
    while !shutdown::critical_section(|| try_commit(&mut drafts, obsolete, &folders))? {
        // The wait is outside the critical section, so that Ctrl-C can end the process meanwhile.
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// Commits the drafts and returns true, or returns false if another commit has locked a folder.
fn try_commit(
    drafts: &mut [Draft],
    obsolete: &[PathBuf],
    folders: &BTreeSet<PathBuf>,
) -> Result<bool> {
    let locks = folders.iter().map(|folder| FolderLock::try_take(folder));
    let Some(_locks) = locks.collect::<Option<Vec<_>>>() else { return Ok(false) };
    let mut log = UndoLog::default();
    if let Err(error) = log.apply(drafts, obsolete) {
        log.roll_back();
        return Err(error);
    }
    Ok(true)
}

/// What a commit has changed so far. Dropping it deletes the old files that were set aside.
#[derive(Default)]
struct UndoLog(Vec<Change>);

enum Change {
    /// A file that will be overwritten in place was made longer.
    Extended { file: File, old_len: u64 },
    /// The old file at `path` was renamed to `backup`.
    SetAside { path: PathBuf, backup: HiddenFile },
    /// A draft was renamed to this path.
    Placed(PathBuf),
}

impl UndoLog {
    /// Makes the changes of a commit, and records each.
    fn apply(&mut self, drafts: &mut [Draft], obsolete: &[PathBuf]) -> Result<()> {
        // The steps that need room on the disk come first, while every old file is still in place.
        let mut names = Vec::new();
        for draft in drafts.iter_mut() {
            if let Some(old) = &draft.in_place {
                self.extend(old, &draft.file).map_err(|error| draft.blame(error))?;
                names.push(None);
            } else {
                names.push(Some(draft.take_name().map_err(|error| draft.blame(error))?));
            }
        }
        let obsolete: Vec<_> = obsolete.iter().filter(|path| path.is_file()).collect();
        // A single file need not be set aside, because one rename replaces it atomically.
        if drafts.len() + obsolete.len() > 1 {
            for draft in drafts.iter().filter(|draft| draft.in_place.is_none()) {
                self.set_aside(&draft.target).map_err(|error| draft.blame(error))?;
            }
            for path in obsolete {
                self.set_aside(path).map_err(|error| error.in_file(path.display()))?;
            }
        }
        for (draft, name) in drafts.iter().zip(names).rev() {
            if let Some(old) = &draft.in_place {
                overwrite(old, &draft.file).map_err(|error| draft.blame(error))?;
            } else if let Some(name) = name {
                fs::rename(name.path(), &draft.target).map_err(|error| draft.blame(error))?;
                self.0.push(Change::Placed(draft.target.clone()));
            }
        }
        Ok(())
    }

    /// Appends the part of `new` that lies past the end of `old`, so that a full disk shows while
    /// the old contents are still whole.
    fn extend(&mut self, mut old: &File, mut new: &File) -> io::Result<()> {
        let old_len = old.seek(SeekFrom::End(0))?;
        self.0.push(Change::Extended { file: old.try_clone()?, old_len });
        new.seek(SeekFrom::Start(old_len))?;
        io::copy(&mut new, &mut old)?;
        Ok(())
    }

    fn set_aside(&mut self, path: &Path) -> Result<()> {
        if path.is_file() {
            let (backup, ()) = HiddenFile::make(folder_of(path), |name| fs::rename(path, name))?;
            self.0.push(Change::SetAside { path: path.into(), backup });
        }
        Ok(())
    }

    fn roll_back(self) {
        for change in self.0.into_iter().rev() {
            // An error here is ignored, because the caller reports the one that stopped the commit.
            _ = match change {
                Change::Extended { file, old_len } => file.set_len(old_len),
                Change::SetAside { path, backup } => fs::rename(backup.path(), path),
                Change::Placed(path) => fs::remove_file(path),
            };
        }
    }
}

/// Copies `new` over the contents of `old`. This is the one step that cannot be undone.
fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    old.rewind()?;
    new.rewind()?;
    let len = io::copy(&mut new, &mut old)?;
    old.set_len(len)?;
    old.sync_all()
}
