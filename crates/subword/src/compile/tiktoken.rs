//! Compiles a tiktoken model, with its own split and decoder.

use super::Compiled;
use crate::decode::{DecodeStep, Detokenizer};
use crate::invalid;
use crate::models::{Bpe, BpeOptions, Model};
use crate::pipeline::{Pipeline, WordLayout};
use crate::spec::Tiktoken;
use crate::stages::{CharStep, Split, StagesBuilder, char_of_byte};
use crate::vocabulary::Vocabulary;
use lexloom_core::{Place, Result, memory};
use lexloom_scan::Pattern;

pub fn compile(spec: &Tiktoken) -> Result<Compiled> {
    let vocabulary = Vocabulary::new(&spec.ranks.tokens, Some(&spec.ranks.ids))?;
    for byte in 0..=u8::MAX {
        if vocabulary.id(char_of_byte(byte).to_string()).is_none() {
            return Err(invalid(format!("the byte 0x{byte:02X} has no rank")));
        }
    }
    let mut ranked = memory::to_vec(&spec.ranks.ids);
    ranked.sort_unstable();
    if let Some(pair) = ranked.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(invalid(format!("two tokens have the rank {}", pair[0])));
    }
    let options = BpeOptions { ignore_merges: true, ..BpeOptions::default() };
    let model = Model::Bpe(Bpe::with_ranks(&vocabulary, ranked, None, options, None).into());

    let source = spec.pattern.as_str();
    let pattern = Pattern::parse(source, Default::default(), &Default::default(), 0);
    let pattern = pattern.map_err(|error| {
        invalid(error.message).at(source.into(), Place::START, error.span).in_file("pattern")
    })?;
    let mut stages = StagesBuilder::default();
    stages.split(Split::into_matches(pattern))?;
    stages.step(CharStep::Bytes)?;
    let stages = stages.finish()?;
    Ok(Compiled {
        pipeline: Pipeline::new(vocabulary, Vec::new(), stages, model, WordLayout::default()),
        detokenizer: Detokenizer::Tiktoken([DecodeStep::Bytes, DecodeStep::FuseBytes]),
    })
}
