//! Reads Lark's trees, which Python code may have built or changed in any way.

use super::{Known, Object};
use crate::runtime::collector::Untracked;
use crate::runtime::once::intern;
use hashbrown::HashSet;
use lexloom::unstable::core::memory;
use pyo3::exceptions::PyRecursionError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

/// A deeper tree is taken to contain itself.
const MAX_DEPTH: usize = 1 << 22;
/// The number of nodes after which signal handlers and other threads get a turn.
const NODES_PER_TURN: usize = 1 << 15;

impl Known {
    #[inline]
    pub(super) fn is_tree(&self, object: &Object) -> PyResult<bool> {
        let py = object.py();
        if object.is_exact_instance(self.token.bind(py)) || object.is_none() {
            return Ok(false);
        }
        Ok(object.is_exact_instance(self.tree.bind(py))
            || object.is_instance(self.tree.bind(py))?)
    }
}

/// Gives signal handlers and other threads a turn, in a walk that may run no Python code.
#[derive(Default)]
pub struct Turns(usize);

impl Turns {
    #[inline]
    pub fn count_node(&mut self, py: Python) -> PyResult<()> {
        self.0 += 1;
        if self.0.is_multiple_of(NODES_PER_TURN) {
            py.check_signals()?;
            py.detach(|| ());
        }
        Ok(())
    }
}

/// Goes through the children of a tree as a `for` loop does, which sees changes to their list.
pub enum Children<'py> {
    List(Bound<'py, PyList>, usize),
    Other(Bound<'py, PyIterator>),
}

impl<'py> Children<'py> {
    #[inline]
    pub fn of(tree: &Object<'py>) -> PyResult<Self> {
        match children(tree)?.cast_into_exact::<PyList>() {
            Ok(list) => Ok(Self::List(list, 0)),
            Err(other) => Ok(Self::Other(other.into_inner().try_iter()?)),
        }
    }

    #[inline]
    pub fn next(&mut self) -> PyResult<Option<Object<'py>>> {
        match self {
            Self::List(list, index) if *index < list.len() => {
                *index += 1;
                list.get_item(*index - 1).map(Some)
            }
            Self::List(..) => Ok(None),
            Self::Other(iterator) => iterator.next().transpose(),
        }
    }

    /// Appends those that remain to `out`.
    pub fn append_to(mut self, out: &mut Vec<Object<'py>>) -> PyResult<()> {
        while let Some(child) = self.next()? {
            memory::push(out, child);
        }
        Ok(())
    }
}

#[inline]
pub fn children<'py>(tree: &Object<'py>) -> PyResult<Object<'py>> {
    tree.getattr(intern!(tree.py(), "children"))
}

#[inline]
pub fn data<'py>(tree: &Object<'py>) -> PyResult<Object<'py>> {
    tree.getattr(intern!(tree.py(), "data"))
}

#[inline]
pub fn meta<'py>(tree: &Object<'py>) -> PyResult<Object<'py>> {
    tree.getattr(intern!(tree.py(), "meta"))
}

/// A tree on the path from the root.
pub struct Frame<'py> {
    pub tree: Object<'py>,
    pub children: Children<'py>,
    /// The index at which the values of its children start, on the walk's stack of values.
    pub base: usize,
}

/// Adds `tree` to the path from the root.
#[inline]
pub fn enter<'py>(path: &mut Vec<Frame<'py>>, tree: Object<'py>, base: usize) -> PyResult<()> {
    if path.len() == MAX_DEPTH {
        return Err(PyRecursionError::new_err("the tree contains itself, or is too deep"));
    }
    let children = Children::of(&tree)?;
    memory::push(path, Frame { tree, children, base });
    Ok(())
}

/// The reverse of what `Tree.iter_subtrees` yields.
pub fn subtrees<'py>(known: &Known, root: Object<'py>) -> PyResult<Vec<Object<'py>>> {
    let mut seen: HashSet<_> = [root.as_ptr()].into_iter().collect();
    let mut queue = vec![root];
    let mut children = Vec::new();
    let mut turns = Turns::default();
    let mut index = 0;
    while let Some(tree) = queue.get(index) {
        turns.count_node(tree.py())?;
        Children::of(tree)?.append_to(&mut children)?;
        if seen.try_reserve(children.len()).is_err() {
            memory::out_of_memory();
        }
        while let Some(child) = children.pop() {
            if known.is_tree(&child)? && seen.insert(child.as_ptr()) {
                memory::push(&mut queue, child);
            }
        }
        index += 1;
    }
    Ok(queue)
}

/// Hides a tree from the garbage collector. A transformer's new objects would otherwise set off
/// several passes over all of it, which take longer than the transformation.
pub fn hide<'py>(known: &Known, root: &Object<'py>) -> PyResult<Untracked<'py>> {
    let py = root.py();
    let mut hidden = Untracked::default();
    let mut pending = vec![root.clone()];
    let mut turns = Turns::default();
    while let Some(node) = pending.pop() {
        if node.is_exact_instance(known.token.bind(py)) {
            hidden.add(&node);
        } else if node.is_exact_instance(known.tree.bind(py)) && hidden.add(&node) {
            turns.count_node(py)?;
            // The walk itself reports a tree that lacks an attribute.
            if let Ok(meta) = node.getattr(intern!(py, "_meta")) {
                hidden.add(&meta);
            }
            if let Ok(Ok(list)) = children(&node).map(Bound::cast_into_exact::<PyList>) {
                hidden.add(&list);
                memory::extend(&mut pending, list.iter());
            }
        }
    }
    hidden.reverse();
    Ok(hidden)
}
