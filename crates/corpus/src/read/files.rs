//! The files that a command is given, and the format of each.

use super::{Corpus, invalid};
use crate::input::Input;
use lexloom_core::Result;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What Spark leaves beside plain text. Beside other formats, all such names start with `_`.
const MARKERS: [&str; 2] = ["_SUCCESS", "_temporary"];

#[derive(Default)]
pub struct Options {
    pub column: Option<String>,
    pub format: Option<Format>,
    pub no_quotes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Jsonl,
    Csv,
    Tsv,
    Parquet,
}

/// What a document of plain text is, and whether the user has said so.
#[derive(Clone, Copy)]
pub struct TextUnit {
    pub is_line: bool,
    pub is_chosen: bool,
}

#[derive(Clone, Copy)]
pub enum Layout {
    Whole,
    Lines,
    JsonLines,
    /// With the delimiters that it may have.
    Table(&'static [u8]),
    Parquet,
}

impl Options {
    pub fn find(&self, paths: &[PathBuf], unit: TextUnit) -> Result<Corpus> {
        let (mut files, mut formats) = (Vec::new(), Vec::new());
        let standard_input = paths.is_empty().then_some(Path::new("-"));
        for path in paths.iter().map(PathBuf::as_path).chain(standard_input) {
            let found = if path != "-" && path.is_dir() {
                self.walk(path, unit)?
            } else {
                vec![path.into()]
            };
            let named = found.iter().map(|file| self.format_of(file, unit));
            let named = named.collect::<Result<Vec<_>>>()?;
            let is_text = |named: &Format| *named == Format::Text;
            if let Some(odd) = named.iter().position(|one| is_text(one) != is_text(&named[0])) {
                let [one, other] = [0, odd].map(|at| found[at].display());
                return Err(invalid(format!("only one of {one} and {other} has columns"))
                    .with_help("name the files that are wanted, or pass --format text"));
            }
            formats.extend(named.into_iter().map(|named| match named {
                Format::Text if unit.is_line => Layout::Lines,
                Format::Text => Layout::Whole,
                Format::Jsonl => Layout::JsonLines,
                Format::Csv => Layout::Table(b",;\t|"),
                Format::Tsv => Layout::Table(b"\t"),
                Format::Parquet => Layout::Parquet,
            }));
            files.extend(found);
        }
        let column = self.column.as_deref().unwrap_or("text").into();
        Ok(Corpus { files, formats, column, has_quotes: !self.no_quotes, progress: None })
    }

    fn named(&self, input: &Input, unit: TextUnit) -> Format {
        match (self.format, &self.column, &*input.ending()) {
            (Some(named), ..) => named,
            (_, None, _) if unit.is_chosen => Format::Text,
            (.., "json" | "jsonl" | "ndjson") => Format::Jsonl,
            (.., "csv") => Format::Csv,
            (.., "tsv" | "tab") => Format::Tsv,
            (.., "parquet" | "pq") => Format::Parquet,
            _ => Format::Text,
        }
    }

    fn format_of(&self, path: &Path, unit: TextUnit) -> Result<Format> {
        let input = Input::new(path);
        let named = self.named(&input, unit);
        if named == Format::Text && self.column.is_some() {
            let error = invalid("plain text has no columns");
            return Err(input.blame(error.with_help("say what this is with --format")));
        }
        Ok(named)
    }

    /// The files at any depth that are not hidden, in the order of their names.
    fn walk(&self, folder: &Path, unit: TextUnit) -> Result<Vec<PathBuf>> {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || MARKERS.contains(&&*name))
        };
        let mut files = Vec::new();
        let entries =
            WalkDir::new(folder).follow_links(true).sort_by_key(|it| natural(it.file_name()));
        for entry in entries.into_iter().filter_entry(is_wanted) {
            let entry = entry.map_err(std::io::Error::from)?;
            files.extend(entry.file_type().is_file().then(|| entry.into_path()));
        }
        let is_data = |file: &PathBuf| {
            !file.iter().skip(folder.iter().count()).any(|name| name.as_encoded_bytes()[0] == b'_')
        };
        let mut data = files.iter().filter(|file| is_data(file));
        if data.any(|file| self.named(&Input::new(file), unit) != Format::Text) {
            files.retain(is_data);
        }
        match files.is_empty() {
            true => Err(invalid("this folder has no files").in_file(folder.display())),
            false => Ok(files),
        }
    }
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
