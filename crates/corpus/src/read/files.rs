//! Which files of a folder or an archive hold documents.

use super::options::{Format, Options};
use crate::input::ending;
use crate::invalid;
use lexloom_core::{Error, Result};
use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What Spark, Hive, Delta Lake and macOS keep beside the data.
const BOOKKEEPING: [&str; 6] =
    ["_SUCCESS", "_temporary", "_tmp", "_spark_metadata", "_delta_log", "__MACOSX"];
/// The names, before any ending, of files that describe a data set.
const NOTES: [&str; 3] = ["readme", "license", "licence"];
/// More such names. These are also ordinary words, so `notice.txt` may well be a document.
const WORDLIKE_NOTES: [&str; 4] = ["copying", "notice", "citation", "changelog"];
/// The names, before any ending, of what pipelines write beside the data.
const SIDECARS: [&str; 5] = ["_manifest", "_metadata", "_common_metadata", "_schema", "_stats"];
/// What Hugging Face's `datasets` writes beside the data. The first comes with a `state.json`.
const DATASETS_FILES: [&str; 3] = ["dataset_info.json", "dataset_infos.json", "dataset_dict.json"];

/// What a file's name says that it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    /// A file with columns or keys.
    Records,
    Archive,
    /// A README or a similar file. It is a document among plain text, but is ignored beside records.
    Note,
}

/// The format that the user gave, or else that the ending of `path` stands for.
pub fn named_format(path: &Path, options: &Options) -> Option<Format> {
    options.format.or_else(|| ending(path).parse().ok())
}

pub fn role(path: &Path, options: &Options) -> Role {
    let ending = ending(path);
    if ending == "tar" || ending == "zip" {
        Role::Archive
    } else if options.format == Some(Format::Text) {
        Role::Text
    } else if is_marker(path) || describes_data(path) {
        Role::Note
    } else {
        match named_format(path, options) {
            Some(Format::Text) => Role::Text,
            Some(_) => Role::Records,
            None if options.expects_columns() => Role::Records,
            None => Role::Text,
        }
    }
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Whether the name is like `_started_17`, with which a job marks its progress.
fn is_marker(path: &Path) -> bool {
    let name = name_of(path);
    name.starts_with('_') && !name.contains('.')
}

/// Whether the name is that of a note or a sidecar. It is not enough that it starts like one.
fn describes_data(path: &Path) -> bool {
    let (name, ending) = (name_of(path), ending(path));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let lower_stem = stem.to_lowercase();
    if DATASETS_FILES.contains(&&*name) || SIDECARS.contains(&&*lower_stem) {
        return true;
    }
    if !["", "md", "txt", "rst", "cff", "html", "pdf"].contains(&&*ending) {
        return false;
    }
    if WORDLIKE_NOTES.contains(&&*lower_stem) {
        return stem == stem.to_uppercase() || !["", "txt"].contains(&&*ending);
    }
    // Variants such as `README.zh.md` and `LICENSE-MIT`.
    let first_word = stem.split(['.', '-', '_']).next().unwrap_or_default();
    let is_variant = NOTES.iter().any(|note| first_word == note.to_uppercase())
        && ending != "txt"
        && !stem.contains(|c: char| c.is_ascii_digit());
    is_variant || NOTES.contains(&&*lower_stem)
}

/// Leaves out the files that start with `_` and are of another kind than the records beside them,
/// such as `_log.txt` or `_run.json` beside Parquet.
fn drop_sidecars(files: &mut Vec<PathBuf>, options: &Options) {
    let is_underscored = |file: &Path| name_of(file).starts_with('_');
    let data =
        files.iter().filter(|file| !is_underscored(file) && role(file, options) == Role::Records);
    let endings: HashSet<String> = data.map(|file| ending(file)).collect();
    // With `--format jsonl` or the like, any ending may hold records.
    let is_any_ending_data =
        matches!(options.format, Some(Format::Jsonl | Format::Csv | Format::Tsv));
    if endings.is_empty() || is_any_ending_data {
        return;
    }
    let has_json = endings.iter().any(|ending| matches!(ending.parse(), Ok(Format::Jsonl)));
    files.retain(|file| {
        let ending = ending(file);
        let may_be_data = match &*ending {
            "json" => has_json,
            "tar" | "zip" => true,
            other => other.parse::<Format>().is_ok() || endings.contains(other),
        };
        may_be_data || !is_underscored(file)
    });
}

/// Whether a file or folder of this name is never read, unless the user names it.
pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || BOOKKEEPING.iter().any(|known| name == *known)
}

/// The error for a folder or an archive that has both plain text and records.
pub fn mixed(one: impl Display, other: impl Display) -> Error {
    invalid(format!("only one of {one} and {other} has columns"))
        .with_help("name the files that are wanted, or pass --format text")
}

/// The files at any depth that hold documents, in the order of their names.
pub fn walk(folder: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_key(|entry| natural_order(entry.file_name()));
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name());
    for entry in entries.into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    drop_sidecars(&mut files, options);
    let first_with = |wanted| files.iter().find(|file| role(file, options) == wanted);
    let records = first_with(Role::Records);
    if let (Some(records), Some(text)) = (records, first_with(Role::Text)) {
        return Err(mixed(records.display(), text.display()));
    }
    if records.is_some() {
        let is_state = |file: &Path| {
            file.ends_with("state.json") && file.with_file_name(DATASETS_FILES[0]).exists()
        };
        files.retain(|file| role(file, options) != Role::Note && !is_state(file));
    } else if first_with(Role::Archive).is_some() && options.format != Some(Format::Text) {
        files.retain(|file| !describes_data(file));
    }
    if files.is_empty() {
        return Err(invalid("this folder has no files").in_file(folder.display()));
    }
    Ok(files)
}

/// A sort key that puts `part.2` before `part.10`, as Dask numbers its files.
fn natural_order(name: &OsStr) -> (Vec<u8>, OsString) {
    let mut key = Vec::new();
    for run in name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 20usize.saturating_sub(run.len()), b'0');
        }
        key.extend_from_slice(run);
    }
    (key, name.into())
}
