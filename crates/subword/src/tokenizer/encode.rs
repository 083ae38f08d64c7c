//! The ways to encode.

use super::{Group, Tokenizer, no_number_token};
use crate::finish::{Arrays, Encoded, Encoding, Plan, View};
use crate::pipeline::Request;
use crate::stored::Stored;
use crate::tokens::{Tokens, likely_tokens};
use lexloom_core::memory::catch_out_of_memory;
use lexloom_core::memory::{self, reserve};
use lexloom_core::{ErrorKind, Result, Text};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// How many of a list of texts make up one input.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Those of the first sequence.
    pub first: usize,
    /// Those of the second, if it is a pair.
    pub second: Option<usize>,
}

impl Input {
    /// One text.
    pub const TEXT: Self = Self { first: 1, second: None };
    /// Two texts.
    pub const PAIR: Self = Self { first: 1, second: Some(1) };
}

/// What an encoding is to have.
#[derive(Clone, Copy, Debug)]
pub struct EncodeOptions {
    /// Whether the post-processor puts in its tokens. By default it does.
    pub add_special_tokens: bool,
    /// Whether each text is one word of its sequence.
    pub is_pretokenized: bool,
    /// Whether [`Arrays`] get offsets.
    pub offsets: bool,
    /// Whether [`Arrays`] get values.
    pub values: bool,
    /// An id that [`Arrays`] get after each text's tokens, such as that of `<|endoftext|>`.
    pub end: Option<u32>,
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self {
            add_special_tokens: true,
            is_pretokenized: false,
            offsets: false,
            values: false,
            end: None,
        }
    }
}

impl Tokenizer {
    /// All fields of a text or a pair. Offsets count bytes.
    pub fn encode(
        &self,
        text: &str,
        pair: Option<&str>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        catch_out_of_memory(|| {
            let texts: Vec<_> = [text].into_iter().chain(pair).map(Text::from).collect();
            let input = if pair.is_some() { Input::PAIR } else { Input::TEXT };
            let options = EncodeOptions { add_special_tokens, ..Default::default() };
            let tokens = self.0.pipeline.encode(self.request(true), &texts)?;
            View::new(&self.0, &tokens, &self.plan_alone(&tokens, input, options)?)
                .to_encoding(true)
        })?
    }

    /// The ids of a text.
    pub fn encode_ids(&self, text: &str, add_special_tokens: bool) -> Result<Vec<u32>> {
        catch_out_of_memory(|| {
            let options = EncodeOptions { add_special_tokens, ..Default::default() };
            Ok(self.encode_one(&[text.into()], Input::TEXT, options)?.ids())
        })?
    }

