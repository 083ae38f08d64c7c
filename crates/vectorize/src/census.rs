//! The terms of many parts of a corpus, each counted on its own → those of the whole.

use crate::Vocabulary;
use crate::terms::Terms;
use lexloom_tables::Batch;
use lexloom_tables::words::WordTable;
use std::ops::RangeInclusive;

/// Numbers terms as they are first seen, and adds up their documents.
#[derive(Default)]
pub struct Census {
    table: WordTable,
    documents: Vec<u64>,
}

impl Census {
    /// Adds one part's terms, each with its number of documents. Gives the terms' numbers.
    pub fn add(&mut self, terms: &Batch, documents: impl IntoIterator<Item = u64>) -> Vec<u32> {
        let numbers = self.table.number_all(terms);
        self.documents.resize(self.table.words().len(), 0);
        numbers.iter().zip(documents).for_each(|(&term, own)| self.documents[term as usize] += own);
        numbers
    }

    /// For each term by its number, the documents that have it.
    pub fn documents(&self) -> &[u64] {
        &self.documents
    }

    /// The terms whose number of documents is within `documents`, in order; and for each term by
    /// its number, its column or `u32::MAX`.
    pub fn learn(self, documents: RangeInclusive<u64>) -> (Vocabulary, Vec<u32>) {
        let terms = Terms::of(self.table.into_words(), self.documents);
        let (sorted, columns) = terms.sort(|frequency| documents.contains(&frequency));
        (Vocabulary::new(sorted), columns)
    }
}
