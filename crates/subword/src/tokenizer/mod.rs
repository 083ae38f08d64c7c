//! The compiled tokenizer: making one, changing it, and looking up its tokens.

pub mod bindings;
pub mod components;
mod decode;
mod encode;
pub mod lazy;
mod stored;
pub mod stream;

pub use encode::Input;
pub use stream::DecodeStream;

use crate::added::AddedTokens;
use crate::compile::{Compiled, compile, post_processor_steps};
use crate::decode::{DecodeTable, Detokenizer};
use crate::finish::Finish;
use crate::formats::{Format, LoadOptions, with_headroom};
use crate::lookup::TokenLookup;
use crate::pipeline::{Pipeline, Request};
use crate::spec::{
    AddedEntry, AddedToken, Model, Padding, PostProcessor, TokenizerSpec, Truncation,
};
use crate::vocabulary::{MAX_ID, as_text};
use crate::{invalid, stages};
use lexloom_core::memory::catch_out_of_memory;
use lexloom_core::{Error, Result, cancel};
use std::fmt;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

/// Turns text into the ids of a model's vocabulary, and back.
///
/// Any number of threads may use one tokenizer. Clones are cheap and share a cache, but a change to
/// one clone does not affect the others.
///
/// ```
/// use lexloom_subword::{AddedToken, Format, Tokenizer};
///
/// let vocab = b"[UNK]\nsnow\n##board".to_vec();
/// let mut tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// tokenizer.add_tokens([AddedToken::new("ski")])?;
/// assert_eq!(tokenizer.encode_ids("snowboard or ski", true)?, [1, 2, 0, 3]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone)]
pub struct Tokenizer(Arc<State>);

/// The parts of a tokenizer that take long to build. They are never changed, only replaced.
struct Engine {
    /// The model, the normalizer, the pre-tokenizer and the decoder that these parts were compiled
    /// from. The spec's other fields are empty, because [`State`] has their current values.
    spec: TokenizerSpec,
    /// The special tokens that were left out of the compiled model.
    hidden: Vec<String>,
    pipeline: Pipeline,
    detokenizer: Detokenizer,
    /// Whether details were asked of a [`lazy::LazyEncoding`] since the last one was made.
    expects_details: AtomicBool,
}

/// All of a tokenizer. A change copies this if it is shared, so its large fields are behind
/// pointers.
#[derive(Clone)]
struct State {
    engine: Arc<Engine>,
    added: Arc<AddedTokens>,
    /// It is built on first use, and dropped when a token or the decoder changes.
    decode_table: Arc<OnceLock<Result<DecodeTable>>>,
    /// What `finish` was compiled from.
    post_processor: Option<Arc<PostProcessor>>,
    finish: Finish,
    /// The id of the token that stands for numbers.
    number_id: Option<u32>,
    /// Whether encoding loses the space before a number, so that decoding must put one in.
    space_before_numbers: bool,
    /// Whether text that spells a special token is encoded like any other text.
    specials_as_text: bool,
}

impl Engine {
    fn new(spec: TokenizerSpec, hidden: Vec<String>) -> Result<Self> {
        let Compiled { pipeline, detokenizer } = compile(&spec, &hidden)?;
        Ok(Self { spec, hidden, pipeline, detokenizer, expects_details: AtomicBool::new(false) })
    }

    /// Runs to its end even if the call is cancelled, because a binding may hold a lock around it.
    fn normalize(&self, text: &str) -> Result<String> {
        cancel::ignore(|| stages::normalize(&self.pipeline.normalizer, text))
    }
}

impl State {
    #[inline]
    fn lookup(&self) -> TokenLookup<'_> {
        TokenLookup {
            vocabulary: &self.engine.pipeline.vocabulary,
            added: &self.added,
            number_id: self.number_id,
        }
    }

    #[inline]
    fn request(&self, with_details: bool) -> Request<'_> {
        Request {
            added: &self.added,
            specials_as_text: self.specials_as_text,
            number_id: self.number_id,
            with_details,
        }
    }
}

