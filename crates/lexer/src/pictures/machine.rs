//! Draws a machine's states.

use super::char_sets::{bytes_as_chars, set_label, union_by_key};
use super::frontier::{ACCEPTING_STYLE, Frontier, START_STYLE, node_id};
use crate::machine::Machine;
use lexloom_emit::dot::Graph;
use lexloom_scan::MachineAction;

const LAYOUT: &str = "rankdir=LR nodesep=0.7 ranksep=0.8 node [shape=circle]";
/// What an edge says of each action, by its number.
const ACTION_LABELS: [&str; 7] =
    ["", "start", "emit, start", "emit", "join, start", "join", "stop"];

/// The cells of a row that have the same target and action are drawn as one edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    target: usize,
    action_number: usize,
}

impl Machine {
    /// Draws its states in Graphviz's language, with at most `max_nodes` nodes. A state that can
    /// emit a word has a double outline.
    pub fn to_dot(&self, max_nodes: usize) -> String {
        let mut graph = Graph::new(LAYOUT, max_nodes);
        let mut frontier = Frontier::new([0]);
        while let Some(state) = frontier.next_state() {
            let emits = self.engine.cells[state].iter().any(|(_, action)| action.emits());
            let outline = if emits { ACCEPTING_STYLE } else { "" };
            let fill = if state == 0 { START_STYLE } else { "" };
            graph.node(node_id(state), &state.to_string(), &format!("{outline} {fill}"));
            frontier.draw_edges(&mut graph, state, labelled_edges(self, state), "");
        }
        graph.finish()
    }
}

/// The target and the label of each edge of `state` that some input can take.
fn labelled_edges(machine: &Machine, state: usize) -> Vec<(usize, String)> {
    let engine = &machine.engine;
    let edge_in = |column: usize| {
        let (next, action) = engine.cells[state][column];
        // The state after a stop is never entered, so a stop is drawn as a loop.
        let target = if action == MachineAction::Stop { state } else { next };
        Edge { target, action_number: action as usize }
    };
    let edge_at_end = engine.end_column.map(edge_in);
    let columns = engine.columns.iter().enumerate();

    let mut edges = Vec::new();
    for (edge, set) in union_by_key(columns.map(|(column, set)| (edge_in(column), set))) {
        let chars = if machine.steps_by_byte { bytes_as_chars(&set) } else { set };
        let mut inputs = Vec::new();
        if !chars.ranges().is_empty() {
            inputs.push(set_label(&chars));
        }
        if edge_at_end == Some(edge) {
            inputs.push("end".into());
        }
        if !inputs.is_empty() {
            let label = format!("{}\n{}", inputs.join(" or "), ACTION_LABELS[edge.action_number]);
            edges.push((edge.target, label.trim_end().to_owned()));
        }
    }
    edges
}
