//! Truncation and padding.

use crate::invalid;
use lexloom_core::Result;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most tokens that anything is padded to.
const MAX_PADDED: usize = 1 << 24;

/// The end at which tokens are dropped or put on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Direction {
    /// The start.
    Left,
    /// The end.
    #[default]
    Right,
}

/// Which text of a pair is cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Strategy {
    /// The longer, until they are equal, and then both.
    #[default]
    LongestFirst,
    /// The first.
    OnlyFirst,
    /// The second.
    OnlySecond,
}

/// How encodings are cut. What is cut off overflows into further encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Truncation {
    /// The end that is cut off.
    #[serde(default)]
    pub direction: Direction,
    /// The most tokens, special ones included.
    pub max_length: usize,
    /// Which text of a pair is cut.
    pub strategy: Strategy,
    /// The tokens that each overflowing encoding repeats.
    pub stride: usize,
}

/// How encodings are filled up.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Padding {
    /// The length, if not that of the longest in a batch.
    #[serde(rename = "strategy", with = "strategy")]
    pub length: Option<usize>,
    /// The end that is filled.
    pub direction: Direction,
    /// What the length is rounded up to a multiple of.
    pub pad_to_multiple_of: Option<usize>,
    /// The id of the filling.
    pub pad_id: u32,
    /// Its type id.
    pub pad_type_id: u32,
    /// Its token.
    pub pad_token: String,
}

/// A length as `tokenizer.json` has it.
mod strategy {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize, Serialize)]
    enum Strategy {
        BatchLongest,
        Fixed(usize),
    }

    pub fn serialize<S: Serializer>(length: &Option<usize>, to: S) -> Result<S::Ok, S::Error> {
        length.map_or(Strategy::BatchLongest, Strategy::Fixed).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
        Ok(if let Strategy::Fixed(length) = Strategy::deserialize(from)? {
            Some(length)
        } else {
            None
        })
    }
}

impl Default for Padding {
    fn default() -> Self {
        Self {
            length: None,
            direction: Direction::Right,
            pad_to_multiple_of: None,
            pad_id: 0,
            pad_type_id: 0,
            pad_token: "[PAD]".into(),
        }
    }
}

impl Padding {
    pub(crate) fn check(&self) -> Result<()> {
        match self.length.max(self.pad_to_multiple_of) > Some(MAX_PADDED) {
            true => Err(invalid(format!("padding may go up to {MAX_PADDED} tokens"))),
            false => Ok(()),
        }
    }

    pub(super) fn target(&self, longest: usize) -> usize {
        self.length.unwrap_or(longest).next_multiple_of(self.pad_to_multiple_of.unwrap_or(1).max(1))
    }
}

/// The tokens of one sequence, as windows: the one that is kept, and then those that overflow.
#[derive(Clone)]
pub struct Cut {
    pub tokens: Range<usize>,
    kept: usize,
    stride: usize,
    direction: Direction,
}

impl Cut {
    #[inline]
    pub fn whole(tokens: Range<usize>) -> Self {
        Self { kept: tokens.len(), tokens, stride: 0, direction: Direction::Right }
    }

    pub fn windows(&self) -> usize {
        match (self.kept, self.tokens.len() - self.kept) {
            (_, 0) => 1,
            (0, _) => 2,
            (kept, rest) => 1 + rest.div_ceil(kept - self.stride),
        }
    }

    #[inline]
    pub fn window(&self, index: usize) -> Range<usize> {
        let Range { start, end } = self.tokens;
        if self.kept == 0 {
            return start..if index == 0 { start } else { end };
        }
        let skipped = index * (self.kept - self.stride);
        let len = self.kept.min(end - start - skipped);
        let start =
            if self.direction == Direction::Right { start + skipped } else { end - skipped - len };
        start..start + len
    }
}

impl Truncation {
    /// As in `tokenizers`, a length with no room for the special tokens cuts nothing.
    fn room(&self, specials: usize) -> usize {
        self.max_length.checked_sub(specials).unwrap_or(usize::MAX)
    }

    pub(crate) fn check(&self, specials: usize) -> Result<()> {
        if self.room(specials) < self.stride {
            Err(self.stride_too_long(self.room(specials)))
        } else {
            Ok(())
        }
    }

    fn stride_too_long(&self, kept: usize) -> lexloom_core::Error {
        invalid(format!(
            "the stride, {}, must be less than the {kept} tokens that are kept of a text",
            self.stride
        ))
    }

    /// Cuts one sequence of `len` tokens, which gets no special tokens.
    pub(super) fn cut_alone(&self, len: usize) -> Result<Cut> {
        let mut cuts = [0..len, 0..0].map(Cut::whole);
        self.apply(&mut cuts, false, 0)?;
        let [cut, _] = cuts;
        Ok(cut)
    }

    pub(super) fn apply(&self, cuts: &mut [Cut; 2], is_pair: bool, specials: usize) -> Result<()> {
        let (room, [first, second]) = (self.room(specials), cuts.each_ref().map(|cut| cut.kept));
        let beside = |other: usize| {
            let left = room.checked_sub(other).filter(|&left| left > 0);
            left.ok_or_else(|| {
                invalid(
                    "the text that may be truncated is too short to make the pair fit max_length",
                )
            })
        };
        let kept = match self.strategy {
            _ if first + second <= room => return Ok(()),
            _ if room == 0 => [0, 0],
            Strategy::LongestFirst => {
                let shorter = first.min(second).min(room / 2);
                if first > second { [room - shorter, shorter] } else { [shorter, room - shorter] }
            }
            Strategy::OnlyFirst => [beside(second)?, second],
            Strategy::OnlySecond if is_pair => [first, beside(first)?],
            Strategy::OnlySecond => {
                return Err(invalid("only the second text may be truncated, and there is none"));
            }
        };
        for (cut, kept) in cuts.iter_mut().zip(kept).filter(|(cut, kept)| *kept < cut.kept) {
            if (1..=self.stride).contains(&kept) {
                return Err(self.stride_too_long(kept));
            }
            (cut.kept, cut.stride, cut.direction) = (kept, self.stride, self.direction);
        }
        Ok(())
    }
}
