//! Scanning: the kernel's blocks where they are sure, and exact matches where they are not.

mod backtrack;
mod exact;
mod first_sets;
mod hooks;
mod matcher;
mod parallel;
mod scanner;
mod searcher;
mod whole;

pub use hooks::{Caller, Overlay, Ruling};
pub use matcher::Matcher;
pub(crate) use scanner::Scanner;
pub use searcher::Searcher;
pub use whole::{Fit, WholeMatcher};

use crate::automaton::{Alphabet, Class};
use crate::{Automaton, Sink, Take};
use lexloom_core::cancel;
use lexloom_core::text::Units;
use lexloom_core::{Error, ErrorKind, Place, Text, with_units};
use std::ops::Range;

/// A text, or the part of one that has arrived.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Unless it starts the whole text, it must hold [`Automaton::lookbehind`] characters before
    /// the cursor.
    pub text: Text<'a>,
    /// Added to each token's start and end.
    pub offset: usize,
    /// Whether nothing follows. If more may, the scan stops before any token that more could change.
    pub is_complete: bool,
    /// What may overrule the automaton.
    pub overlay: Option<&'a dyn Overlay>,
}

impl<'a> From<Text<'a>> for Input<'a> {
    /// A whole text.
    fn from(text: Text<'a>) -> Self {
        Self { text, offset: 0, is_complete: true, overlay: None }
    }
}

/// Where a scan stands between two tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// An index into [`Input::text`].
    pub position: usize,
    /// The current mode.
    pub mode: u32,
    /// For each open push: the mode to return to, and the tag that pushed.
    pub stack: Vec<(u32, u32)>,
}

/// Why a scan failed.
#[derive(Clone, Debug)]
pub enum Fault {
    /// No pattern matches. The span is the text that began a match and then failed.
    NoMatch,
    /// A pattern with this tag pops, and nothing was pushed.
    NothingToPop(u32),
    /// Pushes nest deeper than [`Cursor::MAX_DEPTH`].
    TooDeep,
    /// The backtracker gave up on the pattern with this tag.
    TooMuchBacktracking(u32),
    /// The caller asked to stop.
    Interrupted,
    /// An action or the overlay failed.
    Hook(Error),
}

/// A failed scan. The tokens before it are in the sink.
#[derive(Clone, Debug)]
pub struct ScanError {
    /// Why.
    pub fault: Fault,
    /// Where, in [`Input::text`].
    pub span: Range<usize>,
}

impl Fault {
    /// The error that users see. `name_of` says what to call the pattern with a given tag, such as
    /// `rule "string"`.
    ///
    /// A cancellation and the error of a hook are passed on as they are. Any other fault has the
    /// kind [`ErrorKind::Lex`], and no place.
    #[cold]
    pub fn into_error(self, name_of: impl FnOnce(u32) -> String) -> Error {
        let lex_error = |message: String| Error::new(ErrorKind::Lex, message);
        match self {
            Self::Interrupted => Error::interrupted(),
            Self::Hook(error) => error,
            Self::NoMatch => lex_error("no pattern matches".into()),
            Self::NothingToPop(tag) => {
                lex_error(format!("{} leaves a mode, but none was pushed", name_of(tag)))
                    .with_help("this closes nothing")
            }
            Self::TooDeep => lex_error(format!("modes nest more than {} deep", Cursor::MAX_DEPTH)),
            Self::TooMuchBacktracking(tag) => {
                let help =
                    "without back-references and long lookaround, a pattern takes linear time";
                lex_error(format!("{} backtracks too much", name_of(tag))).with_help(help)
            }
        }
    }
}

impl ScanError {
    /// Like [`Fault::into_error`], but an error of the kind [`ErrorKind::Lex`] points into `text`.
    /// That is the text that was scanned, and `origin` is the place of its first unit.
    #[cold]
    pub fn into_error(
        self,
        text: Text,
        origin: Place,
        name_of: impl FnOnce(u32) -> String,
    ) -> Error {
        let error = self.fault.into_error(name_of);
        if error.kind() == ErrorKind::Lex { error.at(text, origin, self.span) } else { error }
    }
}

