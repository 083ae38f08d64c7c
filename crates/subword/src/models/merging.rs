//! Merges the symbols of many words. Within a word, the pair of lowest rank always merges first,
//! and of equal pairs the leftmost.
//!
//! Each merge in a word depends on the one before it, so a single word keeps the processor waiting
//! for loads. Therefore the words take turns, one merge each in every round, and their waits
//! overlap. A short word finds its next merge with a few vector compares. A long word keeps a
//! [`Tournament`].

use super::merges::{BOUNDARY, MergeTable, NO_RANK};
use super::tournament::Tournament;
use fearless_simd::{dispatch, prelude::*, u32x16};
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, reserve};
use lexloom_core::simd::best_level;
use std::ops::Range;

/// This takes the place of a symbol that has merged into the one before it.
pub const MERGED: u32 = u32::MAX;
/// The greatest number of places in a short word, counting the boundary on each side.
const MAX_SHORT: usize = 64;
/// How many pairs are ranked between two checks for cancellation.
const PAIRS_PER_CHECK: usize = 1 << 22;

#[derive(Clone, Copy, Default)]
struct ShortWord {
    /// The place of the boundary before it.
    boundary: u32,
    /// The word's next merge: its rank, followed by six bits for its place in the word.
    next: u32,
    /// A bit is set for each place that still holds a symbol or a boundary.
    present: u64,
}

/// The words that are being merged, and scratch space. A *place* is an index into `symbols`.
#[derive(Default)]
pub struct Merger {
    /// The words, with a [`BOUNDARY`] before each and after the last.
    pub symbols: Vec<u32>,
    /// The places of those boundaries.
    pub boundaries: Vec<u32>,
    /// For each symbol, the rank of its merge with the next.
    ranks: Vec<u32>,
    /// The short words, in three lists for those that need one, two and four vectors of ranks.
    words: [Vec<ShortWord>; 3],
    /// The places of each long word, with its boundaries.
    long: Vec<Range<usize>>,
    /// Room for the long words that take turns.
    active: [LongWord; 6],
}

#[derive(Default)]
struct LongWord {
    /// The place of the boundary before the word. The word's other places count from there.
    boundary: usize,
    /// For each place, the places of the symbols before and after it.
    links: Vec<[u32; 2]>,
    /// The priority of the pair that starts at each place.
    pairs: Tournament,
}

impl Merger {
    pub fn reset(&mut self) {
        self.symbols.clear();
        self.boundaries.clear();
        self.end_word();
    }

    #[inline]
    pub fn end_word(&mut self) {
        memory::push(&mut self.boundaries, self.symbols.len() as u32);
        memory::push(&mut self.symbols, BOUNDARY);
    }

    /// Merges every word as far as it goes. The symbols that are used up become [`MERGED`].
    pub fn merge_all(&mut self, merges: &MergeTable) -> Result<()> {
        let Self { symbols, boundaries, ranks, words, long, active } = self;
        long.clear();
        ranks.clear();
        reserve(ranks, symbols.len() + MAX_SHORT);
        for first in (0..symbols.len() - 1).step_by(PAIRS_PER_CHECK) {
            if first > 0 {
                cancel::check()?;
            }
            let pairs = symbols[first..symbols.len().min(first + PAIRS_PER_CHECK + 1)].windows(2);
            memory::extend(ranks, pairs.map(|pair| merges.rank(pair[0], pair[1])));
        }
        // The last word is read as whole vectors too.
        memory::extend_from_slice(ranks, &[NO_RANK; MAX_SHORT]);
        for (&boundary, &next) in boundaries.iter().zip(&boundaries[1..]) {
            let places = (next - boundary) as usize + 1;
            if places <= MAX_SHORT && merges.priorities.is_none() {
                let class = usize::from(places > 18) + usize::from(places > 34);
                words[class].push(ShortWord {
                    boundary,
                    next: 0,
                    present: u64::MAX >> (MAX_SHORT - places),
                });
            } else {
                long.push(boundary as usize..next as usize + 1);
            }
        }
        let [small, medium, large] = words;
        dispatch!(best_level(), simd => {
            merge_short_words::<_, 16>(simd, merges, small, symbols, ranks);
            merge_short_words::<_, 32>(simd, merges, medium, symbols, ranks);
            merge_short_words::<_, 64>(simd, merges, large, symbols, ranks);
            merge_long_words(simd, merges, long, active, symbols, ranks)
        })
    }
}

