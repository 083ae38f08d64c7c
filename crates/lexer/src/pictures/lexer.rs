//! Draws a lexer's automaton and its keywords.

use super::char_sets::{set_label, union_by_key};
use super::frontier::{ACCEPTING_STYLE, Frontier, START_STYLE, node_id};
use crate::labels::Tag;
use crate::lexer::Lexer;
use crate::modes::ModeId;
use crate::spec::Kind;
use lexloom_core::Result;
use lexloom_emit::dot::{Graph, one_line};
use lexloom_lexicon::unstable::draw_trie;
use lexloom_scan::{Dfa, Switch};
use std::collections::BTreeSet;

const LAYOUT: &str = "rankdir=LR nodesep=0.4 node [shape=ellipse width=0.3 height=0.3 margin=0.03]";

impl Lexer {
    /// Draws its automaton in Graphviz's language, with at most `max_nodes` nodes.
    ///
    /// The edges of rules are dotted, and those of keywords solid. A state in which a token can end
    /// has a double outline and the token's name.
    ///
    /// ```
    /// let lexer = lexloom_lexer::Lexer::new([("number", "[0-9]+")])?;
    /// assert!(lexer.to_dot(200)?.contains(r#"[label="0–9" style=dotted]"#));
    /// # Ok::<(), lexloom_lexer::Error>(())
    /// ```
    pub fn to_dot(&self, max_nodes: usize) -> Result<String> {
        // More states are explored than are drawn, because minimization merges many of them.
        let dfa = self.automaton.dfa(max_nodes.saturating_mul(4).max(2000), false);
        let starts = dfa.starts.iter().flatten().copied().collect();
        let mut picture =
            Picture { lexer: self, dfa, starts, graph: Graph::new(LAYOUT, max_nodes) };
        picture.draw_backtracking_note();
        picture.draw_keywords()?;
        picture.draw_states();
        Ok(picture.graph.finish())
    }
}

struct Picture<'a> {
    lexer: &'a Lexer,
    dfa: Dfa,
    /// The states in which a token can start, in any mode and after any character.
    starts: BTreeSet<usize>,
    graph: Graph,
}

impl Picture<'_> {
    /// The node in which the first token of a text starts.
    fn first_node(&self) -> String {
        node_id(self.dfa.starts[ModeId::MAIN.index()][0])
    }

    fn draw_backtracking_note(&mut self) {
        let tags = self.lexer.automaton.backtracking_tags();
        let names: BTreeSet<_> =
            tags.map(|tag| one_line(self.lexer.labels.name(Tag(tag)))).collect();
        if !names.is_empty() && self.graph.room() > 1 {
            let names = Vec::from_iter(names).join("\n");
            let note = format!("not drawn, since they backtrack:\n{names}");
            self.graph.node("hidden", &note, "shape=note");
        }
    }

    fn draw_keywords(&mut self) -> Result<()> {
        let keywords = self.lexer.keywords().snapshot();
        let mut root = self.first_node();
        if self.starts.len() > 1 && !keywords.is_empty() && self.graph.room() > 1 {
            root = "anywhere".into();
            self.graph.node(&root, "at any start", START_STYLE);
        }
        // Up to half of the room is reserved for the automaton.
        let reserved = self.dfa.states.len().min(self.graph.room().div_ceil(2));
        let room = self.graph.room() - reserved;
        let labels = &self.lexer.labels;
        let label = |value: i64| {
            format!("{}\n{value}", one_line(labels.name(Tag::of_keyword(value as Kind))))
        };
        draw_trie(&keywords, &mut self.graph, &root, room, label)
    }

    fn draw_states(&mut self) {
        let mut frontier = Frontier::new(self.starts.iter().copied().take(self.graph.room()));
        if self.starts.len() > self.graph.room() {
            self.graph.cut(self.first_node());
        }
        while let Some(state) = frontier.next_state() {
            self.draw_node(state);
            let edges = self.labelled_edges(state);
            frontier.draw_edges(&mut self.graph, state, edges, "style=dotted");
            let is_unexplored = self.dfa.states[state].is_empty();
            if is_unexplored {
                self.graph.cut(node_id(state));
            }
        }
    }

    /// Each state that `state` leads to, with the characters that lead there.
    fn labelled_edges(&self, state: usize) -> Vec<(usize, String)> {
        let mut targets = Vec::new();
        for (edge, class) in self.dfa.states[state].iter().zip(&self.dfa.classes) {
            if let Some(target) = edge.next
                && !self.is_dead(target)
            {
                targets.push((target, class));
            }
        }
        union_by_key(targets).into_iter().map(|(target, set)| (target, set_label(&set))).collect()
    }

    /// Whether `state` is known to lead nowhere and to accept nothing.
    fn is_dead(&self, state: usize) -> bool {
        let edges = &self.dfa.states[state];
        !edges.is_empty() && edges.iter().all(|edge| edge.next.is_none() && edge.tag.is_none())
    }

    fn draw_node(&mut self, state: usize) {
        let start_lines = self.start_lines(state);
        let match_lines = self.match_lines(state);
        let style = if !match_lines.is_empty() {
            ACCEPTING_STYLE
        } else if !start_lines.is_empty() {
            START_STYLE
        } else {
            ""
        };
        self.graph.node(node_id(state), &[start_lines, match_lines].concat().join("\n"), style);
    }

    /// Names each mode whose tokens start in `state`. If lookbehind gives a mode several start
    /// states, the line also says after which characters this one applies.
    fn start_lines(&self, state: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, starts) in self.lexer.modes.names().iter().zip(&self.dfa.starts) {
            if !starts.contains(&state) {
                continue;
            }
            let mut line = one_line(name);
            let chars_before = union_by_key(starts.iter().copied().zip(&self.dfa.classes));
            if chars_before.len() > 1 {
                let chars = &chars_before[&state];
                if starts[0] == state && !chars.ranges().is_empty() {
                    line += " at the start, or";
                }
                line += &format!(" after {}", set_label(chars));
            }
            lines.push(line);
        }
        lines
    }

    /// Describes each match that can end in `state`: its rule, the characters that must follow if
    /// not all may, and its change of mode.
    fn match_lines(&self, state: usize) -> Vec<String> {
        let edges = &self.dfa.states[state];
        let accepting = edges.iter().zip(&self.dfa.classes);
        let matches = union_by_key(accepting.filter_map(|(edge, class)| Some((edge.tag?, class))));
        let depends_on_next_char = matches.len() > 1 || edges.iter().any(|edge| edge.tag.is_none());
        let mode_name = |mode: ModeId| one_line(self.lexer.modes.name(mode));

        let mut lines = Vec::new();
        for (&tag, chars_after) in &matches {
            let effect = self.lexer.automaton.effect(tag);
            let name = one_line(self.lexer.labels.name(Tag(tag)));
            lines.push(if effect.skip { name + " (skip)" } else { name });
            if depends_on_next_char {
                lines.push(format!("before {}", set_label(chars_after)));
            }
            match effect.switch {
                Some(Switch::Push(mode)) => lines.push(format!("push {}", mode_name(ModeId(mode)))),
                Some(Switch::Goto(mode)) => lines.push(format!("goto {}", mode_name(ModeId(mode)))),
                Some(Switch::Pop) => lines.push("pop".into()),
                None => {}
            }
        }
        lines
    }
}
