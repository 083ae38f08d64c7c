//! Decodes ids as they come.

use super::Tokenizer;
use crate::invalid;
use lexloom_core::Result;

/// Decodes ids as a model generates them, and gives each piece of text once.
///
/// Decoding each id alone would go wrong, because a token's text can depend on the token before it,
/// and a character can be spread over several tokens.
///
/// ```
/// use lexloom_subword::{DecodeStream, Format, Tokenizer};
///
/// let vocab = b"[UNK]\nsnow\n##board".to_vec();
/// let tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// let mut stream = DecodeStream::new(vec![1], true);
/// assert_eq!(stream.step(&tokenizer, &[2])?.as_deref(), Some("board"));
/// assert_eq!(stream.step(&tokenizer, &[1])?.as_deref(), Some(" snow"));
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DecodeStream(StreamState);

impl DecodeStream {
    /// A stream that continues after `ids`, such as those of a prompt. It does not give their text.
    pub fn new(ids: Vec<u32>, skip_special_tokens: bool) -> Self {
        Self(StreamState { skip_special_tokens, ids, ..StreamState::default() })
    }

    /// Takes more ids, and gives the new text. It gives `None` if there is no new text yet, or if
    /// its last character is incomplete.
    pub fn step(&mut self, tokenizer: &Tokenizer, ids: &[u32]) -> Result<Option<String>> {
        let skip_special_tokens = self.0.skip_special_tokens;
        self.0.step(ids, |ids| tokenizer.decode(ids, skip_special_tokens))
    }
}

/// A [`DecodeStream`] whose fields a binding can save, and which takes any way to decode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StreamState {
    /// Whether the stream's owner is to skip special tokens when it decodes.
    pub skip_special_tokens: bool,
    /// The ids of the last text that was given, followed by the ids that have come since.
    pub ids: Vec<u32>,
    /// How many of `ids` belong to the text that was given. They are the context of the others.
    pub context_len: usize,
    /// What those ids decode as by themselves.
    pub context_text: String,
}

impl StreamState {
    /// Does what [`DecodeStream::step`] does, with `decode` in place of a tokenizer.
    pub fn step(
        &mut self,
        new_ids: &[u32],
        decode: impl Fn(&[u32]) -> Result<String>,
    ) -> Result<Option<String>> {
        let is_complete = |text: &str| !text.ends_with(char::REPLACEMENT_CHARACTER);
        // The ids that the stream started with become the context, once they end in a character.
        if self.context_text.is_empty() && !self.ids.is_empty() {
            let text = decode(&self.ids)?;
            if is_complete(&text) {
                self.context_text = text;
                self.context_len = self.ids.len();
            }
        }
        let old_len = self.ids.len();
        self.ids.extend_from_slice(new_ids);
        let text = match decode(&self.ids) {
            Ok(text) => text,
            Err(error) => {
                self.ids.truncate(old_len);
                return Err(error);
            }
        };
        if text.len() <= self.context_text.len() || !is_complete(&text) {
            return Ok(None);
        }
        let Some(new_text) = text.strip_prefix(&self.context_text) else {
            return Err(invalid(format!(
                "the ids {new_ids:?} change {:?}, which was already given, into {text:?}",
                self.context_text
            )));
        };
        self.ids.drain(..self.context_len.min(old_len));
        self.context_text = decode(&self.ids)?;
        self.context_len = self.ids.len();
        Ok(Some(new_text.to_owned()))
    }
}
