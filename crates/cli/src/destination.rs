//! The checks that every command makes before it writes, so that no input is lost.
//!
//! An output is written as a *draft*, a temporary file beside it, and then renamed. So this is also
//! where the signal handlers that remove drafts are installed.

use crate::signals::remove_drafts_on_signals;
use lexloom::unstable::core::files::{clear_leftovers, follow_links};
use lexloom::{Error, ErrorKind, Result};
use same_file::Handle;
use std::cell::OnceCell;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// All that a command reads: its documents, and the files that its options name.
#[derive(Default)]
pub struct InputFiles {
    /// Among these, `-` stands for standard input.
    files: Vec<PathBuf>,
    /// The [`inode`] of each file. They are looked up once, however many outputs there are.
    inodes: OnceCell<Vec<Option<u64>>>,
    /// Folders whose files are all read.
    folders: Vec<PathBuf>,
}

impl InputFiles {
    pub fn new(files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { files: files.into_iter().collect(), ..Self::default() }
    }

    pub fn extend(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.files.extend(files);
        self.inodes.take();
    }

    pub fn into_files(self) -> Vec<PathBuf> {
        self.files
    }

    /// The files on a command line, where none at all stands for standard input.
    pub fn of_arguments(files: &[PathBuf]) -> Self {
        let standard_input = files.is_empty().then(|| "-".into());
        Self::new(files.iter().cloned().chain(standard_input)).with_folders(files)
    }

    /// Notes the folders among `arguments`.
    pub fn with_folders(mut self, arguments: &[PathBuf]) -> Self {
        self.folders.extend(arguments.iter().filter(|path| path.is_dir()).cloned());
        self
    }

    /// Prepares to replace or remove `outputs`. Fails if one is an input, or two are the same file.
    pub fn prepare_files(&self, outputs: &[&Path]) -> Result<()> {
        let mut targets = Vec::new();
        for output in outputs {
            if *output == "-" {
                return Err(refusal("this output needs a file", output));
            }
            if self.contains(output) {
                return Err(refusal("this input would be overwritten", output));
            }
            let target = follow_links(output)
                .map_err(|error| Error::from(error).in_file(output.display()))?;
            self.check_outside_folders(&target)?;
            if targets.contains(&target) {
                return Err(refusal("two outputs would be written to this one file", output));
            }
            targets.push(target);
        }
        remove_drafts_on_signals();
        // A killed run may have left drafts. One look in each folder finds them all.
        targets.dedup_by(|one, other| one.parent() == other.parent());
        for target in &targets {
            clear_leftovers(target);
        }
        Ok(())
    }

    /// Prepares to write a folder of shards. Any file there may be replaced, so none may be an input.
    pub fn prepare_folder(&self, output: &Path) -> Result<()> {
        if output == "-" {
            return Err(Error::new(ErrorKind::Invalid, "shards need a folder"));
        }
        self.check_outside_folders(output)?;
        if let Ok(folder) = output.canonicalize() {
            let is_inside =
                |file: &&PathBuf| file.canonicalize().is_ok_and(|real| real.starts_with(&folder));
            if let Some(file) = self.files.iter().find(is_inside) {
                return Err(refusal("this input lies inside the folder of shards", file));
            }
        }
        remove_drafts_on_signals();
        Ok(())
    }

    /// Fails if standard output is redirected to an input, which would then grow as it is read.
    pub fn prepare_standard_output(&self) -> Result<()> {
        match Handle::stdout() {
            Ok(output) if self.contains_open(&output) => {
                Err(Error::new(ErrorKind::Invalid, "standard output goes to one of the inputs"))
            }
            _ => Ok(()),
        }
    }

    /// Whether the file at `path` is an input, under whatever name.
    pub fn contains(&self, path: &Path) -> bool {
        path.is_file() && Handle::from_path(path).is_ok_and(|file| self.contains_open(&file))
    }

    fn contains_open(&self, file: &Handle) -> bool {
        let Some(wanted) = inode(file.as_file().metadata()) else { return false };
        let look_up = || self.files.iter().map(|path| inode(path.metadata())).collect();
        self.files.iter().zip(self.inodes.get_or_init(look_up)).any(|(path, inode)| {
            if path == "-" {
                return Handle::stdin().is_ok_and(|input| input == *file);
            }
            *inode == Some(wanted) && Handle::from_path(path).is_ok_and(|input| input == *file)
        })
    }

    /// Fails if `output` lies in an input folder, where a second run would read it as a document.
    fn check_outside_folders(&self, output: &Path) -> Result<()> {
        // The output may not exist yet, so this resolves the links of its nearest ancestor that does.
        let output = std::path::absolute(output)?;
        let Some(output) = output.ancestors().find_map(|path| path.canonicalize().ok()) else {
            return Ok(());
        };
        for folder in &self.folders {
            if folder.canonicalize().is_ok_and(|folder| output.starts_with(folder)) {
                return Err(refusal("the output would lie inside this input", folder));
            }
        }
        Ok(())
    }
}

/// A number that all names of a regular file share, so that only files with equal numbers have to be
/// opened and compared. Other kinds of file get none, since opening a pipe would wait for its writer.
fn inode(file: std::io::Result<Metadata>) -> Option<u64> {
    let file = file.ok().filter(Metadata::is_file);
    #[cfg(unix)]
    return file.map(|file| std::os::unix::fs::MetadataExt::ino(&file));
    #[cfg(not(unix))]
    file.map(|_| 0)
}

fn refusal(message: &str, path: &Path) -> Error {
    Error::new(ErrorKind::Invalid, message).in_file(path.display())
}

/// Fails if the ending of `output` promises a format that the command does not write: one of
/// `endings`, or one that no command writes. `written` says what the command does write.
pub fn refuse_endings(output: &Path, endings: &[&str], written: &str) -> Result<()> {
    #[rustfmt::skip]
    const NEVER_WRITTEN: [&str; 26] = [
        "gz", "zst", "xz", "bz2", "zip", "tar", "parquet", "arrow", "feather", "json", "jsonl",
        "csv", "mtx", "mat", "h5", "hdf5", "pkl", "pickle", "pt", "safetensors", "tfrecord", "idx",
        "raw", "mmap", "u16", "u32",
    ];
    let ending = output.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if endings.contains(&&*ending) || NEVER_WRITTEN.contains(&&*ending) {
        return Err(refusal(&format!("{written}, not .{ending}"), output));
    }
    Ok(())
}
