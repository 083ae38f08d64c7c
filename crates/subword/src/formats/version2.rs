//! Version 2.0 of `tokenizer.json`, which `tokenizers` 1.0 writes, respelt as version 1.0.

use super::json::{Fields, parse, written};
use super::lists::Vocab;
use crate::invalid;
use crate::vocabulary::{Vocabulary, as_text};
use lexloom_core::Result;
use lexloom_scan::Oniguruma;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

/// The pattern that `tokenizers` 1.0 writes for the split of a `ByteLevel` pre-tokenizer.
const BYTE_LEVEL_PATTERN: &str =
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

#[derive(Deserialize, Serialize)]
struct File<'a> {
    version: String,
    truncation: Option<Value>,
    padding: Option<Value>,
    #[serde(default)]
    added_tokens: Vec<Listed>,
    normalizer: Option<Value>,
    #[serde(skip_serializing)]
    piece_normalizer: Option<PieceNormalizer>,
    pre_tokenizer: Option<Value>,
    post_processor: Option<Value>,
    decoder: Option<Value>,
    #[serde(borrow)]
    model: Fields<'a>,
}

#[derive(Deserialize, Serialize)]
struct Listed {
    id: u32,
    content: String,
    #[serde(flatten)]
    flags: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum PieceNormalizer {
    Metaspace { replacement: char, prepend: String, whitespace_match: Whitespace },
    PrefixSpace,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Whitespace {
    OnlySpace,
    AnyUnicode,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum PostProcessor {
    TemplateProcessing { single: Vec<Piece>, pair: Vec<Piece> },
}

#[derive(Deserialize)]
struct Piece {
    seq: Option<String>,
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

pub fn downgrade(source: &[u8]) -> Result<Vec<u8>> {
    let no_limit = to_raw_value(&u32::MAX).expect("a number is JSON");
    let mut file: File = parse(source)?;
    file.version = "1.0".into();
    for part in [&mut file.normalizer, &mut file.pre_tokenizer, &mut file.decoder] {
        part.iter_mut().for_each(respell);
    }
    let is_byte_level = file.model.remove("byte_level").is_some_and(|flag| flag.get() == "true");
    let steps =
        pre_tokenizers(file.piece_normalizer.take(), file.pre_tokenizer.take(), is_byte_level)?;
    file.pre_tokenizer = match &steps[..] {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(json!({"type": "Sequence", "pretokenizers": steps})),
    };
    // Such a model decodes its own bytes, whatever the file's decoder is.
    if is_byte_level {
        file.decoder = Some(byte_level(true));
    }
    if let Some(processor) = file.post_processor.take() {
        file.post_processor = Some(template(processor, &file)?);
    }
    if let Some(limit) = file.model.get_mut("max_input_chars_per_word")
        && limit.get() == "null"
    {
        *limit = &no_limit;
    }
    Ok(written(&file)?.into_bytes())
}

/// Gives a part, and the parts in it, the patterns and the fields that version 1.0 wants.
fn respell(part: &mut Value) {
    let Some(fields) = part.as_object_mut() else { return };
    for members in fields.values_mut().filter_map(Value::as_array_mut) {
        members.iter_mut().for_each(respell);
    }
    if let Some(pattern) = fields.get_mut("pattern")
        && let Some(source) = pattern["Regex"]["pattern"].as_str()
    {
        let is_oniguruma = pattern["Regex"]["syntax"] == "oniguruma" || reads_alike(source);
        *pattern = json!({(if is_oniguruma { "Regex" } else { "FancyRegex" }): source});
    }
    let defaults = match fields.get("type").and_then(Value::as_str) {
        Some("Split") => json!({"behavior": "Isolated", "invert": false}),
        Some("Digits") => json!({"individual_digits": false}),
        Some("ByteLevel") => byte_level(true),
        _ => return,
    };
    for (name, value) in defaults.as_object().into_iter().flatten() {
        fields.entry(name).or_insert_with(|| value.clone());
    }
}

/// Whether a pattern is the same tree in the syntax of `fancy-regex` and in Oniguruma's.
fn reads_alike(source: &str) -> bool {
    match (Oniguruma::parse(source), Oniguruma::parse_native(source)) {
        (Ok(first), Ok(second)) => format!("{first:?}") == format!("{second:?}"),
        _ => false,
    }
}

fn byte_level(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": use_regex})
}

fn split(pattern: Value, behavior: &str) -> Value {
    json!({"type": "Split", "pattern": pattern, "behavior": behavior, "invert": false})
}

/// Version 2.0 has three things for what the pre-tokenizers of version 1.0 do.
fn pre_tokenizers(
    piece_normalizer: Option<PieceNormalizer>,
    pre_tokenizer: Option<Value>,
    is_byte_level: bool,
) -> Result<Vec<Value>> {
    let mut steps = match pre_tokenizer {
        Some(Value::Object(fields)) if fields.contains_key("pretokenizers") => {
            fields["pretokenizers"].as_array().cloned().unwrap_or_default()
        }
        only => Vec::from_iter(only),
    };
    if is_byte_level {
        let usual_split = split(json!({"Regex": BYTE_LEVEL_PATTERN}), "Isolated");
        let has_usual_split = steps.pop_if(|last| *last == usual_split).is_some();
        steps.push(byte_level(has_usual_split));
    }
    let metaspace = |replacement: char, prepend: &str, splits: bool| json!({"type": "Metaspace", "replacement": replacement, "prepend_scheme": prepend, "split": splits});
    match piece_normalizer {
        None => {}
        Some(PieceNormalizer::PrefixSpace) => steps.insert(0, metaspace(' ', "always", false)),
        Some(PieceNormalizer::Metaspace { replacement, prepend, whitespace_match }) => {
            let own_split = split(json!({"String": replacement}), "MergedWithNext");
            let splits = steps.first() == Some(&own_split);
            if splits {
                steps.remove(0);
            }
            steps.insert(0, metaspace(replacement, &prepend, splits));
            if whitespace_match == Whitespace::AnyUnicode {
                if !splits || prepend != "always" {
                    return Err(invalid(
                        "a Metaspace that matches any_unicode must always prepend, and a Split at its replacement must follow it",
                    ));
                }
                steps.insert(0, json!({"type": "WhitespaceSplit"}));
            }
        }
    }
    Ok(steps)
}

/// A template of version 1.0 names its special tokens, where one of 2.0 has only their ids.
fn template(processor: Value, file: &File) -> Result<Value> {
    let PostProcessor::TemplateProcessing { single, pair } = serde_json::from_value(processor)
        .map_err(|error| invalid(format!("in post_processor: {error}")))?;
    let vocab = file.model.get("vocab").copied().map_or("{}", RawValue::get);
    let vocab: Vocab = parse(vocab.as_bytes())?;
    let vocabulary = Vocabulary::new(&vocab.tokens, vocab.ids.as_deref())?;
    let token = |id: u32| {
        let added = file.added_tokens.iter().find(|added| added.id == id);
        let token = added.map(|added| &*added.content).or(vocabulary.bytes(id).map(as_text));
        token.map_or_else(|| id.to_string(), String::from)
    };
    let mut special_tokens = Map::new();
    let mut respelt = |pieces: Vec<Piece>| {
        let mut out = Vec::new();
        for Piece { seq, ids, type_id } in pieces {
            out.extend(seq.map(|name| json!({"Sequence": {"id": name, "type_id": type_id}})));
            for id in ids {
                let name = token(id);
                out.push(json!({"SpecialToken": {"id": name, "type_id": type_id}}));
                special_tokens
                    .insert(name.clone(), json!({"id": name, "ids": [id], "tokens": [name]}));
            }
        }
        out
    };
    let (single, pair) = (respelt(single), respelt(pair));
    Ok(
        json!({"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": special_tokens}),
    )
}
