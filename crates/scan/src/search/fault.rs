//! Why a scan or a match ends early.

use super::state::ScanState;
use lexloom_core::{Error, ErrorKind, Place, Text};
use std::ops::Range;

/// Why a scan failed.
#[derive(Clone, Debug)]
pub enum Fault {
    /// No pattern matches. The span is the text that began a match and then failed.
    NoMatch,
    /// The pattern with this tag pops a mode, but the stack is empty.
    NothingToPop(u32),
    /// The stack of modes would grow past [`ScanState::MAX_DEPTH`].
    TooDeep,
    /// The backtracker gave up on the pattern with this tag.
    TooMuchBacktracking(u32),
    /// The call was cancelled.
    Interrupted,
    /// An action or the overlay failed.
    Hook(Error),
}

/// A failed scan. The tokens before the failure are in the sink.
#[derive(Clone, Debug)]
pub struct ScanError {
    /// Why it failed.
    pub fault: Fault,
    /// Where in [`Input::text`](crate::Input::text) it failed.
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
            Self::TooDeep => {
                lex_error(format!("modes nest more than {} deep", ScanState::MAX_DEPTH))
            }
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

/// Why the exact matcher gave no answer.
pub(super) enum Halt {
    /// The match depends on text that has not arrived.
    NeedsMoreText,
    Failed(Fault),
}

impl Halt {
    /// The fault, for a caller whose text is complete.
    pub fn into_fault(self) -> Fault {
        match self {
            Self::Failed(fault) => fault,
            Self::NeedsMoreText => unreachable!("the text is complete"),
        }
    }
}
