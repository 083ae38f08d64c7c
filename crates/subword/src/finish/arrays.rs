//! The encodings of many texts, end to end.

use super::encoded::View;
use crate::EncodeOptions;
use crate::tokens::extend;
use lexloom_core::memory;

/// The encodings of many texts, end to end.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// The id of each token.
    pub ids: Vec<u32>,
    /// Where each text's tokens start, and then where the last one's end.
    pub bounds: Vec<usize>,
    /// With details: where each token starts and ends in its text.
    pub offsets: Vec<[u32; 2]>,
    /// With details and a token for numbers: the number that each token stands for, or NaN.
    pub values: Vec<f64>,
}

impl Arrays {
    pub(crate) fn clear(&mut self) {
        self.ids.clear();
        self.offsets.clear();
        self.values.clear();
        self.bounds.clear();
        memory::push(&mut self.bounds, 0);
    }

    #[inline]
    pub(crate) fn push(&mut self, view: View, options: EncodeOptions) {
        view.visit_ids(|ids| extend(&mut self.ids, ids));
        memory::extend(&mut self.ids, options.end);
        memory::push(&mut self.bounds, self.ids.len());
        // An end token has no place in the text, and stands for no number.
        if options.offsets {
            view.push_offsets(&mut self.offsets);
            memory::resize(&mut self.offsets, self.ids.len(), [0, 0]);
        }
        if options.values {
            view.push_values(&mut self.values);
            memory::resize(&mut self.values, self.ids.len(), f64::NAN);
        }
    }
}
