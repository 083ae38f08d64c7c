//! A tokenizer's settings, as the tuples that Python passes and pickles.

use crate::convert::errors::value_error;
use lexloom::{AddedToken, Direction, Format, LoadOptions, Padding, Strategy, Truncation};
use pyo3::prelude::*;

/// An added token's text, and then `single_word`, `lstrip`, `rstrip`, `normalized` and `special`.
pub type Added = (String, bool, bool, bool, bool, bool);
/// An added token's id, the token, its normal form, and whether it was ever special.
pub type History = (u32, Added, String, bool);
/// `max_length`, `stride`, the strategy's number, and whether the direction is left.
pub type Truncating = (usize, usize, usize, bool);
/// `length`, `pad_to_multiple_of`, `pad_id`, `pad_token`, `pad_type_id`, and whether the direction
/// is left.
pub type Filling = (Option<usize>, Option<usize>, u32, String, u32, bool);
/// A format's name, and what goes with it; then the token for numbers, and `unknown_characters`.
pub type Settings = (String, bool, String, Vec<(String, u32)>, Option<String>, bool);

const STRATEGIES: [Strategy; 3] =
    [Strategy::LongestFirst, Strategy::OnlyFirst, Strategy::OnlySecond];

fn direction(is_left: bool) -> Direction {
    if is_left { Direction::Left } else { Direction::Right }
}

pub fn added_token(
    (content, single_word, lstrip, rstrip, normalized, special): Added,
) -> AddedToken {
    AddedToken { content, single_word, lstrip, rstrip, normalized, special }
}

pub fn added_fields(token: AddedToken) -> Added {
    let AddedToken { content, single_word, lstrip, rstrip, normalized, special } = token;
    (content, single_word, lstrip, rstrip, normalized, special)
}

pub fn format_and_options(settings: Settings) -> PyResult<(Format, LoadOptions)> {
    let (name, lowercase, pattern, special_tokens, numbers, unknown_characters) = settings;
    let format = match &*name {
        "json" => Format::Json,
        "exact json" => Format::ExactJson,
        "vocab" => Format::Vocab { lowercase },
        "inferred vocab" => Format::InferredVocab,
        "sentencepiece" => Format::SentencePiece,
        "named tiktoken" => Format::Tiktoken { pattern, special_tokens },
        // In the pickles of version 0.1.0, an encoding's name stands for its pattern alone.
        "tiktoken" => {
            let pattern = Format::tiktoken_pattern(&pattern).map_or(pattern, String::from);
            Format::Tiktoken { pattern, special_tokens }
        }
        _ => return Err(value_error(format!("no format is named {name}"))),
    };
    Ok((format, LoadOptions { numbers, unknown_characters }))
}

pub fn settings(format: &Format, options: &LoadOptions) -> Settings {
    let (name, lowercase, pattern, special_tokens) = match format.clone() {
        Format::Json => ("json", false, String::new(), Vec::new()),
        Format::ExactJson => ("exact json", false, String::new(), Vec::new()),
        Format::Vocab { lowercase } => ("vocab", lowercase, String::new(), Vec::new()),
        Format::InferredVocab => ("inferred vocab", false, String::new(), Vec::new()),
        Format::SentencePiece => ("sentencepiece", false, String::new(), Vec::new()),
        Format::Tiktoken { pattern, special_tokens } => {
            ("named tiktoken", false, pattern, special_tokens)
        }
    };
    let LoadOptions { numbers, unknown_characters } = options.clone();
    (name.into(), lowercase, pattern, special_tokens, numbers, unknown_characters)
}

pub fn truncation((max_length, stride, strategy, is_left): Truncating) -> PyResult<Truncation> {
    let strategy = *STRATEGIES.get(strategy).ok_or_else(|| value_error("no such strategy"))?;
    Ok(Truncation { max_length, stride, strategy, direction: direction(is_left) })
}

pub fn truncation_fields(cut: &Truncation) -> Truncating {
    (cut.max_length, cut.stride, cut.strategy as usize, cut.direction == Direction::Left)
}

pub fn padding(fields: Filling) -> Padding {
    let (length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, is_left) = fields;
    let direction = direction(is_left);
    Padding { length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, direction }
}

pub fn padding_fields(padding: &Padding) -> Filling {
    let Padding { length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, direction } =
        padding.clone();
    (length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, direction == Direction::Left)
}