impl Tokenizer {
    /// Reads a `tokenizer.json`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path, Format::Json, LoadOptions::default())
    }

    /// Reads a file of any format.
    pub fn open(path: impl AsRef<Path>, format: Format, options: LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        let spec = TokenizerSpec::open(path, &format)?;
        Self::with_options(spec, options).map_err(|error| error.in_file(path.display()))
    }

    /// Reads the contents of a file of any format.
    pub fn new(source: Vec<u8>, format: Format, options: LoadOptions) -> Result<Self> {
        let spec = TokenizerSpec::read(&source, &format)?;
        drop(source);
        Self::with_options(spec, options)
    }

    /// Compiles a description. It fails if the description is inconsistent or passes a limit.
    ///
    /// As in `tokenizers`, a stride that is too long is reported only when a text is truncated.
    pub fn from_spec(spec: TokenizerSpec) -> Result<Self> {
        with_headroom(spec.size(), || Self::compile(spec))
    }

    /// Compiles a description that was just read. The reader has checked that enough memory is
    /// free.
    fn with_options(mut spec: TokenizerSpec, options: LoadOptions) -> Result<Self> {
        options.apply_to(&mut spec)?;
        catch_out_of_memory(|| Self::compile(spec))?
    }

    fn compile(mut spec: TokenizerSpec) -> Result<Self> {
        if let Some(padding) = &spec.padding {
            padding.check()?;
        }
        let post_processor = spec.post_processor.take();
        let steps = post_processor_steps(post_processor.as_ref())?;
        let finish = Finish::new(steps, spec.truncation.take(), spec.padding.take());
        let added_tokens = std::mem::take(&mut spec.added_tokens);
        let numbers = spec.numbers.take();
        let specials_as_text = std::mem::take(&mut spec.encode_special_tokens);
        let mut tokenizer = Self(Arc::new(State {
            engine: Arc::new(Engine::new(spec, Vec::new())?),
            added: Arc::default(),
            decode_table: Arc::default(),
            post_processor: post_processor.map(Arc::new),
            finish,
            number_id: None,
            space_before_numbers: false,
            specials_as_text,
        }));
        for AddedEntry { token, id } in added_tokens {
            tokenizer.add_token(token, id)?;
        }
        if let Some(content) = numbers {
            tokenizer.set_number_token(content)?;
        }
        Ok(tokenizer)
    }

    fn set_number_token(&mut self, content: String) -> Result<()> {
        if content.is_empty() {
            return Err(invalid("the token for numbers is empty"));
        }
        let id = self.0.added.id_for(&content, &self.0.engine.pipeline.vocabulary);
        if !self.0.added.by_id.contains_key(&id) {
            self.add_token(AddedToken { content, ..AddedToken::default() }, Some(id))?;
        }
        self.state_mut().number_id = Some(id);
        self.update_number_spacing();
        Ok(())
    }

    /// Tries whether two numbers with a space between them would be decoded as one.
    fn update_number_spacing(&mut self) {
        if self.0.number_id.is_none() {
            return;
        }
        self.state_mut().space_before_numbers = false;
        let round_trip = || {
            let ids = self.0.engine.pipeline.encode(self.0.request(false), &["1 1".into()])?.ids;
            let mut text = Vec::new();
            self.decode_into(&ids, Some(&vec![1.0; ids.len()]), true, &mut text)?;
            Ok::<_, Error>(text)
        };
        let loses_space = round_trip().is_ok_and(|text| text == b"11");
        self.state_mut().space_before_numbers = loses_space;
    }

    /// Describes the tokenizer as it now is. This copies the model.
    ///
    /// Compiling the description gives an equal tokenizer, with two exceptions. It does not record
    /// the earlier flags of a token that was added twice, nor which tokens
    /// [`Self::forbid_special_tokens`] took out of the model.
    pub fn to_spec(&self) -> TokenizerSpec {
        let state = &*self.0;
        let mut added_tokens = Vec::new();
        for (id, token) in self.added_tokens() {
            added_tokens.push(AddedEntry { token: token.clone(), id: Some(id) });
        }
        for (content, id) in &state.added.aliases {
            added_tokens.push(AddedEntry { token: AddedToken::special(content), id: Some(*id) });
        }
        let number_token = state.number_id.and_then(|id| state.added.by_id.get(&id));
        TokenizerSpec {
            post_processor: state.post_processor.as_deref().cloned(),
            added_tokens,
            truncation: state.finish.truncation,
            padding: state.finish.padding.clone(),
            encode_special_tokens: state.specials_as_text,
            numbers: number_token.map(|entry| entry.token.content.clone()),
            ..state.engine.spec.clone()
        }
    }

    /// Writes the tokenizer as a `tokenizer.json`. [`TokenizerSpec::to_json`] says when that fails.
    pub fn to_json(&self) -> Result<String> {
        self.spec_for_file()?.to_json()
    }

    fn spec_for_file(&self) -> Result<TokenizerSpec> {
        let mut spec = with_headroom(bindings::size_of_model(self), || Ok(self.to_spec()))?;
        // The file has one spelling for each id, so the aliases are left out.
        spec.added_tokens.truncate(self.0.added.by_id.len());
        Ok(spec)
    }

    /// The description of the model.
    pub fn model(&self) -> &Model {
        &self.0.engine.spec.model
    }

    fn state_mut(&mut self) -> &mut State {
        Arc::make_mut(&mut self.0)
    }

    /// Adds tokens, or changes the flags of those that were added before. It gives the number of
    /// tokens that were new or changed.
    pub fn add_tokens(&mut self, tokens: impl IntoIterator<Item = AddedToken>) -> Result<usize> {
        let mut changed = 0;
        for token in tokens {
            changed += usize::from(self.add_token(token, None)?);
        }
        Ok(changed)
    }

    fn add_token(&mut self, mut token: AddedToken, id: Option<u32>) -> Result<bool> {
        let State { engine, added, decode_table, .. } = self.state_mut();
        let mut normal_form = None;
        if token.normalized && engine.pipeline.layout.is_sentencepiece {
            // SentencePiece's normalizer would put a space before the token. So only the model's
            // own symbols, which that normalizer leaves alone, are looked for in normalized text.
            token.normalized =
                id.is_some() || added.by_id.values().any(|entry| entry.token == token);
        } else if token.normalized {
            let normal = engine.normalize(&token.content)?;
            normal_form = (normal != token.content).then_some(normal);
        }
        let id = id.unwrap_or_else(|| added.id_for(&token.content, &engine.pipeline.vocabulary));
        check_id(id, &token)?;
        *decode_table = Arc::default();
        Ok(Arc::make_mut(added).insert(id, token, normal_form))
    }

    /// The added tokens, in the order of their ids.
    pub fn added_tokens(&self) -> impl Iterator<Item = (u32, &AddedToken)> {
        self.0.added.by_id.iter().map(|(&id, entry)| (id, &entry.token))
    }

    /// The id of a token, whether it is added or the model's own.
    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.added.id(token).or_else(|| self.0.engine.pipeline.vocabulary.id(token))
    }

    /// The token of an id. An added token that is normalized is given in its normal form.
    pub fn id_to_token(&self, id: u32) -> Option<&str> {
        self.0.lookup().token(id)
    }

    /// The model's own tokens, with their ids.
    pub fn vocabulary(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.engine.pipeline.vocabulary.entries().map(|(token, id)| (as_text(token), id))
    }

    /// The number of the model's tokens, and with `with_added_tokens` of the added ones too.
    pub fn vocab_size(&self, with_added_tokens: bool) -> usize {
        let vocabulary = &self.0.engine.pipeline.vocabulary;
        if !with_added_tokens {
            return vocabulary.size;
        }
        let new = self.added_tokens().filter(|(_, token)| vocabulary.id(&token.content).is_none());
        vocabulary.size + new.count()
    }

    /// The greatest id of any token, added ones included.
    pub fn largest_id(&self) -> u32 {
        self.0.lookup().id_limit().saturating_sub(1)
    }

    /// The number of tokens that the post-processor adds to a text, or to a pair.
    pub fn num_special_tokens_to_add(&self, is_pair: bool) -> usize {
        self.0.finish.special_token_count(is_pair)
    }

    /// The settings for truncation.
    pub fn truncation(&self) -> Option<&Truncation> {
        self.0.finish.truncation.as_ref()
    }

    /// Sets or removes truncation. It fails if the stride leaves no room for new tokens.
    pub fn set_truncation(&mut self, truncation: Option<Truncation>) -> Result<()> {
        if let Some(truncation) = &truncation {
            truncation.check(self.num_special_tokens_to_add(false))?;
        }
        self.state_mut().finish.truncation = truncation;
        Ok(())
    }

    /// The settings for padding.
    pub fn padding(&self) -> Option<&Padding> {
        self.0.finish.padding.as_ref()
    }

    /// Sets or removes padding.
    pub fn set_padding(&mut self, padding: Option<Padding>) -> Result<()> {
        if let Some(padding) = &padding {
            padding.check()?;
        }
        self.state_mut().finish.padding = padding;
        Ok(())
    }

    /// Replaces the post-processor. To replace another component, change the result of
    /// [`Self::to_spec`] and compile that.
    pub fn set_post_processor(&mut self, post_processor: Option<PostProcessor>) -> Result<()> {
        let steps = post_processor_steps(post_processor.as_ref())?;
        let state = self.state_mut();
        state.finish = Finish::new(steps, state.finish.truncation, state.finish.padding.take());
        state.post_processor = post_processor.map(Arc::new);
        Ok(())
    }

    /// Whether text that spells a special token is encoded like any other text.
    pub fn encodes_special_tokens(&self) -> bool {
        self.0.specials_as_text
    }

    /// Sets whether text that spells a special token is encoded like any other text.
    pub fn set_encodes_special_tokens(&mut self, as_text: bool) {
        self.state_mut().specials_as_text = as_text;
    }

    /// Makes sure that no text becomes a special token by spelling it.
    ///
    /// This does what [`Self::set_encodes_special_tokens`] does. It also takes special tokens out
    /// of a model that would find them by itself, as T5's finds `</s>`.
    pub fn forbid_special_tokens(&mut self) -> Result<()> {
        self.set_encodes_special_tokens(true);
        if self.model().is_self_contained() {
            return Ok(());
        }
        let mut hidden = self.0.engine.hidden.clone();
        for (id, token) in self.added_tokens().filter(|(_, token)| token.special) {
            // The model cannot do without a token of a single character.
            if token.content.chars().count() > 1 && self.model_finds(id, &token.content) {
                hidden.push(token.content.clone());
            }
        }
        if hidden.len() > self.0.engine.hidden.len() {
            let engine = catch_out_of_memory(|| Engine::new(self.0.engine.spec.clone(), hidden))??;
            self.set_engine(engine);
        }
        Ok(())
    }

    /// Whether `token` becomes `id` when it is encoded as text, alone or beside other text.
    fn model_finds(&self, id: u32, token: &str) -> bool {
        let pipeline = &self.0.engine.pipeline;
        if pipeline.vocabulary.id(token) != Some(id) {
            return false;
        }
        let in_context = format!("{token}\n{token} {token} x{token}x");
        let texts = [token.into(), in_context.as_str().into()];
        match cancel::ignore(|| pipeline.encode(self.0.request(false), &texts)) {
            Ok(tokens) => tokens.ids.contains(&id),
            // Nothing is known then, and hiding the token is the safe choice.
            Err(_) => true,
        }
    }

    fn set_engine(&mut self, engine: Engine) {
        let state = self.state_mut();
        state.engine = Arc::new(engine);
        state.decode_table = Arc::default();
        self.update_number_spacing();
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("model", &self.model().name())
            .field("vocab_size", &self.vocab_size(true))
            .field("truncation", &self.truncation())
            .field("padding", &self.padding())
            .finish_non_exhaustive()
    }
}

fn check_id(id: u32, token: &AddedToken) -> Result<()> {
    if id >= MAX_ID {
        let content = &token.content;
        return Err(invalid(format!(
            "the id of {content:?} is too large; ids must be below {MAX_ID}"
        )));
    }
    Ok(())
}

fn no_number_token() -> Error {
    invalid("values need a tokenizer with a token for numbers")
}
