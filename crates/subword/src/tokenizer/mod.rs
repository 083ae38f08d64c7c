//! A tokenizer: loading it, changing it, and looking up its tokens.

mod encode;
mod groups;
mod parts;

pub use encode::{EncodeOptions, Input};
pub use groups::Group;
pub use parts::{Component, Replacement};

use crate::added::{AddedState, AddedToken, AddedTokens};
use crate::decode::{Decoder, Table};
use crate::finish::{Finish, Padding, Truncation};
use crate::formats::{self, Format, LoadOptions, Parts, VocabConfig};
use crate::invalid;
use crate::pipeline::Pipeline;
use crate::vocabulary::{MAX_ID, as_text};
use lexloom_core::memory;
use lexloom_core::threads::{in_order, threads};
use lexloom_core::{Error, Result};
use lexloom_tables::Batch;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Parsing a file larger than this may take this many times its size, and cannot fail safely.
const SMALL_SOURCE: usize = 1 << 18;
const LOADING_FACTOR: usize = 16;
/// The ids that a thread decodes at a time.
const DECODE_JOB: usize = 1 << 15;

/// Turns text into the ids of a model's vocabulary, and back. Clones are cheap, and share a cache.
#[derive(Clone)]
pub struct Tokenizer(pub(crate) Arc<State>);

/// What a tokenizer was made from.
struct Origin {
    source: Vec<u8>,
    format: Format,
    options: LoadOptions,
    /// The special tokens that were taken out of the model.
    hidden: Vec<String>,
    decoder: Decoder,
}

#[derive(Clone)]
pub struct State {
    origin: Arc<Origin>,
    pub pipeline: Arc<Pipeline>,
    pub added: Arc<AddedTokens>,
    pub decoded: Arc<OnceLock<Result<Table>>>,
    pub finish: Finish,
    pub number: Option<u32>,
    /// Whether the space before a number is lost in encoding, so that decoding must put one in.
    pub spaces_numbers: bool,
    keeps_specials: bool,
    /// The post-processor, if it is not the file's.
    post_processor: Option<Arc<[u8]>>,
}

