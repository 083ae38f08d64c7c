//! The trie that turns the bytes of a character into its class.

use super::BROKEN;
use hashbrown::HashMap;
use lexloom_scan::CharSet;

/// Set in a word that holds a class, and not the next node.
const IS_CLASS: u64 = 1 << 32;

/// For the low six bits of a byte.
type Node = [u64; 64];

struct Builder {
    /// The first character of each interval, rising, with its class.
    intervals: Vec<(u32, usize)>,
    nodes: Vec<Node>,
    numbers: HashMap<Node, u64>,
}

/// The first four nodes are for a character's first byte. Equal nodes are shared.
pub fn nodes(classes: &[CharSet]) -> Vec<Node> {
    let starts = classes
        .iter()
        .enumerate()
        .flat_map(|(class, set)| set.ranges().iter().map(move |range| (range.0, class)));
    let mut builder =
        Builder { intervals: starts.collect(), nodes: vec![[0; 64]; 4], numbers: HashMap::new() };
    builder.intervals.sort_unstable();
    for byte in 0..256 {
        builder.nodes[byte as usize / 64][byte as usize % 64] = match byte {
            ..0x80 => builder.word(byte, 0, 0),
            0xC0..0xE0 => builder.word(byte & 0x1F, 1, 0x80),
            0xE0..0xF0 => builder.word(byte & 0x0F, 2, 0x800),
            0xF0..0xF8 => builder.word(byte & 0x07, 3, 0x1_0000),
            _ => IS_CLASS | BROKEN as u64,
        };
    }
    builder.nodes
}

impl Builder {
    /// The word for the characters that start with `bits` and have `left` more bytes. Those below
    /// `least` have a shorter form.
    fn word(&mut self, bits: u32, left: u32, least: u32) -> u64 {
        let (first, last) = (bits << (6 * left), ((bits + 1) << (6 * left)) - 1);
        if last < least || char::from_u32(first).is_none() {
            return IS_CLASS | BROKEN as u64;
        }
        if left == 0 {
            return IS_CLASS
                | self.intervals[self.intervals.partition_point(|interval| interval.0 <= first) - 1]
                    .1 as u64;
        }
        let node = std::array::from_fn(|low| self.word(bits << 6 | low as u32, left - 1, least));
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u64 - 1
        })
    }
}
