//! Merging the symbols of many words: always the pair of lowest rank, and the leftmost of those.
//!
//! One word's merges each wait for the last. So words take one merge a round each, without a branch,
//! and their waits overlap. A short word's ranks are searched; a long one keeps a tournament of them.

use super::merges::{Merges, NO_RANK, WALL};
use super::tournament::Tournament;
use fearless_simd::{dispatch, prelude::*, u32x16};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, reserve};
use lexloom_core::vectors::best_level;
use std::ops::Range;

/// Takes the place of a symbol that has merged into one before it.
pub const GONE: u32 = u32::MAX;
/// The most places of a short word, with the wall on each side.
const LANES: usize = 64;
/// The pairs that are ranked between two checks for cancellation.
const STRETCH: usize = 1 << 22;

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
    /// The places of the other words, with their walls, and room to merge a few at a time.
    long: Vec<Range<usize>>,
    lanes: [LongWord; 6],
}

#[derive(Default)]
struct LongWord {
    /// The place of the wall before it, which all others count from.
    wall: usize,
    /// For each place, the symbols before and after it.
    links: Vec<[u32; 2]>,
    pairs: Tournament,
}

impl Merging {
    pub fn reset(&mut self) {
        self.symbols.clear();
        self.walls.clear();
        self.end_word();
    }

    #[inline]
    pub fn end_word(&mut self) {
        memory::push(&mut self.walls, self.symbols.len() as u32);
        memory::push(&mut self.symbols, WALL);
    }

    pub fn merge_all(&mut self, merges: &Merges) -> Result<()> {
        let Self { symbols, walls, ranks, words, long, lanes } = self;
        long.clear();
        ranks.clear();
        reserve(ranks, symbols.len() + LANES);
        for first in (0..symbols.len() - 1).step_by(STRETCH) {
            if first > 0 {
                cancel::check()?;
            }
            let pairs = symbols[first..symbols.len().min(first + STRETCH + 1)].windows(2);
            memory::extend(ranks, pairs.map(|pair| merges.rank(pair[0], pair[1])));
        }
        memory::extend_from_slice(ranks, &[NO_RANK; LANES]);
        for (&wall, &next) in walls.iter().zip(&walls[1..]) {
            let places = (next - wall) as usize + 1;
            if places <= LANES && merges.ties.is_none() {
                let class = usize::from(places > 18) + usize::from(places > 34);
                words[class].push(Word { wall, next: 0, present: u64::MAX >> (LANES - places) });
            } else {
                long.push(wall as usize..next as usize + 1);
            }
        }
        let [small, medium, large] = words;
        dispatch!(best_level(), simd => {
            merge_in_rounds::<_, 16>(simd, merges, small, symbols, ranks);
            merge_in_rounds::<_, 32>(simd, merges, medium, symbols, ranks);
            merge_in_rounds::<_, 64>(simd, merges, large, symbols, ranks);
            merge_in_lanes(simd, merges, (long, lanes), (symbols, ranks))
        })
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

/// Merges all `words`. Each lane takes the next when its own is done.
#[inline(always)]
fn merge_in_lanes<S: Simd>(
    simd: S,
    merges: &Merges,
    (words, lanes): (&[Range<usize>], &mut [LongWord]),
    (symbols, ranks): (&mut [u32], &mut [u32]),
) -> Result<()> {
    let (mut waiting, mut busy) = (words.iter(), 0);
    let mut throttle = Throttle::default();
    loop {
        while busy < lanes.len()
            && let Some(word) = waiting.next()
        {
            lanes[busy].begin(simd, merges, word.start, &ranks[word.clone()]);
            busy += 1;
        }
        if busy == 0 {
            return Ok(());
        }
        for lane in (0..busy).rev() {
            if !lanes[lane].merge_one(simd, merges, symbols, ranks) {
                busy -= 1;
                lanes.swap(lane, busy);
            }
        }
        throttle.step()?;
    }
}

impl LongWord {
    #[inline(always)]
    fn begin<S: Simd>(&mut self, simd: S, merges: &Merges, wall: usize, ranks: &[u32]) {
        self.wall = wall;
        self.links.clear();
        reserve(&mut self.links, ranks.len());
        self.links.extend((0..ranks.len() as u32).map(|place| [place.wrapping_sub(1), place + 1]));
        self.pairs.reset(simd, ranks.iter().map(|&rank| merges.order(rank)));
    }

    /// Says whether there was a merge to make.
    #[inline(always)]
    fn merge_one<S: Simd>(
        &mut self,
        simd: S,
        merges: &Merges,
        symbols: &mut [u32],
        ranks: &mut [u32],
    ) -> bool {
        let Self { wall, links, pairs } = self;
        let (symbols, ranks, place) =
            (&mut symbols[*wall..], &mut ranks[*wall..], pairs.winner(simd));
        let Some(&merged) = merges.results.get(ranks[place] as usize) else { return false };
        let [before, right] = links[place].map(|place| place as usize);
        let after = links[right][1];
        (links[place][1], links[after as usize][0]) = (after, place as u32);
        (symbols[place], symbols[right]) = (merged, GONE);
        ranks[before] = merges.rank(symbols[before], merged);
        ranks[place] = merges.rank(merged, symbols[after as usize]);
        ranks[right] = NO_RANK;
        pairs.set(simd, [before, place, right].map(|place| (place, merges.order(ranks[place]))));
        true
    }
}
