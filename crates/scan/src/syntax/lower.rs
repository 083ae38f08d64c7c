//! Rewrites a parsed tree so that the DFA can run as much of it as possible.
//!
//! Groups that nothing refers to disappear. Lookaround of one character becomes a test of a
//! neighbouring character, and so does a possessive repeat of one character.

use super::parser::Group;
use super::{CharSet, Node, Tag};
use lexloom_core::stack::recurse;

pub fn lower(node: Node, groups: &[Group]) -> Node {
    lower_node(node, groups, false)
}

/// Like [`lower`], but each outermost group sets the match's tag to its index when it closes. Inner
/// groups need not, because the group around them always closes later.
pub fn lower_with_tags(node: Node, groups: &[Group]) -> Node {
    lower_node(node, groups, true)
}

fn lower_node(node: Node, groups: &[Group], sets_tags: bool) -> Node {
    recurse(|| {
        let lower_all = |nodes: Vec<Node>| {
            nodes.into_iter().map(|node| lower_node(node, groups, sets_tags)).collect()
        };
        let lower_box = |node: Box<Node>| Box::new(lower_node(*node, groups, sets_tags));
        match node {
            Node::Concat(nodes) => Node::Concat(lower_all(nodes)),
            Node::Alt(nodes) => lower_alternatives(lower_all(nodes)),
            Node::Repeat { body, min, max, lazy } => {
                Node::Repeat { body: lower_box(body), min, max, lazy }
            }
            Node::IfGroup { group, yes, no } => {
                Node::IfGroup { group, yes: lower_box(yes), no: lower_box(no) }
            }
            Node::Look { body, back, negated } => lower_look(lower_box(body), back, negated),
            Node::Atomic(body) => lower_atomic(lower_box(body)),
            Node::Group { index, body } => {
                let mut node = lower(*body, groups);
                let group = &groups[index as usize];
                if group.is_referred_to || group.is_called {
                    node = Node::Group { index, body: Box::new(node) };
                }
                if sets_tags { Node::Concat(vec![node, Node::SetTag(Tag(index))]) } else { node }
            }
            leaf => leaf,
        }
    })
}

/// Merges alternatives of one character each into a set.
fn lower_alternatives(nodes: Vec<Node>) -> Node {
    if !nodes.iter().all(|node| matches!(node, Node::Char(_) | Node::Set(_))) {
        return Node::Alt(nodes);
    }
    let sets: Vec<_> = nodes.iter().filter_map(Node::as_char_set).collect();
    Node::Set(CharSet::union_of(&sets))
}

/// The node for a lookaround with the fields of [`Node::Look`], or a simpler one if one neighbouring
/// character decides it.
pub fn lower_look(body: Box<Node>, back: Option<u32>, negated: bool) -> Node {
    let is_behind = back.is_some();
    let Some(set) = deciding_neighbours(&body, is_behind) else {
        return Node::Look { body, back, negated };
    };
    let set = if negated { set.negated_assertion() } else { set };
    if is_behind { Node::Behind(set) } else { Node::Ahead(set) }
}

/// The neighbouring characters for which `node` matches as the body of a lookaround, if nothing but
/// that one neighbour decides whether it does.
pub fn deciding_neighbours(node: &Node, is_behind: bool) -> Option<CharSet> {
    recurse(|| match node {
        Node::Char(_) | Node::Set(_) => {
            let set = node.as_char_set()?;
            Some(if is_behind { set } else { set.seen_ahead() })
        }
        Node::Ahead(set) if !is_behind => Some(set.clone()),
        Node::Behind(set) if is_behind => Some(set.clone()),
        Node::Repeat { body, min: 1, .. } => deciding_neighbours(body, is_behind),
        Node::Alt(nodes) => {
            let sets = nodes.iter().map(|node| deciding_neighbours(node, is_behind));
            Some(CharSet::union_of(&sets.collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    })
}

/// When `x` is one character, `x*+` is `x*(?!x)`, and `x{1,3}+` is `x{3}|x{1,2}(?!x)`.
fn lower_atomic(body: Box<Node>) -> Node {
    let Node::Repeat { body: item, min, max, lazy: false } = &*body else {
        return Node::Atomic(body);
    };
    if !matches!(**item, Node::Char(_) | Node::Set(_)) {
        return Node::Atomic(body);
    }
    let repeat = |min, max| Node::Repeat { body: item.clone(), min, max, lazy: false };
    let until_none_is_left =
        |max| Node::Concat(vec![repeat(*min, max), lower_look(item.clone(), None, true)]);
    match *max {
        None => until_none_is_left(None),
        Some(max) if max == *min => *body,
        Some(max) => Node::Alt(vec![repeat(max, Some(max)), until_none_is_left(Some(max - 1))]),
    }
}
