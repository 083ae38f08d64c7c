//! The keys, drawn as a trie.

use crate::lexicon::Lexicon;
use lexloom_core::Result;
use lexloom_core::cancel::Throttle;
use lexloom_emit::dot::{Graph, shown};
use std::collections::VecDeque;

impl Lexicon {
    /// A trie of the keys in Graphviz's DOT language, with at most `max_nodes` nodes. A node at
    /// which a key ends has a double outline, and shows the key's value.
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        let style = "rankdir=LR node [shape=circle width=0.25 margin=0.02]";
        let mut graph = Graph::new(style, max_nodes);
        let label = |value: i64| value.to_string();
        add_node(&mut graph, "k0", self.get("")?.map(label));
        draw_trie(self, &mut graph, "k0", usize::MAX, label)?;
        Ok(graph.finish())
    }
}

/// Adds up to `max_nodes` nodes of the keys' trie to `graph`, breadth first, below the existing node
/// `root`. `label` turns a key's value into the text of its node.
pub fn draw_trie(
    lexicon: &Lexicon,
    graph: &mut Graph,
    root: &str,
    max_nodes: usize,
    label: impl Fn(i64) -> String,
) -> Result<()> {
    let max_nodes = max_nodes.min(graph.room());
    let mut nodes = 0;
    let mut queue = VecDeque::from([(root.to_owned(), Vec::new())]);
    let mut throttle = Throttle::default();
    while let Some((parent, prefix)) = queue.pop_front() {
        for next_char in lexicon.next_chars(&prefix)? {
            if nodes == max_nodes {
                graph.cut(&parent);
                break;
            }
            throttle.step()?;
            nodes += 1;
            let id = format!("k{nodes}");
            let key = [&prefix, next_char].concat();
            add_node(graph, &id, lexicon.get(&key)?.map(&label));
            let edge_label = match str::from_utf8(next_char) {
                Ok(text) => text.chars().map(shown).collect(),
                Err(_) => next_char.escape_ascii().to_string(),
            };
            graph.edge(&parent, &id, &edge_label, "style=solid");
            queue.push_back((id, key));
        }
    }
    Ok(())
}

/// A node has a label only if a key ends there.
fn add_node(graph: &mut Graph, id: &str, label: Option<String>) {
    match label {
        Some(label) => graph.node(id, &label, "peripheries=2"),
        None => graph.node(id, "", ""),
    };
}