    pub(super) fn request(&self, has_details: bool) -> Request<'_> {
        Request {
            added: &self.0.added,
            keeps_specials: self.0.keeps_specials,
            number: self.0.number,
            has_details,
        }
    }

    /// Whoever wanted the details of the last encoding likely wants those of this one too, and is
    /// then spared a second pass.
    #[inline]
    fn tokens(&self, texts: &[Text]) -> Result<Tokens> {
        let pipeline = &self.0.pipeline;
        if pipeline.expects_details.load(Relaxed) {
            pipeline.expects_details.store(false, Relaxed);
            match pipeline.encode(self.request(true), texts) {
                // Some texts have ids but no offsets.
                Err(error) if error.kind() != ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
        pipeline.encode(self.request(false), texts)
    }

    /// Plans for the input that starts with text number `next`, and moves that past it. The plan
    /// counts tokens from `first_token`.
    #[inline]
    fn plan(
        &self,
        tokens: &Tokens,
        first_token: usize,
        next: &mut usize,
        input: Input,
        options: EncodeOptions,
    ) -> Result<Plan> {
        let mut take = |texts: usize| {
            *next += texts;
            tokens.start(*next - texts) - first_token..tokens.start(*next) - first_token
        };
        self.0.finish.plan(take(input.first), input.second.map(take), options.add_special_tokens)
    }

    #[inline]
    fn plan_alone(&self, tokens: &Tokens, input: Input, options: EncodeOptions) -> Result<Plan> {
        let mut plan = self.plan(tokens, 0, &mut 0, input, options)?;
        self.0.finish.pad(std::slice::from_mut(&mut plan));
        Ok(plan)
    }

    /// The ids of the one input that `texts` make up.
    ///
    /// # Panics
    ///
    /// Here and below, if the inputs count more texts than there are.
    #[inline]
    pub fn encode_one(
        &self,
        texts: &[Text],
        input: Input,
        options: EncodeOptions,
    ) -> Result<Encoded> {
        let tokens = catch_out_of_memory(|| self.tokens(texts))??;
        let plan = self.plan_alone(&tokens, input, options)?;
        Ok(Encoded { state: Arc::clone(&self.0), tokens: Stored::Alone(tokens.into()), plan })
    }

    /// Plans for texts that are each an input.
    fn plan_texts(&self, tokens: &Tokens, options: EncodeOptions) -> Result<Vec<Plan>> {
        let next = &mut 0;
        let plans = tokens.ends.iter().map(|_| self.plan(tokens, 0, next, Input::TEXT, options));
        let mut plans = memory::try_collect(plans)?;
        self.0.finish.pad(&mut plans);
        Ok(plans)
    }

    /// The ids of the `inputs` that `texts` make up, on all threads.
    pub fn encode_batch(
        &self,
        texts: &[Text],
        inputs: &[Input],
        options: EncodeOptions,
    ) -> Result<Vec<Encoded>> {
        catch_out_of_memory(|| self.encode_inputs(texts, inputs, options))?
    }

    fn encode_inputs(
        &self,
        texts: &[Text],
        inputs: &[Input],
        options: EncodeOptions,
    ) -> Result<Vec<Encoded>> {
        let groups = Group::all_of(texts, inputs);
        let tokens = self.tokens(texts)?;
        let mut plans = memory::with_capacity(inputs.len());
        for group in &groups {
            let mut next = group.texts.start;
            let first_token = tokens.start(next);
            for index in group.inputs.clone() {
                let plan = self.plan(&tokens, first_token, &mut next, inputs[index], options);
                plans.push(plan.map_err(|error| error.in_file(format_args!("input {index}")))?);
            }
        }
        self.0.finish.pad(&mut plans);
        let mut batch = memory::with_capacity(inputs.len());
        let mut plans = plans.into_iter();
        for (tokens, group) in Stored::divide(tokens, &groups).into_iter().zip(&groups) {
            for plan in plans.by_ref().take(group.inputs.len()) {
                batch.push(Encoded { state: Arc::clone(&self.0), tokens: tokens.clone(), plan });
            }
        }
        Ok(batch)
    }

    /// Truncates one or two encodings, puts in the special tokens and pads, as encoding does last.
    pub fn post_process(
        &self,
        first: Encoding,
        second: Option<Encoding>,
        add_special_tokens: bool,
    ) -> Result<Encoding> {
        catch_out_of_memory(|| self.0.finish.apply(first, second, add_special_tokens))?
    }

    /// The encodings of `texts`, end to end, on all threads.
    pub fn encode_arrays(&self, texts: &[Text], options: EncodeOptions) -> Result<Arrays> {
        let mut arrays = Arrays::default();
        self.fill_arrays(texts, options, &mut arrays).map(|()| arrays)
    }

    /// The same, in the memory of earlier `arrays`.
    pub fn fill_arrays(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        arrays: &mut Arrays,
    ) -> Result<()> {
        catch_out_of_memory(|| self.write_arrays(texts, options, arrays))?
    }

    /// The same encodings, handed to `take` in order, some at a time. It is called on the thread that
    /// made them, while they are still in that core's cache.
    pub fn stream_arrays(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        mut take: impl FnMut(&Arrays) -> Result<()> + Send,
    ) -> Result<()> {
        catch_out_of_memory(|| {
            self.encode_parts(texts, options, |tokens| {
                // A buffer that all threads shared would move between their caches.
                let mut arrays = Arrays::default();
                arrays.clear();
                self.append_to_arrays(tokens, options, &mut arrays)?;
                take(&arrays)
            })
        })?
    }

    fn write_arrays(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        arrays: &mut Arrays,
    ) -> Result<()> {
        arrays.clear();
        let likely = likely_tokens(texts.iter().map(|text| 8 + text.len()).sum());
        reserve(&mut arrays.ids, likely);
        reserve(&mut arrays.offsets, if options.offsets { likely } else { 0 });
        self.encode_parts(texts, options, |tokens| self.append_to_arrays(tokens, options, arrays))
    }

    /// Hands over the tokens that arrays need, in order. Texts that are padded come all at once.
    fn encode_parts(
        &self,
        texts: &[Text],
        options: EncodeOptions,
        mut take: impl FnMut(&Tokens) -> Result<()> + Send,
    ) -> Result<()> {
        if options.values && self.0.number.is_none() {
            return Err(no_number_token());
        }
        if options.end.is_some() && self.padding().is_some() {
            let error = crate::invalid("an end token cannot follow padding");
            return Err(error.with_help("turn the tokenizer's padding off"));
        }
        let request = self.request(options.offsets || options.values);
        match self.padding() {
            Some(_) => take(&self.0.pipeline.encode(request, texts)?),
            None => self.0.pipeline.encode_in_parts(request, texts, take),
        }
    }

    fn append_to_arrays(
        &self,
        tokens: &Tokens,
        options: EncodeOptions,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let plans = self.plan_texts(tokens, options)?;
        let end_tokens = if options.end.is_some() { plans.len() } else { 0 };
        reserve(&mut arrays.ids, plans.iter().map(Plan::padded).sum::<usize>() + end_tokens);
        reserve(&mut arrays.bounds, plans.len());
        for plan in plans {
            arrays.push(View::new(&self.0, tokens, &plan), options);
        }
        Ok(())
    }
}
