//! Reads and replaces one component of a tokenizer as JSON, which is how the Python binding
//! exchanges components with the objects of `tokenizers`.

use super::{Engine, Tokenizer};
use crate::formats::json::{self, Scores, parse};
use crate::formats::write::{ModelFields, to_string};
use crate::formats::{set_unknown_characters, with_headroom};
use crate::invalid;
use crate::spec::PostProcessor;
use lexloom_core::Result;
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
    /// All components, in the order in which they run.
    pub const ALL: [Self; 5] =
        [Self::Normalizer, Self::PreTokenizer, Self::Model, Self::PostProcessor, Self::Decoder];

    /// The component's key in `tokenizer.json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normalizer => "normalizer",
            Self::PreTokenizer => "pre_tokenizer",
            Self::Model => "model",
            Self::PostProcessor => "post_processor",
            Self::Decoder => "decoder",
        }
    }

    /// This component of `tokenizer` as `tokenizer.json` has it, or `null`.
    pub fn to_json(self, tokenizer: &Tokenizer) -> Result<String> {
        self.check_exists_in(tokenizer)?;
        let spec = &tokenizer.0.engine.spec;
        match self {
            Self::Normalizer => to_string(&spec.normalizer),
            Self::PreTokenizer => to_string(&spec.pre_tokenizer),
            Self::Model => with_headroom(spec.size(), || {
                to_string(&ModelFields::of(&spec.model, Scores::AsTokenizers)?)
            }),
            Self::PostProcessor => to_string(&tokenizer.0.post_processor.as_deref()),
            Self::Decoder => to_string(&spec.decoder),
        }
    }

    fn check_exists_in(self, tokenizer: &Tokenizer) -> Result<()> {
        if self != Self::PostProcessor && tokenizer.model().is_self_contained() {
            let name = self.name();
            let message = format!("a SentencePiece or tiktoken model has no {name} of its own");
            return Err(invalid(message).with_help("load the model's tokenizer.json"));
        }
        Ok(())
    }
}

/// A change to one component, ready to be applied.
///
/// Preparing it can take as long as loading, but needs only a clone of the tokenizer. Applying it
/// is quick, so a binding can do that under a lock.
pub struct Replacement(Change);

enum Change {
    PostProcessor(Option<PostProcessor>),
    /// `new` was compiled from the spec of `base`.
    Engine {
        base: Arc<Engine>,
        new: Box<Engine>,
    },
}

impl Replacement {
    /// Prepares to give `tokenizer` the `component` that `json` describes.
    pub fn prepare(tokenizer: &Tokenizer, component: Component, json: &[u8]) -> Result<Self> {
        component.check_exists_in(tokenizer)?;
        if component == Component::PostProcessor {
            return Ok(Self(Change::PostProcessor(parse(json)?)));
        }
        let base = Arc::clone(&tokenizer.0.engine);
        let new = with_headroom(base.spec.size() + json.len(), || {
            let mut spec = base.spec.clone();
            match component {
                Component::Normalizer => spec.normalizer = parse(json)?,
                Component::PreTokenizer => spec.pre_tokenizer = parse(json)?,
                Component::Decoder => spec.decoder = parse(json)?,
                Component::Model => {
                    // The text was just written by a model in memory.
                    spec.model = parse::<json::ModelFields>(json)?.into_model(Scores::Exact)?;
                    let unknown_characters = base.spec.model.has_unknown_characters();
                    set_unknown_characters(&mut spec.model, unknown_characters)?;
                }
                Component::PostProcessor => unreachable!("it was handled above"),
            }
            Engine::new(spec, base.hidden.clone())
        })?;
        Ok(Self(Change::Engine { base, new: new.into() }))
    }

    /// Applies the change, and keeps the added tokens as they are. If another component was
    /// replaced since the change was prepared, this does nothing and gives `false`.
    pub fn apply(self, tokenizer: &mut Tokenizer) -> Result<bool> {
        match self.0 {
            Change::PostProcessor(post_processor) => {
                tokenizer.set_post_processor(post_processor)?
            }
            Change::Engine { base, new } if Arc::ptr_eq(&base, &tokenizer.0.engine) => {
                tokenizer.set_engine(*new);
            }
            Change::Engine { .. } => return Ok(false),
        }
        Ok(true)
    }
}
