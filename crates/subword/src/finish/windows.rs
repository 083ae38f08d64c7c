//! Works out the lengths that truncation and padding give.

use crate::invalid;
use crate::spec::{Direction, Padding, Strategy, Truncation};
use lexloom_core::{Error, Result};
use std::ops::Range;

/// The greatest length that an encoding is padded to.
const MAX_PADDED: usize = 1 << 24;

/// The tokens of one sequence, cut into windows. The first window is kept, and the others overflow.
#[derive(Clone)]
pub struct Windows {
    tokens: Range<usize>,
    /// The number of tokens in a full window.
    size: usize,
    /// The number of tokens that two neighbouring windows share.
    stride: usize,
    /// The end of the sequence that overflows.
    direction: Direction,
}

impl Windows {
    /// One window that holds all `tokens`.
    #[inline]
    pub fn whole(tokens: Range<usize>) -> Self {
        Self { size: tokens.len(), tokens, stride: 0, direction: Direction::Right }
    }

    pub fn count(&self) -> usize {
        let overflow = self.tokens.len() - self.size;
        if overflow == 0 {
            1
        } else if self.size == 0 {
            // As in `tokenizers`, the whole sequence then overflows as one window.
            2
        } else {
            1 + overflow.div_ceil(self.size - self.stride)
        }
    }

    /// The tokens of the window at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Range<usize> {
        let Range { start, end } = self.tokens;
        if self.size == 0 {
            return if index == 0 { start..start } else { start..end };
        }
        let skipped = index * (self.size - self.stride);
        let len = self.size.min(end - start - skipped);
        let first = match self.direction {
            Direction::Right => start + skipped,
            Direction::Left => end - skipped - len,
        };
        first..first + len
    }
}

impl Padding {
    pub(crate) fn check(&self) -> Result<()> {
        if self.length.max(self.pad_to_multiple_of) > Some(MAX_PADDED) {
            return Err(invalid(format!("padding may go up to {MAX_PADDED} tokens")));
        }
        Ok(())
    }

    /// The length to pad to, in a batch whose longest encoding has `longest` tokens.
    pub(super) fn target(&self, longest: usize) -> usize {
        let multiple = self.pad_to_multiple_of.unwrap_or(1).max(1);
        self.length.unwrap_or(longest).next_multiple_of(multiple)
    }
}

impl Truncation {
    /// How many tokens of the text fit beside the special tokens. As in `tokenizers`, a length that
    /// is too short even for those cuts nothing.
    fn room(&self, specials: usize) -> usize {
        self.max_length.checked_sub(specials).unwrap_or(usize::MAX)
    }

    pub(crate) fn check(&self, specials: usize) -> Result<()> {
        let room = self.room(specials);
        if room < self.stride {
            return Err(self.stride_too_long(room));
        }
        Ok(())
    }

    fn stride_too_long(&self, kept: usize) -> Error {
        invalid(format!(
            "the stride, {}, must be less than the {kept} tokens that are kept of a text",
            self.stride
        ))
    }

    /// Cuts one sequence of `len` tokens, which gets no special tokens.
    pub(super) fn cut_alone(&self, len: usize) -> Result<Windows> {
        let mut sequences = [0..len, 0..0].map(Windows::whole);
        self.apply(&mut sequences, false, 0)?;
        let [windows, _] = sequences;
        Ok(windows)
    }

    /// Cuts `sequences`, which are whole, so that they fit beside `specials` special tokens.
    pub(super) fn apply(
        &self,
        sequences: &mut [Windows; 2],
        is_pair: bool,
        specials: usize,
    ) -> Result<()> {
        let room = self.room(specials);
        let (first, second) = (sequences[0].size, sequences[1].size);
        if first + second <= room {
            return Ok(());
        }
        let room_beside = |other: usize| {
            if other >= room {
                return Err(invalid(
                    "the text that may be truncated is too short to make the pair fit max_length",
                ));
            }
            Ok(room - other)
        };
        let sizes = match self.strategy {
            _ if room == 0 => [0, 0],
            Strategy::LongestFirst => {
                let shorter = first.min(second).min(room / 2);
                if first > second { [room - shorter, shorter] } else { [shorter, room - shorter] }
            }
            Strategy::OnlyFirst => [room_beside(second)?, second],
            Strategy::OnlySecond if is_pair => [first, room_beside(first)?],
            Strategy::OnlySecond => {
                return Err(invalid("only the second text may be truncated, and there is none"));
            }
        };
        for (windows, size) in sequences.iter_mut().zip(sizes) {
            if size >= windows.size {
                continue;
            }
            if (1..=self.stride).contains(&size) {
                return Err(self.stride_too_long(size));
            }
            windows.size = size;
            windows.stride = self.stride;
            windows.direction = self.direction;
        }
        Ok(())
    }
}
