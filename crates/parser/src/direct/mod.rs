//! Tables → a parser in Rust, in which each state is code.

mod names;
mod plan;
mod write;

use crate::{Builder, Grammar, Tables};
use lexloom_core::files::write_atomically;
use lexloom_core::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

/// The source of a parser that needs no crate, and reads no table unless it meets an error.
pub fn to_rust(grammar: &Grammar) -> Result<String> {
    let mut grammar = grammar.clone();
    grammar.undefined();
    let tables = Tables::for_parser(&grammar)?;
    let plan = plan::Plan::new(&grammar, &tables)?;
    Ok(write::source(&grammar, &tables, &plan))
}

impl Builder {
    /// For a build script: writes [`to_rust`] for `calc.y` to `calc.rs` in `OUT_DIR`, and has
    /// Cargo do so again when the grammar changes.
    pub fn generate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        let folder = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Error::new(ErrorKind::Invalid, "OUT_DIR is not set")
                .with_help("call this from build.rs")
        })?;
        let blame = |error: Error| error.in_file(path.display());
        let grammar = self.read_file(path).map_err(blame)?;
        let source = to_rust(&grammar).map_err(blame)?;
        let names = grammar.sources.iter().map(|source| &source.name);
        for name in names.filter(|name| Path::new(name).is_file() && !name.contains('\n')) {
            println!("cargo::rerun-if-changed={name}");
        }
        let target =
            Path::new(&folder).join(path.file_name().unwrap_or_default()).with_extension("rs");
        write_atomically(&target, |out| Ok(out.write_all(source.as_bytes())?)).map(|()| target)
    }
}

/// [`Builder::generate`], with every default.
pub fn generate(path: impl AsRef<Path>) -> Result<PathBuf> {
    Builder::default().generate(path)
}
