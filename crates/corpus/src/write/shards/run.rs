//! What the shards in a folder depend on, which a run must share with the one that it resumes.

use lexloom_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Run {
    version: String,
    options: Value,
    /// Each file's name, and its size and times unless it is a stream.
    files: Vec<(String, Value)>,
}

impl Run {
    pub fn new(options: &impl Serialize, files: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            options: serde_json::to_value(options).map_err(std::io::Error::from)?,
            files: files.iter().map(|path| stamp(path)).collect::<Result<_>>()?,
        })
    }

    /// Says in what way `new` would give other shards, if it would.
    pub fn change_to(&self, new: &Self) -> Option<String> {
        if self.version != new.version {
            return Some(format!("it was made by Lexloom {}", self.version));
        }
        let names =
            [&new.options, &self.options].into_iter().filter_map(Value::as_object).flatten();
        for (name, _) in names {
            // An option that is not on record, as one that did not exist yet, was not given.
            let (old, new) = (&self.options[name], &new.options[name]);
            // By default a bad record ends the run, so the finished shards have met none.
            let now_goes_past_errors = name == "bad_records" && is_unset(old);
            if old != new && !(is_unset(old) && is_unset(new)) && !now_goes_past_errors {
                let old = if old.is_null() { "not given".into() } else { old.to_string() };
                return Some(format!("its {} was {old}", name.replace('_', "-")));
            }
        }
        if let Some((name, _)) = new.files.iter().find(|(_, stamp)| stamp.is_null()) {
            return Some(format!("{name} is a stream, which cannot be read again"));
        }
        if !self.files.iter().map(|(name, _)| name).eq(new.files.iter().map(|(name, _)| name)) {
            return Some("it read other files".into());
        }
        let (_, (name, _)) = self.files.iter().zip(&new.files).find(|(old, new)| old != new)?;
        Some(format!("{name} has changed"))
    }

    /// Whether it treats bad records otherwise than `old`, whose record it must then replace.
    pub fn sets_bad_records_unlike(&self, old: &Self) -> bool {
        self.options["bad_records"] != old.options["bad_records"]
    }

    /// The first of the `files` that this was made from which is no longer as it was.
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

fn stamp(path: &Path) -> Result<(String, Value)> {
    let file = (path != "-").then(|| path.metadata()).transpose();
    let file = file.map_err(|error| Error::from(error).in_file(path.display()))?;
    let Some(file) = file.filter(std::fs::Metadata::is_file) else {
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
}
