//! Splitting at patterns and classes of characters, as one scan over all pieces.

use super::{PUNCTUATION, WHITESPACE};
use crate::invalid;
use crate::pieces::{Pieces, SEPARATOR};
use lexloom_core::{Error, Result, Text};
use lexloom_scan::{
    Automaton, CharSet, Effect, Fault, Input, Pairs, Pattern, Policy, Rules, UNMATCHED, Unmatched,
};
use lexloom_tables::words::Span;
use serde::Deserialize;
use std::sync::OnceLock;

/// What becomes of each delimiter.
#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Behavior {
    Removed,
    Isolated,
    MergedWithPrevious,
    MergedWithNext,
    Contiguous,
}

impl Behavior {
    /// Whether it joins parts to their neighbours.
    pub fn merges(self) -> bool {
        !matches!(self, Self::Removed | Self::Isolated)
    }
}

/// Up to three splits in one: at characters that are dropped, around characters that stand alone,
/// and then within what is left.
#[derive(Clone)]
pub struct Split {
    removed: CharSet,
    isolated: CharSet,
    /// With `true`, the delimiters are the stretches between the pattern's matches.
    within: Option<(Pattern, Behavior, bool)>,
}

/// A pattern that the program itself spells out.
pub fn own_pattern(source: &str) -> Pattern {
    Pattern::parse(source, Default::default(), &Default::default(), 0)
        .expect("the pattern is the program's own")
}

/// `text`, as a pattern or a part of a class in any dialect.
pub fn literal(text: &str) -> String {
    text.chars().map(|c| format!(r"\x{{{:X}}}", u32::from(c))).collect()
}

impl Split {
    pub fn at_pattern(pattern: Pattern, behavior: Behavior, invert: bool) -> Self {
        Self {
            removed: CharSet::of([]),
            isolated: CharSet::of([]),
            within: Some((pattern, behavior, invert)),
        }
    }

    /// BERT's.
    pub fn basic() -> Self {
        Self { removed: WHITESPACE.clone(), isolated: PUNCTUATION.clone(), within: None }
    }

    /// Keeps the matches alone.
    pub fn into_matches(pattern: Pattern) -> Self {
        Self::at_pattern(pattern, Behavior::Removed, true)
    }

    pub fn at_chars(set: &CharSet, behavior: Behavior) -> Self {
        let (set, none) = (set.clone(), CharSet::of([]));
        match behavior {
            Behavior::Removed => Self { removed: set, isolated: none, within: None },
            Behavior::Isolated => Self { removed: none, isolated: set, within: None },
            Behavior::Contiguous => {
                Self::at_pattern(Pattern::run_of(set), Behavior::Isolated, false)
            }
            _ => Self::at_pattern(Pattern::one_of(set), behavior, false),
        }
    }

    /// This split and then `next` as one, if they can be.
    pub fn then(&self, next: &Self) -> Option<Self> {
        let fits = next.within.as_ref().is_none_or(|(pattern, behavior, _)| {
            // A character that stands alone is still a piece that `next` could drop.
            let drops_none = *behavior == Behavior::Removed && self.isolated.ranges().is_empty();
            (*behavior == Behavior::Isolated || drops_none)
                && pattern.with_edges_at(&self.removed).is_some()
        });
        (self.within.is_none() && fits).then(|| Self {
            removed: self.removed.union(&next.removed),
            isolated: self.isolated.union(&next.isolated),
            within: next.within.clone(),
        })
    }

