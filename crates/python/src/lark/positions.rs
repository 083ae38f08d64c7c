//! Lark's `propagate_positions`.
//!
//! A `Meta` holds two spans. The node's own span is set once. Its container span grows when a
//! `?rule` collapses into the node, to include that rule's punctuation. A new node reaches from the
//! container of its first child to the container of its last.

use super::objects::{Classes, Edge, TokenSlot};
use crate::convert::lists::tuple;
use crate::runtime::once::{OnceBox, intern};
use pyo3::prelude::*;
use pyo3::types::PyString;

#[derive(Clone, Copy)]
pub enum Side {
    Start,
    End,
}

/// The edge on each [`Side`], where it is known.
pub type Edges<'py> = [Option<Edge<'py>>; 2];

/// What a child says about the position of its parent.
pub enum Offer<'py> {
    Edge(Edge<'py>),
    /// The child has no position, so the next child is asked.
    Skip,
    /// The child's `__lark_meta__` returned `None`. Lark then asks no other child.
    NoPosition,
}

/// The names of the attributes of a `Meta` for one side, in the order of an [`Edge`].
struct Names {
    node: [Py<PyString>; 3],
    container: [Py<PyString>; 3],
    /// The attributes in which a `PackedMeta` keeps those two edges.
    packed_node: Py<PyString>,
    packed_container: Py<PyString>,
}

/// The names for each [`Side`].
fn names(py: Python<'_>) -> &[Names; 2] {
    static NAMES: OnceBox<[Names; 2]> = OnceBox::new();
    NAMES.get_or_init(|| {
        let interned = |name: &str| PyString::intern(py, name).unbind();
        let sides = [
            ("_start", ["line", "column", "start_pos"]),
            ("_end", ["end_line", "end_column", "end_pos"]),
        ];
        Box::new(sides.map(|(side, names)| Names {
            packed_node: interned(side),
            packed_container: interned(&format!("_container{side}")),
            node: names.map(interned),
            container: names.map(|name| interned(&format!("container_{name}"))),
        }))
    })
}

/// Asks `child`, which may be any object, for its edge on one side.
pub fn offer_of<'py>(
    classes: &Classes,
    child: &Bound<'py, PyAny>,
    side: Side,
) -> PyResult<Offer<'py>> {
    let py = child.py();
    if child.is_exact_instance(classes.token.bind(py)) {
        let [line, column, offset] = match side {
            Side::Start => [TokenSlot::Line, TokenSlot::Column, TokenSlot::StartPos],
            Side::End => [TokenSlot::EndLine, TokenSlot::EndColumn, TokenSlot::EndPos],
        };
        let get = |slot| classes.attribute(child, slot);
        return tuple(py, [get(line)?, get(column)?, get(offset)?]).map(Offer::Edge);
    }
    let holder = if child.is_instance(classes.tree.bind(py))? {
        let meta = child.getattr(intern!(py, "meta"))?;
        if meta.getattr(intern!(py, "empty"))?.is_truthy()? {
            return Ok(Offer::Skip);
        }
        meta
    } else if child.is_instance(classes.token.bind(py))? {
        child.clone()
    } else if let Some(method) = child.getattr_opt(intern!(py, "__lark_meta__"))? {
        method.call0()?
    } else {
        return Ok(Offer::Skip);
    };
    if holder.is_none() {
        return Ok(Offer::NoPosition);
    }
    let Names { node, container, packed_node, packed_container } = &names(py)[side as usize];
    if holder.is_exact_instance(classes.packed_meta.bind(py)) {
        let mut edge = holder.getattr(packed_container)?;
        if edge.is_none() {
            edge = holder.getattr(packed_node)?;
        }
        return Ok(Offer::Edge(edge.cast_into()?));
    }
    let get = |index: usize| match holder.getattr_opt(&container[index])? {
        Some(value) => Ok(value),
        None => holder.getattr(&node[index]),
    };
    tuple(py, [get(0)?, get(1)?, get(2)?]).map(Offer::Edge)
}

#[inline]
fn set_edge(meta: &Bound<PyAny>, names: &[Py<PyString>; 3], edge: &Edge) -> PyResult<()> {
    for (name, value) in names.iter().zip(edge) {
        meta.setattr(name, value)?;
    }
    Ok(())
}

/// Makes the `Meta` of a new node.
pub fn new_meta<'py>(
    py: Python<'py>,
    classes: &Classes,
    edges: &Edges<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let meta = classes.meta(py, edges.iter().all(Option::is_none))?;
    for (Names { node, container, .. }, edge) in names(py).iter().zip(edges) {
        let Some(edge) = edge else { continue };
        set_edge(&meta, node, edge)?;
        set_edge(&meta, container, edge)?;
    }
    Ok(meta)
}

/// Sets the container span of an existing tree, and also its own span if it has none.
pub fn widen(classes: &Classes, tree: &Bound<PyAny>, edges: &Edges) -> PyResult<()> {
    let py = tree.py();
    let meta = tree.getattr(intern!(py, "meta"))?;
    for (Names { node, container, packed_container, .. }, edge) in names(py).iter().zip(edges) {
        let Some(edge) = edge else { continue };
        if meta.is_exact_instance(classes.packed_meta.bind(py)) {
            meta.setattr(packed_container, edge)?;
            continue;
        }
        if !meta.hasattr(&node[0])? {
            set_edge(&meta, node, edge)?;
            meta.setattr(intern!(py, "empty"), false)?;
        }
        set_edge(&meta, container, edge)?;
    }
    Ok(())
}
