//! A double-array trie over characters.
//!
//! All nodes lie in one array. The child of a node for the character `c` is at the node's *base*
//! plus `c`, provided that the slot there names that node as its parent. So a step is an addition,
//! one load and a comparison.

mod build;
mod walks;

pub use walks::{WINDOW, Walks};

use crate::word_table::ABSENT;
use lexloom_core::text::first_char;
use std::fmt;

/// A character that no key has. A walk that reads it ends.
pub const NO_CHAR: u32 = 1 << 30;

/// The number of the root.
pub const ROOT: u32 = 0;

#[derive(Clone, Copy)]
struct Node {
    /// This is [`ABSENT`] for the root and for a free slot.
    parent: u32,
    /// Adding a character to this, with wrapping, gives the slot of the child.
    base: u32,
    /// The value of the key that ends here, or [`ABSENT`].
    value: u32,
}

const FREE: Node = Node { parent: ABSENT, base: 0, value: ABSENT };

/// An immutable map from UTF-8 keys to numbers, which can be searched one character at a time.
///
/// A node is identified by the index of its slot, so a caller can keep data about nodes in an array
/// of [`Trie::slots`] items.
///
/// ```
/// use lexloom_tables::Batch;
/// use lexloom_tables::trie::{ROOT, Trie};
///
/// let trie = Trie::new(&Batch::from_iter(["a", "abc"]), &[10, 20], |_, _, _| {});
/// assert_eq!(trie.longest(b"abcd"), Some((3, 20)));
/// let after_a = trie.child(ROOT, 'a'.into()).unwrap();
/// assert_eq!(trie.value(after_a), 10);
/// ```
#[derive(Clone)]
pub struct Trie {
    /// The last slot is always free. An index beyond the end is clamped to it, which takes the
    /// place of a bounds check.
    nodes: Vec<Node>,
}

impl Trie {
    /// The number of slots, which is greater than the number of any node.
    pub fn slots(&self) -> usize {
        self.nodes.len()
    }

    /// The value of the key that ends at `node`, or [`ABSENT`].
    #[inline(always)]
    pub fn value(&self, node: u32) -> u32 {
        self.nodes[node as usize].value
    }

    /// The node that `c` leads to from `node`.
    #[inline(always)]
    pub fn child(&self, node: u32, c: u32) -> Option<u32> {
        let (slot, child) = self.view().probe(self.nodes[node as usize].base, c);
        (child.parent == node).then_some(slot)
    }

    /// The length in bytes and the value of the longest non-empty key that `text` starts with.
    #[inline]
    pub fn longest(&self, text: &[u8]) -> Option<(usize, u32)> {
        let mut node = ROOT;
        let mut len = 0;
        let mut longest = None;
        while len < text.len() {
            let (c, width) = first_char(&text[len..]);
            let Some(child) = self.child(node, c) else { break };
            node = child;
            len += width;
            if self.value(node) != ABSENT {
                longest = Some((len, self.value(node)));
            }
        }
        longest
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        // This lets the compiler drop the bounds check from every probe.
        assert!(!self.nodes.is_empty());
        View(&self.nodes)
    }
}

impl fmt::Debug for Trie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trie").field("slots", &self.slots()).finish_non_exhaustive()
    }
}

/// A trie's nodes as a slice, which a loop can keep in registers.
#[derive(Clone, Copy)]
struct View<'a>(&'a [Node]);

impl View<'_> {
    /// The slot for `c` below a node with this base, and what it holds. The caller must check that
    /// its parent is that node.
    #[inline(always)]
    fn probe(self, base: u32, c: u32) -> (u32, Node) {
        let slot = base.wrapping_add(c);
        (slot, self.0[(slot as usize).min(self.0.len() - 1)])
    }
}

#[test]
fn keys_may_repeat() {
    let keys = crate::Batch::from_iter(["a", "ab", "a", "é", "é"]);
    let trie = Trie::new(&keys, &[1, 2, 1, 3, 3], |_, _, _| {});
    let found = ["ac", "abc", "éé", "b"].map(|text| trie.longest(text.as_bytes()));
    assert_eq!(found, [Some((1, 1)), Some((2, 2)), Some((2, 3)), None]);
}
