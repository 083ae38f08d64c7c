//! The encodings of many texts, in flat arrays.

use super::View;
use crate::tokens::extend;
use lexloom_core::memory;

/// The encodings of many texts, end to end. Text `i` has `ids[bounds[i]..bounds[i + 1]]`.
///
/// ```
/// use lexloom_subword::{EncodeOptions, Format, Tokenizer};
///
/// let vocab = b"[UNK]\nsnow\n##board".to_vec();
/// let tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// let texts = ["snow".into(), "snowboard".into()];
/// let arrays = tokenizer.encode_arrays(&texts, EncodeOptions::default())?;
/// assert_eq!((arrays.ids, arrays.bounds), (vec![1, 1, 2], vec![0, 1, 3]));
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrays {
    /// The id of each token.
    pub ids: Vec<u32>,
    /// Where each text's tokens start, followed by where the last text's tokens end.
    pub bounds: Vec<usize>,
    /// Where each token starts and ends in its text, if [`EncodeOptions::offsets`] is set.
    pub offsets: Vec<[u32; 2]>,
    /// The number that each token stands for, or NaN, if [`EncodeOptions::values`] is set.
    pub values: Vec<f64>,
}

/// What goes into [`Arrays`].
///
/// ```
/// use lexloom_subword::{EncodeOptions, Format, Tokenizer};
///
/// let vocab = b"[UNK]\nsnow\n<eos>".to_vec();
/// let tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// let mut options = EncodeOptions::default();
/// options.end = tokenizer.token_to_id("<eos>");
/// assert_eq!(tokenizer.encode_arrays(&["snow".into()], options)?.ids, [1, 2]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EncodeOptions {
    /// Whether the post-processor adds its special tokens. By default it does.
    pub add_special_tokens: bool,
    /// Whether [`Arrays::offsets`] is filled.
    pub offsets: bool,
    /// Whether [`Arrays::values`] is filled. That needs a tokenizer with a token for numbers.
    pub values: bool,
    /// An id to put after each text's tokens, such as that of `<|endoftext|>`. Truncation does not
    /// count it, and it cannot be combined with padding.
    pub end: Option<u32>,
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self { add_special_tokens: true, offsets: false, values: false, end: None }
    }
}

impl Arrays {
    /// Leaves the arrays of no texts, which have one bound.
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
        if let Some(end) = options.end {
            memory::push(&mut self.ids, end);
        }
        memory::push(&mut self.bounds, self.ids.len());
        // Resizing fills in the end token, which has no place in the text and stands for no number.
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
