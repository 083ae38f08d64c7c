//! Replacing the matches of a pattern.

use super::{Behavior, Search, Split, Splitter};
use crate::pieces::{NO_WIDTH, Pieces};
use lexloom_core::Result;
use lexloom_scan::Oniguruma;
use lexloom_tables::words::Span;

/// Finds the matches of a pattern, empty ones too.
pub enum Finder {
    Scan(Box<Splitter>),
    Search(Box<Search>),
}

impl Finder {
    pub fn new(pattern: Oniguruma) -> Result<Self> {
        Ok(match pattern {
            Oniguruma::Scanned(pattern) => {
                Self::Scan(Splitter::new(Split::into_matches(pattern))?.into())
            }
            Oniguruma::Searched(pattern) => {
                Self::Search(Search::new(pattern, Behavior::Removed, true)?.into())
            }
        })
    }

    /// Lists the matches in `spans` in `out`, which is empty. `is_clean` is as [`Pieces::join`] says.
    pub fn find(
        &self,
        text: &[u8],
        spans: &[Span],
        is_clean: bool,
        out: &mut Vec<Span>,
    ) -> Result<()> {
        match self {
            Self::Scan(splitter) => splitter.find(text, spans, is_clean, out),
            Self::Search(search) => search.find(text, spans, out),
        }
    }
}

pub fn replace(finder: &Finder, content: &str, pieces: &mut Pieces) -> Result<()> {
    let (mut matches, is_clean) = (Vec::new(), pieces.join()?);
    finder.find(&pieces.text.bytes, &pieces.spans, is_clean, &mut matches)?;
    if matches.is_empty() {
        return Ok(());
    }
    let mut matches = matches.into_iter().peekable();
    let mut piece_starts = pieces.original_starts().into_iter();
    pieces.rewrite(|text, (piece_start, end), out| {
        let original_start = piece_starts.next().unwrap_or(0);
        let mut at = piece_start;
        while let Some((start, stop)) = matches.next_if(|found| found.0 <= end) {
            out.copy(text, (at, start));
            // New text comes from the character before it, and from none at the start of a piece.
            let origin =
                if stop > piece_start { text.origin(stop - 1) } else { original_start | NO_WIDTH };
            out.push(content.as_bytes(), origin);
            out.check()?;
            at = stop;
        }
        out.copy(text, (at, end));
        Ok(text.origin(end))
    })
}
