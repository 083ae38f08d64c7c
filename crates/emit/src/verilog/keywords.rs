//! The keywords as a trie of characters.

use super::automaton::Keyword;
use super::interner::Interner;
use super::limits::{MAX_STATES, too_large};
use hashbrown::HashMap;
use lexloom_core::Result;
use std::collections::BTreeSet;

/// A node of a [`KeywordTrie`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrieNode(usize);

impl TrieNode {
    pub const ROOT: Self = Self(0);
}

pub struct KeywordTrie {
    /// Each edge is a parent and a character. Edge `n` leads to node `n + 1`.
    edges: Interner<(TrieNode, u32)>,
    /// The kind of each node at which a keyword ends.
    kinds: HashMap<TrieNode, i32>,
}

impl KeywordTrie {
    pub fn new(keywords: impl IntoIterator<Item = Result<Keyword>>) -> Result<Self> {
        let mut edges = Interner::new();
        let mut kinds = HashMap::new();
        for keyword in keywords {
            let keyword = keyword?;
            let mut node = TrieNode::ROOT;
            for c in keyword.text.chars() {
                node = TrieNode(edges.intern((node, u32::from(c))) + 1);
            }
            // An empty keyword never matches, because no token is empty.
            if node != TrieNode::ROOT {
                kinds.insert(node, keyword.kind);
            }
            if edges.values().len() > MAX_STATES {
                return Err(too_large());
            }
        }
        Ok(Self { edges, kinds })
    }

    /// The characters that occur in any keyword.
    pub fn alphabet(&self) -> BTreeSet<u32> {
        self.edges.values().iter().map(|&(_, c)| c).collect()
    }

    pub fn child(&self, node: TrieNode, c: u32) -> Option<TrieNode> {
        self.edges.find(&(node, c)).map(|edge| TrieNode(edge + 1))
    }

    /// The kind of the keyword that ends at `node`, if one does.
    pub fn kind(&self, node: TrieNode) -> Option<i32> {
        self.kinds.get(&node).copied()
    }

    /// The character on the edge that leads to `node`, which must not be the root.
    pub fn last_char(&self, node: TrieNode) -> u32 {
        let (_, c) = self.edges.values()[node.0 - 1];
        c
    }
}
