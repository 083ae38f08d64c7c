//! The inputs of a batch are kept and freed in small groups. So whoever keeps one encoding keeps
//! little else, and there is no allocation for each input.

use super::{Input, Tokenizer};
use crate::finish::{Details, Encoded};
use crate::pipeline::weight;
use crate::stored::Stored;
use crate::tokens::Tokens;
use lexloom_core::{Result, Text};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The most units of text in a group of more than one input.
const GROUP: usize = 1 << 14;

/// Neighbouring inputs of a batch, whose encodings share their memory and their [`Details`].
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Their places among the batch's inputs.
    pub inputs: Range<usize>,
    /// The places of their texts.
    pub texts: Range<usize>,
}

impl Group {
    /// The groups that [`Tokenizer::encode_batch`] makes of a batch.
    pub fn all_of(texts: &[Text], inputs: &[Input]) -> Vec<Self> {
        let mut groups = Vec::new();
        let mut group = Self::default();
        let mut group_size = 0;
        for input in inputs {
            let own = group.texts.end..group.texts.end + input.first + input.second.unwrap_or(0);
            let size: usize = texts[own.clone()].iter().map(|text| weight(*text)).sum();
            if group_size + size > GROUP && !group.inputs.is_empty() {
                groups.push(group.clone());
                group.inputs.start = group.inputs.end;
                group.texts.start = group.texts.end;
                group_size = 0;
            }
            group.inputs.end += 1;
            group.texts.end = own.end;
            group_size += size;
        }
        if !group.inputs.is_empty() {
            groups.push(group);
        }
        groups
    }
}

impl Encoded {
    /// The offsets and words of its group, if they were worked out with its ids.
    pub fn ready_details(&self, is_pretokenized: bool) -> Option<Details> {
        // Whoever wants these details likely wants those of the next call too.
        self.state.pipeline.expects_details.store(!is_pretokenized, Relaxed);
        let has_details = self.tokens.read(|tokens, _| tokens.offsets.len() == tokens.ids.len());
        (has_details && !is_pretokenized).then(|| Details(self.tokens.clone()))
    }

    /// The offsets and words of some groups of its batch, given once more what they were made
    /// from. `inputs` matter only if they are split into words.
    pub fn details(
        &self,
        texts: &[Text],
        inputs: &[Input],
        groups: &[Group],
        is_pretokenized: bool,
    ) -> Result<Vec<Details>> {
        let tokenizer = Tokenizer(Arc::clone(&self.state));
        let mut tokens = self.state.pipeline.encode(tokenizer.request(true), texts)?;
        if is_pretokenized {
            number_words(&mut tokens, inputs);
        }
        Ok(Stored::divide(tokens, groups).into_iter().map(Details).collect())
    }
}

/// Makes each text of a sequence one word.
fn number_words(tokens: &mut Tokens, inputs: &[Input]) {
    let lengths = inputs.iter().flat_map(|input| [input.first, input.second.unwrap_or(0)]);
    for (text, word) in lengths.flat_map(|len| 0..len as u32).enumerate() {
        let own = tokens.start(text)..tokens.ends[text];
        tokens.words[own].fill(word);
    }
}
