//! Encodings that start with their ids alone, for the Python binding.
//!
//! Offsets, word ids and spellings are the *details* of an encoding. They cost more than the ids,
//! and most callers never ask for them. So the binding keeps the texts, and encodes them again if
//! it is asked.
//!
//! The inputs of a batch are kept and freed in small *groups*. Whoever keeps one encoding then
//! keeps little of its batch, and yet there is no allocation for each input.

use super::encode::{from_text_to_input, in_input};
use super::stored::Stored;
use super::{State, Tokenizer};
use crate::finish::{Encoding, Plan, View};
use crate::invalid;
use crate::pipeline::work_of;
use crate::tokens::Tokens;
use lexloom_core::memory::{self, catch_out_of_memory};
use lexloom_core::{ErrorKind, Result, Text};
use lexloom_tables::Batch;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The most text in a group of more than one input, as [`work_of`] counts it.
const MAX_GROUP: usize = 1 << 14;

/// How many consecutive texts make up one input. A sequence has several if it is split into words.
#[derive(Clone, Copy, Debug)]
pub struct InputShape {
    /// The number of texts in the first sequence.
    pub first: usize,
    /// The number of texts in the second sequence, if the input is a pair.
    pub second: Option<usize>,
}

impl InputShape {
    /// One text.
    pub const TEXT: Self = Self { first: 1, second: None };
    /// A pair of texts.
    pub const PAIR: Self = Self { first: 1, second: Some(1) };

    #[inline]
    pub(super) fn text_count(self) -> usize {
        self.first + self.second.unwrap_or(0)
    }

    /// Makes each text of the input that starts at `first_text` one word of its sequence.
    pub(super) fn number_words(self, tokens: &mut Tokens, first_text: usize) {
        let second_text = first_text + self.first;
        tokens.number_as_words(first_text..second_text);
        tokens.number_as_words(second_text..first_text + self.text_count());
    }
}

#[inline]
fn check_shapes(texts: &[Text], shapes: &[InputShape]) -> Result<()> {
    if shapes.iter().map(|shape| shape.text_count()).sum::<usize>() != texts.len() {
        return Err(invalid("the shapes of the inputs do not add up to the number of texts"));
    }
    Ok(())
}

/// Neighbouring inputs of a batch, whose encodings share their memory and their [`Details`].
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Their indices among the batch's inputs.
    pub inputs: Range<usize>,
    /// The indices of their texts.
    pub texts: Range<usize>,
}

fn divide_into_groups(texts: &[Text], shapes: &[InputShape]) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut group = Group::default();
    let mut group_size = 0;
    for shape in shapes {
        let next_texts = group.texts.end..group.texts.end + shape.text_count();
        let size: usize = texts[next_texts.clone()].iter().map(|text| work_of(*text)).sum();
        if group_size + size > MAX_GROUP && !group.inputs.is_empty() {
            groups.push(group.clone());
            group.inputs.start = group.inputs.end;
            group.texts.start = group.texts.end;
            group_size = 0;
        }
        group.inputs.end += 1;
        group.texts.end = next_texts.end;
        group_size += size;
    }
    if !group.inputs.is_empty() {
        groups.push(group);
    }
    groups
}

fn store(tokens: Tokens, groups: &[Group]) -> Vec<Stored> {
    Stored::divide(tokens, groups.iter().map(|group| group.texts.clone()))
}

/// The ids of one input. Its other fields are worked out when they are asked for.
#[derive(Clone)]
pub struct LazyEncoding {
    /// The tokenizer as it was when the input was encoded.
    state: Arc<State>,
    /// The tokens of the input's whole [`Group`].
    tokens: Stored,
    plan: Plan,
}

/// The tokens of a [`Group`] with their offsets, word ids and spellings.
#[derive(Clone)]
pub struct Details(Stored);

