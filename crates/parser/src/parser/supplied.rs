//! Parsing the tokens of a lexer, or those of the caller.

use super::{Failure, Parser};
use crate::tokens::{Supply, Vocabulary};
use crate::{Event, Events, Machine, Mistake, Stop, Supplied, Token, Tree};
use crate::{StateId, TerminalId};
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_lexer::{Columns, Lexer, Progress};

impl Parser {
    /// The terminal with this name or literal text, for a [`Token`]. What the grammar lacks is
    /// [`Grammar::UNDEFINED`](crate::Grammar::UNDEFINED), which no state takes.
    pub fn terminal(&self, name: &str) -> TerminalId {
        self.vocabulary().named(name.as_bytes()).unwrap_or(self.undefined)
    }

    /// The terminal of a token of `lexer`, from its tag and its text.
    pub fn terminal_of(&self, lexer: &Lexer, tag: u32, text: &str) -> TerminalId {
        self.vocabulary().of_token(lexer, tag, text.as_bytes())
    }

    /// The tree of some tokens, whose offsets point into `text`. That may be empty if they all are zero.
    pub fn parse_tokens<'a>(&'a self, text: &'a str, tokens: &[Token]) -> Result<Tree<'a>> {
        self.check_tokens(tokens, |token| text.get(token.start..token.end).is_some())?;
        self.tree(text, Some(Supplied { tokens, fault: None }), 0)
    }

    /// Tells `hear` of each step through some tokens, and adds each error to `mistakes`. Says whether
    /// the parse came to its end.
    pub fn token_events(
        &self,
        tokens: &[Token],
        mistakes: &mut Vec<Mistake>,
        mut hear: impl FnMut(Event),
    ) -> Result<bool> {
        self.check_tokens(tokens, |_| true)?;
        let (supplied, end) =
            (Supplied { tokens, fault: None }, tokens.last().map_or(0, |last| last.end));
        match self.feed_all(supplied, end, 0, &mut hear, mistakes) {
            Err(Stop::Failed(error)) => Err(error),
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Fails unless each token is of a terminal that a lexer could give, and `is_in_text`.
    pub fn check_tokens(
        &self,
        tokens: &[Token],
        is_in_text: impl Fn(&Token) -> bool,
    ) -> Result<()> {
        let (terminals, error) =
            (1..self.grammar.terminals.len() as u32, self.grammar.conventions.error);
        let is_sound = |token: &Token| {
            terminals.contains(&token.terminal.0)
                && Some(token.terminal) != error
                && is_in_text(token)
        };
        tokens.iter().position(|token| !is_sound(token)).map_or(Ok(()), |at| {
            let message = format!("token {at} is of no terminal, or lies outside the text");
            Err(Error::new(ErrorKind::Invalid, message))
        })
    }

    /// The tokens that `lexer` found in `text`, as terminals of the grammar.
    pub fn translate(&self, lexer: &Lexer, text: Text, columns: &Columns) -> Result<Vec<Token>> {
        self.vocabulary().translate(lexer, text, columns)
    }

    fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::new(&self.grammar, self.undefined))
    }

    /// The tokens of the parser's lexer up to any fault in the text, and that fault.
    pub(super) fn lex(&self, text: Text) -> Result<(Vec<Token>, Option<Error>)> {
        let lexer = self.lexer.as_ref().ok_or_else(|| {
            let error = Error::new(ErrorKind::Invalid, "this grammar does not spell its tokens");
            error.with_help("give the parser a lexer, or parse tokens")
        })?;
        let mut columns = Columns::default();
        let fault = columns.fill_acting(lexer, &mut Progress::default(), text, true).err();
        Ok((self.translate(lexer, text, &columns)?, fault))
    }

    #[inline(never)]
    pub(super) fn run_supplied<E: Events<Mark: Default, Error = Stop>>(
        &self,
        (text, supplied): (Text, Supplied),
        start: u32,
        events: &mut E,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<(), Failure> {
        let outcome = self.feed_all(supplied, text.len(), start, events, mistakes);
        outcome.map_err(|stop| match stop {
            Stop::Failed(error) if mistakes.is_empty() || error.kind() != ErrorKind::Lex => {
                error.into()
            }
            _ => self.explain(text, mistakes).next().expect("the first error is always reported"),
        })
    }

    #[inline]
    fn feed_all<E: Events<Mark: Default, Error = Stop>>(
        &self,
        supplied: Supplied,
        end: usize,
        start: u32,
        events: &mut E,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<(), Stop> {
        let mut machine =
            Machine::new(&self.program, &[StateId(start)]).expect("each start rule has a state");
        let tokens = Supply { supplied, taken: 0, end };
        machine.run_recovering(tokens, events, self.grammar.conventions.error, mistakes)
    }
}
