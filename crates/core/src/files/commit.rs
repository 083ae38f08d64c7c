//! Putting the drafts of one output in place, all or none.

use super::hidden::{FolderLock, Hidden, folder_of};
use super::{Draft, shutdown};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Puts `drafts` in place and removes the `obsolete` files, which an earlier output under the same
/// name may have had. After an error, all is as it was.
///
/// No system renames two files in one step. So the old files are taken away from the first to the
/// last, and the new ones appear from the last to the first. Even after a kill, a file that is there
/// has all later ones of its own output beside it. The main file therefore comes first.
pub fn commit(mut drafts: Vec<Draft>, obsolete: &[PathBuf]) -> Result<()> {
    for draft in drafts.iter().filter(|draft| draft.in_place.is_none()) {
        draft.file.sync_all().map_err(|error| draft.blame(error))?;
    }
    let mut folders = BTreeSet::new();
    if drafts.len() + obsolete.len() > 1 {
        folders.extend(drafts.iter().map(|draft| folder_of(&draft.target).to_owned()));
    }
    loop {
        let is_done = shutdown::uninterrupted(|| {
            let locks = folders.iter().map(|folder| FolderLock::try_take(folder));
            let Some(_locks) = locks.collect::<Option<Vec<_>>>() else { return Ok(false) };
            let mut changes = Changes::default();
            let outcome = changes.make(&mut drafts, obsolete);
            if outcome.is_err() {
                changes.undo();
            }
            outcome.map(|()| true)
        })?;
        if is_done {
            return Ok(());
        }
        // Waiting outside the step leaves Ctrl-C free to act.
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// What a commit has done so far.
#[derive(Default)]
struct Changes(Vec<Change>);

enum Change {
    Extended { file: File, old_len: u64 },
    SetAside { path: PathBuf, now: Hidden },
    Placed(PathBuf),
}

impl Changes {
    fn make(&mut self, drafts: &mut [Draft], obsolete: &[PathBuf]) -> Result<()> {
        // All that needs room on the disk comes first.
        let mut names = Vec::new();
        for draft in drafts.iter_mut() {
            let name = match &draft.in_place {
                Some(old) => self.extend(old, &draft.file).map(|()| None).map_err(Error::from),
                None => draft.take_name().map(Some),
            };
            names.push(name.map_err(|error| draft.blame(error))?);
        }
        let obsolete: Vec<_> = obsolete.iter().filter(|path| path.is_file()).collect();
        // A file on its own is replaced by one rename.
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
        io::copy(&mut new, &mut old).map(drop)
    }

    fn set_aside(&mut self, path: &Path) -> Result<()> {
        if path.is_file() {
            let (now, ()) = Hidden::make(folder_of(path), |name| fs::rename(path, name))?;
            self.0.push(Change::SetAside { path: path.into(), now });
        }
        Ok(())
    }

    fn undo(self) {
        for change in self.0.into_iter().rev() {
            // The first error is the one to report.
            _ = match change {
                Change::Extended { file, old_len } => file.set_len(old_len),
                Change::SetAside { path, now } => fs::rename(now.path(), path),
                Change::Placed(path) => fs::remove_file(path),
            };
        }
    }
}

fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    old.rewind()?;
    new.rewind()?;
    let len = io::copy(&mut new, &mut old)?;
    old.set_len(len)?;
    old.sync_all()
}
