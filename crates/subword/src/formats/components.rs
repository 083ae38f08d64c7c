//! The normalizers, pre-tokenizers, post-processors and decoders of `tokenizer.json`.

use crate::decode::DecodeStep;
use crate::finish::{Processor, Special, TemplatePiece};
use crate::invalid;
use crate::stages::{
    Behavior, Charsmap, Finder, NUMERIC, PUNCTUATION, Search, Split, Stage, Stages, Step,
    WHITESPACE, literal, own_pattern,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use lexloom_core::{Place, Result};
use lexloom_scan::{CharSet, Oniguruma};
use serde::Deserialize;
use std::collections::HashMap;

pub const GPT2_PATTERN: &str =
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

#[derive(Deserialize)]
pub enum Needle {
    String(String),
    Regex(String),
    /// A pattern of version 2.0 that would mean something else to Oniguruma.
    FancyRegex(String),
}

impl Needle {
    fn pattern(&self) -> Result<Oniguruma> {
        let (source, parsed) = match self {
            Self::String(text) => (text, Oniguruma::parse(&literal(text))),
            Self::Regex(source) => (source, Oniguruma::parse(source)),
            Self::FancyRegex(source) => (source, Oniguruma::parse_native(source)),
        };
        parsed.map_err(|error| {
            let span = error.span.start.min(source.len())..error.span.end.min(source.len());
            invalid(format!("cannot use this pattern: {}", error.message))
                .at(source.as_str().into(), Place::START, span)
                .in_file("pattern")
        })
    }

    fn finder(&self) -> Result<Finder> {
        Finder::new(self.pattern()?)
    }
}

#[derive(Deserialize)]
#[serde(tag = "type")]
#[allow(clippy::upper_case_acronyms, clippy::enum_variant_names, reason = "the format's names")]
pub enum Normalizer {
    BertNormalizer {
        clean_text: bool,
        handle_chinese_chars: bool,
        strip_accents: Option<bool>,
        lowercase: bool,
    },
    ByteLevel,
    Lowercase,
    NFC,
    NFD,
    NFKC,
    NFKD,
    Nmt,
    Precompiled {
        precompiled_charsmap: String,
    },
    Prepend {
        prepend: String,
    },
    Replace {
        pattern: Needle,
        content: String,
    },
    Sequence {
        normalizers: Vec<Normalizer>,
    },
    Strip {
        strip_left: bool,
        strip_right: bool,
    },
    StripAccents,
}

impl Normalizer {
    pub fn add_to(self, stages: &mut Stages) -> Result<()> {
        let unicode = |compatible, composed| Step::Unicode { compatible, composed };
        match self {
            Self::BertNormalizer { clean_text, handle_chinese_chars, strip_accents, lowercase } => {
                let strips = strip_accents.unwrap_or(lowercase);
                let steps = [
                    (clean_text, Step::Clean),
                    (handle_chinese_chars, Step::SpaceChinese),
                    (strips, unicode(false, false)),
                    (strips, Step::DropNonspacing),
                    (lowercase, Step::Lowercase),
                ];
                steps
                    .into_iter()
                    .filter(|(is_on, _)| *is_on)
                    .try_for_each(|(_, step)| stages.step(step))
            }
            Self::ByteLevel => stages.step(Step::Bytes),
            Self::Lowercase => stages.step(Step::Lowercase),
            Self::NFC => stages.step(unicode(false, true)),
            Self::NFD => stages.step(unicode(false, false)),
            Self::NFKC => stages.step(unicode(true, true)),
            Self::NFKD => stages.step(unicode(true, false)),
            Self::Nmt => stages.step(Step::Nmt),
            Self::Precompiled { precompiled_charsmap } => {
                let blob = BASE64_STANDARD.decode(precompiled_charsmap);
                let blob = blob.map_err(|error| {
                    invalid(format!("precompiled_charsmap is not base64: {error}"))
                })?;
                stages.step(Step::Precompiled(Charsmap::new(&blob)?))
            }
            Self::Prepend { prepend } => {
                stages.push(Stage::Prefix { text: prepend, unless: Vec::new(), only_first: false })
            }
            Self::Replace { pattern: Needle::String(text), content }
                if text.chars().count() == 1 =>
            {
                text.chars().try_for_each(|c| stages.step(Step::Swap(c, content.clone())))
            }
            Self::Replace { pattern, content } => {
                stages.push(Stage::Replace(pattern.finder()?, content))
            }
            Self::Sequence { normalizers } => {
                normalizers.into_iter().try_for_each(|normalizer| normalizer.add_to(stages))
            }
            Self::Strip { strip_left, strip_right } => {
                stages.push(Stage::Strip { left: strip_left, right: strip_right })
            }
            Self::StripAccents => stages.step(Step::DropMarks),
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Prepend {
    #[default]
    Always,
    First,
    Never,
}

#[derive(Deserialize)]
pub struct Metaspace {
    replacement: char,
    #[serde(default)]
    prepend_scheme: Prepend,
    add_prefix_space: Option<bool>,
    split: Option<bool>,
}

impl Metaspace {
    fn prepend(&self) -> Result<Prepend> {
        if self.add_prefix_space == Some(false) && self.prepend_scheme != Prepend::Never {
            return Err(invalid("Metaspace's add_prefix_space does not match its prepend_scheme"));
        }
        Ok(self.prepend_scheme)
    }

    /// Splitting comes as early as it can, so that the rest is left to words that are new.
    fn add_to(&self, stages: &mut Stages) -> Result<()> {
        let (prepend, text) = (self.prepend()?, self.replacement.to_string());
        let prefix = |only_first| Stage::Prefix {
            text: text.clone(),
            unless: vec![" ".into(), text.clone()],
            only_first,
        };
        if prepend == Prepend::First {
            stages.push(prefix(true))?;
        }
        if self.split != Some(false) {
            let spaces = literal(&format!(" {text}"));
            stages.split(Split::at_pattern(
                own_pattern(&format!("[{spaces}][^{spaces}]*|[^{spaces}]+")),
                Behavior::Isolated,
                false,
            ))?;
        }
        if prepend == Prepend::Always {
            stages.push(prefix(false))?;
        }
        stages.step(Step::Swap(' ', text))
    }
}

#[derive(Deserialize)]
#[serde(tag = "type")]
#[allow(clippy::enum_variant_names, reason = "the format's names")]
pub enum PreTokenizer {
    BertPreTokenizer,
    ByteLevel { add_prefix_space: bool, use_regex: Option<bool> },
    CharDelimiterSplit { delimiter: char },
    Digits { individual_digits: bool },
    FixedLength { length: Option<usize> },
    Metaspace(Metaspace),
    Punctuation { behavior: Option<Behavior> },
    Sequence { pretokenizers: Vec<PreTokenizer> },
    Split { pattern: Needle, behavior: Behavior, invert: bool },
    UnicodeScripts,
    Whitespace,
    WhitespaceSplit,
}

impl PreTokenizer {
    pub fn add_to(self, stages: &mut Stages) -> Result<()> {
        match self {
            Self::BertPreTokenizer => stages.split(Split::basic()),
            Self::ByteLevel { add_prefix_space, use_regex } => {
                if add_prefix_space {
                    stages.push(Stage::Prefix {
                        text: " ".into(),
                        unless: vec![" ".into()],
                        only_first: false,
                    })?;
                }
                if use_regex != Some(false) {
                    stages.split(Split::at_pattern(
                        own_pattern(GPT2_PATTERN),
                        Behavior::Isolated,
                        false,
                    ))?;
                }
                stages.step(Step::Bytes)
            }
            Self::CharDelimiterSplit { delimiter } => {
                stages.split(Split::at_chars(&CharSet::of([delimiter.into()]), Behavior::Removed))
            }
            Self::Digits { individual_digits: true } => {
                stages.split(Split::at_chars(&NUMERIC, Behavior::Isolated))
            }
            Self::Digits { .. } => stages.split(Split::at_chars(&NUMERIC, Behavior::Contiguous)),
            Self::FixedLength { length: Some(0) } => {
                Err(invalid("FixedLength needs a length above 0"))
            }
            Self::FixedLength { length } => stages.push(Stage::FixedLength(length.unwrap_or(5))),
            Self::Metaspace(metaspace) => metaspace.add_to(stages),
            Self::Punctuation { behavior } => {
                stages.split(Split::at_chars(&PUNCTUATION, behavior.unwrap_or(Behavior::Isolated)))
            }
            Self::Sequence { pretokenizers } => {
                pretokenizers.into_iter().try_for_each(|part| part.add_to(stages))
            }
            Self::Split { pattern, behavior, invert } => match pattern.pattern()? {
                Oniguruma::Scanned(pattern) => {
                    stages.split(Split::at_pattern(pattern, behavior, invert))
                }
                Oniguruma::Searched(pattern) => {
                    stages.push(Stage::Search(Search::new(pattern, behavior, invert)?.into()))
                }
            },
            Self::UnicodeScripts => stages.push(Stage::Scripts),
            Self::Whitespace => stages.split(Split::into_matches(own_pattern(r"\w+|[^\w\s]+"))),
            Self::WhitespaceSplit => stages.split(Split::at_chars(&WHITESPACE, Behavior::Removed)),
        }
    }
}

#[derive(Deserialize)]
pub enum SequenceName {
    A,
    B,
}

#[derive(Deserialize)]
pub enum Piece {
    Sequence { id: SequenceName, type_id: u32 },
    SpecialToken { id: String, type_id: u32 },
}

#[derive(Deserialize)]
pub struct SpecialTokens {
    ids: Vec<u32>,
    tokens: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum PostProcessor {
    BertProcessing {
        cls: (String, u32),
        sep: (String, u32),
    },
    ByteLevel {
        add_prefix_space: bool,
        trim_offsets: bool,
    },
    RobertaProcessing {
        cls: (String, u32),
        sep: (String, u32),
        trim_offsets: bool,
        add_prefix_space: bool,
    },
    Sequence {
        processors: Vec<PostProcessor>,
    },
    TemplateProcessing {
        single: Vec<Piece>,
        pair: Vec<Piece>,
        special_tokens: HashMap<String, SpecialTokens>,
    },
}

/// Reads a post-processor as `tokenizer.json` has it, or `null`.
pub fn post_processors(json: &[u8]) -> Result<Option<Vec<Processor>>> {
    super::json::parse::<Option<PostProcessor>>(json)?.map(PostProcessor::steps).transpose()
}

impl PostProcessor {
    pub fn steps(self) -> Result<Vec<Processor>> {
        let special = |(token, id): (String, u32)| Special { id, token: token.into() };
        let trimmed = |trims: bool, keeps_prefix, last| {
            trims.then_some(Processor::Trim { keeps_prefix }).into_iter().chain([last]).collect()
        };
        Ok(match self {
            Self::BertProcessing { cls, sep } => {
                vec![Processor::Bert { cls: special(cls), sep: special(sep) }]
            }
            Self::ByteLevel { add_prefix_space, trim_offsets } => {
                trimmed(trim_offsets, add_prefix_space, Processor::Number)
            }
            Self::RobertaProcessing { cls, sep, trim_offsets, add_prefix_space } => trimmed(
                trim_offsets,
                add_prefix_space,
                Processor::Roberta { cls: special(cls), sep: special(sep) },
            ),
            Self::Sequence { processors } => {
                processors.into_iter().map(Self::steps).collect::<Result<Vec<_>>>()?.concat()
            }
            Self::TemplateProcessing { single, pair, special_tokens } => {
                let piece = |piece| match piece {
                    Piece::Sequence { id, type_id } => {
                        Ok(TemplatePiece::Sequence { index: id as usize, type_id })
                    }
                    Piece::SpecialToken { id, type_id } => {
                        let found = special_tokens
                            .get(&id)
                            .filter(|found| found.ids.len() == found.tokens.len());
                        let SpecialTokens { ids, tokens } = found.ok_or_else(|| {
                            invalid(format!("the template lacks the ids of {id:?}"))
                        })?;
                        Ok(TemplatePiece::Specials {
                            tokens: tokens
                                .iter()
                                .cloned()
                                .zip(ids.iter().copied())
                                .map(special)
                                .collect(),
                            type_id,
                        })
                    }
                };
                let template =
                    |pieces: Vec<Piece>| pieces.into_iter().map(piece).collect::<Result<_>>();
                vec![Processor::Template { single: template(single)?, pair: template(pair)? }]
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "type")]
#[allow(clippy::upper_case_acronyms, clippy::enum_variant_names, reason = "the format's names")]
pub enum Decoder {
    BPEDecoder { suffix: String },
    ByteFallback,
    ByteLevel,
    CTC { pad_token: String, word_delimiter_token: String, cleanup: bool },
    Fuse,
    Metaspace(Metaspace),
    Replace { pattern: Needle, content: String },
    Sequence { decoders: Vec<Decoder> },
    Strip { content: char, start: usize, stop: usize },
    WordPiece { prefix: String, cleanup: bool },
}

impl Decoder {
    pub fn add_to(self, steps: &mut Vec<DecodeStep>) -> Result<()> {
        match self {
            Self::BPEDecoder { suffix } => steps.push(DecodeStep::Swap {
                text: suffix,
                first: None,
                last: Some(String::new()),
                other: " ".into(),
            }),
            Self::ByteFallback => steps.push(DecodeStep::ByteFallback),
            Self::ByteLevel => steps.extend([DecodeStep::Bytes, DecodeStep::FuseBytes]),
            Self::CTC { pad_token, word_delimiter_token, cleanup } => {
                steps.extend([DecodeStep::DropRepeats, DecodeStep::swap(pad_token, "")]);
                steps.extend(
                    cleanup
                        .then(|| [DecodeStep::Tidy, DecodeStep::swap(word_delimiter_token, " ")])
                        .into_iter()
                        .flatten(),
                );
                steps.push(DecodeStep::DropEmpty);
            }
            Self::Fuse => steps.push(DecodeStep::Fuse),
            Self::Metaspace(metaspace) => {
                let first = (metaspace.prepend()? != Prepend::Never).then(String::new);
                steps.push(DecodeStep::Swap {
                    text: metaspace.replacement.into(),
                    first,
                    last: None,
                    other: " ".into(),
                })
            }
            Self::Replace { pattern: Needle::String(text), content } if !text.is_empty() => {
                steps.push(DecodeStep::swap(text, content))
            }
            Self::Replace { pattern, content } => {
                steps.push(DecodeStep::Replace(pattern.finder()?, content))
            }
            Self::Sequence { decoders } => {
                decoders.into_iter().try_for_each(|decoder| decoder.add_to(steps))?
            }
            Self::Strip { content, start, stop } => {
                steps.push(DecodeStep::Strip(content, start, stop))
            }
            Self::WordPiece { prefix, cleanup } => {
                steps.push(DecodeStep::Space(Some(prefix)));
                steps.extend(cleanup.then_some(DecodeStep::Tidy));
            }
        }
        Ok(())
    }
}
