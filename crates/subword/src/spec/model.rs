//! The models, which turn a word into tokens.

use super::{Merges, TokenIds, TokenScores};
use lexloom_tables::Batch;
use serde::{Deserialize, Serialize};

/// The algorithm that turns a word into tokens, with its vocabulary.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer, spec::Model};
///
/// let tokenizer =
///     Tokenizer::new(b"[UNK]\nsnow".to_vec(), Format::InferredVocab, Default::default())?;
/// assert!(matches!(tokenizer.model(), Model::WordPiece(model) if model.vocab.len() == 2));
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Model {
    /// Takes the longest token that fits, from left to right.
    WordPiece(WordPiece),
    /// Starts from characters, and merges neighbours in a fixed order.
    Bpe(Bpe),
    /// Takes the sequence of tokens with the greatest sum of scores.
    Unigram(Unigram),
    /// Looks up each word as a whole.
    WordLevel(WordLevel),
    /// Does what the `sentencepiece` library does. It normalizes, splits and decodes by itself, so
    /// the tokenizer must have no normalizer, pre-tokenizer or decoder.
    SentencePiece(SentencePiece),
    /// Does what the `tiktoken` library does. It too allows no normalizer, pre-tokenizer or
    /// decoder.
    Tiktoken(Tiktoken),
}

impl Model {
    /// Whether the model brings its own normalizing, splitting and decoding.
    pub(crate) fn is_self_contained(&self) -> bool {
        matches!(self, Self::SentencePiece(_) | Self::Tiktoken(_))
    }

    pub(crate) fn has_unknown_characters(&self) -> bool {
        matches!(self, Self::WordPiece(model) if model.unknown_characters)
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::WordPiece(_) => "WordPiece",
            Self::Bpe(_) => "Bpe",
            Self::Unigram(_) => "Unigram",
            Self::WordLevel(_) => "WordLevel",
            Self::SentencePiece(_) => "SentencePiece",
            Self::Tiktoken(_) => "Tiktoken",
        }
    }

    /// The model's tokens, and their ids unless those are their indices.
    pub(crate) fn tokens(&self) -> (&Batch, Option<&[u32]>) {
        match self {
            Self::WordPiece(WordPiece { vocab, .. })
            | Self::Bpe(Bpe { vocab, .. })
            | Self::WordLevel(WordLevel { vocab, .. })
            | Self::Tiktoken(Tiktoken { ranks: vocab, .. }) => (&vocab.tokens, Some(&vocab.ids)),
            Self::Unigram(Unigram { vocab, .. })
            | Self::SentencePiece(SentencePiece { pieces: vocab, .. }) => (&vocab.tokens, None),
        }
    }

    /// About how many bytes its lists take.
    pub(crate) fn size(&self) -> usize {
        let size = |tokens: &Batch| tokens.size() + 8 * tokens.len();
        let merges = if let Self::Bpe(model) = self { size(&model.merges.halves) } else { 0 };
        size(self.tokens().0) + merges
    }
}

/// A WordPiece model, as BERT has.
///
/// ```
/// use lexloom_subword::spec::WordPiece;
///
/// let model = WordPiece::new([("[UNK]", 0), ("snow", 1), ("##board", 2)].into_iter().collect());
/// assert_eq!(model.continuing_subword_prefix, "##");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WordPiece {
    /// The tokens and their ids.
    pub vocab: TokenIds,
    /// The token for a word that cannot be made of tokens.
    pub unk_token: String,
    /// What a token starts with if it continues a word.
    pub continuing_subword_prefix: String,
    /// A word with more characters than this is unknown.
    pub max_input_chars_per_word: usize,
    /// Whether each character that no token matches is unknown by itself, and the rest of its word
    /// is kept. `tokenizer.json` cannot express this.
    pub unknown_characters: bool,
}

