//! `lexloom check`.

use crate::options::grammar::GrammarArguments;
use crate::output::flush;
use lexloom::parser::{Report, Tables};
use lexloom::unstable::parser::check_terminals;
use lexloom::{Language, Result};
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
        let locate = |error| self.grammar.locate(error);
        let grammar = builder.read_file(&self.grammar.path).map_err(locate)?;
        if grammar.conventions.language == Language::Lark {
            // A Lark grammar spells its terminals, and compiling them may show further errors.
            let tables = Tables::new(&grammar).map_err(locate)?;
            check_terminals(&builder, &grammar, &tables).map_err(locate)?;
        }
        let report = Report::new(&grammar).map_err(locate)?;
        let Report { rules, states, shift_reduce, reduce_reduce, .. } = report;

        let mut out = Vec::new();
        if self.json {
            write!(out, r#"{{"rules": {rules}, "states": {states}, "#)?;
            writeln!(out, r#""shift_reduce": {shift_reduce}, "reduce_reduce": {reduce_reduce}}}"#)?;
            return flush(&mut out);
        }
        writeln!(out, "rules: {rules}")?;
        writeln!(out, "states: {states}")?;
        writeln!(out, "conflicts: {shift_reduce} shift/reduce, {reduce_reduce} reduce/reduce")?;
        for rule in &report.unused {
            writeln!(out, "unused: {rule}")?;
        }
        for conflict in &report.conflicts {
            writeln!(out, "\n{conflict}")?;
        }
        if report.more_conflicts > 0 {
            writeln!(out, "\nand {} more", report.more_conflicts)?;
        }
        flush(&mut out)?;
        match report.refusal {
            Some(error) => Err(locate(error)),
            None => Ok(()),
        }
    }
}
