//! Splits at a pattern that can match the empty string, or that uses `\G`.

use super::splitter::{merge, scan_error};
use crate::invalid;
use crate::spec::SplitBehavior;
use lexloom_core::{Result, Text};
use lexloom_scan::{Matcher, SearchPattern, Searcher};
use lexloom_tables::word_table::Span;

/// Does what a [`Splitter`](super::Splitter) does, one piece and one match at a time.
pub struct SearchSplitter {
    searcher: Searcher,
    behavior: SplitBehavior,
    /// Whether the delimiters are the stretches between the pattern's matches.
    invert: bool,
}

impl SearchSplitter {
    pub fn new(pattern: SearchPattern, behavior: SplitBehavior, invert: bool) -> Result<Self> {
        let searcher = Searcher::new(pattern).map_err(|error| invalid(error.to_string()))?;
        Ok(Self { searcher, behavior, invert })
    }

    /// Fills `out`, which must be empty, with the parts of `spans`. Some parts may be empty.
    pub fn find(&self, text: &[u8], spans: &[Span], out: &mut Vec<Span>) -> Result<()> {
        let mut matcher = Matcher::default();
        let mut are_delimiters = Vec::new();
        let mut push = |part: Span, is_match: bool| {
            let is_delimiter = is_match != self.invert;
            if !(is_delimiter && self.behavior == SplitBehavior::Removed) {
                out.push(part);
                are_delimiters.push(is_delimiter);
            }
        };
        // As in `tokenizers`, nothing matches in an empty text.
        for &(start, end) in spans.iter().filter(|(start, end)| start < end) {
            let piece = Text::Utf8(&text[start as usize..end as usize]);
            let mut gap_start = start;
            let searched = self.searcher.find_all(piece, &mut matcher, |found| {
                let found = (start + found.start as u32, start + found.end as u32);
                if gap_start < found.0 {
                    push((gap_start, found.0), false);
                }
                push(found, true);
                gap_start = found.1;
            });
            searched.map_err(scan_error)?;
            if gap_start < end {
                push((gap_start, end), false);
            }
        }
        if self.behavior.merges() {
            merge(out, are_delimiters.into_iter(), self.behavior);
        }
        Ok(())
    }
}
