//! Building a trie, one level at a time, from its sorted keys.

use super::{FREE, NO_CHAR, ROOT, Trie};
use crate::Batch;
use crate::sort::sorted_order_uncancellable;
use lexloom_core::memory::{self, reserve};
use lexloom_core::text::first_char;
use std::ops::Range;

/// A node whose children have not been placed yet.
struct Pending {
    node: u32,
    /// The indices of the sorted keys that pass through the node or end there.
    keys: Range<u32>,
    /// The length in bytes of the prefix that leads to the node.
    depth: u32,
}

/// A child of the node that is being expanded.
#[derive(Clone, Copy, Default)]
struct Child {
    c: u32,
    /// The index of the first key that goes on with `c`.
    first_key: u32,
    /// The length of `c` in bytes.
    width: usize,
}

impl Trie {
    /// Builds a trie that maps the UTF-8 string `keys.get(i)` to `values[i]`. A key that is repeated
    /// gets one of its values.
    ///
    /// `visit` is called with the parent, the character and the node of each edge, in breadth-first
    /// order.
    pub fn new(keys: &Batch, values: &[u32], mut visit: impl FnMut(u32, u32, u32)) -> Self {
        let mut sorted = Batch::default();
        let mut sorted_values = Vec::with_capacity(keys.len());
        for index in sorted_order_uncancellable(keys.len(), |index| keys.get(index)) {
            sorted.push([keys.get(index)]);
            sorted_values.push(values[index]);
        }
        let (bytes, bounds) = sorted.parts();

        let mut nodes = Vec::new();
        // A node for each byte is far more than most tries need. But memory that is never touched
        // costs nothing, while growing costs a copy.
        reserve(&mut nodes, bytes.len() + 2);
        nodes.push(FREE);
        let mut slots = SlotAllocator::default();
        slots.take(ROOT as usize);

        let mut children = Vec::new();
        let mut level = vec![Pending { node: ROOT, keys: 0..keys.len() as u32, depth: 0 }];
        let mut next_level = Vec::new();
        while !level.is_empty() {
            for Pending { node, mut keys, depth } in level.drain(..) {
                let rest_of = |key: u32| {
                    &bytes[bounds[key as usize] + depth as usize..bounds[key as usize + 1]]
                };
                // The keys that end at this node sort before those that go on.
                while !keys.is_empty() && rest_of(keys.start).is_empty() {
                    nodes[node as usize].value = sorted_values[keys.start as usize];
                    keys.start += 1;
                }
                if keys.is_empty() {
                    continue;
                }

                let mut add_child = |slots: &mut SlotAllocator, slot: usize, child: Child, end| {
                    slots.take(slot);
                    if slot >= nodes.len() {
                        nodes.resize((slot + 1).next_multiple_of(64), FREE);
                    }
                    nodes[node as usize].base = (slot as u32).wrapping_sub(child.c);
                    nodes[slot].parent = node;
                    visit(node, child.c, slot as u32);
                    let depth = depth + child.width as u32;
                    let pending = Pending { node: slot as u32, keys: child.first_key..end, depth };
                    memory::push(&mut next_level, pending);
                };

                // Most nodes have one child, which fits into any free slot.
                let (first, width) = first_char(rest_of(keys.start));
                if first_char(rest_of(keys.end - 1)).0 == first {
                    let slot = slots.first_free();
                    add_child(
                        &mut slots,
                        slot,
                        Child { c: first, first_key: keys.start, width },
                        keys.end,
                    );
                    continue;
                }

                // Which key starts a new child cannot be predicted. So every key is written to the
                // list, and is kept by counting it. One more item marks the end of the last child.
                if children.len() <= keys.len() {
                    memory::resize(&mut children, keys.len() + 1, Child::default());
                }
                let mut count = 0;
                let mut previous = NO_CHAR;
                for key in keys.clone() {
                    let (c, width) = first_char(rest_of(key));
                    children[count] = Child { c, first_key: key, width };
                    count += usize::from(c != previous);
                    previous = c;
                }
                children[count].first_key = keys.end;

                let distance = |child: &Child| (child.c - first) as usize;
                let first_slot = slots.find_room(children[..count].iter().map(distance));
                for (child, next) in children[..count].iter().zip(&children[1..]) {
                    add_child(&mut slots, first_slot + distance(child), *child, next.first_key);
                }
            }
            std::mem::swap(&mut level, &mut next_level);
        }
        nodes.push(FREE);
        nodes.shrink_to_fit();
        Self { nodes }
    }
}

/// A bitmap of the slots that are taken.
#[derive(Default)]
struct SlotAllocator {
    words: Vec<u64>,
    /// The words at which the searches start for a node with one child, with up to four, and with
    /// more. A larger family needs a sparser region, so each size moves on at its own pace.
    start_for_one: usize,
    start_for_few: usize,
    start_for_many: usize,
}

impl SlotAllocator {
    fn take(&mut self, slot: usize) {
        if slot / 64 >= self.words.len() {
            self.words.resize(slot / 64 + 1, 0);
        }
        self.words[slot / 64] |= 1 << (slot % 64);
    }

    /// A mask in which bit `i` is set if `slot + i` is taken.
    #[inline]
    fn taken_from(&self, slot: usize) -> u64 {
        let word = |index: usize| u128::from(self.words.get(index).copied().unwrap_or(0));
        ((word(slot / 64) | word(slot / 64 + 1) << 64) >> (slot % 64)) as u64
    }

    #[inline]
    fn first_free(&mut self) -> usize {
        while self.words.get(self.start_for_one) == Some(&u64::MAX) {
            self.start_for_one += 1;
        }
        let slot = self.start_for_one * 64;
        slot + self.taken_from(slot).trailing_ones() as usize
    }

    /// An early slot such that the slots at all these `distances` from it are free.
    fn find_room(&mut self, distances: impl ExactSizeIterator<Item = usize> + Clone) -> usize {
        let is_few = distances.len() <= 4;
        let start = if is_few { self.start_for_few } else { self.start_for_many };
        let mut word = start;
        loop {
            // Each bit stands for one of 64 candidates, which are all tested at once.
            let mut fits = u64::MAX;
            for distance in distances.clone() {
                fits &= !self.taken_from(word * 64 + distance);
                if fits == 0 {
                    break;
                }
            }
            if fits != 0 {
                // Later searches skip a quarter of what this one had to pass, which keeps them
                // short. Nodes with one child fill the holes that this leaves.
                let next_start =
                    if is_few { &mut self.start_for_few } else { &mut self.start_for_many };
                *next_start += (word - start) / 4;
                return word * 64 + fits.trailing_zeros() as usize;
            }
            word += 1;
        }
    }
}
