//! Patterns → automaton → token boundaries: Lexloom's only regular-expression engine.
//!
//! This crate serves the other Lexloom crates, and any release may change it. It knows tags and
//! modes by number only. `lexloom-lexer` gives them names, and is the API for users.
//!
//! ```
//! use lexloom_scan::{Automaton, Effect, Pattern, Policy, Rules, Spans, Unmatched};
//!
//! let parse = |source, tag| Pattern::parse(source, Default::default(), &Default::default(), tag);
//! let (keep, skip) = (Effect::default(), Effect { skip: true, ..Effect::default() });
//! let automaton = Automaton::new(Rules {
//!     patterns: vec![parse("[a-z]+", 0)?, parse("[0-9]+", 1)?, parse(" +", 2)?],
//!     modes: vec![vec![0, 1, 2]],
//!     effects: vec![keep, keep, skip],
//!     policy: Policy::Longest,
//!     unmatched: Unmatched::Raise,
//! })
//! .unwrap();
//!
//! let mut tokens = Spans::default();
//! automaton.scan_whole("route 66".into(), &mut tokens).unwrap();
//! assert_eq!(tokens.tags(), [0, 1]);
//! assert_eq!(tokens.starts(), [0, 6]);
//! assert_eq!(tokens.ends(), [5, 8]);
//! # Ok::<(), lexloom_scan::PatternError>(())
//! ```
//!
//! Each module uses only those before it:
//!
//! 1. `syntax` reads patterns into trees.
//! 2. `automaton` compiles the trees into an NFA, a lazy DFA and tables.
//! 3. `kernel` finds most token boundaries, a block of text at a time.
//! 4. `sink` stores tokens.
//! 5. `search` decides the boundaries that the kernel could not, and runs whole scans.
//! 6. `machine` runs a hand-written state table through the same kernel.

mod automaton;
mod kernel;
mod machine;
mod search;
mod sink;
mod syntax;

pub use automaton::{Dfa, Edge, Effect, Policy, Rules, Switch, TooLarge, Tuning, Unmatched};
pub use kernel::{Input, Overlay, Ruling, TokenBatch, TokenSink};
pub use lexloom_core::{Error, Place, Result, Text};
pub use machine::{MachineAction, MachineError, MachineStep, SequentialMachine};
pub use search::{
    ActionRunner, Automaton, Fault, Fit, Matcher, ScanError, ScanState, Searcher, WholeMatcher,
};
pub use sink::{ChunkWriter, Counts, ParallelSink, SharedSink, SinkSetup, SpanPairs, Spans};
pub use syntax::{
    Alternation, CharLookup, CharQuery, CharSet, Definitions, Flags, GroupError, Oniguruma,
    Pattern, PatternError, PythonChars, SearchPattern, SourceCursor, UNMATCHED, decimal_digit,
    is_word_char,
};
