//! Finishes an input's tokens for a model: truncates them, adds special tokens and pads.
//!
//! None of those steps looks at the tokens, only at how many there are. So they are run on a
//! *layout*, which says where each stretch of an encoding comes from. A [`View`] then reads each
//! field off the layout when it is wanted, and no other field is ever built.

mod arrays;
mod editing;
mod encoding;
mod layout;
mod processors;
mod trim;
mod view;
mod windows;

pub use arrays::{Arrays, EncodeOptions};
pub use encoding::Encoding;
pub use processors::{Processor, Special, TemplateItem};
pub use view::View;

use crate::spec::{Padding, Truncation};
use layout::Layout;
use lexloom_core::{Error, Result};
use std::ops::Range;
use windows::Windows;

/// A tokenizer's last steps.
#[derive(Clone)]
pub struct Finish {
    processors: Option<Vec<Processor>>,
    /// The layouts without overflow, indexed by `is_pair` and then by `add_special_tokens`. A
    /// template may be wrong for one of these cases only, so each has its own error.
    layouts: [[Result<Layout>; 2]; 2],
    pub truncation: Option<Truncation>,
    pub padding: Option<Padding>,
}

/// What is decided about one input once its tokens are counted.
#[derive(Clone)]
pub struct Plan {
    /// How each sequence is truncated. The second is empty unless the input is a pair.
    sequences: [Windows; 2],
    is_pair: bool,
    add_special_tokens: bool,
    /// The length that the encoding is padded to, or 0.
    padded_len: usize,
}

impl Plan {
    pub fn padded_len(&self) -> usize {
        self.padded_len
    }

    /// How many windows each sequence was cut into.
    pub fn window_counts(&self) -> [usize; 2] {
        self.sequences.each_ref().map(Windows::count)
    }
}

impl Finish {
    pub fn new(
        processors: Option<Vec<Processor>>,
        truncation: Option<Truncation>,
        padding: Option<Padding>,
    ) -> Self {
        let both_layouts = |window_counts: &[usize]| {
            [false, true].map(|add| Layout::new(processors.as_deref(), window_counts, add))
        };
        let layouts = [both_layouts(&[1]), both_layouts(&[1, 1])];
        Self { processors, layouts, truncation, padding }
    }

    pub fn special_token_count(&self, is_pair: bool) -> usize {
        let processors = self.processors.iter().flatten();
        processors.map(|processor| processor.special_token_count(is_pair)).sum()
    }

    /// Plans the encoding of the sequences that have these tokens. [`Self::pad`] completes the
    /// plan.
    #[inline]
    pub fn plan(
        &self,
        first: Range<usize>,
        second: Option<Range<usize>>,
        add_special_tokens: bool,
    ) -> Result<Plan> {
        let is_pair = second.is_some();
        let mut sequences = [first, second.unwrap_or_default()].map(Windows::whole);
        if let Some(truncation) = &self.truncation {
            let specials = if add_special_tokens { self.special_token_count(is_pair) } else { 0 };
            truncation.apply(&mut sequences, is_pair, specials)?;
        }
        if let Err(error) = &self.layouts[usize::from(is_pair)][usize::from(add_special_tokens)] {
            return Err(Error::clone(error));
        }
        Ok(Plan { sequences, is_pair, add_special_tokens, padded_len: 0 })
    }

    /// Sets the length that the encodings of a batch are padded to.
    pub fn pad(&self, plans: &mut [Plan]) {
        let Some(padding) = &self.padding else { return };
        let lengths = plans.iter().map(|plan| self.layout(plan).len(&plan.sequences));
        let padded_len = padding.target(lengths.max().unwrap_or(0));
        for plan in plans {
            plan.padded_len = padded_len;
        }
    }

    /// Takes encodings that already have all their fields through the same steps.
    pub fn apply(
        &self,
        first: Encoding,
        second: Option<Encoding>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        let tokens = |encoding: &Encoding| 0..encoding.len();
        let plan = self.plan(tokens(&first), second.as_ref().map(tokens), add_special_tokens)?;
        let mut sequences: Vec<_> = [first].into_iter().chain(second).collect();
        for (sequence, windows) in sequences.iter_mut().zip(&plan.sequences) {
            sequence.cut(windows)?;
        }
        let processors = self.processors.as_deref();
        let mut encoding =
            processors::process(processors, sequences, add_special_tokens, |_| Ok(()))?;
        if let Some(padding) = &self.padding {
            encoding.pad(padding)?;
        }
        Ok(encoding)
    }

    #[inline]
    fn layout(&self, plan: &Plan) -> &Layout {
        self.layouts[usize::from(plan.is_pair)][usize::from(plan.add_special_tokens)]
            .as_ref()
            .expect("`plan` checked it")
    }
}
