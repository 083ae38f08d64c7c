//! Reads version 2.0 of `tokenizer.json`, which `tokenizers` 1.0 writes.
//!
//! That version divides the work differently among its components. This module finds the components
//! of version 1.0 that give the same results.

use super::json::{ModelFields, ModelKind, Scores, parse};
use super::write::ListedToken;
use crate::invalid;
use crate::spec::{
    ByteLevel, Decoder, Metaspace, Padding, Pattern, PostProcessor, PreTokenizer, PrependScheme,
    SequenceId, SpecialTokens, SplitBehavior, TemplatePiece, TokenizerSpec, Truncation,
};
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;
use lexloom_scan::Oniguruma;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The pattern that `tokenizers` 1.0 writes for the split of a `ByteLevel` pre-tokenizer.
const BYTE_LEVEL_PATTERN: &str =
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

#[derive(Deserialize)]
struct File<'a> {
    truncation: Option<Truncation>,
    padding: Option<Padding>,
    #[serde(default)]
    added_tokens: Vec<ListedToken>,
    normalizer: Option<Value>,
    piece_normalizer: Option<PieceNormalizer>,
    pre_tokenizer: Option<Value>,
    post_processor: Option<Template>,
    decoder: Option<Value>,
    #[serde(borrow)]
    model: ModelFields<'a>,
}

/// A step between the normalizer and the pre-tokenizer, which version 1.0 does not have.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum PieceNormalizer {
    Metaspace { replacement: char, prepend: PrependScheme, whitespace_match: WhitespaceMatch },
    PrefixSpace,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum WhitespaceMatch {
    OnlySpace,
    AnyUnicode,
}

/// The only post-processor of version 2.0.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum Template {
    TemplateProcessing { single: Vec<Piece>, pair: Vec<Piece> },
}

#[derive(Deserialize)]
struct Piece {
    seq: Option<SequenceId>,
    #[serde(default)]
    ids: Vec<u32>,
    #[serde(default)]
    type_id: u32,
}

pub fn is_version2(source: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Header {
        version: String,
    }
    parse::<Header>(source).is_ok_and(|header| header.version == "2.0")
}

pub fn read(source: &[u8]) -> Result<TokenizerSpec> {
    let mut file: File = parse(source)?;
    let is_byte_level = file.model.byte_level.unwrap_or(false);
    if file.model.r#type == Some(ModelKind::WordPiece) {
        // In this version, `null` means that there is no limit.
        file.model.max_input_chars_per_word.get_or_insert(u32::MAX as usize);
    }
    let mut spec = TokenizerSpec::new(file.model.into_model(Scores::AsTokenizers)?);
    spec.truncation = file.truncation;
    spec.padding = file.padding;
    spec.normalizer = component("normalizer", file.normalizer)?;
    let pre_tokenizer = component("pre_tokenizer", file.pre_tokenizer)?;
    spec.pre_tokenizer = combine(file.piece_normalizer, pre_tokenizer, is_byte_level)?;
    spec.decoder = if is_byte_level {
        // Such a model decodes its own bytes, whatever the file's decoder is.
        Some(Decoder::ByteLevel(ByteLevel::default()))
    } else {
        component("decoder", file.decoder)?
    };
    if let Some(template) = file.post_processor {
        let vocabulary = Vocabulary::of(&spec.model)?;
        spec.post_processor = Some(name_special_tokens(template, &file.added_tokens, &vocabulary));
    }
    spec.added_tokens = file.added_tokens.into_iter().map(|listed| listed.token.into()).collect();
    Ok(spec)
}

/// Reads the component that the file has under `name`.
fn component<T: DeserializeOwned>(name: &str, fields: Option<Value>) -> Result<Option<T>> {
    let Some(mut fields) = fields else { return Ok(None) };
    adapt_fields(&mut fields);
    serde_json::from_value(fields).map_err(|error| invalid(format!("in {name}: {error}")))
}

