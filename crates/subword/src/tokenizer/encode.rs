//! The ways to encode.

use super::lazy::InputShape;
use super::{State, Tokenizer, no_number_token};
use crate::finish::{Arrays, EncodeOptions, Encoding, Plan, View};
use crate::invalid;
use crate::pipeline::work_of;
use crate::tokens::{Tokens, likely_tokens};
use lexloom_core::cancel::Throttle;
use lexloom_core::memory::{self, catch_out_of_memory, reserve};
use lexloom_core::{Error, Result, Text};

/// One item of a batch, which gives one encoding.
///
/// ```
/// use lexloom_subword::{Format, Input, Tokenizer};
///
/// let vocab = b"[UNK]\nsnow\n##board".to_vec();
/// let tokenizer = Tokenizer::new(vocab, Format::InferredVocab, Default::default())?;
/// let words = ["snow snow".into(), "snowboard".into()];
/// let inputs = ["snow".into(), ("snow", "snowboard").into(), Input::Words(&words)];
/// let batch = tokenizer.encode_batch(&inputs, true)?;
/// assert_eq!(batch[1].type_ids, [0, 1, 1]);
/// assert_eq!(batch[2].word_ids, [0, 0, 1, 1]);
/// # Ok::<(), lexloom_subword::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A text.
    Text(Text<'a>),
    /// Two texts, such as a question and a passage.
    Pair(Text<'a>, Text<'a>),
    /// A text that is already split into words. Offsets then count from the start of each word.
    Words(&'a [Text<'a>]),
    /// Two texts that are already split into words.
    WordPair(&'a [Text<'a>], &'a [Text<'a>]),
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<(&'a str, &'a str)> for Input<'a> {
    fn from((first, second): (&'a str, &'a str)) -> Self {
        Self::Pair(first.into(), second.into())
    }
}

impl<'a> Input<'a> {
    /// Appends the input's texts, and says how many each of its sequences has.
    fn flatten_into(&self, texts: &mut Vec<Text<'a>>) -> InputShape {
        use std::slice::from_ref;
        let (first, second) = match self {
            Self::Text(text) => (from_ref(text), None),
            Self::Pair(first, second) => (from_ref(first), Some(from_ref(second))),
            Self::Words(words) => (*words, None),
            Self::WordPair(first, second) => (*first, Some(*second)),
        };
        memory::extend_from_slice(texts, first);
        memory::extend_from_slice(texts, second.unwrap_or_default());
        InputShape { first: first.len(), second: second.map(<[Text]>::len) }
    }
}

impl State {
    #[inline]
    pub(super) fn view<'a>(&'a self, tokens: &'a Tokens, plan: &'a Plan) -> View<'a> {
        View::new(&self.finish, self.lookup(), tokens, plan)
    }

    /// Plans the encoding of the input whose texts start at the index `first_text`. The plan counts
    /// tokens from `first_token`.
    #[inline]
    pub(super) fn plan(
        &self,
        tokens: &Tokens,
        first_token: usize,
        first_text: usize,
        shape: InputShape,
        add_special_tokens: bool,
    ) -> Result<Plan> {
        let start_of = |text: usize| tokens.start(text) - first_token;
        let second_text = first_text + shape.first;
        let first = start_of(first_text)..start_of(second_text);
        let second = shape.second.map(|count| first.end..start_of(second_text + count));
        self.finish.plan(first, second, add_special_tokens)
    }

    /// Plans the encoding of an input that has all of `tokens`, and is padded by itself.
    #[inline]
    pub(super) fn plan_alone(
        &self,
        tokens: &Tokens,
        shape: InputShape,
        add_special_tokens: bool,
    ) -> Result<Plan> {
        let mut plan = self.plan(tokens, 0, 0, shape, add_special_tokens)?;
        self.finish.pad(std::slice::from_mut(&mut plan));
        Ok(plan)
    }
}

/// Says which input of a batch `error` is about.
pub(super) fn in_input(error: Error, index: usize) -> Error {
    error.in_file(format_args!("input {index}")).in_item(index)
}

/// Makes an error that is about one of a batch's texts give the index of that text's input.
pub(super) fn from_text_to_input(error: Error, shapes: &[InputShape]) -> Error {
    let Some(text) = error.item() else { return error };
    let mut end = 0;
    for (index, shape) in shapes.iter().enumerate() {
        end += shape.text_count();
        if text < end {
            return error.in_item(index);
        }
    }
    error
}

impl Tokenizer {
    /// Encodes a text, or with `pair` two texts. Offsets count bytes.
    pub fn encode(
        &self,
        text: &str,
        pair: Option<&str>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        let state = &*self.0;
        let both = [text.into(), pair.unwrap_or_default().into()];
        let shape = if pair.is_some() { InputShape::PAIR } else { InputShape::TEXT };
        catch_out_of_memory(|| {
            let texts = &both[..shape.text_count()];
            let tokens = state.engine.pipeline.encode(state.request(true), texts)?;
            let plan = state.plan_alone(&tokens, shape, add_special_tokens)?;
            state.view(&tokens, &plan).to_encoding(true)
        })?
    }

    /// The ids of a text. This is several times faster than [`Self::encode`].
    pub fn encode_ids(&self, text: &str, add_special_tokens: bool) -> Result<Vec<u32>> {
        let state = &*self.0;
        catch_out_of_memory(|| {
            let tokens = state.engine.pipeline.encode(state.request(false), &[text.into()])?;
            let plan = state.plan_alone(&tokens, InputShape::TEXT, add_special_tokens)?;
            Ok(state.view(&tokens, &plan).ids())
        })?
    }

