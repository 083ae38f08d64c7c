//! The plain description of a tokenizer.
//!
//! Every format is read into a [`TokenizerSpec`], and [`Tokenizer::from_spec`] compiles one. The
//! types here hold data and check nothing: compiling reports what is wrong with them. Their names
//! follow `tokenizer.json`, so the documentation of `tokenizers` applies to them too.
//!
//! [`Tokenizer::from_spec`]: crate::Tokenizer::from_spec

mod added;
mod components;
mod lengths;
mod lists;
mod model;
mod post_processor;

pub use added::{AddedEntry, AddedToken};
pub use components::{
    ByteLevel, Decoder, Metaspace, Normalizer, Pattern, PreTokenizer, PrependScheme, SplitBehavior,
};
pub use lengths::{Direction, Padding, Strategy, Truncation};
pub use lists::{Merges, TokenIds, TokenScores};
pub use model::{
    Bpe, Model, PieceKind, SentencePiece, SentencePieceAlgorithm, SentencePieceRules, Tiktoken,
    Unigram, WordLevel, WordPiece,
};
pub use post_processor::{PostProcessor, SequenceId, SpecialTokens, TemplatePiece};

/// Everything that decides what a tokenizer does.
///
/// ```
/// use lexloom_subword::spec::{Bpe, Model, PreTokenizer};
/// use lexloom_subword::{Tokenizer, TokenizerSpec};
///
/// let vocab = [("a", 0), ("b", 1), ("ab", 2)].into_iter().collect();
/// let merges = [("a", "b")].into_iter().collect();
/// let mut spec = TokenizerSpec::new(Model::Bpe(Bpe::new(vocab, merges)));
/// spec.pre_tokenizer = Some(PreTokenizer::WhitespaceSplit);
/// assert!(spec.to_json()?.contains(r#""merges":[["a","b"]]"#));
/// assert_eq!(Tokenizer::from_spec(spec)?.encode_ids("ab ba", true)?, [2, 1, 0]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TokenizerSpec {
    /// Turns each word into tokens.
    pub model: Model,
    /// Rewrites the text before it is split.
    pub normalizer: Option<Normalizer>,
    /// Splits the text into words. Without one, a whole text is one word.
    pub pre_tokenizer: Option<PreTokenizer>,
    /// Puts special tokens around the tokens of a text or a pair.
    pub post_processor: Option<PostProcessor>,
    /// Turns tokens back into text. Without one, they are joined with spaces.
    pub decoder: Option<Decoder>,
    /// Tokens that are found in the text before the model sees it, in the order of their adding.
    pub added_tokens: Vec<AddedEntry>,
    /// The settings for truncation.
    pub truncation: Option<Truncation>,
    /// The settings for padding.
    pub padding: Option<Padding>,
    /// Whether text that spells a special token is encoded like any other text. As in
    /// `tokenizers`, this setting is not saved in `tokenizer.json`.
    pub encode_special_tokens: bool,
    /// The token that each number in a text becomes. It is added if it is new.
    pub numbers: Option<String>,
}

impl TokenizerSpec {
    /// Describes a tokenizer that has `model` and nothing else.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            normalizer: None,
            pre_tokenizer: None,
            post_processor: None,
            decoder: None,
            added_tokens: Vec::new(),
            truncation: None,
            padding: None,
            encode_special_tokens: false,
            numbers: None,
        }
    }

    /// About how many bytes its lists take, which tells what compiling or writing it will cost.
    pub(crate) fn size(&self) -> usize {
        let added = self.added_tokens.iter().map(|entry| entry.token.content.len() + 64);
        self.model.size() + added.sum::<usize>()
    }
}
