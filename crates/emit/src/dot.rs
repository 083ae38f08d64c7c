//! Graphs in Graphviz's language, with labels that stay text.

use lexloom_core::memory;
use std::fmt::{Display, Write};

/// The nodes that a picture has, unless it is given another limit.
pub const DEFAULT_NODES: usize = 200;
/// The most characters of one line of a label, and the most lines.
const LABEL_SIZE: (usize, usize) = (60, 24);

/// A directed graph that is cut, visibly, at some number of nodes.
pub struct Graph {
    text: String,
    limit: usize,
    nodes: usize,
    is_cut: bool,
}

/// `c` as a label shows it: as an escape, if it would not be seen.
pub fn shown(c: char) -> String {
    match c {
        ' ' => "␣".into(),
        '\\' | '"' | '\'' => c.into(),
        _ => c.escape_debug().collect(),
    }
}

fn quoted(label: &str, line_end: &str) -> String {
    let (width, height) = LABEL_SIZE;
    let mut text = String::from('"');
    for (number, line) in label.split('\n').enumerate().take(height + 1) {
        text += if number > 0 { line_end } else { "" };
        let line = if number == height { "…" } else { line };
        for c in line.chars().take(width).chain(line.chars().nth(width).map(|_| '…')) {
            match c {
                '"' | '\\' => text.extend(['\\', c]),
                // Graphviz reads HTML's entities even in a plain label.
                '&' => text += "&amp;",
                _ if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') => {
                    text += &shown(c).replace('\\', r"\\")
                }
                _ => text.push(c),
            }
        }
    }
    text + if line_end == r"\l" { "\\l\"" } else { "\"" }
}

/// `text` on one line, for a label.
pub fn one_line(text: &str) -> String {
    text.chars()
        .take(LABEL_SIZE.0 + 1)
        .flat_map(|c| if c == '\n' { vec!['\\', 'n'] } else { vec![c] })
        .collect()
}

impl Graph {
    /// A graph of up to `limit` nodes, with the `defaults` that the program spells out.
    pub fn new(defaults: &str, limit: usize) -> Self {
        let text = format!(
            "digraph {{\n  fontname=Helvetica node [fontname=Helvetica] edge [fontname=Helvetica]\n  {defaults}\n"
        );
        Self { text, limit: limit.max(1), nodes: 0, is_cut: false }
    }

    /// The nodes that there is still room for.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.nodes)
    }

    /// Adds a node, whether or not there is room. Here and below, `id` and `style` are the
    /// program's own words. A label with a box around it is set flush left.
    pub fn node(&mut self, id: impl Display, label: &str, style: &str) {
        let line_end = if style.contains("shape=box") { r"\l" } else { r"\n" };
        self.add_line(&format!("{id} [label={} {style}]", quoted(label, line_end)));
        self.nodes += 1;
    }

    /// Adds an edge.
    pub fn edge(&mut self, from: impl Display, to: impl Display, label: &str, style: &str) {
        self.add_line(&format!("{from} -> {to} [label={} {style}]", quoted(label, r"\n")));
    }

    /// Shows that more leaves a node than there is room for.
    pub fn cut(&mut self, from: impl Display) {
        self.add_line(&format!("cut_{from} [label=\"…\" shape=plaintext fontcolor=red]"));
        self.add_line(&format!("{from} -> cut_{from} [color=red]"));
        self.is_cut = true;
    }

    fn add_line(&mut self, line: &str) {
        for part in ["  ", line, "\n"] {
            memory::push_str(&mut self.text, part);
        }
    }

    /// The graph's text.
    pub fn finish(mut self) -> String {
        if self.is_cut {
            _ = writeln!(
                self.text,
                "  label=\"cut at {} nodes\" labelloc=t fontcolor=red",
                self.nodes
            );
        }
        self.text + "}\n"
    }
}
