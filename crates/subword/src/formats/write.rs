//! Writes version 1.0 of `tokenizer.json`, with the fields in the order that `tokenizers` uses.

use super::json::Scores;
use super::with_headroom;
use crate::invalid;
use crate::spec::{
    AddedToken, Decoder, Merges, Model, Normalizer, Padding, Pattern, PostProcessor, PreTokenizer,
    TokenIds, TokenScores, TokenizerSpec, Truncation,
};
use lexloom_core::Result;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

#[derive(Serialize)]
struct File<'a> {
    version: &'static str,
    truncation: &'a Option<Truncation>,
    padding: &'a Option<Padding>,
    added_tokens: Vec<ListedToken>,
    normalizer: &'a Option<Normalizer>,
    pre_tokenizer: &'a Option<PreTokenizer>,
    post_processor: &'a Option<PostProcessor>,
    decoder: &'a Option<Decoder>,
    model: ModelFields<'a>,
}

/// An added token as a file lists it.
#[derive(Deserialize, Serialize)]
pub struct ListedToken {
    pub id: u32,
    #[serde(flatten)]
    pub token: AddedToken,
}

#[derive(Serialize)]
#[serde(tag = "type")]
pub enum ModelFields<'a> {
    WordPiece {
        unk_token: &'a str,
        continuing_subword_prefix: &'a str,
        max_input_chars_per_word: usize,
        vocab: AsMap<'a>,
    },
    #[serde(rename = "BPE")]
    Bpe {
        dropout: Option<f32>,
        unk_token: &'a Option<String>,
        continuing_subword_prefix: &'a Option<String>,
        end_of_word_suffix: &'a Option<String>,
        fuse_unk: bool,
        byte_fallback: bool,
        ignore_merges: bool,
        vocab: AsMap<'a>,
        merges: AsPairs<'a>,
    },
    Unigram {
        unk_id: Option<u32>,
        vocab: AsScores<'a>,
        byte_fallback: bool,
    },
    WordLevel {
        vocab: AsMap<'a>,
        unk_token: &'a str,
    },
}

impl<'a> ModelFields<'a> {
    /// `scores` says how the reader of the text will read them.
    pub fn of(model: &'a Model, scores: Scores) -> Result<Self> {
        Ok(match model {
            Model::WordPiece(model) => Self::WordPiece {
                unk_token: &model.unk_token,
                continuing_subword_prefix: &model.continuing_subword_prefix,
                max_input_chars_per_word: model.max_input_chars_per_word,
                vocab: AsMap(&model.vocab),
            },
            Model::Bpe(model) => Self::Bpe {
                dropout: None,
                unk_token: &model.unk_token,
                continuing_subword_prefix: &model.continuing_subword_prefix,
                end_of_word_suffix: &model.end_of_word_suffix,
                fuse_unk: model.fuse_unk,
                byte_fallback: model.byte_fallback,
                ignore_merges: model.ignore_merges,
                vocab: AsMap(&model.vocab),
                merges: AsPairs(&model.merges),
            },
            Model::Unigram(model) => Self::Unigram {
                unk_id: model.unk_id,
                vocab: AsScores(&model.vocab, scores),
                byte_fallback: model.byte_fallback,
            },
            Model::WordLevel(model) => {
                Self::WordLevel { vocab: AsMap(&model.vocab), unk_token: &model.unk_token }
            }
            Model::SentencePiece(_) | Model::Tiktoken(_) => {
                return Err(invalid(
                    "tokenizer.json cannot express a SentencePiece or tiktoken model exactly",
                ));
            }
        })
    }
}

pub fn to_string(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| invalid(error.to_string()))
}

/// `added_ids` gives the id to write for each added token.
pub fn tokenizer_json(
    spec: &TokenizerSpec,
    added_ids: impl FnOnce() -> Result<Vec<u32>>,
) -> Result<String> {
    if spec.numbers.is_some() || spec.model.has_unknown_characters() {
        return Err(invalid(
            "tokenizer.json has no place for a token for numbers, or for unknown characters",
        ));
    }
    let model = ModelFields::of(&spec.model, Scores::AsTokenizers)?;
    if has_fancy_regex(spec) {
        let error = invalid(
            "version 1.0 of tokenizer.json has no place for a pattern in the syntax of fancy-regex",
        );
        return Err(
            error.with_help("keep the file that the tokenizer was loaded from, or pickle it")
        );
    }
    with_headroom(spec.size(), || {
        let mut added_tokens = Vec::new();
        for (entry, id) in spec.added_tokens.iter().zip(added_ids()?) {
            added_tokens.push(ListedToken { id, token: entry.token.clone() });
        }
        to_string(&File {
            version: "1.0",
            truncation: &spec.truncation,
            padding: &spec.padding,
            added_tokens,
            normalizer: &spec.normalizer,
            pre_tokenizer: &spec.pre_tokenizer,
            post_processor: &spec.post_processor,
            decoder: &spec.decoder,
            model,
        })
    })
}

