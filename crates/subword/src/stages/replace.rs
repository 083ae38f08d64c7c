//! Replaces the matches of a pattern.

use super::{SearchSplitter, Split, Splitter};
use crate::pieces::{NO_WIDTH, Pieces};
use crate::spec::SplitBehavior;
use lexloom_core::Result;
use lexloom_scan::Oniguruma;
use lexloom_tables::word_table::Span;

/// Finds the matches of a pattern, including empty ones.
pub enum MatchFinder {
    Scan(Box<Splitter>),
    Search(Box<SearchSplitter>),
}

impl MatchFinder {
    pub fn new(pattern: Oniguruma) -> Result<Self> {
        Ok(match pattern {
            Oniguruma::Scanned(pattern) => {
                Self::Scan(Splitter::new(Split::into_matches(pattern))?.into())
            }
            Oniguruma::Searched(pattern) => {
                Self::Search(SearchSplitter::new(pattern, SplitBehavior::Removed, true)?.into())
            }
        })
    }

    /// Fills `out`, which must be empty, with the matches in `spans`. `can_scan_whole` is what
    /// [`Pieces::join`] gave, or `false`.
    pub fn find(
        &self,
        text: &[u8],
        spans: &[Span],
        can_scan_whole: bool,
        out: &mut Vec<Span>,
    ) -> Result<()> {
        match self {
            Self::Scan(splitter) => splitter.find(text, spans, can_scan_whole, out),
            Self::Search(search) => search.find(text, spans, out),
        }
    }
}

pub fn replace(finder: &MatchFinder, content: &str, pieces: &mut Pieces) -> Result<()> {
    let can_scan_whole = pieces.join()?;
    let mut matches = Vec::new();
    finder.find(&pieces.text.bytes, &pieces.spans, can_scan_whole, &mut matches)?;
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
            // As in `tokenizers`, the new text takes the origin of the character before the match's
            // end. An empty match at the start of a piece has no such character.
            let origin =
                if stop > piece_start { text.origin(stop - 1) } else { original_start | NO_WIDTH };
            out.push(content.as_bytes(), origin);
            out.check_size()?;
            at = stop;
        }
        out.copy(text, (at, end));
        Ok(text.origin(end))
    })
}
