//! Many short lists in one buffer.

use std::ops::{Index, Range};

#[derive(Clone, Debug)]
pub struct Lists<T> {
    /// The items of all lists. Those pushed since the last [`Self::close`] begin the next list.
    pub items: Vec<T>,
    bounds: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T> Lists<T> {
    pub fn close(&mut self) {
        self.bounds.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn range(&self, list: impl Into<usize>) -> Range<usize> {
        let list = list.into();
        self.bounds[list] as usize..self.bounds[list + 1] as usize
    }
}

impl Lists<u32> {
    /// For each number below `len`, all that it is paired with.
    pub fn from_pairs(len: usize, pairs: &[(u32, u32)]) -> Self {
        let mut bounds = vec![0; len + 1];
        pairs.iter().for_each(|&(from, _)| bounds[from as usize] += 1);
        (1..=len).for_each(|list| bounds[list] += bounds[list - 1]);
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
