//! How `encode` and `count` take up a folder of shards.

use crate::destination::Sources;
use crate::heap;
use lexloom::Result;
use lexloom::corpus::write::shards::{FirstRelease, Shards};
use std::io::Write;
use std::path::Path;

/// `command` has the options that the shards depend on, and `ending` is that of each one's main file.
pub fn open(
    folder: &Path,
    ending: &'static str,
    command: &impl serde::Serialize,
    sources: Sources,
    first_release: &FirstRelease,
) -> Result<Shards> {
    sources.prepare_folder(folder)?;
    heap::map_large_buffers();
    let shards = Shards::open(folder, ending, command, sources.into_files(), first_release)?;
    if let Some(path) = shards.damaged() {
        _ = writeln!(
            std::io::stderr(),
            "{} is missing or damaged, and is written again",
            path.display()
        );
    }
    Ok(shards)
}
