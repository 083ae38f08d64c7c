//! Removes a back-reference to a group that can match only a few texts, so that the DFA can run the
//! pattern. For example, `(["']).*?\1` becomes `".*?"|'.*?'`.

use super::lower::lower_look;
use super::{Case, Node};
use lexloom_core::stack::recurse;

const MAX_TEXTS: usize = 8;

/// If `pattern` has such a group, the same pattern with an alternative for each of its texts.
pub fn expand_backreference(pattern: &Node) -> Option<Node> {
    let items = pattern.flattened();
    let (position, group, texts) =
        items.iter().enumerate().find_map(|(position, item)| match item {
            Node::Group { index, body } => Some((position, *index, few_texts(body)?)),
            _ => None,
        })?;
    let (before, after) = (&items[..position], &items[position + 1..]);
    let alternative_for = |text: &Vec<u32>| {
        let rest = after.iter().map(|item| substitute(item, group, text));
        Node::Concat(text.iter().copied().map(Node::Char).chain(rest).collect())
    };
    let mut expanded: Vec<Node> = before.iter().copied().cloned().collect();
    expanded.push(Node::Alt(texts.iter().map(alternative_for).collect()));
    let expanded = Node::Concat(expanded);

    let needs_group = |node: &Node| match node {
        Node::Backref { group: other, .. } | Node::IfGroup { group: other, .. } => *other == group,
        Node::Recurse | Node::Call { .. } => true,
        _ => false,
    };
    (!expanded.any(&needs_group)).then_some(expanded)
}

/// All texts that `node` matches, in order of preference, if there are at most [`MAX_TEXTS`].
fn few_texts(node: &Node) -> Option<Vec<Vec<u32>>> {
    let if_few = |texts: Vec<Vec<u32>>| (1..=MAX_TEXTS).contains(&texts.len()).then_some(texts);
    recurse(|| match node {
        Node::Char(c) => Some(vec![vec![*c]]),
        Node::Set(set) => if_few(set.chars().take(MAX_TEXTS + 1).map(|c| vec![c]).collect()),
        Node::Alt(nodes) => {
            if_few(nodes.iter().map(few_texts).collect::<Option<Vec<_>>>()?.concat())
        }
        Node::Concat(nodes) if nodes.len() <= MAX_TEXTS => {
            let mut prefixes = vec![Vec::new()];
            for node in nodes {
                let suffixes = few_texts(node)?;
                let mut longer = Vec::new();
                for prefix in &prefixes {
                    longer.extend(suffixes.iter().map(|suffix| [&prefix[..], suffix].concat()));
                }
                prefixes = if_few(longer)?;
            }
            Some(prefixes)
        }
        &Node::Repeat { ref body, min: count @ ..=8, max, .. } if max == Some(count) => {
            few_texts(&Node::Concat(vec![Node::Set(body.as_char_set()?); count as usize]))
        }
        _ => None,
    })
}

/// A copy of `node` with `text` in place of the back-references to the group `index`.
fn substitute(node: &Node, index: u32, text: &[u32]) -> Node {
    recurse(|| {
        let in_all =
            |nodes: &[Node]| nodes.iter().map(|node| substitute(node, index, text)).collect();
        let in_box = |node: &Node| Box::new(substitute(node, index, text));
        let has_no_case = || text.iter().all(|&c| c < 128 && !(c as u8).is_ascii_alphabetic());
        match *node {
            Node::Backref { group, case, .. }
                if group == index && (case == Case::Exact || has_no_case()) =>
            {
                Node::all_of(text.iter().copied().map(Node::Char).collect())
            }
            Node::Concat(ref nodes) => Node::Concat(in_all(nodes)),
            Node::Alt(ref nodes) => Node::Alt(in_all(nodes)),
            Node::Repeat { ref body, min, max, lazy } => {
                Node::Repeat { body: in_box(body), min, max, lazy }
            }
            Node::Look { ref body, back, negated } => lower_look(in_box(body), back, negated),
            _ => node.clone(),
        }
    })
}
