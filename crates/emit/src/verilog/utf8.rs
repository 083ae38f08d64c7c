//! The trie that turns the bytes of a UTF-8 character into its class.

use super::classes::{BROKEN, Class};
use super::interner::Interner;

/// This bit is set in a word that holds a class, and clear in one that holds the next node.
const IS_CLASS: u64 = 1 << 32;
const NOT_UTF8: u64 = IS_CLASS | BROKEN as u64;
/// A character's first byte has 256 values, so the root takes four nodes.
const ROOT_NODES: usize = 4;

/// A node has a word for each value of the six bits that a continuation byte carries.
type Node = [u64; 64];

/// Builds the trie, with the root first. Equal nodes below the root are shared.
pub fn nodes(classes: &[Class]) -> Vec<Node> {
    let mut range_starts = Vec::new();
    for (number, class) in classes.iter().enumerate() {
        range_starts.extend(class.chars.iter().map(|&(first, _)| (first, number)));
    }
    range_starts.sort_unstable();

    let mut builder = Builder { range_starts, inner_nodes: Interner::new() };
    let mut nodes = vec![[0; 64]; ROOT_NODES];
    for (byte, word) in (0..).zip(nodes.as_flattened_mut()) {
        *word = match byte {
            ..0x80 => builder.word(byte, 0, 0),
            0xC0..0xE0 => builder.word(byte & 0x1F, 1, 0x80),
            0xE0..0xF0 => builder.word(byte & 0x0F, 2, 0x800),
            0xF0..0xF8 => builder.word(byte & 0x07, 3, 0x1_0000),
            _ => NOT_UTF8,
        };
    }
    nodes.extend(builder.inner_nodes.values());
    nodes
}

struct Builder {
    /// The first character of each range of each class, with that class, in rising order.
    range_starts: Vec<(u32, usize)>,
    inner_nodes: Interner<Node>,
}

impl Builder {
    /// Returns the word for the code points that begin with the bits `prefix` and have
    /// `bytes_left` more bytes. A code point below `minimum` would be an overlong encoding.
    fn word(&mut self, prefix: u32, bytes_left: u32, minimum: u32) -> u64 {
        let first = prefix << (6 * bytes_left);
        let last = ((prefix + 1) << (6 * bytes_left)) - 1;
        if last < minimum || char::from_u32(first).is_none() {
            return NOT_UTF8;
        }
        if bytes_left == 0 {
            return IS_CLASS | self.class_of(first) as u64;
        }
        let node = std::array::from_fn(|low_bits| {
            self.word(prefix << 6 | low_bits as u32, bytes_left - 1, minimum)
        });
        (ROOT_NODES + self.inner_nodes.intern(node)) as u64
    }

    fn class_of(&self, c: u32) -> usize {
        let after = self.range_starts.partition_point(|&(first, _)| first <= c);
        let (_, class) = self.range_starts[after - 1];
        class
    }
}
