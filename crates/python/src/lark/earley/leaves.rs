//! The values of the tokens at the leaves of a forest.

use super::Object;
use crate::lark::builder::Slot;
use crate::lark::lines::Point;
use crate::lark::sources::{NativeTokens, ValueSource};
use crate::lark::tokens::{Input, Lexing, RawToken};
use crate::runtime::memory::allocating;
use lexloom::Place;
use lexloom::parser::{Grammar, StateId, TerminalId, Token};
use lexloom::unstable::core::cancel::Throttle;
use lexloom::unstable::core::{LineIndex, memory};
use lexloom::unstable::parser::Internals;
use pyo3::prelude::*;

pub enum Leaves<'py> {
    /// The dynamic lexer has matched them, so each token holds its offsets in the text.
    Matched(LineIndex),
    /// A lexer has found them before the parser. Each token holds its index in this list.
    Lexed(Vec<Slot<'py>>),
}

impl<'py> Leaves<'py> {
    pub fn matched(input: Input) -> PyResult<Self> {
        allocating(|| Ok(Self::Matched(LineIndex::new(input.text, Place::START))))
    }

    /// Runs the native lexer and indenter over the whole text. It gives nothing if they fail.
    pub fn lexed(input: Input<'_, 'py>) -> Option<(Self, Vec<Token>)> {
        let mut lexing = Lexing::at_start(input.engine);
        let source = NativeTokens { input, lexing: &mut lexing };
        let lexed = match Internals(&input.engine.parser).indenter() {
            Some(indenter) => Self::read_all(indenter.over(input.text, source)),
            None => Self::read_all(source),
        };
        lexing.release(input.engine);
        lexed
    }

    fn read_all(mut source: impl ValueSource<'py>) -> Option<(Self, Vec<Token>)> {
        let mut slots = Vec::new();
        let mut tokens = Vec::new();
        let mut throttle = Throttle::default();
        loop {
            let token = source.next(StateId(0)).ok()?;
            if token.terminal == Grammar::END {
                return Some((Self::Lexed(slots), tokens));
            }
            memory::push(&mut tokens, Self::token_at(slots.len(), token.terminal));
            memory::push(&mut slots, source.value_of(token));
            throttle.step().ok()?;
        }
    }

    /// The token that stands for the value at `index` of [`Self::Lexed`].
    pub fn token_at(index: usize, terminal: TerminalId) -> Token {
        Token { terminal, start: index, end: index + 1 }
    }

    #[inline]
    pub fn slot(&self, input: Input, token: Token) -> Slot<'py> {
        match self {
            Self::Matched(lines) => {
                let start = point_at(input, lines, token.start);
                // A token ends on the line of its last character, even if that is a line break.
                let last = point_at(input, lines, token.end - 1);
                let end = Point { column: last.column + 1, offset: last.offset + 1, ..last };
                let value = (start.offset, end.offset);
                Slot::Raw(RawToken { terminal: token.terminal, value, points: [start, end] })
            }
            Self::Lexed(slots) => match &slots[token.start] {
                Slot::Raw(raw) => Slot::Raw(*raw),
                Slot::Object(object) => Slot::Object(object.clone()),
                Slot::Tree(..) | Slot::Inlined(_) => unreachable!("a lexer gives only tokens"),
            },
        }
    }

    pub fn object(&self, input: Input<'_, 'py>, token: Token) -> PyResult<Object<'py>> {
        match self.slot(input, token) {
            Slot::Raw(raw) => input.token_object(&raw),
            Slot::Object(object) => Ok(object),
            Slot::Tree(..) | Slot::Inlined(_) => unreachable!("a leaf is a token"),
        }
    }
}

/// A position as the dynamic lexer counts it.
#[inline]
pub fn point_at(input: Input, lines: &LineIndex, offset: usize) -> Point {
    // Lark compares each byte with the string "\n", so it finds no line breaks in bytes.
    let Place { line, column, .. } = match input.engine.uses_bytes {
        true => Place { offset, line: 1, column: offset + 1 },
        false => lines.place(input.text, offset),
    };
    Point { line: line as u32, column: column as u32, offset: offset as u32 }
}