impl WordPiece {
    /// A model with BERT's settings: `[UNK]`, `##` and words of up to 100 characters.
    pub fn new(vocab: TokenIds) -> Self {
        Self {
            vocab,
            unk_token: "[UNK]".into(),
            continuing_subword_prefix: "##".into(),
            max_input_chars_per_word: 100,
            unknown_characters: false,
        }
    }
}

/// A model of byte-pair encoding.
///
/// ```
/// use lexloom_subword::spec::Bpe;
///
/// let vocab = [("?", 0), ("a", 1), ("aa", 2)].into_iter().collect();
/// let mut model = Bpe::new(vocab, [("a", "a")].into_iter().collect());
/// model.unk_token = Some("?".into());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bpe {
    /// The tokens and their ids. It must hold both halves and the result of every merge.
    pub vocab: TokenIds,
    /// The merges.
    pub merges: Merges,
    /// The token for a character that the vocabulary lacks. Without one, the character is dropped.
    pub unk_token: Option<String>,
    /// What a token starts with if it continues a word.
    pub continuing_subword_prefix: Option<String>,
    /// What a token ends with if it ends a word.
    pub end_of_word_suffix: Option<String>,
    /// Whether a run of unknown characters gives a single unknown token.
    pub fuse_unk: bool,
    /// Whether an unknown character becomes the tokens of its bytes, such as `<0xE2>`.
    pub byte_fallback: bool,
    /// Whether a word that is in the vocabulary becomes that token, whatever the merges would give.
    pub ignore_merges: bool,
}

impl Bpe {
    /// A model with every setting off.
    pub fn new(vocab: TokenIds, merges: Merges) -> Self {
        Self { vocab, merges, ..Self::default() }
    }
}

/// A Unigram model, as `tokenizers` runs it.
///
/// ```
/// use lexloom_subword::spec::Unigram;
///
/// let mut model = Unigram::new([("<unk>", 0.0), ("snow", -2.5)].into_iter().collect());
/// model.unk_id = Some(0);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Unigram {
    /// The tokens and their scores.
    pub vocab: TokenScores,
    /// The id for a run of characters that the vocabulary lacks. Without one, they are an error.
    pub unk_id: Option<u32>,
    /// Whether unknown characters become the tokens of their bytes, such as `<0xE2>`.
    pub byte_fallback: bool,
}

impl Unigram {
    /// A model with no unknown token.
    pub fn new(vocab: TokenScores) -> Self {
        Self { vocab, ..Self::default() }
    }
}

/// A model in which each word is one token.
///
/// ```
/// use lexloom_subword::spec::WordLevel;
///
/// let model = WordLevel::new([("?", 0), ("snow", 1)].into_iter().collect(), "?");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WordLevel {
    /// The words and their ids.
    pub vocab: TokenIds,
    /// The token for any other word.
    pub unk_token: String,
}

impl WordLevel {
    /// A model that gives `unk_token` for each word that is not in `vocab`.
    pub fn new(vocab: TokenIds, unk_token: impl Into<String>) -> Self {
        Self { vocab, unk_token: unk_token.into() }
    }
}

/// What a SentencePiece `.model` file says about encoding and decoding.
///
/// ```
/// use lexloom_subword::spec::{Model, PieceKind, SentencePiece, SentencePieceAlgorithm};
/// use lexloom_subword::{Tokenizer, TokenizerSpec};
///
/// let pieces = [("<unk>", 0.0), ("▁snow", -1.0), ("board", -2.0)].into_iter().collect();
/// let mut model = SentencePiece::new(SentencePieceAlgorithm::Unigram, pieces);
/// model.kinds[0] = PieceKind::Unknown;
/// let tokenizer = Tokenizer::from_spec(TokenizerSpec::new(Model::SentencePiece(model)))?;
/// assert_eq!(tokenizer.encode_ids(" snowboard ", true)?, [1, 2]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SentencePiece {
    /// How a text is cut into pieces.
    pub algorithm: SentencePieceAlgorithm,
    /// The pieces and their scores, which are used in single precision.
    pub pieces: TokenScores,
    /// The kind of each piece.
    pub kinds: Vec<PieceKind>,
    /// Whether unknown characters become the pieces of their bytes.
    pub byte_fallback: bool,
    /// Whether a space belongs to the word before it, and not to the word after it.
    pub treat_whitespace_as_suffix: bool,
    /// The text that the unknown piece decodes as.
    pub unk_surface: String,
    /// What is done to a text before it is encoded.
    pub normalizer: SentencePieceRules,
    /// What is done to a text after it is decoded.
    pub denormalizer: Option<SentencePieceRules>,
}

