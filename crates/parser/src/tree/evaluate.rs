//! Lets the caller compute values in place of a tree.

use super::Values;
use crate::Token;
use lexloom_core::memory;
use std::marker::PhantomData;
use std::ops::Range;
use std::vec::Drain;

/// A part of the tree whose value [`Parser::evaluate`](crate::Parser::evaluate) asks for.
///
/// ```
/// use lexloom_parser::{Parser, Piece};
///
/// let parser = Parser::new("start: INT (\"+\" INT)*\n%import common.INT")?;
/// let sum = parser.evaluate("1+2+39", |piece| match piece {
///     Piece::Token(_, digits) => digits.parse::<u32>().unwrap(),
///     Piece::Node(_, terms) => terms.sum(),
///     Piece::Placeholder => 0,
/// })?;
/// assert_eq!(sum, 42);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Debug)]
pub enum Piece<'a, V> {
    /// A token, with the name of its terminal and its text.
    Token(&'a str, &'a str),
    /// A node, with the name of its rule or alias and the values of its children.
    Node(&'a str, Drain<'a, V>),
    /// An optional part that is missing.
    Placeholder,
}

/// Asks the caller's function for each value.
pub struct Evaluator<'a, V, F> {
    names: &'a [String],
    text: &'a str,
    value_of: F,
    value: PhantomData<V>,
}

impl<'a, V, F> Evaluator<'a, V, F> {
    pub fn new(names: &'a [String], text: &'a str, value_of: F) -> Self {
        Self { names, text, value_of, value: PhantomData }
    }
}

impl<V, F: FnMut(Piece<V>) -> V> Values for Evaluator<'_, V, F> {
    type Value = V;

    fn placeholder(&mut self) -> V {
        (self.value_of)(Piece::Placeholder)
    }

    #[inline]
    fn token(&mut self, token: Token, may_be_kept: bool, stack: &mut Vec<V>) {
        if may_be_kept {
            let name = &self.names[token.terminal];
            let value = (self.value_of)(Piece::Token(name, &self.text[token.start..token.end]));
            memory::push(stack, value);
        }
    }

    #[inline]
    fn node(&mut self, is_node: bool, kind: u16, _: Range<u32>, stack: &mut Vec<V>, first: usize) {
        if is_node {
            let name = &self.names[usize::from(kind)];
            let value = (self.value_of)(Piece::Node(name, stack.drain(first..)));
            memory::push(stack, value);
        }
    }
}
