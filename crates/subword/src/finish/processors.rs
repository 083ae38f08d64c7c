//! Compiled post-processors. They follow `tokenizers` step by step, because each of its
//! post-processors treats overflowing encodings in a slightly different way.

use crate::invalid;
use lexloom_core::Result;
use lexloom_core::memory;
use std::sync::Arc;

/// The greatest number of encodings that one input may overflow into.
const MAX_OVERFLOW: usize = 1 << 20;

/// A token that a post-processor adds.
#[derive(Clone)]
pub struct Special {
    pub id: u32,
    pub token: Arc<str>,
}

/// An item of a template, with its name resolved.
#[derive(Clone)]
pub enum TemplateItem {
    Sequence { index: usize, type_id: u32 },
    Specials { tokens: Vec<Special>, type_id: u32 },
}

#[derive(Clone)]
pub enum Processor {
    Template {
        single: Vec<TemplateItem>,
        pair: Vec<TemplateItem>,
    },
    Bert {
        cls: Special,
        sep: Special,
    },
    Roberta {
        cls: Special,
        sep: Special,
    },
    /// Takes the spaces at the ends of tokens out of their offsets. See [`super::trim::Trim`].
    Trim {
        keeps_prefix: bool,
    },
    /// Assigns each encoding to the sequence that has its index.
    NumberSequences,
}

/// What post-processors work on: an encoding, or only its layout.
pub trait Processable: Clone + Default {
    fn of_specials(tokens: &[Special], type_id: u32) -> Self;

    fn overflowing(&mut self) -> &mut Vec<Self>;

    /// Assigns all tokens to the sequence with this number.
    fn set_sequence(&mut self, sequence: usize);

    fn set_type(&mut self, type_id: u32);

    /// Makes all tokens ordinary tokens of `sequence`, and puts special tokens around them.
    fn wrap(&mut self, sequence: usize, before: Option<&Special>, after: &Special, type_id: u32);

    /// Takes the spaces at the ends of tokens out of their offsets.
    fn trim(&mut self, keeps_prefix: bool);

    /// Appends the tokens and sequences of `next`, but not what overflows from it.
    fn append(&mut self, next: &Self, growing_offsets: bool);

    /// Calls `change` on this encoding, and on each that overflows from it.
    fn for_each_window(&mut self, change: impl Fn(&mut Self)) {
        change(self);
        for overflowing in self.overflowing() {
            change(overflowing);
        }
    }

    /// Joins two encodings. Every other pairing of their windows overflows from the result.
    fn concat(mut self, mut next: Self, growing_offsets: bool) -> Result<Self> {
        let overflow = self.overflowing().clone();
        let next_overflow = next.overflowing().clone();
        check_overflow((overflow.len() + 1).saturating_mul(next_overflow.len() + 1))?;
        let mut pairings = Vec::new();
        for window in &overflow {
            for other in [&next].into_iter().chain(&next_overflow) {
                memory::push(&mut pairings, window.clone().concat(other.clone(), growing_offsets)?);
            }
        }
        for other in next_overflow {
            memory::push(&mut pairings, self.clone().concat(other, growing_offsets)?);
        }
        *self.overflowing() = pairings;
        self.append(&next, growing_offsets);
        Ok(self)
    }

    /// Joins any number of encodings.
    fn concat_all(all: Vec<Self>, growing_offsets: bool) -> Result<Self> {
        all.into_iter().try_fold(Self::default(), |whole, next| whole.concat(next, growing_offsets))
    }
}

pub fn check_overflow(encodings: usize) -> Result<()> {
    if encodings > MAX_OVERFLOW {
        return Err(invalid(format!(
            "one input may overflow into {MAX_OVERFLOW} encodings at most"
        )));
    }
    // Each encoding is a few small allocations, which abort if they fail, and is copied a few
    // times.
    memory::require(encodings * 1024);
    Ok(())
}

/// Runs `processors` on one or two sequences, and joins the results. `check` is called after each
/// processor, and may refuse what that has made.
pub fn process<T: Processable>(
    processors: Option<&[Processor]>,
    mut sequences: Vec<T>,
    add_special_tokens: bool,
    check: impl Fn(&[T]) -> Result<()>,
) -> Result<T> {
    let Some(processors) = processors else {
        if sequences.len() == 1 {
            return Ok(sequences.remove(0));
        }
        return T::concat_all(
            Processor::NumberSequences.apply(sequences, add_special_tokens)?,
            false,
        );
    };
    for (index, sequence) in sequences.iter_mut().enumerate() {
        sequence.for_each_window(|sequence| sequence.set_sequence(index));
        sequence.set_type(index as u32);
    }
    for processor in processors {
        sequences = processor.apply(sequences, add_special_tokens)?;
        check(&sequences)?;
    }
    T::concat_all(sequences, false)
}

impl Processor {
    pub fn special_token_count(&self, is_pair: bool) -> usize {
        let count = |item: &TemplateItem| {
            if let TemplateItem::Specials { tokens, .. } = item { tokens.len() } else { 0 }
        };
        match self {
            Self::Template { single, pair } => {
                let template = if is_pair { pair } else { single };
                template.iter().map(count).sum()
            }
            Self::Bert { .. } => 2 + usize::from(is_pair),
            Self::Roberta { .. } => 2 + 2 * usize::from(is_pair),
            Self::Trim { .. } | Self::NumberSequences => 0,
        }
    }

    fn apply<T: Processable>(
        &self,
        mut encodings: Vec<T>,
        add_special_tokens: bool,
    ) -> Result<Vec<T>> {
        if let Self::Template { single, pair } = self {
            return match encodings.len() {
                1 => fill_template(single, &mut encodings, add_special_tokens),
                2 => fill_template(pair, &mut encodings, add_special_tokens),
                _ => {
                    Err(invalid("a template must not follow another that has more than two pieces"))
                }
            };
        }
        for (index, encoding) in encodings.iter_mut().enumerate() {
            let sequence = index.min(1);
            match self {
                Self::Bert { cls, sep } if add_special_tokens => {
                    encoding.for_each_window(|encoding| {
                        encoding.wrap(sequence, (index == 0).then_some(cls), sep, sequence as u32)
                    })
                }
                Self::Roberta { cls, sep } if add_special_tokens => {
                    encoding.for_each_window(|encoding| {
                        encoding.set_type(0);
                        encoding.wrap(sequence, Some(if index == 0 { cls } else { sep }), sep, 0);
                    })
                }
                Self::Roberta { .. } => encoding.set_type(0),
                &Self::Trim { keeps_prefix } => {
                    encoding.for_each_window(|encoding| encoding.trim(keeps_prefix))
                }
                Self::NumberSequences => encoding.set_sequence(index),
                _ => {}
            }
        }
        Ok(encodings)
    }
}

/// Gives one encoding for each item of `template`.
fn fill_template<T: Processable>(
    template: &[TemplateItem],
    encodings: &mut [T],
    add_special_tokens: bool,
) -> Result<Vec<T>> {
    let mut filled = Vec::new();
    for item in template {
        match *item {
            TemplateItem::Sequence { index, type_id } => {
                let encoding = encodings
                    .get_mut(index)
                    .ok_or_else(|| invalid("the template for one text names a second"))?;
                encoding.set_type(type_id);
                encoding.set_sequence(index);
                filled.push(encoding.clone());
            }
            TemplateItem::Specials { ref tokens, type_id } if add_special_tokens => {
                filled.push(T::of_specials(tokens, type_id))
            }
            TemplateItem::Specials { .. } => {}
        }
    }
    Ok(filled)
}
