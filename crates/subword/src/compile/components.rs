//! Compiles normalizers, pre-tokenizers, post-processors and decoders into their smaller steps.

use crate::decode::DecodeStep;
use crate::finish::{Processor, Special, TemplateItem};
use crate::invalid;
use crate::spec::{
    Decoder, Metaspace, Normalizer, Pattern, PostProcessor, PreTokenizer, PrependScheme,
    SpecialTokens, SplitBehavior, TemplatePiece,
};
use crate::stages::{
    CharStep, Charsmap, GPT2_PATTERN, MatchFinder, NUMERIC, PUNCTUATION, SearchSplitter, Split,
    Stage, StagesBuilder, WHITESPACE, builtin_pattern, escape,
};
use lexloom_core::{Place, Result};
use lexloom_scan::{CharSet, Oniguruma};
use std::collections::BTreeMap;

fn parse_pattern(pattern: &Pattern) -> Result<Oniguruma> {
    let (source, parsed) = match pattern {
        Pattern::String(text) => (text, Oniguruma::parse(&escape(text))),
        Pattern::Regex(source) => (source, Oniguruma::parse(source)),
        Pattern::FancyRegex(source) => (source, Oniguruma::parse_native(source)),
    };
    parsed.map_err(|error| {
        let span = error.span.start.min(source.len())..error.span.end.min(source.len());
        invalid(format!("cannot use this pattern: {}", error.message))
            .at(source.as_str().into(), Place::START, span)
            .in_file("pattern")
    })
}

pub fn normalizer_stages(normalizer: Option<&Normalizer>) -> Result<StagesBuilder> {
    let mut stages = StagesBuilder::default();
    if let Some(normalizer) = normalizer {
        add_normalizer(normalizer, &mut stages)?;
    }
    Ok(stages)
}

fn add_normalizer(normalizer: &Normalizer, stages: &mut StagesBuilder) -> Result<()> {
    const NFD: CharStep = CharStep::Unicode { compatible: false, composed: false };
    match normalizer {
        &Normalizer::Bert { clean_text, handle_chinese_chars, strip_accents, lowercase } => {
            if clean_text {
                stages.step(CharStep::Clean)?;
            }
            if handle_chinese_chars {
                stages.step(CharStep::SpaceChinese)?;
            }
            if strip_accents.unwrap_or(lowercase) {
                stages.step(NFD)?;
                stages.step(CharStep::DropNonspacing)?;
            }
            if lowercase {
                stages.step(CharStep::Lowercase)?;
            }
            Ok(())
        }
        Normalizer::ByteLevel => stages.step(CharStep::Bytes),
        Normalizer::Lowercase => stages.step(CharStep::Lowercase),
        Normalizer::NFC => stages.step(CharStep::Unicode { compatible: false, composed: true }),
        Normalizer::NFD => stages.step(NFD),
        Normalizer::NFKC => stages.step(CharStep::Unicode { compatible: true, composed: true }),
        Normalizer::NFKD => stages.step(CharStep::Unicode { compatible: true, composed: false }),
        Normalizer::Nmt => stages.step(CharStep::Nmt),
        Normalizer::Precompiled { precompiled_charsmap } => {
            stages.step(CharStep::Precompiled(Charsmap::new(precompiled_charsmap)?))
        }
        Normalizer::Prepend { prepend } => {
            stages.push(Stage::Prefix { text: prepend.clone(), unless: vec![], only_first: false })
        }
        Normalizer::Replace { pattern, content } => {
            // Replacing a single character needs no search, and can share a pass with other steps.
            if let Pattern::String(text) = pattern
                && let Ok(c) = text.parse::<char>()
            {
                return stages.step(CharStep::Replace(c, content.clone()));
            }
            stages.push(Stage::Replace(MatchFinder::new(parse_pattern(pattern)?)?, content.clone()))
        }
        Normalizer::Sequence { normalizers } => {
            for member in normalizers {
                add_normalizer(member, stages)?;
            }
            Ok(())
        }
        &Normalizer::Strip { strip_left, strip_right } => {
            stages.push(Stage::Strip { left: strip_left, right: strip_right })
        }
        Normalizer::StripAccents => stages.step(CharStep::DropMarks),
    }
}

pub fn pre_tokenizer_stages(pre_tokenizer: Option<&PreTokenizer>) -> Result<StagesBuilder> {
    let mut stages = StagesBuilder::default();
    if let Some(pre_tokenizer) = pre_tokenizer {
        add_pre_tokenizer(pre_tokenizer, &mut stages)?;
    }
    Ok(stages)
}

