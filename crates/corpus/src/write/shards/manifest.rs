//! The record of the shards that are done: a journal while a run lasts, and a manifest at its end.

use super::{WORK_ENDING, load, refusal};
use crate::Position;
use crate::write::npy::ArrayReader;
use crate::write::{Checksum, IdFormat, npz};
use lexloom_core::Result;
use lexloom_core::threads::{share_out, threads};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A line for each shard that is done. A later line about a shard replaces an earlier one.
pub const JOURNAL: &str = "progress.jsonl";
pub const MANIFEST: &str = "manifest.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub complete: bool,
    pub shards: Vec<Shard>,
    /// The files that belong to no one shard, such as a vocabulary.
    #[serde(default)]
    pub files: Vec<Checksum>,
}

#[derive(Serialize, Deserialize)]
pub struct Shard {
    pub name: String,
    pub documents: usize,
    pub last: Position,
    /// Version 0.1.0 recorded none.
    #[serde(default)]
    pub files: Vec<Checksum>,
}

/// A file that is missing, or is not what was written.
pub struct Damage {
    pub path: PathBuf,
    /// The number of intact shards before it.
    pub whole_shards: usize,
}

impl Manifest {
    /// The record in `folder`, which is empty if there is none.
    pub fn read(folder: &Path) -> Result<Self> {
        let (manifest, journal) = (folder.join(MANIFEST), folder.join(JOURNAL));
        if manifest.exists() {
            return load(&manifest);
        }
        let mut shards = Vec::<Shard>::new();
        let lines = if journal.exists() { fs::read(&journal)? } else { Vec::new() };
        // A crash may have cut the last line short.
        for line in
            lines.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
        {
            let shard: Shard = serde_json::from_slice(line).map_err(|error| {
                refusal(error.to_string()).with_source(error).in_file(journal.display())
            })?;
            match shard.number().and_then(|number| shards.get_mut(number)) {
                Some(earlier) => *earlier = shard,
                None => shards.push(shard),
            }
        }
        Ok(Self { shards, ..Self::default() })
    }

    /// The names of all files on record.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let of_shards = self.shards.iter().flat_map(|shard| &shard.files);
        of_shards.chain(&self.files).map(|file| file.name.as_str())
    }

    /// Reads every file on record, on all threads, and returns the first that is damaged. Files that
    /// have no checksums yet get them.
    pub fn verify(&mut self, folder: &Path) -> Result<Option<Damage>> {
        let whole_shards = self.shards.len();
        let lacks_vocabulary_sum = self.complete
            && self
                .shards
                .first()
                .is_some_and(|first| first.files.is_empty() && first.name.ends_with(".npz"));
        let mut outcomes = vec![Ok(None); whole_shards];
        let jobs = self.shards.iter_mut().zip(&mut outcomes);
        share_out(jobs, &mut vec![(); threads().min(whole_shards)], |(), (shard, outcome)| {
            *outcome = if shard.files.is_empty() {
                shard.add_checksums(folder)
            } else {
                first_damaged(&shard.files, folder)
            };
        });
        for (whole_shards, outcome) in outcomes.into_iter().enumerate() {
            if let Some(path) = outcome? {
                return Ok(Some(Damage { path, whole_shards }));
            }
        }
        if lacks_vocabulary_sum {
            let path = folder.join(super::VOCABULARY);
            if !fs::read(&path).is_ok_and(|terms| terms.ends_with(b"\n")) {
                return Ok(Some(Damage { path, whole_shards }));
            }
            self.files.push(Checksum::of_file(&path, u64::MAX)?);
        }
        Ok(first_damaged(&self.files, folder)?.map(|path| Damage { path, whole_shards }))
    }
}

impl Shard {
    fn number(&self) -> Option<usize> {
        self.name.split_once('.')?.0.parse().ok()
    }

    /// Computes the checksums of a shard that was recorded without any. Returns a file whose structure
    /// shows damage, since there is nothing else to check it against.
    fn add_checksums(&mut self, folder: &Path) -> Result<Option<PathBuf>> {
        let main = folder.join(&self.name);
        let work = main.with_extension(WORK_ENDING);
        let mut paths = Vec::new();
        if self.name.ends_with(".npy") {
            paths.extend([IdFormat::Npy.index_path(&main), main]);
            if let Some(path) = paths.iter().find(|path| ArrayReader::open_npy(path).is_err()) {
                return Ok(Some(path.clone()));
            }
        } else if npz::is_whole(&main) {
            paths.push(main);
        } else if main.exists() || !work.exists() {
            return Ok(Some(main));
        }
        if work.exists() {
            paths.push(work);
        }
        for path in paths {
            self.files.push(Checksum::of_file(&path, u64::MAX)?);
        }
        Ok(None)
    }
}

fn first_damaged(files: &[Checksum], folder: &Path) -> Result<Option<PathBuf>> {
    for file in files {
        let path = folder.join(&file.name);
        // A work file is truncated only after its new length is recorded, so it may be longer.
        let limit = if file.name.ends_with(WORK_ENDING) { file.bytes } else { u64::MAX };
        match Checksum::of_file(&path, limit) {
            Ok(found) if found == *file => {}
            // An error other than a missing file may be transient, and does not prove damage.
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(lexloom_core::Error::from(error).in_file(path.display()));
            }
            _ => return Ok(Some(path)),
        }
    }
    Ok(None)
}
