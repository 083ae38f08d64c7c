//! Walks Lark's trees for its transformers, visitors and interpreters.
//!
//! Each walk does what the method of that name in Lark does, without recursion. It declines, by
//! returning the walker itself, if the user has overridden a method that it would skip. Lark's own
//! code then runs.

mod interpret;
mod methods;
mod transform;
mod trees;
mod visit;

use crate::convert::lists::plain_list;
use crate::runtime::memory::allocating;
use methods::Methods;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyType};
use std::cell::Cell;
use transform::Transform;

type Object<'py> = Bound<'py, PyAny>;

/// Callbacks may start walks inside walks. Each takes some of the machine's stack, which Python's
/// own recursion does not, so deeper ones are declined.
const MAX_NESTED_WALKS: u32 = 32;

thread_local! {
    static NESTED_WALKS: Cell<u32> = const { Cell::new(0) };
}

/// The objects that a walk must recognize. `lexloom.lark._walks` gathers them.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
struct Known {
    tree: Py<PyType>,
    token: Py<PyType>,
    discard: Py<PyAny>,
    /// The class of the methods that `v_args` has decorated.
    decorated: Py<PyType>,
    /// The wrappers of `v_args`, for `inline`, `meta`, both of them, and `tree`.
    wrappers: [Py<PyAny>; 4],
    /// Maps each of Lark's methods that a walk may skip, and our own version of it, to a name.
    roles: Py<PyDict>,
    /// The built-in function, which finds that an attribute is missing without an exception.
    getattr: Py<PyAny>,
}

#[pyclass(module = "lexloom._native", frozen)]
pub struct TreeWalker(Known);

impl TreeWalker {
    /// Runs a walk for `owner`, unless that cannot be done exactly.
    fn walk<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        walk: impl FnOnce(Methods<'_, 'py>) -> PyResult<Option<Object<'py>>>,
    ) -> PyResult<Object<'py>> {
        let mut result = None;
        if NESTED_WALKS.get() < MAX_NESTED_WALKS
            && let Some(methods) = Methods::of(owner, &this.get().0)?
        {
            NESTED_WALKS.set(NESTED_WALKS.get() + 1);
            let outcome = allocating(|| walk(methods));
            NESTED_WALKS.set(NESTED_WALKS.get() - 1);
            result = outcome?;
        }
        Ok(result.unwrap_or_else(|| this.clone().into_any()))
    }
}

#[pymethods]
impl TreeWalker {
    #[new]
    fn new(known: Known) -> Self {
        Self(known)
    }

    fn transform<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| Transform::new(methods)?.recursive(tree))
    }

    fn transform_in_place<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| Transform::new(methods)?.in_place(tree))
    }

    fn transform_postfix<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| Transform::new(methods)?.postfix(tree))
    }

    fn visit<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
        is_top_down: bool,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| visit::iteratively(methods, tree, is_top_down))
    }

    fn visit_recursively<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
        is_top_down: bool,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| visit::recursively(methods, tree, is_top_down))
    }

    /// Gives the value of `tree`, or with `only_children` the list of its children's values.
    fn interpret<'py>(
        this: &Bound<'py, Self>,
        owner: &Object<'py>,
        tree: Object<'py>,
        only_children: bool,
    ) -> PyResult<Object<'py>> {
        Self::walk(this, owner, |methods| interpret::run(methods, tree, only_children))
    }

    /// Lists `tree` and each distinct tree below it, breadth first and from right to left.
    fn subtrees<'py>(&self, tree: Object<'py>) -> PyResult<Bound<'py, PyList>> {
        let py = tree.py();
        let subtrees = allocating(|| trees::subtrees(&self.0, tree))?;
        plain_list(py, subtrees.into_iter().map(Ok))
    }
}
