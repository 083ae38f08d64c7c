//! Tokens → what a model is fed: truncated, with special tokens, and padded.
//!
//! None of that looks at the tokens, only at how many there are. So it yields a layout, from which
//! each field is read off when it is wanted.

mod arrays;
mod editing;
mod encoded;
mod encoding;
mod layout;
mod lengths;
mod processors;

pub use arrays::Arrays;
pub use encoded::{Details, Encoded, View};
pub use encoding::Encoding;
pub use lengths::{Direction, Padding, Strategy, Truncation};
pub use processors::{Processor, Special, TemplatePiece};

use layout::Layout;
use lengths::Cut;
use lexloom_core::Result;
use std::ops::Range;

/// A tokenizer's last steps.
#[derive(Clone)]
pub struct Finish {
    processors: Option<Vec<Processor>>,
    /// By whether there is a pair, and whether special tokens are added; nothing overflows.
    layouts: [[Result<Layout>; 2]; 2],
    pub truncation: Option<Truncation>,
    pub padding: Option<Padding>,
}

/// What is known of one input once its tokens are counted.
#[derive(Clone)]
pub struct Plan {
    cuts: [Cut; 2],
    is_pair: bool,
    adds_specials: bool,
    /// The length that it is padded to.
    padded: usize,
}

impl Plan {
    pub fn padded(&self) -> usize {
        self.padded
    }
}

impl Finish {
    pub fn new(
        processors: Option<Vec<Processor>>,
        truncation: Option<Truncation>,
        padding: Option<Padding>,
    ) -> Self {
        let layout = |windows: &[usize], adds_specials| {
            Layout::new(processors.as_deref(), windows, adds_specials)
        };
        let layouts = [&[1][..], &[1, 1]]
            .map(|windows| [false, true].map(|adds_specials| layout(windows, adds_specials)));
        Self { processors, layouts, truncation, padding }
    }

    pub fn special_tokens(&self, is_pair: bool) -> usize {
        self.processors.iter().flatten().map(|processor| processor.special_tokens(is_pair)).sum()
    }

    /// Plans for the sequences that have these tokens.
    #[inline]
    pub fn plan(
        &self,
        first: Range<usize>,
        second: Option<Range<usize>>,
        adds_specials: bool,
    ) -> Result<Plan> {
        let is_pair = second.is_some();
        let mut cuts = [first, second.unwrap_or_default()].map(Cut::whole);
        if let Some(truncation) = &self.truncation {
            truncation.apply(
                &mut cuts,
                is_pair,
                if adds_specials { self.special_tokens(is_pair) } else { 0 },
            )?;
        }
        self.layouts[usize::from(is_pair)][usize::from(adds_specials)]
            .as_ref()
            .map_err(Clone::clone)?;
        Ok(Plan { cuts, is_pair, adds_specials, padded: 0 })
    }

    /// Takes encodings that already have their fields through the same steps.
    pub fn apply(
        &self,
        first: Encoding,
        second: Option<Encoding>,
        adds_specials: bool,
    ) -> Result<Encoding> {
        let tokens = |encoding: &Encoding| 0..encoding.ids.len();
        let plan = self.plan(tokens(&first), second.as_ref().map(tokens), adds_specials)?;
        let mut sequences: Vec<_> = [first].into_iter().chain(second).collect();
        for (sequence, cut) in sequences.iter_mut().zip(&plan.cuts) {
            sequence.cut(cut)?;
        }
        let processors = self.processors.as_deref();
        let mut encoding = processors::process(processors, sequences, adds_specials, |_| Ok(()))?;
        if let Some(padding) = &self.padding {
            encoding.pad(padding)?;
        }
        Ok(encoding)
    }

    /// Sets the length that all of a batch are padded to.
    pub fn pad(&self, plans: &mut [Plan]) {
        let Some(padding) = &self.padding else { return };
        let longest = plans.iter().map(|plan| self.layout(plan).len(&plan.cuts)).max().unwrap_or(0);
        plans.iter_mut().for_each(|plan| plan.padded = padding.target(longest));
    }

    #[inline]
    fn layout(&self, plan: &Plan) -> &Layout {
        self.layouts[usize::from(plan.is_pair)][usize::from(plan.adds_specials)]
            .as_ref()
            .expect("planning checked it")
    }
}
