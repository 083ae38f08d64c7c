//! Tokens for a parser, from a `Lexer` or from the caller.

use super::Parser;
use crate::convert::errors::raised;
use crate::lexer::Lexer;
use crate::lexer::tokens::Tokens;
use crate::runtime::calls::interruptible;
use crate::runtime::once::intern;
use lexloom::parser::Token;
use lexloom::unstable::core::memory;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

/// A token as a pickle holds it: the name of its terminal, its start and its end.
pub type Pickled = (String, usize, usize);

impl Parser {
    /// The terminals of a lexer's tokens.
    pub(super) fn translate(&self, py: Python, tokens: &Tokens) -> PyResult<Vec<Token>> {
        let (lexer, text) = (&tokens.lexer.get().inner, tokens.text.text(py)?);
        if tokens.columns.origin().offset != 0 {
            return Err(PyTypeError::new_err(
                "these tokens are one batch from the middle of a stream",
            ));
        }
        let columns = &tokens.columns;
        interruptible(py, text.len(), || self.inner.translate(lexer, text, columns))?
            .map_err(raised)
    }

    /// The tokens of `text` up to any fault in it, and that fault.
    pub(super) fn lex(
        &self,
        lexer: &Bound<Lexer>,
        text: &Bound<PyAny>,
    ) -> PyResult<(Vec<Token>, Option<PyErr>)> {
        let py = lexer.py();
        let (tokens, outcome) = Lexer::scan_window(lexer, text, &mut Default::default(), true)?;
        match outcome {
            Err(error) if !error.is_instance_of::<crate::convert::errors::LexError>(py) => {
                Err(error)
            }
            outcome => Ok((self.translate(py, &tokens)?, outcome.err())),
        }
    }

    /// Names, pairs of a name and a text, or objects with both → their texts with spaces between
    /// them, and tokens that point into that.
    pub(super) fn lay_out(&self, items: &Bound<PyAny>) -> PyResult<(String, Vec<Token>)> {
        let (py, mut text, mut tokens) = (items.py(), String::new(), Vec::<Token>::new());
        if items.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("expected a sequence of tokens, and not one str"));
        }
        for item in items.try_iter()? {
            let item = item?;
            let (terminal, word) = if let Ok(token) = item.cast::<crate::lexer::token::Token>() {
                let word = token.getattr(intern!(py, "text"))?.cast_into::<PyString>()?;
                let (lexer, tag) = token.get().rule();
                (self.inner.terminal_of(&lexer.inner, tag, word.to_str()?), word)
            } else if let Ok(name) = item.cast::<PyString>() {
                (self.inner.terminal(name.to_str()?), name.clone())
            } else if item.cast::<PyTuple>().is_ok_and(|pair| pair.len() == 2) {
                (
                    self.inner.terminal(item.get_item(0)?.cast::<PyString>()?.to_str()?),
                    item.get_item(1)?.str()?,
                )
            } else {
                let message = "a token is a name, a pair of a name and a text, or a Token";
                return Err(PyTypeError::new_err(format!("{message}, not {}", item.repr()?)));
            };
            let start = tokens.last().map_or(0, |last| last.end + 1);
            memory::push_str(&mut text, if start == 0 { "" } else { " " });
            memory::push_str(&mut text, word.to_str()?);
            memory::push(&mut tokens, Token { terminal, start, end: start + word.len()? });
            py.check_signals()?;
        }
        Ok((text, tokens))
    }
}
