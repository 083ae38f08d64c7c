//! Walking a trie from many characters of a text at once.

use super::{ROOT, Trie};
use crate::word_table::ABSENT;
use lexloom_core::memory::prefetch;
use std::fmt;
use std::hint::select_unpredictable;

/// The most walks that [`Walks`] runs together.
pub const WINDOW: usize = 1024;

#[derive(Clone, Copy, Default)]
struct Walk {
    /// The index of the character at which the walk started.
    start: u32,
    node: u32,
    /// The node's base, which saves loading the node again.
    base: u32,
}

/// One walk down a trie from each character of a window, all advancing in lockstep.
///
/// Run one after another, the walks would wait for each load, and mispredict the branch at each
/// end. In lockstep their loads overlap, and those that end are dropped without a branch.
///
/// ```
/// use lexloom_tables::Batch;
/// use lexloom_tables::trie::{NO_CHAR, Trie, Walks};
/// use lexloom_tables::word_table::ABSENT;
///
/// let trie = Trie::new(&Batch::from_iter(["ab"]), &[7], |_, _, _| {});
/// let chars = ['b'.into(), 'a'.into(), 'b'.into(), NO_CHAR];
/// let mut walks = Walks::default();
/// walks.begin(&trie, &chars[..3], |_, value| assert_eq!(value, ABSENT));
/// let mut found = Vec::new();
/// walks.step(&trie, &chars[1..], |start, value| found.push((start, value)));
/// assert_eq!(found, [(1, 7)]);
/// ```
#[derive(Clone)]
pub struct Walks {
    walks: [Walk; WINDOW],
    /// The number of walks that are still in the trie. They are the first in `walks`.
    live: usize,
}

impl Default for Walks {
    fn default() -> Self {
        Self { walks: [Walk::default(); _], live: 0 }
    }
}

impl Walks {
    /// Starts a walk at each of `chars`, which must be at most [`WINDOW`], and takes its first step.
    ///
    /// `visit` is called with the index at which each walk started, and with the value of the key
    /// that it has reached, or [`ABSENT`].
    #[inline(always)]
    pub fn begin(&mut self, trie: &Trie, chars: &[u32], mut visit: impl FnMut(usize, u32)) {
        let nodes = trie.view();
        let root_base = trie.nodes[ROOT as usize].base;
        let mut live = 0;
        for (start, &c) in chars.iter().enumerate() {
            let (node, child) = nodes.probe(root_base, c);
            let goes_on = child.parent == ROOT;
            visit(start, select_unpredictable(goes_on, child.value, ABSENT));
            // The modulus changes nothing, but removes the bounds check.
            self.walks[live % WINDOW] = Walk { start: start as u32, node, base: child.base };
            live += usize::from(goes_on);
        }
        self.live = live;
    }

    /// Takes another step in each live walk, and calls `visit` as [`Self::begin`] does. The walk
    /// that started at index `i` reads `next_chars[i]`.
    #[inline(always)]
    pub fn step(&mut self, trie: &Trie, next_chars: &[u32], mut visit: impl FnMut(usize, u32)) {
        let nodes = trie.view();
        let mut live = 0;
        for index in 0..self.live.min(WINDOW) {
            let Walk { start, node: parent, base } = self.walks[index];
            let (node, child) = nodes.probe(base, next_chars[start as usize]);
            let goes_on = child.parent == parent;
            visit(start as usize, select_unpredictable(goes_on, child.value, ABSENT));
            self.walks[live % WINDOW] = Walk { start, node, base: child.base };
            live += usize::from(goes_on);
        }
        self.live = live;
    }

    /// Prefetches the nodes that the next step will read. This pays if the trie outgrows the caches.
    #[inline(always)]
    pub fn prefetch(&self, trie: &Trie, next_chars: &[u32]) {
        for walk in &self.walks[..self.live] {
            let slot = walk.base.wrapping_add(next_chars[walk.start as usize]);
            prefetch(trie.nodes.as_ptr().wrapping_add(slot as usize));
        }
    }

    /// Whether every walk has left the trie.
    #[inline(always)]
    pub fn are_over(&self) -> bool {
        self.live == 0
    }

    /// The indices at which the live walks started.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.walks[..self.live].iter().map(|walk| walk.start as usize)
    }
}

impl fmt::Debug for Walks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Walks").field("live", &self.live).finish_non_exhaustive()
    }
}
