//! Reading the fields of an encoding off its layout.

use super::layout::{Layout, Part, Source, Trim};
use super::{Direction, Encoding, Padding, Plan, Special};
use crate::stages::char_of_byte;
use crate::stored::Stored;
use crate::tokenizer::State;
use crate::tokens::{NO_WORD, Tokens};
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_core::text::{Units, Utf8, first_char};
use lexloom_tables::Batch;
use std::iter::repeat_n;
use std::ops::Range;
use std::sync::Arc;

/// The ids of one input. Its other fields are worked out when they are asked for.
#[derive(Clone)]
pub struct Encoded {
    pub(crate) state: Arc<State>,
    /// Shared with the rest of its [`Group`](crate::Group).
    pub(crate) tokens: Stored,
    pub(crate) plan: Plan,
}

/// Where the tokens of a group came from; see [`Encoded::details`].
#[derive(Clone)]
pub struct Details(pub(crate) Stored);

/// One encoding, as its layout over some tokens.
#[derive(Clone, Copy)]
pub struct View<'a> {
    state: &'a State,
    tokens: &'a Tokens,
    /// The token that the plan counts from.
    first_token: usize,
    plan: &'a Plan,
    layout: &'a Layout,
}

/// Neighbouring tokens of an encoding that are alike.
enum Stretch<'a> {
    Window(&'a Part, Range<usize>),
    Special(&'a Part, &'a Special),
    Padding(&'a Padding, usize),
}

impl Encoded {
    /// For the fields that its layout alone decides.
    #[inline]
    fn view(&self) -> View<'_> {
        static NO_TOKENS: Tokens = Tokens::EMPTY;
        View::new(&self.state, &NO_TOKENS, &self.plan)
    }

    #[inline]
    fn read<T>(&self, tokens: &Stored, read: impl FnOnce(View) -> T) -> T {
        tokens.read(|tokens, first_token| read(View { tokens, first_token, ..self.view() }))
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.view().len()
    }

    /// About the number of tokens with those that truncation cut off.
    pub fn len_with_overflow(&self) -> usize {
        self.plan.cuts.iter().fold(self.len(), |len, cut| len.saturating_mul(cut.windows().max(1)))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether truncation cut anything off.
    pub fn is_truncated(&self) -> bool {
        self.plan.cuts.iter().any(|cut| cut.windows() > 1)
    }

    /// The number of sequences.
    pub fn n_sequences(&self) -> usize {
        self.view().layout.sequences.len().max(1)
    }

    /// The id of each token.
    pub fn ids(&self) -> Vec<u32> {
        self.read(&self.tokens, |view| view.ids())
    }

    /// The type id of each token.
    pub fn type_ids(&self) -> Vec<u32> {
        self.view().type_ids()
    }

    /// 0 for padding, and 1 for each other token.
    pub fn attention_mask(&self) -> Vec<u32> {
        self.view().attention_mask()
    }

    /// 1 for padding and for each token that the post-processor put in, and 0 for the others.
    pub fn special_tokens_mask(&self) -> Vec<u32> {
        self.view().special_tokens_mask()
    }

    /// Where each token starts and ends, in the units of its text. Here and below, `details` must
    /// be those of its own group.
    pub fn offsets(&self, details: &Details) -> Vec<[u32; 2]> {
        let mut offsets = Vec::new();
        self.read(&details.0, |view| view.push_offsets(&mut offsets));
        offsets
    }

    /// The word of each token, or [`NO_WORD`].
    pub fn word_ids(&self, details: &Details) -> Vec<u32> {
        self.read(&details.0, |view| view.word_ids())
    }

    /// The text of each token, as UTF-8.
    pub fn tokens(&self, details: &Details) -> Batch {
        let mut texts = Batch::default();
        self.read(&details.0, |view| view.visit_texts(|text| texts.push([text])));
        texts
    }

    /// All fields, perhaps with what truncation cut off.
    pub fn to_encoding(&self, details: &Details, has_overflow: bool) -> Result<Encoding> {
        self.read(&details.0, |view| view.to_encoding(has_overflow))
    }
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(state: &'a State, tokens: &'a Tokens, plan: &'a Plan) -> Self {
        Self { state, tokens, first_token: 0, plan, layout: state.finish.layout(plan) }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.layout.len(&self.plan.cuts).max(self.plan.padded)
    }

    #[inline]
    fn padding(self, direction: Direction) -> Option<(&'a Padding, usize)> {
        let padding =
            self.state.finish.padding.as_ref().filter(|padding| padding.direction == direction)?;
        Some((padding, self.len() - self.layout.len(&self.plan.cuts)))
    }

    #[inline]
    fn visit(self, mut take: impl FnMut(Stretch<'a>)) {
        self.padding(Direction::Left)
            .into_iter()
            .for_each(|(padding, len)| take(Stretch::Padding(padding, len)));
        for part in &self.layout.parts {
            take(match &part.source {
                &Source::Window { sequence, index } => {
                    let Range { start, end } = self.plan.cuts[sequence].window(index);
                    Stretch::Window(part, self.first_token + start..self.first_token + end)
                }
                Source::Special(special) => Stretch::Special(part, special),
            });
        }
        self.padding(Direction::Right)
            .into_iter()
            .for_each(|(padding, len)| take(Stretch::Padding(padding, len)));
    }

    #[inline]
    pub fn visit_ids(self, mut take: impl FnMut(&[u32])) {
        self.visit(|stretch| match stretch {
            Stretch::Window(_, tokens) => take(&self.tokens.ids[tokens]),
            Stretch::Special(_, special) => take(&[special.id]),
            Stretch::Padding(padding, len) => (0..len)
                .step_by(64)
                .for_each(|done| take(&[padding.pad_id; 64][..64.min(len - done)])),
        })
    }

    fn ids(self) -> Vec<u32> {
        let mut ids = memory::with_capacity(self.len());
        self.visit_ids(|some| ids.extend_from_slice(some));
        ids
    }

    /// A field that is the same all through each part.
    fn by_part(
        self,
        of_part: impl Fn(&Part) -> u32,
        of_padding: impl Fn(&Padding) -> u32,
    ) -> Vec<u32> {
        let mut field = memory::with_capacity(self.len());
        self.visit(|stretch| {
            field.extend(match stretch {
                Stretch::Window(part, tokens) => repeat_n(of_part(part), tokens.len()),
                Stretch::Special(part, _) => repeat_n(of_part(part), 1),
                Stretch::Padding(padding, len) => repeat_n(of_padding(padding), len),
            })
        });
        field
    }

    fn type_ids(self) -> Vec<u32> {
        self.by_part(|part| part.type_id, |padding| padding.pad_type_id)
    }

    fn attention_mask(self) -> Vec<u32> {
        self.by_part(|_| 1, |_| 0)
    }

    fn special_tokens_mask(self) -> Vec<u32> {
        self.by_part(|part| part.is_special.into(), |_| 1)
    }

    /// Appends a field that only the text's own tokens have, and `blank` for the others.
    fn by_token<T: Copy>(
        self,
        blank: T,
        out: &mut Vec<T>,
        mut push: impl FnMut(&Part, Range<usize>, &mut Vec<T>),
    ) {
        lexloom_core::memory::reserve(out, self.len());
        self.visit(|stretch| match stretch {
            Stretch::Window(part, tokens) => push(part, tokens, out),
            Stretch::Special(..) => memory::push(out, blank),
            Stretch::Padding(_, len) => memory::extend(out, repeat_n(blank, len)),
        })
    }

    fn word_ids(self) -> Vec<u32> {
        let mut words = Vec::new();
        self.by_token(NO_WORD, &mut words, |_, tokens, out| {
            memory::extend_from_slice(out, &self.tokens.words[tokens])
        });
        words
    }

    fn spellings(self, tokens: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        let mut others = self.tokens.spellings_in(tokens.clone()).iter().peekable();
        tokens.map(move |index| match others.next_if(|(other, _)| *other == index) {
            Some((_, text)) => text.as_bytes(),
            None => {
                self.state.pipeline.vocabulary.bytes(self.tokens.ids[index]).unwrap_or_default()
            }
        })
    }

    fn visit_texts(self, mut take: impl FnMut(&[u8])) {
        let number = self.state.number.map(|id| (id, self.state.token(id).unwrap_or_default()));
        let mut take = |id: u32, text: &[u8]| {
            take(number.filter(|number| number.0 == id).map_or(text, |(_, name)| name.as_bytes()))
        };
        self.visit(|stretch| match stretch {
            Stretch::Window(_, tokens) => {
                let ids = &self.tokens.ids[tokens.clone()];
                ids.iter().zip(self.spellings(tokens)).for_each(|(&id, text)| take(id, text))
            }
            Stretch::Special(_, special) => take(special.id, special.token.as_bytes()),
            Stretch::Padding(padding, len) => {
                (0..len).for_each(|_| take(padding.pad_id, padding.pad_token.as_bytes()))
            }
        })
    }

    pub fn push_offsets(self, out: &mut Vec<[u32; 2]>) {
        self.by_token([0, 0], out, |part, tokens, out| {
            let first = out.len();
            memory::extend_from_slice(out, &self.tokens.offsets[tokens.clone()]);
            for rule in &part.trims {
                for ((index, offsets), token) in
                    out[first..].iter_mut().enumerate().zip(self.spellings(tokens.clone()))
                {
                    trim(*rule, index, token, offsets);
                }
            }
        })
    }

    /// The number that each token stands for, or NaN.
    pub fn push_values(self, out: &mut Vec<f64>) {
        self.by_token(f64::NAN, out, |_, tokens, out| {
            let first = out.len();
            memory::extend(out, repeat_n(f64::NAN, tokens.len()));
            for (index, text) in self.tokens.spellings_in(tokens.clone()) {
                if Some(self.tokens.ids[*index]) == self.state.number
                    && text.starts_with(|c: char| c.is_ascii_digit())
                {
                    out[first + index - tokens.start] = text.parse().unwrap_or(f64::NAN);
                }
            }
        })
    }

    /// All fields. The tokens must have their details.
    pub fn to_encoding(self, has_overflow: bool) -> Result<Encoding> {
        let windows = self.plan.cuts.each_ref().map(|cut| cut.windows());
        if windows == [1, 1] || !has_overflow {
            return Ok(self.fields());
        }
        let (processors, windows) =
            (self.state.finish.processors.as_deref(), &windows[..=usize::from(self.plan.is_pair)]);
        Ok(View { layout: &Layout::new(processors, windows, self.plan.adds_specials)?, ..self }
            .fields())
    }

    fn fields(self) -> Encoding {
        let start = self.padding(Direction::Left).map_or(0, |(_, len)| len);
        let place = |part: usize| {
            start
                + self.layout.parts[..part]
                    .iter()
                    .map(|part| part.len(&self.plan.cuts))
                    .sum::<usize>()
        };
        let mut encoding = Encoding {
            ids: self.ids(),
            word_ids: self.word_ids(),
            type_ids: self.type_ids(),
            attention_mask: self.attention_mask(),
            special_tokens_mask: self.special_tokens_mask(),
            overflowing: memory::collect(
                self.layout.overflowing.iter().map(|layout| View { layout, ..self }.fields()),
            ),
            sequences: self
                .layout
                .sequences
                .iter()
                .map(|(&id, parts)| (id, place(parts.start)..place(parts.end)))
                .collect(),
            ..Encoding::default()
        };
        self.push_offsets(&mut encoding.offsets);
        if self.state.number.is_some() {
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

pub(super) fn trim(rule: Trim, index: usize, token: &[u8], [start, end]: &mut [u32; 2]) {
    let (units, is_space) = (Utf8(token), |c: u32| {
        c == u32::from(char_of_byte(b' ')) || char::from_u32(c).is_some_and(char::is_whitespace)
    });
    let (mut leading, mut trailing, mut from, mut to) = (0, 0, 0, token.len());
    while let Some((_, width)) =
        (from < token.len()).then(|| first_char(&token[from..])).filter(|&(c, _)| is_space(c))
    {
        (leading, from) = (leading + 1, from + width);
    }
    while let Some((_, width)) =
        (to > 0).then(|| units.char_before(to)).filter(|&(c, _)| is_space(c))
    {
        (trailing, to) = (trailing + 1, to - width);
    }
    let is_first = (rule.leads && index == 0) || *start == 0;
    if !(rule.keeps_prefix && is_first && leading == 1) {
        *start = (*start + leading).min(*end);
    }
    *end = end.checked_sub(trailing).map_or(*end, |end| end.max(*start));
}
