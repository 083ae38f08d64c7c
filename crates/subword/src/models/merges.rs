//! The rank of each pair of symbols, in a cuckoo hash table. A lookup is two loads and no branch.
//!
//! A *symbol* is a token that BPE is still working on, and is mostly that token's id. The pair with
//! the lowest rank merges first.

use lexloom_tables::hash::{Hasher, folded_multiply};
use std::hint::select_unpredictable;

const SYMBOL_BITS: u32 = 21;
const RANK_BITS: u32 = 22;
/// The rank of a pair that does not merge.
pub const NO_RANK: u32 = (1 << RANK_BITS) - 1;
/// The symbol that separates words. It merges with no other.
pub const BOUNDARY: u32 = (1 << SYMBOL_BITS) - 1;

/// How many entries one insertion may evict before the table is built again with another hash.
const MAX_EVICTIONS: usize = 500;

/// Two symbols that merge.
#[derive(Clone, Copy)]
pub struct RankedPair {
    pub left: u32,
    pub right: u32,
    pub rank: u32,
}

pub struct MergeTable {
    /// From its high bits down, a slot holds the left symbol, the right symbol and the rank. A free
    /// slot is all ones.
    slots: Vec<u64>,
    multiplier: u64,
    /// For each rank, the symbol that the merge makes.
    pub results: Vec<u32>,
    /// For each rank, the rank that it is compared as. This is there only if some ranks are to
    /// count as equal, as those of SentencePiece's pieces with equal scores do.
    pub priorities: Option<Vec<u32>>,
}

#[inline(always)]
fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << SYMBOL_BITS | u64::from(right)
}

impl MergeTable {
    /// If a pair is listed twice, its later rank counts.
    pub fn new(pairs: &[RankedPair], results: Vec<u32>, priorities: Option<Vec<u32>>) -> Self {
        let mut merges = Self { slots: Vec::new(), multiplier: 0, results, priorities };
        for attempt in 0.. {
            // Each attempt has a new hash function, and every fourth doubles the size.
            let len = (pairs.len() * 9 / 4 + 2).next_power_of_two() << (attempt / 4);
            merges.slots = vec![u64::MAX; len];
            merges.multiplier = Hasher::default().seed[0] | 1;
            if pairs.iter().all(|&pair| merges.insert(pair)) {
                break;
            }
        }
        merges
    }

    /// The two slots where a key may be.
    #[inline(always)]
    fn slots_of(&self, key: u64) -> [usize; 2] {
        let mixed = folded_multiply(key, self.multiplier);
        [mixed, mixed >> 32].map(|half| half as usize & (self.slots.len() - 1))
    }

    /// Says whether every entry found a slot.
    fn insert(&mut self, pair: RankedPair) -> bool {
        let mut entry = key(pair.left, pair.right) << RANK_BITS | u64::from(pair.rank);
        let [first, second] = self.slots_of(entry >> RANK_BITS);
        let holds = |slot: usize| self.slots[slot] >> RANK_BITS == entry >> RANK_BITS;
        let takes_second = holds(second) | (!holds(first) & (self.slots[first] != u64::MAX));
        let mut slot = select_unpredictable(takes_second, second, first);
        for _ in 0..MAX_EVICTIONS {
            std::mem::swap(&mut self.slots[slot], &mut entry);
            if entry == u64::MAX || entry >> RANK_BITS == self.slots[slot] >> RANK_BITS {
                return true;
            }
            let [first, second] = self.slots_of(entry >> RANK_BITS);
            // The evicted entry moves to the other of its two slots.
            slot ^= first ^ second;
        }
        false
    }

    /// The number that `rank` is compared as.
    #[inline(always)]
    pub fn priority(&self, rank: u32) -> u32 {
        self.priorities
            .as_ref()
            .and_then(|priorities| priorities.get(rank as usize))
            .map_or(rank, |&priority| priority)
    }

    #[inline(always)]
    pub fn rank(&self, left: u32, right: u32) -> u32 {
        let key = key(left, right);
        // The XOR clears the key's bits only in the pair's own slot, and leaves its rank.
        // Any other slot gives a number of at least `NO_RANK`.
        let [first, second] = self.slots_of(key).map(|slot| self.slots[slot] ^ key << RANK_BITS);
        first.min(second).min(NO_RANK.into()) as u32
    }
}
