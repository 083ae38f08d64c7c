//! Draws a tree for Graphviz, and as an outline for notebooks.

use crate::tree::{Nodes, Shaper, Step};
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, Text};
use lexloom_emit::dot::{Graph, one_line};
use lexloom_emit::html::escaped;
use std::collections::VecDeque;

/// The most nodes that an outline shows.
const OUTLINE_NODES: usize = 2000;
/// The most levels that it shows. Browsers flatten elements that nest deeper than a few hundred.
const OUTLINE_LEVELS: usize = 100;
/// The levels that are unfolded at first.
const OPEN_LEVELS: usize = 6;
/// The most code units of a token's text that are shown.
const TOKEN_UNITS: usize = 200;

/// A node of a tree, with all that is needed to draw it and its descendants.
pub struct Picture<'a> {
    pub(crate) shaper: &'a Shaper,
    pub(crate) nodes: &'a Nodes,
    pub(crate) root: usize,
    pub(crate) text: Text<'a>,
}

impl Picture<'_> {
    /// A cell's name, and its text if it is a token.
    fn name_and_text(&self, index: usize) -> (&str, Option<String>) {
        let cell = self.nodes.cells()[index];
        let text = || self.text.slice(cell.start as usize..cell.end as usize).excerpt(TOKEN_UNITS);
        match cell.kind {
            0 => ("–", None),
            kind => {
                (&self.shaper.names()[usize::from(kind)], self.shaper.is_token(kind).then(text))
            }
        }
    }

    /// The tree in Graphviz's language, cut at the `max_nodes` nearest its root.
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        let mut graph = Graph::new("ordering=out edge [arrowhead=none]", max_nodes);
        let add = |graph: &mut Graph, index| match self.name_and_text(index) {
            (name, None) => graph.node(index, &one_line(name), ""),
            (name, Some(text)) => {
                graph.node(index, &format!("{}\n{}", one_line(name), one_line(&text)), "shape=box")
            }
        };
        add(&mut graph, self.root);
        let mut parents = VecDeque::from([self.root]);
        let mut throttle = Throttle::default();
        while let Some(parent) = parents.pop_front() {
            let (children, room) = (self.nodes.children(parent), graph.room());
            for child in children.clone().take(room) {
                add(&mut graph, child);
                graph.edge(parent, child, "", "");
                parents.push_back(child);
                throttle.step()?;
            }
            if children.len() > room {
                graph.cut(parent);
            }
        }
        Ok(graph.finish())
    }

    /// The first nodes of the tree, as an outline in HTML whose levels can be folded.
    pub fn to_html(&self) -> String {
        const INDENT: &str = r#"style="margin-left:1.2em""#;
        let mut html = String::from(r#"<div style="font-family:monospace;white-space:pre-wrap">"#);
        let mut shown = 0;
        let mut hidden = 0;
        // For each node on the path from the root, whether it has opened a `<details>`.
        let mut path = Vec::new();
        for step in self.nodes.walk(self.root) {
            let Step::Enter(index) = step else {
                if path.pop() == Some(true) {
                    html += "</details>";
                }
                continue;
            };
            if shown == OUTLINE_NODES || path.len() >= OUTLINE_LEVELS {
                hidden += 1;
                path.push(false);
                continue;
            }
            shown += 1;
            let has_children = !self.nodes.children(index).is_empty();
            path.push(has_children);
            let (name, text) = self.name_and_text(index);
            let name = escaped(name);
            html += &if let Some(text) = text {
                format!("<div {INDENT}>{name} <code>{}</code></div>", escaped(&text))
            } else if has_children {
                let open = if path.len() <= OPEN_LEVELS { " open" } else { "" };
                format!("<details{open} {INDENT}><summary>{name}</summary>")
            } else {
                format!("<div {INDENT}>{name}</div>")
            };
        }
        if hidden > 0 {
            html += &format!("… and {hidden} more nodes");
        }
        html + "</div>"
    }
}
