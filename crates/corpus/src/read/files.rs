//! Which files of a folder or an archive hold documents.

use super::{Format, Options};
use crate::input::ending;
use crate::invalid;
use lexloom_core::{Error, Result};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// What Spark, Hive, Delta Lake and macOS keep beside the data.
const BOOKKEEPING: [&str; 6] =
    ["_SUCCESS", "_temporary", "_tmp", "_spark_metadata", "_delta_log", "__MACOSX"];
/// The names, before any ending, of files that describe a data set.
const NOTES: [&str; 7] =
    ["readme", "license", "licence", "copying", "notice", "citation", "changelog"];
/// What Hugging Face's `datasets` writes beside the data. The first comes with a `state.json`.
const DATASETS_FILES: [&str; 3] = ["dataset_info.json", "dataset_infos.json", "dataset_dict.json"];

/// What a file's name says that it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    /// A file with columns or keys.
    Records,
    Archive,
    /// A README or the like: a document among plain text, and no data beside records.
    Note,
}

/// The format that the user gave, or else that the ending of `path` stands for.
pub fn named_format(path: &Path, options: &Options) -> Option<Format> {
    options.format.or_else(|| ending(path).parse().ok())
}

pub fn role(path: &Path, options: &Options) -> Role {
    let ending = ending(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = name.split(['.', '-', '_']).next().unwrap_or_default();
    let is_prose = ["", "md", "txt", "rst", "cff", "html", "pdf"].contains(&&*ending);
    let is_marker = name.starts_with('_') && !name.contains('.');
    if ending == "tar" || ending == "zip" {
        Role::Archive
    } else if options.format == Some(Format::Text) {
        Role::Text
    } else if is_marker || (is_prose && NOTES.contains(&stem)) || DATASETS_FILES.contains(&&*name) {
        Role::Note
    } else if named_format(path, options).map_or(options.expects_columns(), |it| it != Format::Text)
    {
        Role::Records
    } else {
        Role::Text
    }
}

/// Whether a file or folder of this name is never read, unless the user names it.
pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || BOOKKEEPING.iter().any(|known| name == *known)
}

pub fn mixed(one: impl Display, other: impl Display) -> Error {
    invalid(format!("only one of {one} and {other} has columns"))
        .with_help("name the files that are wanted, or pass --format text")
}

/// The files at any depth that hold documents, in the order of their names.
pub fn walk(folder: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).sort_by_key(|it| natural(it.file_name()));
    for entry in
        entries.into_iter().filter_entry(|it| it.depth() == 0 || !is_hidden(it.file_name()))
    {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    let first_with = |wanted| files.iter().find(|file| role(file, options) == wanted);
    let records = first_with(Role::Records);
    if let (Some(records), Some(text)) = (records, first_with(Role::Text)) {
        return Err(mixed(records.display(), text.display()));
    }
    if records.or_else(|| first_with(Role::Archive)).is_some()
        && options.format != Some(Format::Text)
    {
        let is_state = |file: &Path| {
            file.ends_with("state.json") && file.with_file_name(DATASETS_FILES[0]).exists()
        };
        files.retain(|file| role(file, options) != Role::Note && !is_state(file));
    }
    if files.is_empty() {
        return Err(invalid("this folder has no files").in_file(folder.display()));
    }
    Ok(files)
}

/// A key that puts `part.2` before `part.10`, as Dask numbers its files.
fn natural(name: &OsStr) -> (Vec<u8>, OsString) {
    let mut key = Vec::new();
    for run in name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 20usize.saturating_sub(run.len()), b'0');
        }
        key.extend_from_slice(run);
    }
    (key, name.into())
}
