//! Decoding ids as they come.

use crate::{Tokenizer, invalid};
use lexloom_core::Result;

/// Gives each piece of text once, when the ids so far have settled it.
#[derive(Clone, Debug, Default)]
pub struct DecodeStream {
    skips_specials: bool,
    /// The ids of the last text given, which the next may depend on, and those since.
    ids: Vec<u32>,
    /// How many of those have been given, and their text.
    given: usize,
    text: String,
}

impl DecodeStream {
    /// A stream that goes on after `ids`, whose own text it does not give.
    pub fn new(ids: Vec<u32>, skip_special_tokens: bool) -> Self {
        Self { skips_specials: skip_special_tokens, ids, ..Self::default() }
    }

    /// All that it holds, to be saved.
    pub fn into_parts(self) -> (bool, Vec<u32>, usize, String) {
        (self.skips_specials, self.ids, self.given, self.text)
    }

    /// The stream that [`Self::into_parts`] took apart.
    pub fn from_parts((skips_specials, ids, given, text): (bool, Vec<u32>, usize, String)) -> Self {
        Self { skips_specials, given: given.min(ids.len()), ids, text }
    }

    /// Takes more ids, and gives the new text, unless there is none or its last character is cut.
    pub fn step(&mut self, tokenizer: &Tokenizer, ids: &[u32]) -> Result<Option<String>> {
        self.step_with(ids, |ids, skips_specials| tokenizer.decode(ids, skips_specials))
    }

    /// The same with any way to decode, which is given ids and whether to skip special tokens.
    pub fn step_with(
        &mut self,
        ids: &[u32],
        decode: impl Fn(&[u32], bool) -> Result<String>,
    ) -> Result<Option<String>> {
        let decode = |ids: &[u32]| decode(ids, self.skips_specials);
        let is_whole = |text: &String| !text.ends_with(char::REPLACEMENT_CHARACTER);
        if self.text.is_empty()
            && !self.ids.is_empty()
            && let Some(text) = Some(decode(&self.ids)?).filter(is_whole)
        {
            (self.text, self.given) = (text, self.ids.len());
        }
        self.ids.extend_from_slice(ids);
        let text =
            decode(&self.ids).inspect_err(|_| self.ids.truncate(self.ids.len() - ids.len()))?;
        if text.len() <= self.text.len() || !is_whole(&text) {
            return Ok(None);
        }
        let changed = || {
            invalid(format!(
                "the ids {ids:?} change {:?}, which was already given, into {text:?}",
                self.text
            ))
        };
        let new = text.strip_prefix(&self.text).ok_or_else(changed)?.to_owned();
        self.ids.drain(..self.given);
        (self.text, self.given) = (decode(&self.ids)?, self.ids.len());
        Ok(Some(new))
    }
}
