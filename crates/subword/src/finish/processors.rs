//! Post-processors. They follow `tokenizers` step by step, since it treats overflowing encodings
//! differently in each.

use crate::invalid;
use lexloom_core::Result;
use lexloom_core::memory;
use std::sync::Arc;

/// The most encodings that one input may overflow into.
pub const MAX_OVERFLOW: usize = 1 << 20;

/// A token that a post-processor puts in.
#[derive(Clone)]
pub struct Special {
    pub id: u32,
    pub token: Arc<str>,
}

#[derive(Clone)]
pub enum TemplatePiece {
    Sequence { index: usize, type_id: u32 },
    Specials { tokens: Vec<Special>, type_id: u32 },
}

#[derive(Clone)]
pub enum Processor {
    Template {
        single: Vec<TemplatePiece>,
        pair: Vec<TemplatePiece>,
    },
    Bert {
        cls: Special,
        sep: Special,
    },
    Roberta {
        cls: Special,
        sep: Special,
    },
    /// Takes the spaces at the ends of tokens out of their offsets, but for one put before a text.
    Trim {
        keeps_prefix: bool,
    },
    /// Numbers the sequences anew.
    Number,
}

/// What post-processors work on: an encoding, or only its layout.
pub trait Processed: Clone + Default {
    fn of_specials(tokens: &[Special], type_id: u32) -> Self;

    fn overflowing(&mut self) -> &mut Vec<Self>;

    /// Makes all of its tokens that sequence's.
    fn number(&mut self, sequence: usize);

    fn set_type(&mut self, type_id: u32);

    /// Makes it one sequence of ordinary tokens, between special ones.
    fn wrap(&mut self, sequence: usize, before: Option<&Special>, after: &Special, type_id: u32);

    /// Takes the spaces at the ends of tokens out of their offsets.
    fn trim(&mut self, keeps_prefix: bool);

    /// Appends the tokens and sequences of `next`, but not what overflows from it.
    fn append(&mut self, next: &Self, growing_offsets: bool);

    /// Changes it and each that overflows from it.
    fn each(&mut self, change: impl Fn(&mut Self)) {
        change(self);
        self.overflowing().iter_mut().for_each(change);
    }

    /// The two end to end, overflowing into every other pairing of their windows.
    fn then(mut self, mut next: Self, growing_offsets: bool) -> Result<Self> {
        let own_rest = self.overflowing().clone();
        let next_rest = next.overflowing().clone();
        check_overflow((own_rest.len() + 1).saturating_mul(next_rest.len() + 1))?;
        let mut pairings = Vec::new();
        for own in &own_rest {
            for other in [&next].into_iter().chain(&next_rest) {
                memory::push(&mut pairings, own.clone().then(other.clone(), growing_offsets)?);
            }
        }
        for other in next_rest {
            memory::push(&mut pairings, self.clone().then(other, growing_offsets)?);
        }
        *self.overflowing() = pairings;
        self.append(&next, growing_offsets);
        Ok(self)
    }

    /// All of them end to end.
    fn joined(all: Vec<Self>, growing_offsets: bool) -> Result<Self> {
        all.into_iter().try_fold(Self::default(), |whole, next| whole.then(next, growing_offsets))
    }
}

pub fn check_overflow(encodings: usize) -> Result<()> {
    if encodings > MAX_OVERFLOW {
        return Err(invalid(format!(
            "one input may overflow into {MAX_OVERFLOW} encodings at most"
        )));
    }
    // Each is a few small allocations, which are copied a few times.
    memory::require(encodings * 1024);
    Ok(())
}

/// Runs `processors` on one or two sequences, and joins what they give. `check` may refuse what
/// each step has made.
pub fn process<T: Processed>(
    processors: Option<&[Processor]>,
    mut sequences: Vec<T>,
    adds_specials: bool,
    check: impl Fn(&[T]) -> Result<()>,
) -> Result<T> {
    let Some(processors) = processors else {
        if sequences.len() == 1 {
            return Ok(sequences.remove(0));
        }
        return T::joined(Processor::Number.apply(sequences, adds_specials)?, false);
    };
    for (index, sequence) in sequences.iter_mut().enumerate() {
        sequence.each(|sequence| sequence.number(index));
        sequence.set_type(index as u32);
    }
    for processor in processors {
        sequences = processor.apply(sequences, adds_specials)?;
        check(&sequences)?;
    }
    T::joined(sequences, false)
}

impl Processor {
    pub fn special_tokens(&self, is_pair: bool) -> usize {
        let count = |piece: &TemplatePiece| {
            if let TemplatePiece::Specials { tokens, .. } = piece { tokens.len() } else { 0 }
        };
        match self {
            Self::Template { single, pair } => {
                if is_pair { pair } else { single }.iter().map(count).sum()
            }
            Self::Bert { .. } => 2 + usize::from(is_pair),
            Self::Roberta { .. } => 2 + 2 * usize::from(is_pair),
            Self::Trim { .. } | Self::Number => 0,
        }
    }

    fn apply<T: Processed>(&self, mut encodings: Vec<T>, adds_specials: bool) -> Result<Vec<T>> {
        if let Self::Template { single, pair } = self {
            return match encodings.len() {
                1 => fill(single, &mut encodings, adds_specials),
                2 => fill(pair, &mut encodings, adds_specials),
                _ => {
                    Err(invalid("a template must not follow another that has more than two pieces"))
                }
            };
        }
        for (index, encoding) in encodings.iter_mut().enumerate() {
            let sequence = index.min(1);
            match self {
                Self::Bert { cls, sep } if adds_specials => encoding.each(|encoding| {
                    encoding.wrap(sequence, (index == 0).then_some(cls), sep, sequence as u32)
                }),
                Self::Roberta { cls, sep } if adds_specials => encoding.each(|encoding| {
                    encoding.set_type(0);
                    encoding.wrap(sequence, Some(if index == 0 { cls } else { sep }), sep, 0);
                }),
                Self::Roberta { .. } => encoding.set_type(0),
                &Self::Trim { keeps_prefix } => {
                    encoding.each(|encoding| encoding.trim(keeps_prefix))
                }
                Self::Number => encoding.number(index),
                _ => {}
            }
        }
        Ok(encodings)
    }
}

fn fill<T: Processed>(
    template: &[TemplatePiece],
    encodings: &mut [T],
    adds_specials: bool,
) -> Result<Vec<T>> {
    let mut filled = Vec::new();
    for piece in template {
        match *piece {
            TemplatePiece::Sequence { index, type_id } => {
                let encoding = encodings
                    .get_mut(index)
                    .ok_or_else(|| invalid("the template for one text names a second"))?;
                encoding.set_type(type_id);
                encoding.number(index);
                filled.push(encoding.clone());
            }
            TemplatePiece::Specials { ref tokens, type_id } if adds_specials => {
                filled.push(T::of_specials(tokens, type_id))
            }
            TemplatePiece::Specials { .. } => {}
        }
    }
    Ok(filled)
}
