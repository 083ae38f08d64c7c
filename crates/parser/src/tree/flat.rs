//! The native tree's storage: one array, in which each node's children lie side by side.

use super::shaper::Values;
use crate::Token;
use lexloom_core::memory::{self, check_headroom, reserve};
use std::hint::select_unpredictable;
use std::ops::Range;

/// Up to this many children are moved by one copy of a fixed size.
const FEW: usize = 3;

/// One node, token or placeholder, in 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Cell {
    /// An index into [`Parser::names`](crate::Parser::names); zero for a placeholder.
    pub kind: u16,
    /// The number of children. A larger one than fits is the `first` of the cell before them.
    count: u16,
    first: u32,
    /// The first unit of its text.
    pub start: u32,
    /// The unit after the last.
    pub end: u32,
}

/// All cells of a tree. The root is the last.
#[derive(Clone, Debug, Default)]
pub struct Nodes(Vec<Cell>);

/// One move of a walk through a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// It is reached, before its children.
    Enter(T),
    /// It is left, after them.
    Leave(T),
}

impl Nodes {
    /// Room for the tree of a text of this many units. What is never touched costs nothing.
    pub(crate) fn for_text(units: usize) -> Self {
        let cells = 16 + units.min(1 << 28) / 4;
        // An estimate that is too large to be had must not fail a parse that would fit.
        let fits = cells < 1 << 16 || check_headroom(cells * size_of::<Cell>()).is_ok();
        Self(memory::with_capacity(if fits { cells } else { 0 }))
    }

    pub(crate) fn finish(mut self, root: Cell) -> Option<Self> {
        memory::push(&mut self.0, root);
        if self.0.capacity() > 2 * self.0.len() + 64 {
            self.0.shrink_to_fit();
        }
        u32::try_from(self.0.len()).is_ok().then_some(self)
    }

    /// All cells, some of which belong to no node.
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

    /// Goes through a cell and all below it, in the order of the text.
    pub fn walk(&self, index: usize) -> impl Iterator<Item = Step<usize>> {
        let (mut open, mut unvisited) = (Vec::new(), index..index + 1);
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
        may_stay: bool,
        stack: &mut Vec<Cell>,
    ) {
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
        stack.truncate(len + usize::from(may_stay));
    }

    #[inline(always)]
    fn node(
        &mut self,
        is_wanted: bool,
        kind: u16,
        (start, end): (u32, u32),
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
        // Whether a node is wanted, and of how many children, is too hard to predict to branch on.
        let moved = select_unpredictable(is_wanted, count, 0);
        if moved > FEW
            || cells.capacity() - cells.len() < FEW
            || stack.capacity() - stack.len() < FEW
        {
            return self.any_node(is_wanted.then_some(node), stack, first);
        }
        let place = stack.len() - moved;
        // SAFETY: both vectors have room for `FEW` more cells, and `first` and `place` are at most the
        // stack's length. So the copy stays inside both, and may carry uninitialized bytes. Its first
        // `moved` cells are the children, and the stack grows over `place` only once that is written.
        unsafe {
            std::ptr::copy_nonoverlapping(
                stack.as_ptr().add(first),
                cells.as_mut_ptr().add(cells.len()),
                FEW,
            );
            cells.set_len(cells.len() + moved);
            stack.as_mut_ptr().add(place).write(node);
            stack.set_len(place + usize::from(is_wanted));
        }
    }
}

impl Nodes {
    #[inline(never)]
    fn any_node(&mut self, node: Option<Cell>, stack: &mut Vec<Cell>, first: usize) {
        let children = if node.is_some() { &stack[first..] } else { &[] };
        reserve(&mut self.0, children.len() + 1 + FEW);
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
        reserve(stack, FEW);
    }
}
