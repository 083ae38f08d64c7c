//! The walks of `Visitor` and `Visitor_Recursive`.

use super::Object;
use super::methods::Methods;
use super::trees::{self, Children, Turns, enter};
use crate::runtime::once::intern;
use pyo3::prelude::*;

struct Visit<'a, 'py> {
    methods: Methods<'a, 'py>,
    /// Whether the user has overridden `_call_userfunc`, and `__default__`.
    has_hook: bool,
    has_default: bool,
    turns: Turns,
}

impl<'a, 'py> Visit<'a, 'py> {
    fn new(methods: Methods<'a, 'py>) -> PyResult<Self> {
        let py = methods.owner.py();
        let has_hook = !methods.is_larks(intern!(py, "_call_userfunc"), "visit node")?;
        let has_default = !methods.is_larks(intern!(py, "__default__"), "pass")?;
        Ok(Self { methods, has_hook, has_default, turns: Turns::default() })
    }

    #[inline]
    fn call(&mut self, tree: &Object<'py>) -> PyResult<()> {
        let (py, owner) = (tree.py(), self.methods.owner);
        if self.has_hook {
            owner.call_method1(intern!(py, "_call_userfunc"), (tree,))?;
        } else if let Some(method) = self.methods.find(&trees::data(tree)?)?.callable() {
            method.call(tree)?;
        } else if self.has_default {
            owner.call_method1(intern!(py, "__default__"), (tree,))?;
        }
        self.turns.count_node(py)
    }
}

/// `Visitor.visit` or `Visitor.visit_topdown`.
pub fn iteratively<'py>(
    methods: Methods<'_, 'py>,
    root: Object<'py>,
    is_top_down: bool,
) -> PyResult<Option<Object<'py>>> {
    let known = methods.known;
    // A subclass may have its own order of subtrees.
    if !root.is_exact_instance(known.tree.bind(root.py())) {
        return Ok(None);
    }
    let mut visit = Visit::new(methods)?;
    if !is_top_down {
        for tree in trees::subtrees(known, root.clone())?.into_iter().rev() {
            visit.call(&tree)?;
        }
        return Ok(Some(root));
    }
    let mut pending = vec![root.clone()];
    while let Some(node) = pending.pop() {
        if known.is_tree(&node)? {
            visit.call(&node)?;
            let base = pending.len();
            Children::of(&node)?.append_to(&mut pending)?;
            pending[base..].reverse();
        }
    }
    Ok(Some(root))
}

/// `Visitor_Recursive.visit` or `Visitor_Recursive.visit_topdown`.
pub fn recursively<'py>(
    methods: Methods<'_, 'py>,
    root: Object<'py>,
    is_top_down: bool,
) -> PyResult<Option<Object<'py>>> {
    let py = root.py();
    let is_unchanged = if is_top_down {
        methods.is_larks(intern!(py, "visit_topdown"), "recurse down")?
    } else {
        methods.is_larks(intern!(py, "visit"), "recurse up")?
    };
    if !is_unchanged {
        return Ok(None);
    }
    let known = methods.known;
    let mut visit = Visit::new(methods)?;
    let mut path = Vec::new();
    let mut next = Some(root.clone());
    loop {
        match next {
            Some(tree) if path.is_empty() || known.is_tree(&tree)? => {
                if is_top_down {
                    visit.call(&tree)?;
                }
                enter(&mut path, tree, 0)?;
            }
            Some(_) => {}
            None => {
                let frame = path.pop().expect("its children have just ended");
                if !is_top_down {
                    visit.call(&frame.tree)?;
                }
            }
        }
        match path.last_mut() {
            Some(frame) => next = frame.children.next()?,
            None => return Ok(Some(root)),
        }
    }
}
