//! Runs one parse by Earley's algorithm: finds the tokens, and passes the derivation on.

use super::contextual::ContextualTokens;
use super::drive::too_large;
use super::{ParseInput, Parser};
use crate::earley::{Chooser, Derivation, Earley, Forest, Goal, Halt};
use crate::run::Listener;
use crate::tokens::{Stop, TokenSource};
use crate::tree::{Nodes, ValueStack};
use crate::{Grammar, ParseError, StateId, TerminalId, Token};
use lexloom_core::{Error, Result, Text, memory};
use std::borrow::Cow;

/// An input whose tokens have been found, unless the parser finds them itself.
pub(super) struct Prepared<'a> {
    text: Text<'a>,
    pub goal: Goal,
    /// It is `None` for the dynamic lexer.
    tokens: Option<Cow<'a, [Token]>>,
    /// Why the lexer stopped before the end. An earlier syntax error is reported in its place.
    lex_failure: Option<Stop>,
}

impl Parser {
    pub(super) fn prepare<'a>(
        &self,
        earley: &Earley,
        input: ParseInput<'a>,
    ) -> Result<Prepared<'a>> {
        let ParseInput { text, tokens, start } = input;
        let (tokens, lex_failure) = if let Some(supplied) = tokens {
            (Some(supplied.tokens.into()), supplied.lex_error.cloned().map(Stop::Failed))
        } else if earley.is_dynamic() {
            (None, None)
        } else if let Some(lexer) = &self.contextual_lexer {
            let mut match_state = lexer.matcher().begin(0);
            let source = ContextualTokens { lexer, match_state: &mut match_state, text };
            let (tokens, failure) = match &self.indenter {
                None => collect_tokens(source),
                Some(indenter) => collect_tokens(indenter.over(text, source)),
            };
            lexer.matcher().end(match_state);
            (Some(tokens.into()), failure)
        } else {
            let (tokens, error) = self.lex(text)?;
            (Some(tokens.into()), error.map(Stop::Failed))
        };
        Ok(Prepared { text, goal: Goal::new(start.index()), tokens, lex_failure })
    }

    /// The flat tree has no side effects, so the deterministic parser can build it directly.
    pub(super) fn build_nodes_by_earley(
        &self,
        earley: &Earley,
        input: ParseInput,
        errors: &mut Vec<ParseError>,
    ) -> Result<Nodes> {
        self.check_input(input, true)?;
        let prepared = self.prepare(earley, input)?;
        let new_stack = || ValueStack::new(&self.shaper, Nodes::for_text(input.text.len()));
        let mut stack = new_stack();
        if !prepared.run_if_deterministic(earley, &mut stack)? {
            drop(stack);
            let derivation = earley.choose(&self.forest(earley, prepared, errors)?)?;
            stack = new_stack();
            self.replay(earley, &derivation, input.text, &mut stack)?;
        }
        let (root, nodes) = stack.into_root(&self.grammar, self.grammar.starts[input.start]);
        nodes.finish(root).ok_or_else(too_large)
    }

    #[inline(never)]
    pub(super) fn run_earley<L: Listener<Error = Stop>>(
        &self,
        earley: &Earley,
        input: ParseInput,
        listener: &mut L,
        errors: &mut Vec<ParseError>,
    ) -> Result<()> {
        let prepared = self.prepare(earley, input)?;
        let mut derivation = Derivation::default();
        if !L::SKIPS_UNITS {
            derivation = self.whole_derivation(earley, &self.forest(earley, prepared, errors)?)?;
        } else if !prepared.run_if_deterministic(earley, &mut derivation)? {
            derivation = earley.choose(&self.forest(earley, prepared, errors)?)?;
        }
        self.replay(earley, &derivation, input.text, listener)
    }

    /// See [`Parser::token_events`].
    pub(super) fn token_events_by_earley(
        &self,
        earley: &Earley,
        tokens: &[Token],
        end: usize,
        errors: &mut Vec<ParseError>,
        listener: &mut impl Listener<Error = Stop>,
    ) -> Result<bool> {
        memory::catch_out_of_memory(|| match earley.parse_tokens(tokens, end, Goal::new(0)) {
            Ok(forest) => {
                match earley.replay(&self.whole_derivation(earley, &forest)?, end, listener) {
                    Err(Stop::Failed(error)) => Err(error),
                    result => Ok(result.is_ok()),
                }
            }
            Err(Halt::Rejected(rejection)) => {
                errors.extend(self.details_of(&rejection.stop, rejection.expected()));
                Ok(false)
            }
            Err(Halt::Failed(error)) => Err(error),
        })?
    }

    fn whole_derivation(&self, earley: &Earley, forest: &Forest) -> Result<Derivation> {
        Chooser::new(earley, forest).derive(&vec![false; self.grammar.productions.len()])
    }

    fn replay(
        &self,
        earley: &Earley,
        derivation: &Derivation,
        text: Text,
        listener: &mut impl Listener<Error = Stop>,
    ) -> Result<()> {
        let result = earley.replay(derivation, text.len(), listener);
        result.map_err(|stop| self.explain_stop(stop, text, Vec::new()))
    }

    /// All derivations. A syntax error at a token is also added to `errors`.
    pub(super) fn forest(
        &self,
        earley: &Earley,
        Prepared { text, goal, tokens, lex_failure }: Prepared,
        errors: &mut Vec<ParseError>,
    ) -> Result<Forest> {
        let result = match &tokens {
            None => earley.parse_text(text, goal),
            Some(tokens) => earley.parse_tokens(tokens, text.len(), goal),
        };
        let rejection = match (result, lex_failure) {
            (Err(Halt::Failed(error)), _) => return Err(error),
            (Ok(forest), None) => return Ok(forest),
            (Err(Halt::Rejected(rejection)), None) => rejection,
            (Err(Halt::Rejected(rejection)), Some(_)) if !is_at_end(&rejection.stop) => rejection,
            (_, Some(stop)) => {
                let tokens = tokens.expect("only a lexer can fail");
                return Err(self.explain_lex_failure(earley, stop, text, &tokens, goal));
            }
        };
        let expected = rejection.expected();
        match self.details_of(&rejection.stop, expected.clone()) {
            Some(details) => {
                errors.push(details);
                Err(self
                    .explain_all(text, &errors[errors.len() - 1..])
                    .next()
                    .expect("there is one"))
            }
            None => Err(self.explain_stop(rejection.stop, text, expected)),
        }
    }

    /// The error for a lexer that stopped after `tokens`, all of which the parser accepts.
    fn explain_lex_failure(
        &self,
        earley: &Earley,
        stop: Stop,
        text: Text,
        tokens: &[Token],
        goal: Goal,
    ) -> Error {
        // No rule has the undefined terminal, so feeding it shows what could have come instead.
        let undefined = Token { terminal: self.undefined, ..Token::default() };
        let mut run = earley.begin(goal);
        let expected =
            match tokens.iter().chain([&undefined]).try_for_each(|&token| run.feed(token)) {
                Err(Halt::Failed(error)) => return error,
                Err(Halt::Rejected(rejection)) => rejection.expected(),
                Ok(()) => Vec::new(),
            };
        self.explain_stop(stop, text, expected)
    }

    /// The details of a syntax error, if it is at a token.
    fn details_of(&self, stop: &Stop, expected: Vec<TerminalId>) -> Option<ParseError> {
        let Stop::Unexpected(token) = *stop else { return None };
        let mut details = ParseError::at_token(token, expected);
        details.found.take_if(|found| *found == self.undefined);
        Some(details)
    }
}

impl Prepared<'_> {
    #[inline]
    fn run_if_deterministic<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        earley: &Earley,
        listener: &mut L,
    ) -> Result<bool> {
        match &self.tokens {
            None => earley.run_text_if_deterministic(self.text, self.goal, listener),
            Some(_) if self.lex_failure.is_some() => Ok(false),
            Some(tokens) => {
                earley.run_tokens_if_deterministic(tokens, self.text.len(), self.goal, listener)
            }
        }
    }
}

fn is_at_end(stop: &Stop) -> bool {
    matches!(stop, Stop::Unexpected(token) if token.terminal == Grammar::END)
}

/// The tokens before the end of the input, and the failure that ended them early, if any.
fn collect_tokens(
    mut source: impl TokenSource<StateId, Error = Stop>,
) -> (Vec<Token>, Option<Stop>) {
    let mut tokens = Vec::new();
    loop {
        match source.next(StateId(0)) {
            Ok(token) if token.terminal == Grammar::END => return (tokens, None),
            Ok(token) => memory::push(&mut tokens, token),
            Err(stop) => return (tokens, Some(stop)),
        }
    }
}
