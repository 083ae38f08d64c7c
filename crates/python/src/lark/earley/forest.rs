//! Converts a forest to Lark's own nodes, for `ambiguity="forest"`.

use super::Object;
use super::leaves::Leaves;
use crate::lark::tokens::Input;
use lexloom::unstable::core::memory;
use lexloom::unstable::parser::{Child, Earley, FamilyId, Forest, NodeId};
use pyo3::prelude::*;

/// The functions of `lexloom.lark._forest` that make the nodes.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
pub struct ForestMakers<'py> {
    symbol_node: Object<'py>,
    token_node: Object<'py>,
    add_family: Object<'py>,
}

impl<'py> ForestMakers<'py> {
    /// Returns the root.
    pub fn convert(
        &self,
        input: Input<'_, 'py>,
        earley: &Earley,
        forest: &Forest,
        leaves: &Leaves<'py>,
    ) -> PyResult<Object<'py>> {
        let mut objects: Vec<Option<Object>> = memory::collect((0..forest.size()).map(|_| None));
        let mut pending = Vec::new();
        let mut object_of = |node: NodeId, pending: &mut Vec<_>| {
            if let Some(object) = &objects[node] {
                return PyResult::Ok(object.clone());
            }
            let first = forest.family(earley, FamilyId(node.0));
            let (start, end) = forest.span(node);
            let object = self.symbol_node.call1((first.production.0, first.symbols, start, end))?;
            objects[node] = Some(object.clone());
            memory::push(pending, (node, object.clone()));
            Ok(object)
        };
        let root = object_of(forest.root, &mut pending)?;
        while let Some((node, object)) = pending.pop() {
            let (node_start, node_end) = forest.span(node);
            for id in forest.families(node) {
                let family = forest.family(earley, id);
                let left = family.left.map(|left| object_of(left, &mut pending)).transpose()?;
                let mut start = node_start;
                let right = match family.right {
                    None => None,
                    Some(Child::Token(index)) => Some(
                        self.token_node.call1((leaves.object(input, forest.tokens[index])?,))?,
                    ),
                    Some(Child::Node(right)) => {
                        // Lark's completer stores the end as the start of a packed node.
                        if !family.is_from_predictor {
                            start = node_end;
                        }
                        Some(object_of(right, &mut pending)?)
                    }
                };
                self.add_family.call1((&object, family.production.0, start, left, right))?;
            }
        }
        Ok(root)
    }
}
