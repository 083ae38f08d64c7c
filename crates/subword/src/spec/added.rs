//! Tokens that are added to a model's own.

use serde::{Deserialize, Serialize};

/// A token that is found in the text before the model sees it.
///
/// ```
/// use lexloom_subword::AddedToken;
///
/// let mask = AddedToken { lstrip: true, ..AddedToken::special("<mask>") };
/// assert!(mask.special && !mask.normalized);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct AddedToken {
    /// The token's text.
    pub content: String,
    /// Whether it matches only where no word character stands on either side.
    pub single_word: bool,
    /// Whether a match includes the white space before it.
    pub lstrip: bool,
    /// Whether a match includes the white space after it.
    pub rstrip: bool,
    /// Whether its normalized form is looked for in the normalized text. Otherwise it is looked for
    /// in the raw text.
    pub normalized: bool,
    /// Whether decoding may skip it.
    pub special: bool,
}

impl AddedToken {
    /// An ordinary token, which is looked for after normalizing.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), normalized: true, ..Self::default() }
    }

    /// A special token, which is looked for in the raw text.
    pub fn special(content: impl Into<String>) -> Self {
        Self { content: content.into(), special: true, ..Self::default() }
    }
}

/// An added token of a [`TokenizerSpec`](super::TokenizerSpec), with its id if that is fixed.
///
/// ```
/// use lexloom_subword::{AddedToken, spec::AddedEntry};
///
/// assert_eq!(AddedEntry::from(AddedToken::special("<s>")).id, None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedEntry {
    /// The token.
    pub token: AddedToken,
    /// Without an id here, the token takes the one that it has in the model, or else the next free
    /// one. `tokenizers` reads every `tokenizer.json` that way, whatever ids the file gives.
    pub id: Option<u32>,
}

impl From<AddedToken> for AddedEntry {
    fn from(token: AddedToken) -> Self {
        Self { token, id: None }
    }
}
