//! What the shards in a folder depend on, which a run must share with the one that it resumes.

use lexloom_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Run {
    version: String,
    /// This is raised whenever a change of defaults changes the shards. Version 0.1.0 recorded none.
    #[serde(default)]
    revision: u32,
    pub options: Value,
    /// Each file's name, and its size and times unless it is a stream.
    files: Vec<(String, Value)>,
}

impl Run {
    pub fn new(options: &impl Serialize, files: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            revision: 1,
            options: serde_json::to_value(options).map_err(std::io::Error::from)?,
            files: files.iter().map(|path| stamp(path)).collect::<Result<_>>()?,
        })
    }

    pub fn is_of_first_release(&self) -> bool {
        self.revision == 0
    }

    /// The full path of each input.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// Describes the first difference that would make `new` give other shards, if there is one.
    pub fn change_to(&self, new: &Self) -> Option<String> {
        if self.version != new.version {
            return Some(format!("it was made by Lexloom {}", self.version));
        }
        if let Some(change) = self.changed_option(new) {
            return Some(change);
        }
        if let Some((name, _)) = new.files.iter().find(|(_, stamp)| stamp.is_null()) {
            return Some(format!("{name} is a stream, which cannot be read again"));
        }
        if !self.names().eq(new.names()) {
            let known: HashSet<&str> = self.names().collect();
            return Some(match new.names().find(|name| !known.contains(name)) {
                Some(name) => format!("it read other files, which run.json lists, and not {name}"),
                None => "it read other files, which run.json lists".into(),
            });
        }
        let (_, (name, _)) = self.files.iter().zip(&new.files).find(|(old, new)| old != new)?;
        Some(format!("{name} has changed"))
    }

    pub fn has_options_of(&self, new: &Self) -> bool {
        self.changed_option(new).is_none()
    }

    fn changed_option(&self, new: &Self) -> Option<String> {
        let names =
            [&new.options, &self.options].into_iter().filter_map(Value::as_object).flatten();
        for (name, _) in names {
            // An option that is not on record, as one that did not exist yet, was not given.
            let (old, new) = (&self.options[name], &new.options[name]);
            // By default a bad record ends the run, so the finished shards have none, and any policy
            // can follow. Version 0.1.0 is the exception: it skipped empty rows.
            let only_relaxes_errors =
                name == "bad_records" && is_unset(old) && !self.is_of_first_release();
            if old != new && !(is_unset(old) && is_unset(new)) && !only_relaxes_errors {
                let old = if old.is_null() { "not given".into() } else { old.to_string() };
                return Some(format!("its {} was {old}", name.replace('_', "-")));
            }
        }
        None
    }

    /// Whether this run has another policy for bad records than `old`, so that `run.json` must change.
    pub fn sets_bad_records_unlike(&self, old: &Self) -> bool {
        self.options["bad_records"] != old.options["bad_records"]
    }

    /// The first of `files`, which are the inputs of this run, that has changed since the run began.
    pub fn changed_file<'a>(&self, files: &'a [PathBuf]) -> Result<Option<&'a Path>> {
        for (old, path) in self.files.iter().zip(files) {
            if *old != stamp(path)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}

fn is_unset(option: &Value) -> bool {
    option.is_null() || *option == json!(false) || *option == json!([])
}

/// The full path of a file, with its size and times. A stream has null in place of those.
fn stamp(path: &Path) -> Result<(String, Value)> {
    let stream = || Ok((path.display().to_string(), Value::Null));
    if path == "-" {
        return stream();
    }
    let file = path.metadata().map_err(|error| Error::from(error).in_file(path.display()))?;
    if !file.is_file() {
        return stream();
    }
    // A program can set `mtime` back after it changes a file, but not `ctime`.
    #[cfg(unix)]
    let time = {
        use std::os::unix::fs::MetadataExt;
        [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let time = format!("{:?}", file.modified()?);
    Ok((path.canonicalize()?.display().to_string(), json!({"bytes": file.len(), "time": time})))
}
