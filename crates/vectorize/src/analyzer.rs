//! A compiled [`Analysis`], and the splitting of folded text into words.

use crate::analysis::{Analysis, Unit};
use crate::fold::{FoldFn, FoldTables, fold_built_in};
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_lexer::unstable::{ColumnsExt, scan_without_actions};
use lexloom_lexer::{Columns, Lexer};
use lexloom_scan::{Automaton, CharSet, Fault, Flags, Pattern, PythonChars, ScanState, Spans};
use lexloom_tables::word_table::{Span, WordTable};
use std::fmt;
use std::sync::Arc;

/// The byte that follows each document in a buffer of many. Patterns treat it as the edge of a text,
/// so that one scan serves all the documents. If a document contains it, each is scanned alone.
pub(crate) const SEPARATOR: u8 = 0x01;

/// The Unicode data behind an analyzer: what `\w` matches, and how each character is folded.
///
/// A binding supplies its own so that results follow the Unicode version of its language.
pub struct CharTables {
    classes: &'static PythonChars,
    pub(crate) folding: FoldTables,
}

impl CharTables {
    /// Creates empty tables. `fold` is called when a text first needs a page of characters.
    pub const fn new(classes: &'static PythonChars, fold: FoldFn) -> Self {
        Self { classes, folding: FoldTables::new(fold) }
    }
}

/// A compiled [`Analysis`]. It is immutable, so any number of counters and threads may share it.
///
/// ```
/// use lexloom_vectorize::{Analysis, Analyzer, Counter, Target};
///
/// let bigrams = Analyzer::new(Analysis { ngrams: 2..=2, ..Analysis::default() })?;
/// let mut counter = Counter::new(Target::Learnt);
/// counter.add(&bigrams, &["The cat sat"])?;
/// let (vocabulary, ..) = counter.learn(0..=u64::MAX);
/// assert!(vocabulary.terms().iter().eq([b"cat sat", b"the cat"]));
/// # Ok::<(), lexloom_vectorize::Error>(())
/// ```
pub struct Analyzer {
    pub(crate) analysis: Analysis,
    pub(crate) tables: &'static CharTables,
    /// This is `None` if there are no stop words, or if the units are characters.
    pub(crate) stop_words: Option<WordTable>,
    splitter: Splitter,
}

/// What finds the tokens of a folded text.
enum Splitter {
    Pattern(Box<PatternSplitter>),
    Lexer(Arc<Lexer>),
}

struct PatternSplitter {
    /// Scans one document.
    single: Automaton,
    /// Scans many documents that each end with a [`SEPARATOR`]. Not every pattern allows this.
    joined: Option<Automaton>,
}

/// One thread's scratch space for splitting.
#[derive(Default)]
pub(crate) struct SplitScratch {
    spans: Spans,
    columns: Columns,
}

/// Compiles `analysis` with a binding's Unicode data in place of the data that is built in.
pub fn analyzer_with_tables(analysis: Analysis, tables: &'static CharTables) -> Result<Analyzer> {
    if *analysis.ngrams.start() == 0 || analysis.ngrams.is_empty() {
        let message = "the lengths of n-grams must rise from at least 1";
        return Err(Error::new(ErrorKind::Invalid, message));
    }
    let splitter = match &analysis.unit {
        Unit::Matches(source, flags) => Splitter::compile(source, *flags, tables)?,
        Unit::Tokens(lexer) => Splitter::Lexer(Arc::clone(lexer)),
        // Here the "tokens" are the runs of whitespace that are to become one space each.
        Unit::Chars => Splitter::compile(r"\s\s+", Flags::default(), tables)?,
        Unit::CharsInWords => Splitter::compile(r"\S+", Flags::default(), tables)?,
    };
    let has_stop_words = analysis.unit.is_word() && !analysis.stop_words.is_empty();
    let stop_words = has_stop_words.then(|| WordTable::of(&analysis.stop_words));
    Ok(Analyzer { analysis, tables, stop_words, splitter })
}

impl Splitter {
    fn compile(source: &str, flags: Flags, tables: &CharTables) -> Result<Self> {
        let refusal = |message, span| {
            Error::new(ErrorKind::Rule, message).at(source.into(), Place::START, span)
        };
        let build = |pattern| {
            Automaton::for_findall(pattern)
                .map_err(|error| refusal(error.to_string(), 0..source.len()))
        };
        let pattern = Pattern::for_findall(source, flags, tables.classes, |error| {
            refusal(error.message, error.span)
        })?;
        let separator = CharSet::of([SEPARATOR.into()]);
        let joined = pattern.with_edges_at(&separator).map(build).transpose()?;
        Ok(Self::Pattern(Box::new(PatternSplitter { single: build(pattern)?, joined })))
    }
}

