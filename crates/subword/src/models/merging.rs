//! Merging the symbols of many words: always the pair of lowest rank, and the leftmost of those.
//!
//! One word's merges each wait for the last. So all short words take one merge a round, without a
//! branch, and their waits overlap. Long words use a heap.

use super::merges::{Merges, NO_RANK, WALL};
use fearless_simd::{dispatch, prelude::*, u32x16};
use lexloom_core::vectors::best_level;
use lexloom_core::{Interrupt, Result, poll};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Takes the place of a symbol that has merged into one before it.
pub const GONE: u32 = u32::MAX;
/// The most places of a short word, with the wall on each side.
const LANES: usize = 64;

#[derive(Clone, Copy, Default)]
struct Word {
    /// The place of the wall before it.
    wall: u32,
    /// The rank of its next merge, and then six bits for the place.
    next: u32,
    /// A bit for each place that holds a symbol or a wall.
    present: u64,
}

#[derive(Default)]
pub struct Merging {
    /// The words, with a [`WALL`] before each and after the last.
    pub symbols: Vec<u32>,
    /// The places of those walls.
    pub walls: Vec<u32>,
    /// For each symbol, the rank of its merge with the next.
    ranks: Vec<u32>,
    /// Words of up to 16, 32 and 64 places.
    words: [Vec<Word>; 3],
}

impl Merging {
    pub fn reset(&mut self) {
        self.symbols.clear();
        self.walls.clear();
        self.end_word();
    }

    #[inline]
    pub fn end_word(&mut self) {
        self.walls.push(self.symbols.len() as u32);
        self.symbols.push(WALL);
    }

    pub fn merge_all(&mut self, merges: &Merges, interrupt: Interrupt) -> Result<()> {
        let Self { symbols, walls, ranks, words } = self;
        ranks.clear();
        ranks.extend(
            symbols.iter().zip(&symbols[1..]).map(|(&left, &right)| merges.rank(left, right)),
        );
        ranks.extend_from_slice(&[NO_RANK; LANES]);
        for (&wall, &next) in walls.iter().zip(&walls[1..]) {
            let places = (next - wall) as usize + 1;
            if places <= LANES && merges.ties.is_none() {
                let class = usize::from(places > 18) + usize::from(places > 34);
                words[class].push(Word { wall, next: 0, present: u64::MAX >> (LANES - places) });
            } else {
                let word = wall as usize..=next as usize;
                merge_by_heap(merges, &mut symbols[word.clone()], &mut ranks[word], interrupt)?;
            }
        }
        let [small, medium, large] = words;
        dispatch!(best_level(), simd => {
            merge_in_rounds::<_, 16>(simd, merges, small, symbols, ranks);
            merge_in_rounds::<_, 32>(simd, merges, medium, symbols, ranks);
            merge_in_rounds::<_, 64>(simd, merges, large, symbols, ranks);
        });
        Ok(())
    }
}

/// Merges and removes all `words`, which have at most `N` symbols each.
#[inline(always)]
fn merge_in_rounds<S: Simd, const N: usize>(
    simd: S,
    merges: &Merges,
    words: &mut Vec<Word>,
    symbols: &mut [u32],
    ranks: &mut [u32],
) {
    let (none, places) =
        (u32x16::splat(simd, u32::MAX), u32x16::from_fn(simd, |lane| lane as u32 + 1));
    while !words.is_empty() {
        let (mut kept, all) = (0, &mut words[..]);
        for index in 0..all.len() {
            let word = all[index];
            let lanes: &[u32; N] =
                ranks[word.wall as usize + 1..].first_chunk().expect("the ranks are padded");
            let (mut least, end) = (none, word.present.ilog2());
            for (ranks, first) in lanes.as_chunks::<16>().0.iter().zip((0..).step_by(16)) {
                let places = places + first;
                least = least.min(
                    places.simd_lt(end).select(u32x16::from_slice(simd, ranks) << 6 | places, none),
                );
            }
            let next = least.reduce_min();
            all[kept] = Word { next, ..word };
            kept += usize::from(next >> 6 < NO_RANK);
        }
        words.truncate(kept);
        for Word { wall, next, present } in words.iter_mut() {
            let (place, at) = (*next & 63, |place: u32| (*wall + place) as usize);
            let later = *present & (!1 << place);
            let (before, right) = ((*present & !(!0 << place) | 1).ilog2(), later.trailing_zeros());
            let after = (later & (later - 1)).trailing_zeros();
            let merged = merges.results[(*next >> 6) as usize];
            *present ^= 1 << right;
            (symbols[at(place)], symbols[at(right)], ranks[at(right)]) = (merged, GONE, NO_RANK);
            ranks[at(before)] = merges.rank(symbols[at(before)], merged);
            ranks[at(place)] = merges.rank(merged, symbols[at(after)]);
        }
    }
}

/// Merges one word, given with its walls.
fn merge_by_heap(
    merges: &Merges,
    symbols: &mut [u32],
    ranks: &mut [u32],
    interrupt: Interrupt,
) -> Result<()> {
    let order = |rank: u32, place: u32| {
        let rank = merges.ties.as_ref().map_or(rank, |ties| ties[rank as usize]);
        Reverse(u64::from(rank) << 32 | u64::from(place))
    };
    let mut links: Vec<[u32; 2]> =
        (0..symbols.len() as u32).map(|place| [place.wrapping_sub(1), place + 1]).collect();
    let pairs = ranks.iter().zip(0..).filter(|&(&rank, _)| rank != NO_RANK);
    let mut heap: BinaryHeap<_> = pairs.map(|(&rank, place)| order(rank, place)).collect();
    let mut steps = 0;
    while let Some(top) = heap.pop() {
        poll(&mut steps, interrupt)?;
        let (place, rank) = (top.0 as u32, ranks[top.0 as u32 as usize]);
        if rank == NO_RANK || order(rank, place) != top {
            continue;
        }
        let [before, right] = links[place as usize];
        let after = links[right as usize][1];
        (links[place as usize][1], links[after as usize][0]) = (after, place);
        (symbols[place as usize], symbols[right as usize]) = (merges.results[rank as usize], GONE);
        ranks[right as usize] = NO_RANK;
        for (left, right) in [(before, place), (place, after)] {
            let rank = merges.rank(symbols[left as usize], symbols[right as usize]);
            ranks[left as usize] = rank;
            heap.extend((rank != NO_RANK).then(|| order(rank, left)));
        }
    }
    Ok(())
}
