//! The public view of a parse's result.

use super::{ParseInput, Parser};
use crate::pictures::Picture;
use crate::tree::{Cell, Nodes};
use crate::{ParseError, Step};
use lexloom_core::{Error, Result, cancel};
use std::fmt;
use std::ops::Range;

/// The tree of a text. It borrows the text and the parser, and holds its nodes in one array.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::new("start: LETTER+\n%import common.LETTER")?;
/// let tree = parser.parse("abc")?;
/// assert_eq!(tree.root().children().len(), 3);
/// assert_eq!(tree.errors().count(), 0);
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone)]
pub struct Tree<'a> {
    parser: &'a Parser,
    text: &'a str,
    nodes: Nodes,
    errors: Vec<ParseError>,
}

impl<'a> Tree<'a> {
    /// `input` must be that of `text`.
    pub(super) fn parse(parser: &'a Parser, text: &'a str, input: ParseInput) -> Result<Self> {
        let mut errors = Vec::new();
        let nodes = parser.build_nodes(input, &mut errors)?;
        Ok(Self { parser, text, nodes, errors })
    }

    /// The node of the start rule, or the child that it collapsed into.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: self.nodes.root() }
    }

    /// The syntax errors that the grammar's `error` rules recovered from. Each has a [`ParseError`]
    /// as its source.
    pub fn errors(&self) -> impl Iterator<Item = Error> {
        self.parser.explain_all(self.text.into(), &self.errors)
    }
}

/// A node, a token, or a placeholder for an optional part that is missing.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::new("start: WORD [INT]\n%import common (WORD, INT)")?;
/// let tree = parser.parse("abc")?;
/// let children: Vec<_> = tree.root().children().collect();
/// assert_eq!((children[0].name(), children[0].text(), children[0].span()), ("WORD", "abc", 0..3));
/// assert!(children[1].is_placeholder());
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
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

    /// The name of its rule, alias or terminal. A placeholder has an empty name.
    #[inline]
    pub fn name(self) -> &'a str {
        if self.is_placeholder() {
            ""
        } else {
            &self.tree.parser.names()[usize::from(self.cell().kind)]
        }
    }

    /// Whether it is a token.
    #[inline]
    pub fn is_token(self) -> bool {
        self.tree.parser.shaper.is_token(self.cell().kind)
    }

    /// Whether it stands for an optional part that is missing.
    #[inline]
    pub fn is_placeholder(self) -> bool {
        self.cell().is_placeholder()
    }

    /// Its byte offsets in the text. They include any punctuation that the tree drops.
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

    /// Draws its subtree in Graphviz's language, cut to the `max_nodes` that are nearest to it.
    pub fn to_dot(self, max_nodes: usize) -> String {
        let Tree { parser, text, nodes, .. } = self.tree;
        let picture =
            Picture { shaper: &parser.shaper, nodes, root: self.index, text: (*text).into() };
        cancel::ignore(|| picture.to_dot(max_nodes)).expect("only cancellation fails it")
    }

    /// Walks through its subtree, in the order of the text and without recursion.
    pub fn walk(self) -> impl Iterator<Item = Step<Self>> {
        self.tree.nodes.walk(self.index).map(move |step| match step {
            Step::Enter(index) => Step::Enter(Self { index, ..self }),
            Step::Leave(index) => Step::Leave(Self { index, ..self }),
        })
    }
}

/// Writes an S-expression such as `(sum "1" (product "2" "3"))`, with `_` for a placeholder.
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

/// Two nodes are equal if they are the same node of the same tree.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl Eq for Node<'_> {}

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
