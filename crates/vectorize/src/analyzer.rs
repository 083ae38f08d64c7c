//! The settings that say what a text's features are, and their compiled form.

use crate::fold::BuiltIn;
use crate::{Accents, Characters, Folding};
use lexloom_core::memory;
use lexloom_core::text::first_char;
use lexloom_core::{Error, ErrorKind, Place, Result, Text};
use lexloom_lexer::{Columns, Lexer, Progress};
use lexloom_scan::{Automaton, CharSet, Cursor, Fault, Flags, Pattern, PythonChars, Spans};
use lexloom_tables::Batch;
use lexloom_tables::words::{Span, WordTable};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Stands between documents that are scanned together. Those that hold it are scanned alone.
pub(crate) const SEPARATOR: u8 = 0x01;

/// What n-grams are made of.
#[derive(Clone, Debug)]
pub enum Unit {
    /// The matches of a pattern in Python's syntax, as `findall` gives them.
    Matches(String, Flags),
    /// A lexer's tokens. Its actions are not run.
    Tokens(Arc<Lexer>),
    /// Characters, with each run of two or more spaces made one space.
    Chars,
    /// The characters of each word, with a space put on either side.
    CharsInWords,
}

/// What a text's features are. The default is scikit-learn's.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// What is done to the text first.
    pub folding: Folding,
    /// What n-grams are made of.
    pub unit: Unit,
    /// How many units an n-gram has, from 1.
    pub ngrams: RangeInclusive<usize>,
    /// Matches or tokens that are dropped before n-grams are made.
    pub stop_words: Batch,
}

impl Default for Analysis {
    fn default() -> Self {
        Self {
            folding: Folding { lowercase: true, accents: Accents::Keep },
            unit: Unit::Matches(r"(?u)\b\w\w+\b".into(), Flags::default()),
            ngrams: 1..=1,
            stop_words: Batch::default(),
        }
    }
}

enum Splitter {
    /// The second also runs over many documents at once, if the pattern allows that.
    Pattern(Box<(Automaton, Option<Automaton>)>),
    Lexer(Arc<Lexer>),
}

/// A compiled [`Analysis`].
pub struct Analyzer {
    pub(crate) analysis: Analysis,
    pub(crate) characters: &'static Characters,
    pub(crate) stop_words: Option<WordTable>,
    splitter: Splitter,
}

/// A thread's scratch space for splitting.
#[derive(Default)]
pub(crate) struct Scratch {
    spans: Spans,
    columns: Columns,
}

impl Analyzer {
    /// An analyzer with Rust's own Unicode tables.
    pub fn new(analysis: Analysis) -> Result<Self> {
        static CLASSES: PythonChars = PythonChars::new(None);
        static CHARACTERS: Characters = Characters::new(&CLASSES, &BuiltIn);
        Self::with_characters(analysis, &CHARACTERS)
    }

    /// An analyzer with other tables.
    pub fn with_characters(analysis: Analysis, characters: &'static Characters) -> Result<Self> {
        if *analysis.ngrams.start() == 0 || analysis.ngrams.is_empty() {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the lengths of n-grams must rise from at least 1",
            ));
        }
        let compile = |source: &str, flags| {
            let refuse = |message, span| {
                Error::new(ErrorKind::Rule, message).at(source.into(), Place::START, span)
            };
            let pattern = Pattern::parse_for_findall(source, flags, characters.classes)
                .map_err(|error| refuse(error.message, error.span))?;
            let finder = |pattern| {
                Automaton::finding(pattern)
                    .map_err(|error| refuse(error.to_string(), 0..source.len()))
            };
            let joined =
                pattern.with_edges_at(&CharSet::of([SEPARATOR.into()])).map(finder).transpose()?;
            Ok::<_, Error>(Splitter::Pattern(Box::new((finder(pattern)?, joined))))
        };
        let splitter = match &analysis.unit {
            Unit::Matches(source, flags) => compile(source, *flags)?,
            Unit::Tokens(lexer) => Splitter::Lexer(Arc::clone(lexer)),
            Unit::Chars => compile(r"\s\s+", Flags::default())?,
            Unit::CharsInWords => compile(r"\S+", Flags::default())?,
        };
        let stop_words =
            (!analysis.stop_words.is_empty()).then(|| WordTable::of(&analysis.stop_words));
        Ok(Self { analysis, characters, stop_words, splitter })
    }

    /// Appends the matches or tokens of the documents, which lie in `text` with a [`SEPARATOR`]
    /// after each.
    pub(crate) fn split(
        &self,
        text: &[u8],
        documents: &[Span],
        has_surrogate: bool,
        scratch: &mut Scratch,
        tokens: &mut Vec<Span>,
    ) -> Result<()> {
        if let Splitter::Pattern(automata) = &self.splitter
            && let (Some(joined), false) = (&automata.1, has_surrogate)
            && memchr::memchr_iter(SEPARATOR, text).count() == documents.len()
        {
            find(joined, Text::Utf8(text), &mut scratch.spans)?;
            memory::extend(
                tokens,
                pairs(&scratch.spans).map(|(start, end)| (start as u32, end as u32)),
            );
            return Ok(());
        }
        for &(base, end) in documents {
            let bytes = &text[base as usize..end as usize];
            if !has_surrogate {
                let found = self.split_one(Text::Utf8(bytes), scratch)?;
                memory::extend(
                    tokens,
                    pairs(found).map(|(start, end)| (base + start as u32, base + end as u32)),
                );
                continue;
            }
            // A scan would take a surrogate's three bytes for three characters.
            let (mut chars, mut offsets) = (Vec::new(), vec![base]);
            while let Some(rest @ [_, ..]) = text.get(offsets[chars.len()] as usize..end as usize) {
                let (c, width) = first_char(rest);
                offsets.push(offsets[chars.len()] + width as u32);
                chars.push(c);
            }
            memory::extend(
                tokens,
                pairs(self.split_one(Text::Ucs4(&chars), scratch)?)
                    .map(|(start, end)| (offsets[start], offsets[end])),
            );
        }
        Ok(())
    }

    fn split_one<'a>(&self, text: Text, scratch: &'a mut Scratch) -> Result<&'a Spans> {
        match &self.splitter {
            Splitter::Pattern(automata) => {
                find(&automata.0, text, &mut scratch.spans).map(|()| &scratch.spans)
            }
            Splitter::Lexer(lexer) => {
                scratch.columns.fill(lexer, &mut Progress::default(), text, true, &mut ())?;
                Ok(scratch.columns.spans())
            }
        }
    }
}

fn find(automaton: &Automaton, text: Text, spans: &mut Spans) -> Result<()> {
    let scanned = automaton.scan(text.into(), &mut Cursor::default(), spans, &mut ());
    scanned.map_err(|error| match error.fault {
        Fault::Interrupted => Error::interrupted(),
        _ => Error::new(ErrorKind::Invalid, "the token pattern backtracks too much"),
    })
}

fn pairs(spans: &Spans) -> impl Iterator<Item = (usize, usize)> {
    spans.starts().iter().copied().zip(spans.ends().iter().copied())
}
