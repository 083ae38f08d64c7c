//! Reading and replacing the components of a tokenizer.

use super::{Origin, Tokenizer};
use crate::formats::{self, Format, Parts};
use crate::invalid;
use crate::pipeline::Pipeline;
use lexloom_core::Result;
use lexloom_core::cancel;
use std::borrow::Cow;
use std::sync::Arc;

/// A part of a `tokenizer.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// `normalizer`.
    Normalizer,
    /// `pre_tokenizer`.
    PreTokenizer,
    /// `model`.
    Model,
    /// `post_processor`.
    PostProcessor,
    /// `decoder`.
    Decoder,
}

impl Component {
    /// All of them, in the order in which they run.
    pub const ALL: [Self; 5] =
        [Self::Normalizer, Self::PreTokenizer, Self::Model, Self::PostProcessor, Self::Decoder];

    /// Its key in `tokenizer.json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normalizer => "normalizer",
            Self::PreTokenizer => "pre_tokenizer",
            Self::Model => "model",
            Self::PostProcessor => "post_processor",
            Self::Decoder => "decoder",
        }
    }
}

/// A tokenizer's components, built again with one of them changed. Building takes as long as
/// loading, and [`Tokenizer::replace`] little time, so only that needs the tokenizer to itself.
pub struct Replacement {
    base: Arc<Origin>,
    origin: Origin,
    pipeline: Pipeline,
}

impl Tokenizer {
    /// The file that the tokenizer was made from, as a `tokenizer.json` that has `component`.
    fn json_with(&self, component: Component) -> Result<Cow<'_, [u8]>> {
        let Origin { source, format, .. } = &*self.0.origin;
        formats::as_json(source, format)?.ok_or_else(|| {
            let name = component.name();
            invalid(format!("a SentencePiece or tiktoken model has no {name} of its own"))
                .with_help("load the model's tokenizer.json")
        })
    }

    /// A component, as `tokenizer.json` has it, or `null`.
    pub fn component(&self, component: Component) -> Result<String> {
        if component == Component::PostProcessor {
            if let Some(json) = &self.0.post_processor {
                return Ok(String::from_utf8_lossy(json).into());
            }
            if matches!(self.0.origin.format, Format::SentencePiece | Format::Tiktoken { .. }) {
                return Ok("null".into());
            }
        }
        formats::json_part(&self.json_with(component)?, component.name())
    }

    /// Builds the components again with `json` for one of them. For the post-processor, there is
    /// [`Self::set_post_processor`].
    pub fn replacement(&self, component: Component, json: &[u8]) -> Result<Replacement> {
        if component == Component::PostProcessor {
            return Err(invalid("a post-processor needs no replacement: set it"));
        }
        let source = formats::json_with_part(&self.json_with(component)?, component.name(), json)?;
        // A new model was written by a tokenizer in memory.
        let is_exact = component == Component::Model || self.0.origin.format == Format::ExactJson;
        let format = if is_exact { Format::ExactJson } else { Format::Json };
        self.rebuilt(source.into_bytes(), format, self.0.origin.hidden.clone())
    }

    fn rebuilt(&self, source: Vec<u8>, format: Format, hidden: Vec<String>) -> Result<Replacement> {
        let options = self.0.origin.options.clone();
        let Parts { pipeline, decoder, .. } = formats::read(&source, &format, &options, &hidden)?;
        let origin = Origin { source, format, options, hidden, decoder };
        Ok(Replacement { base: Arc::clone(&self.0.origin), origin, pipeline })
    }

    /// Takes the new components, and keeps the added tokens as they are. Does nothing, and gives
    /// `false`, if others were taken since `replacement` was built.
    #[must_use]
    pub fn replace(&mut self, replacement: Replacement) -> bool {
        if !Arc::ptr_eq(&self.0.origin, &replacement.base) {
            return false;
        }
        let state = self.state();
        state.origin = Arc::new(replacement.origin);
        state.pipeline = Arc::new(replacement.pipeline);
        state.decoded = Arc::default();
        if state.number.is_some() {
            self.state().spaces_numbers = self.joins_numbers().unwrap_or(false);
        }
        true
    }

    /// Works out the normal form of each added token again, as a new normalizer calls for.
    pub fn renormalize_added_tokens(&mut self) -> Result<()> {
        let mut states = self.added_states();
        for state in &mut states {
            state.normal_form = if state.token.normalized {
                self.0.pipeline.normalize(&state.token.content)?
            } else {
                state.token.content.clone()
            };
        }
        self.set_added_states(states)
    }

    /// Makes sure that no text becomes a special token by spelling it. Beyond what
    /// [`Self::set_encodes_special_tokens`] does, this takes them out of a model that could
    /// find them itself, as T5's finds `</s>`.
    pub fn forbid_special_tokens(&mut self) -> Result<()> {
        self.set_encodes_special_tokens(true);
        let Origin { source, format, .. } = &*self.0.origin;
        if matches!(format, Format::SentencePiece | Format::Tiktoken { .. }) {
            return Ok(());
        }
        let mut hidden = Vec::new();
        for (id, token) in self.added_tokens().filter(|(_, token)| token.special) {
            // The model cannot do without a single character.
            if token.content.chars().count() > 1 && self.model_finds(id, &token.content) {
                hidden.push(token.content.clone());
            }
        }
        if !hidden.is_empty() {
            let replacement = self.rebuilt(source.clone(), format.clone(), hidden)?;
            assert!(self.replace(replacement), "nothing else has changed the tokenizer");
        }
        Ok(())
    }

    /// Whether `token` becomes `id` when it is encoded as text, alone or beside other text.
    fn model_finds(&self, id: u32, token: &str) -> bool {
        if self.0.pipeline.vocabulary.id(token) != Some(id) {
            return false;
        }
        let text = format!("{token}\n{token} {token} x{token}x");
        let texts = [token.into(), text.as_str().into()];
        let tokens = cancel::ignore(|| self.0.pipeline.encode(self.request(false), &texts));
        tokens.map_or(true, |tokens| tokens.ids.contains(&id))
    }
}
