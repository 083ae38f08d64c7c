//! Many sets of terminals, as rows of bits in one buffer.

use crate::TerminalId;
use lexloom_core::memory;

#[derive(Clone, Debug, Default)]
pub struct BitRows {
    words: Vec<u64>,
    /// The number of words in a row.
    width: usize,
}

impl BitRows {
    pub fn new(rows: usize, bits: usize) -> Self {
        let width = bits.div_ceil(64);
        Self { words: memory::zeroed(rows * width), width }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.width..][..self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [u64] {
        &mut self.words[row * self.width..][..self.width]
    }

    /// Adds the members of the row `from` to the row `to`.
    #[inline]
    pub fn add_row(&mut self, to: usize, from: usize) {
        for word in 0..self.width {
            self.words[to * self.width + word] |= self.words[from * self.width + word];
        }
    }
}

#[inline]
pub fn insert(row: &mut [u64], bit: impl Into<usize>) {
    let bit = bit.into();
    row[bit / 64] |= 1 << (bit % 64);
}

#[inline]
pub fn remove(row: &mut [u64], bit: impl Into<usize>) {
    let bit = bit.into();
    row[bit / 64] &= !(1 << (bit % 64));
}

#[inline]
pub fn contains(row: &[u64], bit: impl Into<usize>) -> bool {
    let bit = bit.into();
    row[bit / 64] >> (bit % 64) & 1 == 1
}

/// Whether two rows have a member in common.
#[inline]
pub fn intersect(one: &[u64], other: &[u64]) -> bool {
    one.iter().zip(other).any(|(one, other)| one & other != 0)
}

/// Adds the members of `from` to `to`.
#[inline]
pub fn add(to: &mut [u64], from: &[u64]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to |= from;
    }
}

/// The members of a row whose bits stand for terminals, in ascending order.
#[inline]
pub fn terminals(row: &[u64]) -> impl Iterator<Item = TerminalId> + Clone {
    members(row).map(TerminalId::from_index)
}

/// The members of a row, in ascending order.
#[inline]
pub fn members(row: &[u64]) -> impl Iterator<Item = usize> + Clone {
    row.iter().enumerate().flat_map(|(index, &word)| {
        let mut rest = word;
        std::iter::from_fn(move || {
            if rest == 0 {
                return None;
            }
            let bit = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(index * 64 + bit)
        })
    })
}
