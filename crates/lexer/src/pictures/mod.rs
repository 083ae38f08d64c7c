//! Lexers and machines as graphs, and tokens as HTML.

mod html;
#[path = "char_sets.rs"]
mod labels;

use crate::keywords::KEYWORD;
use crate::{Lexer, Machine};
use labels::{set_label, sets_by};
use lexloom_core::Result;
use lexloom_emit::dot::{Graph, one_line};
use lexloom_scan::{Action, CharSet, Dfa, Switch};
use std::collections::{BTreeSet, VecDeque};

const LAYOUT: &str = "rankdir=LR nodesep=0.4 node [shape=ellipse width=0.3 height=0.3 margin=0.03]";

const MACHINE_LAYOUT: &str = "rankdir=LR nodesep=0.7 ranksep=0.8 node [shape=circle]";

/// States that are drawn as they are first reached, while there is room.
struct Reached {
    seen: BTreeSet<usize>,
    queue: VecDeque<usize>,
}

impl Reached {
    fn from(starts: impl IntoIterator<Item = usize>) -> Self {
        let seen: BTreeSet<_> = starts.into_iter().collect();
        Self { queue: seen.iter().copied().collect(), seen }
    }

    /// Draws the edges of a state, and notes where they lead.
    fn follow(
        &mut self,
        graph: &mut Graph,
        state: usize,
        edges: impl Iterator<Item = (usize, String)>,
        style: &str,
    ) {
        let mut is_cut = false;
        for (next, label) in edges {
            if graph.room() > self.queue.len() && self.seen.insert(next) {
                self.queue.push_back(next);
            }
            match self.seen.contains(&next) {
                true => graph.edge(format!("s{state}"), format!("s{next}"), &label, style),
                false => is_cut = true,
            }
        }
        if is_cut {
            graph.cut(format!("s{state}"));
        }
    }
}

impl Lexer {
    /// Its automaton in Graphviz's language, cut at `max_nodes`. Rules are dotted and keywords solid.
    /// A state in which a token can end is doubled, and named.
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        let (mut graph, dfa) = (
            Graph::new(LAYOUT, max_nodes),
            self.automaton.dfa(max_nodes.saturating_mul(4).max(2000), false),
        );
        let name = |value: i64| format!("{}\n{value}", one_line(self.name(KEYWORD | value as u32)));
        let hidden: BTreeSet<_> =
            self.automaton.backtracking_tags().map(|tag| one_line(self.name(tag))).collect();
        if !hidden.is_empty() && graph.room() > 1 {
            let names = Vec::from_iter(hidden).join("\n");
            let note = format!("not drawn, since they backtrack:\n{names}");
            graph.node("hidden", &note, "shape=note");
        }
        let starts = BTreeSet::from_iter(dfa.starts.iter().flatten().copied());
        let keywords = self.keywords.snapshot();
        let mut root = format!("s{}", dfa.starts[0][0]);
        if starts.len() > 1 && !keywords.is_empty() && graph.room() > 1 {
            root = "anywhere".into();
            graph.node(&root, "at any start", "style=filled fillcolor=lightgrey");
        }
        let room = graph.room() - dfa.states.len().min(graph.room().div_ceil(2));
        keywords.draw(&mut graph, &root, room, name)?;
        drop(keywords);
        let mut reached = Reached::from(starts.iter().copied().take(graph.room()));
        if starts.len() > graph.room() {
            graph.cut(format!("s{}", dfa.starts[0][0]));
        }
        let is_useless = |state: usize| {
            let edges = &dfa.states[state];
            !edges.is_empty() && edges.iter().all(|edge| edge.next.is_none() && edge.tag.is_none())
        };
        while let Some(state) = reached.queue.pop_front() {
            self.draw_state(&mut graph, &dfa, state);
            let targets =
                dfa.states[state].iter().map(|edge| edge.next.filter(|&next| !is_useless(next)));
            let edges =
                sets_by(targets.zip(&dfa.classes).filter_map(|(next, set)| Some((next?, set))));
            reached.follow(
                &mut graph,
                state,
                edges.iter().map(|(&next, set)| (next, set_label(set))),
                "style=dotted",
            );
            if dfa.states[state].is_empty() {
                graph.cut(format!("s{state}"));
            }
        }
        Ok(graph.finish())
    }

    fn draw_state(&self, graph: &mut Graph, dfa: &Dfa, state: usize) {
        let modes =
            self.mode_names.iter().zip(&dfa.starts).filter(|(_, starts)| starts.contains(&state));
        let mut lines: Vec<_> = modes
            .map(|(name, starts)| {
                let before = sets_by(starts.iter().copied().zip(&dfa.classes));
                let is_first = starts[0] == state && !before[&state].ranges().is_empty();
                let also = if is_first { " at the start, or" } else { "" };
                let context = (before.len() > 1)
                    .then(|| format!("{also} after {}", set_label(&before[&state])));
                one_line(name) + &context.unwrap_or_default()
            })
            .collect();
        let style = if lines.is_empty() { "" } else { "style=filled fillcolor=lightgrey" };
        let tags = dfa.states[state].iter().map(|edge| edge.tag);
        let (is_sure, endings) = (
            tags.clone().all(|tag| tag.is_some()),
            sets_by(tags.zip(&dfa.classes).filter_map(|(tag, set)| Some((tag?, set)))),
        );
        for (&tag, set) in &endings {
            let mode = |mode: u32| one_line(&self.mode_names[mode as usize]);
            lines.push(
                one_line(self.name(tag))
                    + if self.automaton.effect(tag).skip { " (skip)" } else { "" },
            );
            lines.extend(
                (!is_sure || endings.len() > 1).then(|| format!("before {}", set_label(set))),
            );
            lines.extend(self.automaton.effect(tag).switch.map(|switch| match switch {
                Switch::Push(to) => format!("push {}", mode(to)),
                Switch::Goto(to) => format!("goto {}", mode(to)),
                Switch::Pop => "pop".into(),
            }));
        }
        graph.node(
            format!("s{state}"),
            &lines.join("\n"),
            if endings.is_empty() { style } else { "peripheries=2" },
        );
    }
}

