//! Sets of code points.

use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use std::sync::Arc;

pub const SURROGATES: (u32, u32) = (0xD800, 0xDFFF);
pub const LAST_CHAR: u32 = 0x10_FFFF;
/// What an assertion sees beyond either end of the text.
pub const EDGE: u32 = LAST_CHAR + 1;
/// What a lookahead sees for a `\n` that ends the text, which Python's `$` tells from any other.
pub const FINAL_NEWLINE: u32 = LAST_CHAR + 2;

/// A set of code points, surrogates included. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CharSet {
    ascii: u128,
    /// Inclusive, sorted, and never touching.
    ranges: Arc<[(u32, u32)]>,
}

impl std::hash::Hash for CharSet {
    // Unicode classes have hundreds of ranges; these few facts tell them apart.
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.ascii, self.ranges.len(), self.ranges.first(), self.ranges.last()).hash(state);
    }
}

impl FromIterator<(u32, u32)> for CharSet {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        let bits = |&(low, high): &(u32, u32)| (!0u128 << low) & (!0u128 >> (127 - high.min(127)));
        let ascii = ranges.iter().take_while(|range| range.0 < 128).map(bits).sum();
        Self { ascii, ranges: ranges.into() }
    }
}

impl From<&ClassUnicode> for CharSet {
    fn from(class: &ClassUnicode) -> Self {
        // A range of Rust's `char` steps over the surrogates.
        let ranges = class.iter().map(|range| (u32::from(range.start()), u32::from(range.end())));
        let halves = |(low, high): (u32, u32)| {
            [(low, high.min(SURROGATES.0 - 1)), (low.max(SURROGATES.1 + 1), high)]
        };
        ranges.flat_map(halves).filter(|(low, high)| low <= high).collect()
    }
}

impl CharSet {
    /// These characters.
    pub fn of(chars: impl IntoIterator<Item = u32>) -> Self {
        chars.into_iter().map(|c| (c, c)).collect()
    }

    /// A class that the program itself spells out, in the syntax of the `regex` crate.
    pub fn known(class: &str) -> Self {
        Self::parse(class).expect("it is a class of several characters")
    }

    /// A class of several characters, in the syntax of the `regex` crate.
    pub fn parse(class: &str) -> Option<Self> {
        match regex_syntax::parse(class).ok()?.kind() {
            HirKind::Class(Class::Unicode(class)) => Some(class.into()),
            _ => None,
        }
    }

    /// A bit for each of its ASCII characters.
    pub(crate) fn ascii(&self) -> u128 {
        self.ascii
    }

    /// Every character but these.
    pub fn all_but(chars: &str) -> Self {
        Self::of(chars.chars().map(u32::from)).negated()
    }

    /// Its ranges: inclusive, sorted, and never touching.
    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.ranges
    }

    /// Whether it holds `c`.
    #[inline]
    pub fn contains(&self, c: u32) -> bool {
        if c < 128 {
            return self.ascii >> c & 1 == 1;
        }
        let after = self.ranges.partition_point(|range| range.1 < c);
        self.ranges.get(after).is_some_and(|range| range.0 <= c)
    }

    /// The characters of either.
    pub fn union(&self, other: &Self) -> Self {
        self.ranges.iter().chain(other.ranges.iter()).copied().collect()
    }

    /// The characters that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        self.negated().union(other).negated()
    }

    /// The characters that are not in the set.
    pub fn negated(&self) -> Self {
        self.complement(LAST_CHAR)
    }

    /// All that an assertion can see and is not in the set.
    pub(crate) fn negated_assertion(&self) -> Self {
        self.complement(FINAL_NEWLINE)
    }

    /// These characters as a lookahead sees them.
    pub(crate) fn seen_ahead(&self) -> Self {
        if self.contains('\n'.into()) {
            self.union(&Self::of([FINAL_NEWLINE]))
        } else {
            self.clone()
        }
    }

    fn complement(&self, last: u32) -> Self {
        let lows = [0].into_iter().chain(self.ranges.iter().map(|range| range.1 + 1));
        let ends = self.ranges.iter().map(|range| range.0).chain([last + 1]);
        lows.zip(ends).filter(|(low, end)| low < end).map(|(low, end)| (low, end - 1)).collect()
    }
}
