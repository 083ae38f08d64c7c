//! Feeds tokens to the parser, and hands its stacks to Python where it stops.

use super::Halt;
use super::builder::{Builder, Slot};
use super::tokens::{Direct, LarkTokens, Lexing, Located, Subject};
use crate::convert::errors::{raised, value_error};
use crate::convert::ids::int;
use crate::convert::lists::plain_list;
use crate::runtime::calls::{allocating, attached};
use lexloom::parser::StateId;
use lexloom::parser::{Fed, Grammar, Indented, Machine, Stop, Token, TokenSource};
use lexloom::unstable::core::memory::{self, check_headroom};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

/// Tokens between two chances for signal handlers and other threads.
const PERIOD: usize = 1 << 15;
/// A text of fewer tokens does not gain by keeping its tree from the collector.
const FIRST_PERIOD: usize = 256;

/// Lark's stacks of states and values; whether the parse is complete; and if not, the token that
/// was refused or the error that was raised. With neither, no terminal matches.
pub type Outcome<'py> =
    (Bound<'py, PyList>, Bound<'py, PyList>, bool, Option<Bound<'py, PyAny>>, Option<Py<PyAny>>);

/// A source that can tell more of the token that it last gave.
trait Supply<'py>: TokenSource<Error = Halt> {
    fn slot(&self, token: Token) -> Slot<'py>;
}

impl<'py> Supply<'py> for Direct<'_, 'py> {
    #[inline(always)]
    fn slot(&self, _: Token) -> Slot<'py> {
        match &self.lexing.object {
            Some(object) => Slot::Object(object.bind(self.subject.py).clone()),
            None => Slot::Raw(self.lexing.last),
        }
    }
}

impl<'py> Supply<'py> for Indented<'_, Direct<'_, 'py>> {
    #[inline(always)]
    fn slot(&self, Token { terminal, start, end }: Token) -> Slot<'py> {
        Slot::Raw(Located {
            terminal,
            value: (start as u32, end as u32),
            ..self.source.lexing.last
        })
    }
}

/// Tokens that have been through Python code, which takes them from `lexer`.
struct Processed<'a, 'py> {
    lexer: &'a Bound<'py, LarkTokens>,
    subject: Subject<'a, 'py>,
    tokens: Bound<'py, PyIterator>,
    last: Bound<'py, PyAny>,
}

impl TokenSource for Processed<'_, '_> {
    type Error = Halt;

    #[inline]
    fn next(&mut self, state: StateId) -> Result<Token, Halt> {
        self.lexer.try_borrow_mut().map_err(PyErr::from)?.state = Some(state.0);
        let Some(token) = self.tokens.next() else { return Ok(Token::default()) };
        self.last = token?;
        Ok(Token { terminal: self.subject.engine.terminal_of(&self.last)?, ..Token::default() })
    }
}

impl<'py> Supply<'py> for Processed<'_, 'py> {
    #[inline]
    fn slot(&self, _: Token) -> Slot<'py> {
        Slot::Object(self.last.clone())
    }
}

pub struct Drive<'a, 'py> {
    subject: Subject<'a, 'py>,
    machine: Machine<'a, ()>,
    builder: Builder<'a, 'py>,
    /// The token that the end of the input borrows its place from, if no other is fed.
    last_token: Option<Bound<'py, PyAny>>,
    has_fed: bool,
}

impl<'a, 'py> Drive<'a, 'py> {
    pub fn new(
        subject: Subject<'a, 'py>,
        states: &[StateId],
        values: Vec<Bound<'py, PyAny>>,
        last_token: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let machine = Machine::new(&subject.engine.program, states)
            .filter(|_| states.len() == values.len() + 1);
        let machine =
            machine.ok_or_else(|| value_error("the parser's stacks do not fit its tables"))?;
        Ok(Self {
            subject,
            machine,
            builder: Builder::new(subject, values),
            last_token,
            has_fed: false,
        })
    }

