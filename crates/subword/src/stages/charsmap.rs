//! SentencePiece's compiled normalization rules.
//!
//! The blob holds the size of a trie, the trie itself, and the replacements, each ended by a zero
//! byte. The trie is a double array in the layout of the darts-clone library, whose cells are
//! called units.

use crate::invalid;
use lexloom_core::Result;

/// This bit is set in a unit that holds a value, which is where a replacement starts.
const IS_VALUE: u32 = 1 << 31;
/// This bit is set in a node where a rule ends.
const HAS_VALUE: u32 = 1 << 8;

/// The base of a node's children. If bit 9 is set, it was stored without its low eight bits.
#[inline]
fn offset(unit: u32) -> usize {
    ((unit >> 10) << ((unit & (1 << 9)) >> 6)) as usize
}

#[derive(Default, PartialEq)]
pub struct Charsmap {
    units: Vec<u32>,
    replacements: String,
}

impl Charsmap {
    pub fn new(blob: &[u8]) -> Result<Self> {
        let read = || {
            let (size, rest) = blob.split_first_chunk()?;
            let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
            let units = trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect();
            Some(Self { units, replacements: str::from_utf8(replacements).ok()?.into() })
        };
        if blob.is_empty() {
            return Ok(Self::default());
        }
        read().ok_or_else(|| invalid("the precompiled normalization rules are damaged"))
    }

    /// Follows `text` down the trie as far as it can. For each byte taken, it gives the index of
    /// the value unit if a rule ends there.
    #[inline]
    fn walk(&self, text: &[u8]) -> impl Iterator<Item = Option<usize>> {
        let mut node = self.units.first().map_or(0, |&root| offset(root));
        text.iter().map_while(move |&byte| {
            node ^= usize::from(byte);
            let unit = *self
                .units
                .get(node)
                .filter(|&unit| byte != 0 && unit & (IS_VALUE | 0xFF) == u32::from(byte))?;
            node ^= offset(unit);
            Some((unit & HAS_VALUE != 0).then_some(node))
        })
    }

    /// The rules that match at the start of `text`, shortest first. Each is given as the number of
    /// bytes that it matches, and its replacement.
    #[inline]
    pub fn rules<'a>(&'a self, text: &[u8]) -> impl Iterator<Item = (usize, &'a str)> {
        let ends_char = |len: usize| text.get(len).is_none_or(|byte| byte & 0xC0 != 0x80);
        self.walk(text).zip(1..).filter_map(move |(leaf, len)| {
            let start = self.units.get(leaf.filter(|_| ends_char(len))?)? & !IS_VALUE;
            Some((len, self.replacements.get(start as usize..)?.split('\0').next()?))
        })
    }

    /// Whether any rule starts with `c`.
    pub fn starts_a_rule(&self, c: char) -> bool {
        self.walk(c.encode_utf8(&mut [0; 4]).as_bytes()).count() == c.len_utf8()
    }
}
