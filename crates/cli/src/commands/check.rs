//! `lexloom check`.

use crate::options::grammar::GrammarArguments;
use crate::output::flush;
use lexloom::parser::{Report, Tables};
use lexloom::{Error, Language, Result};
use std::io::Write;

/// Report a grammar's sizes, conflicts and unused rules
#[derive(clap::Args)]
#[command(after_help = "Example:
  lexloom check gram.y

Without --json, the exit status is 1 if the grammar cannot be used, as when reductions collide.")]
pub struct Check {
    #[command(flatten)]
    grammar: GrammarArguments,
    /// Print only the counts, as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let builder = self.grammar.builder();
        let blame = |error: Error| error.in_file(self.grammar.path.display());
        let grammar = builder.read_file(&self.grammar.path).map_err(blame)?;
        if grammar.conventions.language == Language::Lark {
            let tables = Tables::new(&grammar).map_err(blame)?;
            builder.scanner(&grammar, &tables).map_err(blame)?;
        }
        let Report {
            rules,
            states,
            shift_reduce,
            reduce_reduce,
            conflicts,
            more_conflicts,
            unused,
            refusal,
        } = Report::new(&grammar).map_err(blame)?;
        let mut out = Vec::new();
        if self.json {
            write!(out, r#"{{"rules": {rules}, "states": {states}, "#)?;
            writeln!(out, r#""shift_reduce": {shift_reduce}, "reduce_reduce": {reduce_reduce}}}"#)?;
            return flush(&mut out);
        }
        write!(out, "rules: {rules}\nstates: {states}\n")?;
        writeln!(out, "conflicts: {shift_reduce} shift/reduce, {reduce_reduce} reduce/reduce")?;
        unused.iter().try_for_each(|rule| writeln!(out, "unused: {rule}"))?;
        conflicts.iter().try_for_each(|conflict| writeln!(out, "\n{conflict}"))?;
        if more_conflicts > 0 {
            writeln!(out, "\nand {more_conflicts} more")?;
        }
        flush(&mut out)?;
        refusal.map(blame).map_or(Ok(()), Err)
    }
}
