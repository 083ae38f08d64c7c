//! Finding the grammars that `%import` names.

use crate::{Language, Source};
use lexloom_core::{Error, ErrorKind, Result};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

/// A request for a grammar, which an `%import` makes to an [`Importer`].
///
/// ```
/// use lexloom_grammar::{Grammar, Import, LarkOptions, Source};
///
/// let mut importer = |import: Import| {
///     assert!(import.is_relative && import.path.ends_with("numbers.lark"));
///     Ok(Source::new("INT: /[0-9]+/"))
/// };
/// let source = Source::new("start: INT\n%import .numbers.INT");
/// Grammar::from_lark(source, &LarkOptions::default(), &mut importer)?;
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Import<'a> {
    /// The index of the importing grammar among the sources, which are numbered as they are read.
    pub from: u32,
    /// The name of that source.
    pub from_name: &'a str,
    /// Whether the path starts with a dot.
    pub is_relative: bool,
    /// The dotted path as a file's path: `a.b` becomes `a/b.lark`.
    pub path: &'a Path,
}

/// Supplies imported grammars. [`Files`] implements it, and so does a closure: see [`Import`].
pub trait Importer {
    /// Returns the grammar that `import` asks for.
    fn load(&mut self, import: Import) -> Result<Source>;
}

impl<F: FnMut(Import) -> Result<Source>> Importer for F {
    fn load(&mut self, import: Import) -> Result<Source> {
        self(import)
    }
}

/// Imports grammars from files.
///
/// It looks in the search paths, then beside the importing file if the import is relative, and
/// then in the library. If it finds no `common.lark` there, it uses a built-in one.
///
/// ```
/// use lexloom_grammar::{Files, Grammar, LarkOptions, Source};
///
/// let source = Source::new("start: INT\n%import common.INT");
/// let grammar = Grammar::from_lark(source, &LarkOptions::default(), &mut Files::default())?;
/// assert!(grammar.terminal_named("INT").is_some());
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    /// The folders to look in first.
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
