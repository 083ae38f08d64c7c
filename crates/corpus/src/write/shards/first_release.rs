//! Resuming a run that version 0.1.0 began. That version had other defaults, and all shards of one
//! folder must be made in the same way.

use super::run::Run;
use crate::Format;
use crate::input::ending;
use lexloom_core::{Error, ErrorKind, Result};
use serde_json::json;
use std::path::Path;

/// The endings of the files that 0.1.0 read as records. It read all others as plain text.
const RECORD_ENDINGS: [&str; 8] = ["json", "jsonl", "ndjson", "csv", "tsv", "tab", "parquet", "pq"];

/// How a command differs from the same command of version 0.1.0, apart from its reading of files.
#[derive(Default)]
pub struct FirstRelease {
    /// How many of the inputs hold documents. They come before the others, such as a model.
    pub document_files: usize,
    /// The flags that restore the behaviour of 0.1.0, by their names in `run.json`.
    pub flags: Vec<&'static str>,
    /// A difference that no option undoes.
    pub obstacle: Option<&'static str>,
}

impl FirstRelease {
    /// Puts into the record of `old` each option of `new` that asks for what 0.1.0 did anyway.
    pub(super) fn translate(&self, old: &mut Run, new: &Run) {
        // Without these options, a file on which they would have an effect is refused.
        let mut same = vec![
            ("bad_records", json!("Skip")),
            ("totals", json!("Keep")),
            ("quotes", json!(true)),
        ];
        same.extend(self.flags.iter().map(|&flag| (flag, json!(true))));
        if old.options["format"].is_null() && !self.documents(old).any(had_records) {
            same.push(("format", json!(Format::Text)));
        }
        let Some(options) = old.options.as_object_mut() else { return };
        for (name, value) in same {
            if new.options[name] == value {
                options.insert(name.into(), value);
            }
        }
    }

    /// Fails unless `new` makes its shards as 0.1.0 did.
    pub(super) fn check(&self, new: &Run) -> Result<()> {
        let refusal = |why: &str| {
            let message = format!("Lexloom 0.1.0 began the run in this folder, and {why}");
            Error::new(ErrorKind::Invalid, message)
        };
        if let Some(obstacle) = self.obstacle {
            return Err(refusal(obstacle).with_help(super::START_AGAIN));
        }
        let mut missing = Vec::new();
        for &flag in &self.flags {
            if new.options[flag] != true {
                missing.push(format!("--{}", flag.replace('_', "-")));
            }
        }
        if let Some(name) = self.newly_known_file(new) {
            if self.documents(new).any(had_records) {
                let why = format!("read {name} as plain text");
                return Err(refusal(&why).with_help(super::START_AGAIN));
            }
            missing.push("--format text".into());
        }
        if missing.is_empty() {
            return Ok(());
        }
        let help = format!("pass {} to go on as it did, or use a new folder", missing.join(" "));
        Err(refusal("it had other defaults").with_help(help))
    }

    fn documents<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a Path> {
        run.names().take(self.document_files).map(Path::new)
    }

    /// A file that was plain text to 0.1.0, and that `run` would read as records.
    fn newly_known_file(&self, run: &Run) -> Option<String> {
        let options = &run.options;
        if !options["format"].is_null() || options["whole"] == true || options["lines"] == true {
            return None;
        }
        let has_records =
            |name| ending(name).parse().is_ok_and(|format: Format| format != Format::Text);
        let found = self.documents(run).find(|name| has_records(name) && !had_records(name))?;
        Some(found.display().to_string())
    }
}

fn had_records(name: &Path) -> bool {
    RECORD_ENDINGS.contains(&&*ending(name))
}
