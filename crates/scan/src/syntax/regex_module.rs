//! What Python's `regex` module adds to the syntax of `re`, as far as we follow it.

use super::lower::{look, neighbours};
use super::parser::{Parsed, Parser};
use super::{CharSet, Node, PythonChars};
use lexloom_core::stack::recurse;

const LINE_BREAKS: &str = "\n\x0B\x0C\r\u{85}\u{2028}\u{2029}";

impl Parser<'_> {
    /// Reads the rest of `\p{Name}`, `\pL`, `\h` or `[:name:]`, which starts at `start`.
    pub fn module_class(&mut self, start: usize, chars: &PythonChars) -> Parsed<CharSet> {
        match &self.source[start..self.at] {
            "[" => drop(self.take_until(start, ']')?),
            r"\h" => {}
            _ if self.eat("{") => drop(self.take_until(start, '}')?),
            _ => drop(self.next()),
        }
        let ascii = if self.flags.ascii { "(?a)" } else { "" };
        let any_case = if self.flags.ignore_case { "(?i)" } else { "" };
        let class = format!("{ascii}{any_case}[{}]", &self.source[start..self.at]);
        chars.module_class(&class).map_or_else(|| self.fail(start, "unknown property"), Ok)
    }

    /// Whether the rest of `\m`, `\M`, `\R` or `\g<name>` follows.
    pub fn is_at_module_escape(&self) -> bool {
        self.rest().starts_with(['m', 'M', 'R']) || self.rest().starts_with("g<")
    }

    /// Reads the rest of that escape, which starts at `start`.
    pub fn module_escape(&mut self, start: usize, chars: &PythonChars) -> Parsed<Node> {
        if self.eat("g<") {
            let name = self.take_until(start, '>')?;
            return self.backref(start, name);
        }
        if self.eat("R") {
            let breaks = if self.flags.ascii { "\n\x0B\x0C\r" } else { LINE_BREAKS };
            let one = Node::Set(CharSet::of(breaks.chars().map(u32::from)));
            let pair = Node::Concat(vec![Node::Char(0x0D), Node::Char(0x0A)]);
            return Ok(Node::Atomic(Box::new(Node::Alt(vec![pair, one]))));
        }
        let is_start = self.next() == Some('m');
        Ok(Node::word_edge(&chars.category('w', self.flags.ascii), &[(!is_start, is_start)]))
    }

    /// The lookbehind that starts at `start`, whose `body` has no one length.
    pub fn varying_lookbehind(&self, start: usize, body: Box<Node>, negated: bool) -> Parsed<Node> {
        // `(?<=^|\s)` and its like stay on the automaton.
        if neighbours(&body, true).is_some() {
            return Ok(look(body, Some(1), negated));
        }
        match backward(*body) {
            Some(body) => Ok(Node::Look { body: Box::new(body), back: None, negated }),
            None => self.fail(start, "a lookbehind of varying length cannot refer to a group"),
        }
    }

    /// Whether the rest of `[:name:]` follows.
    pub fn is_at_posix_class(&self) -> bool {
        let Some(rest) = self.rest().strip_prefix(':') else { return false };
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || " &_-.=^".contains(c);
        rest.trim_start_matches(is_in_name).starts_with(":]")
    }

    /// Fails at `{e<=1}` and the like, which `re` would take for plain characters.
    pub fn refuse_fuzzy(&self, start: usize) -> Parsed<()> {
        let inside = self.rest().split_once('}').map_or("", |(inside, _)| inside);
        let costs = inside.split(':').next().unwrap_or(inside);
        let is_cost = |c: char| c.is_ascii_digit() || "deis<=+,".contains(c);
        if costs.contains(['d', 'e', 'i', 's']) && costs.chars().all(is_cost) {
            return self.fail(start, r"fuzzy matching is not supported; \{ matches the character");
        }
        Ok(())
    }
}

/// The pattern that matches the same text from its end to its start, as the `regex` module matches
/// a lookbehind. There is none for a back-reference or a call.
fn backward(node: Node) -> Option<Node> {
    recurse(|| {
        let boxed = |node: Box<Node>| backward(*node).map(Box::new);
        Some(match node {
            Node::Char(c) => Node::Back(CharSet::of([c])),
            Node::Set(set) => Node::Back(set),
            Node::Concat(nodes) => {
                Node::Concat(nodes.into_iter().rev().map(backward).collect::<Option<_>>()?)
            }
            Node::Alt(nodes) => Node::Alt(nodes.into_iter().map(backward).collect::<Option<_>>()?),
            Node::Repeat { body, min, max, lazy } => {
                Node::Repeat { body: boxed(body)?, min, max, lazy }
            }
            Node::Atomic(body) => Node::Atomic(boxed(body)?),
            Node::Group { index, body } => Node::Group { index, body: boxed(body)? },
            Node::IfGroup { group, yes, no } => {
                Node::IfGroup { group, yes: boxed(yes)?, no: boxed(no)? }
            }
            Node::Backref { .. } | Node::Call { .. } | Node::Recurse => return None,
            Node::Ahead(_)
            | Node::Behind(_)
            | Node::Look { .. }
            | Node::Mark(_)
            | Node::Back(_) => node,
        })
    })
}

/// `(?(?=test)yes|no)`, given the test as a [`Node::Look`] or a [`Node::Behind`].
pub fn if_look(test: Node, yes: Node, no: Node) -> Node {
    let mut opposite = test.clone();
    match &mut opposite {
        Node::Look { negated, .. } => *negated = !*negated,
        Node::Behind(set) => *set = set.negated_assertion(),
        _ => {}
    }
    Node::Alt(vec![Node::Concat(vec![test, yes]), Node::Concat(vec![opposite, no])])
}
