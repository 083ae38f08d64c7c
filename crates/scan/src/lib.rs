//! Patterns → automaton → token boundaries: Lexloom's only regular-expression engine.
//!
//! `syntax` reads patterns, `automaton` compiles them, `kernel` finds most boundaries a block at a
//! time, and `run` settles the rest one token at a time and hands both to a [`Sink`].

mod automaton;
mod kernel;
mod machine;
mod search;
mod sink;
mod syntax;

pub use automaton::{
    Automaton, Dfa, Edge, Effect, Policy, Rules, Switch, TooLarge, Tuning, Unmatched,
};
pub use kernel::Run;
pub use machine::{Action, Failure, Machine, Step};
pub use search::{
    Caller, Cursor, Fault, Fit, Input, Matcher, Overlay, Ruling, ScanError, Searcher, WholeMatcher,
};
pub use sink::{Counts, Pairs, Part, Parts, Sink, Spans, Take};
pub use syntax::{
    Alternation, CharLookup, CharQuery, CharSet, Definitions, Flags, GroupError, Oniguruma,
    Pattern, PatternError, PythonChars, SearchPattern, SourceCursor, UNMATCHED, decimal_digit,
    is_word_char,
};

mod temporary; // TEMPORARY
pub use {
    Action as MachineAction, Caller as ActionRunner, Cursor as ScanState, Failure as MachineError,
    Machine as SequentialMachine, Pairs as SpanPairs, Run as TokenBatch, Sink as ParallelSink,
    Step as MachineStep, Take as TokenSink,
};
