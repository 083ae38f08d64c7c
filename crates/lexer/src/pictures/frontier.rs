//! A breadth-first walk over the states of an automaton, for as long as a graph has room for them.

use lexloom_emit::dot::Graph;
use std::collections::{BTreeSet, VecDeque};

/// The style of a state in which a scan or a token starts.
pub const START_STYLE: &str = "style=filled fillcolor=lightgrey";
/// The style of a state in which a token can end.
pub const ACCEPTING_STYLE: &str = "peripheries=2";

/// The id of a state's node.
pub fn node_id(state: usize) -> String {
    format!("s{state}")
}

/// The states that have a place in the graph, and those of them that are still to be drawn.
pub struct Frontier {
    admitted: BTreeSet<usize>,
    queue: VecDeque<usize>,
}

impl Frontier {
    pub fn new(starts: impl IntoIterator<Item = usize>) -> Self {
        let admitted: BTreeSet<_> = starts.into_iter().collect();
        Self { queue: admitted.iter().copied().collect(), admitted }
    }

    pub fn next_state(&mut self) -> Option<usize> {
        self.queue.pop_front()
    }

    /// Draws the edges of `state`, each given as a target and a label. A new target is queued if
    /// the graph has room for it. Otherwise the edge is left out, and `state` is marked as cut.
    pub fn draw_edges(
        &mut self,
        graph: &mut Graph,
        state: usize,
        edges: impl IntoIterator<Item = (usize, String)>,
        style: &str,
    ) {
        let mut is_cut = false;
        for (target, label) in edges {
            if graph.room() > self.queue.len() && self.admitted.insert(target) {
                self.queue.push_back(target);
            }
            if self.admitted.contains(&target) {
                graph.edge(node_id(state), node_id(target), &label, style);
            } else {
                is_cut = true;
            }
        }
        if is_cut {
            graph.cut(node_id(state));
        }
    }
}
