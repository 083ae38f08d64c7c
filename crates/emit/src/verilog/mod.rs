//! The lexer as a Verilog core, and the image of its tables.
//!
//! The core (`core.v`) is the same for all rules but for the sizes of its memories. `states` joins
//! the automaton with the keywords, and `utf8` makes the table that turns bytes into classes.

mod states;
mod utf8;

use crate::Lexer;
use lexloom_core::{Error, ErrorKind, Result};
use states::States;
use std::collections::BTreeSet;
use std::fmt::Write;

/// The classes that every table has: the ends of a text, and bytes that are not UTF-8.
const EDGE: usize = 0;
const BROKEN: usize = 1;

/// What [`Lexer::to_verilog`] gives.
#[derive(Clone, Debug)]
pub struct Verilog {
    /// The module `lexloom_core`, with memories just large enough for these rules.
    pub core: String,
    /// For `$readmemh`: a line for each write, with 32 bits of address and then 64 of data.
    pub image: String,
}

fn refuse(message: String) -> Error {
    Error::new(ErrorKind::Rule, message)
}

fn bits(count: usize) -> u32 {
    count.next_power_of_two().ilog2().max(1)
}

impl Lexer {
    /// A synthesizable core that gives this lexer's tokens, with its keywords as they now are.
    pub fn to_verilog(&self) -> Result<Verilog> {
        let backtracks =
            self.automaton.backtracking_tags().map(|tag| (tag, "it needs backtracking"));
        let sees_end = self.automaton.final_newline_tag();
        let sees_end = sees_end.map(|tag| (tag, r"its $ looks two characters ahead; write \Z"));
        let faults = backtracks.chain(sees_end);
        let faults = faults.map(|(tag, why)| format!("the rule {:?}: {why}", self.name(tag)));
        let faults = Vec::from_iter(BTreeSet::from_iter(faults));
        if !faults.is_empty() {
            return Err(refuse(format!("the core cannot run {}", faults.join("\nnor "))));
        }
        let States { classes, rows, actions } = States::new(self)?;
        let nodes = utf8::nodes(&classes);

        let mut image = String::new();
        let mut write = |memory: usize, row: usize, words: &[u64]| {
            for (column, word) in words.iter().enumerate() {
                _ = writeln!(image, "{:08x}{word:016x}", memory << 30 | row << 12 | column);
            }
        };
        nodes.iter().enumerate().for_each(|(node, words)| write(0, node, words));
        rows.iter().enumerate().for_each(|(state, words)| write(1, state, words));
        actions.iter().enumerate().for_each(|(action, &word)| write(2, action, &[word]));

        let sizes = [
            ("@NODE_BITS", bits(nodes.len()).max(bits(classes.len()))),
            ("@CLASS_BITS", bits(classes.len())),
            ("@STATE_BITS", bits(rows.len())),
            ("@ACTION_BITS", bits(actions.len())),
        ];
        let core = sizes.iter().fold(include_str!("core.v").to_owned(), |core, (name, bits)| {
            core.replace(name, &bits.to_string())
        });
        let kinds = self
            .labels
            .iter()
            .map(|label| format!("//   {:>4} \"{}\"\n", label.kind, label.name.escape_default()));
        Ok(Verilog { core: core.replace("@KINDS\n", &kinds.collect::<String>()), image })
    }
}
