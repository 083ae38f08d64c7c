//! A folder of shards, and the record from which an interrupted run goes on.

use crate::{Position, Reading};
use lexloom_core::files::{DRAFT_PREFIX, write_atomically};
use lexloom_core::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

const RUN: &str = "run.json";
/// A line for each shard that is done. The manifest takes its place at the end.
const JOURNAL: &str = "progress.jsonl";
const MANIFEST: &str = "manifest.json";

/// A size such as `100M` or `1GB`.
pub fn size(given: &str) -> Result<usize, &'static str> {
    let digits = given.trim_end_matches(char::is_alphabetic);
    let units = ["", "K", "M", "G"].into_iter().zip(0..);
    let unit = given[digits.len()..].to_ascii_uppercase();
    let power = units.clone().find(|(name, _)| *name == unit.trim_end_matches('B'));
    let size = digits.parse::<f64>().ok().zip(power).map(|(n, unit)| n * 1e3f64.powi(unit.1));
    size.filter(|&size| size >= 1.0).map(|size| size as usize).ok_or("expected a size such as 100M")
}

/// What the result depends on.
#[derive(Serialize, Deserialize, PartialEq)]
struct Run {
    version: String,
    options: Value,
    /// Each file's name, and its size and times unless it is a stream.
    files: Vec<(String, Value)>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    complete: bool,
    shards: Vec<Shard>,
}

#[derive(Serialize, Deserialize)]
struct Shard {
    name: String,
    documents: usize,
    last: Position,
}

pub struct Shards {
    folder: PathBuf,
    files: Vec<PathBuf>,
    ending: &'static str,
    run: Run,
    manifest: Manifest,
    _lock: File,
}

impl Shards {
    /// Starts a run in `folder`, or takes up the one that is there. `files` are all that it reads.
    pub fn open(
        folder: &Path,
        ending: &'static str,
        options: &impl Serialize,
        files: Vec<PathBuf>,
    ) -> Result<Self> {
        let open = || {
            let options = serde_json::to_value(options).map_err(std::io::Error::from)?;
            let version = env!("CARGO_PKG_VERSION").into();
            let run = Run { version, options, files: stamps(&files)? };
            let (lock, drafts) = claim(folder)?;
            let manifest = match folder.join(MANIFEST) {
                path if path.exists() => load(&path)?,
                _ => Manifest { complete: false, shards: replay(&folder.join(JOURNAL))? },
            };
            if manifest.shards.is_empty() && !manifest.complete {
                // A run that got nowhere binds no later one.
                let is_first = |path: &PathBuf| path.file_prefix().is_some_and(|it| it == "000000");
                list(folder)?.into_iter().filter(is_first).try_for_each(fs::remove_file)?;
                save(&folder.join(RUN), &run)?;
            } else if let Some(change) = load::<Run>(&folder.join(RUN))?.change_to(&run) {
                return Err(refusal(format!("the run in this folder cannot go on: {change}")));
            }
            let journal = Some(folder.join(JOURNAL)).filter(|it| manifest.complete && it.exists());
            drafts.into_iter().chain(journal).try_for_each(fs::remove_file)?;
            Ok(Self { folder: folder.into(), files, ending, run, manifest, _lock: lock })
        };
        open().map_err(|error: Error| error.in_file(folder.display()))
    }

    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.manifest.shards.len()
    }

    pub fn is_complete(&self) -> bool {
        self.manifest.complete
    }

    pub fn documents(&self) -> usize {
        self.manifest.shards.iter().map(|shard| shard.documents).sum()
    }

    pub fn path(&self, shard: usize) -> PathBuf {
        self.folder.join(self.name(shard))
    }

    fn name(&self, shard: usize) -> String {
        format!("{shard:06}.{}", self.ending)
    }

    /// Fails unless the `files` of each shard that is on record are there.
    pub fn expect<const N: usize>(&self, files: impl Fn(PathBuf) -> [PathBuf; N]) -> Result<()> {
        let missing = (0..self.len()).flat_map(|at| files(self.path(at))).find(|it| !it.exists());
        missing.map_or(Ok(()), |path| Err(refusal("this shard is gone").in_file(path.display())))
    }

    /// How to read the documents that are in no shard yet.
    pub fn reading(&self, shard_size: usize) -> Reading {
        let after = self.manifest.shards.last().map(|shard| shard.last).unwrap_or_default();
        Reading { after, shard_size: Some(shard_size), shows_progress: true }
    }

    /// Records that the next shard is written.
    pub fn add(&mut self, documents: usize, last: Position) -> Result<()> {
        let shard = Shard { name: self.name(self.len()), documents, last };
        let (line, path) = (format!("{}\n", json!(shard)), self.folder.join(JOURNAL));
        self.manifest.shards.push(shard);
        let journal = File::options().create(true).append(true).open(&path);
        let written = journal.and_then(|mut journal| journal.write_all(line.as_bytes()));
        written.map_err(|error| Error::from(error).in_file(path.display()))
    }

    /// Records that nothing is left to do.
    pub fn complete(&mut self) -> Result<()> {
        if let Some((_, (name, _))) =
            self.run.files.iter().zip(stamps(&self.files)?).find(|(old, new)| *old != new)
        {
            return Err(refusal("this file changed while it was read").in_file(name));
        }
        self.manifest.complete = true;
        save(&self.folder.join(MANIFEST), &self.manifest)?;
        if self.len() > 0 {
            fs::remove_file(self.folder.join(JOURNAL))?;
        }
        Ok(())
    }
}

