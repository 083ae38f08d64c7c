//! Does without a back-reference to a group that can take only a few texts, as in `(["']).*?\1`.

use super::lower::look;
use super::{Case, Node};
use lexloom_core::stack::recurse;

const MOST_TEXTS: usize = 8;

/// The same pattern with an alternative for each of those texts, if it has such a group.
pub fn spelt_out(pattern: &Node) -> Option<Node> {
    let mut parts = Vec::new();
    flatten(pattern, &mut parts);
    let (at, index, texts) = parts.iter().enumerate().find_map(|(at, part)| match part {
        Node::Group { index, body } => Some((at, *index, texts(body)?)),
        _ => None,
    })?;
    let choice = |text: &Vec<u32>| {
        let rest = parts[at + 1..].iter().map(|part| replaced(part, index, text));
        Node::Concat(text.iter().copied().map(Node::Char).chain(rest).collect())
    };
    let choices = Node::Alt(texts.iter().map(choice).collect());
    let whole = Node::Concat(parts[..at].iter().copied().cloned().chain([choices]).collect());
    let needs_group = |node: &Node| match node {
        Node::Backref { group, .. } | Node::IfGroup { group, .. } => *group == index,
        _ => matches!(node, Node::Recurse | Node::Call { .. }),
    };
    (!whole.has(&needs_group)).then_some(whole)
}

fn flatten<'a>(node: &'a Node, parts: &mut Vec<&'a Node>) {
    match node {
        Node::Concat(nodes) => nodes.iter().for_each(|node| flatten(node, parts)),
        _ => parts.push(node),
    }
}

/// All that `node` matches, the preferred first, if that is little.
fn texts(node: &Node) -> Option<Vec<Vec<u32>>> {
    recurse(|| {
        let few = |all: Vec<Vec<u32>>| (1..=MOST_TEXTS).contains(&all.len()).then_some(all);
        few(match node {
            Node::Char(c) => vec![vec![*c]],
            Node::Set(set) => {
                let chars = set.ranges().iter().flat_map(|&(first, last)| first..=last);
                chars.take(MOST_TEXTS + 1).map(|c| vec![c]).collect()
            }
            Node::Alt(nodes) => nodes.iter().map(texts).collect::<Option<Vec<_>>>()?.concat(),
            Node::Concat(nodes) if nodes.len() <= MOST_TEXTS => {
                nodes.iter().try_fold(vec![Vec::new()], |heads, node| {
                    let tails = texts(node)?;
                    let longer =
                        |head: Vec<u32>| tails.iter().map(move |tail| [&head[..], tail].concat());
                    few(heads.into_iter().flat_map(longer).collect())
                })?
            }
            &Node::Repeat { ref body, min: count @ ..=8, max, .. } if max == Some(count) => {
                texts(&Node::Concat(vec![Node::Set(body.one_char()?); count as usize]))?
            }
            _ => return None,
        })
    })
}

fn replaced(node: &Node, index: u32, text: &[u32]) -> Node {
    recurse(|| {
        let all = |nodes: &[Node]| nodes.iter().map(|node| replaced(node, index, text)).collect();
        let boxed = |node: &Node| Box::new(replaced(node, index, text));
        let is_caseless = || text.iter().all(|&c| c < 128 && !(c as u8).is_ascii_alphabetic());
        match *node {
            Node::Backref { group, case, .. }
                if group == index && (case == Case::Exact || is_caseless()) =>
            {
                Node::all_of(text.iter().copied().map(Node::Char).collect())
            }
            Node::Concat(ref nodes) => Node::Concat(all(nodes)),
            Node::Alt(ref nodes) => Node::Alt(all(nodes)),
            Node::Repeat { ref body, min, max, lazy } => {
                Node::Repeat { body: boxed(body), min, max, lazy }
            }
            Node::Look { ref body, back, negated } => look(boxed(body), back, negated),
            _ => node.clone(),
        }
    })
}
