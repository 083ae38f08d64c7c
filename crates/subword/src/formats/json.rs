//! `tokenizer.json`: the file as a whole, and its model.

use super::components::{self, Normalizer, PostProcessor, PreTokenizer};
use super::lists::{Halves, Vocab};
use super::{LoadOptions, Parts, cut_at_spaces, only_for_wordpiece};
use crate::added::AddedToken;
use crate::decode::{DecodeStep, Decoder};
use crate::finish::{Finish, Padding, Truncation};
use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model, Unigram, Unknowns, WordPiece};
use crate::pipeline::{Pipeline, WordLayout};
use crate::stages::Stages;
use crate::vocabulary::Vocabulary;
use hashbrown::HashSet;
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Place, Result};
use lexloom_tables::Batch;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(expecting = "a tokenizer")]
struct File<'a> {
    version: Option<String>,
    truncation: Option<Truncation>,
    padding: Option<Padding>,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    normalizer: Option<Normalizer>,
    pre_tokenizer: Option<PreTokenizer>,
    post_processor: Option<PostProcessor>,
    decoder: Option<components::Decoder>,
    #[serde(borrow)]
    model: ModelFile<'a>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
enum ModelKind {
    #[serde(rename = "BPE")]
    Bpe,
    Unigram,
    WordLevel,
    WordPiece,
}

/// The fields of all kinds of model. Older files do not say which kind theirs is.
#[derive(Deserialize)]
struct ModelFile<'a> {
    r#type: Option<ModelKind>,
    #[serde(borrow)]
    vocab: Vocab<'a>,
    merges: Option<Halves>,
    dropout: Option<f32>,
    unk_token: Option<String>,
    unk_id: Option<u32>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    fuse_unk: Option<bool>,
    byte_fallback: Option<bool>,
    ignore_merges: Option<bool>,
    max_input_chars_per_word: Option<usize>,
}

pub fn parse<'a, T: Deserialize<'a>>(source: &'a [u8]) -> Result<T> {
    let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
    let text = simdutf8::basic::from_utf8(source).or_else(|_| utf8(source, Place::START))?;
    serde_json::from_str(text).map_err(|error| {
        let line_start: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let message = error.to_string();
        invalid(message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause)).at(
            text.into(),
            Place::START,
            at..at + 1,
        )
    })
}

pub fn read(
    source: &[u8],
    has_exact_scores: bool,
    options: &LoadOptions,
    hidden: &[String],
) -> Result<Parts> {
    let mut file: File = parse(source)?;
    if let Some(version) = file.version.filter(|version| version != "1.0") {
        return Err(invalid(format!(
            "the format's version is {version:?}; only \"1.0\" and \"2.0\" are known"
        )));
    }
    file.padding.iter().try_for_each(Padding::check)?;
    let (mut normalizer, mut splitter, mut steps) =
        (Stages::default(), Stages::default(), Vec::new());
    file.normalizer.into_iter().try_for_each(|part| part.add_to(&mut normalizer))?;
    file.pre_tokenizer.into_iter().try_for_each(|part| part.add_to(&mut splitter))?;
    match file.decoder {
        Some(decoder) => decoder.add_to(&mut steps)?,
        None => steps.push(DecodeStep::Space(None)),
    }
    let finish = Finish::new(
        file.post_processor.map(PostProcessor::steps).transpose()?,
        file.truncation,
        file.padding,
    );
    let size = file.model.vocab.tokens.len();
    file.model.hide(hidden);
    let (mut vocabulary, model) = file.model.build(has_exact_scores, options.unknown_characters)?;
    if !hidden.is_empty() {
        // Hidden tokens keep their ids, which new tokens must not get.
        vocabulary.size = size;
    }
    let mut has_parts = false;
    for space in ['▁', 'Ġ', ' '].into_iter().filter(|_| !splitter.splits()).collect::<Vec<_>>() {
        has_parts = has_parts || cut_at_spaces(&mut splitter, &model, &vocabulary, space, false)?;
    }
    let pipeline = Pipeline::new(
        vocabulary,
        normalizer.finish()?,
        splitter.finish()?,
        model,
        WordLayout { has_parts, tiles: false },
    );
    let added = file.added_tokens.into_iter().map(|token| (token, None)).collect();
    Ok(Parts { pipeline, added, finish, decoder: Decoder::Steps(steps) })
}

