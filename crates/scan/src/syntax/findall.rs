//! Patterns that are searched for as by Python's `findall`, in many documents at once.

use super::parser::{Dialect, Parser};
use super::{CharSet, EDGE, FINAL_NEWLINE, Flags, Node, Pattern, PatternError, PythonChars, lower};
use lexloom_core::stack::recurse;

impl Pattern {
    /// Reads a pattern in Python's syntax whose whole matches are what `findall` gives: it has no
    /// group, or one around all that it takes.
    pub fn parse_for_findall(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
    ) -> Result<Self, PatternError> {
        let mut parser = Parser::new(source, Dialect::Python(chars), flags);
        let node = parser.whole()?;
        let parts =
            if let Node::Concat(parts) = &node { &parts[..] } else { std::slice::from_ref(&node) };
        let solid: Vec<_> = parts.iter().filter(|part| part.width().max > 0).collect();
        if !matches!((parser.groups.len(), &solid[..]), (0, _) | (1, [Node::Group { .. }])) {
            let message = "a group must hold the whole token; write (?:…) for any other".into();
            return Err(PatternError { message, span: parser.groups[0].span.clone() });
        }
        Self::new(lower::lower(node, &parser.groups, false), 0, 0..source.len())
    }

    /// The pattern for a text in which `separators` stand between documents, as if each were
    /// scanned alone. There is none if the pattern tells a final `\n` from others.
    pub fn with_edges_at(&self, separators: &CharSet) -> Option<Self> {
        let is_picky = |node: &Node| matches!(node, Node::Ahead(set) if set.contains(FINAL_NEWLINE) != set.contains(10));
        let mut pattern = self.clone();
        put_edges(&mut pattern.node, &separators.seen_ahead());
        (!self.node.has(&is_picky)).then_some(pattern)
    }
}

fn put_edges(node: &mut Node, separator: &CharSet) {
    recurse(|| {
        let without = |set: &CharSet| set.negated_assertion().union(separator).negated_assertion();
        match node {
            Node::Char(c) if separator.contains(*c) => *node = Node::Set(CharSet::of([])),
            Node::Ahead(set) | Node::Behind(set) if set.contains(EDGE) => {
                *set = set.union(separator)
            }
            Node::Set(set) | Node::Back(set) | Node::Ahead(set) | Node::Behind(set) => {
                *set = without(set)
            }
            Node::Concat(nodes) | Node::Alt(nodes) => {
                nodes.iter_mut().for_each(|node| put_edges(node, separator))
            }
            Node::Repeat { body, .. }
            | Node::Look { body, .. }
            | Node::Atomic(body)
            | Node::Group { body, .. } => put_edges(body, separator),
            Node::IfGroup { yes, no, .. } => {
                [yes, no].into_iter().for_each(|node| put_edges(node, separator))
            }
            Node::Char(_)
            | Node::Mark(_)
            | Node::Backref { .. }
            | Node::Recurse
            | Node::Call { .. } => {}
        }
    })
}