    /// The automaton that also drops `separators`, if there can be one.
    fn compile(&self, separators: &[u32]) -> Result<Option<Automaton>> {
        let removed = self.removed.union(&CharSet::of(separators.iter().copied()));
        let edges = removed.union(&self.isolated);
        let (body, drops_matches, drops_gaps) = match &self.within {
            None => (Some(Pattern::run_of(edges.negated())), false, false),
            Some((pattern, behavior, invert)) => {
                let body = if edges.ranges().is_empty() {
                    Some(pattern.clone())
                } else {
                    pattern.with_edges_at(&edges)
                };
                (
                    body,
                    *behavior == Behavior::Removed && !invert,
                    *behavior == Behavior::Removed && *invert,
                )
            }
        };
        let Some(body) = body else { return Ok(None) };
        let alone = self.isolated.without(&removed);
        let patterns = [Pattern::run_of(removed), Pattern::one_of(alone), body];
        let rules = Rules {
            patterns: patterns
                .into_iter()
                .zip(0..)
                .map(|(pattern, tag)| pattern.tagged(tag))
                .collect(),
            modes: vec![vec![0, 1, 2]],
            effects: [true, false, drops_matches]
                .map(|skip| Effect { skip, ..Effect::default() })
                .into(),
            policy: Policy::First,
            unmatched: if drops_gaps { Unmatched::Skip } else { Unmatched::Token },
        };
        let automaton = Automaton::new(rules).map_err(|error| invalid(error.to_string()))?;
        Ok(Some(automaton.limiting_each_match()))
    }
}

/// A compiled [`Split`].
pub struct Splitter {
    split: Split,
    /// For all pieces at once, and for one.
    joined: Option<Automaton>,
    alone: OnceLock<Result<Option<Automaton>>>,
}

impl Splitter {
    pub fn new(split: Split) -> Result<Self> {
        Ok(Self { joined: split.compile(&[SEPARATOR.into()])?, alone: OnceLock::new(), split })
    }

    pub fn split(&self, pieces: &mut Pieces) -> Result<()> {
        let is_clean = pieces.join()?;
        pieces.split(|text, spans, out| self.find(&text.bytes, spans, is_clean, out))
    }

    /// Lists the parts of `spans` in `out`, which is empty. `is_clean` is as [`Pieces::join`] says.
    pub fn find(
        &self,
        text: &[u8],
        spans: &[Span],
        is_clean: bool,
        out: &mut Vec<Span>,
    ) -> Result<()> {
        let merging = self.split.within.as_ref().filter(|(_, behavior, _)| behavior.merges());
        let mut tags = Vec::new();
        let mut sink = Pairs { spans: out, tags: merging.map(|_| &mut tags) };
        let mut scan = |automaton: &Automaton, (start, end): Span| {
            let input = Input {
                offset: start as usize,
                ..Text::Utf8(&text[start as usize..end as usize]).into()
            };
            automaton.scan_here(input, &mut sink).map_err(|error| scan_error(error.fault))
        };
        match (self.joined.as_ref().filter(|_| is_clean), spans.last()) {
            (_, None) => {}
            (Some(joined), Some(&(_, end))) => scan(joined, (0, end))?,
            _ => {
                let alone = self
                    .alone
                    .get_or_init(|| self.split.compile(&[]))
                    .as_ref()
                    .map_err(Error::clone)?;
                let alone = alone.as_ref().expect("only patterns that allow edges are given any");
                spans.iter().try_for_each(|&span| scan(alone, span))?;
            }
        }
        if let Some(&(_, behavior, invert)) = merging {
            merge(out, tags.iter().map(|&tag| (tag != UNMATCHED) != invert), behavior);
        }
        Ok(())
    }
}

pub fn scan_error(fault: Fault) -> Error {
    match fault {
        Fault::Interrupted => Error::interrupted(),
        _ => invalid("a pattern of the tokenizer backtracks too much"),
    }
}

/// Joins neighbours as `behavior` says, given which of them are delimiters.
pub fn merge(
    spans: &mut Vec<Span>,
    mut are_delimiters: impl Iterator<Item = bool>,
    behavior: Behavior,
) {
    let mut previous = are_delimiters.next();
    spans.dedup_by(|span, kept| {
        let current = are_delimiters.next();
        let pair = (std::mem::replace(&mut previous, current) == Some(true), current == Some(true));
        let joins = kept.1 == span.0
            && match behavior {
                Behavior::MergedWithPrevious => pair == (false, true),
                Behavior::MergedWithNext => pair == (true, false),
                _ => pair.0 == pair.1,
            };
        kept.1 = if joins { span.1 } else { kept.1 };
        joins
    });
}
