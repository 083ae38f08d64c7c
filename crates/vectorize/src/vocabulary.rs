//! The term of each column.

use lexloom_tables::Batch;
use lexloom_tables::words::{ABSENT, WordTable};
use std::cmp::Reverse;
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

    /// The `limit` terms with the greatest `totals`, in their old order, and each old column's new one
    /// or `u32::MAX`. Of terms with equal totals, the earlier are kept.
    pub fn most_frequent(&self, totals: &[u64], limit: usize) -> (Self, Vec<u32>) {
        let mut kept: Vec<usize> = (0..self.terms.len()).collect();
        if limit < kept.len() {
            kept.select_nth_unstable_by_key(limit, |&column| (Reverse(totals[column]), column));
            kept.truncate(limit);
            kept.sort_unstable();
        }
        let mut terms = Batch::default();
        let mut columns = vec![ABSENT; self.terms.len()];
        for old in kept {
            columns[old] = terms.len() as u32;
            terms.push([self.terms.get(old)]);
        }
        (Self::new(terms), columns)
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
