//! The storage of a scan's result.

use crate::action::Value;
use crate::labels::{Labels, Tag};
use crate::spec::Kind;
use lexloom_core::memory;
use lexloom_core::{LineIndex, Place, Result, Text};
use lexloom_scan::Spans;
use std::ops::Range;
use std::sync::OnceLock;

/// The memory that holds a scan's tokens. It borrows neither the lexer nor the text.
///
/// Pass one to [`Lexer::scan_into`](crate::Lexer::scan_into) again and again, to scan many short
/// texts without an allocation for each.
///
/// ```
/// use lexloom_lexer::{Columns, Lexer};
///
/// let lexer = Lexer::preset("words")?;
/// let mut columns = Columns::default();
/// let mut total = 0;
/// for line in ["one two", "three"] {
///     total += lexer.scan_into(line, &mut columns)?.len();
/// }
/// assert_eq!(total, 3);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Columns {
    spans: Spans,
    origin: Place,
    may_have_keywords: bool,
    /// The start of a token in the window, and the value that a closure gave it, in rising order.
    pub(crate) values: Vec<(usize, Value)>,
    /// The kinds and the lines are computed when they are first asked for.
    kinds: OnceLock<Vec<Kind>>,
    lines: OnceLock<LineIndex>,
}

impl Default for Columns {
    fn default() -> Self {
        Self::of_rules(Spans::default())
    }
}

impl Columns {
    /// Wraps the spans of a whole text, among which there is no keyword.
    #[inline]
    pub(crate) fn of_rules(spans: Spans) -> Self {
        Self {
            spans,
            origin: Place::START,
            may_have_keywords: false,
            values: Vec::new(),
            kinds: OnceLock::new(),
            lines: OnceLock::new(),
        }
    }

    /// Forgets what was computed for the last window, and returns the spans for the next scan to fill.
    #[inline]
    pub(crate) fn start_window(&mut self, origin: Place, may_have_keywords: bool) -> &mut Spans {
        self.origin = origin;
        self.may_have_keywords = may_have_keywords;
        self.kinds = OnceLock::new();
        self.lines = OnceLock::new();
        &mut self.spans
    }

    /// The value of the token at `index`: the one that a closure gave it, or else its action's.
    pub(crate) fn value(&self, labels: &Labels, window: Text, index: usize) -> Result<Value> {
        let range = self.range(index);
        if let Ok(found) = self.values.binary_search_by_key(&range.start, |&(start, _)| start) {
            return Ok(self.values[found].1.clone());
        }
        labels
            .value(self.tag(index), window.slice(range.clone()))
            .map_err(|error| error.at(window, self.origin, range))
    }
}

/// Reads [`Columns`] without a [`Tokens`](crate::Tokens), for callers that keep the lexer and the
/// text themselves. The *window* is the text that was scanned, which for a stream is only a part.
pub trait ColumnsExt {
    /// Restores the columns of an earlier scan, whose window started at `origin`.
    fn restore(spans: Spans, origin: Place) -> Self;

    /// The place of the window's first unit in the whole text.
    fn origin(&self) -> Place;

    /// Each token's tag, start and end. Offsets count from the start of the whole text.
    fn spans(&self) -> &Spans;

    /// The number of tokens.
    fn token_count(&self) -> usize;

    /// The tag of the token at `index`.
    fn tag(&self, index: usize) -> Tag;

    /// Where the token at `index` lies in the window.
    fn range(&self, index: usize) -> Range<usize>;

    /// Where the token at `index` starts. The first call indexes the lines of `window`.
    fn place(&self, window: Text, index: usize) -> Place;

    /// Each token's kind. `labels` must be those of the lexer that made the columns.
    fn kinds(&self, labels: &Labels) -> &[Kind];
}

impl ColumnsExt for Columns {
    fn restore(spans: Spans, origin: Place) -> Self {
        Self { origin, may_have_keywords: true, ..Self::of_rules(spans) }
    }

    #[inline]
    fn origin(&self) -> Place {
        self.origin
    }

    #[inline]
    fn spans(&self) -> &Spans {
        &self.spans
    }

    #[inline]
    fn token_count(&self) -> usize {
        self.spans.tags().len()
    }

    #[inline]
    fn tag(&self, index: usize) -> Tag {
        Tag(self.spans.tags()[index])
    }

    #[inline]
    fn range(&self, index: usize) -> Range<usize> {
        let start = self.spans.starts()[index] - self.origin.offset;
        let end = self.spans.ends()[index] - self.origin.offset;
        start..end
    }

    fn place(&self, window: Text, index: usize) -> Place {
        let lines = self.lines.get_or_init(|| LineIndex::new(window, self.origin));
        lines.place(window, self.spans.starts()[index])
    }

    fn kinds(&self, labels: &Labels) -> &[Kind] {
        let tags = self.spans.tags();
        if labels.has_default_kinds() && !self.may_have_keywords {
            // Each rule's tag is its kind, and the tag of unmatched text has the bits of -1.
            return bytemuck::cast_slice(tags);
        }
        self.kinds.get_or_init(|| {
            let mut kinds = Vec::new();
            memory::reserve(&mut kinds, tags.len());
            if labels.has_default_kinds() {
                // This loop needs no table, so the compiler can vectorize it.
                kinds.extend(tags.iter().map(|&tag| Tag(tag).default_kind()));
            } else {
                kinds.extend(tags.iter().map(|&tag| labels.kind(Tag(tag))));
            }
            kinds
        })
    }
}
