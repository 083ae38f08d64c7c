//! The cells of a large program, in short pages of which equal ones are kept once.

use hashbrown::{DefaultHashBuilder, HashTable};
use lexloom_core::memory;
use std::hash::BuildHasher;

pub const PAGE: usize = 16;

pub struct Pages {
    /// The distinct pages.
    pub cells: Vec<u32>,
    /// For each page of the whole table, where it lies among them.
    pub places: Vec<u32>,
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Pages {
    /// Room for a table of `len` cells. Growing would leave holes in the heap, and room that is never
    /// touched costs nothing.
    pub fn new(len: usize) -> Self {
        let (cells, places) = (memory::with_capacity(len / 4), memory::with_capacity(len / PAGE));
        Self { cells, places, known: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    pub fn add(&mut self, row: &[u32]) {
        let Self { cells, places, known, hasher } = self;
        let (pages, mut last) = (row.as_chunks::<PAGE>().0, None);
        for page in pages {
            let at = |cells: &[u32], place: u32| {
                *cells[place as usize..].first_chunk::<PAGE>().expect("pages are whole")
            };
            let place = last.filter(|&last| at(cells, last) == *page).unwrap_or_else(|| {
                let hash = hasher.hash_one(page);
                known.find(hash, |&place| at(cells, place) == *page).copied().unwrap_or_else(|| {
                    let place = cells.len() as u32;
                    cells.extend_from_slice(page);
                    known.insert_unique(hash, place, |&place| hasher.hash_one(at(cells, place)));
                    place
                })
            });
            places.push(*last.insert(place));
        }
    }
}
