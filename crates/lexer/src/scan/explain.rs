//! Words the errors of a scan that need a lexer's names and settings.

use crate::labels::Tag;
use crate::lexer::Lexer;
use crate::modes::ModeId;
use lexloom_core::text::escaped_byte;
use lexloom_core::{Error, ErrorKind, Place, Text};
use lexloom_scan::{Fault, ScanError, ScanState, Unmatched as OnError};

/// The most characters of unmatched text that a message quotes.
const MAX_QUOTED: usize = 20;

/// Turns a failed scan of `window` into an error. `origin` is the place of the window's first unit,
/// and `mode` is the mode in which the scan stopped.
#[cold]
pub fn explain(
    lexer: &Lexer,
    error: ScanError,
    window: Text,
    origin: Place,
    mode: ModeId,
) -> Error {
    if matches!(error.fault, Fault::NoMatch) {
        let unmatched = window.slice(error.span.clone());
        return no_match_error(lexer, unmatched, mode).at(window, origin, error.span);
    }
    error.into_error(window, origin, |tag| format!("rule {:?}", lexer.labels.name(Tag(tag))))
}

/// The error for a text that ends inside a mode which a skipped rule pushed, if it does.
///
/// Other open modes are left for a parser to judge. But a skipped rule yields no token, so nothing
/// else could tell that, say, a comment swallowed the rest of the text.
#[cold]
pub fn unclosed_mode_error(lexer: &Lexer, state: &ScanState) -> Option<Error> {
    if lexer.spec.on_error != OnError::Raise {
        return None;
    }
    let mut openers = state.stack.iter().map(|&(_, tag)| &lexer.spec.rules[tag as usize]);
    let opener = openers.find(|rule| rule.skip)?;
    let message = format!("the text ends before what rule {:?} opened is closed", opener.name);
    Some(Error::new(ErrorKind::Lex, message))
}

/// `unmatched` is either one character that starts no match, or the start of a match that failed.
fn no_match_error(lexer: &Lexer, unmatched: Text, mode: ModeId) -> Error {
    if matches!(unmatched, Text::Utf8(_))
        && let Some(byte) = unmatched.chars().next().and_then(escaped_byte)
    {
        let message = format!("no rule matches the byte 0x{byte:02X}, which is not UTF-8");
        return Error::new(ErrorKind::Lex, message).with_help("convert the text to UTF-8");
    }
    let mut message = format!("no rule matches \"{}\"", escaped_start(unmatched));
    if mode != ModeId::MAIN {
        message += &format!(" in the mode {:?}", lexer.modes.name(mode));
    }
    let help = if unmatched.chars().nth(1).is_some() {
        "a token starts here, but is never finished"
    } else {
        "add a rule for it, or set on_error to \"token\" or \"skip\""
    };
    Error::new(ErrorKind::Lex, message).with_help(help)
}

/// The first characters of `text`, escaped so that they can stand between double quotes.
fn escaped_start(text: Text) -> String {
    let mut escaped = String::new();
    for (index, code_point) in text.chars().enumerate() {
        if index == MAX_QUOTED {
            escaped.push('…');
            break;
        }
        match char::from_u32(code_point) {
            Some('\'') => escaped.push('\''),
            Some(c) => escaped.extend(c.escape_debug()),
            None => escaped += &format!("\\u{{{code_point:x}}}"),
        }
    }
    escaped
}
