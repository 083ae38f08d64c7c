//! Splits at patterns and at classes of characters, in one scan over all pieces.

use super::{PUNCTUATION, WHITESPACE};
use crate::invalid;
use crate::pieces::{Pieces, SEPARATOR};
use crate::spec::SplitBehavior;
use lexloom_core::{Error, Result, Text};
use lexloom_scan::{
    Automaton, CharSet, Effect, Fault, Input, Pattern, Policy, Rules, SpanPairs, UNMATCHED,
    Unmatched,
};
use lexloom_tables::word_table::Span;
use std::sync::OnceLock;

/// The pattern that GPT-2 splits a text with.
pub const GPT2_PATTERN: &str =
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

impl SplitBehavior {
    /// Whether delimiters are joined to their neighbours.
    pub(crate) fn merges(self) -> bool {
        !matches!(self, Self::Removed | Self::Isolated)
    }
}

/// Up to three splits that one scan can make: at characters that are dropped, around characters
/// that stand alone, and then by a pattern within what is left.
#[derive(Clone)]
pub struct Split {
    removed: CharSet,
    isolated: CharSet,
    within: Option<PatternSplit>,
}

#[derive(Clone)]
struct PatternSplit {
    pattern: Pattern,
    behavior: SplitBehavior,
    /// Whether the delimiters are the stretches between the pattern's matches.
    invert: bool,
}

/// Parses a pattern that is written in this crate.
pub fn builtin_pattern(source: &str) -> Pattern {
    Pattern::parse(source, Default::default(), &Default::default(), 0)
        .expect("a built-in pattern is valid")
}

/// Escapes `text`, so that it means itself in a pattern or a class of any dialect.
pub fn escape(text: &str) -> String {
    text.chars().map(|c| format!(r"\x{{{:X}}}", u32::from(c))).collect()
}

impl Split {
    pub fn at_pattern(pattern: Pattern, behavior: SplitBehavior, invert: bool) -> Self {
        Self {
            removed: CharSet::of([]),
            isolated: CharSet::of([]),
            within: Some(PatternSplit { pattern, behavior, invert }),
        }
    }

    /// Drops white space, and isolates punctuation.
    pub fn bert() -> Self {
        Self { removed: WHITESPACE.clone(), isolated: PUNCTUATION.clone(), within: None }
    }

    /// Keeps the matches, and drops the text between them.
    pub fn into_matches(pattern: Pattern) -> Self {
        Self::at_pattern(pattern, SplitBehavior::Removed, true)
    }

    pub fn at_chars(set: &CharSet, behavior: SplitBehavior) -> Self {
        let (set, none) = (set.clone(), CharSet::of([]));
        match behavior {
            SplitBehavior::Removed => Self { removed: set, isolated: none, within: None },
            SplitBehavior::Isolated => Self { removed: none, isolated: set, within: None },
            SplitBehavior::Contiguous => {
                Self::at_pattern(Pattern::run_of(set), SplitBehavior::Isolated, false)
            }
            _ => Self::at_pattern(Pattern::one_of(set), behavior, false),
        }
    }

    /// One split that does what this one and then `next` do, if there is one.
    pub fn fused_with(&self, next: &Self) -> Option<Self> {
        if self.within.is_some() {
            return None;
        }
        if let Some(within) = &next.within {
            let keeps_meaning = match within.behavior {
                SplitBehavior::Isolated => true,
                // A character that stands alone is still a piece that `next` could drop.
                SplitBehavior::Removed => self.isolated.ranges().is_empty(),
                _ => false,
            };
            if !keeps_meaning || within.pattern.with_edges_at(&self.removed).is_none() {
                return None;
            }
        }
        Some(Self {
            removed: self.removed.union(&next.removed),
            isolated: self.isolated.union(&next.isolated),
            within: next.within.clone(),
        })
    }