impl Run {
    fn change_to(&self, new: &Self) -> Option<String> {
        let mut options = new.options.as_object().into_iter().flatten();
        let mut files = self.files.iter().zip(&new.files);
        Some(if self.version != new.version {
            format!("it was made by Lexloom {}", self.version)
        } else if let Some((name, _)) = options.find(|(name, value)| self.options[name] != **value)
        {
            format!("its {} was {}", name.replace('_', "-"), self.options[name])
        } else if self.options != new.options {
            "it was made by another command".into()
        } else if let Some((name, _)) = new.files.iter().find(|file| file.1.is_null()) {
            format!("{name} is a stream, which cannot be read again")
        } else if !self.files.iter().map(|file| &file.0).eq(new.files.iter().map(|file| &file.0)) {
            "it read other files".into()
        } else {
            format!("{} has changed", files.find(|(old, new)| old != new)?.1.0)
        })
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message).with_help("start again in a new or empty folder")
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// Makes and locks the folder. Gives the drafts that a killed run left.
fn claim(folder: &Path) -> Result<(File, Vec<PathBuf>)> {
    fs::create_dir_all(folder)?;
    let lock = folder.join(".lock");
    let is_draft = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
    };
    let is_ours = match folder.join(RUN) {
        run if run.exists() => load::<Run>(&run).is_ok(),
        _ => list(folder)?.iter().all(|path| *path == lock || is_draft(path)),
    };
    if !is_ours {
        return Err(refusal("this folder holds other files"));
    }
    let lock = File::create(lock)?;
    // Some network file systems have no locks, and then we do without.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Err(refusal("another run is writing to this folder"));
    }
    Ok((lock, list(folder)?.into_iter().filter(is_draft).collect()))
}

/// The shards in a journal. A last line that a crash cut short is taken off.
fn replay(path: &Path) -> Result<Vec<Shard>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let bytes = fs::read(path)?;
    let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
    File::options().write(true).open(path)?.set_len(whole as u64)?;
    let shards = serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter();
    shards
        .collect::<Result<_, _>>()
        .map_err(|error| refusal(error.to_string()).in_file(path.display()))
}

fn stamps(files: &[PathBuf]) -> Result<Vec<(String, Value)>> {
    let stamp = |path: &PathBuf| {
        let file = (path != "-").then(|| path.metadata()).transpose();
        let file = file.map_err(|error| Error::from(error).in_file(path.display()))?;
        let Some(file) = file.filter(fs::Metadata::is_file) else {
            return Ok((path.display().to_string(), Value::Null));
        };
        // Unlike the time of writing, the time of the last change cannot be put back.
        #[cfg(unix)]
        let time = {
            use std::os::unix::fs::MetadataExt;
            [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]
        };
        #[cfg(not(unix))]
        let time = format!("{:?}", file.modified()?);
        Ok((path.canonicalize()?.display().to_string(), json!({"bytes": file.len(), "time": time})))
    };
    files.iter().map(stamp).collect()
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value).map_err(std::io::Error::from)?;
        Ok(out.write_all(b"\n")?)
    })
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    value.map_err(|error| refusal(error.to_string()).in_file(path.display()))
}
