//! The places that a parser's tokens come from: the native lexer and indenter, or a post-lexer.

use super::builder::Slot;
use super::failure::Failure;
use super::stream::LarkTokens;
use super::tokens::{Input, Lexing, RawToken};
use lexloom::parser::{Grammar, StateId, Token};
use lexloom::unstable::parser::{Indented, TokenSource};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

/// A source of tokens that can also give the value of the token that it returned last.
pub trait ValueSource<'py>: TokenSource<StateId, Error = Failure> {
    fn value_of(&self, token: Token) -> Slot<'py>;
}

/// Tokens straight from the native lexer.
pub struct NativeTokens<'a, 'py> {
    pub input: Input<'a, 'py>,
    pub lexing: &'a mut Lexing,
}

impl TokenSource<StateId> for NativeTokens<'_, '_> {
    type Error = Failure;

    #[inline(always)]
    fn next(&mut self, state: StateId) -> Result<Token, Failure> {
        let set = self.input.engine.lexer().set_of(state);
        let (mut token, is_replaced) = self.input.next(self.lexing, set)?;
        if is_replaced && let Some(object) = &self.lexing.last_object {
            token.terminal = self.input.engine.terminal_of(object.bind(self.input.py))?;
        }
        Ok(token)
    }
}

impl<'py> ValueSource<'py> for NativeTokens<'_, 'py> {
    #[inline(always)]
    fn value_of(&self, _: Token) -> Slot<'py> {
        match &self.lexing.last_object {
            Some(object) => Slot::Object(object.bind(self.input.py).clone()),
            None => Slot::Raw(self.lexing.last),
        }
    }
}

/// The native indenter is not used together with lexer callbacks, so its tokens have no objects.
impl<'py> ValueSource<'py> for Indented<'_, NativeTokens<'_, 'py>> {
    #[inline(always)]
    fn value_of(&self, Token { terminal, start, end }: Token) -> Slot<'py> {
        let points = self.source.lexing.last.points;
        Slot::Raw(RawToken { terminal, value: (start as u32, end as u32), points })
    }
}

/// Tokens from a post-lexer in Python, which reads them from `lexer`.
pub struct PostlexedTokens<'a, 'py> {
    pub input: Input<'a, 'py>,
    pub lexer: &'a Bound<'py, LarkTokens>,
    pub tokens: Bound<'py, PyIterator>,
    pub last: Bound<'py, PyAny>,
}

impl TokenSource<StateId> for PostlexedTokens<'_, '_> {
    type Error = Failure;

    #[inline]
    fn next(&mut self, state: StateId) -> Result<Token, Failure> {
        self.lexer.try_borrow_mut().map_err(PyErr::from)?.state = Some(state.0);
        let mut terminal = Grammar::END;
        if let Some(token) = self.tokens.next() {
            self.last = token?;
            terminal = self.input.engine.terminal_of(&self.last)?;
        }
        // The token's object has its position, so the offsets here are never read.
        Ok(Token { terminal, start: 0, end: 0 })
    }
}

impl<'py> ValueSource<'py> for PostlexedTokens<'_, 'py> {
    #[inline]
    fn value_of(&self, _: Token) -> Slot<'py> {
        Slot::Object(self.last.clone())
    }
}