impl Tokenizer {
    /// Reads a `tokenizer.json`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path, Format::Json, LoadOptions::default())
    }

    /// Reads a file of any format.
    pub fn open(path: impl AsRef<Path>, format: Format, options: LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file_contents(
            path,
            std::fs::read(path).map_err(|error| Error::from(error).in_file(path.display()))?,
            format,
            options,
        )
    }

    /// Like [`Self::open`], for a caller that has read the file's `source` itself.
    pub fn from_file_contents(
        path: &Path,
        source: Vec<u8>,
        format: Format,
        options: LoadOptions,
    ) -> Result<Self> {
        let config =
            (format == Format::InferredVocab).then(|| VocabConfig::beside(path)).transpose()?;
        let load = || match config {
            Some(config) => {
                Self::new(formats::vocab_to_json(&source, &config)?, Format::Json, options)
            }
            None => Self::new(source, format, options),
        };
        load().map_err(|error: Error| error.in_file(path.display()))
    }

    /// Reads the contents of a file of any format.
    pub fn new(source: Vec<u8>, format: Format, options: LoadOptions) -> Result<Self> {
        if source.len() > SMALL_SOURCE {
            memory::check_headroom(LOADING_FACTOR * source.len())?;
        }
        let Parts { pipeline, added, finish, decoder } =
            memory::catch_out_of_memory(|| formats::read(&source, &format, &options, &[]))??;
        // `tiktoken` makes no special token of a text unless it is asked to.
        let keeps_specials = matches!(format, Format::Tiktoken { .. });
        let numbers = options.numbers.clone();
        let mut tokenizer = Self(Arc::new(State {
            origin: Arc::new(Origin { source, format, options, hidden: Vec::new(), decoder }),
            pipeline: pipeline.into(),
            added: Arc::default(),
            decoded: Arc::default(),
            finish,
            number: None,
            spaces_numbers: false,
            keeps_specials,
            post_processor: None,
        }));
        added.into_iter().try_for_each(|(token, id)| tokenizer.add(token, id).map(drop))?;
        if let Some(content) = numbers {
            let id = tokenizer.0.added.id_for(&content, &tokenizer.0.pipeline.vocabulary);
            if content.is_empty() {
                return Err(invalid("the token for numbers is empty"));
            }
            if !tokenizer.0.added.by_id.contains_key(&id) {
                tokenizer.add(AddedToken { content, ..AddedToken::default() }, Some(id))?;
            }
            tokenizer.state().number = Some(id);
            tokenizer.state().spaces_numbers = tokenizer.joins_numbers().unwrap_or(false);
        }
        Ok(tokenizer)
    }

    /// Whether two numbers with a space between them would come back as one.
    fn joins_numbers(&self) -> Result<bool> {
        let ids = self.0.pipeline.encode(self.request(false), &["1 1".into()])?.ids;
        let mut text = Vec::new();
        self.decode_into(&ids, Some(&vec![1.0; ids.len()]), true, &mut text)?;
        Ok(text == b"11")
    }

    /// What [`Self::new`] was given.
    pub fn origin(&self) -> (&[u8], &Format, &LoadOptions) {
        (&self.0.origin.source, &self.0.origin.format, &self.0.origin.options)
    }

    /// The tokenizer as it now is, as a `tokenizer.json`, unless that format cannot express it.
    pub fn to_json(&self) -> Result<String> {
        if self.0.origin.options != LoadOptions::default() {
            return Err(invalid(
                "tokenizer.json has no place for a token for numbers, or for unknown characters",
            ));
        }
        let Origin { source, format, .. } = &*self.0.origin;
        let source = formats::as_json(source, format)?.ok_or_else(|| {
            invalid("tokenizer.json cannot express a SentencePiece or tiktoken model exactly")
        })?;
        let post_processor = self.0.post_processor.as_deref();
        formats::rewrite_json(&source, &self.0.finish, self.added_tokens(), post_processor)
    }

    fn state(&mut self) -> &mut State {
        Arc::make_mut(&mut self.0)
    }

    /// Adds tokens, or changes their flags, and gives how many of them that changed anything for.
    pub fn add_tokens(&mut self, tokens: impl IntoIterator<Item = AddedToken>) -> Result<usize> {
        tokens.into_iter().map(|token| self.add(token, None).map(usize::from)).sum()
    }

    fn add(&mut self, mut token: AddedToken, id: Option<u32>) -> Result<bool> {
        let State { pipeline, added, decoded, .. } = self.state();
        // SentencePiece's normalizer would put a space before the token, so only the model's own
        // symbols, which it leaves alone, are looked for after it.
        token.normalized &= !pipeline.layout.tiles
            || id.is_some()
            || added.by_id.values().any(|entry| entry.token == token);
        let id = id.unwrap_or_else(|| added.id_for(&token.content, &pipeline.vocabulary));
        check_id(id, &token)?;
        let is_normalized = token.normalized && !pipeline.layout.tiles;
        let normal = is_normalized
            .then(|| pipeline.normalize(&token.content))
            .transpose()?
            .filter(|normal| *normal != token.content);
        *decoded = Arc::default();
        Ok(Arc::make_mut(added).insert(id, token, normal))
    }

    /// The added tokens, by id.
    pub fn added_tokens(&self) -> impl Iterator<Item = (u32, &AddedToken)> {
        self.0.added.by_id.iter().map(|(&id, entry)| (id, &entry.token))
    }

    /// The added tokens with their history, which `tokenizer.json` does not keep.
    pub fn added_states(&self) -> Vec<AddedState> {
        self.0.added.states().collect()
    }

    /// Puts these in place of all added tokens.
    pub fn set_added_states(&mut self, states: Vec<AddedState>) -> Result<()> {
        states.iter().try_for_each(|state| check_id(state.id, &state.token))?;
        let State { added, decoded, .. } = self.state();
        *added = Arc::new(added.restored(states));
        *decoded = Arc::default();
        Ok(())
    }

    /// The id of a token.
    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.added.id(token).or_else(|| self.0.pipeline.vocabulary.id(token))
    }

    /// The token of an id.
    pub fn id_to_token(&self, id: u32) -> Option<&str> {
        self.0.token(id)
    }

    /// The model's own tokens, with their ids.
    pub fn vocabulary(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.pipeline.vocabulary.entries().map(|(token, id)| (as_text(token), id))
    }

    /// The number of tokens.
    pub fn vocab_size(&self, with_added_tokens: bool) -> usize {
        let vocabulary = &self.0.pipeline.vocabulary;
        let is_new = |(_, token): &(u32, &AddedToken)| {
            with_added_tokens && vocabulary.id(&token.content).is_none()
        };
        vocabulary.size + self.added_tokens().filter(is_new).count()
    }

    /// The greatest id of any token, added ones included.
    pub fn largest_id(&self) -> u32 {
        let of_model = self.0.pipeline.vocabulary.end().saturating_sub(1);
        self.added_tokens().map(|(id, _)| id).fold(of_model, u32::max)
    }

    /// The number of tokens that the post-processor puts in.
    pub fn num_special_tokens_to_add(&self, is_pair: bool) -> usize {
        self.0.finish.special_tokens(is_pair)
    }

    /// How encodings are cut.
    pub fn truncation(&self) -> Option<&Truncation> {
        self.0.finish.truncation.as_ref()
    }

    /// Sets how encodings are cut.
    pub fn set_truncation(&mut self, truncation: Option<Truncation>) -> Result<()> {
        truncation
            .iter()
            .try_for_each(|truncation| truncation.check(self.num_special_tokens_to_add(false)))?;
        self.state().finish.truncation = truncation;
        Ok(())
    }

    /// How encodings are filled up.
    pub fn padding(&self) -> Option<&Padding> {
        self.0.finish.padding.as_ref()
    }

    /// Sets how encodings are filled up.
    pub fn set_padding(&mut self, padding: Option<Padding>) -> Result<()> {
        padding.iter().try_for_each(Padding::check)?;
        self.state().finish.padding = padding;
        Ok(())
    }

    /// Takes another post-processor, as `tokenizer.json` would have it.
    pub fn set_post_processor(&mut self, json: &[u8]) -> Result<()> {
        let (processors, state) = (formats::post_processors(json)?, self.state());
        state.finish =
            Finish::new(processors, state.finish.truncation, state.finish.padding.take());
        state.post_processor = Some(json.into());
        Ok(())
    }

    /// Whether special tokens in a text are encoded as any other text.
    pub fn encodes_special_tokens(&self) -> bool {
        self.0.keeps_specials
    }

    /// Sets whether special tokens in a text are encoded as any other text.
    pub fn set_encodes_special_tokens(&mut self, as_text: bool) {
        self.state().keeps_specials = as_text;
    }

    /// The text of `ids`.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        let mut text = Vec::new();
        self.decode_into(ids, None, skip_special_tokens, &mut text)?;
        Ok(String::from_utf8(text).expect("decoders give UTF-8"))
    }

    /// Appends the text of `ids`, as UTF-8. With a value for each id, the token for numbers is
    /// decoded as its value, unless that is NaN.
    #[inline]
    pub fn decode_into(
        &self,
        ids: &[u32],
        values: Option<&[f64]>,
        skip_special_tokens: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match values {
            Some(_) if self.0.number.is_none() => Err(no_number_token()),
            Some(values) if values.len() != ids.len() => {
                Err(invalid(format!("there are {} ids, and {} values", ids.len(), values.len())))
            }
            _ => memory::catch_out_of_memory(|| {
                self.0.origin.decoder.decode(&self.0, ids, values, skip_special_tokens, out)
            })?,
        }
    }

    /// The text between each two `bounds` of `ids`, as UTF-8, on all threads.
    pub fn decode_arrays(
        &self,
        ids: &[u32],
        bounds: &[usize],
        skip_special_tokens: bool,
    ) -> Result<Vec<Batch>> {
        if !bounds.is_sorted() || bounds.last() > Some(&ids.len()) {
            return Err(invalid("the bounds must rise, up to the number of ids at most"));
        }
        let mut firsts = memory::collect(0..bounds.len());
        firsts.dedup_by(|later, first| {
            *later + 1 < bounds.len() && bounds[*later] - bounds[*first] < DECODE_JOB
        });
        let jobs = firsts.len().saturating_sub(1);
        let work = |(): &mut (), job: usize, batch: &mut Batch| {
            bounds[firsts[job]..=firsts[job + 1]].windows(2).try_for_each(|pair| {
                batch.push_with(|out| {
                    self.decode_into(&ids[pair[0]..pair[1]], None, skip_special_tokens, out)
                })
            })
        };
        let mut texts = Vec::with_capacity(jobs);
        in_order(jobs, &mut vec![(); threads().min(jobs)], work, |batch| {
            texts.push(std::mem::take(batch));
            Ok(())
        })?;
        Ok(texts)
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