/// Gives a component, and the members of a sequence, their patterns in the form of version 1.0 and
/// the fields that version 2.0 may leave out.
fn adapt_fields(component: &mut Value) {
    let Some(fields) = component.as_object_mut() else { return };
    for member in fields.values_mut().filter_map(Value::as_array_mut).flatten() {
        adapt_fields(member);
    }
    if let Some(pattern) = fields.get_mut("pattern")
        && let Some(source) = pattern["Regex"]["pattern"].as_str()
    {
        let is_oniguruma = pattern["Regex"]["syntax"] == "oniguruma" || means_the_same(source);
        let syntax = if is_oniguruma { "Regex" } else { "FancyRegex" };
        *pattern = json!({syntax: source});
    }
    let defaults = match fields.get("type").and_then(Value::as_str) {
        Some("Split") => vec![("behavior", json!("Isolated")), ("invert", json!(false))],
        Some("Digits") => vec![("individual_digits", json!(false))],
        Some("ByteLevel") => vec![("add_prefix_space", json!(false))],
        _ => return,
    };
    for (name, value) in defaults {
        fields.entry(name).or_insert(value);
    }
}

/// Whether a pattern gives the same tree in the syntax of `fancy-regex` and in Oniguruma's.
fn means_the_same(source: &str) -> bool {
    match (Oniguruma::parse(source), Oniguruma::parse_native(source)) {
        (Ok(first), Ok(second)) => format!("{first:?}") == format!("{second:?}"),
        _ => false,
    }
}

/// The one pre-tokenizer that does the work of a piece normalizer, a pre-tokenizer and a model's
/// `byte_level` flag.
fn combine(
    piece_normalizer: Option<PieceNormalizer>,
    pre_tokenizer: Option<PreTokenizer>,
    is_byte_level: bool,
) -> Result<Option<PreTokenizer>> {
    let split_at = |pattern, behavior| PreTokenizer::Split { pattern, behavior, invert: false };
    let mut steps = match pre_tokenizer {
        Some(PreTokenizer::Sequence { pretokenizers }) => pretokenizers,
        only => Vec::from_iter(only),
    };
    if is_byte_level {
        let gpt2 = split_at(Pattern::Regex(BYTE_LEVEL_PATTERN.into()), SplitBehavior::Isolated);
        let use_regex = steps.pop_if(|last| *last == gpt2).is_some();
        steps.push(PreTokenizer::ByteLevel(ByteLevel { use_regex, ..ByteLevel::default() }));
    }
    match piece_normalizer {
        None => {}
        Some(PieceNormalizer::PrefixSpace) => {
            let prefix = Metaspace { replacement: ' ', split: false, ..Metaspace::default() };
            steps.insert(0, PreTokenizer::Metaspace(prefix));
        }
        Some(PieceNormalizer::Metaspace { replacement, prepend, whitespace_match }) => {
            let marker = Pattern::String(replacement.into());
            let split = steps.first() == Some(&split_at(marker, SplitBehavior::MergedWithNext));
            if split {
                steps.remove(0);
            }
            let metaspace = Metaspace { replacement, prepend_scheme: prepend, split };
            steps.insert(0, PreTokenizer::Metaspace(metaspace));
            if whitespace_match == WhitespaceMatch::AnyUnicode {
                if !split || prepend != PrependScheme::Always {
                    return Err(invalid(
                        "a Metaspace that matches any_unicode must always prepend, and a Split at its replacement must follow it",
                    ));
                }
                steps.insert(0, PreTokenizer::WhitespaceSplit);
            }
        }
    }
    if steps.len() > 1 {
        return Ok(Some(PreTokenizer::Sequence { pretokenizers: steps }));
    }
    Ok(steps.pop())
}

/// A template of version 1.0 names its special tokens, where one of 2.0 has only their ids.
fn name_special_tokens(
    Template::TemplateProcessing { single, pair }: Template,
    added_tokens: &[ListedToken],
    vocabulary: &Vocabulary,
) -> PostProcessor {
    let name_of = |id: u32| {
        let added = added_tokens.iter().find(|listed| listed.id == id);
        let token = added.map(|listed| &*listed.token.content).or(vocabulary.token(id));
        token.map_or_else(|| id.to_string(), String::from)
    };
    let mut special_tokens = BTreeMap::new();
    let mut convert = |pieces: Vec<Piece>| {
        let mut template = Vec::new();
        for Piece { seq, ids, type_id } in pieces {
            if let Some(id) = seq {
                template.push(TemplatePiece::Sequence { id, type_id });
            }
            for id in ids {
                let name = name_of(id);
                special_tokens.insert(name.clone(), SpecialTokens::one(&name, id));
                template.push(TemplatePiece::SpecialToken { id: name, type_id });
            }
        }
        template
    };
    PostProcessor::Template { single: convert(single), pair: convert(pair), special_tokens }
}
