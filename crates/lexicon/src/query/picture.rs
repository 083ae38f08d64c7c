//! The keys, drawn as a trie.

use crate::Lexicon;
use lexloom_core::Result;
use lexloom_core::cancel::Throttle;
use lexloom_emit::dot::{Graph, shown};
use std::collections::VecDeque;

impl Lexicon {
    /// Its trie in Graphviz's language, cut at `max_nodes`. A key's node is doubled, and has its value.
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        let mut graph =
            Graph::new("rankdir=LR node [shape=circle width=0.25 margin=0.02]", max_nodes);
        let value = self.get("")?.map(|value| value.to_string());
        graph.node(
            "k0",
            value.as_deref().unwrap_or(""),
            if value.is_some() { "peripheries=2" } else { "" },
        );
        self.draw(&mut graph, "k0", usize::MAX, |value| value.to_string())?;
        Ok(graph.finish())
    }

    /// Draws up to `most` nodes of the trie from the node `root`, the nearest first.
    pub fn draw(
        &self,
        graph: &mut Graph,
        root: &str,
        most: usize,
        name: impl Fn(i64) -> String,
    ) -> Result<()> {
        let (mut queue, mut nodes, most) =
            (VecDeque::from([(root.to_owned(), Vec::new())]), 0, most.min(graph.room()));
        let mut throttle = Throttle::default();
        while let Some((parent, prefix)) = queue.pop_front() {
            for step in self.next_chars(&prefix)? {
                if nodes == most {
                    graph.cut(&parent);
                    break;
                }
                throttle.step()?;
                nodes += 1;
                let (id, key) = (format!("k{nodes}"), [&prefix, step].concat());
                let label = self.get(&key)?.map(&name);
                graph.node(
                    &id,
                    label.as_deref().unwrap_or(""),
                    if label.is_some() { "peripheries=2" } else { "" },
                );
                let text = str::from_utf8(step).map_or_else(
                    |_| step.escape_ascii().to_string(),
                    |step| step.chars().map(shown).collect(),
                );
                graph.edge(&parent, &id, &text, "style=solid");
                queue.push_back((id, key));
            }
        }
        Ok(())
    }
}
