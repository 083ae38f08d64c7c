//! The body of a definition, as a tree.
//!
//! The tree has the same levels as Lark's own. Lark numbers the terminals and rules that it
//! generates level by level, and those names decide the order in which terminals are tried.

use super::names::Name;
use crate::Span;
use lexloom_core::Result;
use lexloom_core::stack::recurse;
use std::hash::{Hash, Hasher};

crate::define_id! {
    /// An index into the loader's bodies of definitions.
    BodyId
}

/// One place where a rule mentions a terminal. It is an index into the loader's `is_dropped`.
///
/// All mentions are equal, because Lark takes two repeats or alternatives for the same even if
/// only one of them keeps a token.
#[derive(Clone, Copy, Debug)]
pub struct Mention(pub usize);

impl PartialEq for Mention {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Mention {}

impl Hash for Mention {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// What can stand in a plain production.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Terminal(Name, Mention),
    Rule(Name),
    /// Stands for one symbol of an optional group that is absent.
    Placeholder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Choice,
    Sequence,
    /// `sequence -> name`.
    Alias(Name),
    /// `?`, `*` or `+`.
    Repeat(char),
    /// `~n`, or `~n..m`.
    Count(u32, Option<u32>),
    /// An optional group in square brackets.
    Maybe,
    /// A use of a template. The children are its arguments.
    Template(Name),
    Leaf(Leaf),
    /// A string or a pattern. Its text is that of the node's span.
    Literal,
    /// `"a".."z"`. Its two children serve only to hold the spans of the two strings.
    Range,
    /// A terminal inside another terminal, resolved to the body that it had at that point.
    Body(BodyId),
}

/// A node of the tree. Two nodes are equal if they have the same structure, wherever they stand.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub children: Vec<Expr>,
    pub span: Span,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.children == other.children
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        self.children.hash(state);
    }
}

impl Expr {
    pub fn new(kind: Kind, children: Vec<Self>, span: Span) -> Self {
        Self { kind, children, span }
    }

    pub fn leaf(leaf: Leaf, span: Span) -> Self {
        Self::new(Kind::Leaf(leaf), Vec::new(), span)
    }

    /// The number of nodes in the tree.
    pub fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// The rule, terminal or template that this node refers to.
    pub fn referenced_name(&self) -> Option<Name> {
        match self.kind {
            Kind::Template(name) | Kind::Leaf(Leaf::Rule(name) | Leaf::Terminal(name, _)) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// All nodes, in pre-order.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// Visits all nodes in post-order.
    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        for child in &mut self.children {
            recurse(|| child.rewrite(visit))?;
        }
        visit(self)
    }

    /// Visits the deepest nodes from left to right, then those one level above them, and so on.
    pub fn rewrite_by_level(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        for depth in (0..=self.height()).rev() {
            self.rewrite_at_depth(depth, &mut visit)?;
        }
        Ok(())
    }

    fn height(&self) -> usize {
        self.children.iter().map(|child| child.height() + 1).max().unwrap_or(0)
    }

    fn rewrite_at_depth(
        &mut self,
        depth: usize,
        visit: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if depth == 0 {
            return visit(self);
        }
        for child in &mut self.children {
            recurse(|| child.rewrite_at_depth(depth - 1, visit))?;
        }
        Ok(())
    }
}