impl Machine {
    /// Its states in Graphviz's language, cut at `max_nodes`. One that can emit is doubled.
    pub fn to_dot(&self, max_nodes: usize) -> String {
        const ACTIONS: [&str; 7] =
            ["", "start", "emit, start", "emit", "join, start", "join", "stop"];
        let (machine, mut graph, mut reached) =
            (&self.inner, Graph::new(MACHINE_LAYOUT, max_nodes), Reached::from([0]));
        let beyond_bytes = CharSet::of(0..256).negated();
        while let Some(state) = reached.queue.pop_front() {
            let row = &machine.cells[state];
            let emits = row.iter().any(|(_, action)| action.emits());
            let style = [
                if emits { "peripheries=2" } else { "" },
                if state == 0 { "style=filled fillcolor=lightgrey" } else { "" },
            ];
            graph.node(format!("s{state}"), &state.to_string(), &style.join(" "));
            // The state after a stop is never entered.
            let way = |&(next, action): &(usize, Action)| {
                (if action == Action::Stop { state } else { next }, action as usize)
            };
            let end = machine.end_column.map(|column| way(&row[column]));
            let edges = sets_by(row.iter().map(way).zip(&machine.columns));
            let label = |(&(next, action), set): (&(usize, usize), &CharSet)| {
                let set = if self.takes_bytes {
                    labels::as_bytes(set, &beyond_bytes)
                } else {
                    set.clone()
                };
                let ways = [
                    (!set.ranges().is_empty()).then(|| set_label(&set)),
                    (end == Some((next, action))).then(|| "end".into()),
                ];
                let ways =
                    ways.into_iter().flatten().reduce(|chars, end| format!("{chars} or {end}"))?;
                Some((next, format!("{ways}\n{}", ACTIONS[action]).trim_end().to_owned()))
            };
            reached.follow(&mut graph, state, edges.iter().filter_map(label), "");
        }
        graph.finish()
    }
}
