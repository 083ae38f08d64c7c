//! What Python's `regex` module adds to the syntax of `re`, as far as it is supported.

use super::error::Parsed;
use super::lower::{deciding_neighbours, lower_look};
use super::parser::Parser;
use super::{CharSet, Node, PythonChars};
use lexloom_core::stack::recurse;

const LINE_BREAKS: &str = "\n\x0B\x0C\r\u{85}\u{2028}\u{2029}";

impl Parser<'_> {
    /// Reads the rest of `\p{Name}`, `\pL`, `\h` or `[:name:]`, which starts at `start`.
    pub fn module_class(&mut self, start: usize, chars: &PythonChars) -> Parsed<CharSet> {
        match self.cursor.since(start) {
            "[" => {
                self.cursor.take_enclosed(start, "]")?;
            }
            r"\h" => {}
            _ if self.cursor.eat("{") => {
                self.cursor.take_enclosed(start, "}")?;
            }
            _ => {
                self.cursor.next_char();
            }
        }
        let ascii = if self.flags.ascii { "(?a)" } else { "" };
        let any_case = if self.flags.ignore_case { "(?i)" } else { "" };
        let class = format!("{ascii}{any_case}[{}]", self.cursor.since(start));
        match chars.module_class(&class)? {
            Some(set) => Ok(set),
            None => self.cursor.refuse(start, "unknown property"),
        }
    }

    /// Whether the rest of `\m`, `\M`, `\R` or `\g<name>` follows.
    pub fn is_at_module_escape(&self) -> bool {
        self.cursor.rest().starts_with(['m', 'M', 'R']) || self.cursor.rest().starts_with("g<")
    }

    /// Reads the rest of that escape, which starts at `start`.
    pub fn module_escape(&mut self, start: usize, chars: &PythonChars) -> Parsed<Node> {
        if self.cursor.eat("g<") {
            let name = self.cursor.take_enclosed(start, ">")?;
            return self.backreference(start, name);
        }
        if self.cursor.eat("R") {
            let breaks = if self.flags.ascii { "\n\x0B\x0C\r" } else { LINE_BREAKS };
            let one = Node::Set(CharSet::of(breaks.chars().map(u32::from)));
            let pair = Node::Concat(vec![Node::Char(0x0D), Node::Char(0x0A)]);
            return Ok(Node::Atomic(Box::new(Node::Alt(vec![pair, one]))));
        }
        // `\m` is the start of a word, and `\M` its end.
        let is_start = self.cursor.next_char() == Some('m');
        Ok(Node::word_edge(&chars.category('w', self.flags.ascii)?, &[(!is_start, is_start)]))
    }

    /// The node for the lookbehind at `start`, whose `body` can match texts of several lengths.
    pub fn varying_lookbehind(&self, start: usize, body: Box<Node>, negated: bool) -> Parsed<Node> {
        // One character decides `(?<=^|\s)` and its like, so they need no backtracker.
        if deciding_neighbours(&body, true).is_some() {
            return Ok(lower_look(body, Some(1), negated));
        }
        match reversed(*body) {
            Some(body) => Ok(Node::Look { body: Box::new(body), back: None, negated }),
            None => {
                self.cursor.refuse(start, "a lookbehind of varying length cannot refer to a group")
            }
        }
    }

    /// Whether the rest of `[:name:]` follows.
    pub fn is_at_posix_class(&self) -> bool {
        let Some(rest) = self.cursor.rest().strip_prefix(':') else { return false };
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || " &_-.=^".contains(c);
        rest.trim_start_matches(is_in_name).starts_with(":]")
    }

    /// Whether the rest of `{e<=1}` or the like follows, which `re` would take for plain characters.
    pub fn is_at_fuzzy_constraint(&self) -> bool {
        let inside = self.cursor.rest().split_once('}').map_or("", |(inside, _)| inside);
        let costs = inside.split(':').next().unwrap_or(inside);
        let is_cost = |c: char| c.is_ascii_digit() || "deis<=+,".contains(c);
        costs.contains(['d', 'e', 'i', 's']) && costs.chars().all(is_cost)
    }
}

/// The pattern that matches the same text from its end to its start, as the `regex` module matches
/// a lookbehind. There is none for a back-reference or a call.
fn reversed(node: Node) -> Option<Node> {
    recurse(|| {
        let reverse_box = |node: Box<Node>| reversed(*node).map(Box::new);
        Some(match node {
            Node::Char(c) => Node::StepBack(CharSet::of([c])),
            Node::Set(set) => Node::StepBack(set),
            Node::Concat(nodes) => {
                Node::Concat(nodes.into_iter().rev().map(reversed).collect::<Option<_>>()?)
            }
            Node::Alt(nodes) => Node::Alt(nodes.into_iter().map(reversed).collect::<Option<_>>()?),
            Node::Repeat { body, min, max, lazy } => {
                Node::Repeat { body: reverse_box(body)?, min, max, lazy }
            }
            Node::Atomic(body) => Node::Atomic(reverse_box(body)?),
            Node::Group { index, body } => Node::Group { index, body: reverse_box(body)? },
            Node::IfGroup { group, yes, no } => {
                Node::IfGroup { group, yes: reverse_box(yes)?, no: reverse_box(no)? }
            }
            Node::Backref { .. } | Node::Call { .. } | Node::Recurse => return None,
            Node::Ahead(_)
            | Node::Behind(_)
            | Node::Look { .. }
            | Node::SetTag(_)
            | Node::StepBack(_) => node,
        })
    })
}

/// Rewrites `(?(?=test)yes|no)` as `(?=test)yes|(?!test)no`. The test is a [`Node::Look`] or a
/// [`Node::Behind`].
pub fn look_conditional(test: Node, yes: Node, no: Node) -> Node {
    let mut opposite = test.clone();
    match &mut opposite {
        Node::Look { negated, .. } => *negated = !*negated,
        Node::Behind(set) => *set = set.negated_assertion(),
        _ => {}
    }
    Node::Alt(vec![Node::Concat(vec![test, yes]), Node::Concat(vec![opposite, no])])
}
