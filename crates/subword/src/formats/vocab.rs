//! BERT's `vocab.txt`: a token a line, whose number is its id.

use crate::added::AddedToken;
use crate::invalid;
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Place, Result};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use std::path::Path;

const SPECIAL_TOKENS: [&str; 5] = ["[UNK]", "[SEP]", "[CLS]", "[PAD]", "[MASK]"];

/// How the text is normalized, under the names that `tokenizer_config.json` has.
#[derive(Default, Deserialize)]
pub struct Config {
    /// Unless it is given, the vocabulary's own case decides.
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

impl Config {
    pub fn with_lowercase(lowercase: bool) -> Self {
        Self { do_lower_case: Some(lowercase), ..Self::default() }
    }

    /// What the `tokenizer_config.json` beside a vocabulary says, if there is one.
    pub fn beside(vocabulary: &Path) -> Result<Self> {
        let path = vocabulary.with_file_name("tokenizer_config.json");
        if !path.is_file() {
            return Ok(Self::default());
        }
        let read = || super::json::parse(&std::fs::read(&path)?);
        read().map_err(|error| error.in_file(path.display()))
    }
}

/// Whether a vocabulary was made from text that kept its case. A few capitals do not show that:
/// people add words to uncased vocabularies. Nor do the names of special tokens.
fn is_cased(tokens: &[&str]) -> bool {
    let mut words = 0;
    let mut with_capitals = 0;
    for token in tokens.iter().filter(|token| !token.starts_with(['[', '<'])) {
        let has_capital = token.chars().any(|c| !c.to_lowercase().eq([c]));
        words += usize::from(has_capital || token.chars().any(char::is_lowercase));
        with_capitals += usize::from(has_capital);
    }
    with_capitals * 50 > words
}

/// The `tokenizer.json` that `tokenizers` makes of it for BERT.
pub fn to_json(source: &[u8], config: &Config) -> Result<Vec<u8>> {
    struct Numbered<'a>(&'a [&'a str]);
    impl Serialize for Numbered<'_> {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_map(self.0.iter().zip(0..))
        }
    }
    #[derive(Serialize)]
    struct With<T> {
        #[serde(flatten)]
        fields: Value,
        #[serde(flatten)]
        more: std::collections::BTreeMap<&'static str, T>,
    }

    let text = utf8(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source), Place::START)?;
    // Only in a file without line feeds does a carriage return end a line.
    let tokens: Vec<_> = text
        .trim_end()
        .split(if text.contains('\n') { '\n' } else { '\r' })
        .map(str::trim_end)
        .collect();
    let id = |token| tokens.iter().rposition(|own| *own == token);
    if id("[UNK]").is_none() {
        return Err(invalid("a WordPiece vocabulary needs a line with [UNK], and this has none"));
    }
    let added: Vec<_> = SPECIAL_TOKENS
        .into_iter()
        .filter(|token| id(token).is_some())
        .map(AddedToken::special)
        .collect();
    let lowercase = config.do_lower_case.unwrap_or_else(|| !is_cased(&tokens));
    let spaces_chinese = config.tokenize_chinese_chars.unwrap_or(true);
    let processor = |(cls, sep)| json!({"type": "BertProcessing", "cls": ["[CLS]", cls], "sep": ["[SEP]", sep]});
    let fields = json!({"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100});
    let model = With { fields, more: [("vocab", Numbered(&tokens))].into() };
    let fields = json!({
        "version": "1.0",
        "added_tokens": added,
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": spaces_chinese, "strip_accents": config.strip_accents, "lowercase": lowercase},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": id("[CLS]").zip(id("[SEP]")).map(processor),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
    });
    serde_json::to_vec(&With { fields, more: [("model", model)].into() })
        .map_err(|error| invalid(error.to_string()))
}
