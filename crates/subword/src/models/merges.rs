//! The rank of each pair of symbols, in a cuckoo table: a lookup is two loads and no branch.

use lexloom_tables::hash::{Hasher, fold};
use std::hint::select_unpredictable;

const SYMBOL_BITS: u32 = 21;
const RANK_BITS: u32 = 22;
/// The rank of a pair that does not merge.
pub const NO_RANK: u32 = (1 << RANK_BITS) - 1;
/// A symbol that merges with none.
pub const WALL: u32 = (1 << SYMBOL_BITS) - 1;

pub struct Merges {
    /// The left symbol, the right one, and the rank. All ones where free.
    slots: Vec<u64>,
    multiplier: u64,
    /// By rank: the symbol that the merge makes.
    pub results: Vec<u32>,
    /// By rank, if some ranks are to count as equal: the one that each counts as.
    pub ties: Option<Vec<u32>>,
}

#[inline(always)]
fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << SYMBOL_BITS | u64::from(right)
}

impl Merges {
    /// `pairs` has each pair's symbols and rank. Of two ranks for one pair, the later holds.
    pub fn new(pairs: &[[u32; 3]], results: Vec<u32>, ties: Option<Vec<u32>>) -> Self {
        let mut merges = Self { slots: Vec::new(), multiplier: 0, results, ties };
        for attempt in 0.. {
            let len = (pairs.len() * 9 / 4 + 2).next_power_of_two() << (attempt / 4);
            (merges.slots, merges.multiplier) =
                (vec![u64::MAX; len], Hasher::default().seed[0] | 1);
            if pairs.iter().all(|&[left, right, rank]| {
                merges.insert(key(left, right) << RANK_BITS | u64::from(rank))
            }) {
                break;
            }
        }
        merges
    }

    #[inline(always)]
    fn homes(&self, key: u64) -> [usize; 2] {
        let mixed = fold(key, self.multiplier);
        [mixed, mixed >> 32].map(|half| half as usize & (self.slots.len() - 1))
    }

    fn insert(&mut self, mut entry: u64) -> bool {
        let [first, second] = self.homes(entry >> RANK_BITS);
        let holds = |slot: usize| self.slots[slot] >> RANK_BITS == entry >> RANK_BITS;
        let takes_second = holds(second) | (!holds(first) & (self.slots[first] != u64::MAX));
        let mut slot = select_unpredictable(takes_second, second, first);
        for _ in 0..500 {
            std::mem::swap(&mut self.slots[slot], &mut entry);
            if entry == u64::MAX || entry >> RANK_BITS == self.slots[slot] >> RANK_BITS {
                return true;
            }
            let [first, second] = self.homes(entry >> RANK_BITS);
            slot ^= first ^ second;
        }
        false
    }

    /// What a rank counts as.
    #[inline(always)]
    pub fn order(&self, rank: u32) -> u32 {
        self.ties.as_ref().and_then(|ties| ties.get(rank as usize)).map_or(rank, |&tie| tie)
    }

    #[inline(always)]
    pub fn rank(&self, left: u32, right: u32) -> u32 {
        let key = key(left, right);
        // Only the pair's own slot differs from this by less than `NO_RANK`.
        let [first, second] = self.homes(key).map(|slot| self.slots[slot] ^ key << RANK_BITS);
        first.min(second).min(NO_RANK.into()) as u32
    }
}
