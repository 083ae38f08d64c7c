//! Puts syntax errors into words.

use super::{Engine, Parser};
use crate::tokens::Stop;
use crate::{Grammar, ParseError, Symbol, TerminalId, Token};
use lexloom_core::{Error, ErrorKind, Place, Text, cancel};

/// The most expected terminals that a message lists.
const MAX_LISTED: usize = 30;
/// The most characters of an unknown token that a message quotes.
const MAX_QUOTED: usize = 40;
/// An error's excerpt never starts more than this many code units before the error.
const EXCERPT_REACH: usize = 256;

impl Parser {
    /// The error for a parse with the grammar's own terminals that cannot go on.
    #[cold]
    pub(super) fn explain_stop(&self, stop: Stop, text: Text, expected: Vec<TerminalId>) -> Error {
        let (message, details) = match stop {
            Stop::Failed(error) => return error,
            Stop::Dedent { token, .. } => {
                let span = token.start..token.end;
                let details = ParseError { found: None, span, expected: Vec::new() };
                ("no outer line is indented this far".into(), details)
            }
            Stop::Unexpected(token) | Stop::NoLineBreak(token) | Stop::UnmatchedBracket(token) => {
                let details = ParseError::at_token(token, expected);
                (self.unexpected(&details, text), details)
            }
            // The lexer tried only the expected terminals. Naming another one that matches is more
            // helpful than naming a character.
            Stop::NoMatch(start) => match self.any_token_at(text, start) {
                Some(token) => {
                    let details = ParseError::at_token(token, expected);
                    (self.unexpected(&details, text), details)
                }
                None => {
                    let (c, width) = text.char_at(start);
                    let c = char::from_u32(c).unwrap_or(char::REPLACEMENT_CHARACTER);
                    let details = ParseError { found: None, span: start..start + width, expected };
                    (format!("unexpected character {c:?}"), details)
                }
            },
        };
        self.syntax_error(message, details, text, Place::START)
    }

    /// Puts the `errors` of one parse of `text` into words.
    pub(crate) fn explain_all(
        &self,
        text: Text,
        errors: &[ParseError],
    ) -> impl Iterator<Item = Error> {
        // Lines are counted on from one error to the next, or many errors would take quadratic time.
        let mut origin = Place::START;
        errors.iter().map(move |details| {
            let from = text.floor_boundary(details.span.start.saturating_sub(EXCERPT_REACH));
            if from < origin.offset {
                origin = Place::START;
            }
            origin = origin.after(text.slice(origin.offset..from));
            self.syntax_error(self.unexpected(details, text), details.clone(), text, origin)
        })
    }

    /// `origin` is a place in `text` before the error, from which lines are counted.
    fn syntax_error(
        &self,
        message: String,
        details: ParseError,
        text: Text,
        origin: Place,
    ) -> Error {
        let from = origin.offset;
        let span = details.span.start - from..details.span.end - from;
        Error::new(ErrorKind::Syntax, message)
            .at(text.slice(from..text.len()), origin, span)
            .with_help(self.list_expected(&details.expected))
            .with_source(details)
    }

    /// The message for a token that the parser rejects.
    fn unexpected(&self, details: &ParseError, text: Text) -> String {
        match details.found {
            Some(Grammar::END) => "the input ends too early".into(),
            Some(terminal) => {
                format!("unexpected {}", self.grammar.shown(Symbol::Terminal(terminal)))
            }
            None => {
                let chars = text.slice(details.span()).chars().take(MAX_QUOTED);
                let quoted: String = chars.filter_map(char::from_u32).collect();
                format!("unexpected {quoted:?}, which is no token of the grammar")
            }
        }
    }

    /// The token that starts at `start` if every terminal is allowed.
    fn any_token_at(&self, text: Text, start: usize) -> Option<Token> {
        if let Engine::Earley(earley) = &self.engine
            && earley.is_dynamic()
        {
            return cancel::ignore(|| earley.any_token_at(text, start)).ok()?;
        }
        let matcher = self.contextual_lexer.as_ref()?.matcher();
        let mut state = matcher.begin(start);
        state.disable_speculation();
        let token = cancel::ignore(|| matcher.next(&mut state, text, matcher.all_terminals()));
        matcher.end(state);
        token.ok().filter(|token| token.start == start)
    }

    fn list_expected(&self, expected: &[TerminalId]) -> String {
        let shown = expected.iter().map(|&terminal| self.grammar.shown(Symbol::Terminal(terminal)));
        let mut shown: Vec<_> = shown.take(MAX_LISTED).collect();
        if expected.len() > MAX_LISTED {
            shown.push(format!("one of {} more", expected.len() - MAX_LISTED));
        }
        match shown.split_last() {
            None => String::new(),
            Some((only, [])) => format!("expected {only}"),
            Some((last, others)) => format!("expected {} or {last}", others.join(", ")),
        }
    }
}
