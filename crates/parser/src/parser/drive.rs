//! Runs one parse: picks the source of tokens, and connects the parser to the tree shaper.

use super::contextual::ContextualTokens;
use super::{Algorithm, Engine, Parser};
use crate::run::{Frame, Listener, Machine};
use crate::tokens::{Stop, Supplied};
use crate::tree::{Mark, Nodes, ValueStack, Values};
use crate::{ParseError, ProductionId, StateId, Token};
use lexloom_core::{Error, ErrorKind, Result, Text, memory};

/// What to parse.
#[derive(Clone, Copy)]
pub struct ParseInput<'a> {
    /// The text, in any encoding. Offsets count its code units.
    pub text: Text<'a>,
    /// Its tokens, unless the parser is to find them.
    pub tokens: Option<Supplied<'a>>,
    /// The first state. A parse from the `n`th start rule begins in the state `n`.
    pub start: StateId,
}

impl<'a> ParseInput<'a> {
    /// All of `text`, from the first start rule.
    pub fn new(text: Text<'a>) -> Self {
        Self { text, tokens: None, start: StateId(0) }
    }
}

impl Parser {
    /// Builds the flat tree. The errors that the grammar recovers from are added to `errors`.
    pub(crate) fn build_nodes(
        &self,
        input: ParseInput,
        errors: &mut Vec<ParseError>,
    ) -> Result<Nodes> {
        memory::catch_out_of_memory(|| {
            if let Engine::Earley(earley) = &self.engine {
                return self.build_nodes_by_earley(earley, input, errors);
            }
            let nodes = Nodes::for_text(input.text.len());
            let (root, nodes) = self.build_values(input, nodes, errors)?;
            nodes.finish(root).ok_or_else(too_large)
        })?
    }

    /// Returns the value of the root, and gives `values` back.
    #[inline]
    pub(super) fn build_values<V: Values>(
        &self,
        input: ParseInput,
        values: V,
        errors: &mut Vec<ParseError>,
    ) -> Result<(V::Value, V)> {
        let mut stack = ValueStack::new(&self.shaper, values);
        self.run(input, &mut stack, errors)?;
        Ok(stack.into_root(&self.grammar, self.grammar.starts[input.start]))
    }

    #[inline]
    pub(super) fn run<L: Listener<Mark: Default, Error = Stop>>(
        &self,
        input: ParseInput,
        listener: &mut L,
        errors: &mut Vec<ParseError>,
    ) -> Result<()> {
        let ParseInput { text, tokens, start } = input;
        self.check_input(input, L::SKIPS_UNITS)?;
        if let Engine::Earley(earley) = &self.engine {
            return self.run_earley(earley, input, listener, errors);
        }
        if let Some(supplied) = tokens {
            return self.run_supplied(text, supplied, start, listener, errors);
        }
        let Some(lexer) = &self.contextual_lexer else {
            let (tokens, lex_error) = self.lex(text)?;
            let supplied = Supplied { tokens: &tokens, lex_error: lex_error.as_ref() };
            return self.run_supplied(text, supplied, start, listener, errors);
        };
        let mut machine = self.machine_at(start);
        let mut match_state = lexer.matcher().begin(0);
        let tokens = ContextualTokens { lexer, match_state: &mut match_state, text };
        let result = match &self.indenter {
            None => machine.run(tokens, listener),
            Some(indenter) => machine.run(indenter.over(text, tokens), listener),
        };
        lexer.matcher().end(match_state);
        result.map_err(|stop| self.explain_stop(stop, text, machine.expected()))
    }

    /// Fails if the start rule is unknown, or if offsets that `are_stored` in 32 bits do not fit.
    #[inline]
    pub(super) fn check_input(&self, input: ParseInput, are_stored: bool) -> Result<()> {
        if (are_stored || self.algorithm() == Algorithm::Earley)
            && u32::try_from(input.text.len()).is_err()
        {
            return Err(too_large());
        }
        if input.start.index() >= self.grammar.starts.len() {
            let message = format!("there is no start rule {}", input.start);
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        Ok(())
    }

    /// An LR driver whose stack holds `states`, unless they are no states of this parser.
    #[inline]
    pub(crate) fn machine<M: Copy + Default>(&self, states: &[StateId]) -> Option<Machine<'_, M>> {
        match &self.engine {
            Engine::Lalr { program, .. } => Machine::new(program, states),
            Engine::Earley(_) => None,
        }
    }

    #[inline]
    pub(super) fn machine_at<M: Copy + Default>(&self, start: StateId) -> Machine<'_, M> {
        self.machine(&[start]).expect("each start rule has a state")
    }
}

/// Passes the LR driver's steps on to the values.
impl<V: Values> Listener for ValueStack<'_, V> {
    type Mark = Mark;
    type Error = Stop;
    const SKIPS_UNITS: bool = true;

    #[inline(always)]
    fn mark(&self, next: Token) -> Mark {
        self.mark_before(next)
    }

    #[inline(always)]
    fn shift(&mut self, token: Token, may_be_kept: bool) -> Result<(), Stop> {
        self.push_token(token, may_be_kept);
        Ok(())
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        production: ProductionId,
        first: Mark,
        frames: &[Frame<Mark>],
    ) -> Result<(), Stop> {
        self.complete(production, first, move |index| frames.get(index).map(|frame| frame.mark));
        Ok(())
    }

    fn discard(&mut self, mark: Mark, error: &mut Token) {
        error.start = self.pop_symbol(mark);
    }
}

pub(super) fn too_large() -> Error {
    let message = format!("a text may have {} units, and a tree as many nodes", u32::MAX);
    Error::new(ErrorKind::Invalid, message)
}