impl Cursor {
    /// The most pushes that may be open at once.
    pub const MAX_DEPTH: usize = 1_000_000;
}

impl Automaton {
    /// Sends the tokens from `cursor` on to `sink`, and moves `cursor` past them.
    pub fn scan(
        &self,
        input: Input,
        cursor: &mut Cursor,
        sink: &mut impl Sink,
        caller: &mut dyn Caller,
    ) -> Result<(), ScanError> {
        let view = View::new(self, input);
        let mut meter = Meter::new(caller);
        let uses_tables = self.earns_tables(view.text.len().saturating_sub(cursor.position));
        sink.begin(self, input.offset + cursor.position);
        Scanner::lend(self, uses_tables, |scanner| {
            parallel::scan(scanner, self, &view, cursor, sink, &mut meter)
        })
    }

    /// Sends all tokens of `input` to `sink`, on the caller's thread alone.
    #[inline]
    pub fn scan_serially(&self, input: Input, sink: &mut dyn Take) -> Result<(), ScanError> {
        let (view, cursor) = (View::new(self, input), &mut Cursor::default());
        Scanner::lend(self, self.earns_tables(view.text.len()), |scanner| {
            scanner.scan(self, &view, cursor, view.text.len(), sink, &mut Meter::new(&mut ()))
        })
    }
}

/// The part of an [`Input`] that more text cannot change.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub text: Text<'a>,
    pub offset: usize,
    pub is_complete: bool,
    /// The class of the last unit, if that is a final `\n` and a pattern cares.
    pub final_newline: Option<Class>,
    pub overlay: Option<&'a dyn Overlay>,
}

impl<'a> View<'a> {
    #[inline]
    fn new(automaton: &Automaton, Input { text, offset, is_complete, overlay }: Input<'a>) -> Self {
        let ends_in_newline = |_: &Class| !text.is_empty() && text.char_at(text.len() - 1).0 == 10;
        let final_newline = automaton.alphabet.final_newline.filter(ends_in_newline);
        let text = match final_newline {
            _ if is_complete => text,
            Some(_) => text.slice(0..text.len() - 1),
            None => text.whole_chars(),
        };
        Self {
            text,
            offset,
            is_complete,
            overlay,
            final_newline: final_newline.filter(|_| is_complete),
        }
    }

    /// The same text, as if only its first `len` units had arrived.
    fn up_to(self, len: usize) -> Self {
        if len >= self.text.len() {
            return self;
        }
        let text = self.text.slice(0..self.text.floor_boundary(len));
        Self { text, is_complete: false, final_newline: None, ..self }
    }

    /// The class of the character before `at`, as far as any lookbehind cares.
    #[inline]
    pub fn class_before(&self, alphabet: &Alphabet, at: usize) -> Class {
        if at == 0 || !alphabet.looks_behind {
            return Alphabet::EDGE;
        }
        alphabet.class(with_units!(self.text, units => units.char_before(at).0))
    }
}

/// Why a match gave no answer.
enum Halt {
    /// It depends on text that has not arrived.
    Starved,
    Failed(Fault),
}

/// Asks the caller whether to stop, about once a millisecond of work.
struct Meter<'a> {
    caller: &'a mut dyn Caller,
    work: usize,
}

impl<'a> Meter<'a> {
    fn new(caller: &'a mut dyn Caller) -> Self {
        Self { caller, work: 0 }
    }

    #[inline]
    fn charge(&mut self, work: usize) -> Result<(), Halt> {
        self.work += work;
        if self.work > 1 << 20 {
            self.work = 0;
            if cancel::is_requested() {
                return Err(Halt::Failed(Fault::Interrupted));
            }
        }
        Ok(())
    }
}
