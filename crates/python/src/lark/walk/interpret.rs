//! The walk of an `Interpreter`, which goes down only through the nodes that have no method.

use super::Object;
use super::methods::{Found, Methods};
use super::transform::call_method;
use super::trees::{self, Turns, enter};
use crate::convert::lists::plain_list;
use crate::runtime::once::intern;
use lexloom::unstable::core::memory;
use pyo3::prelude::*;

/// `Interpreter.visit`, or with `only_children` `Interpreter.visit_children`.
pub fn run<'py>(
    mut methods: Methods<'_, 'py>,
    root: Object<'py>,
    only_children: bool,
) -> PyResult<Option<Object<'py>>> {
    let py = root.py();
    if !methods.is_larks(intern!(py, "_visit_tree"), "interpret node")? {
        return Ok(None);
    }
    // Only if all three are Lark's own does a node without a method just stand for its children.
    methods.asks_for_missing = !(methods.is_larks(intern!(py, "__getattr__"), "give default")?
        && methods.is_larks(intern!(py, "__default__"), "go down")?
        && methods.is_larks(intern!(py, "visit_children"), "interpret children")?);

    let mut path = Vec::new();
    let mut values = Vec::new();
    let mut turns = Turns::default();
    let mut next = Some(root);
    loop {
        match next {
            Some(root) if path.is_empty() && only_children => enter(&mut path, root, 0)?,
            Some(tree) if path.is_empty() || methods.known.is_tree(&tree)? => {
                turns.count_node(py)?;
                match value_of(&mut methods, &tree)? {
                    Some(value) => memory::push(&mut values, value),
                    None => enter(&mut path, tree, values.len())?,
                }
            }
            Some(leaf) => memory::push(&mut values, leaf),
            None => {
                let frame = path.pop().expect("its children have just ended");
                let list = plain_list(py, values.drain(frame.base..).map(Ok))?;
                memory::push(&mut values, list.into_any());
            }
        }
        match path.last_mut() {
            Some(frame) => next = frame.children.next()?,
            None => return Ok(values.pop()),
        }
    }
}

/// The result of the user's method for `tree`, if there is such a method.
#[inline]
fn value_of<'py>(
    methods: &mut Methods<'_, 'py>,
    tree: &Object<'py>,
) -> PyResult<Option<Object<'py>>> {
    let name = trees::data(tree)?;
    let found = match methods.find(&name)? {
        Found::Plain(method) => return method.call(tree).map(Some),
        Found::Missing if !methods.asks_for_missing => return Ok(None),
        // Asking again raises the `AttributeError` that Lark would.
        Found::Missing => {
            Found::Other(methods.owner.getattr(name.cast::<pyo3::types::PyString>()?)?)
        }
        found => found,
    };
    call_method(methods, found, tree, &name, &trees::children(tree)?, tree).map(Some)
}
