//! Values of the caller's own, in place of a tree.

use super::shaper::Values;
use crate::Token;
use lexloom_core::memory;
use std::vec::Drain;

/// What a value is wanted for: a part of the tree that is never built.
pub enum Piece<'a, V> {
    /// A token, with the name of its terminal and its text.
    Token(&'a str, &'a str),
    /// A node, with the name of its rule or alias and the values of its children.
    Node(&'a str, Drain<'a, V>),
    /// An optional part that is missing.
    Placeholder,
}

pub struct Evaluator<'a, V, F> {
    pub names: &'a [String],
    pub text: &'a str,
    pub value_of: F,
    pub value: std::marker::PhantomData<V>,
}

impl<V, F: FnMut(Piece<V>) -> V> Values for Evaluator<'_, V, F> {
    type Value = V;

    fn placeholder(&mut self) -> V {
        (self.value_of)(Piece::Placeholder)
    }

    #[inline]
    fn token(&mut self, Token { terminal, start, end }: Token, may_stay: bool, stack: &mut Vec<V>) {
        if may_stay {
            memory::push(
                stack,
                (self.value_of)(Piece::Token(&self.names[terminal], &self.text[start..end])),
            );
        }
    }

    #[inline]
    fn node(
        &mut self,
        is_wanted: bool,
        kind: u16,
        _: (u32, u32),
        stack: &mut Vec<V>,
        first: usize,
    ) {
        if is_wanted {
            let value =
                (self.value_of)(Piece::Node(&self.names[usize::from(kind)], stack.drain(first..)));
            memory::push(stack, value);
        }
    }
}
