//! A parser's states and its trees, for Graphviz and for notebooks.

use crate::StateId;
use crate::tree::Shapes;
use crate::{Action, Explainer, Grammar, Item, Nodes, Step, Symbol, Tables};
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, Text};
use lexloom_emit::dot::{Graph, one_line};
use lexloom_emit::html::escaped;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;

/// The nodes of an outline, the levels of it that start open, and the units shown of a token.
const OUTLINE_NODES: usize = 2000;
const OPEN_LEVELS: usize = 6;
const TOKEN_UNITS: usize = 200;
/// Browsers flatten elements that nest deeper than a few hundred.
const OUTLINE_LEVELS: usize = 100;

impl Tables {
    /// The states of `grammar` in Graphviz's language. When there are over `max_nodes`, those on
    /// the way to a conflict come first, and then those nearest the start.
    pub fn to_dot(&self, grammar: &Grammar, max_nodes: usize) -> String {
        let mut graph = Graph::new("rankdir=LR node [fontsize=11] edge [fontsize=11]", max_nodes);
        let drawn = self.states_to_draw(grammar, graph.room());
        for &state in &drawn {
            let has_conflict = self.conflicts().iter().any(|conflict| conflict.state == state);
            let style = match (has_conflict, self.accepting().contains(&state)) {
                (true, _) => r#"shape=box style="filled,bold" color=red fillcolor=mistyrose"#,
                (_, true) => "shape=box peripheries=2",
                _ => "shape=box",
            };
            graph.node(state, &self.label(grammar, state), style);
            for (symbol, next) in self.moves(state).filter(|(_, next)| drawn.contains(next)) {
                let style = if matches!(symbol, Symbol::Rule(_)) { "style=dashed" } else { "" };
                graph.edge(state, next, &one_line(&grammar.shown(symbol)), style);
            }
            if self.moves(state).any(|(_, next)| !drawn.contains(&next)) {
                graph.cut(state);
            }
        }
        graph.finish()
    }

    fn states_to_draw(&self, grammar: &Grammar, most: usize) -> BTreeSet<StateId> {
        let explainer = Explainer::new(grammar, self);
        let ways = self.conflicts().iter().flat_map(|conflict| {
            let before: Vec<_> = explainer.way_back(conflict.state).map(|step| step.0).collect();
            before.into_iter().rev().chain([conflict.state])
        });
        let mut ways = StateId::first(grammar.starts.len()).chain(ways);
        let (mut drawn, mut nearest) = (BTreeSet::new(), VecDeque::new());
        while drawn.len() < most
            && let Some(state) = ways.next().or_else(|| nearest.pop_front())
        {
            if drawn.insert(state) {
                nearest.extend(self.moves(state).map(|(_, next)| next));
            }
        }
        drawn
    }

    /// Conflicts come first, since a long label is cut.
    fn label(&self, grammar: &Grammar, state: StateId) -> String {
        let shown = |terminal| grammar.shown(Symbol::Terminal(terminal));
        let mut lines = vec![format!("state {state}")];
        let conflicts = self.conflicts().iter().filter(|conflict| conflict.state == state);
        lines.extend(conflicts.clone().map(|conflict| conflict.title(grammar)));
        if let Some(&rule) = grammar.starts.get(state.index()) {
            lines.push(format!("• {}", grammar.shown(Symbol::Rule(rule))));
        }
        let mut items: BTreeMap<_, _> = self.kernel(state).map(|item| (item, vec![])).collect();
        for (terminal, action) in self.actions(state) {
            if let Action::Reduce(production) = action {
                let item = Item::finished(grammar, production);
                items.entry(item).or_default().push(shown(terminal));
            }
        }
        for conflict in conflicts {
            for &production in &conflict.productions {
                let own = items.entry(Item::finished(grammar, production)).or_default();
                own.retain(|lookahead| *lookahead != shown(conflict.terminal));
                own.insert(0, format!("{} (in conflict)", shown(conflict.terminal)));
            }
        }
        for (item, lookaheads) in items {
            lines.push(item.shown(grammar));
            if !lookaheads.is_empty() {
                lines.push(format!("    before {}", lookaheads.join(", ")));
            }
        }
        lines.extend(self.accepting().contains(&state).then(|| "accept".into()));
        Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
    }
}

/// A node with all that it takes to draw it and those below it.
pub struct Picture<'a> {
    pub(crate) shapes: &'a Shapes,
    pub(crate) nodes: &'a Nodes,
    pub(crate) root: usize,
    pub(crate) text: Text<'a>,
}

impl Picture<'_> {
    /// A cell's name, and its text if it is a token.
    fn words(&self, index: usize) -> (&str, Option<String>) {
        let cell = self.nodes.cells()[index];
        let text = || self.text.slice(cell.start as usize..cell.end as usize).excerpt(TOKEN_UNITS);
        match cell.kind {
            0 => ("–", None),
            kind => (&self.shapes.names[usize::from(kind)], self.shapes.is_token(kind).then(text)),
        }
    }

    /// The tree in Graphviz's language, cut at the `max_nodes` nearest its root.
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        let mut graph = Graph::new("ordering=out edge [arrowhead=none]", max_nodes);
        let add = |graph: &mut Graph, index| match self.words(index) {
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

    /// The start of the tree as an outline that folds.
    pub fn to_html(&self) -> String {
        const INDENT: &str = r#"style="margin-left:1.2em""#;
        let mut html = String::from(r#"<div style="font-family:monospace;white-space:pre-wrap">"#);
        let (mut depth, mut shown, mut hidden) = (0, 0, 0);
        // For each node that is entered, whether its element is open.
        let mut open = Vec::new();
        for step in self.nodes.walk(self.root) {
            let Step::Enter(index) = step else {
                depth -= 1;
                html += if open.pop() == Some(true) { "</details>" } else { "" };
                continue;
            };
            let is_shown = shown < OUTLINE_NODES && depth < OUTLINE_LEVELS;
            let is_parent = is_shown && !self.nodes.children(index).is_empty();
            open.push(is_parent);
            depth += 1;
            *if is_shown { &mut shown } else { &mut hidden } += 1;
            if is_shown {
                let (name, text) = self.words(index);
                let (name, text) = (escaped(name), text.map(|text| escaped(&text)));
                let fold = if depth <= OPEN_LEVELS { " open" } else { "" };
                _ = match text {
                    Some(text) => write!(html, "<div {INDENT}>{name} <code>{text}</code></div>"),
                    None if is_parent => {
                        write!(html, "<details{fold} {INDENT}><summary>{name}</summary>")
                    }
                    None => write!(html, "<div {INDENT}>{name}</div>"),
                };
            }
        }
        if hidden > 0 {
            _ = write!(html, "… and {hidden} more nodes");
        }
        html + "</div>"
    }
}
