//! Lark's `propagate_positions`: a node reaches from its first child's container to its last's.

use super::objects::Classes;
use crate::runtime::once::OnceBox;
use crate::runtime::once::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// A line, a column and an offset. They are objects, since users' tokens may hold anything.
pub type Edge<'py> = [Bound<'py, PyAny>; 3];
/// The start and the end.
pub type Edges<'py> = [Option<Edge<'py>>; 2];

/// For the start and the end: the names of a node's own edge, and those of its container's.
fn names(py: Python<'_>) -> &[[[Py<PyString>; 3]; 2]; 2] {
    static NAMES: OnceBox<[[[Py<PyString>; 3]; 2]; 2]> = OnceBox::new();
    NAMES.get_or_init(|| {
        Box::new([["line", "column", "start_pos"], ["end_line", "end_column", "end_pos"]].map(
            |names| {
                ["", "container_"].map(|prefix| {
                    names.map(|name| PyString::intern(py, &format!("{prefix}{name}")).unbind())
                })
            },
        ))
    })
}

/// The edge that a child offers on one side. The outer `None` says to ask the next child.
pub fn edge_of<'py>(
    classes: &Classes,
    child: &Bound<'py, PyAny>,
    side: usize,
) -> PyResult<Option<Option<Edge<'py>>>> {
    let py = child.py();
    let [own, container] = &names(py)[side];
    if child.is_exact_instance(classes.token.bind(py)) {
        let get = |at: usize| classes.attribute(child, 2 + 3 * side + at);
        return Ok(Some(Some([get(0)?, get(1)?, get(2)?])));
    }
    let holder = if child.is_instance(classes.tree.bind(py))? {
        let meta = child.getattr(intern!(py, "meta"))?;
        if meta.getattr(intern!(py, "empty"))?.is_truthy()? {
            return Ok(None);
        }
        meta
    } else if child.is_instance(classes.token.bind(py))? {
        child.clone()
    } else if let Some(method) = child.getattr_opt(intern!(py, "__lark_meta__"))? {
        method.call0()?
    } else {
        return Ok(None);
    };
    if holder.is_none() {
        return Ok(Some(None));
    }
    let get = |at: usize| {
        holder.getattr_opt(&container[at])?.map_or_else(|| holder.getattr(&own[at]), Ok)
    };
    Ok(Some(Some([get(0)?, get(1)?, get(2)?])))
}

#[inline]
fn set(meta: &Bound<PyAny>, names: &[Py<PyString>; 3], edge: &Edge) -> PyResult<()> {
    names.iter().zip(edge).try_for_each(|(name, value)| meta.setattr(name, value))
}

/// The `Meta` of a new node.
pub fn new_meta<'py>(
    py: Python<'py>,
    classes: &Classes,
    edges: &Edges<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let meta = classes.meta(py, edges.iter().all(Option::is_none))?;
    for (names, edge) in names(py).iter().zip(edges) {
        edge.iter()
            .try_for_each(|edge| names.iter().try_for_each(|names| set(&meta, names, edge)))?;
    }
    Ok(meta)
}

/// Gives a node that exists already its container, and its own edges if it has none.
pub fn widen(tree: &Bound<PyAny>, edges: &Edges) -> PyResult<()> {
    let py = tree.py();
    let meta = tree.getattr(intern!(py, "meta"))?;
    for ([own, container], edge) in names(py).iter().zip(edges) {
        let Some(edge) = edge else { continue };
        if !meta.hasattr(&own[0])? {
            set(&meta, own, edge)?;
            meta.setattr(intern!(py, "empty"), false)?;
        }
        set(&meta, container, edge)?;
    }
    Ok(())
}
