//! `lexloom.Node`: a view of one cell of a native tree.

use super::tree::Tree;
use crate::convert::errors::raised;
use crate::convert::lists::{list, try_list};
use crate::runtime::calls::interruptible;
use crate::runtime::memory::allocating;
use lexloom::unstable::core::LineIndex;
use lexloom::unstable::parser::{Cell, Picture};
use lexloom::{Place, Step};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PySlice, PyString};
use pyo3::{PyTraverseError, PyVisit};

/// The number of steps of a walk between two checks for Ctrl-C.
const SIGNAL_PERIOD: usize = 1 << 16;

/// A node or a token of a tree that a `Parser` returns. It is also the sequence of its children.
///
/// Offsets count characters in a `str`, and bytes in `bytes`.
///
/// >>> from lexloom import Parser
/// >>> root = Parser('start: WORD "=" INT\n%import common (WORD, INT)').parse("width=80")
/// >>> root.name, [child.text for child in root]
/// ('start', ['width', '80'])
/// >>> root[1].name, root[1].start, root[1].end
/// ('INT', 6, 8)
#[pyclass(module = "lexloom", frozen, sequence)]
pub struct Node {
    tree: Py<Tree>,
    index: usize,
}

impl Node {
    /// The root of `tree`, unless the start rule collapsed into a placeholder.
    pub fn root(py: Python, tree: Tree) -> PyResult<Option<Self>> {
        let index = tree.nodes.root();
        Self::new(Py::new(py, tree)?, index)
    }

    /// The node at `index`, unless that is a placeholder.
    pub fn new(tree: Py<Tree>, index: usize) -> PyResult<Option<Self>> {
        match tree.get().nodes.cells().get(index) {
            None => Err(PyIndexError::new_err("the tree has no such node")),
            Some(cell) if cell.is_placeholder() => Ok(None),
            Some(_) => Ok(Some(Self { tree, index })),
        }
    }

    /// Another node of the same tree, unless that is a placeholder.
    fn at(&self, py: Python, index: usize) -> Option<Self> {
        if self.tree.get().nodes.cells()[index].is_placeholder() {
            return None;
        }
        Some(Self { tree: self.tree.clone_ref(py), index })
    }

    fn cell(&self) -> Cell {
        self.tree.get().nodes.cells()[self.index]
    }

    fn picture<'a>(&'a self, py: Python<'a>) -> PyResult<Picture<'a>> {
        let Tree { parser, source, nodes, .. } = self.tree.get();
        Ok(parser.get().internals().picture(source.text(py)?, nodes, self.index))
    }

    fn place(&self, py: Python) -> PyResult<Place> {
        let text = self.tree.get().source.text(py)?;
        let index = || LineIndex::new(text, Place::START);
        let lines = allocating(|| Ok(self.tree.get().lines.get_or_init(index)))?;
        Ok(lines.place(text, self.start()))
    }
}

#[pymethods]
impl Node {
    /// The name of its rule, alias or terminal.
    #[getter]
    fn name(&self) -> &Py<PyString> {
        &self.tree.get().parser.get().names[usize::from(self.cell().kind)]
    }

    /// Whether it is a token.
    #[getter]
    fn is_token(&self) -> bool {
        usize::from(self.cell().kind) < self.tree.get().parser.get().inner.grammar().terminals.len()
    }

    /// The offset at which its text starts.
    #[getter]
    fn start(&self) -> usize {
        self.cell().start as usize
    }

    /// The offset just after its text.
    #[getter]
    fn end(&self) -> usize {
        self.cell().end as usize
    }

    /// Its text, including any punctuation that the tree drops.
    #[getter]
    fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.tree.get().source.slice(py, self.start()..self.end())
    }

    /// The line on which it starts, counted from 1.
    #[getter]
    fn line(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.line)
    }

    /// The column on which it starts, counted from 1.
    #[getter]
    fn column(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.column)
    }

    /// Its children, with `None` for each optional part that is missing.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, self.tree.get().nodes.children(self.index).map(|index| self.at(py, index)))
    }

    /// Returns the nodes and tokens of its subtree in the order of the text, starting with itself.
    /// With `name`, it returns only those of that rule, alias or terminal.
    #[pyo3(signature = (name = None))]
    fn find_all<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyList>> {
        let Tree { parser, nodes, .. } = self.tree.get();
        let names = parser.get().inner.names().iter();
        let is_wanted: Vec<bool> =
            names.map(|other| name.is_none_or(|name| name == other)).collect();
        let found = nodes.walk(self.index).enumerate().filter_map(|(count, step)| {
            // The list checks for Ctrl-C as it grows, but a long walk may add nothing to it.
            if count % SIGNAL_PERIOD == 0
                && let Err(exception) = py.check_signals()
            {
                return Some(Err(exception));
            }
            match step {
                Step::Enter(index) if is_wanted[usize::from(nodes.cells()[index].kind)] => {
                    self.at(py, index).map(Ok)
                }
                _ => None,
            }
        });
        try_list(py, found)
    }

    /// A `ParseError` for each error in the whole tree that the grammar's `error` rules recovered from.
    #[getter]
    fn errors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let Tree { parser, source, errors, .. } = self.tree.get();
        let parser = parser.get();
        let exceptions = parser.internals().explain(source.text(py)?, errors).map(|error| {
            py.check_signals()?;
            Ok(parser.exception(py, error))
        });
        try_list(py, exceptions)
    }

    /// Draws its subtree in Graphviz's language, cut to the `max_nodes` that are nearest to it.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        let picture = self.picture(py)?;
        interruptible(py, max_nodes, || picture.to_dot(max_nodes))?.map_err(raised)
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        Ok(self.picture(py)?.to_html())
    }

    /// The number of bytes that the whole tree takes, apart from its text.
    #[getter]
    fn nbytes(&self) -> usize {
        size_of_val(self.tree.get().nodes.cells())
            + self.tree.get().tokens.as_deref().map_or(0, size_of_val)
    }

    fn __len__(&self) -> usize {
        self.tree.get().nodes.children(self.index).len()
    }

    // A token has a length of zero, but must not be false like the `None` of a missing part.
    fn __bool__(&self) -> bool {
        true
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if index.is_instance_of::<PySlice>() {
            return self.children(index.py())?.into_any().get_item(index);
        }
        let mut children = self.tree.get().nodes.children(self.index);
        let child = match index.extract::<isize>()? {
            index @ 0.. => children.nth(index as usize),
            from_end => children.nth_back(from_end.unsigned_abs() - 1),
        };
        let child = child.ok_or_else(|| PyIndexError::new_err("the node has no such child"))?;
        Ok(self.at(index.py(), child).into_pyobject(index.py())?.into_any())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.children(py)?.try_iter()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.tree.is(&other.tree) && self.index == other.index
    }

    fn __hash__(&self) -> usize {
        self.index
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let name = self.name().bind(py).repr()?;
        if self.is_token() {
            return Ok(format!("Node({name}, text={})", self.text(py)?.repr()?));
        }
        Ok(format!("Node({name}, {}..{}, children={})", self.start(), self.end(), self.__len__()))
    }

    /// Returns another node of the same tree. Pickles of version 1 call this by name.
    fn _at(&self, py: Python, index: usize) -> PyResult<Option<Self>> {
        Self::new(self.tree.clone_ref(py), index)
    }

    // The tree is an object of its own, so a pickle holds it once however many of its nodes it has.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("lexloom._parser")?.call_method1("_reduce_node", (&self.tree, self.index))
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.tree)
    }
}
