//! The places in a text where a match may end.

use lexloom_core::text::Units;
use lexloom_core::{Text, with_units};
use lexloom_scan::is_word_char;

/// Where in a text a match may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundaries {
    /// After any character, but not between two that `\w` matches.
    Words,
    /// After any character.
    Chars,
    /// After any code unit, even inside a character.
    Units,
}

impl Boundaries {
    /// Whether a match may end at `offset`, which must not be 0.
    #[inline]
    pub(crate) fn allow(self, text: Text, offset: usize) -> bool {
        with_units!(text, units => self.allow_in(units, offset))
    }

    /// Does the same for a text whose encoding is known at compile time.
    #[inline(always)]
    pub(crate) fn allow_in(self, units: impl Units, offset: usize) -> bool {
        if self == Self::Units || offset == units.end() {
            return true;
        }
        let before = units.unit(offset - 1);
        let after = units.unit(offset);
        let both_are_ascii = before | after < 128;
        if both_are_ascii {
            // These operators do not short-circuit, so there is no branch to mispredict.
            return (self == Self::Chars) | !(is_word_char(before) & is_word_char(after));
        }
        units.floor_boundary(offset) == offset
            && (self == Self::Chars
                || !is_word_char(units.char_at(offset).0)
                || !is_word_char(units.char_before(offset).0))
    }
}
