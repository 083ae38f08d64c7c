//! The storage of a tree: one array, in which each node's children lie side by side.

use super::Values;
use crate::Token;
use lexloom_core::memory::{self, check_headroom, reserve};
use std::hint::select_unpredictable;
use std::ops::Range;

/// Up to this many children are moved by one copy of a fixed size.
const FEW_CHILDREN: usize = 3;

/// One node, token or placeholder, in 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Cell {
    /// An index into [`Parser::names`](crate::Parser::names), or zero for a placeholder.
    pub kind: u16,
    /// The number of children. If it is `u16::MAX`, the true number is in the `first` field of an
    /// extra cell just before the children.
    count: u16,
    /// The index of the first child.
    first: u32,
    /// The offset at which its text starts.
    pub start: u32,
    /// The offset just after its text.
    pub end: u32,
}

impl Cell {
    /// Whether it stands for an optional part that is missing.
    #[inline]
    pub fn is_placeholder(self) -> bool {
        self.kind == 0
    }
}

/// All cells of a tree. The root is the last.
#[derive(Clone, Debug, Default)]
pub struct Nodes(Vec<Cell>);

/// One step of a depth-first walk through a tree.
///
/// ```
/// use lexloom_parser::{Parser, Step};
///
/// let parser = Parser::new("start: A\nA: \"a\"")?;
/// let tree = parser.parse("a")?;
/// let steps = tree.root().walk().map(|step| match step {
///     Step::Enter(node) => format!("<{}>", node.name()),
///     Step::Leave(node) => format!("</{}>", node.name()),
/// });
/// assert_eq!(steps.collect::<String>(), "<start><A></A></start>");
/// # Ok::<(), lexloom_parser::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// The walk reaches this node, and its children come next.
    Enter(T),
    /// The walk has visited all children of this node.
    Leave(T),
}

impl Nodes {
    /// Reserves room for the tree of a text of this many code units. The estimate can be generous,
    /// because memory that is never touched is never mapped.
    pub(crate) fn for_text(units: usize) -> Self {
        let cells = 16 + units.min(1 << 28) / 4;
        // A parse that would fit in memory must not fail just because the estimate does not.
        let fits = cells < 1 << 16 || check_headroom(cells * size_of::<Cell>()).is_ok();
        Self(memory::with_capacity(if fits { cells } else { 0 }))
    }

    /// Adds the root. Returns `None` if there are more cells than a `u32` can index.
    pub(crate) fn finish(mut self, root: Cell) -> Option<Self> {
        memory::push(&mut self.0, root);
        if self.0.capacity() > 2 * self.0.len() + 64 {
            self.0.shrink_to_fit();
        }
        u32::try_from(self.0.len()).is_ok().then_some(self)
    }

    /// All cells, including the extra ones that hold large counts.
    pub fn cells(&self) -> &[Cell] {
        &self.0
    }

    /// The index of the root.
    pub fn root(&self) -> usize {
        self.0.len() - 1
    }

    /// The indices of the children of a cell.
    #[inline]
    pub fn children(&self, index: usize) -> Range<usize> {
        let Cell { count, first, .. } = self.0[index];
        let count = if count == u16::MAX { self.0[first as usize - 1].first } else { count.into() };
        first as usize..first as usize + count as usize
    }

    /// Walks through a cell and all below it, in the order of the text.
    pub fn walk(&self, index: usize) -> impl Iterator<Item = Step<usize>> {
        // The siblings that are left at the current level, and at each level above it.
        let mut unvisited = index..index + 1;
        let mut open = Vec::new();
        std::iter::from_fn(move || match unvisited.next() {
            Some(index) => {
                memory::push(&mut open, std::mem::replace(&mut unvisited, self.children(index)));
                Some(Step::Enter(index))
            }
            None => {
                unvisited = open.pop()?;
                Some(Step::Leave(unvisited.start - 1))
            }
        })
    }
}

impl Values for Nodes {
    type Value = Cell;

    fn placeholder(&mut self) -> Cell {
        Cell::default()
    }

    #[inline(always)]
    fn token(
        &mut self,
        Token { terminal, start, end }: Token,
        may_be_kept: bool,
        stack: &mut Vec<Cell>,
    ) {
        // Pushing always, and then perhaps taking the cell back, avoids an unpredictable branch.
        let len = stack.len();
        memory::push(
            stack,
            Cell {
                kind: terminal.0 as u16,
                count: 0,
                first: 0,
                start: start as u32,
                end: end as u32,
            },
        );
        stack.truncate(len + usize::from(may_be_kept));
    }

    #[inline(always)]
    fn node(
        &mut self,
        is_node: bool,
        kind: u16,
        Range { start, end }: Range<u32>,
        stack: &mut Vec<Cell>,
        first: usize,
    ) {
        let (cells, count) = (&mut self.0, stack[first..].len());
        let node = Cell {
            kind,
            count: count as u16,
            first: cells.len() as u32,
            start,
            end: end.max(start),
        };
        // Whether there is a node, and how many children it has, is too hard to predict to branch
        // on. So the code below always copies `FEW_CHILDREN` cells and writes the node, and only
        // the lengths of the two vectors depend on the answer.
        let moved = select_unpredictable(is_node, count, 0);
        if moved > FEW_CHILDREN
            || cells.capacity() - cells.len() < FEW_CHILDREN
            || stack.capacity() - stack.len() < FEW_CHILDREN
        {
            return self.node_slow_path(is_node.then_some(node), stack, first);
        }
        let place = stack.len() - moved;
        // SAFETY: both vectors have room for `FEW_CHILDREN` more cells, and `first` and `place` are
        // at most the stack's length. So the copy stays inside both, and may carry uninitialized
        // bytes. Its first `moved` cells are the children, and the stack grows over `place` only
        // once that is written.
        unsafe {
            std::ptr::copy_nonoverlapping(
                stack.as_ptr().add(first),
                cells.as_mut_ptr().add(cells.len()),
                FEW_CHILDREN,
            );
            cells.set_len(cells.len() + moved);
            stack.as_mut_ptr().add(place).write(node);
            stack.set_len(place + usize::from(is_node));
        }
    }
}

impl Nodes {
    /// The general case of [`Values::node`]. It also reserves the room that the fast path needs.
    #[inline(never)]
    fn node_slow_path(&mut self, node: Option<Cell>, stack: &mut Vec<Cell>, first: usize) {
        let children = if node.is_some() { &stack[first..] } else { &[] };
        reserve(&mut self.0, children.len() + 1 + FEW_CHILDREN);
        if let Some(node) = node {
            let count = u16::try_from(children.len()).unwrap_or(u16::MAX);
            if count == u16::MAX {
                self.0.push(Cell { first: children.len() as u32, ..Cell::default() });
            }
            let node = Cell { count, first: self.0.len() as u32, ..node };
            self.0.extend_from_slice(children);
            stack.truncate(first);
            memory::push(stack, node);
        }
        reserve(stack, FEW_CHILDREN);
    }
}
