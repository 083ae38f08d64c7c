//! The native half of the vectorizers. None of it is public: `lexloom._vectorizers` is its client.

mod analyzer;
mod counter;
mod documents;
mod matrix;
mod vocabulary;
mod weights;

pub use analyzer::Analyzer;
pub use counter::Counter;
pub use documents::take_batch;
pub use vocabulary::{Vocabulary, merge_terms};
pub use weights::{document_frequencies, weigh};
