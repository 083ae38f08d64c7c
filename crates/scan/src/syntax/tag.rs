//! The number that a match is reported with.

/// The tag of text that no pattern matches.
pub const UNMATCHED: u32 = u32::MAX;

/// The number that a match is reported with. The caller chooses it, and sees it as a plain `u32`.
///
/// A lower tag has priority over a higher one. The three highest values are reserved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Tag(pub u32);

impl Tag {
    /// One character that no pattern matches.
    pub const UNMATCHED: Self = Self(UNMATCHED);
    /// In a transition of the DFA: no match ends here.
    pub const NO_MATCH: Self = Self(UNMATCHED - 1);
    /// The tag of a *probe*: a thread of the DFA that follows a pattern which needs the backtracker.
    /// A probe "matches" where it meets something that a DFA cannot do. If it dies before that, the
    /// pattern cannot match, and the backtracker need not run.
    pub const PROBE: Self = Self(UNMATCHED - 2);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
