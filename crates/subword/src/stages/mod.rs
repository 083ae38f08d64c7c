//! The stages that normalizers and pre-tokenizers are compiled into. Each stage is one pass over
//! all pieces of a block, and either rewrites them or splits them.

mod builder;
mod charsmap;
mod charwise;
mod classes;
mod replace;
mod scripts;
mod search;
mod sentencepiece;
mod splitter;
mod table;

pub use builder::StagesBuilder;
pub use charsmap::Charsmap;
pub use charwise::{CharStep, byte_of_char, char_of_byte};
pub use classes::{NUMERIC, PUNCTUATION, WHITESPACE};
pub use replace::MatchFinder;
pub use search::SearchSplitter;
pub use sentencepiece::SentencePieceNormalizer;
pub use splitter::{GPT2_PATTERN, Split, Splitter, builtin_pattern, escape};

use crate::pieces::{Buffer, NO_WIDTH, Pieces};
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_tables::word_table::Span;
use table::CharTable;

pub enum Stage {
    /// Steps that change each character mostly by itself.
    Chars(Box<CharTable>),
    /// Replaces each match with the text.
    Replace(MatchFinder, String),
    /// Drops the white space at the ends of each piece.
    Strip {
        left: bool,
        right: bool,
    },
    /// Puts `text` before each piece that does not start with one of `unless`. With `only_first`,
    /// that is done only at the start of a document.
    Prefix {
        text: String,
        unless: Vec<String>,
        only_first: bool,
    },
    SentencePiece(Box<SentencePieceNormalizer>),
    Split(Box<Splitter>),
    /// A split whose pattern the scan kernel cannot run.
    Search(Box<SearchSplitter>),
    /// Splits into pieces of this many characters.
    FixedLength(usize),
    /// Splits where the script changes.
    Scripts,
}

impl Stage {
    /// Whether the stage turns each piece into one piece, wherever that stands. Such a stage can
    /// run after the cache.
    pub fn is_one_to_one(&self) -> bool {
        matches!(self, Self::Chars(_) | Self::Prefix { only_first: false, .. })
    }

    /// Whether the stage consists of just `step`.
    pub fn is_only(&self, step: &CharStep) -> bool {
        matches!(self, Self::Chars(table) if table.steps() == std::slice::from_ref(step))
    }

    pub fn apply(&self, pieces: &mut Pieces) -> Result<()> {
        match self {
            Self::Chars(table) if table.leaves_unchanged(&pieces.text.bytes) => Ok(()),
            Self::Chars(table) => pieces.rewrite(|text, span, out| {
                table.map(text, span, out)?;
                Ok(text.origin(span.1))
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
                // Merging joins parts that touch, so separators must keep the pieces apart.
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

#[inline]
pub fn apply_all(stages: &[Stage], pieces: &mut Pieces) -> Result<()> {
    for stage in stages {
        stage.apply(pieces)?;
    }
    Ok(())
}

/// Runs the stages of a normalizer on one text.
pub fn normalize(stages: &[Stage], text: &str) -> Result<String> {
    let mut pieces = Pieces::default();
    pieces.reset(false);
    pieces.push_document(text.into())?;
    apply_all(stages, &mut pieces)?;
    Ok(pieces.spans.iter().map(|&span| pieces.text.str(span)).collect())
}

/// Whether the result of `stages` depends on origins.
///
/// `tokenizers` counts a piece as first if it starts at offset 0 of the original text. Once an
/// earlier stage may have dropped characters, only the origins can tell that.
pub fn need_origins<'a>(stages: impl Iterator<Item = &'a Stage>) -> bool {
    stages.skip(1).any(|stage| matches!(stage, Stage::Prefix { only_first: true, .. }))
}

fn strip(text: &Buffer, span: Span, left: bool, right: bool) -> Option<Span> {
    let whole = text.str(span);
    let rest = if left { whole.trim_start() } else { whole };
    let start = span.1 - rest.len() as u32;
    let rest = if right { rest.trim_end() } else { rest };
    (!rest.is_empty()).then_some((start, start + rest.len() as u32))
}

fn prefix(prefix: &str, unless: &[String], only_first: bool, pieces: &mut Pieces) -> Result<()> {
    let document_starts = if only_first && !pieces.text.tracks_origins {
        pieces.document_starts()
    } else {
        Vec::new()
    };
    pieces.rewrite(|text, span, out| {
        let is_first = || {
            if text.tracks_origins {
                text.origin(span.0) & !NO_WIDTH == 0
            } else {
                document_starts.binary_search(&span.0).is_ok()
            }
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

/// Splits each piece at the offsets that `starts` gives. Text before the first of them is dropped.
fn cut_each(pieces: &mut Pieces, starts: impl Fn(&str) -> Vec<usize>) -> Result<()> {
    pieces.split(|text, spans, out| {
        for &span in spans {
            let starts = starts(text.str(span)).into_iter().map(|at| span.0 + at as u32);
            memory::extend(out, starts.clone().zip(starts.skip(1).chain([span.1])));
        }
        Ok(())
    })
}
