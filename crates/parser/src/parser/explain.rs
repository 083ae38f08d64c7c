//! Why a text does not parse, in words.

use super::Parser;
use crate::TerminalId;
use crate::{Grammar, Mistake, Stop, Symbol, Token};
use lexloom_core::cancel;
use lexloom_core::{Error, ErrorKind, Place, Text};

/// The most expected tokens that a message lists.
const MOST_LISTED: usize = 30;

/// A failed parse.
#[derive(Debug)]
pub struct Failure {
    /// The cause and the place.
    pub error: Error,
    /// The terminals that could have come there.
    pub expected: Vec<TerminalId>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, expected: Vec::new() }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Parser {
    #[cold]
    pub(super) fn failure(&self, stop: Stop, text: Text, expected: Vec<TerminalId>) -> Failure {
        let syntax = |message: String, Token { start, end, .. }| {
            Error::new(ErrorKind::Syntax, message).at(text, Place::START, start..end)
        };
        let unexpected = |token: Token| syntax(self.unexpected(token, text), token);
        let error = match stop {
            Stop::Failed(error) => return error.into(),
            Stop::Dedent { token, .. } => {
                return syntax("no outer line is indented this far".into(), token).into();
            }
            Stop::Unexpected(token) | Stop::NoLineBreak(token) | Stop::NothingOpen(token) => {
                unexpected(token)
            }
            Stop::NoMatch(start) => self.token_anywhere(text, start).map_or_else(
                || {
                    let (c, width) = text.char_at(start);
                    let c = char::from_u32(c).unwrap_or(char::REPLACEMENT_CHARACTER);
                    syntax(
                        format!("unexpected character {c:?}"),
                        Token { terminal: Grammar::END, start, end: start + width },
                    )
                },
                unexpected,
            ),
        };
        Failure { error: error.with_help(self.listed(&expected)), expected }
    }

    fn unexpected(&self, Token { terminal, start, end }: Token, text: Text) -> String {
        const LONGEST: usize = 40;
        match terminal {
            Grammar::END => "the input ends too early".into(),
            _ if terminal == self.undefined => {
                let chars = text.slice(start..end).chars().take(LONGEST).filter_map(char::from_u32);
                format!(
                    "unexpected {:?}, which is no token of the grammar",
                    String::from_iter(chars)
                )
            }
            _ => format!("unexpected {}", self.grammar.shown(Symbol::Terminal(terminal))),
        }
    }

    /// Puts the mistakes of one parse of `text` into words.
    pub fn explain(&self, text: Text, mistakes: &[Mistake]) -> impl Iterator<Item = Failure> {
        // More than an error shows of its line.
        const CONTEXT: usize = 256;
        // Lines are counted on from one mistake to the next, or many would take quadratic time.
        let mut origin = Place::START;
        mistakes.iter().map(move |Mistake { token, expected }| {
            let from = text.floor_boundary(token.start.saturating_sub(CONTEXT));
            origin = if from < origin.offset { Place::START } else { origin };
            origin = origin.after(text.slice(origin.offset..from));
            let error = Error::new(ErrorKind::Syntax, self.unexpected(*token, text));
            let error = error.at(
                text.slice(from..text.len()),
                origin,
                token.start - from..token.end - from,
            );
            Failure { error: error.with_help(self.listed(expected)), expected: expected.clone() }
        })
    }

    /// The token that starts at `at` if every terminal is allowed.
    fn token_anywhere(&self, text: Text, at: usize) -> Option<Token> {
        let scanner = self.scanner.as_ref()?;
        let mut reading = scanner.begin(at);
        reading.take_few();
        let token = cancel::ignore(|| scanner.next(&mut reading, text, scanner.anywhere()));
        scanner.end(reading);
        token.ok().filter(|token| token.start == at)
    }

    fn listed(&self, expected: &[TerminalId]) -> String {
        let shown = expected.iter().map(|&terminal| self.grammar.shown(Symbol::Terminal(terminal)));
        let mut shown: Vec<_> = shown.take(MOST_LISTED).collect();
        if expected.len() > MOST_LISTED {
            shown.push(format!("one of {} more", expected.len() - MOST_LISTED));
        }
        match shown.split_last() {
            None => String::new(),
            Some((only, [])) => format!("expected {only}"),
            Some((last, others)) => format!("expected {} or {last}", others.join(", ")),
        }
    }
}
