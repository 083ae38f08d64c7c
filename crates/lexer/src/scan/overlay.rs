//! Lays a lexer's live keywords over the matches of its rules.
//!
//! The keywords are not part of the automaton. The scan engine asks this overlay about each token
//! as it emits it, so the keywords can change at any time without anything being rebuilt.

use crate::labels::{Tag, keyword_kind};
use crate::lexer::Lexer;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_lexicon::unstable::{Boundaries, Matcher};
use lexloom_scan::{Overlay, Ruling};
use std::ops::Range;

pub struct KeywordOverlay<'a> {
    lexer: &'a Lexer,
    /// Counts have a slot for each name and none for each kind. So when counting, a keyword is
    /// tagged with the index of its name.
    is_counting: bool,
}

impl<'a> KeywordOverlay<'a> {
    #[inline]
    pub fn for_tokens(lexer: &'a Lexer) -> Option<Self> {
        Self { lexer, is_counting: false }.if_needed()
    }

    #[inline]
    pub fn for_counts(lexer: &'a Lexer) -> Option<Self> {
        Self { lexer, is_counting: true }.if_needed()
    }

    /// A scan needs no overlay if there are no keywords, and no action that could add one.
    #[inline]
    fn if_needed(self) -> Option<Self> {
        let is_needed =
            self.lexer.automaton.has_actions() || !self.lexer.keywords().read().is_empty();
        is_needed.then_some(self)
    }

    fn boundaries(&self) -> Boundaries {
        if self.lexer.spec.whole_words { Boundaries::Words } else { Boundaries::Chars }
    }

    /// The tag of a keyword with this value, unless the value is out of the range of kinds.
    #[inline]
    fn tag(&self, value: i64) -> Option<Tag> {
        let tag = Tag::of_keyword(keyword_kind(value)?);
        if self.is_counting {
            return Some(Tag::of_rule(self.lexer.labels.name_index(tag)));
        }
        Some(tag)
    }

    /// Looks for a keyword that starts with `span` and is at least as long.
    fn try_rule(&self, text: Text, is_complete: bool, span: Range<usize>) -> Result<Ruling> {
        let lexicon = self.lexer.keywords().read();
        if lexicon.is_empty() {
            return Ok(Ruling::Upheld);
        }
        let mut matcher = Matcher::new(&lexicon, self.boundaries(), 1)?;
        if !is_complete && matcher.needs_more(text, span.start)? {
            return Ok(Ruling::Undecided);
        }
        let Some((end, value)) = matcher.longest(text, span)? else {
            return Ok(Ruling::Upheld);
        };
        match self.tag(value) {
            Some(tag) => Ok(Ruling::Replaced(tag.0, end)),
            None => {
                let message = format!("this keyword's value, {value}, is no kind");
                let error = Error::new(ErrorKind::Lex, message);
                Err(error.with_help("a keyword's kind is from 0 to 2³¹ − 2"))
            }
        }
    }
}

impl Overlay for KeywordOverlay<'_> {
    fn rule(&self, text: Text, is_complete: bool, span: Range<usize>) -> Ruling {
        self.try_rule(text, is_complete, span).unwrap_or_else(Ruling::Failed)
    }

    /// This is the fast path, for keywords that end where the rule's match ends. It stops at
    /// anything else, errors included, and the engine then asks about that token alone.
    fn relabel(
        &self,
        text: Text,
        is_complete: bool,
        base: usize,
        bounds: &[u16],
        tags: &mut [u32],
    ) -> usize {
        const STOP: usize = usize::MAX;
        let lexicon = self.lexer.keywords().read();
        let Ok(mut matcher) = Matcher::new(&lexicon, self.boundaries(), tags.len()) else {
            return 0;
        };
        let start_of = |token: usize| base + usize::from(bounds[token]);
        // Near the end of a stream's window, a keyword might go on in text that has not arrived.
        let is_decided = |&start: &u16| {
            is_complete || base + usize::from(start) + matcher.max_read_len() <= text.len()
        };
        let mut settled = bounds[..tags.len()].partition_point(is_decided);
        // The callback returns the index of the token at which the search goes on.
        let outcome = matcher.match_tokens(text, settled, start_of, |found| {
            if let Some(tag) = self.tag(found.value)
                && found.end == start_of(found.token + 1)
            {
                tags[found.token] = tag.0;
                found.token + 1
            } else {
                settled = found.token;
                STOP
            }
        });
        if outcome.is_ok() { settled } else { 0 }
    }
}
