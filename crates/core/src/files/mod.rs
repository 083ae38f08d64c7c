//! Atomic writes: no file is ever seen half-written, and the files of one output change together.
//!
//! Each file is written as a [`Draft`], which is a temporary file in the folder of its target, and
//! [`commit()`] renames the drafts into place. Nothing here changes a setting of the process. A
//! program that handles signals calls [`track_drafts`] first, and [`remove_drafts`] before it ends.

mod commit;
mod draft;
mod hidden;
mod platform;
mod shutdown;

pub use commit::commit;
pub use draft::{Draft, follow_links};
pub use hidden::{HIDDEN_PREFIX, clear_leftovers, is_same_file};
pub use shutdown::{remove_drafts, stop_commits, track_drafts};

use crate::Result;
use std::io::Write;
use std::path::Path;

/// Replaces the file at `path` with what `write` writes. After an error the old file is unchanged.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let draft = Draft::with(path, write)?;
    // Listing a large folder is slow. Where drafts have no names, a killed run leaves none to find.
    if draft.has_name() {
        clear_leftovers(path);
    }
    commit(vec![draft], &[])
}
