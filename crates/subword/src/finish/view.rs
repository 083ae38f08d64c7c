//! Reads the fields of an encoding off its layout.

use super::layout::{Content, Layout, Segment};
use super::{Encoding, Finish, Plan, Special};
use crate::lookup::TokenLookup;
use crate::spec::{Direction, Padding};
use crate::tokens::{NO_WORD, Spelling, Tokens, spellings_in};
use lexloom_core::{Result, memory};
use std::iter::repeat_n;
use std::ops::Range;

/// One encoding, as a layout over some tokens. The methods that give offsets, word ids, texts or
/// values need tokens that have their details.
#[derive(Clone, Copy)]
pub struct View<'a> {
    finish: &'a Finish,
    lookup: TokenLookup<'a>,
    tokens: &'a Tokens,
    /// The index in `tokens` that the plan counts from.
    first_token: usize,
    plan: &'a Plan,
    layout: &'a Layout,
}

/// Neighbouring tokens of an encoding that come from one place.
enum Stretch<'a> {
    /// The tokens of the text that have these indices.
    Text(&'a Segment, Range<usize>),
    Special(&'a Segment, &'a Special),
    /// This many padding tokens.
    Padding(&'a Padding, usize),
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(
        finish: &'a Finish,
        lookup: TokenLookup<'a>,
        tokens: &'a Tokens,
        plan: &'a Plan,
    ) -> Self {
        Self { finish, lookup, tokens, first_token: 0, plan, layout: finish.layout(plan) }
    }

    /// The same view, for a plan that counts tokens from `first_token`.
    #[inline]
    pub fn starting_at(self, first_token: usize) -> Self {
        Self { first_token, ..self }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len(&self.plan.sequences).max(self.plan.padded_len)
    }

    pub fn n_sequences(&self) -> usize {
        self.layout.sequences.len().max(1)
    }

    /// The padding at one end, and its length.
    #[inline]
    fn padding(&self, end: Direction) -> Option<(&'a Padding, usize)> {
        let padding = self.finish.padding.as_ref().filter(|padding| padding.direction == end)?;
        Some((padding, self.len() - self.layout.len(&self.plan.sequences)))
    }

    /// Calls `take` with each stretch of the encoding, in order.
    #[inline]
    fn visit(&self, mut take: impl FnMut(Stretch<'a>)) {
        if let Some((padding, len)) = self.padding(Direction::Left) {
            take(Stretch::Padding(padding, len));
        }
        for segment in &self.layout.segments {
            take(match &segment.content {
                &Content::Window { sequence, index } => {
                    let Range { start, end } = self.plan.sequences[sequence].get(index);
                    Stretch::Text(segment, self.first_token + start..self.first_token + end)
                }
                Content::Special(special) => Stretch::Special(segment, special),
            });
        }
        if let Some((padding, len)) = self.padding(Direction::Right) {
            take(Stretch::Padding(padding, len));
        }
    }

    /// Calls `take` with all ids, some at a time.
    #[inline]
    pub fn visit_ids(&self, mut take: impl FnMut(&[u32])) {
        const CHUNK: usize = 64;
        self.visit(|stretch| match stretch {
            Stretch::Text(_, tokens) => take(&self.tokens.ids[tokens]),
            Stretch::Special(_, special) => take(&[special.id]),
            Stretch::Padding(padding, len) => {
                for done in (0..len).step_by(CHUNK) {
                    take(&[padding.pad_id; CHUNK][..CHUNK.min(len - done)]);
                }
            }
        });
    }

    pub fn ids(&self) -> Vec<u32> {
        let mut ids = memory::with_capacity(self.len());
        self.visit_ids(|some| ids.extend_from_slice(some));
        ids
    }

    /// Builds a field that has one value throughout each segment.
    fn field_by_segment(
        &self,
        of_segment: impl Fn(&Segment) -> u32,
        of_padding: impl Fn(&Padding) -> u32,
    ) -> Vec<u32> {
        let mut field = memory::with_capacity(self.len());
        self.visit(|stretch| {
            field.extend(match stretch {
                Stretch::Text(segment, tokens) => repeat_n(of_segment(segment), tokens.len()),
                Stretch::Special(segment, _) => repeat_n(of_segment(segment), 1),
                Stretch::Padding(padding, len) => repeat_n(of_padding(padding), len),
            });
        });
        field
    }

    pub fn type_ids(&self) -> Vec<u32> {
        self.field_by_segment(|segment| segment.type_id, |padding| padding.pad_type_id)
    }

    pub fn attention_mask(&self) -> Vec<u32> {
        self.field_by_segment(|_| 1, |_| 0)
    }

    pub fn special_tokens_mask(&self) -> Vec<u32> {
        self.field_by_segment(|segment| segment.is_special.into(), |_| 1)
    }

    /// Appends a field that only the tokens of the text have. `push` appends it for some of those,
    /// and the other tokens get `blank`.
    fn push_text_field<T: Copy>(
        &self,
        blank: T,
        out: &mut Vec<T>,
        mut push: impl FnMut(&Segment, Range<usize>, &mut Vec<T>),
    ) {
        memory::reserve(out, self.len());
        self.visit(|stretch| match stretch {
            Stretch::Text(segment, tokens) => push(segment, tokens, out),
            Stretch::Special(..) => memory::push(out, blank),
            Stretch::Padding(_, len) => memory::extend(out, repeat_n(blank, len)),
        });
    }

    pub fn word_ids(&self) -> Vec<u32> {
        let mut words = Vec::new();
        self.push_text_field(NO_WORD, &mut words, |_, tokens, out| {
            memory::extend_from_slice(out, &self.tokens.words[tokens]);
        });
        words
    }

    /// The text of each of some tokens: its spelling if it has one, or else the vocabulary's.
    fn texts_of(&self, indices: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        let (tokens, vocabulary) = (self.tokens, self.lookup.vocabulary);
        let mut spellings = spellings_in(&tokens.spellings, indices.clone()).iter().peekable();
        indices.map(move |index| match spellings.next_if(|spelling| spelling.index == index) {
            Some(spelling) => spelling.text.as_bytes(),
            None => vocabulary.bytes(tokens.ids[index]).unwrap_or_default(),
        })
    }

    /// Calls `take` with the text of each token.
    pub fn visit_texts(&self, mut take: impl FnMut(&[u8])) {
        // The spelling of a number is its digits, but it is shown as the token for numbers.
        let number_id = self.lookup.number_id;
        let number_token = number_id.and_then(|id| self.lookup.token(id)).unwrap_or_default();
        let mut show = |id: u32, text: &[u8]| {
            take(if Some(id) == number_id { number_token.as_bytes() } else { text });
        };
        self.visit(|stretch| match stretch {
            Stretch::Text(_, tokens) => {
                for (&id, text) in self.tokens.ids[tokens.clone()].iter().zip(self.texts_of(tokens))
                {
                    show(id, text);
                }
            }
            Stretch::Special(_, special) => show(special.id, special.token.as_bytes()),
            Stretch::Padding(padding, len) => {
                for _ in 0..len {
                    show(padding.pad_id, padding.pad_token.as_bytes());
                }
            }
        });
    }

    pub fn push_offsets(&self, out: &mut Vec<[u32; 2]>) {
        self.push_text_field([0, 0], out, |segment, tokens, out| {
            let first = out.len();
            memory::extend_from_slice(out, &self.tokens.offsets[tokens.clone()]);
            for trim in &segment.trims {
                let pairs = out[first..].iter_mut().zip(self.texts_of(tokens.clone()));
                for (index, (offsets, token)) in pairs.enumerate() {
                    trim.apply(index, token, offsets);
                }
            }
        });
    }

    /// Appends the number that each token stands for, or NaN.
    pub fn push_values(&self, out: &mut Vec<f64>) {
        self.push_text_field(f64::NAN, out, |_, tokens, out| {
            let first = out.len();
            memory::extend(out, repeat_n(f64::NAN, tokens.len()));
            for Spelling { index, text } in spellings_in(&self.tokens.spellings, tokens.clone()) {
                // A text may also spell the token for numbers itself, which then has no value.
                if Some(self.tokens.ids[*index]) == self.lookup.number_id
                    && text.starts_with(|c: char| c.is_ascii_digit())
                {
                    out[first + index - tokens.start] = text.parse().unwrap_or(f64::NAN);
                }
            }
        });
    }

    /// Builds all fields. The encodings that overflow are left out unless `with_overflow` is set.
    pub fn to_encoding(self, with_overflow: bool) -> Result<Encoding> {
        let counts = self.plan.window_counts();
        if counts == [1, 1] || !with_overflow {
            return Ok(self.build());
        }
        // The layouts that `Finish` keeps have no overflow, so this input needs its own.
        let counts = if self.plan.is_pair { &counts[..] } else { &counts[..1] };
        let processors = self.finish.processors.as_deref();
        let layout = Layout::new(processors, counts, self.plan.add_special_tokens)?;
        Ok(View { layout: &layout, ..self }.build())
    }

    /// The index of the first token of the segment at `index`.
    fn segment_start(&self, index: usize) -> usize {
        let padding = self.padding(Direction::Left).map_or(0, |(_, len)| len);
        let earlier = self.layout.segments[..index].iter();
        padding + earlier.map(|segment| segment.len(&self.plan.sequences)).sum::<usize>()
    }

    fn build(&self) -> Encoding {
        let overflowing = self.layout.overflowing.iter().map(|layout| View { layout, ..*self });
        let mut encoding = Encoding {
            ids: self.ids(),
            word_ids: self.word_ids(),
            type_ids: self.type_ids(),
            attention_mask: self.attention_mask(),
            special_tokens_mask: self.special_tokens_mask(),
            overflowing: memory::collect(overflowing.map(|view| view.build())),
            ..Encoding::default()
        };
        for (&sequence, segments) in &self.layout.sequences {
            let tokens = self.segment_start(segments.start)..self.segment_start(segments.end);
            encoding.sequences.insert(sequence, tokens);
        }
        self.push_offsets(&mut encoding.offsets);
        if self.lookup.number_id.is_some() {
            self.push_values(&mut encoding.values);
        }
        let mut text = Vec::new();
        self.visit_texts(|token| {
            memory::extend_from_slice(&mut text, token);
            memory::push(&mut encoding.token_ends, text.len());
        });
        encoding.token_text = String::from_utf8(text).expect("tokens are UTF-8");
        encoding
    }
}