impl SentencePiece {
    /// A model with SentencePiece's default settings, in which every piece is a normal one.
    pub fn new(algorithm: SentencePieceAlgorithm, pieces: TokenScores) -> Self {
        Self {
            algorithm,
            kinds: vec![PieceKind::Normal; pieces.len()],
            pieces,
            byte_fallback: false,
            treat_whitespace_as_suffix: false,
            unk_surface: " ⁇ ".into(),
            normalizer: SentencePieceRules::default(),
            denormalizer: None,
        }
    }
}

/// How a SentencePiece model cuts a text into pieces. [`SentencePiece`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[non_exhaustive]
pub enum SentencePieceAlgorithm {
    /// It takes the sequence of pieces with the greatest sum of scores.
    Unigram,
    /// It merges neighbours, always into the piece with the best score.
    Bpe,
}

/// The role of a piece in a SentencePiece model. [`SentencePiece`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[non_exhaustive]
pub enum PieceKind {
    /// It stands for its text.
    Normal,
    /// It stands for characters that no other piece has.
    Unknown,
    /// No text becomes it, and it decodes as nothing, as `</s>` does.
    Control,
    /// It stands for its text, which is not normalized.
    UserDefined,
    /// No text becomes it.
    Unused,
    /// It stands for one byte, as `<0xE2>` does.
    Byte,
}

/// SentencePiece's settings for normalizing. By default they change nothing but spaces.
///
/// ```
/// let mut rules = lexloom_subword::spec::SentencePieceRules::default();
/// rules.remove_extra_whitespaces = false;
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SentencePieceRules {
    /// The compiled replacement rules. It is empty if there are none.
    #[serde(with = "super::components::as_base64")]
    pub precompiled_charsmap: Vec<u8>,
    /// Whether a space is put before the text, so that its first word is like the others.
    pub add_dummy_prefix: bool,
    /// Whether spaces are dropped at both ends of the text, and after another space.
    pub remove_extra_whitespaces: bool,
    /// Whether each space is written as `▁`.
    pub escape_whitespaces: bool,
}

impl Default for SentencePieceRules {
    fn default() -> Self {
        Self {
            precompiled_charsmap: Vec::new(),
            add_dummy_prefix: true,
            remove_extra_whitespaces: true,
            escape_whitespaces: true,
        }
    }
}

/// A byte-level BPE model in which any two neighbours merge if together they have a rank.
///
/// ```
/// use lexloom_subword::spec::Tiktoken;
///
/// // A model that can be compiled has a rank for each of the 256 bytes.
/// let model = Tiktoken::new([("a", 0), ("Ġ", 1), ("Ġa", 2)].into_iter().collect(), r" ?\S+|\s");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tiktoken {
    /// The tokens and their ranks, which are also their ids. Each byte of a token is written as
    /// the printable character that GPT-2 uses for it, such as `Ġ` for a space.
    pub ranks: TokenIds,
    /// The pattern whose matches are the words of a text, in the syntax of `fancy-regex`.
    pub pattern: String,
}

impl Tiktoken {
    /// A model that encodes each match of `pattern` by itself.
    pub fn new(ranks: TokenIds, pattern: impl Into<String>) -> Self {
        Self { ranks, pattern: pattern.into() }
    }
}
