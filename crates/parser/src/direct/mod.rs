//! Writes a *direct* parser: Rust source in which each state is code, and not a row of a table.

mod functions;
mod interface;
mod names;
mod plan;
mod write;

use crate::{Builder, Grammar, Tables};
use lexloom_core::files::write_atomically;
use lexloom_core::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

/// The Rust source of a parser for `grammar`. It depends on no crate, and reads no table unless it
/// meets a syntax error.
///
/// ```
/// use lexloom_parser::{Grammar, Source, to_rust};
///
/// let grammar = Grammar::from_yacc(Source::new("%token NUMBER %% sum: sum '+' NUMBER | NUMBER;"), &[])?;
/// assert!(to_rust(&grammar)?.contains("fn sum_number("));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
pub fn to_rust(grammar: &Grammar) -> Result<String> {
    let mut grammar = grammar.clone();
    grammar.undefined();
    let tables = Tables::for_parser(&grammar)?;
    let plan = plan::Plan::new(&grammar, &tables)?;
    Ok(write::source(&grammar, &tables, &plan))
}

impl Builder {
    /// Writes the result of [`to_rust`] from a build script, and returns its path. `calc.y` becomes
    /// `calc.rs` in `OUT_DIR`. Cargo runs the script again when the grammar changes.
    pub fn generate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let folder = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Error::new(ErrorKind::Invalid, "OUT_DIR is not set")
                .with_help("call this from build.rs")
        })?;
        let in_file = |error: Error| error.in_file(path.display());
        let grammar = self.read_file(path).map_err(in_file)?;
        let source = to_rust(&grammar).map_err(in_file)?;
        let names = grammar.sources.iter().map(|source| &source.name);
        for name in names.filter(|name| Path::new(name).is_file() && !name.contains('\n')) {
            println!("cargo::rerun-if-changed={name}");
        }
        let target =
            Path::new(&folder).join(path.file_name().unwrap_or_default()).with_extension("rs");
        write_atomically(&target, |out| Ok(out.write_all(source.as_bytes())?))?;
        Ok(target)
    }
}

/// Calls [`Builder::generate`] with the default options.
pub fn generate(path: impl AsRef<Path>) -> Result<PathBuf> {
    Builder::default().generate(path)
}