    /// Encodes each of `inputs`, and pads them as one batch. [`Input`] has an example.
    ///
    /// The tokens are found on all threads. If you need only ids and offsets,
    /// [`Self::encode_arrays`] is much faster, since it makes no allocation for each text.
    pub fn encode_batch(
        &self,
        inputs: &[Input],
        add_special_tokens: bool,
    ) -> Result<Vec<Encoding>> {
        let state = &*self.0;
        catch_out_of_memory(|| {
            let mut texts = Vec::new();
            let shapes = memory::collect(inputs.iter().map(|input| input.flatten_into(&mut texts)));
            let tokens = state.engine.pipeline.encode(state.request(true), &texts);
            let mut tokens = tokens.map_err(|error| from_text_to_input(error, &shapes))?;

            let mut plans = memory::with_capacity(inputs.len());
            let mut first_text = 0;
            for (index, &shape) in shapes.iter().enumerate() {
                if matches!(inputs[index], Input::Words(_) | Input::WordPair(..)) {
                    shape.number_words(&mut tokens, first_text);
                }
                let plan = state.plan(&tokens, 0, first_text, shape, add_special_tokens);
                plans.push(plan.map_err(|error| in_input(error, index))?);
                first_text += shape.text_count();
            }
            state.finish.pad(&mut plans);

            let mut encodings = memory::with_capacity(plans.len());
            let mut throttle = Throttle::default();
            for (index, plan) in plans.iter().enumerate() {
                let view = state.view(&tokens, plan);
                throttle.add(view.len() + 1)?;
                encodings.push(view.to_encoding(true).map_err(|error| in_input(error, index))?);
            }
            Ok(encodings)
        })?
    }

    /// Truncates one or two encodings, adds the special tokens and pads, as encoding does last.
    pub fn post_process(
        &self,
        first: Encoding,
        second: Option<Encoding>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        catch_out_of_memory(|| self.0.finish.apply(first, second, add_special_tokens))?
    }

    /// Encodes `texts` on all threads, into flat arrays. [`Arrays`] has an example.
    pub fn encode_arrays(&self, texts: &[Text], options: EncodeOptions) -> Result<Arrays> {
        let mut arrays = Arrays::default();
        self.fill_arrays(texts, options, &mut arrays)?;
        Ok(arrays)
    }

    /// Does what [`Self::encode_arrays`] does, but reuses the memory of earlier `arrays`.
    pub fn fill_arrays(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        arrays: &mut Arrays,
    ) -> Result<()> {
        catch_out_of_memory(|| {
            arrays.clear();
            let likely = likely_tokens(texts.iter().map(|text| work_of(*text)).sum());
            reserve(&mut arrays.ids, likely);
            if options.offsets {
                reserve(&mut arrays.offsets, likely);
            }
            self.encode_in_parts(texts, options, |tokens, first_text| {
                self.append(tokens, first_text, options, arrays)
            })
        })?
    }

    /// Encodes `texts` on all threads, and calls `take` with a few texts' arrays at a time, in
    /// order.
    ///
    /// `take` runs on the thread that made the arrays, while they are still in that core's cache.
    pub fn stream_arrays(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        mut take: impl FnMut(&Arrays) -> Result<()> + Send,
    ) -> Result<()> {
        catch_out_of_memory(|| {
            self.encode_in_parts(texts, options, |tokens, first_text| {
                // A buffer that all threads shared would move between their caches.
                let mut arrays = Arrays::default();
                arrays.clear();
                self.append(tokens, first_text, options, &mut arrays)?;
                take(&arrays)
            })
        })?
    }

    /// Calls `take` with the tokens of a few texts at a time, and with the index of the first of
    /// them. With padding, all texts come in one part, because the longest may decide the length of
    /// all.
    fn encode_in_parts(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        mut take: impl FnMut(&Tokens, usize) -> Result<()> + Send,
    ) -> Result<()> {
        if options.values && self.0.number_id.is_none() {
            return Err(no_number_token());
        }
        let pipeline = &self.0.engine.pipeline;
        let request = self.0.request(options.offsets || options.values);
        if self.padding().is_none() {
            let mut first_text = 0;
            return pipeline.encode_in_parts(request, texts, |tokens| {
                take(tokens, first_text)?;
                first_text += tokens.ends.len();
                Ok(())
            });
        }
        if options.end.is_some() {
            let error = invalid("an end token cannot follow padding");
            return Err(error.with_help("turn the tokenizer's padding off"));
        }
        take(&pipeline.encode(request, texts)?, 0)
    }

    /// Finishes each text of `tokens` as an input of its own, and appends it to `arrays`.
    fn append(
        &self,
        tokens: &Tokens,
        first_text: usize,
        options: EncodeOptions,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let state = &*self.0;
        let plan = |text| {
            let plan = state.plan(tokens, 0, text, InputShape::TEXT, options.add_special_tokens);
            plan.map_err(|error| error.in_item(first_text + text))
        };
        let mut plans = memory::try_collect((0..tokens.ends.len()).map(plan))?;
        state.finish.pad(&mut plans);
        let end_tokens = if options.end.is_some() { plans.len() } else { 0 };
        reserve(&mut arrays.ids, plans.iter().map(Plan::padded_len).sum::<usize>() + end_tokens);
        reserve(&mut arrays.bounds, plans.len());
        for plan in &plans {
            arrays.push(state.view(tokens, plan), options);
        }
        Ok(())
    }
}
