//! The term of each column.

use lexloom_core::Batch;
use lexloom_core::words::WordTable;
use std::sync::OnceLock;

/// Distinct terms, as UTF-8, in the order of their columns.
pub struct Vocabulary {
    terms: Batch,
    /// Only counting into these columns needs it.
    table: OnceLock<WordTable>,
}

impl Vocabulary {
    /// The terms must be distinct.
    pub fn new(terms: Batch) -> Self {
        Self { terms, table: OnceLock::new() }
    }

    /// The terms.
    pub fn terms(&self) -> &Batch {
        &self.terms
    }

    /// The column of each of `terms`, or `u32::MAX`.
    pub fn columns(&self, terms: &Batch) -> Vec<u32> {
        self.table().look_up_all(terms)
    }

    /// Makes the table that finds the terms, which the first use would otherwise do.
    pub fn make_ready(&self) {
        self.table();
    }

    /// Whether that is done.
    pub fn is_ready(&self) -> bool {
        self.table.get().is_some()
    }

    pub(crate) fn table(&self) -> &WordTable {
        self.table.get_or_init(|| WordTable::of(&self.terms))
    }
}
