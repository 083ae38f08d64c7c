//! The settings for truncation and padding.

use serde::{Deserialize, Serialize};

/// The end of an encoding at which tokens are cut off or padding is put on.
///
/// ```
/// use lexloom_subword::Direction;
///
/// assert_eq!(Direction::default(), Direction::Right);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Direction {
    /// The start.
    Left,
    /// The end.
    #[default]
    Right,
}

/// Which text of a pair is truncated.
///
/// ```
/// use lexloom_subword::{Strategy, Truncation};
///
/// let keep_the_question =
///     Truncation { max_length: 384, strategy: Strategy::OnlySecond, ..Truncation::default() };
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Strategy {
    /// The longer one, until they are equally long, and then both.
    #[default]
    LongestFirst,
    /// The first.
    OnlyFirst,
    /// The second.
    OnlySecond,
}

/// How long encodings are cut. The tokens that are cut off overflow into further encodings.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer, Truncation};
///
/// let vocab = b"[UNK]\na\nb\nc".to_vec();
/// let mut tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// tokenizer.set_truncation(Some(Truncation { max_length: 2, ..Truncation::default() }))?;
/// assert_eq!(tokenizer.encode_ids("a b c", true)?, [1, 2]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Truncation {
    /// The end that is cut off.
    #[serde(default)]
    pub direction: Direction,
    /// The greatest number of tokens, special ones included.
    pub max_length: usize,
    /// Which text of a pair is cut.
    pub strategy: Strategy,
    /// How many tokens each overflowing encoding repeats from the one before it.
    pub stride: usize,
}

/// How short encodings are padded.
///
/// ```
/// use lexloom_subword::{Format, Padding, Tokenizer};
///
/// let vocab = b"[PAD]\n[UNK]\na".to_vec();
/// let mut tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// tokenizer.set_padding(Some(Padding { length: Some(3), ..Padding::default() }))?;
/// assert_eq!(tokenizer.encode_ids("a", true)?, [2, 0, 0]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Padding {
    /// The length to pad to. By default it is that of the longest encoding in the batch.
    #[serde(rename = "strategy", with = "length_as_strategy")]
    pub length: Option<usize>,
    /// The end that is padded.
    pub direction: Direction,
    /// The length is rounded up to a multiple of this.
    pub pad_to_multiple_of: Option<usize>,
    /// The id of the padding token.
    pub pad_id: u32,
    /// The type id of the padding token.
    pub pad_type_id: u32,
    /// The text of the padding token.
    pub pad_token: String,
}

impl Default for Padding {
    fn default() -> Self {
        Self {
            length: None,
            direction: Direction::Right,
            pad_to_multiple_of: None,
            pad_id: 0,
            pad_type_id: 0,
            pad_token: "[PAD]".into(),
        }
    }
}

/// `tokenizer.json` spells the length to pad to as a strategy.
mod length_as_strategy {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize, Serialize)]
    enum Strategy {
        BatchLongest,
        Fixed(usize),
    }

    pub fn serialize<S: Serializer>(length: &Option<usize>, to: S) -> Result<S::Ok, S::Error> {
        length.map_or(Strategy::BatchLongest, Strategy::Fixed).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
        Ok(match Strategy::deserialize(from)? {
            Strategy::BatchLongest => None,
            Strategy::Fixed(length) => Some(length),
        })
    }
}
