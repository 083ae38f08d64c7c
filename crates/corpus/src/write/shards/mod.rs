//! A folder that holds the shards of one run, and from which an interrupted run can resume.
//!
//! `run.json` records the options and inputs, which a resumed run must share. Each shard is appended
//! to a journal once its files are in place, and a manifest replaces the journal at the end. A file
//! that neither of them lists is a leftover, and is removed.

mod first_release;
mod manifest;
mod run;

pub use first_release::FirstRelease;

use super::Checksum;
use crate::{Position, Reading};
use lexloom_core::files::{self, Draft, HIDDEN_PREFIX};
use lexloom_core::{Error, ErrorKind, Result};
use manifest::{JOURNAL, MANIFEST, Manifest, Shard};
use run::Run;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

const RUN: &str = "run.json";
const START_AGAIN: &str = "start again in a new or empty folder";
/// The name of the file that lists the terms of a folder's matrices.
pub const VOCABULARY: &str = "vocab.txt";
/// The ending of a file that a shard needs only until the run is complete.
pub const WORK_ENDING: &str = "counts";

/// Parses a size such as `100M` or `1GB`.
pub fn parse_size(given: &str) -> Result<usize, &'static str> {
    let digits = given.trim_end_matches(char::is_alphabetic);
    let unit = match given[digits.len()..].to_ascii_uppercase().trim_end_matches('B') {
        "" => 1.0,
        "K" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        _ => 0.0,
    };
    match digits.parse::<f64>() {
        Ok(number) if number * unit >= 1.0 => Ok((number * unit) as usize),
        _ => Err("expected a size such as 100M"),
    }
}

/// Verifies the checksums of the complete run in `folder`, and returns the main file of each shard.
pub fn verified_shards(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut manifest = Manifest::read(folder)?;
    if !manifest.complete {
        let error = super::invalid("this is not a complete folder of shards", folder);
        return Err(error.with_help("finish the run that writes it, or name the files to read"));
    }
    if let Some(damage) = manifest.verify(folder)? {
        let error = super::invalid("this file is missing or damaged", &damage.path);
        return Err(error.with_help("repair it by running the command that wrote it again"));
    }
    Ok(manifest.shards.iter().map(|shard| folder.join(&shard.name)).collect())
}

/// A locked folder of shards. All files that it has recorded are intact, and it holds no others.
pub struct Shards {
    folder: PathBuf,
    inputs: Vec<PathBuf>,
    ending: &'static str,
    run: Run,
    manifest: Manifest,
    damaged: Option<PathBuf>,
    _lock: File,
}

impl Shards {
    /// Starts a run in `folder`, or resumes the one that is there. `inputs` are all files that the run
    /// reads, and `ending` is that of each shard's main file.
    pub fn open(
        folder: &Path,
        ending: &'static str,
        options: &impl Serialize,
        inputs: Vec<PathBuf>,
        first_release: &FirstRelease,
    ) -> Result<Self> {
        let open = || {
            let run = Run::new(options, &inputs)?;
            let lock = lock_folder(folder)?;
            let manifest = Manifest::read(folder)?;
            let mut shards = Self {
                folder: folder.into(),
                inputs,
                ending,
                run,
                manifest,
                damaged: None,
                _lock: lock,
            };
            shards.resume(first_release)?;
            Ok(shards)
        };
        open().map_err(|error: Error| error.in_file(folder.display()))
    }

    /// Checks that this run may continue the recorded one, and discards whatever must be redone.
    fn resume(&mut self, first_release: &FirstRelease) -> Result<()> {
        let is_past_first = |name: &String| is_shard_file(name) && !name.starts_with("000000.");
        // A run may end between writing its first shard and recording it. Later shards without a
        // record mean that the record was lost, and they still bind this run to the old options.
        let has_later_shards = file_names(&self.folder)?.iter().any(is_past_first);
        let is_fresh = self.is_empty() && !self.is_complete() && !has_later_shards;
        if is_fresh {
            save(&self.folder.join(RUN), &self.run)?;
            return self.keep_first(0);
        }
        if let Some(first) = self.manifest.shards.first().filter(|first| first.name != self.name(0))
        {
            return Err(refusal(format!(
                "the run in this folder cannot go on: it writes files such as {}",
                first.name
            )));
        }
        let mut old: Run = load(&self.folder.join(RUN))?;
        // A difference in defaults matters only if shards remain to be made, so its error is held back.
        let mut defaults_check = Ok(());
        if old.is_of_first_release() {
            first_release.translate(&mut old, &self.run);
            defaults_check = first_release.check(&self.run);
        }
        if let Some(change) = old.change_to(&self.run) {
            // The options that are missing may be why the inputs differ.
            if old.has_options_of(&self.run) {
                defaults_check?;
            }
            return Err(refusal(format!("the run in this folder cannot go on: {change}")));
        }
        if self.run.sets_bad_records_unlike(&old) {
            save(&self.folder.join(RUN), &self.run)?;
        }
        let damage = self.manifest.verify(&self.folder)?;
        if damage.is_some() || !self.is_complete() {
            defaults_check?;
        }
        if let Some(damage) = damage {
            self.damaged = Some(damage.path);
            self.keep_first(damage.whole_shards)
        } else if self.is_complete() {
            self.remove_unrecorded()
        } else {
            self.keep_first(self.len())
        }
    }

