//! `lexloom emit rust`.

use crate::commands::emit::deliver;
use crate::destination::Sources;
use crate::options::grammar::GrammarArguments;
use lexloom::{Error, Result};
use std::path::PathBuf;

/// Write a grammar's parser as Rust code that needs no crate
#[derive(clap::Args)]
#[command(after_help = "Example:
  lexloom emit rust calc.y -o src/calc.rs")]
pub struct Rust {
    #[command(flatten)]
    grammar: GrammarArguments,
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "OUT.rs")]
    output: Option<PathBuf>,
}

impl Rust {
    pub fn run(self) -> Result<()> {
        let blame = |error: Error| error.in_file(self.grammar.path.display());
        let grammar = self.grammar.builder().read_file(&self.grammar.path).map_err(blame)?;
        let sources = Sources::new(grammar.sources.iter().map(|source| (&source.name).into()));
        deliver(
            lexloom::parser::to_rust(&grammar).map_err(blame)?,
            self.output.as_deref(),
            &sources,
        )
    }
}