/// Merges and removes all `words`, which have at most `N` symbols each.
#[inline(always)]
fn merge_short_words<S: Simd, const N: usize>(
    simd: S,
    merges: &MergeTable,
    words: &mut Vec<ShortWord>,
    symbols: &mut [u32],
    ranks: &mut [u32],
) {
    let none = u32x16::splat(simd, u32::MAX);
    let places = u32x16::from_fn(simd, |lane| lane as u32 + 1);
    while !words.is_empty() {
        // Find each word's next merge, and drop the words that have none.
        let (mut kept, all) = (0, &mut words[..]);
        for index in 0..all.len() {
            let word = all[index];
            let word_ranks: &[u32; N] =
                ranks[word.boundary as usize + 1..].first_chunk().expect("the ranks are padded");
            let (mut least, end) = (none, word.present.ilog2());
            for (ranks, first) in word_ranks.as_chunks::<16>().0.iter().zip((0..).step_by(16)) {
                let places = places + first;
                least = least.min(
                    places.simd_lt(end).select(u32x16::from_slice(simd, ranks) << 6 | places, none),
                );
            }
            let next = least.reduce_min();
            all[kept] = ShortWord { next, ..word };
            kept += usize::from(next >> 6 < NO_RANK);
        }
        words.truncate(kept);
        // Make that merge in each word. The symbol at `place` absorbs the one at `right`.
        for ShortWord { boundary, next, present } in words.iter_mut() {
            let at = |place: u32| (*boundary + place) as usize;
            let place = *next & 63;
            let earlier = *present & !(u64::MAX << place) | 1;
            let later = *present & (!1 << place);
            let before = earlier.ilog2();
            let right = later.trailing_zeros();
            let after = (later & (later - 1)).trailing_zeros();
            let merged = merges.results[(*next >> 6) as usize];
            *present ^= 1 << right;
            symbols[at(place)] = merged;
            symbols[at(right)] = MERGED;
            ranks[at(right)] = NO_RANK;
            ranks[at(before)] = merges.rank(symbols[at(before)], merged);
            ranks[at(place)] = merges.rank(merged, symbols[at(after)]);
        }
    }
}

/// Merges all `words`. A few are active at a time, and when one is done the next takes its slot.
#[inline(always)]
fn merge_long_words<S: Simd>(
    simd: S,
    merges: &MergeTable,
    words: &[Range<usize>],
    active: &mut [LongWord],
    symbols: &mut [u32],
    ranks: &mut [u32],
) -> Result<()> {
    let (mut waiting, mut busy) = (words.iter(), 0);
    let mut throttle = Throttle::default();
    loop {
        while busy < active.len()
            && let Some(word) = waiting.next()
        {
            active[busy].begin(simd, merges, word.start, &ranks[word.clone()]);
            busy += 1;
        }
        if busy == 0 {
            return Ok(());
        }
        for slot in (0..busy).rev() {
            if !active[slot].merge_one(simd, merges, symbols, ranks) {
                busy -= 1;
                active.swap(slot, busy);
            }
        }
        throttle.step()?;
    }
}

impl LongWord {
    #[inline(always)]
    fn begin<S: Simd>(&mut self, simd: S, merges: &MergeTable, boundary: usize, ranks: &[u32]) {
        self.boundary = boundary;
        self.links.clear();
        reserve(&mut self.links, ranks.len());
        self.links.extend((0..ranks.len() as u32).map(|place| [place.wrapping_sub(1), place + 1]));
        self.pairs.reset(simd, ranks.iter().map(|&rank| merges.priority(rank)));
    }

    /// Makes the word's next merge, and says whether there was one.
    #[inline(always)]
    fn merge_one<S: Simd>(
        &mut self,
        simd: S,
        merges: &MergeTable,
        symbols: &mut [u32],
        ranks: &mut [u32],
    ) -> bool {
        let Self { boundary, links, pairs } = self;
        let (symbols, ranks) = (&mut symbols[*boundary..], &mut ranks[*boundary..]);
        let place = pairs.winner(simd);
        let Some(&merged) = merges.results.get(ranks[place] as usize) else { return false };
        let [before, right] = links[place].map(|place| place as usize);
        let after = links[right][1];
        links[place][1] = after;
        links[after as usize][0] = place as u32;
        symbols[place] = merged;
        symbols[right] = MERGED;
        ranks[before] = merges.rank(symbols[before], merged);
        ranks[place] = merges.rank(merged, symbols[after as usize]);
        ranks[right] = NO_RANK;
        pairs.set(simd, [before, place, right].map(|place| (place, merges.priority(ranks[place]))));
        true
    }
}
