//! What post-processors make of the names of windows, in place of their tokens.

use super::lengths::Cut;
use super::processors::{Processed, Processor, Special, check_overflow, process};
use crate::invalid;
use lexloom_core::Result;
use std::collections::BTreeMap;
use std::ops::Range;

/// The most parts of one encoding.
const MAX_PARTS: usize = 1 << 12;

#[derive(Clone)]
pub enum Source {
    Window { sequence: usize, index: usize },
    Special(Special),
}

/// One trimming of a part's offsets.
#[derive(Clone, Copy)]
pub struct Trim {
    pub keeps_prefix: bool,
    /// Whether the part was the first of its encoding then.
    pub leads: bool,
}

#[derive(Clone)]
pub struct Part {
    pub source: Source,
    pub type_id: u32,
    pub is_special: bool,
    pub trims: Vec<Trim>,
}

/// An encoding, less its tokens.
#[derive(Clone, Default)]
pub struct Layout {
    pub parts: Vec<Part>,
    /// The parts that each sequence has.
    pub sequences: BTreeMap<usize, Range<usize>>,
    pub overflowing: Vec<Layout>,
}

impl Part {
    fn special(token: &Special, type_id: u32) -> Self {
        Self {
            source: Source::Special(token.clone()),
            type_id,
            is_special: true,
            trims: Vec::new(),
        }
    }

    #[inline]
    pub fn len(&self, cuts: &[Cut; 2]) -> usize {
        match self.source {
            Source::Window { sequence, index } => cuts[sequence].window(index).len(),
            Source::Special(_) => 1,
        }
    }
}

impl Layout {
    /// The layout of one or two sequences with so many windows each.
    pub fn new(
        processors: Option<&[Processor]>,
        windows: &[usize],
        adds_specials: bool,
    ) -> Result<Self> {
        check_overflow(windows.iter().product())?;
        let sequence = |(sequence, &windows): (usize, &usize)| {
            let window = |index| {
                let source = Source::Window { sequence, index };
                Self::of(vec![Part {
                    source,
                    type_id: sequence as u32,
                    is_special: false,
                    trims: Vec::new(),
                }])
            };
            Self { overflowing: (1..windows).map(window).collect(), ..window(0) }
        };
        let layouts = windows.iter().enumerate().map(sequence).collect();
        process(processors, layouts, adds_specials, |layouts: &[Self]| {
            if layouts.iter().map(|layout| layout.parts.len()).sum::<usize>() > MAX_PARTS {
                return Err(invalid(format!(
                    "post-processors may put in {MAX_PARTS} tokens at most"
                )));
            }
            Ok(())
        })
    }

    fn of(parts: Vec<Part>) -> Self {
        Self { parts, ..Self::default() }
    }

    #[inline]
    pub fn len(&self, cuts: &[Cut; 2]) -> usize {
        self.parts.iter().map(|part| part.len(cuts)).sum()
    }
}

impl Processed for Layout {
    fn of_specials(tokens: &[Special], type_id: u32) -> Self {
        Self::of(tokens.iter().map(|token| Part::special(token, type_id)).collect())
    }

    fn overflowing(&mut self) -> &mut Vec<Self> {
        &mut self.overflowing
    }

    fn number(&mut self, sequence: usize) {
        self.sequences.insert(sequence, 0..self.parts.len());
    }

    fn set_type(&mut self, type_id: u32) {
        self.parts.iter_mut().for_each(|part| part.type_id = type_id);
    }

    fn wrap(&mut self, sequence: usize, before: Option<&Special>, after: &Special, type_id: u32) {
        let start = usize::from(before.is_some());
        self.sequences = [(sequence, start..start + self.parts.len())].into();
        self.parts.iter_mut().for_each(|part| part.is_special = false);
        self.parts.splice(..0, before.map(|token| Part::special(token, type_id)));
        self.parts.push(Part::special(after, type_id));
    }

    fn trim(&mut self, keeps_prefix: bool) {
        for (index, part) in self.parts.iter_mut().enumerate() {
            part.trims.push(Trim { keeps_prefix, leads: index == 0 });
        }
    }

    fn append(&mut self, next: &Self, _growing_offsets: bool) {
        let shift = self.parts.len();
        self.sequences.extend(
            next.sequences.iter().map(|(&id, parts)| (id, shift + parts.start..shift + parts.end)),
        );
        self.parts.extend_from_slice(&next.parts);
    }
}