impl Analyzer {
    /// Compiles `analysis`. This fails if its pattern is malformed or can match the empty string,
    /// or if its range of n-grams is empty or starts at 0.
    pub fn new(analysis: Analysis) -> Result<Self> {
        static CLASSES: PythonChars = PythonChars::new(None);
        static TABLES: CharTables = CharTables::new(&CLASSES, fold_built_in);
        analyzer_with_tables(analysis, &TABLES)
    }

    /// The description that this analyzer was compiled from.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// Appends the tokens of `documents`, which are spans of `text` that each have a [`SEPARATOR`]
    /// after them. The item of an error is an index into `documents`.
    pub(crate) fn split(
        &self,
        text: &[u8],
        documents: &[Span],
        has_surrogate: bool,
        scratch: &mut SplitScratch,
        tokens: &mut Vec<Span>,
    ) -> Result<()> {
        if let Splitter::Pattern(pattern) = &self.splitter
            && let Some(joined) = &pattern.joined
            && !has_surrogate
            && memchr::memchr_iter(SEPARATOR, text).count() == documents.len()
        {
            let scanned = joined.scan(
                Text::Utf8(text).into(),
                &mut ScanState::default(),
                &mut scratch.spans,
                &mut (),
            );
            if let Err(error) = scanned {
                let document =
                    documents.partition_point(|&(_, end)| (end as usize) < error.span.start);
                return Err(scan_error(error.fault).in_item(document));
            }
            append_spans(&scratch.spans, |offset| offset as u32, tokens);
            return Ok(());
        }
        for (index, &(start, end)) in documents.iter().enumerate() {
            let document = &text[start as usize..end as usize];
            let outcome = if has_surrogate {
                self.split_as_code_points(document, start, scratch, tokens)
            } else {
                self.split_as_utf8(document, start, scratch, tokens)
            };
            outcome.map_err(|error| error.in_item(index))?;
        }
        Ok(())
    }

    /// Appends the tokens of a document that starts at offset `base` of its buffer.
    fn split_as_utf8(
        &self,
        document: &[u8],
        base: u32,
        scratch: &mut SplitScratch,
        tokens: &mut Vec<Span>,
    ) -> Result<()> {
        let found = self.scan(Text::Utf8(document), scratch)?;
        append_spans(found, |offset| base + offset as u32, tokens);
        Ok(())
    }

    /// Does as [`Self::split_as_utf8`] for a document that may contain a lone surrogate, whose three
    /// bytes a scan of UTF-8 would take for three characters.
    fn split_as_code_points(
        &self,
        document: &[u8],
        base: u32,
        scratch: &mut SplitScratch,
        tokens: &mut Vec<Span>,
    ) -> Result<()> {
        let mut code_points = Vec::new();
        let mut offsets = vec![base];
        let mut at = 0;
        while at < document.len() {
            let (code_point, width) = first_char(&document[at..]);
            at += width;
            code_points.push(code_point);
            offsets.push(base + at as u32);
        }
        let found = self.scan(Text::Ucs4(&code_points), scratch)?;
        append_spans(found, |index| offsets[index], tokens);
        Ok(())
    }

    fn scan<'a>(&self, document: Text, scratch: &'a mut SplitScratch) -> Result<&'a Spans> {
        match &self.splitter {
            Splitter::Pattern(pattern) => {
                pattern
                    .single
                    .scan(document.into(), &mut ScanState::default(), &mut scratch.spans, &mut ())
                    .map_err(|error| scan_error(error.fault))?;
                Ok(&scratch.spans)
            }
            Splitter::Lexer(lexer) => {
                scan_without_actions(lexer, document, &mut scratch.columns)?;
                Ok(ColumnsExt::spans(&scratch.columns))
            }
        }
    }
}

impl fmt::Debug for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analyzer").field("analysis", &self.analysis).finish_non_exhaustive()
    }
}

fn scan_error(fault: Fault) -> Error {
    fault.into_error(|_| "the token pattern".into())
}

/// Appends the spans of a scan to `tokens`, with each position turned into an offset of the buffer.
#[inline]
fn append_spans(found: &Spans, offset_of: impl Fn(usize) -> u32, tokens: &mut Vec<Span>) {
    let spans = found.starts().iter().zip(found.ends());
    memory::extend(tokens, spans.map(|(&start, &end)| (offset_of(start), offset_of(end))));
}