fn add_pre_tokenizer(pre_tokenizer: &PreTokenizer, stages: &mut StagesBuilder) -> Result<()> {
    use SplitBehavior::{Contiguous, Isolated, Removed};
    match *pre_tokenizer {
        PreTokenizer::Bert => stages.split(Split::bert()),
        PreTokenizer::ByteLevel(settings) => {
            if settings.add_prefix_space {
                let unless = vec![" ".into()];
                stages.push(Stage::Prefix { text: " ".into(), unless, only_first: false })?;
            }
            if settings.use_regex {
                stages.split(Split::at_pattern(builtin_pattern(GPT2_PATTERN), Isolated, false))?;
            }
            stages.step(CharStep::Bytes)
        }
        PreTokenizer::CharDelimiterSplit { delimiter } => {
            stages.split(Split::at_chars(&CharSet::of([delimiter.into()]), Removed))
        }
        PreTokenizer::Digits { individual_digits } => {
            let behavior = if individual_digits { Isolated } else { Contiguous };
            stages.split(Split::at_chars(&NUMERIC, behavior))
        }
        PreTokenizer::FixedLength { length: 0 } => {
            Err(invalid("FixedLength needs a length above 0"))
        }
        PreTokenizer::FixedLength { length } => stages.push(Stage::FixedLength(length)),
        PreTokenizer::Metaspace(settings) => add_metaspace(settings, stages),
        PreTokenizer::Punctuation { behavior } => {
            stages.split(Split::at_chars(&PUNCTUATION, behavior))
        }
        PreTokenizer::Sequence { ref pretokenizers } => {
            for member in pretokenizers {
                add_pre_tokenizer(member, stages)?;
            }
            Ok(())
        }
        PreTokenizer::Split { ref pattern, behavior, invert } => match parse_pattern(pattern)? {
            Oniguruma::Scanned(pattern) => {
                stages.split(Split::at_pattern(pattern, behavior, invert))
            }
            Oniguruma::Searched(pattern) => {
                stages.push(Stage::Search(SearchSplitter::new(pattern, behavior, invert)?.into()))
            }
        },
        PreTokenizer::UnicodeScripts => stages.push(Stage::Scripts),
        PreTokenizer::Whitespace => {
            stages.split(Split::into_matches(builtin_pattern(r"\w+|[^\w\s]+")))
        }
        PreTokenizer::WhitespaceSplit => stages.split(Split::at_chars(&WHITESPACE, Removed)),
    }
}

/// `tokenizers` replaces, prepends and then splits. Here the split comes as early as it can,
/// because the stages after the last split run only for words that the cache does not have.
fn add_metaspace(settings: Metaspace, stages: &mut StagesBuilder) -> Result<()> {
    let marker = settings.replacement.to_string();
    let prefix = |only_first| Stage::Prefix {
        text: marker.clone(),
        unless: vec![" ".into(), marker.clone()],
        only_first,
    };
    if settings.prepend_scheme == PrependScheme::First {
        stages.push(prefix(true))?;
    }
    if settings.split {
        let spaces = escape(&format!(" {marker}"));
        let word = builtin_pattern(&format!("[{spaces}][^{spaces}]*|[^{spaces}]+"));
        stages.split(Split::at_pattern(word, SplitBehavior::Isolated, false))?;
    }
    if settings.prepend_scheme == PrependScheme::Always {
        stages.push(prefix(false))?;
    }
    stages.step(CharStep::Replace(' ', marker))
}

/// No post-processor gives `None`, which numbers the sequences differently from an empty list.
pub fn post_processor_steps(processor: Option<&PostProcessor>) -> Result<Option<Vec<Processor>>> {
    let Some(processor) = processor else { return Ok(None) };
    let mut steps = Vec::new();
    add_post_processor(processor, &mut steps)?;
    Ok(Some(steps))
}

