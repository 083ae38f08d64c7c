//! Patterns that are searched for as by Python's `findall`, in many documents at once.

use super::error::Parsed;
use super::lower::lower;
use super::parser::{Dialect, Parser};
use super::{CharSet, EDGE, Flags, Node, Pattern, PatternError, PythonChars};
use lexloom_core::stack::recurse;
use lexloom_core::{Error, Result};

impl Pattern {
    /// Reads a pattern in Python's syntax whose whole matches are what `findall` returns. So it
    /// must have no group, or one group around all that it consumes.
    ///
    /// If the pattern is refused, `explain` words the error. A failure of `chars` is returned as it is.
    pub fn for_findall(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
        explain: impl FnOnce(PatternError) -> Error,
    ) -> Result<Self> {
        parse(source, flags, chars).map_err(|error| error.into_error(explain))
    }

    /// Adapts the pattern to a text in which `separators` stand between documents, so that it finds
    /// what it would find in each document alone. That is impossible for a pattern that tells a
    /// final `\n` from any other.
    pub fn with_edges_at(&self, separators: &CharSet) -> Option<Self> {
        if self
            .node
            .any(&|node| matches!(node, Node::Ahead(set) if set.singles_out_final_newline()))
        {
            return None;
        }
        let mut pattern = self.clone();
        treat_as_edges(&mut pattern.node, &separators.seen_ahead());
        Some(pattern)
    }
}

fn parse(source: &str, flags: Flags, chars: &PythonChars) -> Parsed<Pattern> {
    let mut parser = Parser::new(source, Dialect::Python(chars), flags);
    let node = parser.whole()?;
    let items = if let Node::Concat(items) = &node { items } else { std::slice::from_ref(&node) };
    let consuming: Vec<_> = items.iter().filter(|item| item.width().max > 0).collect();
    let is_one_group = parser.groups.len() == 1 && matches!(consuming[..], [Node::Group { .. }]);
    if !parser.groups.is_empty() && !is_one_group {
        let message = "a group must hold the whole token; write (?:…) for any other";
        return Err(PatternError::new(message, parser.groups[0].span.clone()).into());
    }
    Ok(Pattern::non_empty(lower(node, &parser.groups), 0..source.len())?)
}

/// Rewrites `node` so that nothing consumes a separator, and each assertion takes one for an edge
/// of the text.
fn treat_as_edges(node: &mut Node, separators: &CharSet) {
    recurse(|| match node {
        Node::Char(c) if separators.contains(*c) => *node = Node::Set(CharSet::default()),
        Node::Ahead(set) | Node::Behind(set) if set.contains(EDGE) => *set = set.union(separators),
        Node::Set(set) | Node::StepBack(set) | Node::Ahead(set) | Node::Behind(set) => {
            // `CharSet::without` would also drop the values that only assertions can see.
            *set = set.negated_assertion().union(separators).negated_assertion();
        }
        Node::Concat(nodes) | Node::Alt(nodes) => {
            for node in nodes {
                treat_as_edges(node, separators);
            }
        }
        Node::Repeat { body, .. }
        | Node::Look { body, .. }
        | Node::Atomic(body)
        | Node::Group { body, .. } => treat_as_edges(body, separators),
        Node::IfGroup { yes, no, .. } => {
            treat_as_edges(yes, separators);
            treat_as_edges(no, separators);
        }
        Node::Char(_)
        | Node::SetTag(_)
        | Node::Backref { .. }
        | Node::Recurse
        | Node::Call { .. } => {}
    })
}
