//! A trie over characters, as a double array: a step is an addition and one load.

use crate::Batch;
use crate::sort::whole_order;
use crate::word_table::ABSENT;
use lexloom_core::memory::{self, prefetch, reserve};
use lexloom_core::text::first_char;
use std::hint::select_unpredictable;

/// Follows no node.
pub const NO_CHAR: u32 = 1 << 30;

/// The most characters whose [`Walks`] go together.
pub const WINDOW: usize = 1024;

#[derive(Clone, Copy)]
struct Node {
    /// The node's parent, or [`ABSENT`] in a free slot.
    parent: u32,
    /// Its child for a character lies that far from here, wrapping around.
    base: u32,
    value: u32,
}

const FREE: Node = Node { parent: ABSENT, base: 0, value: ABSENT };

/// The root is node 0. The last slot is free, and stands for all beyond it.
pub struct Trie(Vec<Node>);

impl Trie {
    /// Makes a trie of UTF-8 `keys`, and tells `visit` of each node but the root, parents first and
    /// by depth: its parent, its character and itself. A repeated key gets one of its values.
    pub fn new(keys: &Batch, values: &[u32], mut visit: impl FnMut(u32, u32, u32)) -> Self {
        let (mut sorted, mut sorted_values) = (Batch::default(), Vec::with_capacity(keys.len()));
        for key in whole_order(keys.len(), |key| keys.get(key)) {
            sorted.push([keys.get(key)]);
            sorted_values.push(values[key]);
        }
        let (bytes, bounds) = sorted.parts();
        let (mut nodes, mut slots, mut children) = (Vec::new(), Slots::default(), Vec::new());
        // Room that is never touched costs nothing, and growing costs a copy.
        reserve(&mut nodes, bytes.len() + 2);
        nodes.push(FREE);
        slots.take(0);
        // A node, the keys below it, and the bytes that they share.
        let (mut level, mut next_level) = (vec![(0, 0..keys.len() as u32, 0u32)], Vec::new());
        while !level.is_empty() {
            for (node, mut below, depth) in level.drain(..) {
                let rest = |key: u32| {
                    &bytes[bounds[key as usize] + depth as usize..bounds[key as usize + 1]]
                };
                while !below.is_empty() && rest(below.start).is_empty() {
                    nodes[node as usize].value = sorted_values[below.start as usize];
                    below.start += 1;
                }
                if below.is_empty() {
                    continue;
                }
                let (first, width) = first_char(rest(below.start));
                let mut add = |slots: &mut Slots, slot: usize, c, keys, width: usize| {
                    slots.take(slot);
                    if slot >= nodes.len() {
                        nodes.resize((slot + 1).next_multiple_of(64), FREE);
                    }
                    nodes[node as usize].base = (slot as u32).wrapping_sub(c);
                    nodes[slot].parent = node;
                    visit(node, c, slot as u32);
                    memory::push(&mut next_level, (slot as u32, keys, depth + width as u32));
                };
                if first_char(rest(below.end - 1)).0 == first {
                    let slot = slots.first_free();
                    add(&mut slots, slot, first, below, width);
                    continue;
                }
                // Where a child's keys start is too hard to predict to branch on.
                if children.len() <= below.len() {
                    memory::resize(&mut children, below.len() + 1, (0, 0, 0));
                }
                let (mut len, mut last) = (0, NO_CHAR);
                for key in below.clone() {
                    let (c, width) = first_char(rest(key));
                    children[len] = (c, key, width);
                    len += usize::from(std::mem::replace(&mut last, c) != c);
                }
                children[len].1 = below.end;
                let distances = children[..len].iter().map(|child| (child.0 - first) as usize);
                let first_slot = slots.find(distances);
                for (&(c, key, width), next) in children[..len].iter().zip(&children[1..]) {
                    add(&mut slots, first_slot + (c - first) as usize, c, key..next.1, width);
                }
            }
            std::mem::swap(&mut level, &mut next_level);
        }
        nodes.push(FREE);
        nodes.shrink_to_fit();
        Self(nodes)
    }

    /// One more than the greatest node.
    pub fn slots(&self) -> usize {
        self.0.len()
    }

    /// The value of the key that ends at `node`, or [`ABSENT`].
    #[inline(always)]
    pub fn value(&self, node: u32) -> u32 {
        self.0[node as usize].value
    }

    #[inline(always)]
    fn nodes(&self) -> Nodes<'_> {
        assert!(!self.0.is_empty());
        Nodes(&self.0)
    }

    /// The node that `c` leads to from `node`.
    #[inline(always)]
    pub fn child(&self, node: u32, c: u32) -> Option<u32> {
        let (slot, child) = self.nodes().probe(self.0[node as usize].base, c);
        (child.parent == node).then_some(slot)
    }

    /// The length and the value of the longest key that `text` starts with.
    #[inline]
    pub fn longest(&self, text: &[u8]) -> Option<(usize, u32)> {
        let (mut node, mut at, mut found) = (0, 0, None);
        while at < text.len() {
            let (c, width) = first_char(&text[at..]);
            let Some(child) = self.child(node, c) else { break };
            (node, at) = (child, at + width);
            found = Some((at, self.value(node))).filter(|&(_, value)| value != ABSENT).or(found);
        }
        found
    }
}

/// A trie as a slice, which a loop can keep in registers.
#[derive(Clone, Copy)]
struct Nodes<'a>(&'a [Node]);