fn add_post_processor(processor: &PostProcessor, steps: &mut Vec<Processor>) -> Result<()> {
    let special = |(token, id): &(String, u32)| Special { id: *id, token: token.as_str().into() };
    match processor {
        PostProcessor::Bert { cls, sep } => {
            steps.push(Processor::Bert { cls: special(cls), sep: special(sep) });
        }
        PostProcessor::ByteLevel(settings) => {
            if settings.trim_offsets {
                steps.push(Processor::Trim { keeps_prefix: settings.add_prefix_space });
            }
            steps.push(Processor::NumberSequences);
        }
        PostProcessor::Roberta { cls, sep, trim_offsets, add_prefix_space } => {
            if *trim_offsets {
                steps.push(Processor::Trim { keeps_prefix: *add_prefix_space });
            }
            steps.push(Processor::Roberta { cls: special(cls), sep: special(sep) });
        }
        PostProcessor::Sequence { processors } => {
            for member in processors {
                add_post_processor(member, steps)?;
            }
        }
        PostProcessor::Template { single, pair, special_tokens } => {
            steps.push(Processor::Template {
                single: resolve_template(single, special_tokens)?,
                pair: resolve_template(pair, special_tokens)?,
            });
        }
    }
    Ok(())
}

/// Replaces each name in a template with the tokens that it stands for.
fn resolve_template(
    template: &[TemplatePiece],
    special_tokens: &BTreeMap<String, SpecialTokens>,
) -> Result<Vec<TemplateItem>> {
    let mut items = Vec::new();
    for piece in template {
        items.push(match *piece {
            TemplatePiece::Sequence { id, type_id } => {
                TemplateItem::Sequence { index: id as usize, type_id }
            }
            TemplatePiece::SpecialToken { id: ref name, type_id } => {
                let found = special_tokens.get(name);
                let Some(found) = found.filter(|found| found.ids.len() == found.tokens.len())
                else {
                    return Err(invalid(format!("the template lacks the ids of {name:?}")));
                };
                let pairs = found.ids.iter().zip(&found.tokens);
                let tokens = pairs.map(|(&id, token)| Special { id, token: token.as_str().into() });
                TemplateItem::Specials { tokens: tokens.collect(), type_id }
            }
        });
    }
    Ok(items)
}

pub fn decoder_steps(decoder: Option<&Decoder>) -> Result<Vec<DecodeStep>> {
    let mut steps = Vec::new();
    match decoder {
        Some(decoder) => add_decoder(decoder, &mut steps)?,
        None => steps.push(DecodeStep::AddSpace { unless_prefix: None }),
    }
    Ok(steps)
}

fn add_decoder(decoder: &Decoder, steps: &mut Vec<DecodeStep>) -> Result<()> {
    match decoder {
        Decoder::Bpe { suffix } => steps.push(DecodeStep::ReplaceText {
            old: suffix.clone(),
            new: " ".into(),
            in_first: None,
            in_last: Some(String::new()),
        }),
        Decoder::ByteFallback => steps.push(DecodeStep::ByteFallback),
        Decoder::ByteLevel(_) => steps.extend([DecodeStep::Bytes, DecodeStep::FuseBytes]),
        Decoder::Ctc { pad_token, word_delimiter_token, cleanup } => {
            steps.push(DecodeStep::DropRepeats);
            steps.push(DecodeStep::replace_text(pad_token, ""));
            if *cleanup {
                steps.push(DecodeStep::Cleanup);
                steps.push(DecodeStep::replace_text(word_delimiter_token, " "));
            }
            steps.push(DecodeStep::DropEmpty);
        }
        Decoder::Fuse => steps.push(DecodeStep::Fuse),
        Decoder::Metaspace(settings) => steps.push(DecodeStep::ReplaceText {
            old: settings.replacement.into(),
            new: " ".into(),
            in_first: (settings.prepend_scheme != PrependScheme::Never).then(String::new),
            in_last: None,
        }),
        Decoder::Replace { pattern: Pattern::String(text), content } if !text.is_empty() => {
            steps.push(DecodeStep::replace_text(text, content));
        }
        Decoder::Replace { pattern, content } => {
            let finder = MatchFinder::new(parse_pattern(pattern)?)?;
            steps.push(DecodeStep::ReplaceMatches(finder, content.clone()));
        }
        Decoder::Sequence { decoders } => {
            for member in decoders {
                add_decoder(member, steps)?;
            }
        }
        &Decoder::Strip { content, start, stop } => {
            steps.push(DecodeStep::Strip { content, start, stop });
        }
        Decoder::WordPiece { prefix, cleanup } => {
            steps.push(DecodeStep::AddSpace { unless_prefix: Some(prefix.clone()) });
            if *cleanup {
                steps.push(DecodeStep::Cleanup);
            }
        }
    }
    Ok(())
}