fn has_fancy_regex(spec: &TokenizerSpec) -> bool {
    fn in_normalizer(normalizer: &Normalizer) -> bool {
        match normalizer {
            Normalizer::Sequence { normalizers } => normalizers.iter().any(in_normalizer),
            other => matches!(other, Normalizer::Replace { pattern: Pattern::FancyRegex(_), .. }),
        }
    }
    fn in_pre_tokenizer(pre_tokenizer: &PreTokenizer) -> bool {
        match pre_tokenizer {
            PreTokenizer::Sequence { pretokenizers } => pretokenizers.iter().any(in_pre_tokenizer),
            other => matches!(other, PreTokenizer::Split { pattern: Pattern::FancyRegex(_), .. }),
        }
    }
    fn in_decoder(decoder: &Decoder) -> bool {
        match decoder {
            Decoder::Sequence { decoders } => decoders.iter().any(in_decoder),
            other => matches!(other, Decoder::Replace { pattern: Pattern::FancyRegex(_), .. }),
        }
    }
    spec.normalizer.as_ref().is_some_and(in_normalizer)
        || spec.pre_tokenizer.as_ref().is_some_and(in_pre_tokenizer)
        || spec.decoder.as_ref().is_some_and(in_decoder)
}

/// Writes `{"token": id, ...}`.
pub struct AsMap<'a>(pub &'a TokenIds);

impl Serialize for AsMap<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter())
    }
}

/// Writes `[["left", "right"], ...]`.
pub struct AsPairs<'a>(&'a Merges);

impl Serialize for AsPairs<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.iter())
    }
}

/// Writes `[["token", score], ...]`, for a reader that reads scores in the given way.
pub struct AsScores<'a>(pub &'a TokenScores, pub Scores);

impl Serialize for AsScores<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut list = to.serialize_seq(Some(self.0.len()))?;
        for (token, score) in self.0.iter() {
            if !score.is_finite() {
                return Err(S::Error::custom(format!("the score of {token:?} is {score}")));
            }
            match self.1 {
                Scores::Exact => list.serialize_element(&(token, score))?,
                Scores::AsTokenizers => {
                    let number = RawValue::from_string(spell(score)).map_err(S::Error::custom)?;
                    list.serialize_element(&(token, number))?;
                }
            }
        }
        list.end()
    }
}

/// A decimal number that `tokenizers` reads as exactly `score`.
///
/// That library rounds twice: it turns the digits into a float, and then scales that by a power of
/// ten. So it may misread the shortest spelling by one bit, where a spelling with another number of
/// digits comes out right. Every score that it has read from a file has such a spelling. For the
/// rare other score that has none, this gives the shortest.
fn spell(score: f64) -> String {
    let is_read_back = |number: &str| Scores::AsTokenizers.read(number) == Some(score);
    let shortest = serde_json::to_string(&score).expect("a finite float is JSON");
    if is_read_back(&shortest) {
        return shortest;
    }
    let sign = if score < 0.0 { "-" } else { "" };
    // Spellings of 17 digits or more come first, since exact readers get `score` from them too.
    for decimals in (16..=18).chain((1..16).rev()) {
        let rounded = format!("{:.decimals$e}", score.abs());
        let (digits, exponent) = rounded.split_once('e').expect("the format has an exponent");
        let digits: u64 = digits.replace('.', "").parse().expect("19 digits fit in 64 bits");
        // The digits may lie halfway between two floats, and then a neighbour picks the right one.
        for digits in [digits, digits + 1, digits - 1] {
            let digits = digits.to_string();
            let (whole, fraction) = digits.split_at(1);
            let number = format!("{sign}{whole}.{fraction}e{exponent}");
            if is_read_back(&number) {
                return number;
            }
        }
    }
    shortest
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig::with_cases(20_000))]

    #[test]
    fn a_score_from_a_file_is_written_so_that_it_is_read_back(written in -40.0..0.0_f64) {
        let score = Scores::AsTokenizers.read(&written.to_string()).unwrap();
        proptest::prop_assert_eq!(Scores::AsTokenizers.read(&spell(score)), Some(score));
    }
}
