//! A failed scan → an error that a person can act on.

use crate::{Lexer, OnError};
use lexloom_core::text::escaped_byte;
use lexloom_core::{Error, ErrorKind, Place, Text};
use lexloom_scan::{Cursor, Fault, ScanError};

impl Lexer {
    /// `origin` is the place of the first unit of `text`.
    #[cold]
    pub(crate) fn explain(
        &self,
        error: ScanError,
        text: Text,
        origin: Place,
        cursor: &Cursor,
    ) -> Error {
        let ScanError { fault, span } = error;
        let (message, help) = match fault {
            Fault::Interrupted => return Error::interrupted(),
            Fault::Hook(error) if error.kind() == ErrorKind::Lex => {
                return error.at(text, origin, span);
            }
            Fault::Hook(error) => return error,
            Fault::NoMatch => self.no_match(text.slice(span.clone()), cursor.mode),
            Fault::NothingToPop(rule) => (
                format!("rule {:?} leaves a mode, but none was pushed", self.name(rule)),
                "this closes nothing",
            ),
            Fault::TooDeep => (format!("modes nest more than {} deep", Cursor::MAX_DEPTH), ""),
            Fault::TooMuchBacktracking(rule) => (
                format!("rule {:?} backtracks too much", self.name(rule)),
                "without back-references and long lookaround, a rule takes linear time",
            ),
        };
        Error::new(ErrorKind::Lex, message).at(text, origin, span).with_help(help)
    }

    fn no_match(&self, begun: Text, mode: u32) -> (String, &'static str) {
        const SHOWN: usize = 20;
        let mut chars = begun.chars();
        let mut shown = String::new();
        for c in chars.by_ref().take(SHOWN) {
            match (char::from_u32(c), escaped_byte(c)) {
                (_, Some(byte)) if matches!(begun, Text::Utf8(_)) && shown.is_empty() => {
                    let message =
                        format!("no rule matches the byte 0x{byte:02X}, which is not UTF-8");
                    return (message, "convert the text to UTF-8");
                }
                (Some('\''), _) => shown.push('\''),
                (Some(c), _) => shown.extend(c.escape_debug()),
                (None, _) => shown += &format!("\\u{{{c:x}}}"),
            }
        }
        let dots = if chars.next().is_some() { "…" } else { "" };
        let mode = match mode {
            0 => String::new(),
            _ => format!(" in the mode {:?}", self.mode_names[mode as usize]),
        };
        let help = match begun.chars().nth(1) {
            Some(_) => "a token starts here, but is never finished",
            None => "add a rule for it, or set on_error to \"token\" or \"skip\"",
        };
        (format!("no rule matches \"{shown}{dots}\"{mode}"), help)
    }

    /// A push that is still open at the end is for a parser to judge, unless its token was skipped:
    /// then nothing else could tell that, say, a comment swallowed the rest of the text.
    #[cold]
    pub(crate) fn unclosed(&self, text: Text, origin: Place, cursor: &Cursor) -> Option<Error> {
        let mut pushes = cursor.stack.iter().map(|&(_, rule)| &self.labels[rule as usize]);
        let opener = pushes.find(|label| label.is_skipped && self.on_error == OnError::Raise)?;
        let message = format!("the text ends before what rule {:?} opened is closed", opener.name);
        Some(Error::new(ErrorKind::Lex, message).at(text, origin, text.len()..text.len()))
    }
}
