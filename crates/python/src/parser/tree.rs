//! The result of one parse, which all its `Node`s share.

use super::Parser;
use super::supplied::SuppliedTokens;
use crate::convert::strings::PyText;
use crate::runtime::calls::interruptible;
use lexloom::parser::{ParseError, StateId, Token};
use lexloom::unstable::core::LineIndex;
use lexloom::unstable::parser::{Nodes, ParseInput, Supplied};
use lexloom::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use std::sync::OnceLock;

#[pyclass(module = "lexloom._native", frozen)]
pub struct Tree {
    pub parser: Py<Parser>,
    pub source: PyText,
    start: StateId,
    /// The tokens, which a pickle needs. They are not kept if the grammar's own terminals found them.
    pub tokens: Option<Vec<Token>>,
    pub nodes: Nodes,
    /// The syntax errors that the grammar recovered from.
    pub errors: Vec<ParseError>,
    /// It is built when a node is first asked for its line or column.
    pub lines: OnceLock<LineIndex>,
}

impl Tree {
    /// Parses `source`, or the tokens that are `supplied` for it.
    pub fn parse(
        parser: &Bound<Parser>,
        source: PyText,
        start: StateId,
        supplied: Option<SuppliedTokens>,
    ) -> PyResult<Self> {
        let py = parser.py();
        let text = source.text(py)?;
        let (tokens, lex_exception) = match supplied {
            Some(SuppliedTokens { tokens, lex_error }) => (Some(tokens), lex_error),
            None => (None, None),
        };
        // The parser returns this stand-in if it gets as far as the place where the lexer failed.
        let lex_error = lex_exception.as_ref().map(|_| Error::new(ErrorKind::Lex, ""));
        let supplied =
            tokens.as_deref().map(|tokens| Supplied { tokens, lex_error: lex_error.as_ref() });
        let input = ParseInput { text, tokens: supplied, start };

        let internals = parser.get().internals();
        let mut errors = Vec::new();
        let result = interruptible(py, text.len(), || internals.parse(input, &mut errors))?;
        let nodes = result.map_err(|error| match lex_exception {
            Some(exception) if error.kind() == ErrorKind::Lex => exception,
            _ => parser.get().exception(py, error),
        })?;
        let parser = parser.clone().unbind();
        Ok(Self { parser, source, start, tokens, nodes, errors, lines: OnceLock::new() })
    }
}

#[pymethods]
impl Tree {
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.parser)?;
        visit.call(self.source.object())
    }

    // The pickle holds the input, since parsing it again is about as fast as reading the nodes
    // would be. It loads as the root `Node`.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let tokens = match &self.tokens {
            Some(tokens) => Some(self.parser.get().pickle_tokens(py, tokens)?),
            None => None,
        };
        let fields = (&self.parser, self.source.object(), self.start.0, tokens);
        py.import("lexloom._parser")?.call_method1("_reduce_tree", fields)
    }
}