impl Nodes<'_> {
    /// The slot for `c` below a node with this base. It is a child if that node is its parent.
    #[inline(always)]
    fn probe(self, base: u32, c: u32) -> (u32, Node) {
        let slot = base.wrapping_add(c);
        (slot, self.0[(slot as usize).min(self.0.len() - 1)])
    }
}

#[derive(Clone, Copy, Default)]
struct Walk {
    start: u32,
    node: u32,
    base: u32,
}

/// A walk from each character of a window. One after another, they would wait on each load and
/// mispredict each end, so they all take one step at a time, without a branch.
pub struct Walks {
    walks: [Walk; WINDOW],
    live: usize,
}

impl Default for Walks {
    fn default() -> Self {
        Self { walks: [Walk::default(); _], live: 0 }
    }
}

impl Walks {
    /// Takes the first step from each of up to a [`WINDOW`] of `chars`. `visit` hears of each
    /// walk's start, and of the value of the key that it has reached, or [`ABSENT`].
    #[inline(always)]
    pub fn begin(&mut self, trie: &Trie, chars: &[u32], mut visit: impl FnMut(usize, u32)) {
        let (nodes, root, mut live) = (trie.nodes(), trie.0[0].base, 0);
        for (start, &c) in chars.iter().enumerate() {
            let (node, child) = nodes.probe(root, c);
            visit(start, select_unpredictable(child.parent == 0, child.value, ABSENT));
            self.walks[live % WINDOW] = Walk { start: start as u32, node, base: child.base };
            live += usize::from(child.parent == 0);
        }
        self.live = live;
    }

    /// Takes another step in each walk that goes on. `ahead` has its character at its start.
    #[inline(always)]
    pub fn step(&mut self, trie: &Trie, ahead: &[u32], mut visit: impl FnMut(usize, u32)) {
        let (nodes, mut live) = (trie.nodes(), 0);
        for index in 0..self.live.min(WINDOW) {
            let Walk { start, node: parent, base } = self.walks[index];
            let (node, child) = nodes.probe(base, ahead[start as usize]);
            visit(
                start as usize,
                select_unpredictable(child.parent == parent, child.value, ABSENT),
            );
            self.walks[live % WINDOW] = Walk { start, node, base: child.base };
            live += usize::from(child.parent == parent);
        }
        self.live = live;
    }

    /// Starts to fetch what the next step will read, for a trie that outgrows the caches.
    #[inline(always)]
    pub fn prefetch(&self, trie: &Trie, ahead: &[u32]) {
        for walk in &self.walks[..self.live] {
            let slot = walk.base.wrapping_add(ahead[walk.start as usize]);
            prefetch(trie.0.as_ptr().wrapping_add(slot as usize));
        }
    }

    /// Whether all have left the trie.
    #[inline(always)]
    pub fn are_over(&self) -> bool {
        self.live == 0
    }

    /// The starts of those that have not.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.walks[..self.live].iter().map(|walk| walk.start as usize)
    }
}

/// Which slots are taken.
#[derive(Default)]
struct Slots {
    words: Vec<u64>,
    /// The word where the search starts for a node with one child, a few, and many.
    starts: [usize; 3],
}

impl Slots {
    fn take(&mut self, slot: usize) {
        if slot / 64 >= self.words.len() {
            self.words.resize(slot / 64 + 1, 0);
        }
        self.words[slot / 64] |= 1 << (slot % 64);
    }

    /// A bit for each of the 64 slots from `slot` on.
    #[inline]
    fn taken(&self, slot: usize) -> u64 {
        let word = |at: usize| u128::from(self.words.get(at).copied().unwrap_or(0));
        ((word(slot / 64) | word(slot / 64 + 1) << 64) >> (slot % 64)) as u64
    }

    #[inline]
    fn first_free(&mut self) -> usize {
        while self.words.get(self.starts[0]) == Some(&u64::MAX) {
            self.starts[0] += 1;
        }
        self.starts[0] * 64 + self.taken(self.starts[0] * 64).trailing_ones() as usize
    }

    /// An early slot from which all `distances`, of which there are several, are free.
    fn find(&mut self, distances: impl ExactSizeIterator<Item = usize> + Clone) -> usize {
        let class = 1 + usize::from(distances.len() > 4);
        let mut word = self.starts[class];
        loop {
            let fits = distances.clone().try_fold(u64::MAX, |fits, distance| {
                Some(fits & !self.taken(word * 64 + distance)).filter(|&fits| fits != 0)
            });
            if let Some(fits) = fits {
                // Later searches give up on part of what this one passed, which keeps them short.
                // Nodes with one child fill the holes.
                self.starts[class] += (word - self.starts[class]) / 4;
                return word * 64 + fits.trailing_zeros() as usize;
            }
            word += 1;
        }
    }
}

#[test]
fn keys_may_repeat() {
    let mut keys = Batch::default();
    ["a", "ab", "a", "é", "é"].into_iter().for_each(|key| keys.push([key.as_bytes()]));
    let trie = Trie::new(&keys, &[1, 2, 1, 3, 3], |_, _, _| {});
    let found = ["ac", "abc", "éé", "b"].map(|text| trie.longest(text.as_bytes()));
    assert_eq!(found, [Some((1, 1)), Some((2, 2)), Some((2, 3)), None]);
}
