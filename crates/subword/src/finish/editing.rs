//! Changes an encoding that has all of its fields, as the methods of `tokenizers.Encoding` do.

use super::processors::{Processable, check_overflow};
use super::trim::Trim;
use super::windows::Windows;
use super::{Encoding, Special};
use crate::spec::{Direction, Padding, Truncation};
use crate::tokens::NO_WORD;
use lexloom_core::Result;
use lexloom_core::memory;
use std::mem::take;
use std::ops::Range;

impl Encoding {
    /// Keeps `max_length` tokens, and cuts off the others at the end that `direction` names. They
    /// overflow into further encodings, each of which repeats `stride` tokens of the one before it.
    pub fn truncate(
        &mut self,
        max_length: usize,
        stride: usize,
        direction: Direction,
    ) -> Result<()> {
        let truncation = Truncation { max_length, stride, direction, ..Truncation::default() };
        self.cut(&truncation.cut_alone(self.ids.len())?)
    }

    pub(super) fn cut(&mut self, windows: &Windows) -> Result<()> {
        if windows.count() == 1 {
            return Ok(());
        }
        check_overflow(windows.count())?;
        let whole = take(self);
        if windows.get(0).is_empty() {
            self.overflowing.push(whole);
            return Ok(());
        }
        *self = whole.slice(windows.get(0));
        self.overflowing =
            memory::collect((1..windows.count()).map(|index| whole.slice(windows.get(index))));
        Ok(())
    }

    /// A copy of some tokens. It has no sequences, and nothing overflows from it.
    pub(super) fn slice(&self, tokens: Range<usize>) -> Self {
        let start_of = |token: usize| token.checked_sub(1).map_or(0, |last| self.token_ends[last]);
        let text = start_of(tokens.start)..start_of(tokens.end);
        let mut token_text = String::new();
        memory::push_str(&mut token_text, &self.token_text[text.clone()]);
        Self {
            ids: memory::to_vec(&self.ids[tokens.clone()]),
            type_ids: memory::to_vec(&self.type_ids[tokens.clone()]),
            offsets: memory::to_vec(&self.offsets[tokens.clone()]),
            word_ids: memory::to_vec(&self.word_ids[tokens.clone()]),
            attention_mask: memory::to_vec(&self.attention_mask[tokens.clone()]),
            special_tokens_mask: memory::to_vec(&self.special_tokens_mask[tokens.clone()]),
            values: memory::to_vec(self.values.get(tokens.clone()).unwrap_or_default()),
            token_ends: memory::collect(self.token_ends[tokens].iter().map(|end| end - text.start)),
            token_text,
            ..Self::default()
        }
    }

    /// Pads this encoding, and each encoding that overflows from it.
    pub fn pad(&mut self, padding: &Padding) -> Result<()> {
        padding.check()?;
        self.pad_to(padding.target(self.ids.len()), padding);
        Ok(())
    }

    fn pad_to(&mut self, length: usize, padding: &Padding) {
        let mut overflowing = take(&mut self.overflowing);
        for encoding in &mut overflowing {
            encoding.pad_to(length, padding);
        }
        let mut pads = Self::default();
        for _ in self.ids.len()..length {
            pads.push_special(padding.pad_id, &padding.pad_token, padding.pad_type_id);
        }
        pads.attention_mask.fill(0);
        if padding.direction == Direction::Left {
            std::mem::swap(self, &mut pads);
        }
        self.append(&pads, false);
        self.overflowing = overflowing;
    }

    /// Joins encodings end to end. With `growing_offsets`, the offsets of each continue from the
    /// end of the one before it.
    pub fn merge(encodings: Vec<Self>, growing_offsets: bool) -> Result<Self> {
        Self::concat_all(encodings, growing_offsets)
    }

    /// Assigns all tokens to the sequence with this number.
    pub fn set_sequence_id(&mut self, sequence: usize) {
        self.sequences.insert(sequence, 0..self.ids.len());
    }

    fn push_special(&mut self, id: u32, token: &str, type_id: u32) {
        memory::push(&mut self.ids, id);
        memory::push(&mut self.type_ids, type_id);
        memory::push(&mut self.offsets, [0, 0]);
        memory::push(&mut self.word_ids, NO_WORD);
        memory::push(&mut self.attention_mask, 1);
        memory::push(&mut self.special_tokens_mask, 1);
        self.push_token(token);
    }
}

impl Processable for Encoding {
    fn of_specials(tokens: &[Special], type_id: u32) -> Self {
        let mut encoding = Self::default();
        for special in tokens {
            encoding.push_special(special.id, &special.token, type_id);
        }
        encoding
    }

    fn overflowing(&mut self) -> &mut Vec<Self> {
        &mut self.overflowing
    }

    fn set_sequence(&mut self, sequence: usize) {
        self.set_sequence_id(sequence);
    }

    fn set_type(&mut self, type_id: u32) {
        self.type_ids.fill(type_id);
    }

    fn wrap(&mut self, sequence: usize, before: Option<&Special>, after: &Special, type_id: u32) {
        let mut inner = take(self);
        inner.attention_mask.fill(1);
        inner.special_tokens_mask.fill(0);
        inner.sequences = [(sequence, 0..inner.ids.len())].into();
        *self = Self::of_specials(before.cloned().as_slice(), type_id);
        self.append(&inner, false);
        self.append(&Self::of_specials(std::slice::from_ref(after), type_id), false);
        // The caller wraps each overflowing encoding next. As in `tokenizers`, those lose their own
        // overflow.
        self.overflowing = inner.overflowing;
        for encoding in &mut self.overflowing {
            encoding.overflowing.clear();
        }
    }

    fn trim(&mut self, keeps_prefix: bool) {
        let mut offsets = take(&mut self.offsets);
        for (index, (token, offsets)) in self.tokens().zip(&mut offsets).enumerate() {
            Trim { keeps_prefix, is_at_start: true }.apply(index, token.as_bytes(), offsets);
        }
        self.offsets = offsets;
    }

    fn append(&mut self, next: &Self, growing_offsets: bool) {
        let len = self.ids.len();
        for (&sequence, tokens) in &next.sequences {
            self.sequences.insert(sequence, len + tokens.start..len + tokens.end);
        }
        let shift = self.offsets.last().filter(|_| growing_offsets).map_or(0, |[_, end]| *end);
        let shifted = |offsets: &[u32; 2]| offsets.map(|offset| offset.saturating_add(shift));
        memory::extend(&mut self.offsets, next.offsets.iter().map(shifted));
        memory::extend_from_slice(&mut self.ids, &next.ids);
        memory::extend_from_slice(&mut self.type_ids, &next.type_ids);
        memory::extend_from_slice(&mut self.word_ids, &next.word_ids);
        memory::extend_from_slice(&mut self.attention_mask, &next.attention_mask);
        memory::extend_from_slice(&mut self.special_tokens_mask, &next.special_tokens_mask);
        if !(self.values.is_empty() && next.values.is_empty()) {
            memory::resize(&mut self.values, len, f64::NAN);
            memory::extend_from_slice(&mut self.values, &next.values);
            memory::resize(&mut self.values, self.ids.len(), f64::NAN);
        }
        for token in next.tokens() {
            self.push_token(token);
        }
    }
}
