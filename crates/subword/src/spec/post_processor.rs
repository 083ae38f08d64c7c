//! Post-processors, which put special tokens around the tokens of a text or a pair.

use super::ByteLevel;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Puts special tokens around the tokens of a text or a pair, and gives each token its type id.
///
/// ```
/// use lexloom_subword::{Format, Tokenizer, spec::PostProcessor};
///
/// let mut tokenizer =
///     Tokenizer::new(b"[UNK]\nsnow".to_vec(), Format::InferredVocab, Default::default())?;
/// let bert = PostProcessor::Bert { cls: ("<s>".into(), 8), sep: ("</s>".into(), 9) };
/// tokenizer.set_post_processor(Some(bert))?;
/// assert_eq!(tokenizer.encode_ids("snow", true)?, [8, 1, 9]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum PostProcessor {
    /// Gives `cls A sep`, or for a pair `cls A sep B sep`.
    #[serde(rename = "BertProcessing")]
    Bert {
        /// The text and the id of the token after each sequence.
        sep: (String, u32),
        /// The text and the id of the first token.
        cls: (String, u32),
    },
    /// Adds no tokens, but may trim offsets.
    ByteLevel(ByteLevel),
    /// Gives `cls A sep`, or for a pair `cls A sep sep B sep`. Every type id is 0.
    #[serde(rename = "RobertaProcessing")]
    Roberta {
        /// The text and the id of the token after each sequence.
        sep: (String, u32),
        /// The text and the id of the first token.
        cls: (String, u32),
        /// Whether the spaces at the ends of a token are taken out of its offsets.
        trim_offsets: bool,
        /// Whether the pre-tokenizer puts a space before the text, which trimming must allow for.
        add_prefix_space: bool,
    },
    /// Runs several post-processors.
    Sequence {
        /// The post-processors, in order.
        processors: Vec<PostProcessor>,
    },
    /// Arranges sequences and special tokens as a template says.
    #[serde(rename = "TemplateProcessing")]
    Template {
        /// The template for one text.
        single: Vec<TemplatePiece>,
        /// The template for a pair.
        pair: Vec<TemplatePiece>,
        /// The tokens that each name in the templates stands for.
        special_tokens: BTreeMap<String, SpecialTokens>,
    },
}

/// One item of a template.
///
/// ```
/// use lexloom_subword::spec::{PostProcessor, SequenceId, SpecialTokens, TemplatePiece};
///
/// let text = |id| TemplatePiece::Sequence { id, type_id: 0 };
/// let end = TemplatePiece::SpecialToken { id: "</s>".into(), type_id: 0 };
/// let t5 = PostProcessor::Template {
///     single: vec![text(SequenceId::A), end.clone()],
///     pair: vec![text(SequenceId::A), end.clone(), text(SequenceId::B), end],
///     special_tokens: [("</s>".into(), SpecialTokens::one("</s>", 1))].into(),
/// };
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum TemplatePiece {
    /// The tokens of a text.
    Sequence {
        /// Which text.
        id: SequenceId,
        /// The type id of its tokens.
        type_id: u32,
    },
    /// Special tokens.
    SpecialToken {
        /// Their name among the template's `special_tokens`.
        id: String,
        /// Their type id.
        type_id: u32,
    },
}

/// One text of a pair. [`TemplatePiece`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum SequenceId {
    /// The first text, or the only one.
    A,
    /// The second text.
    B,
}

/// The tokens that a name in a template stands for. [`TemplatePiece`] has an example.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct SpecialTokens {
    /// The name.
    #[serde(default)]
    pub id: String,
    /// The id of each token.
    pub ids: Vec<u32>,
    /// The text of each token.
    pub tokens: Vec<String>,
}

impl SpecialTokens {
    /// A single token, whose name is its text.
    pub fn one(token: &str, id: u32) -> Self {
        Self { id: token.into(), ids: vec![id], tokens: vec![token.into()] }
    }
}
