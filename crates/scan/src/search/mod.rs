//! The last stage: runs compiled rules over a text.
//!
//! A `scanner` takes tokens in bulk from the kernel's blocks wherever those are verified. Everywhere
//! else it asks the `exact` matcher for one token at a time, which uses the lazy DFA and, for patterns
//! that need it, the `backtrack`er. `parallel` splits a large text among several scanners.
//!
//! [`Automaton`] is the way in for whole scans. [`Matcher`], [`Searcher`] and [`WholeMatcher`] find
//! single matches, with the exact matcher alone.

mod automaton;
mod backtrack;
mod exact;
mod fault;
mod first_sets;
mod hooks;
mod matcher;
mod parallel;
mod scanner;
mod searcher;
mod state;
mod whole;

pub use automaton::Automaton;
pub use fault::{Fault, ScanError};
pub use hooks::ActionRunner;
pub use matcher::Matcher;
pub use searcher::Searcher;
pub use state::ScanState;
pub use whole::{Fit, WholeMatcher};
