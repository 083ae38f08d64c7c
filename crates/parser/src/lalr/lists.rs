//! Many short lists in one buffer.

use std::ops::{Index, Range};

#[derive(Clone, Debug)]
pub struct Lists<T> {
    /// The items of all lists. Those pushed since the last [`Self::end_list`] begin the next list.
    pub items: Vec<T>,
    /// List `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T> Lists<T> {
    pub fn end_list(&mut self) {
        self.bounds.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The indices in `items` of one list.
    #[inline]
    pub fn range(&self, list: impl Into<usize>) -> Range<usize> {
        let list = list.into();
        self.bounds[list] as usize..self.bounds[list + 1] as usize
    }
}

impl Lists<u32> {
    /// The adjacency lists of a graph with `len` nodes, from its edges, by a counting sort.
    pub fn from_pairs(len: usize, pairs: &[(u32, u32)]) -> Self {
        let mut bounds = vec![0; len + 1];
        for &(from, _) in pairs {
            bounds[from as usize] += 1;
        }
        for list in 1..=len {
            bounds[list] += bounds[list - 1];
        }
        // Each bound is now the end of its list, and moves down to the start as the list fills.
        let mut items = vec![0; pairs.len()];
        for &(from, to) in pairs {
            bounds[from as usize] -= 1;
            items[bounds[from as usize] as usize] = to;
        }
        Self { items, bounds }
    }
}

impl<T, I: Into<usize>> Index<I> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: I) -> &[T] {
        &self.items[self.range(list)]
    }
}
