//! A lexer's live keywords.

use crate::{Kind, Lexer};
use lexloom_core::{Error, ErrorKind, Text};
use lexloom_lexicon::{Ends, Lexicon};
use lexloom_scan::{Overlay, Ruling};
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Set in the tag of a keyword; the other bits are its kind.
pub(crate) const KEYWORD: u32 = 1 << 31;

/// A lexicon that lexers, actions and threads share. A key's value is its token's kind.
///
/// Scans hold the lock only for moments, and never while an action runs.
#[derive(Clone, Debug, Default)]
pub struct Keywords(Arc<RwLock<Lexicon>>);

impl Keywords {
    /// Locks the lexicon for reading.
    #[inline]
    pub fn read(&self) -> RwLockReadGuard<'_, Lexicon> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the lexicon for changing. Let go of it before scanning on the same thread.
    pub fn write(&self) -> RwLockWriteGuard<'_, Lexicon> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lock itself, for callers that must not block.
    pub fn lock(&self) -> &RwLock<Lexicon> {
        &self.0
    }
}

impl From<Lexicon> for Keywords {
    fn from(lexicon: Lexicon) -> Self {
        Self(Arc::new(RwLock::new(lexicon)))
    }
}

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
