//! A tournament tree, which finds the leftmost minimum of many numbers as they change.
//!
//! A binary heap would mispredict a branch at every level. Here each node has sixteen children, so
//! a level is one vector operation and has no branch.

use fearless_simd::{prelude::*, u32x16};
use lexloom_core::memory::reserve;

const WIDTH: usize = 16;

#[derive(Default)]
pub struct Tournament {
    /// The first level holds the numbers. Each further level holds the minimum of each group of the
    /// level below it, and the last level is a single group.
    groups: Vec<[u32; WIDTH]>,
    /// Where each level starts among the groups.
    levels: Vec<usize>,
}

impl Tournament {
    /// Starts again with these numbers.
    #[inline(always)]
    pub fn reset<S: Simd>(&mut self, simd: S, numbers: impl ExactSizeIterator<Item = u32>) {
        self.levels.clear();
        self.levels.push(0);
        self.groups.clear();
        reserve(&mut self.groups, numbers.len() / (WIDTH - 1) + WIDTH);
        self.groups.resize(numbers.len() / WIDTH + 1, [u32::MAX; WIDTH]);
        for (cell, number) in self.groups.as_flattened_mut().iter_mut().zip(numbers) {
            *cell = number;
        }
        let mut below = 0..self.groups.len();
        while below.len() > 1 {
            self.levels.push(below.end);
            self.groups.resize(below.end + below.len().div_ceil(WIDTH), [u32::MAX; WIDTH]);
            for (cell, group) in (below.end * WIDTH..).zip(below.clone()) {
                self.groups.as_flattened_mut()[cell] = self.group(simd, group).reduce_min();
            }
            below = below.end..self.groups.len();
        }
    }

    #[inline(always)]
    fn group<S: Simd>(&self, simd: S, group: usize) -> u32x16<S> {
        u32x16::from_slice(simd, &self.groups[group])
    }

    /// The index of the leftmost minimum.
    #[inline(always)]
    pub fn winner<S: Simd>(&self, simd: S) -> usize {
        let (least, mut at) = (self.group(simd, self.groups.len() - 1).reduce_min(), 0);
        for &level in self.levels.iter().rev() {
            let equal = self.group(simd, level + at).simd_eq(least).to_bitmask();
            at = at * WIDTH + equal.trailing_zeros() as usize;
        }
        at
    }

    /// Sets three numbers. Each change is an index and a number, and the indices must not fall.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, changes: [(usize, u32); 3]) {
        for (place, number) in changes {
            self.groups.as_flattened_mut()[place] = number;
        }
        let mut places = changes.map(|(place, _)| place);
        for level in 1..self.levels.len() {
            let (below, above) = (self.levels[level - 1], self.levels[level]);
            places = places.map(|place| place / WIDTH);
            // The three are neighbours, so they are mostly in one group.
            let distinct = if places[0] == places[2] { 1 } else { 3 };
            for &place in &places[..distinct] {
                let least = self.group(simd, below + place).reduce_min();
                self.groups.as_flattened_mut()[above * WIDTH + place] = least;
            }
        }
    }
}

#[test]
fn the_winner_is_the_first_of_the_least() {
    for (_, level) in lexloom_core::simd::vector_levels() {
        for len in [1, 15, 16, 17, 255, 256, 5000] {
            let scrambled = |n: usize| n.wrapping_mul(0x9E37_79B9) >> 7;
            let mut numbers = Vec::from_iter((0..len).map(|n| scrambled(n) as u32 % 50));
            let mut tournament = Tournament::default();
            fearless_simd::dispatch!(level, simd => {
                tournament.reset(simd, numbers.iter().copied());
                for turn in 0..500 {
                    let first = (0..len).min_by_key(|&place| numbers[place]).unwrap();
                    assert_eq!(tournament.winner(simd), first);
                    let places = [first.saturating_sub(turn % 40), first, (first + 1).min(len - 1)];
                    let changes = places.map(|place| (place, scrambled(turn + place) as u32 % 60));
                    for (place, number) in changes {
                        numbers[place] = number;
                    }
                    tournament.set(simd, changes);
                }
            });
        }
    }
}
