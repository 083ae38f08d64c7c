//! `lexloom.Node`: a view of one cell of a native tree.

use super::Parser;
use crate::convert::errors::raised;
use crate::convert::ids::number;
use crate::convert::lists::{list, try_list, tuple};
use crate::convert::strings::Held;
use crate::runtime::calls::{allocating, interruptible};
use lexloom::Place;
use lexloom::parser::{Cell, Mistake, Nodes, Picture, Step, Token};
use lexloom::unstable::core::LineIndex;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PySlice, PyString};
use pyo3::{PyTraverseError, PyVisit};
use std::sync::OnceLock;

#[pyclass(module = "lexloom._native", frozen)]
pub struct Tree {
    pub parser: Py<Parser>,
    pub source: Held,
    pub start: u32,
    /// The tokens, unless they are the grammar's own and so can be found again.
    pub tokens: Option<Vec<Token>>,
    pub nodes: Nodes,
    pub mistakes: Vec<Mistake>,
    pub lines: OnceLock<LineIndex>,
}

/// A node or a token of a tree. It is also the sequence of its children.
#[pyclass(module = "lexloom", frozen, sequence)]
pub struct Node {
    tree: Py<Tree>,
    index: usize,
}

impl Node {
    pub fn new(py: Python, tree: Tree, index: Option<usize>) -> PyResult<Option<Self>> {
        let index = index.unwrap_or(tree.nodes.root());
        Self { tree: Py::new(py, tree)?, index }._at(py, index)
    }

    /// Another node of the same tree, unless that is a placeholder.
    fn at(&self, py: Python, index: usize) -> Option<Self> {
        (self.tree.get().nodes.cells()[index].kind != 0)
            .then(|| Self { tree: self.tree.clone_ref(py), index })
    }

    fn cell(&self) -> Cell {
        self.tree.get().nodes.cells()[self.index]
    }

    fn picture<'a>(&'a self, py: Python<'a>) -> PyResult<Picture<'a>> {
        let Tree { parser, source, nodes, .. } = self.tree.get();
        Ok(parser.get().inner.picture(source.text(py)?, nodes, self.index))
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

    /// Where its text starts.
    #[getter]
    fn start(&self) -> usize {
        self.cell().start as usize
    }

    /// Where its text ends.
    #[getter]
    fn end(&self) -> usize {
        self.cell().end as usize
    }

    /// Its text, dropped punctuation included.
    #[getter]
    fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.tree.get().source.slice(py, self.start()..self.end())
    }

    /// The line of its start, from 1.
    #[getter]
    fn line(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.line)
    }

    /// The column of its start, from 1.
    #[getter]
    fn column(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.column)
    }

    /// Its children, with `None` for each optional part that is missing.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        list(py, self.tree.get().nodes.children(self.index).map(|index| self.at(py, index)))
    }

    /// It and all nodes and tokens below it, or those called `name`, in the order of the text.
    #[pyo3(signature = (name = None))]
    fn find_all<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyList>> {
        let names = self.tree.get().parser.get().inner.names().iter();
        let is_wanted: Vec<bool> = names.map(|own| name.is_none_or(|name| name == own)).collect();
        let nodes = &self.tree.get().nodes;
        let found = nodes.walk(self.index).enumerate().filter_map(|(count, step)| {
            // Few nodes may be wanted among very many.
            let heard = if count % (1 << 16) == 0 { py.check_signals() } else { Ok(()) };
            let wanted = |()| match step {
                Step::Enter(index) if is_wanted[usize::from(nodes.cells()[index].kind)] => {
                    self.at(py, index)
                }
                _ => None,
            };
            heard.map(wanted).transpose()
        });
        try_list(py, found)
    }

    /// The syntax errors in the whole tree that the grammar's `error` rules recovered from.
    #[getter]
    fn errors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let (parser, text) = (self.tree.get().parser.get(), self.tree.get().source.text(py)?);
        let failures = parser.inner.explain(text, &self.tree.get().mistakes);
        try_list(
            py,
            failures.map(|failure| py.check_signals().map(|()| parser.raised(py, failure))),
        )
    }

    /// It and all below it, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(&self, py: Python, max_nodes: usize) -> PyResult<String> {
        let picture = self.picture(py)?;
        interruptible(py, max_nodes, || picture.to_dot(max_nodes))?.map_err(raised)
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        Ok(self.picture(py)?.to_html())
    }

    /// The bytes that the whole tree takes, apart from its text.
    #[getter]
    fn nbytes(&self) -> usize {
        size_of_val(self.tree.get().nodes.cells())
            + self.tree.get().tokens.as_deref().map_or(0, size_of_val)
    }

    fn __len__(&self) -> usize {
        self.tree.get().nodes.children(self.index).len()
    }

    // A token has no children, and must still be told from a missing part.
    fn __bool__(&self) -> bool {
        true
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if index.is_instance_of::<PySlice>() {
            return self.children(index.py())?.into_any().get_item(index);
        }
        let mut children = self.tree.get().nodes.children(self.index);
        let child = match index.extract::<isize>()? {
            rank @ 0.. => children.nth(rank as usize),
            rank => children.nth_back(!rank as usize),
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
        Ok(match self.is_token() {
            true => format!("Node({name}, text={})", self.text(py)?.repr()?),
            false => format!(
                "Node({name}, {}..{}, children={})",
                self.start(),
                self.end(),
                self.__len__()
            ),
        })
    }

    fn _at(&self, py: Python, index: usize) -> PyResult<Option<Self>> {
        match index <= self.tree.get().nodes.root() {
            true => Ok(self.at(py, index)),
            false => Err(PyIndexError::new_err("the tree has no such node")),
        }
    }

    // A pickle holds the tree once, however many of its nodes it has.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        Ok((py.get_type::<Self>().getattr("_at")?, (self.tree.clone_ref(py), self.index)))
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.tree)
    }
}

#[pymethods]
impl Tree {
    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.parser)?;
        visit.call(self.source.object())
    }

    // It comes back as its root. Parsing again is about as quick as reading the cells would be.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let Self { parser, source, start, tokens, nodes, .. } = self;
        let pickled = |token: &Token| {
            let name = parser.get().names[token.terminal].bind(py).clone().into_any();
            tuple(py, [name, number(py, token.start as i64)?, number(py, token.end as i64)?])
        };
        let tokens =
            tokens.as_ref().map(|tokens| try_list(py, tokens.iter().map(pickled))).transpose()?;
        let text = source.object().clone_ref(py);
        Ok((parser.bind(py).getattr("_node")?, (text, *start, nodes.root(), tokens)))
    }
}
