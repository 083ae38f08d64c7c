//! Sets of code points.
//!
//! The set of an assertion can also hold two values beyond Unicode, [`EDGE`] and [`FINAL_NEWLINE`].
//! With those, every anchor is a test of the character before or after a position.

use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use std::sync::Arc;

pub const NEWLINE: u32 = '\n' as u32;
pub const SURROGATES: (u32, u32) = (0xD800, 0xDFFF);
pub const LAST_CHAR: u32 = 0x10_FFFF;
/// What an assertion sees beyond either end of the text.
pub const EDGE: u32 = LAST_CHAR + 1;
/// What a lookahead sees for a `\n` that ends the text, which Python's `$` tells from any other.
pub const FINAL_NEWLINE: u32 = LAST_CHAR + 2;

/// A set of code points, surrogates included. Cloning is cheap, and the default is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CharSet {
    /// One bit for each ASCII member, so that most tests need no search.
    ascii: u128,
    /// The ranges are inclusive and sorted, and no two are adjacent.
    ranges: Arc<[(u32, u32)]>,
}

impl std::hash::Hash for CharSet {
    // Unicode classes have hundreds of ranges, but these few facts are enough to tell them apart.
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
        // A range of Rust's `char` does not include the surrogates that lie inside it.
        let ranges = class.iter().map(|range| (u32::from(range.start()), u32::from(range.end())));
        let around_surrogates = |(low, high): (u32, u32)| {
            [(low, high.min(SURROGATES.0 - 1)), (low.max(SURROGATES.1 + 1), high)]
        };
        ranges.flat_map(around_surrogates).filter(|(low, high)| low <= high).collect()
    }
}

impl CharSet {
    /// The set of these characters.
    pub fn of(chars: impl IntoIterator<Item = u32>) -> Self {
        chars.into_iter().map(|c| (c, c)).collect()
    }

    /// Like [`Self::parse`], for a class that is a constant of the program. Panics if it is invalid.
    pub fn known(class: &str) -> Self {
        Self::parse(class).expect("it is a class of several characters")
    }

    /// Reads a class of several characters, in the syntax of the `regex` crate.
    pub fn parse(class: &str) -> Option<Self> {
        match regex_syntax::parse(class).ok()?.kind() {
            HirKind::Class(Class::Unicode(class)) => Some(class.into()),
            _ => None,
        }
    }

    /// One bit for each of its ASCII characters.
    pub(crate) fn ascii(&self) -> u128 {
        self.ascii
    }

    /// Every character but these.
    pub fn all_but(chars: &str) -> Self {
        Self::of(chars.chars().map(u32::from)).negated()
    }

    /// Its ranges, which are inclusive and sorted. No two are adjacent.
    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.ranges
    }

    /// Its members, in rising order.
    pub(crate) fn chars(&self) -> impl Iterator<Item = u32> {
        self.ranges.iter().flat_map(|&(low, high)| low..=high)
    }

    /// Whether it holds `c`.
    #[inline]
    pub fn contains(&self, c: u32) -> bool {
        if c < 128 {
            return self.ascii >> c & 1 == 1;
        }
        let index = self.ranges.partition_point(|range| range.1 < c);
        self.ranges.get(index).is_some_and(|range| range.0 <= c)
    }

    /// The characters that are in either set.
    pub fn union(&self, other: &Self) -> Self {
        self.ranges.iter().chain(other.ranges.iter()).copied().collect()
    }

    /// The characters that are in any of `sets`.
    pub(crate) fn union_of(sets: &[Self]) -> Self {
        sets.iter().flat_map(Self::ranges).copied().collect()
    }

    /// The characters of this set that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        self.negated().union(other).negated()
    }

    /// The characters that are not in the set.
    pub fn negated(&self) -> Self {
        self.complement(LAST_CHAR)
    }

    /// Like [`Self::negated`], but over all that an assertion can see, including the edge of the text.
    pub(crate) fn negated_assertion(&self) -> Self {
        self.complement(FINAL_NEWLINE)
    }

    /// The set with which a lookahead finds these characters: a `\n` brings [`FINAL_NEWLINE`] with it.
    pub(crate) fn seen_ahead(&self) -> Self {
        if self.contains(NEWLINE) { self.union(&Self::of([FINAL_NEWLINE])) } else { self.clone() }
    }

    /// Whether a lookahead for this set treats a `\n` that ends the text differently from any other.
    pub(crate) fn singles_out_final_newline(&self) -> bool {
        self.contains(FINAL_NEWLINE) != self.contains(NEWLINE)
    }

    /// The gaps between the ranges, up to the value `last`.
    fn complement(&self, last: u32) -> Self {
        let lows = [0].into_iter().chain(self.ranges.iter().map(|range| range.1 + 1));
        let ends = self.ranges.iter().map(|range| range.0).chain([last + 1]);
        lows.zip(ends).filter(|(low, end)| low < end).map(|(low, end)| (low, end - 1)).collect()
    }
}
