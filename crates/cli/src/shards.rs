//! Opens a folder of shards for `encode` or `count`.

use crate::destination::InputFiles;
use crate::heap;
use lexloom::Result;
use lexloom::unstable::corpus::shards::{FirstRelease, Shards};
use std::io::Write;
use std::path::Path;

/// Starts a run in `folder`, or resumes the one that is there.
///
/// `ending` is the extension of each shard's main file. The serialized `command` and the `inputs` are
/// recorded, and must be the same for a run to resume.
pub fn open(
    folder: &Path,
    ending: &'static str,
    command: &impl serde::Serialize,
    inputs: InputFiles,
    first_release: &FirstRelease,
) -> Result<Shards> {
    inputs.prepare_folder(folder)?;
    heap::map_large_buffers();
    let shards = Shards::open(folder, ending, command, inputs.into_files(), first_release)?;
    if let Some(path) = shards.damaged() {
        _ = writeln!(
            std::io::stderr(),
            "{} is missing or damaged, and is written again",
            path.display()
        );
    }
    Ok(shards)
}
