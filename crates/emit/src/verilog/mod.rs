//! Writes a lexer as a Verilog core, and the image of the tables that the core runs.
//!
//! The core (`core.v`) is the same for all rules, except for the sizes of its three memories:
//!
//! | memory | holds | built by |
//! |---|---|---|
//! | nodes | a trie that turns the bytes of a character into its class | `classes`, `utf8` |
//! | cells | for each state and class, the next state and the match that ends there | `keywords`, `states` |
//! | actions | for each match, its kind and its change of mode | `actions` |
//!
//! This example describes a lexer whose one rule matches any one character:
//!
//! ```
//! use lexloom_emit::verilog::{self, Automaton, Edge, Match, OnError, Rule};
//!
//! let start = vec![Edge::default(), Edge { accepts: None, next: Some(1) }];
//! let after_char = vec![Edge { accepts: Some(Match::Rule(0)), next: None }; 2];
//! let automaton = Automaton {
//!     classes: vec![vec![], vec![(0, 0x10_FFFF)]],
//!     starts: vec![vec![0, 0]],
//!     states: vec![start, after_char],
//!     rules: vec![Rule { name: "any".into(), kind: 7, skip: false, switch: None }],
//!     on_error: OnError::Raise,
//!     word_chars: vec![],
//! };
//! let verilog = verilog::generate(&automaton, [])?;
//! assert!(verilog.core.contains(r#"7 "any""#));
//! # Ok::<(), lexloom_emit::Error>(())
//! ```

mod actions;
mod automaton;
mod classes;
mod interner;
mod keywords;
mod limits;
mod states;
mod utf8;

pub use automaton::{Automaton, CharRanges, Edge, Keyword, Match, OnError, Rule, Switch};
pub use limits::MAX_STATES;

use keywords::KeywordTrie;
use lexloom_core::Result;
use states::Tables;
use std::fmt::Write;

/// A lexer in hardware: the text of the core, and the contents of its tables.
///
/// The [module's example](self) makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verilog {
    /// The module `lexloom_core`, with memories just large enough for these rules.
    pub core: String,
    /// The tables, for `$readmemh`. Each line is one write: 32 bits of address, then 64 of data.
    pub image: String,
}

/// The core's memories, numbered as in the top two bits of `load_address`.
#[derive(Clone, Copy)]
enum Memory {
    Nodes = 0,
    Cells = 1,
    Actions = 2,
}

/// Writes the core and its tables for an automaton and its keywords.
///
/// The keywords are read only until they exceed the core's limits, so there may be millions.
///
/// # Errors
///
/// Fails if the tables would be too large for any core, or with the first error among `keywords`.
///
/// # Panics
///
/// May panic if an index in `automaton` is out of range, or if its classes leave out a character.
pub fn generate(
    automaton: &Automaton,
    keywords: impl IntoIterator<Item = Result<Keyword>>,
) -> Result<Verilog> {
    if automaton.states.iter().any(Vec::is_empty) {
        return Err(limits::too_large());
    }
    let trie = KeywordTrie::new(keywords)?;
    let classes = classes::split(automaton, &trie)?;
    let Tables { cells, actions } = Tables::new(automaton, &trie, &classes)?;
    let nodes = utf8::nodes(&classes);

    let mut image = String::new();
    for (row, words) in nodes.iter().enumerate() {
        write_row(&mut image, Memory::Nodes, row, words);
    }
    for (row, words) in cells.iter().enumerate() {
        write_row(&mut image, Memory::Cells, row, words);
    }
    for (row, &word) in actions.iter().enumerate() {
        write_row(&mut image, Memory::Actions, row, &[word]);
    }

    // A word of a node holds either another node or a class, so it must be wide enough for both.
    let node_bits = index_bits(nodes.len().max(classes.len()));
    let core = include_str!("core.v")
        .replace("@NODE_BITS", &node_bits.to_string())
        .replace("@CLASS_BITS", &index_bits(classes.len()).to_string())
        .replace("@STATE_BITS", &index_bits(cells.len()).to_string())
        .replace("@ACTION_BITS", &index_bits(actions.len()).to_string())
        // This comes last, because a rule's name may look like a placeholder.
        .replace("@KINDS\n", &kinds_comment(&automaton.rules));
    Ok(Verilog { core, image })
}

/// The number of bits that an index into `count` items needs.
fn index_bits(count: usize) -> u32 {
    count.next_power_of_two().ilog2().max(1)
}

fn write_row(image: &mut String, memory: Memory, row: usize, words: &[u64]) {
    for (column, word) in words.iter().enumerate() {
        let address = (memory as usize) << 30 | row << 12 | column;
        _ = writeln!(image, "{address:08x}{word:016x}");
    }
}

fn kinds_comment(rules: &[Rule]) -> String {
    let mut comment = String::new();
    for rule in rules {
        _ = writeln!(comment, "//   {:>4} \"{}\"", rule.kind, rule.name.escape_default());
    }
    comment
}