    /// Builds the automaton for this split, which also drops `separators`. It gives nothing if the
    /// pattern cannot be made to treat those as the edges of a text.
    fn compile(&self, separators: &[u32]) -> Result<Option<Automaton>> {
        let removed = self.removed.union(&CharSet::of(separators.iter().copied()));
        let edges = removed.union(&self.isolated);
        let body = match &self.within {
            None => Some(Pattern::run_of(edges.negated())),
            Some(within) if edges.ranges().is_empty() => Some(within.pattern.clone()),
            Some(within) => within.pattern.with_edges_at(&edges),
        };
        let Some(body) = body else { return Ok(None) };
        let removing = self.within.as_ref().filter(|it| it.behavior == SplitBehavior::Removed);
        let drops_matches = removing.is_some_and(|within| !within.invert);
        let drops_gaps = removing.is_some_and(|within| within.invert);
        let alone = self.isolated.without(&removed);
        let patterns = [Pattern::run_of(removed), Pattern::one_of(alone), body];
        let rules = Rules {
            patterns: patterns
                .into_iter()
                .zip(0..)
                .map(|(pattern, tag)| pattern.with_tag(tag))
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
    /// This scans all pieces at once, with a [`SEPARATOR`] after each.
    for_whole_buffer: Option<Automaton>,
    /// This is seldom needed, so it is built on first use.
    for_one_piece: OnceLock<Result<Option<Automaton>>>,
}

impl Splitter {
    pub fn new(split: Split) -> Result<Self> {
        let for_whole_buffer = split.compile(&[SEPARATOR.into()])?;
        Ok(Self { split, for_whole_buffer, for_one_piece: OnceLock::new() })
    }

    pub fn split(&self, pieces: &mut Pieces) -> Result<()> {
        let can_scan_whole = pieces.join()?;
        pieces.split(|text, spans, out| self.find(&text.bytes, spans, can_scan_whole, out))
    }

    /// Fills `out`, which must be empty, with the parts of `spans`. `can_scan_whole` is what
    /// [`Pieces::join`] gave, or `false`.
    pub fn find(
        &self,
        text: &[u8],
        spans: &[Span],
        can_scan_whole: bool,
        out: &mut Vec<Span>,
    ) -> Result<()> {
        let Some(&(_, end)) = spans.last() else { return Ok(()) };
        // Merging needs to know which parts are matches, and the scan's tags say that.
        let merging = self.split.within.as_ref().filter(|within| within.behavior.merges());
        let mut tags = Vec::new();
        let mut sink = SpanPairs { spans: out, tags: merging.map(|_| &mut tags) };
        let mut scan = |automaton: &Automaton, (start, end): Span| {
            let piece = Text::Utf8(&text[start as usize..end as usize]);
            let input = Input { offset: start as usize, ..piece.into() };
            automaton.scan_serially(input, &mut sink).map_err(|error| scan_error(error.fault))
        };
        if can_scan_whole && let Some(automaton) = &self.for_whole_buffer {
            scan(automaton, (0, end))?;
        } else {
            let compiled = self.for_one_piece.get_or_init(|| self.split.compile(&[]));
            let automaton = compiled.as_ref().map_err(Error::clone)?.as_ref();
            let automaton = automaton.expect("`fused_with` checked that the pattern allows edges");
            for &span in spans {
                scan(automaton, span)?;
            }
        }
        if let Some(within) = merging {
            let are_delimiters = tags.iter().map(|&tag| (tag != UNMATCHED) != within.invert);
            merge(out, are_delimiters, within.behavior);
        }
        Ok(())
    }
}

pub fn scan_error(fault: Fault) -> Error {
    fault.into_error(|_| "a pattern of the tokenizer".into())
}

/// Joins neighbours as `behavior` says, given which of them are delimiters.
pub fn merge(
    spans: &mut Vec<Span>,
    mut are_delimiters: impl Iterator<Item = bool>,
    behavior: SplitBehavior,
) {
    let mut is_delimiter = are_delimiters.next().unwrap_or(false);
    // `dedup_by` calls this for each span after the first, and drops the span if it gives `true`.
    spans.dedup_by(|span, kept| {
        let follows_delimiter = is_delimiter;
        is_delimiter = are_delimiters.next().unwrap_or(false);
        let belongs_to_previous = match behavior {
            SplitBehavior::MergedWithPrevious => is_delimiter && !follows_delimiter,
            SplitBehavior::MergedWithNext => follows_delimiter && !is_delimiter,
            _ => is_delimiter == follows_delimiter,
        };
        let joins = belongs_to_previous && kept.1 == span.0;
        if joins {
            kept.1 = span.1;
        }
        joins
    });
}
