//! Native tokens with Lark's lines and columns, which become `lark.Token` only where they must.

use super::positions::Edge;
use super::{Halt, LarkEngine};
use crate::convert::ids::{int, number};
use crate::convert::strings::Held;
use crate::runtime::calls::attached;
use lexloom::Text;
use lexloom::parser::{Grammar, Reading, Stop, Token, TokenSource};
use lexloom::parser::{StateId, TerminalId};
use pyo3::exceptions::{PyOverflowError, PyRuntimeError, PyStopIteration, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use pyo3::{PyTraverseError, PyVisit};

pyo3::import_exception!(lark.exceptions, LexError);

#[derive(Clone, Copy, Default)]
pub struct Point {
    line: u32,
    column: u32,
    offset: u32,
}

impl Point {
    #[inline]
    pub fn edge(self, py: Python<'_>) -> PyResult<Edge<'_>> {
        Ok([int(py, self.line)?, int(py, self.column)?, offset(py, self.offset)?])
    }
}

/// Unlike lines and columns, only the small ones come again.
#[inline(always)]
fn offset(py: Python<'_>, offset: u32) -> PyResult<Bound<'_, PyAny>> {
    if offset < 1 << 14 { int(py, offset) } else { number(py, offset.into()) }
}

/// A token whose text is `value`, and whose place may be borrowed from another.
#[derive(Clone, Copy, Default)]
pub struct Located {
    pub terminal: TerminalId,
    pub value: (u32, u32),
    pub edges: [Point; 2],
}

/// What Lark's `LexerState` knows: the offset, the line, where that starts, and the last token.
pub type Place = (u32, u32, u32, Option<Py<PyAny>>);

/// Lark's line counter, over a [`Reading`].
pub struct Lexing {
    reading: Option<Box<Reading>>,
    at: u32,
    line: u32,
    line_start: u32,
    /// No line break lies between `at` and here.
    unbroken: u32,
    /// The last token, and its object if it has one.
    pub last: Located,
    pub object: Option<Py<PyAny>>,
}

impl Lexing {
    pub fn new(engine: &LarkEngine, (at, line, line_start, object): Place) -> Self {
        let reading = Some(engine.scanner.begin(at as usize));
        Self { reading, at, line, line_start, unbroken: at, last: Located::default(), object }
    }

    pub fn end(&mut self, engine: &LarkEngine) {
        self.reading.take().into_iter().for_each(|reading| engine.scanner.end(reading));
    }

    /// Moves on to `end`, past line breaks that count or do not.
    #[inline(always)]
    fn advance(&mut self, text: Text, end: usize, counts: bool) -> Point {
        if !counts {
            self.unbroken = self.unbroken.max(end as u32);
        } else if end > self.unbroken as usize {
            self.count_lines(text, end);
        }
        self.at = end as u32;
        Point { line: self.line, column: self.at - self.line_start + 1, offset: self.at }
    }

    fn count_lines(&mut self, text: Text, end: usize) {
        // Looking a little further spares the next tokens the search.
        let (limit, end) = (text.len().min(end + 256), text.len().min(end));
        loop {
            let from = limit.min(self.unbroken as usize);
            let found = text.slice(from..limit).find(b'\n').map_or(limit, |len| from + len);
            self.unbroken = found as u32 + u32::from(found < end);
            if found >= end {
                return;
            }
            (self.line, self.line_start) = (self.line + 1, self.unbroken);
        }
    }
}

/// One text, and the means to make its tokens.
#[derive(Clone, Copy)]
pub struct Subject<'a, 'py> {
    pub py: Python<'py>,
    pub engine: &'a LarkEngine,
    pub source: &'a Held,
    pub text: Text<'a>,
}

impl<'a, 'py: 'a> Subject<'a, 'py> {
    /// The text up to `end`, if that is given.
    pub fn new(
        py: Python<'py>,
        engine: &'a LarkEngine,
        source: &'a Held,
        end: Option<usize>,
    ) -> PyResult<Self> {
        let (object, uses_bytes) = (source.object().bind(py), engine.uses_bytes);
        let text = match object.cast::<PyBytes>() {
            Ok(bytes) if uses_bytes => Text::Latin1(bytes.as_bytes()),
            _ if !uses_bytes && object.is_instance_of::<PyString>() => source.text(py)?,
            _ => {
                return Err(PyTypeError::new_err(
                    "the text must be bytes under use_bytes=True, and else a str",
                ));
            }
        };
        if text.len() >= u32::MAX as usize {
            return Err(PyOverflowError::new_err("a text must be shorter than 2³² - 1"));
        }
        Ok(Self {
            py,
            engine,
            source,
            text: text.slice(0..end.unwrap_or(usize::MAX).min(text.len())),
        })
    }
}

impl<'py> Subject<'_, 'py> {
    #[inline]
    pub fn token(
        self,
        &Located { terminal, value, edges: [start, end] }: &Located,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let name = self.engine.terminals[terminal].name.bind(py).clone().into_any();
        let value = match terminal == Grammar::END {
            true => PyString::new(py, "").into_any(),
            false => self.source.slice(py, value.0 as usize..value.1 as usize)?,
        };
        let [line, column, offset] = start.edge(py)?;
        let end_line = if end.line == start.line { line.clone() } else { int(py, end.line)? };
        let (end_column, end_offset) = (int(py, end.column)?, self::offset(py, end.offset)?);
        self.engine
            .classes
            .token([name, value, line, column, offset, end_line, end_column, end_offset])
    }

    /// The object of the last token, which is made if it has none.
    pub fn last_token(self, lexing: &mut Lexing) -> PyResult<Option<Py<PyAny>>> {
        if lexing.object.is_none() && lexing.last.terminal != Grammar::END {
            lexing.object = Some(self.token(&lexing.last)?.unbind());
        }
        Ok(lexing.object.as_ref().map(|object| object.clone_ref(self.py)))
    }

    pub fn place(self, lexing: &mut Lexing) -> PyResult<Place> {
        Ok((lexing.at, lexing.line, lexing.line_start, self.last_token(lexing)?))
    }

    /// The next token that is not ignored, and whether a callback has put an object in its place.
    #[inline(always)]
    pub fn next(self, lexing: &mut Lexing, state: StateId) -> Result<(Token, bool), Halt> {
        loop {
            let reading = lexing.reading.as_mut().expect("it has not ended");
            let token = self.engine.scanner.next(reading, self.text, state);
            let matched = reading.matched();
            let token = token.inspect_err(|stop| {
                if let Stop::NoMatch(at) = stop {
                    lexing.advance(self.text, *at, true);
                }
            })?;
            // The ignored text in between holds no line break that Lark would miss.
            let start = lexing.advance(self.text, token.start, true);
            if token.terminal == Grammar::END {
                return Ok((token, false));
            }
            let own = &self.engine.terminals[matched];
            let end = lexing.advance(self.text, token.end, own.counts_lines);
            let located = Located {
                terminal: token.terminal,
                value: (start.offset, end.offset),
                edges: [start, end],
            };
            let callback = own.on_lex.as_ref().filter(|_| token.terminal == matched);
            let object = callback
                .map(|callback| callback.call1(self.py, (self.token(&located)?,)))
                .transpose()
                .map_err(|error| as_from_generator(self.py, error))?;
            if own.is_ignored {
                continue;
            }
            if let Some(object) = &object
                && !object.bind(self.py).is_instance(self.engine.classes.token.bind(self.py))?
            {
                let returned = object.bind(self.py).repr()?;
                return Err(LexError::new_err(format!(
                    "a callback must return a token, not {returned}"
                ))
                .into());
            }
            lexing.last = located;
            if let Some(old) = std::mem::replace(&mut lexing.object, object) {
                old.drop_ref(self.py);
            }
            return Ok((token, callback.is_some()));
        }
    }
}

/// A callback's `StopIteration` must not pass for the end of the tokens.
fn as_from_generator(py: Python, error: PyErr) -> PyErr {
    if !error.is_instance_of::<PyStopIteration>(py) {
        return error;
    }
    let outer = PyRuntimeError::new_err("a lexer callback raised StopIteration");
    outer.set_cause(py, Some(error));
    outer
}

/// The tokens of a text for the parser itself.
pub struct Direct<'a, 'py> {
    pub subject: Subject<'a, 'py>,
    pub lexing: &'a mut Lexing,
}

impl TokenSource for Direct<'_, '_> {
    type Error = Halt;

    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, Halt> {
        match (self.subject.next(self.lexing, state)?, &self.lexing.object) {
            ((token, true), Some(object)) => Ok(Token {
                terminal: self.subject.engine.terminal_of(object.bind(self.subject.py))?,
                ..token
            }),
            ((token, _), _) => Ok(token),
        }
    }
}

/// The tokens of a text for Python code. They end early where no terminal matches.
#[pyclass(module = "lexloom._native")]
pub struct LarkTokens {
    pub(super) engine: Py<LarkEngine>,
    pub(super) source: Held,
    pub(super) end: usize,
    pub(super) lexing: Lexing,
    /// The parser's state, which decides the terminals; or nothing, for all of them.
    #[pyo3(get)]
    pub(super) state: Option<u32>,
    #[pyo3(get)]
    is_stuck: bool,
}

#[pymethods]
impl LarkTokens {
    #[new]
    fn new(
        engine: Py<LarkEngine>,
        text: &Bound<PyAny>,
        end: usize,
        place: Place,
        state: Option<u32>,
        wants_few: bool,
    ) -> PyResult<Self> {
        let (source, mut lexing) = (Held::new(text)?, Lexing::new(engine.get(), place));
        lexing.reading.iter_mut().filter(|_| wants_few).for_each(|reading| reading.take_few());
        Ok(Self { engine, source, end, lexing, state, is_stuck: false })
    }

    fn place(&mut self, py: Python) -> PyResult<Place> {
        Subject::new(py, self.engine.get(), &self.source, Some(self.end))?.place(&mut self.lexing)
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let subject = Subject::new(py, self.engine.get(), &self.source, Some(self.end))?;
        let state = self.state.map_or(subject.engine.scanner.anywhere(), StateId);
        match attached(|| subject.next(&mut self.lexing, state))? {
            Ok((Token { terminal: Grammar::END, .. }, _)) => Ok(None),
            Ok(_) => subject.last_token(&mut self.lexing),
            Err(Halt::Stop(Stop::NoMatch(_))) => {
                self.is_stuck = true;
                Ok(None)
            }
            Err(halt) => Err(halt.raised(py)),
        }
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)?;
        visit.call(self.source.object())?;
        visit.call(&self.lexing.object)
    }
}

impl Drop for LarkTokens {
    fn drop(&mut self) {
        self.lexing.end(self.engine.get());
    }
}
