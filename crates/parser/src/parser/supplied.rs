//! Parses the tokens of a [`Lexer`](lexloom_lexer::Lexer), or those of the caller.

use super::{Engine, ParseInput, Parser, Tree};
use crate::run::Listener;
use crate::tokens::{Stop, Supplied, Vocabulary};
use crate::{Event, Grammar, ParseError, StateId, TerminalId, Token};
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_lexer::Columns;

impl Parser {
    /// The terminal with this name or literal text, for use in a [`Token`]. If the grammar has none,
    /// the result is the terminal [`Grammar::UNDEFINED`], which is a syntax error everywhere.
    pub fn terminal(&self, name: &str) -> TerminalId {
        self.vocabulary().named(name.as_bytes()).unwrap_or(self.undefined)
    }

    /// Parses `tokens`, whose offsets point into `text`. The text may be empty if all offsets are zero.
    pub fn parse_tokens<'a>(&'a self, text: &'a str, tokens: &[Token]) -> Result<Tree<'a>> {
        self.check_tokens(tokens, |token| text.get(token.start..token.end).is_some())?;
        let tokens = Some(Supplied { tokens, lex_error: None });
        Tree::parse(self, text, ParseInput { tokens, ..ParseInput::new(text.into()) })
    }

    /// Parses `tokens`, calls `on_event` for each step, and adds each syntax error to `errors`.
    /// Returns whether the parse reached its end, which it can do after recovering from errors.
    pub fn token_events(
        &self,
        tokens: &[Token],
        errors: &mut Vec<ParseError>,
        mut on_event: impl FnMut(Event),
    ) -> Result<bool> {
        self.check_tokens(tokens, |_| true)?;
        let supplied = Supplied { tokens, lex_error: None };
        let end = tokens.last().map_or(0, |last| last.end);
        if let Engine::Earley(earley) = &self.engine {
            return self.token_events_by_earley(earley, tokens, end, errors, &mut on_event);
        }
        match self.feed_all(supplied, end, StateId(0), &mut on_event, errors) {
            Ok(()) => Ok(true),
            Err(Stop::Failed(error)) => Err(error),
            Err(_) => Ok(false),
        }
    }

    /// Fails unless each token has a terminal that a lexer could give, and passes `is_in_text`.
    pub(crate) fn check_tokens(
        &self,
        tokens: &[Token],
        is_in_text: impl Fn(&Token) -> bool,
    ) -> Result<()> {
        let is_valid = |token: &Token| {
            token.terminal != Grammar::END
                && token.terminal.index() < self.grammar.terminals.len()
                && Some(token.terminal) != self.grammar.conventions.error
                && is_in_text(token)
        };
        if let Some(index) = tokens.iter().position(|token| !is_valid(token)) {
            let message =
                format!("token {index} has an invalid terminal, or lies outside the text");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        Ok(())
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::new(&self.grammar, self.undefined))
    }

    /// Runs the parser's lexer. If that fails, this returns the tokens before the error, and the error.
    pub(super) fn lex(&self, text: Text) -> Result<(Vec<Token>, Option<Error>)> {
        let Some(lexer) = &self.lexer else {
            let error = Error::new(ErrorKind::Invalid, "this grammar does not spell its tokens");
            return Err(error.with_help("give the parser a lexer, or parse tokens"));
        };
        let mut columns = Columns::default();
        let lex_error = lexloom_lexer::unstable::scan(lexer, text, &mut columns).err();
        Ok((self.vocabulary().translate(lexer, text, &columns)?, lex_error))
    }

    /// If the parse cannot be finished, the result is the first error in the text.
    #[inline(never)]
    pub(super) fn run_supplied<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        text: Text,
        supplied: Supplied,
        start: StateId,
        listener: &mut L,
        errors: &mut Vec<ParseError>,
    ) -> Result<()> {
        match self.feed_all(supplied, text.len(), start, listener, errors) {
            Ok(()) => Ok(()),
            Err(Stop::Failed(error)) if errors.is_empty() || error.kind() != ErrorKind::Lex => {
                Err(error)
            }
            Err(_) => Err(self
                .explain_all(text, errors)
                .next()
                .expect("the first error is always reported")),
        }
    }

    #[inline]
    fn feed_all<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        supplied: Supplied,
        end: usize,
        start: StateId,
        listener: &mut L,
        errors: &mut Vec<ParseError>,
    ) -> Result<(), Stop> {
        let earlier_errors = errors.len();
        let result = self.machine_at(start).run_recovering(supplied.source(end), listener, errors);
        for error in &mut errors[earlier_errors..] {
            if error.found == Some(self.undefined) {
                error.found = None;
            }
        }
        result
    }
}
