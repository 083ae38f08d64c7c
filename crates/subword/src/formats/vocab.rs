//! Reads BERT's `vocab.txt`. Each line is a token, and its number from 0 is the token's id.

use super::json::parse;
use super::read_file;
use crate::invalid;
use crate::spec::{
    AddedToken, Decoder, Model, Normalizer, PostProcessor, PreTokenizer, TokenizerSpec, WordPiece,
};
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Place, Result, memory};
use serde::Deserialize;
use std::path::Path;

const SPECIAL_TOKENS: [&str; 5] = ["[UNK]", "[SEP]", "[CLS]", "[PAD]", "[MASK]"];

/// How the text is normalized, under the names that `tokenizer_config.json` has.
#[derive(Default, Deserialize)]
pub struct Config {
    /// Unless this is given, the case of the vocabulary decides.
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

impl Config {
    pub fn lowercase(lowercase: bool) -> Self {
        Self { do_lower_case: Some(lowercase), ..Self::default() }
    }

    /// Reads the `tokenizer_config.json` beside a vocabulary, if there is one.
    pub fn beside(vocabulary: &Path) -> Result<Self> {
        let path = vocabulary.with_file_name("tokenizer_config.json");
        if !path.is_file() {
            return Ok(Self::default());
        }
        parse(&read_file(&path)?).map_err(|error| error.in_file(path.display()))
    }
}

/// Gives the tokenizer that `BertWordPieceTokenizer` of `tokenizers` makes of the file.
pub fn read(source: &[u8], config: &Config) -> Result<TokenizerSpec> {
    let text = utf8(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source), Place::START)?;
    // A carriage return ends a line only in a file that has no line feeds.
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let tokens = memory::collect(text.trim_end().split(line_end).map(str::trim_end));
    let id_of = |wanted| tokens.iter().rposition(|token| *token == wanted).map(|id| id as u32);
    if id_of("[UNK]").is_none() {
        return Err(invalid("a WordPiece vocabulary needs a line with [UNK], and this has none"));
    }
    let model = WordPiece::new(tokens.iter().zip(0..).collect());
    let mut spec = TokenizerSpec::new(Model::WordPiece(model));
    for token in SPECIAL_TOKENS {
        if id_of(token).is_some() {
            spec.added_tokens.push(AddedToken::special(token).into());
        }
    }
    spec.normalizer = Some(Normalizer::Bert {
        clean_text: true,
        handle_chinese_chars: config.tokenize_chinese_chars.unwrap_or(true),
        strip_accents: config.strip_accents,
        lowercase: config.do_lower_case.unwrap_or_else(|| !is_cased(&tokens)),
    });
    spec.pre_tokenizer = Some(PreTokenizer::Bert);
    if let (Some(cls), Some(sep)) = (id_of("[CLS]"), id_of("[SEP]")) {
        spec.post_processor =
            Some(PostProcessor::Bert { cls: ("[CLS]".into(), cls), sep: ("[SEP]".into(), sep) });
    }
    spec.decoder = Some(Decoder::WordPiece { prefix: "##".into(), cleanup: true });
    Ok(spec)
}

/// Whether a vocabulary was made from text that kept its case. A few capitals do not show that,
/// because people add words to uncased vocabularies. Nor do the names of special tokens.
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