impl ModelFile<'_> {
    fn kind(&self) -> ModelKind {
        self.r#type.unwrap_or(match self {
            Self { merges: Some(_), .. } => ModelKind::Bpe,
            Self { max_input_chars_per_word: Some(_), .. } => ModelKind::WordPiece,
            _ if self.vocab.ids.is_some() => ModelKind::WordLevel,
            _ => ModelKind::Unigram,
        })
    }

    /// Makes each of `tokens` the empty token, which no text matches, and drops its merges. Those
    /// that the model finds by name stay.
    fn hide(&mut self, tokens: &[String]) {
        let is_needed = |token: &&String| {
            self.unk_token.as_ref() == Some(token)
                || (self.byte_fallback == Some(true) && token.starts_with("<0x"))
        };
        let hidden: HashSet<&[u8]> =
            tokens.iter().filter(|token| !is_needed(token)).map(String::as_bytes).collect();
        if hidden.is_empty() {
            return;
        }
        let mut visible = Batch::default();
        for token in self.vocab.tokens.iter() {
            visible.push([if hidden.contains(token) { &[] } else { token }]);
        }
        self.vocab.tokens = visible;
        let Some(Halves(halves)) = &mut self.merges else { return };
        let prefix = self.continuing_subword_prefix.as_ref().map_or(0, String::len);
        let mut kept = Batch::default();
        for merge in 0..halves.len() / 2 {
            let (left, right) = (halves.get(2 * merge), halves.get(2 * merge + 1));
            let whole = [left, right.get(prefix..).unwrap_or_default()].concat();
            if ![left, right, &whole].iter().any(|token| hidden.contains(token)) {
                kept.push([left]);
                kept.push([right]);
            }
        }
        *halves = kept;
    }

    fn build(
        self,
        has_exact_scores: bool,
        unknown_characters: bool,
    ) -> Result<(Vocabulary, Model)> {
        fn needed<T>(field: Option<T>, name: &str) -> Result<T> {
            field.ok_or_else(|| invalid(format!("the model lacks the field {name}")))
        }
        let kind = self.kind();
        if unknown_characters && kind != ModelKind::WordPiece {
            return Err(only_for_wordpiece());
        }
        if self.vocab.ids.is_some() == (kind == ModelKind::Unigram) {
            return Err(invalid(
                "vocab must be a list for a Unigram model, and a map for any other",
            ));
        }
        let vocabulary = Vocabulary::new(&self.vocab.tokens, self.vocab.ids.as_deref())?;
        let model = match kind {
            ModelKind::Bpe if self.dropout.is_some_and(|dropout| dropout != 0.0) => {
                return Err(
                    invalid("BPE dropout is not supported").with_help("set dropout to null")
                );
            }
            ModelKind::Bpe => {
                let options = BpeOptions {
                    unknown: self.unk_token,
                    prefix: self.continuing_subword_prefix.unwrap_or_default(),
                    suffix: self.end_of_word_suffix.unwrap_or_default(),
                    fuses_unknown: self.fuse_unk == Some(true),
                    byte_fallback: self.byte_fallback == Some(true),
                    ignores_merges: self.ignore_merges == Some(true),
                };
                Model::Bpe(
                    Bpe::with_merges(&vocabulary, &needed(self.merges, "merges")?.0, options)?
                        .into(),
                )
            }
            ModelKind::Unigram => Model::Unigram(self.unigram(&vocabulary, has_exact_scores)?),
            ModelKind::WordLevel => Model::WordLevel(needed(self.unk_token, "unk_token")?),
            ModelKind::WordPiece => Model::WordPiece(WordPiece::new(
                &vocabulary,
                &needed(self.continuing_subword_prefix, "continuing_subword_prefix")?,
                needed(self.unk_token, "unk_token")?,
                needed(self.max_input_chars_per_word, "max_input_chars_per_word")?,
                unknown_characters,
            )?),
        };
        Ok((vocabulary, model))
    }

    fn unigram(&self, vocabulary: &Vocabulary, has_exact_scores: bool) -> Result<Unigram> {
        if self.unk_id.is_some_and(|id| id >= vocabulary.end()) {
            return Err(invalid("unk_id is not in the vocabulary"));
        }
        let score = |(id, text): (usize, &&RawValue)| {
            let score = if has_exact_scores {
                text.get().parse().ok()
            } else {
                serde_json::from_str(text.get()).ok()
            };
            score
                .filter(|score: &f64| score.abs() < 1e100)
                .ok_or_else(|| invalid(format!("the score of token {id} is {text}")))
        };
        let scores: Vec<f64> =
            self.vocab.scores.iter().enumerate().map(score).collect::<Result<_>>()?;
        let least = scores.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let (tokens, ids): (&Batch, _) = vocabulary.distinct();
        let bytes = (self.byte_fallback == Some(true)).then(|| vocabulary.byte_tokens());
        Ok(Unigram::new(
            tokens,
            ids,
            scores,
            least,
            Unknowns { id: self.unk_id, bytes, is_sentencepiece: false },
        ))
    }
}

