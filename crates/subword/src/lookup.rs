//! Finds the text of an id, among the added tokens and then the model's own.

use crate::added::AddedTokens;
use crate::vocabulary::Vocabulary;

/// All tokens of a tokenizer.
#[derive(Clone, Copy)]
pub struct TokenLookup<'a> {
    pub vocabulary: &'a Vocabulary,
    pub added: &'a AddedTokens,
    /// The id of the token that stands for numbers.
    pub number_id: Option<u32>,
}

impl<'a> TokenLookup<'a> {
    pub fn token(self, id: u32) -> Option<&'a str> {
        match self.added.by_id.get(&id) {
            Some(entry) => Some(&entry.normal_form),
            None => self.vocabulary.token(id),
        }
    }

    /// One more than the greatest id.
    pub fn id_limit(self) -> u32 {
        self.vocabulary.id_limit().max(self.added.id_limit())
    }
}
