//! What normalizers and pre-tokenizers are made of: steps that rewrite pieces, or split them.

mod charsmap;
mod charwise;
mod classes;
mod replace;
mod scripts;
mod search;
mod sentencepiece;
mod splitter;
mod table;

pub use charsmap::Charsmap;
pub use charwise::{Step, byte_of_char, char_of_byte};
pub use classes::{NUMERIC, PUNCTUATION, WHITESPACE};
pub use replace::Finder;
pub use search::Search;
pub use sentencepiece::SentencePieceNormalizer;
pub use splitter::{Behavior, Split, Splitter, literal, own_pattern};

use crate::pieces::{Buffer, NO_WIDTH, Pieces, too_long};
use lexloom_core::memory;
use lexloom_core::{Error, Result};
use lexloom_tables::words::Span;
use std::sync::LazyLock;
use table::CharTable;

pub enum Stage {
    /// Steps that each change a character, with little regard to its neighbours.
    Chars(Box<CharTable>),
    Replace(Finder, String),
    Strip {
        left: bool,
        right: bool,
    },
    /// Puts `text` before each piece that does not start with one of `unless`.
    Prefix {
        text: String,
        unless: Vec<String>,
        only_first: bool,
    },
    SentencePiece(Box<SentencePieceNormalizer>),
    Split(Box<Splitter>),
    Search(Box<Search>),
    /// Into pieces of so many characters.
    FixedLength(usize),
    Scripts,
}

impl Stage {
    /// Whether it makes one piece of each piece, from that piece alone.
    pub fn is_one_to_one(&self) -> bool {
        matches!(self, Self::Chars(_) | Self::Prefix { only_first: false, .. })
    }

    pub fn is_only(&self, step: &Step) -> bool {
        matches!(self, Self::Chars(table) if table.steps() == std::slice::from_ref(step))
    }

    pub fn apply(&self, pieces: &mut Pieces) -> Result<()> {
        match self {
            Self::Chars(table) if table.spares(&pieces.text.bytes) => Ok(()),
            Self::Chars(table) => pieces.rewrite(|text, span, out| {
                table.map(text, span, out).map(|()| text.origin(span.1))
            }),
            Self::Replace(finder, content) => replace::replace(finder, content, pieces),
            &Self::Strip { left, right } => pieces.split(|text, spans, out| {
                memory::extend(
                    out,
                    spans.iter().filter_map(|&span| strip(text, span, left, right)),
                );
                Ok(())
            }),
            Self::Prefix { text, unless, only_first } => prefix(text, unless, *only_first, pieces),
            Self::SentencePiece(normalizer) => {
                pieces.rewrite(|text, span, out| normalizer.normalize(text, span, out))
            }
            Self::Split(splitter) => splitter.split(pieces),
            Self::Search(search) => {
                // Only parts of one piece may touch.
                pieces.join()?;
                pieces.split(|text, spans, out| {
                    search.find(&text.bytes, spans, out)?;
                    out.retain(|(start, end)| start < end);
                    Ok(())
                })
            }
            &Self::FixedLength(length) => cut_each(pieces, |text| {
                text.char_indices().step_by(length).map(|(at, _)| at).collect()
            }),
            Self::Scripts => cut_each(pieces, scripts::changes),
        }
    }
}

/// Stages in the making. Neighbours that can run in one pass are joined.
#[derive(Default)]
pub struct Stages {
    done: Vec<Stage>,
    steps: Vec<Step>,
    split: Option<Split>,
}

impl Stages {
    pub fn step(&mut self, step: Step) -> Result<()> {
        if self.split.is_some() || (step.has_context() && self.steps.iter().any(Step::has_context))
        {
            self.flush()?;
        }
        self.steps.push(step);
        Ok(())
    }

    pub fn split(&mut self, mut split: Split) -> Result<()> {
        match self.split.as_ref().and_then(|earlier| earlier.then(&split)) {
            Some(both) => split = both,
            None => self.flush()?,
        }
        self.split = Some(split);
        Ok(())
    }

    /// Adds a split whose parts touch only where it made the cut.
    pub fn split_apart(&mut self, split: Split) -> Result<()> {
        self.push(Stage::Split(Splitter::new(split)?.into()))
    }

    /// Whether any stage so far splits.
    pub fn splits(&self) -> bool {
        self.split.is_some()
            || self.done.iter().any(|stage| {
                matches!(stage, Stage::Split(_) | Stage::Search(_) | Stage::FixedLength(_))
            })
    }

    pub fn push(&mut self, stage: Stage) -> Result<()> {
        self.flush().map(|()| self.done.push(stage))
    }

    pub fn finish(mut self) -> Result<Vec<Stage>> {
        self.flush().map(|()| self.done)
    }

    fn flush(&mut self) -> Result<()> {
        if !self.steps.is_empty() {
            self.done.push(Stage::Chars(CharTable::new(std::mem::take(&mut self.steps)).into()));
        }
        self.done.extend(
            self.split.take().map(Splitter::new).transpose()?.map(Box::new).map(Stage::Split),
        );
        Ok(())
    }
}

fn strip(text: &Buffer, span: Span, left: bool, right: bool) -> Option<Span> {
    let whole = text.str(span);
    let rest = if left { whole.trim_start() } else { whole };
    let start = span.1 - rest.len() as u32;
    let rest = if right { rest.trim_end() } else { rest };
    (!rest.is_empty()).then_some((start, start + rest.len() as u32))
}

fn prefix(prefix: &str, unless: &[String], only_first: bool, pieces: &mut Pieces) -> Result<()> {
    let openings = if only_first && !pieces.text.tracks { pieces.openings() } else { Vec::new() };
    pieces.rewrite(|text, span, out| {
        let is_first = || match text.tracks {
            true => text.origin(span.0) & !NO_WIDTH == 0,
            false => openings.binary_search(&span.0).is_ok(),
        };
        let starts_with =
            |start: &String| text.get(span).iter().take(start.len()).eq(start.as_bytes());
        if (!only_first || is_first()) && !unless.iter().any(starts_with) {
            out.push(prefix.as_bytes(), text.origin(span.0));
        }
        out.copy(text, span);
        Ok(text.origin(span.1))
    })
}

/// Splits each piece where `starts` says. What lies before the first start is dropped.
fn cut_each(pieces: &mut Pieces, starts: impl Fn(&str) -> Vec<usize>) -> Result<()> {
    pieces.split(|text, spans, out| {
        for &span in spans {
            let starts = starts(text.str(span)).into_iter().map(|at| span.0 + at as u32);
            memory::extend(out, starts.clone().zip(starts.skip(1).chain([span.1])));
        }
        Ok(())
    })
}

/// The words of `text` as BERT's basic tokenizer has them: white space is dropped, and each
/// punctuation mark stands alone.
pub fn basic_tokenize(text: &str) -> Result<Vec<&str>> {
    static SPLITTER: LazyLock<Result<Splitter>> = LazyLock::new(|| Splitter::new(Split::basic()));
    let (splitter, mut words) = (SPLITTER.as_ref().map_err(Error::clone)?, Vec::new());
    let whole = (0, u32::try_from(text.len()).map_err(|_| too_long())?);
    splitter.find(text.as_bytes(), &[whole], false, &mut words)?;
    Ok(memory::collect(words.into_iter().map(|(start, end)| &text[start as usize..end as usize])))
}
