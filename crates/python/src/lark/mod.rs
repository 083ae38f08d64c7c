//! The native half of `lexloom.lark`, which runs Lexloom's parser and produces Lark's own objects.
//!
//! The `engine` holds a parser and the Python callbacks of one `Lark`. For each parse, the `drive`r
//! feeds it `tokens`, and the `builder` turns what the parser's shaper decides into Lark's `objects`.
//! For `earley`, the builder is given a finished derivation instead.
//! Syntax errors are left to Python, which gets the parser's stacks and raises what Lark would.
//! Transformers and visitors then `walk` the finished tree.

mod builder;
mod drive;
mod earley;
mod engine;
mod equality;
mod failure;
mod grammar;
mod lines;
mod objects;
mod packed_field;
mod positions;
mod sources;
mod stream;
mod tokens;
mod walk;

pub use engine::LarkEngine;
pub use equality::token_equality;
pub use grammar::LarkGrammar;
pub use packed_field::PackedField;
pub use stream::LarkTokens;
pub use walk::TreeWalker;

use crate::convert::strings::PyText;
use drive::{Driver, Stopped};
use earley::{ForestMakers, Outcome, Parse};
use engine::{Label, Settings, TerminalConfig};
use lexloom::parser::StateId;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyString};
use pyo3::{PyTraverseError, PyVisit};
use tokens::{Input, LexerPosition, Lexing};

/// The value of a complete parse, or else where the parser and the lexer stopped.
type Parsed<'py> = (Option<Bound<'py, PyAny>>, Option<(Stopped<'py>, LexerPosition)>);

#[pymethods]
impl LarkEngine {
    #[new]
    fn new(
        py: Python,
        source: &LarkGrammar,
        terminals: Vec<TerminalConfig>,
        labels: Vec<Label>,
        settings: Settings,
    ) -> PyResult<Self> {
        Self::build(py, source, terminals, labels, settings)
    }

    /// Parses a whole text from the state `start`.
    fn parse<'py>(&self, text: &Bound<'py, PyAny>, start: u32) -> PyResult<Parsed<'py>> {
        let source = PyText::new(text)?;
        let input = Input::new(text.py(), self, &source, None)?;
        let mut driver = Driver::new(input, &[StateId(start)], Vec::new(), None)?;
        let mut lexing = Lexing::at_start(self);
        let result = driver.run_native(&mut lexing);
        lexing.release(self);
        match result {
            Ok(()) => Ok((Some(driver.root()?), None)),
            Err(failure) => {
                let stopped = driver.stop(Some(failure))?;
                Ok((None, Some((stopped, input.position(&mut lexing)?))))
            }
        }
    }

    /// Goes on from Lark's stacks of `states` and `values`. The tokens are those of `lexer`, or
    /// those that a post-lexer has `processed` from them.
    fn resume<'py>(
        &self,
        states: Vec<u32>,
        values: Vec<Bound<'py, PyAny>>,
        last_token: Option<Bound<'py, PyAny>>,
        lexer: &Bound<'py, LarkTokens>,
        processed: Option<Bound<'py, PyIterator>>,
    ) -> PyResult<Stopped<'py>> {
        let py = lexer.py();
        // A post-lexer calls `lexer` itself, so no borrow of it may last through the parse.
        let source = PyText::new(lexer.try_borrow()?.source.object().bind(py))?;
        let end = lexer.try_borrow()?.end;
        let input = Input::new(py, self, &source, Some(end))?;
        let states: Vec<_> = states.into_iter().map(StateId).collect();
        let mut driver = Driver::new(input, &states, values, last_token)?;
        let result = match processed {
            Some(tokens) => driver.run_postlexed(tokens, lexer),
            None => driver.run_native(&mut lexer.try_borrow_mut()?.lexing),
        };
        driver.stop(result.err())
    }

    /// Parses a whole text by Earley's algorithm, from the start rule with the index `start`. With
    /// `makers`, the value is a forest.
    fn parse_earley<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        start: usize,
        makers: Option<ForestMakers<'py>>,
    ) -> PyResult<Outcome<'py>> {
        let source = PyText::new(text)?;
        Parse::new(Input::new(text.py(), self, &source, None)?, start, makers).of_text()
    }

    /// Like `parse_earley`, for tokens that Python code makes. `on_hints` gets the names that Lark
    /// passes to a lexer: before each token if `hints_always`, and otherwise only after an exception.
    fn parse_earley_tokens<'py>(
        &self,
        tokens: Bound<'py, PyIterator>,
        start: usize,
        makers: Option<ForestMakers<'py>>,
        on_hints: &Bound<'py, PyAny>,
        hints_always: bool,
    ) -> PyResult<Outcome<'py>> {
        let py = tokens.py();
        let nothing = if self.uses_bytes {
            PyBytes::new(py, b"").into_any()
        } else {
            PyString::new(py, "").into_any()
        };
        let source = PyText::new(&nothing)?;
        let input = Input::new(py, self, &source, None)?;
        Parse::new(input, start, makers).of_tokens(tokens, on_hints, hints_always)
    }

    /// The names of the terminals that are tried in `state`, or anywhere, and are not ignored.
    fn tried(&self, state: Option<u32>) -> Vec<&Py<PyString>> {
        let tried = self.lexer().matcher().tried(self.set_of(state.map(StateId)));
        let configs = tried.map(|terminal| &self.terminals[terminal]);
        configs.filter(|config| !config.is_ignored).map(|config| &config.name).collect()
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        for config in &self.terminals {
            visit.call(&config.on_lex)?;
            visit.call(&config.on_shift)?;
        }
        for label in self.labels.iter().chain(&self.ambiguity_label) {
            visit.call(&label.handler)?;
        }
        visit.call(&self.position_filter)
    }
}
