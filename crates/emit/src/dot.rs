//! Writes graphs in Graphviz's language. Labels are escaped, so that no text is taken for markup.

use lexloom_core::memory;
use std::fmt::Display;

/// The default limit on the number of nodes in a picture.
pub const DEFAULT_NODES: usize = 200;
/// The most characters in one line of a label.
const MAX_LABEL_WIDTH: usize = 60;
/// The most lines in a label.
const MAX_LABEL_LINES: usize = 24;

/// A directed graph with a limit on its number of nodes.
///
/// The caller keeps to the limit by asking for the [room](Self::room) that is left, and calls
/// [`cut`](Self::cut) where it leaves something out. Ids and styles are written as they are given,
/// so they must not come from a user's text.
///
/// ```
/// use lexloom_emit::dot::Graph;
///
/// let mut graph = Graph::new("", 1);
/// graph.node("root", "the only node that fits", "");
/// assert_eq!(graph.room(), 0);
/// graph.cut("root");
/// assert!(graph.finish().contains("cut at 1 nodes"));
/// ```
#[derive(Clone, Debug)]
pub struct Graph {
    text: String,
    max_nodes: usize,
    node_count: usize,
    is_cut: bool,
}

impl Graph {
    /// Starts a graph of up to `max_nodes` nodes. `defaults` holds statements in Graphviz's
    /// language, such as `rankdir=LR`.
    pub fn new(defaults: &str, max_nodes: usize) -> Self {
        const FONTS: &str =
            "fontname=Helvetica node [fontname=Helvetica] edge [fontname=Helvetica]";
        let text = format!("digraph {{\n  {FONTS}\n  {defaults}\n");
        Self { text, max_nodes: max_nodes.max(1), node_count: 0, is_cut: false }
    }

    /// The number of nodes that can still be added within the limit.
    pub fn room(&self) -> usize {
        self.max_nodes.saturating_sub(self.node_count)
    }

    /// Adds a node, whether or not there is room. The label of a box is aligned to the left.
    pub fn node(&mut self, id: impl Display, label: &str, style: &str) {
        let align = if style.contains("shape=box") { Align::Left } else { Align::Centre };
        self.add_line(&format!("{id} [label={} {style}]", quoted(label, align)));
        self.node_count += 1;
    }

    /// Adds an edge.
    pub fn edge(&mut self, from: impl Display, to: impl Display, label: &str, style: &str) {
        self.add_line(&format!("{from} -> {to} [label={} {style}]", quoted(label, Align::Centre)));
    }

    /// Marks the node `from` as having successors that were left out.
    pub fn cut(&mut self, from: impl Display) {
        self.add_line(&format!("cut_{from} [label=\"…\" shape=plaintext fontcolor=red]"));
        self.add_line(&format!("{from} -> cut_{from} [color=red]"));
        self.is_cut = true;
    }

    /// Returns the graph's text. If anything was left out, the title says so.
    pub fn finish(mut self) -> String {
        if self.is_cut {
            let count = self.node_count;
            self.add_line(&format!("label=\"cut at {count} nodes\" labelloc=t fontcolor=red"));
        }
        self.text + "}\n"
    }

    fn add_line(&mut self, line: &str) {
        for part in ["  ", line, "\n"] {
            memory::push_str(&mut self.text, part);
        }
    }
}

/// Spells `c` for a label. A character that would be invisible becomes a symbol or an escape.
pub fn shown(c: char) -> String {
    match c {
        ' ' => "␣".into(),
        '\\' | '"' | '\'' => c.into(),
        _ => c.escape_debug().collect(),
    }
}

/// Puts `text` on one line of a label, by writing each line break as `\n`.
pub fn one_line(text: &str) -> String {
    // One character more than fits is kept, so that the label shows that the line was cut.
    let start: String = text.chars().take(MAX_LABEL_WIDTH + 1).collect();
    start.replace('\n', r"\n")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Align {
    Centre,
    Left,
}

/// Makes a string literal of `label`, cut to the greatest size of a label.
fn quoted(label: &str, align: Align) -> String {
    // In Graphviz, the escape that ends a line also aligns it.
    let line_end = match align {
        Align::Centre => r"\n",
        Align::Left => r"\l",
    };
    let mut literal = String::from('"');
    for (number, line) in label.split('\n').enumerate() {
        if number > 0 {
            literal.push_str(line_end);
        }
        if number == MAX_LABEL_LINES {
            literal.push('…');
            break;
        }
        push_line(&mut literal, line);
    }
    if align == Align::Left {
        literal.push_str(line_end);
    }
    literal.push('"');
    literal
}

fn push_line(literal: &mut String, line: &str) {
    for (column, c) in line.chars().enumerate() {
        if column == MAX_LABEL_WIDTH {
            literal.push('…');
            break;
        }
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            // Graphviz reads HTML's entities even in a plain label.
            '&' => literal.push_str("&amp;"),
            // XML cannot hold these characters, so they would spoil an SVG file.
            _ if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => {
                literal.push_str(&shown(c).replace('\\', r"\\"));
            }
            _ => literal.push(c),
        }
    }
}