    /// The file that was found missing or damaged, if any. The run starts again from its shard.
    pub fn damaged(&self) -> Option<&Path> {
        self.damaged.as_deref()
    }

    /// Forgets and removes all but the first `len` shards, so that the run goes on from there.
    pub fn keep_first(&mut self, len: usize) -> Result<()> {
        self.manifest.shards.truncate(len);
        self.manifest.files.clear();
        self.manifest.complete = false;
        let journal = Draft::with(&self.folder.join(JOURNAL), |out| {
            for shard in &self.manifest.shards {
                writeln!(out, "{}", json!(shard))?;
            }
            Ok(())
        })?;
        files::commit(vec![journal], &[self.folder.join(MANIFEST)])?;
        self.remove_unrecorded()
    }

    fn remove_unrecorded(&self) -> Result<()> {
        let mut kept: HashSet<&str> = self.manifest.names().collect();
        kept.extend([RUN, if self.is_complete() { MANIFEST } else { JOURNAL }]);
        for name in file_names(&self.folder)? {
            let is_ours = is_run_file(&name) || name.starts_with(HIDDEN_PREFIX);
            if is_ours && !kept.contains(name.as_str()) {
                fs::remove_file(self.folder.join(name))?;
            }
        }
        Ok(())
    }

    /// The number of shards on record.
    pub fn len(&self) -> usize {
        self.manifest.shards.len()
    }

    /// Whether no shard is on record.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether nothing is left to do.
    pub fn is_complete(&self) -> bool {
        self.manifest.complete
    }

    /// The number of documents in all shards on record.
    pub fn documents(&self) -> usize {
        self.manifest.shards.iter().map(|shard| shard.documents).sum()
    }

    /// Where a shard's main file goes.
    pub fn path(&self, shard: usize) -> PathBuf {
        self.folder.join(self.name(shard))
    }

    fn name(&self, shard: usize) -> String {
        format!("{shard:06}.{}", self.ending)
    }

    /// Whether a shard on record has a file with this ending.
    pub fn has_file(&self, shard: usize, ending: &str) -> bool {
        self.manifest.shards[shard].files.iter().any(|file| file.name.ends_with(ending))
    }

    /// How to read the documents that are in no shard yet.
    pub fn reading(&self, shard_size: usize) -> Reading {
        let after = self.manifest.shards.last().map(|shard| shard.last).unwrap_or_default();
        Reading { after, shard_size: Some(shard_size), shows_progress: true }
    }

    /// Records the next shard, whose `files` are in place.
    pub fn add(&mut self, documents: usize, last: Position, files: Vec<Checksum>) -> Result<()> {
        let shard = self.len();
        self.manifest.shards.push(Shard {
            name: self.name(shard),
            documents,
            last,
            files: Vec::new(),
        });
        self.set_files(shard, files)
    }

    /// Records that a shard now consists of `files`.
    pub fn set_files(&mut self, shard: usize, files: Vec<Checksum>) -> Result<()> {
        self.manifest.shards[shard].files = files;
        let line = format!("{}\n", json!(self.manifest.shards[shard]));
        let path = self.folder.join(JOURNAL);
        let journal = File::options().append(true).open(&path);
        let written = journal.and_then(|mut journal| journal.write_all(line.as_bytes()));
        written.map_err(|error| Error::from(error).in_file(path.display()))
    }

    /// Records that nothing is left to do. `files` are those that belong to no one shard.
    pub fn complete(&mut self, files: Vec<Checksum>) -> Result<()> {
        if let Some(path) = self.run.changed_file(&self.inputs)? {
            return Err(refusal("this file changed while it was read").in_file(path.display()));
        }
        self.manifest.complete = true;
        self.manifest.files = files;
        for shard in &mut self.manifest.shards {
            shard.files.retain(|file| !file.name.ends_with(WORK_ENDING));
        }
        save(&self.folder.join(MANIFEST), &self.manifest)?;
        self.remove_unrecorded()
    }
}

/// An error for a folder in which this run cannot go on.
fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message).with_help(START_AGAIN)
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}

fn is_shard_file(name: &str) -> bool {
    name.split_once('.').is_some_and(|(number, ending)| {
        number.len() >= 6
            && number.bytes().all(|byte| byte.is_ascii_digit())
            && ["npy", "bounds.npy", "bin", "idx", "npz", WORK_ENDING].contains(&ending)
    })
}

/// Whether some run might write a file of this name.
fn is_run_file(name: &str) -> bool {
    is_shard_file(name)
        || [RUN, JOURNAL, MANIFEST, VOCABULARY, "vocab.idf.npy", "vocab.options.json"]
            .contains(&name)
}

/// Makes and locks the folder, unless it holds files that are not a run's.
fn lock_folder(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder)?;
    let has_run = load::<Run>(&folder.join(RUN)).is_ok();
    for name in file_names(folder)? {
        // Hidden files are the system's, such as `.DS_Store`, and no pattern matches them.
        if !(name.starts_with('.') || has_run && is_run_file(&name)) {
            return Err(refusal(format!("this folder holds other files, such as {name}")));
        }
    }
    let lock = File::create(folder.join(".lock"))?;
    // Other errors are ignored, because some network file systems have no locks.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Err(refusal("another run is writing to this folder"));
    }
    Ok(lock)
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write_atomically(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value).map_err(std::io::Error::from)?;
        Ok(out.write_all(b"\n")?)
    })
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    value.map_err(|error| refusal(error.to_string()).with_source(error).in_file(path.display()))
}
