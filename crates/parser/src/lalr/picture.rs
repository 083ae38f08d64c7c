//! Draws the states of the automaton for Graphviz.

use super::{Action, Explainer, Item, StateId, Tables};
use crate::{Grammar, Symbol};
use lexloom_emit::dot::{Graph, one_line};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

impl Tables {
    /// The states of `grammar` in Graphviz's language. If there are more than `max_nodes`, it draws
    /// those on the paths to conflicts first, and then those nearest to the start.
    pub fn to_dot(&self, grammar: &Grammar, max_nodes: usize) -> String {
        let mut graph = Graph::new("rankdir=LR node [fontsize=11] edge [fontsize=11]", max_nodes);
        let drawn = self.states_to_draw(grammar, graph.room());
        for &state in &drawn {
            let has_conflict = self.conflicts().iter().any(|conflict| conflict.state == state);
            let style = if has_conflict {
                r#"shape=box style="filled,bold" color=red fillcolor=mistyrose"#
            } else if self.accepting().contains(&state) {
                "shape=box peripheries=2"
            } else {
                "shape=box"
            };
            graph.node(state, &self.label(grammar, state), style);
            for (symbol, next) in self.transitions(state).filter(|(_, next)| drawn.contains(next)) {
                let style = if matches!(symbol, Symbol::Rule(_)) { "style=dashed" } else { "" };
                graph.edge(state, next, &one_line(&grammar.shown(symbol)), style);
            }
            if self.transitions(state).any(|(_, next)| !drawn.contains(&next)) {
                graph.cut(state);
            }
        }
        graph.finish()
    }

    fn states_to_draw(&self, grammar: &Grammar, max_states: usize) -> BTreeSet<StateId> {
        let explainer = Explainer::new(grammar, self);
        let on_paths_to_conflicts = self.conflicts().iter().flat_map(|conflict| {
            let path = explainer.path_to(conflict.state).into_iter();
            path.map(|(state, _)| state).chain([conflict.state])
        });
        let mut preferred = StateId::first(grammar.starts.len()).chain(on_paths_to_conflicts);
        // The rest are taken breadth first.
        let mut queue = VecDeque::new();
        let mut drawn = BTreeSet::new();
        while drawn.len() < max_states
            && let Some(state) = preferred.next().or_else(|| queue.pop_front())
        {
            if drawn.insert(state) {
                queue.extend(self.transitions(state).map(|(_, next)| next));
            }
        }
        drawn
    }

    /// The text in a state's box. Its conflicts come first, since a long label is cut off.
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
                let item = Item::completed(grammar, production);
                items.entry(item).or_default().push(shown(terminal));
            }
        }
        for conflict in conflicts {
            for &production in &conflict.productions {
                let lookaheads = items.entry(Item::completed(grammar, production)).or_default();
                lookaheads.retain(|lookahead| *lookahead != shown(conflict.terminal));
                lookaheads.insert(0, format!("{} (in conflict)", shown(conflict.terminal)));
            }
        }
        for (item, lookaheads) in items {
            lines.push(item.shown(grammar));
            if !lookaheads.is_empty() {
                lines.push(format!("    before {}", lookaheads.join(", ")));
            }
        }
        if self.accepting().contains(&state) {
            lines.push("accept".into());
        }
        Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
    }
}
