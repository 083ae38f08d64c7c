//! Compiles a [`TokenizerSpec`] into the pipeline that encodes and the steps that decode.

mod components;
mod models;
mod sentencepiece;
mod tiktoken;

pub use components::{normalizer_stages, post_processor_steps, pre_tokenizer_stages};

use crate::decode::Detokenizer;
use crate::invalid;
use crate::models::Model;
use crate::pipeline::{Pipeline, WordLayout};
use crate::spec::{self, TokenizerSpec};
use crate::stages::{Split, StagesBuilder, builtin_pattern, escape};
use crate::vocabulary::Vocabulary;
use lexloom_core::Result;

/// The parts of a tokenizer that take long to build.
pub struct Compiled {
    pub pipeline: Pipeline,
    pub detokenizer: Detokenizer,
}

/// Compiles the model, the normalizer, the pre-tokenizer and the decoder of `spec`.
///
/// The model is built without the tokens in `hidden`, so that no text can become one of them.
pub fn compile(spec: &TokenizerSpec, hidden: &[String]) -> Result<Compiled> {
    let has_components =
        spec.normalizer.is_some() || spec.pre_tokenizer.is_some() || spec.decoder.is_some();
    match &spec.model {
        model if model.is_self_contained() && has_components => Err(invalid(
            "a SentencePiece or tiktoken model takes no normalizer, pre-tokenizer or decoder",
        )),
        spec::Model::SentencePiece(model) => sentencepiece::compile(model),
        spec::Model::Tiktoken(model) => tiktoken::compile(model),
        _ => compile_components(spec, hidden),
    }
}

fn compile_components(spec: &TokenizerSpec, hidden: &[String]) -> Result<Compiled> {
    let normalizer = normalizer_stages(spec.normalizer.as_ref())?;
    let mut pre_tokenizer = pre_tokenizer_stages(spec.pre_tokenizer.as_ref())?;
    let detokenizer = Detokenizer::Steps(components::decoder_steps(spec.decoder.as_ref())?);
    let (vocabulary, model) = models::compile(&spec.model, hidden)?;
    let mut layout = WordLayout::default();
    if !pre_tokenizer.has_split() {
        for space in ['▁', 'Ġ', ' '] {
            if split_at_spaces(&mut pre_tokenizer, &model, &vocabulary, space, false)? {
                layout.has_split_words = true;
                break;
            }
        }
    }
    let pipeline =
        Pipeline::new(vocabulary, normalizer.finish()?, pre_tokenizer.finish()?, model, layout);
    Ok(Compiled { pipeline, detokenizer })
}

/// Adds a split at `space` if that cannot change the tokens, and says whether it did.
///
/// Some BPE models, such as Llama 2's, take a whole text as one word. Whole texts seldom repeat, so
/// the cache helps only if they are split. With `is_suffix`, a space stays with the word before it.
fn split_at_spaces(
    stages: &mut StagesBuilder,
    model: &Model,
    vocabulary: &Vocabulary,
    space: char,
    is_suffix: bool,
) -> Result<bool> {
    let Model::Bpe(model) = model else { return Ok(false) };
    if !model.can_split_at(vocabulary, space, is_suffix) {
        return Ok(false);
    }
    let space = escape(&space.to_string());
    let word =
        if is_suffix { format!("[^{space}]+{space}*") } else { format!("{space}*[^{space}]+") };
    stages.split_unfused(Split::into_matches(builtin_pattern(&format!("{word}|{space}+"))))?;
    Ok(true)
}
