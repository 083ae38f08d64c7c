//! Compresses a large table by cutting it into short pages and storing equal pages once.

use hashbrown::{DefaultHashBuilder, HashTable};
use lexloom_core::memory;
use std::hash::BuildHasher;

/// The number of cells in a page.
pub const PAGE_LEN: usize = 16;

pub struct Pages {
    /// The cells of the distinct pages.
    pub cells: Vec<u32>,
    /// For each page of the whole table, its offset in `cells`.
    pub offsets: Vec<u32>,
    /// The offsets of the distinct pages, hashed by their cells.
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Pages {
    /// Reserves room for a table of `len` cells. Growing step by step would leave holes in the heap,
    /// whereas memory that is never touched costs nothing.
    pub fn new(len: usize) -> Self {
        Self {
            cells: memory::with_capacity(len / 4),
            offsets: memory::with_capacity(len / PAGE_LEN),
            known: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
        }
    }

    /// Appends a row, whose length is a multiple of [`PAGE_LEN`].
    pub fn add(&mut self, row: &[u32]) {
        let mut previous = None;
        for page in row.as_chunks::<PAGE_LEN>().0 {
            // Most pages equal the one before, and comparing is cheaper than hashing.
            let offset = match previous {
                Some(offset) if page_at(&self.cells, offset) == page => offset,
                _ => self.intern(page),
            };
            self.offsets.push(offset);
            previous = Some(offset);
        }
    }

    fn intern(&mut self, page: &[u32; PAGE_LEN]) -> u32 {
        let Self { cells, known, hasher, .. } = self;
        let hash = hasher.hash_one(page);
        if let Some(&offset) = known.find(hash, |&offset| page_at(cells, offset) == page) {
            return offset;
        }
        let offset = cells.len() as u32;
        cells.extend_from_slice(page);
        known.insert_unique(hash, offset, |&offset| hasher.hash_one(page_at(cells, offset)));
        offset
    }
}

#[inline]
fn page_at(cells: &[u32], offset: u32) -> &[u32; PAGE_LEN] {
    cells[offset as usize..].first_chunk().expect("pages are whole")
}
