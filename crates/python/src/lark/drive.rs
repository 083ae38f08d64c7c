//! Feeds tokens to the parser, and hands its stacks to Python wherever it stops.

use super::builder::Builder;
use super::failure::Failure;
use super::sources::{NativeTokens, PostlexedTokens, ValueSource};
use super::stream::LarkTokens;
use super::tokens::{Input, Lexing};
use crate::convert::errors::value_error;
use crate::convert::ids::int;
use crate::convert::lists::plain_list;
use crate::runtime::calls::attached;
use crate::runtime::memory::allocating;
use lexloom::parser::{Grammar, StateId, Token};
use lexloom::unstable::core::memory;
use lexloom::unstable::parser::{Fed, Internals, Machine, Stop};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

/// A parser that has stopped, in the terms of Lark's `ParserState`. If the parse is incomplete and
/// there is neither a token nor an error, then no terminal matches the text.
#[derive(IntoPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
pub struct Stopped<'py> {
    states: Bound<'py, PyList>,
    values: Bound<'py, PyList>,
    is_complete: bool,
    /// The token that the parser rejected.
    token: Option<Bound<'py, PyAny>>,
    /// The exception that ended the parse.
    error: Option<Py<PyAny>>,
}

/// One parse, or one stretch of a parse that Python resumes.
pub struct Driver<'a, 'py> {
    input: Input<'a, 'py>,
    machine: Machine<'a, ()>,
    builder: Builder<'a, 'py>,
    /// The last token before this stretch. If no other is fed, the end of the input takes its position.
    earlier_token: Option<Bound<'py, PyAny>>,
    has_fed_token: bool,
}

impl<'a, 'py> Driver<'a, 'py> {
    pub fn new(
        input: Input<'a, 'py>,
        states: &[StateId],
        values: Vec<Bound<'py, PyAny>>,
        earlier_token: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let machine = match Internals(&input.engine.parser).machine(states) {
            Some(machine) if states.len() == values.len() + 1 => machine,
            _ => return Err(value_error("the parser's stacks do not fit its tables")),
        };
        let builder = Builder::new(input, values);
        Ok(Self { input, machine, builder, earlier_token, has_fed_token: false })
    }

    /// Parses the tokens of the native lexer, and of the native indenter if there is one.
    pub fn run_native(&mut self, lexing: &mut Lexing) -> Result<(), Failure> {
        let tokens = NativeTokens { input: self.input, lexing };
        match Internals(&self.input.engine.parser).indenter() {
            Some(indenter) => self.run(indenter.over(self.input.text, tokens)),
            None => self.run(tokens),
        }
    }

    /// Parses the `tokens` that a post-lexer makes of those of `lexer`.
    pub fn run_postlexed(
        &mut self,
        tokens: Bound<'py, PyIterator>,
        lexer: &Bound<'py, LarkTokens>,
    ) -> Result<(), Failure> {
        let last = self.input.py.None().into_bound(self.input.py);
        self.run(PostlexedTokens { input: self.input, lexer, tokens, last })
    }

    fn run(&mut self, tokens: impl ValueSource<'py>) -> Result<(), Failure> {
        attached(|| self.feed_all(tokens))?
    }

    fn feed_all(&mut self, mut tokens: impl ValueSource<'py>) -> Result<(), Failure> {
        let tables = self.input.engine.parser.tables();
        loop {
            let token = tokens.next(self.machine.state())?;
            if token.terminal != Grammar::END {
                self.builder.lookahead = tokens.value_of(token);
                self.has_fed_token = true;
            } else if tables.accepting().contains(&self.machine.state()) {
                // Lark accepts only right after a reduction, and not if it resumes in this state.
                return Err(Stop::Unexpected(token).into());
            }
            if self.machine.feed(token, &mut self.builder)? == Fed::Accepted {
                return Ok(());
            }
            self.builder.count_step()?;
        }
    }

    /// The value of a complete parse.
    pub fn root(&self) -> PyResult<Bound<'py, PyAny>> {
        let value = self.builder.stack.last().expect("the start rule has a value");
        allocating(|| self.builder.object(value))
    }

    /// Converts the stacks for Python. Without a `failure`, the parse is complete.
    pub fn stop(self, failure: Option<Failure>) -> PyResult<Stopped<'py>> {
        let py = self.input.py;
        let is_complete = failure.is_none();
        let (mut token, mut error) = (None, None);
        match failure {
            None | Some(Failure::Stop(Stop::NoMatch(_))) => {}
            Some(Failure::UnknownToken(unknown)) => token = Some(unknown.into_bound(py)),
            Some(Failure::Stop(Stop::Unexpected(Token { terminal: Grammar::END, .. }))) => {
                token = Some(self.end_token()?);
            }
            Some(Failure::Stop(Stop::Unexpected(_))) => {
                token = Some(self.builder.object(&self.builder.lookahead)?);
            }
            Some(other) => {
                let exception = other.into_exception();
                // Converting the stacks would only need more memory.
                if exception.is_instance_of::<PyMemoryError>(py) {
                    return Err(exception);
                }
                error = Some(exception.into_value(py).into_any());
            }
        }
        let values = self.builder.stack.iter().map(|slot| self.builder.object(slot));
        // A callback that raised has used up values whose states are still on the machine's stack.
        let states = self.machine.states().take(values.len() + 1);
        let states = plain_list(py, states.map(|state| int(py, state.0)))?;
        let values = allocating(|| memory::try_collect(values))?;
        let values = plain_list(py, values.into_iter().map(Ok))?;
        Ok(Stopped { states, values, is_complete, token, error })
    }

    /// Lark's `$END` token, which has the position of the last token.
    fn end_token(&self) -> PyResult<Bound<'py, PyAny>> {
        let class = self.input.engine.classes.token.bind(self.input.py);
        let last = if self.has_fed_token {
            Some(self.builder.object(&self.builder.lookahead)?)
        } else {
            self.earlier_token.clone()
        };
        // Lark tests the last token for truth, so it treats an empty one as missing.
        if let Some(last) = last
            && last.is_truthy()?
        {
            return class.call_method1("new_borrow_pos", ("$END", "", last));
        }
        class.call1(("$END", "", 0, 1, 1))
    }
}