impl State {
    /// Encodes without details, unless the caller asked for those of the last encoding. That caller
    /// is likely to ask again, and is then spared a second pass.
    #[inline]
    fn encode_as_expected(&self, texts: &[Text]) -> Result<Tokens> {
        let engine = &*self.engine;
        if engine.expects_details.load(Relaxed) {
            engine.expects_details.store(false, Relaxed);
            match engine.pipeline.encode(self.request(true), texts) {
                // Some texts have ids but no offsets, and a guess must not make those fail.
                Err(error) if error.kind() != ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
        engine.pipeline.encode(self.request(false), texts)
    }
}

impl LazyEncoding {
    /// Encodes the one input that `texts` make up.
    #[inline]
    pub fn new(
        tokenizer: &Tokenizer,
        texts: &[Text],
        shape: InputShape,
        add_special_tokens: bool,
    ) -> Result<Self> {
        check_shapes(texts, &[shape])?;
        let state = &tokenizer.0;
        let tokens = catch_out_of_memory(|| state.encode_as_expected(texts))??;
        let plan = state.plan_alone(&tokens, shape, add_special_tokens)?;
        Ok(Self { state: Arc::clone(state), tokens: Stored::Alone(tokens.into()), plan })
    }

    /// Encodes the inputs that `texts` make up, on all threads. It also gives their groups.
    pub fn batch(
        tokenizer: &Tokenizer,
        texts: &[Text],
        shapes: &[InputShape],
        add_special_tokens: bool,
    ) -> Result<(Vec<Self>, Vec<Group>)> {
        check_shapes(texts, shapes)?;
        let state = &tokenizer.0;
        catch_out_of_memory(|| {
            let groups = divide_into_groups(texts, shapes);
            let tokens = state.encode_as_expected(texts);
            let tokens = tokens.map_err(|error| from_text_to_input(error, shapes))?;

            // Plans count tokens from the start of their group, which may move to another buffer.
            let mut plans = memory::with_capacity(shapes.len());
            for group in &groups {
                let mut text = group.texts.start;
                let first_token = tokens.start(text);
                for index in group.inputs.clone() {
                    let shape = shapes[index];
                    let plan = state.plan(&tokens, first_token, text, shape, add_special_tokens);
                    plans.push(plan.map_err(|error| in_input(error, index))?);
                    text += shape.text_count();
                }
            }
            state.finish.pad(&mut plans);

            let mut batch = memory::with_capacity(shapes.len());
            let mut plans = plans.into_iter();
            for (tokens, group) in store(tokens, &groups).into_iter().zip(&groups) {
                for plan in plans.by_ref().take(group.inputs.len()) {
                    batch.push(Self { state: Arc::clone(state), tokens: tokens.clone(), plan });
                }
            }
            Ok((batch, groups))
        })?
    }

    /// The details of this encoding's group, if they were worked out along with its ids.
    pub fn ready_details(&self, is_pretokenized: bool) -> Option<Details> {
        // Details that come with the ids do not number the words of a pre-tokenized input.
        self.state.engine.expects_details.store(!is_pretokenized, Relaxed);
        let has_details = self.tokens.read(|tokens, _| tokens.offsets.len() == tokens.ids.len());
        (has_details && !is_pretokenized).then(|| Details(self.tokens.clone()))
    }

    /// Encodes some `groups` of this encoding's batch again, and gives the details of each.
    ///
    /// The groups index `texts`. `pretokenized` has the shape of each input if the inputs are split
    /// into words, and is otherwise empty.
    pub fn find_details(
        &self,
        texts: &[Text],
        groups: &[Group],
        pretokenized: &[InputShape],
    ) -> Result<Vec<Details>> {
        let mut tokens = self.state.engine.pipeline.encode(self.state.request(true), texts)?;
        let mut first_text = 0;
        for shape in pretokenized {
            shape.number_words(&mut tokens, first_text);
            first_text += shape.text_count();
        }
        Ok(store(tokens, groups).into_iter().map(Details).collect())
    }

    /// A view for the fields that do not depend on which tokens there are, only on how many.
    #[inline]
    fn layout_view(&self) -> View<'_> {
        static NO_TOKENS: Tokens = Tokens::EMPTY;
        self.state.view(&NO_TOKENS, &self.plan)
    }

    #[inline]
    fn read<T>(&self, tokens: &Stored, read: impl FnOnce(View) -> T) -> T {
        tokens.read(|tokens, first| read(self.state.view(tokens, &self.plan).starting_at(first)))
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.layout_view().len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About how many tokens this encoding and all that overflow from it have.
    pub fn len_with_overflow(&self) -> usize {
        self.plan.window_counts().into_iter().fold(self.len(), usize::saturating_mul)
    }

    /// Whether truncation cut anything off.
    pub fn is_truncated(&self) -> bool {
        self.plan.window_counts() != [1, 1]
    }

    /// The number of sequences.
    pub fn n_sequences(&self) -> usize {
        self.layout_view().n_sequences()
    }

    /// The id of each token.
    pub fn ids(&self) -> Vec<u32> {
        self.read(&self.tokens, |view| view.ids())
    }

    /// The type id of each token.
    pub fn type_ids(&self) -> Vec<u32> {
        self.layout_view().type_ids()
    }

    /// See [`Encoding::attention_mask`].
    pub fn attention_mask(&self) -> Vec<u32> {
        self.layout_view().attention_mask()
    }

    /// See [`Encoding::special_tokens_mask`].
    pub fn special_tokens_mask(&self) -> Vec<u32> {
        self.layout_view().special_tokens_mask()
    }

    /// See [`Encoding::offsets`]. Here and below, `details` must be those of this encoding's group.
    pub fn offsets(&self, details: &Details) -> Vec<[u32; 2]> {
        let mut offsets = Vec::new();
        self.read(&details.0, |view| view.push_offsets(&mut offsets));
        offsets
    }

    /// See [`Encoding::word_ids`].
    pub fn word_ids(&self, details: &Details) -> Vec<u32> {
        self.read(&details.0, |view| view.word_ids())
    }

    /// The text of each token, as UTF-8.
    pub fn tokens(&self, details: &Details) -> Batch {
        let mut texts = Batch::default();
        self.read(&details.0, |view| view.visit_texts(|text| texts.push([text])));
        texts
    }

    /// All fields. The encodings that overflow are left out unless `with_overflow` is set.
    pub fn to_encoding(&self, details: &Details, with_overflow: bool) -> Result<Encoding> {
        self.read(&details.0, |view| view.to_encoding(with_overflow))
    }
}
