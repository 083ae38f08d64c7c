//! Texts → count matrices, as scikit-learn makes them: analyze → count → prune → weight.
//!
//! Every feature, be it a word, several words or some characters, is a span of one buffer, so one
//! word table and one counting loop serve all analyzers.

mod analyzer;
mod census;
mod counter;
mod features;
mod fold;
mod matrix;
mod murmur;
mod rows;
mod spill;
mod terms;
#[doc(hidden)]
pub mod unstable;
mod vocabulary;
mod worker;

pub use analyzer::{Analysis, Analyzer, Unit};
pub use census::Census;
pub use counter::{Counter, Target};
pub use fold::{Accents, Folding, Unicode};
pub use matrix::{Matrix, Norm, Number, Weighting, document_frequencies, idf};
pub use rows::Rows;
pub use spill::Spill;
pub use vocabulary::Vocabulary;

use lexloom_scan::PythonChars;

/// Where facts about characters come from: Rust's own tables, or a running Python's.
pub struct Characters {
    pub(crate) classes: &'static PythonChars,
    pub(crate) folds: fold::Folds,
}

impl Characters {
    /// Tables that are filled from these sources as they are needed.
    pub const fn new(classes: &'static PythonChars, unicode: &'static dyn Unicode) -> Self {
        Self { classes, folds: fold::Folds::new(unicode) }
    }
}
