//! A lexer's live keywords, laid over the matches of its rules.

use crate::{Kind, Lexer};
use lexloom_core::{Error, ErrorKind, Text};
use lexloom_lexicon::Ends;
use lexloom_scan::{Overlay, Ruling};
use std::ops::Range;

/// Set in the tag of a keyword; the other bits are its kind.
pub(crate) const KEYWORD: u32 = 1 << 31;

pub(crate) struct KeywordOverlay<'a> {
    lexer: &'a Lexer,
    /// Whether a keyword's tag need only tell its name.
    is_counting: bool,
}

impl<'a> KeywordOverlay<'a> {
    /// Nothing if there are no keywords, and no action that could add one.
    #[inline]
    pub fn of(lexer: &'a Lexer, is_counting: bool) -> Option<Self> {
        (lexer.automaton.acts() || !lexer.keywords.read().is_empty())
            .then_some(Self { lexer, is_counting })
    }

    fn ends(&self) -> Ends {
        if self.lexer.whole_words { Ends::Words } else { Ends::Chars }
    }

    /// The greatest kind would make the tag of unmatched text.
    #[inline]
    fn tag(&self, value: i64) -> Option<u32> {
        let tag = (0..Kind::MAX.into()).contains(&value).then_some(KEYWORD | value as u32)?;
        Some(if self.is_counting { self.lexer.namesake(tag) as u32 } else { tag })
    }
}

impl Overlay for KeywordOverlay<'_> {
    fn rule(&self, text: Text, is_complete: bool, span: Range<usize>) -> Ruling {
        let lexicon = self.lexer.keywords.read();
        if lexicon.is_empty() {
            return Ruling::Upheld;
        }
        let ruling = lexicon.matcher(self.ends(), 1).and_then(|mut matcher| {
            if !is_complete && matcher.needs_more(text, span.start)? {
                return Ok(Ruling::Undecided);
            }
            let Some((end, value)) = matcher.longest(text, span)? else {
                return Ok(Ruling::Upheld);
            };
            self.tag(value).map(|tag| Ruling::Replaced(tag, end)).ok_or_else(|| {
                let error = Error::new(
                    ErrorKind::Lex,
                    format!("this keyword's value, {value}, is no kind"),
                );
                error.with_help("a keyword's kind is from 0 to 2³¹ − 2")
            })
        });
        ruling.unwrap_or_else(Ruling::Failed)
    }

    fn relabel(
        &self,
        text: Text,
        is_complete: bool,
        base: usize,
        bounds: &[u16],
        tags: &mut [u32],
    ) -> usize {
        let lexicon = self.lexer.keywords.read();
        let Ok(mut matcher) = lexicon.matcher(self.ends(), tags.len()) else { return 0 };
        let bound = |token: usize| base + usize::from(bounds[token]);
        let is_decided =
            |&start: &u16| is_complete || base + usize::from(start) + matcher.reach() <= text.len();
        let mut settled = bounds[..tags.len()].partition_point(is_decided);
        let outcome = matcher.each(text, settled, bound, |found| {
            match self.tag(found.value).filter(|_| found.end == bound(found.token + 1)) {
                Some(tag) => {
                    tags[found.token] = tag;
                    found.token + 1
                }
                None => {
                    settled = found.token;
                    usize::MAX
                }
            }
        });
        outcome.map_or(0, |()| settled)
    }
}