    pub fn read(&mut self, lexing: &mut Lexing) -> Result<(), Halt> {
        let direct = Direct { subject: self.subject, lexing };
        match &self.subject.engine.indenter {
            Some(indenter) => self.run(indenter.over(self.subject.text, direct)),
            None => self.run(direct),
        }
    }

    pub fn take(
        &mut self,
        tokens: Bound<'py, PyIterator>,
        lexer: &Bound<'py, LarkTokens>,
    ) -> Result<(), Halt> {
        self.run(Processed {
            lexer,
            subject: self.subject,
            last: tokens.clone().into_any(),
            tokens,
        })
    }

    fn run(&mut self, tokens: impl Supply<'py>) -> Result<(), Halt> {
        attached(|| self.feed_all(tokens))?
    }

    fn feed_all(&mut self, mut tokens: impl Supply<'py>) -> Result<(), Halt> {
        let Subject { py, engine, .. } = self.subject;
        let mut period = FIRST_PERIOD;
        loop {
            for _ in 0..period {
                let token = tokens.next(self.machine.state())?;
                if token.terminal != Grammar::END {
                    (self.builder.next, self.has_fed) = (tokens.slot(token), true);
                } else if engine.tables.accepting().contains(&self.machine.state()) {
                    // Only a resumed parse stands here, and Lark accepts only after a reduction.
                    return Err(Stop::Unexpected(token).into());
                }
                if self.machine.feed(token, &mut self.builder)? == Fed::Accepted {
                    return Ok(());
                }
            }
            if engine.keeps_all_values {
                self.builder.untrack_parts();
            }
            if std::mem::replace(&mut period, PERIOD) == PERIOD {
                check_headroom(0).map_err(raised)?;
                py.check_signals()?;
                py.detach(|| ());
            }
        }
    }

    pub fn result(&self) -> PyResult<Bound<'py, PyAny>> {
        let value = self.builder.stack.last().expect("the start rule has a value");
        allocating(|| self.builder.object(value))
    }

    pub fn outcome(self, halt: Option<Halt>) -> PyResult<Outcome<'py>> {
        let (py, is_complete) = (self.subject.py, halt.is_none());
        let (token, error) = match halt {
            None | Some(Halt::Stop(Stop::NoMatch(_))) => (None, None),
            Some(Halt::Unknown(token)) => (Some(token.into_bound(py)), None),
            Some(Halt::Stop(Stop::Unexpected(Token { terminal: Grammar::END, .. }))) => {
                (Some(self.end_token()?), None)
            }
            Some(Halt::Stop(Stop::Unexpected(_))) => {
                (Some(self.builder.object(&self.builder.next)?), None)
            }
            Some(other) => {
                let error = other.raised(py);
                // Making objects of the stacks would only need more memory.
                if error.is_instance_of::<PyMemoryError>(py) {
                    return Err(error);
                }
                (None, Some(error.into_value(py).into_any()))
            }
        };
        let values = self.builder.stack.iter().map(|slot| self.builder.object(slot));
        let states = self.machine.states().take(values.len() + 1);
        let states = plain_list(py, states.map(|state| int(py, state.0)))?;
        let values = allocating(|| memory::try_collect(values))?;
        Ok((states, plain_list(py, values.into_iter().map(Ok))?, is_complete, token, error))
    }

    fn end_token(&self) -> PyResult<Bound<'py, PyAny>> {
        let class = self.subject.engine.classes.token.bind(self.subject.py);
        let last = if self.has_fed {
            Some(self.builder.object(&self.builder.next)?)
        } else {
            self.last_token.clone()
        };
        // Lark tests the token for truth, and so takes an empty one for none.
        match last
            .map(|last| last.is_truthy().map(|is_true| is_true.then_some(last)))
            .transpose()?
            .flatten()
        {
            Some(last) => class.call_method1("new_borrow_pos", ("$END", "", last)),
            None => class.call1(("$END", "", 0, 1, 1)),
        }
    }
}
