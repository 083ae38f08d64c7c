//! The right side of a definition. Its levels are those of Lark's own tree, because Lark numbers
//! what it generates level by level, and such names decide the order of terminals.

use crate::Span;
use crate::grammar_error;
use indexmap::IndexSet;
use lexloom_core::Result;
use lexloom_core::memory;
use lexloom_core::stack::recurse;
use std::hash::{Hash, Hasher};

/// An index into [`Names`].
pub type Name = u32;

#[derive(Default)]
pub struct Names(IndexSet<String, hashbrown::DefaultHashBuilder>);

impl Names {
    pub fn intern(&mut self, name: &str) -> Name {
        self.find(name).unwrap_or_else(|| self.0.insert_full(name.into()).0 as Name)
    }

    pub fn find(&self, name: &str) -> Option<Name> {
        self.0.get_index_of(name).map(|index| index as Name)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.0[name as usize]
    }
}

/// A value that takes no part in comparisons.
#[derive(Clone, Copy, Debug)]
pub struct Aside<T>(pub T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> Hash for Aside<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// What stands in a plain production.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// With the number of the mention, which decides whether trees keep the token.
    Terminal(Name, Aside<usize>),
    Rule(Name),
    /// A placeholder for a missing optional part.
    Hole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Choice,
    Sequence,
    Alias(Name),
    /// `?`, `*` or `+`.
    Repeat(char),
    /// `~n`, or `~n..m`.
    Count(u32, Option<u32>),
    /// Square brackets.
    Maybe,
    Template(Name),
    Leaf(Leaf),
    /// A string or a pattern, which is the text of the span.
    Literal,
    /// Its two children only hold the spans of its ends.
    Range,
    /// The body of another terminal, as it was when the reference was resolved.
    Body(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: Kind,
    pub children: Vec<Expr>,
    pub span: Aside<Span>,
}

impl Expr {
    pub fn new(kind: Kind, children: Vec<Self>, span: Span) -> Self {
        Self { kind, children, span: Aside(span) }
    }

    pub fn leaf(leaf: Leaf, span: Span) -> Self {
        Self::new(Kind::Leaf(leaf), Vec::new(), span)
    }

    pub fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// The rule, terminal or template that this node mentions.
    pub fn mention(&self) -> Option<Name> {
        match self.kind {
            Kind::Template(name) | Kind::Leaf(Leaf::Rule(name) | Leaf::Terminal(name, _)) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// All nodes, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|node| pending.extend(node.children.iter().rev()))
        })
    }

    /// Visits all nodes, children first.
    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.children.iter_mut().try_for_each(|child| recurse(|| child.rewrite(visit)))?;
        visit(self)
    }

    /// Visits the deepest nodes from left to right, then those above them, and so on.
    pub fn rewrite_by_level(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        (0..=self.height()).rev().try_for_each(|depth| self.rewrite_at(depth, &mut visit))
    }

    fn height(&self) -> usize {
        self.children.iter().map(|child| child.height() + 1).max().unwrap_or(0)
    }

    fn rewrite_at(
        &mut self,
        depth: usize,
        visit: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match depth {
            0 => visit(self),
            _ => self
                .children
                .iter_mut()
                .try_for_each(|child| recurse(|| child.rewrite_at(depth - 1, visit))),
        }
    }
}

/// What is left of the room that templates, repeats and optional parts may expand into.
pub struct Room(usize);

impl Room {
    const SIZE: usize = 5_000_000;
    /// The parts are many small allocations, so the memory that is left is checked after this many.
    const PARTS_PER_CHECK: usize = 1 << 16;

    pub fn new() -> Self {
        Self(Self::SIZE)
    }

    pub fn take(&mut self, parts: usize) -> Result<()> {
        let message = || format!("written out, the rules have over {} parts", Self::SIZE);
        let left = self.0.checked_sub(parts).ok_or_else(|| grammar_error(message()))?;
        if left / Self::PARTS_PER_CHECK != self.0 / Self::PARTS_PER_CHECK {
            memory::require((parts + Self::PARTS_PER_CHECK) * 2 * size_of::<Expr>());
        }
        self.0 = left;
        Ok(())
    }
}
