//! Gives consecutive numbers to distinct values.

use hashbrown::HashMap;
use std::hash::Hash;

/// Numbers values from 0, in the order in which they first appear.
pub struct Interner<T> {
    values: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Self { values: Vec::new(), numbers: HashMap::new() }
    }

    /// Returns the number of `value`, and gives it the next one if it is new.
    pub fn intern(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    pub fn find(&self, value: &T) -> Option<usize> {
        self.numbers.get(value).copied()
    }

    /// The values, in the order of their numbers.
    pub fn values(&self) -> &[T] {
        &self.values
    }
}
