//! Finding the grammars that `%import` names.

use crate::{Language, Source};
use lexloom_core::{Error, ErrorKind, Result};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

/// A grammar that another one asks for.
pub struct Import<'a> {
    /// The index of the asking grammar among the sources, which are numbered as they are read.
    pub from: u32,
    /// The name of that source.
    pub from_name: &'a str,
    /// Whether the path starts with a dot.
    pub is_relative: bool,
    /// The dotted path as that of a file, such as `a/b.lark`.
    pub path: &'a Path,
}

/// Supplies imported grammars.
pub trait Importer {
    /// The grammar that is asked for.
    fn load(&mut self, import: Import) -> Result<Source>;
}

impl<F: FnMut(Import) -> Result<Source>> Importer for F {
    fn load(&mut self, import: Import) -> Result<Source> {
        self(import)
    }
}

/// Looks in the search paths; then, for a relative import, beside the asking file; then in the
/// library; and last at the built-in `common`.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The folders that come first.
    pub search_paths: Vec<PathBuf>,
    /// The folder of Lark's own grammars.
    pub library: Option<PathBuf>,
}

impl Importer for Files {
    fn load(&mut self, Import { from_name, is_relative, path, .. }: Import) -> Result<Source> {
        let beside = is_relative.then(|| Path::new(from_name).parent().unwrap_or(Path::new("")));
        let folders = self.search_paths.iter().map(PathBuf::as_path);
        for folder in folders.chain(beside).chain(self.library.as_deref()) {
            match Source::read(&folder.join(path), Language::Lark) {
                Err(error) if matches!(error.kind(), ErrorKind::Io(NotFound | NotADirectory)) => {}
                found => return found,
            }
        }
        if path == "common.lark" {
            return Ok(Source {
                name: "<common>".into(),
                text: include_str!("common.lark").into(),
            });
        }
        let place = if is_relative { "beside this grammar or " } else { "" };
        let message = format!("there is no {} {place}in the import paths", path.display());
        Err(Error::new(ErrorKind::Io(NotFound), message))
    }
}
