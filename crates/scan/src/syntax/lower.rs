//! Rewrites a parsed tree so that the automaton can run as much of it as possible.

use super::parser::Group;
use super::{CharSet, Node};
use lexloom_core::stack::recurse;

/// With `mark`, each outermost group leaves its number as the match's tag when it closes. Inner
/// groups need not: the group around them always closes later.
pub fn lower(node: Node, groups: &[Group], mark: bool) -> Node {
    recurse(|| {
        let all =
            |nodes: Vec<Node>| nodes.into_iter().map(|node| lower(node, groups, mark)).collect();
        let boxed = |node: Box<Node>| Box::new(lower(*node, groups, mark));
        match node {
            Node::Concat(nodes) => Node::Concat(all(nodes)),
            Node::Alt(nodes) => alternatives(all(nodes)),
            Node::Repeat { body, min, max, lazy } => {
                Node::Repeat { body: boxed(body), min, max, lazy }
            }
            Node::IfGroup { group, yes, no } => {
                Node::IfGroup { group, yes: boxed(yes), no: boxed(no) }
            }
            Node::Look { body, back, negated } => look(boxed(body), back, negated),
            Node::Atomic(body) => atomic(boxed(body)),
            Node::Group { index, body } => {
                let mut node = lower(*body, groups, false);
                let group = &groups[index as usize];
                if group.is_referred_to || group.is_called {
                    node = Node::Group { index, body: Box::new(node) };
                }
                if mark { Node::Concat(vec![node, Node::Mark(index)]) } else { node }
            }
            leaf => leaf,
        }
    })
}

/// Alternatives of one character each are one set.
fn alternatives(nodes: Vec<Node>) -> Node {
    if !nodes.iter().all(|node| matches!(node, Node::Char(_) | Node::Set(_))) {
        return Node::Alt(nodes);
    }
    let sets: Vec<_> = nodes.iter().filter_map(Node::one_char).collect();
    Node::Set(sets.iter().flat_map(CharSet::ranges).copied().collect())
}

pub fn look(body: Box<Node>, back: Option<u32>, negated: bool) -> Node {
    let Some(set) = neighbours(&body, back.is_some()) else {
        return Node::Look { body, back, negated };
    };
    let set = if negated { set.negated_assertion() } else { set };
    if back.is_some() { Node::Behind(set) } else { Node::Ahead(set) }
}

/// The neighbouring characters for which `node` matches, if nothing else decides it.
pub fn neighbours(node: &Node, behind: bool) -> Option<CharSet> {
    recurse(|| {
        let seen = |set: &CharSet| if behind { set.clone() } else { set.seen_ahead() };
        match node {
            Node::Char(c) => Some(seen(&CharSet::of([*c]))),
            Node::Set(set) => Some(seen(set)),
            Node::Ahead(set) if !behind => Some(set.clone()),
            Node::Behind(set) if behind => Some(set.clone()),
            Node::Repeat { body, min: 1, .. } => neighbours(body, behind),
            Node::Alt(nodes) => {
                let sets: Option<Vec<_>> =
                    nodes.iter().map(|node| neighbours(node, behind)).collect();
                Some(sets?.iter().flat_map(CharSet::ranges).copied().collect())
            }
            _ => None,
        }
    })
}

/// When `x` is one character, `x*+` is `x*(?!x)`, and `x{1,3}+` is `x{3}|x{1,2}(?!x)`.
fn atomic(body: Box<Node>) -> Node {
    let Node::Repeat { body: item, min, max, lazy: false } = &*body else {
        return Node::Atomic(body);
    };
    if !matches!(**item, Node::Char(_) | Node::Set(_)) {
        return Node::Atomic(body);
    }
    let repeat = |min, max| Node::Repeat { body: item.clone(), min, max, lazy: false };
    let short = |max| Node::Concat(vec![repeat(*min, max), look(item.clone(), None, true)]);
    match *max {
        None => short(None),
        Some(max) if max == *min => *body,
        Some(max) => Node::Alt(vec![repeat(max, Some(max)), short(Some(max - 1))]),
    }
}