/// An object whose values are left as they are written.
pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn written(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| invalid(error.to_string()))
}

/// One field of the file, or `null`.
pub fn part(source: &[u8], name: &str) -> Result<String> {
    Ok(parse::<Fields>(source)?.get(name).map_or("null", |part| part.get()).into())
}

/// The file again, with `json` in one field.
pub fn with_part(source: &[u8], name: &str, json: &[u8]) -> Result<String> {
    let mut fields: Fields = parse(source)?;
    fields.insert(name.into(), parse(json)?);
    written(&fields)
}

/// The file again, with what can change after loading.
pub fn rewrite<'a>(
    source: &[u8],
    finish: &Finish,
    added: impl Iterator<Item = (u32, &'a AddedToken)>,
    post_processor: Option<&[u8]>,
) -> Result<String> {
    #[derive(Deserialize, Serialize)]
    struct Listed {
        id: u32,
        #[serde(flatten)]
        token: AddedToken,
    }
    #[derive(Deserialize, Serialize)]
    struct File<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<String>,
        truncation: Option<Truncation>,
        padding: Option<Padding>,
        #[serde(skip_deserializing)]
        added_tokens: Vec<Listed>,
        #[serde(borrow)]
        normalizer: Option<&'a RawValue>,
        pre_tokenizer: Option<&'a RawValue>,
        post_processor: Option<&'a RawValue>,
        decoder: Option<&'a RawValue>,
        model: &'a RawValue,
    }
    let mut file: File = parse(source)?;
    (file.truncation, file.padding) = (finish.truncation, finish.padding.clone());
    file.added_tokens = added.map(|(id, token)| Listed { id, token: token.clone() }).collect();
    file.post_processor = post_processor.map_or(Ok(file.post_processor), parse)?;
    let parts = [file.normalizer, file.pre_tokenizer, file.decoder];
    // Inside a string, the quotes would be escaped.
    if parts.iter().flatten().any(|part| part.get().contains(r#"{"FancyRegex":"#)) {
        return Err(invalid(
            "version 1.0 of tokenizer.json has no place for a pattern in the syntax of fancy-regex",
        )
        .with_help("keep the file that the tokenizer was loaded from, or pickle it"));
    }
    written(&file)
}
