//! Tokens for a parser that come from a `Lexer`, from the caller, or from a pickle.

use super::Parser;
use crate::convert::errors::{LexError, raised};
use crate::convert::ids::number;
use crate::convert::lists::{try_list, tuple};
use crate::lexer::tokens::Tokens;
use crate::lexer::{Lexer, Scanned};
use crate::runtime::calls::interruptible;
use crate::runtime::memory::allocating;
use crate::runtime::once::intern;
use lexloom::parser::{TerminalId, Token};
use lexloom::unstable::core::memory;
use lexloom::unstable::lexer::ColumnsExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

pub struct SuppliedTokens {
    pub tokens: Vec<Token>,
    /// What the lexer raised after these tokens. It is raised only if the parse gets that far.
    pub lex_error: Option<PyErr>,
}

impl Parser {
    /// Converts a lexer's tokens to tokens of the grammar.
    pub(super) fn translate(&self, py: Python, tokens: &Tokens) -> PyResult<Vec<Token>> {
        let (lexer, text) = (&tokens.lexer.get().inner, tokens.text.text(py)?);
        let columns = &*tokens.columns;
        if ColumnsExt::origin(columns).offset != 0 {
            return Err(PyTypeError::new_err(
                "these tokens are one batch from the middle of a stream",
            ));
        }
        interruptible(py, text.len(), || self.internals().translate(lexer, text, columns))?
            .map_err(raised)
    }

    /// Scans `text` as far as `lexer` can.
    pub(super) fn lex(
        &self,
        lexer: &Bound<Lexer>,
        text: &Bound<PyAny>,
    ) -> PyResult<SuppliedTokens> {
        let py = lexer.py();
        let Scanned { tokens, error } = Lexer::scan_text(lexer, text)?;
        let lex_error = match error {
            Some(exception) if !exception.is_instance_of::<LexError>(py) => return Err(exception),
            lex_error => lex_error,
        };
        Ok(SuppliedTokens { tokens: self.translate(py, &tokens)?, lex_error })
    }

    /// Joins the texts of the caller's tokens with spaces. Returns that text, and tokens that point
    /// into it.
    pub(super) fn join_tokens(&self, items: &Bound<PyAny>) -> PyResult<(String, Vec<Token>)> {
        if items.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("expected a sequence of tokens, and not one str"));
        }
        let mut text = String::new();
        let mut tokens = Vec::<Token>::new();
        for item in items.try_iter()? {
            let (terminal, token_text) = self.read_token(&item?)?;
            let mut start = 0;
            if let Some(last) = tokens.last() {
                memory::push_str(&mut text, " ");
                start = last.end + 1;
            }
            memory::push_str(&mut text, token_text.to_str()?);
            // The offsets count characters, because the tree's text will be a `str`.
            memory::push(&mut tokens, Token { terminal, start, end: start + token_text.len()? });
            items.py().check_signals()?;
        }
        Ok((text, tokens))
    }

    /// The terminal and the text of one of the caller's tokens.
    #[inline]
    fn read_token<'py>(
        &self,
        item: &Bound<'py, PyAny>,
    ) -> PyResult<(TerminalId, Bound<'py, PyString>)> {
        if let Ok(token) = item.cast::<crate::lexer::token::Token>() {
            let text = token.getattr(intern!(item.py(), "text"))?.cast_into::<PyString>()?;
            let (lexer, tag) = (token.get().lexer().get(), token.get().tag());
            return Ok((self.internals().terminal_of(&lexer.inner, tag, text.to_str()?), text));
        }
        if let Ok(name) = item.cast::<PyString>() {
            return Ok((self.inner.terminal(name.to_str()?), name.clone()));
        }
        if item.cast::<PyTuple>().is_ok_and(|pair| pair.len() == 2) {
            let terminal = self.inner.terminal(item.get_item(0)?.cast::<PyString>()?.to_str()?);
            return Ok((terminal, item.get_item(1)?.str()?));
        }
        Err(PyTypeError::new_err(format!(
            "a token is a name, a pair of a name and a text, or a Token, not {}",
            item.repr()?
        )))
    }

    /// A pickle holds each token as the name of its terminal, its start and its end.
    pub(super) fn pickle_tokens<'py>(
        &self,
        py: Python<'py>,
        tokens: &[Token],
    ) -> PyResult<Bound<'py, PyList>> {
        let pickled = |token: &Token| {
            let name = self.names[token.terminal].bind(py).clone().into_any();
            tuple(py, [name, number(py, token.start as i64)?, number(py, token.end as i64)?])
        };
        try_list(py, tokens.iter().map(pickled))
    }

    /// Reads what [`Self::pickle_tokens`] wrote for a text of length `text_len`.
    pub(super) fn unpickle_tokens(
        &self,
        pickled: &Bound<PyAny>,
        text_len: usize,
    ) -> PyResult<SuppliedTokens> {
        let token = |item: PyResult<Bound<PyAny>>| {
            let (name, start, end): (String, usize, usize) = item?.extract()?;
            Ok(Token { terminal: self.inner.terminal(&name), start, end })
        };
        let tokens = allocating(|| memory::try_collect(pickled.try_iter()?.map(token)))?;
        self.internals().check_tokens(&tokens, text_len).map_err(raised)?;
        Ok(SuppliedTokens { tokens, lex_error: None })
    }
}
