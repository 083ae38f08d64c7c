//! Trees, and values in their place.

mod evaluate;
mod flat;
mod shaper;

pub(crate) use evaluate::Evaluator;
pub use evaluate::Piece;
pub use flat::{Cell, Nodes, Step};
pub(crate) use shaper::{Shaper, Shapes, Values};

use crate::{Mistake, Parser, Picture};
use lexloom_core::Error;
use lexloom_core::cancel;
use std::fmt;
use std::ops::Range;

/// The tree of a text.
pub struct Tree<'a> {
    pub(crate) parser: &'a Parser,
    pub(crate) shapes: &'a Shapes,
    pub(crate) text: &'a str,
    pub(crate) nodes: Nodes,
    pub(crate) mistakes: Vec<Mistake>,
}

impl Tree<'_> {
    /// The node of the start rule, or what that collapsed into.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: self.nodes.root() }
    }

    /// The syntax errors that the grammar's `error` rules recovered from.
    pub fn errors(&self) -> impl Iterator<Item = Error> {
        self.parser.explain(self.text.into(), &self.mistakes).map(Error::from)
    }

    /// The array that it is kept in.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }
}

/// A node, a token, or a placeholder for an optional part that is missing.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Node<'a> {
    #[inline]
    fn cell(self) -> Cell {
        self.tree.nodes.cells()[self.index]
    }

    /// The name of its rule, alias or terminal; empty for a placeholder.
    #[inline]
    pub fn name(self) -> &'a str {
        if self.is_placeholder() {
            ""
        } else {
            &self.tree.shapes.names[usize::from(self.cell().kind)]
        }
    }

    /// Whether it is a token.
    #[inline]
    pub fn is_token(self) -> bool {
        self.tree.shapes.is_token(self.cell().kind)
    }

    /// Whether it stands for an optional part that is missing.
    #[inline]
    pub fn is_placeholder(self) -> bool {
        self.cell().kind == 0
    }

    /// Its bytes in the text, dropped punctuation included.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.cell().start as usize..self.cell().end as usize
    }

    /// The text of its span.
    #[inline]
    pub fn text(self) -> &'a str {
        &self.tree.text[self.span()]
    }

    /// Its children.
    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.tree.nodes.children(self.index).map(move |index| Self { index, ..self })
    }

    /// It and all below it in Graphviz's language, cut at the `max_nodes` nearest to it.
    pub fn to_dot(self, max_nodes: usize) -> String {
        let Tree { shapes, text, nodes, .. } = self.tree;
        let picture = Picture { shapes, nodes, root: self.index, text: (*text).into() };
        cancel::ignore(|| picture.to_dot(max_nodes)).expect("only cancellation fails it")
    }

    /// Goes through it and all below it, in the order of the text and without recursion.
    pub fn walk(self) -> impl Iterator<Item = Step<Self>> {
        self.tree.nodes.walk(self.index).map(move |step| match step {
            Step::Enter(index) => Step::Enter(Self { index, ..self }),
            Step::Leave(index) => Step::Leave(Self { index, ..self }),
        })
    }
}

/// As in `(sum "1" (product "2" "3"))`, with `_` for a placeholder.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (count, step) in self.walk().enumerate() {
            let gap = if count == 0 { "" } else { " " };
            match step {
                Step::Enter(node) if node.is_placeholder() => write!(f, "{gap}_")?,
                Step::Enter(node) if node.is_token() => write!(f, "{gap}{:?}", node.text())?,
                Step::Enter(node) => write!(f, "{gap}({}", node.name())?,
                Step::Leave(node) if node.is_placeholder() || node.is_token() => {}
                Step::Leave(_) => f.write_str(")")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}
