//! Turns documents into sparse matrices of term counts or TF-IDF weights, as scikit-learn does.
//!
//! 1. An [`Analysis`] describes a document's *features*: its words, or n-grams of its words or
//!    characters. [`Analyzer::new`] compiles it.
//! 2. A [`Counter`] takes batches of documents and counts their features on all cores. A *term* is
//!    a distinct feature, and the counter's [`Target`] says which column a term gets.
//! 3. The result is [`Rows`] and, if the columns were learnt, a [`Vocabulary`].
//! 4. The rows become a [`Matrix`], and a [`Weighting`] turns its counts into weights.
//!
//! ```
//! use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
//!
//! let analyzer = Analyzer::new(Analysis::default())?;
//! let mut counter = Counter::new(Target::Learnt);
//! counter.add(&analyzer, &["The cat sat", "the cat saw the dog"])?;
//!
//! // Keep the terms that are in at least two documents.
//! let (vocabulary, rows, _) = counter.learn(2..=u64::MAX);
//! assert!(vocabulary.terms().iter().eq([b"cat", b"the"]));
//! assert_eq!(rows.totals(), [2, 3]);
//! # Ok::<(), lexloom_vectorize::Error>(())
//! ```
//!
//! A corpus that is too large for one counter can be counted in shards, whose terms a [`Census`]
//! then merges.

#![forbid(unsafe_code)]

mod analysis;
mod analyzer;
mod census;
mod chunk;
mod counter;
mod features;
mod fold;
mod matrix;
mod murmur;
mod rows;
mod sorter;
mod spill;
mod target;
mod terms;
#[doc(hidden)]
pub mod unstable;
mod vocabulary;
mod weights;
mod worker;

pub use analysis::{Accents, Analysis, Folding, Unit};
pub use analyzer::Analyzer;
pub use census::{Census, Selection, TermCounts};
pub use chunk::NO_COLUMN;
pub use counter::Counter;
pub use matrix::{Matrix, Number};
pub use rows::Rows;
pub use target::Target;
pub use vocabulary::Vocabulary;
pub use weights::{Norm, Weighting, idf};

pub use lexloom_core::{Control, Error, ErrorKind, Result, Text};
pub use lexloom_lexer::Lexer;
pub use lexloom_scan::Flags;
pub use lexloom_tables::Batch;
