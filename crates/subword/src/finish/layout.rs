//! The layout of an encoding: where each stretch of its tokens comes from.
//!
//! Post-processors run on a layout just as they do on an encoding. They move its segments about,
//! and each segment stands for a window of tokens or for one special token.

use super::processors::{Processable, Processor, Special, check_overflow, process};
use super::trim::Trim;
use super::windows::Windows;
use crate::invalid;
use lexloom_core::Result;
use std::collections::BTreeMap;
use std::ops::Range;

/// The greatest number of segments in one encoding.
const MAX_SEGMENTS: usize = 1 << 12;

/// An encoding without its tokens.
#[derive(Clone, Default)]
pub struct Layout {
    pub segments: Vec<Segment>,
    /// The segments that each sequence has.
    pub sequences: BTreeMap<usize, Range<usize>>,
    pub overflowing: Vec<Layout>,
}

/// Neighbouring tokens that post-processors treat alike.
#[derive(Clone)]
pub struct Segment {
    pub content: Content,
    pub type_id: u32,
    /// What the tokens have in the mask of special tokens.
    pub is_special: bool,
    /// How their offsets are trimmed, in order.
    pub trims: Vec<Trim>,
}

#[derive(Clone)]
pub enum Content {
    /// The window at `index` among those that a sequence was cut into.
    Window {
        sequence: usize,
        index: usize,
    },
    Special(Special),
}

impl Segment {
    fn special(token: &Special, type_id: u32) -> Self {
        let content = Content::Special(token.clone());
        Self { content, type_id, is_special: true, trims: Vec::new() }
    }

    /// The number of its tokens.
    #[inline]
    pub fn len(&self, sequences: &[Windows; 2]) -> usize {
        match self.content {
            Content::Window { sequence, index } => sequences[sequence].get(index).len(),
            Content::Special(_) => 1,
        }
    }
}

impl Layout {
    /// The layout of one or two sequences, given how many windows each was cut into.
    pub fn new(
        processors: Option<&[Processor]>,
        window_counts: &[usize],
        add_special_tokens: bool,
    ) -> Result<Self> {
        check_overflow(window_counts.iter().product())?;
        let mut layouts = Vec::new();
        for (sequence, &count) in window_counts.iter().enumerate() {
            let mut layout = Self::of_window(sequence, 0);
            layout.overflowing = (1..count).map(|index| Self::of_window(sequence, index)).collect();
            layouts.push(layout);
        }
        process(processors, layouts, add_special_tokens, |layouts: &[Self]| {
            if layouts.iter().map(|layout| layout.segments.len()).sum::<usize>() > MAX_SEGMENTS {
                return Err(invalid(format!(
                    "post-processors may put in {MAX_SEGMENTS} tokens at most"
                )));
            }
            Ok(())
        })
    }

    fn of_window(sequence: usize, index: usize) -> Self {
        let segment = Segment {
            content: Content::Window { sequence, index },
            type_id: sequence as u32,
            is_special: false,
            trims: Vec::new(),
        };
        Self { segments: vec![segment], ..Self::default() }
    }

    /// The number of tokens, without padding.
    #[inline]
    pub fn len(&self, sequences: &[Windows; 2]) -> usize {
        self.segments.iter().map(|segment| segment.len(sequences)).sum()
    }
}

impl Processable for Layout {
    fn of_specials(tokens: &[Special], type_id: u32) -> Self {
        let segments = tokens.iter().map(|token| Segment::special(token, type_id)).collect();
        Self { segments, ..Self::default() }
    }

    fn overflowing(&mut self) -> &mut Vec<Self> {
        &mut self.overflowing
    }

    fn set_sequence(&mut self, sequence: usize) {
        self.sequences.insert(sequence, 0..self.segments.len());
    }

    fn set_type(&mut self, type_id: u32) {
        for segment in &mut self.segments {
            segment.type_id = type_id;
        }
    }

    fn wrap(&mut self, sequence: usize, before: Option<&Special>, after: &Special, type_id: u32) {
        let start = usize::from(before.is_some());
        self.sequences = [(sequence, start..start + self.segments.len())].into();
        for segment in &mut self.segments {
            segment.is_special = false;
        }
        if let Some(token) = before {
            self.segments.insert(0, Segment::special(token, type_id));
        }
        self.segments.push(Segment::special(after, type_id));
    }

    fn trim(&mut self, keeps_prefix: bool) {
        for (index, segment) in self.segments.iter_mut().enumerate() {
            segment.trims.push(Trim { keeps_prefix, is_at_start: index == 0 });
        }
    }

    fn append(&mut self, next: &Self, _growing_offsets: bool) {
        let shift = self.segments.len();
        for (&sequence, segments) in &next.sequences {
            self.sequences.insert(sequence, shift + segments.start..shift + segments.end);
        }
        self.segments.extend_from_slice(&next.segments);
    }
}
