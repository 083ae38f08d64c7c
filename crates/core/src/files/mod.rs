//! Writing files so that none is ever seen half-written, and those of one output change together.
//!
//! Each file is written as a [`Draft`] in its own folder, and [`commit`] renames the drafts. Nothing
//! here changes a setting of the process. A program that handles signals calls [`track_drafts`]
//! first, and [`remove_drafts`] before it ends.

mod commit;
mod draft;
mod hidden;
mod shutdown;

pub use commit::commit;
pub use draft::{Draft, follow_links};
pub use hidden::{HIDDEN_PREFIX, clear_leftovers, is_at};
pub use shutdown::{remove_drafts, stop_commits, track_drafts};

use crate::Result;
use std::io::Write;
use std::path::Path;

/// Puts what `write` writes at `path`, whole or not at all.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let draft = Draft::with(path, write)?;
    // Listing a large folder is slow, and drafts without names leave nothing to find there.
    if draft.has_name() {
        clear_leftovers(path);
    }
    commit(vec![draft], &[])
}
