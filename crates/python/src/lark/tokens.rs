//! Reads tokens with Lark's lines and columns. A token becomes a `lark.Token` only when it must.

use super::engine::LarkEngine;
use super::failure::{Failure, LexError};
use super::lines::{LineCounter, Point};
use super::objects::Edge;
use crate::convert::ids::{int, number};
use crate::convert::lists::tuple;
use crate::convert::strings::PyText;
use crate::runtime::collector::untrack_numbers;
use lexloom::Text;
use lexloom::parser::{Grammar, TerminalId, Token};
use lexloom::unstable::parser::{MatchState, SetId, Stop};
use pyo3::exceptions::{PyOverflowError, PyRuntimeError, PyStopIteration, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

/// Offsets below this use the cache of `int` objects. Larger ones, unlike lines and columns, would
/// seldom be asked for again.
const CACHED_OFFSETS: u32 = 1 << 14;

/// A token that has no Python object yet.
#[derive(Clone, Copy, Default)]
pub struct RawToken {
    pub terminal: TerminalId,
    /// The offsets of its text.
    pub value: (u32, u32),
    /// Its start and its end. A token of indentation has those of the newline token before it.
    pub points: [Point; 2],
}

/// What Lark's `LexerState` holds: the offset, the line, the line's offset, and the last token.
pub type LexerPosition = (u32, u32, u32, Option<Py<PyAny>>);

/// The lexer's progress through one text.
pub struct Lexing {
    /// It is `None` after [`Self::release`].
    match_state: Option<Box<MatchState>>,
    lines: LineCounter,
    pub last: RawToken,
    /// The Python object of the last token, if one has been made.
    pub last_object: Option<Py<PyAny>>,
}

impl Lexing {
    pub fn at_start(engine: &LarkEngine) -> Self {
        Self::new(engine, (0, 1, 0, None))
    }

    pub fn new(
        engine: &LarkEngine,
        (offset, line, line_start, last_object): LexerPosition,
    ) -> Self {
        Self {
            match_state: Some(engine.lexer().matcher().begin(offset as usize)),
            lines: LineCounter::new(offset, line, line_start),
            last: RawToken::default(),
            last_object,
        }
    }

    #[inline(always)]
    pub fn match_state(&mut self) -> &mut MatchState {
        self.match_state.as_mut().expect("it has not been released")
    }

    /// Gives the scratch space back to the engine. No token can be read afterwards.
    pub fn release(&mut self, engine: &LarkEngine) {
        if let Some(match_state) = self.match_state.take() {
            engine.lexer().matcher().end(match_state);
        }
    }
}

/// One text, and the engine that parses it.
#[derive(Clone, Copy)]
pub struct Input<'a, 'py> {
    pub py: Python<'py>,
    pub engine: &'a LarkEngine,
    source: &'a PyText,
    pub text: Text<'a>,
}

impl<'a, 'py: 'a> Input<'a, 'py> {
    /// The text of `source`, up to the offset `end` if that is given.
    pub fn new(
        py: Python<'py>,
        engine: &'a LarkEngine,
        source: &'a PyText,
        end: Option<usize>,
    ) -> PyResult<Self> {
        let object = source.object().bind(py);
        let text = match object.cast::<PyBytes>() {
            // Lark matches bytes one by one, and does not decode them.
            Ok(bytes) if engine.uses_bytes => Text::Latin1(bytes.as_bytes()),
            _ if !engine.uses_bytes && object.is_instance_of::<PyString>() => source.text(py)?,
            _ => {
                return Err(PyTypeError::new_err(
                    "the text must be bytes under use_bytes=True, and else a str",
                ));
            }
        };
        if text.len() >= u32::MAX as usize {
            return Err(PyOverflowError::new_err("a text must be shorter than 2³² - 1"));
        }
        let text = text.slice(0..end.unwrap_or(usize::MAX).min(text.len()));
        Ok(Self { py, engine, source, text })
    }
}

