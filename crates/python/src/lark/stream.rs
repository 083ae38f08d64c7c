//! The iterator through which Python code reads the native lexer's tokens.

use super::engine::LarkEngine;
use super::failure::Failure;
use super::tokens::{Input, LexerPosition, Lexing};
use crate::convert::strings::PyText;
use crate::runtime::calls::attached;
use lexloom::parser::{Grammar, StateId};
use lexloom::unstable::parser::Stop;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

/// The tokens of a text. Where no terminal matches, they end early and `is_stuck` is set.
#[pyclass(module = "lexloom._native")]
pub struct LarkTokens {
    engine: Py<LarkEngine>,
    pub(super) source: PyText,
    /// The offset at which the text ends.
    pub(super) end: usize,
    pub(super) lexing: Lexing,
    /// The parser's state, which decides the terminals to try. Without one, all are tried.
    #[pyo3(get)]
    pub(super) state: Option<u32>,
    #[pyo3(get)]
    is_stuck: bool,
}

#[pymethods]
impl LarkTokens {
    /// `wants_few` says that only a token or two will be read, so that reading ahead would not pay.
    #[new]
    fn new(
        engine: Py<LarkEngine>,
        text: &Bound<PyAny>,
        end: usize,
        place: LexerPosition,
        state: Option<u32>,
        wants_few: bool,
    ) -> PyResult<Self> {
        let source = PyText::new(text)?;
        let mut lexing = Lexing::new(engine.get(), place);
        if wants_few {
            lexing.match_state().disable_speculation();
        }
        Ok(Self { engine, source, end, lexing, state, is_stuck: false })
    }

    fn place(&mut self, py: Python) -> PyResult<LexerPosition> {
        Input::new(py, self.engine.get(), &self.source, Some(self.end))?.position(&mut self.lexing)
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let input = Input::new(py, self.engine.get(), &self.source, Some(self.end))?;
        let set = input.engine.set_of(self.state.map(StateId));
        match attached(|| input.next(&mut self.lexing, set))? {
            Ok((token, _)) if token.terminal == Grammar::END => Ok(None),
            Ok(_) => input.last_token(&mut self.lexing),
            Err(Failure::Stop(Stop::NoMatch(_))) => {
                self.is_stuck = true;
                Ok(None)
            }
            Err(failure) => Err(failure.into_exception()),
        }
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.engine)?;
        visit.call(self.source.object())?;
        visit.call(&self.lexing.last_object)
    }
}

impl Drop for LarkTokens {
    fn drop(&mut self) {
        self.lexing.release(self.engine.get());
    }
}