impl<'py> Input<'_, 'py> {
    /// Makes the `lark.Token` of `token`.
    #[inline]
    pub fn token_object(self, token: &RawToken) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let RawToken { terminal, value, points: [start, end] } = *token;
        let name = self.engine.terminals[terminal].name.bind(py).clone().into_any();
        let value = if terminal == Grammar::END {
            PyString::new(py, "").into_any()
        } else {
            self.source.slice(py, value.0 as usize..value.1 as usize)?
        };
        let [line, column, offset] = numbers_at(py, start)?;
        let end_line = if end.line == start.line { line.clone() } else { int(py, end.line)? };
        let end_column = int(py, end.column)?;
        let end_offset = offset_object(py, end.offset)?;
        let slots = [name, value, line, column, offset, end_line, end_column, end_offset];
        self.engine.classes.token(slots)
    }

    /// The object of the last token that was read. It is made now if there is none yet.
    pub fn last_token(self, lexing: &mut Lexing) -> PyResult<Option<Py<PyAny>>> {
        if lexing.last_object.is_none() && lexing.last.terminal != Grammar::END {
            lexing.last_object = Some(self.token_object(&lexing.last)?.unbind());
        }
        Ok(lexing.last_object.as_ref().map(|object| object.clone_ref(self.py)))
    }

    pub fn position(self, lexing: &mut Lexing) -> PyResult<LexerPosition> {
        let LineCounter { offset, line, line_start, .. } = lexing.lines;
        Ok((offset, line, line_start, self.last_token(lexing)?))
    }

    /// Reads the next token of `set` that is not ignored, and says whether a lexer callback has
    /// replaced it. The replacement is then in [`Lexing::last_object`].
    #[inline(always)]
    pub fn next(self, lexing: &mut Lexing, set: SetId) -> Result<(Token, bool), Failure> {
        loop {
            let match_state = lexing.match_state();
            let result = self.engine.lexer().matcher().next(match_state, self.text, set);
            let matched = match_state.matched();
            if let Err(Stop::NoMatch(offset)) = result {
                lexing.lines.advance(self.text, offset, true);
            }
            let token = result?;
            // The matcher skips only those ignored tokens whose line breaks Lark counts.
            let start = lexing.lines.advance(self.text, token.start, true);
            if token.terminal == Grammar::END {
                return Ok((token, false));
            }
            // For a keyword, Lark goes by the settings of the regex through which it was found.
            let config = &self.engine.terminals[matched];
            let end = lexing.lines.advance(self.text, token.end, config.counts_lines);
            let value = (start.offset, end.offset);
            let raw = RawToken { terminal: token.terminal, value, points: [start, end] };
            let replacement = match &config.on_lex {
                Some(callback) if token.terminal == matched => {
                    Some(self.call_back(callback, &raw)?)
                }
                _ => None,
            };
            if config.is_ignored {
                continue;
            }
            if let Some(replacement) = &replacement {
                self.require_token(replacement.bind(self.py))?;
            }
            let is_replaced = replacement.is_some();
            lexing.last = raw;
            if let Some(previous) = std::mem::replace(&mut lexing.last_object, replacement) {
                previous.drop_ref(self.py);
            }
            return Ok((token, is_replaced));
        }
    }

    #[inline]
    fn call_back(self, callback: &Py<PyAny>, token: &RawToken) -> PyResult<Py<PyAny>> {
        callback.call1(self.py, (self.token_object(token)?,)).map_err(|exception| {
            // Lark's lexer is a generator, where `StopIteration` cannot pass for the end of the tokens.
            if !exception.is_instance_of::<PyStopIteration>(self.py) {
                return exception;
            }
            let outer = PyRuntimeError::new_err("a lexer callback raised StopIteration");
            outer.set_cause(self.py, Some(exception));
            outer
        })
    }

    #[inline]
    fn require_token(self, returned: &Bound<PyAny>) -> PyResult<()> {
        if returned.is_instance(self.engine.classes.token.bind(returned.py()))? {
            return Ok(());
        }
        Err(LexError::new_err(format!("a callback must return a token, not {}", returned.repr()?)))
    }
}

#[inline]
pub fn edge_at(py: Python<'_>, point: Point) -> PyResult<Edge<'_>> {
    let edge = tuple(py, numbers_at(py, point)?)?;
    untrack_numbers(&edge);
    Ok(edge)
}

/// A point as Python objects.
#[inline(always)]
fn numbers_at(py: Python<'_>, point: Point) -> PyResult<[Bound<'_, PyAny>; 3]> {
    Ok([int(py, point.line)?, int(py, point.column)?, offset_object(py, point.offset)?])
}

#[inline(always)]
fn offset_object(py: Python<'_>, offset: u32) -> PyResult<Bound<'_, PyAny>> {
    if offset < CACHED_OFFSETS { int(py, offset) } else { number(py, offset.into()) }
}
