//! The tree that every dialect is read into.

use super::charset::{CharSet, EDGE, LAST_CHAR};
use super::tag::Tag;
use lexloom_core::stack::recurse;

/// A pattern, or a part of one.
#[derive(Clone, Debug)]
pub enum Node {
    Char(u32),
    Set(CharSet),
    Concat(Vec<Node>),
    /// Alternatives, of which the earlier is preferred.
    Alt(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        lazy: bool,
    },
    /// Asserts that the next character is in the set.
    Ahead(CharSet),
    /// Asserts that the previous character is in the set.
    Behind(CharSet),
    /// A match that passes here is reported with this tag.
    SetTag(Tag),

    // The remaining nodes need the backtracker. Lowering removes as many of them as it can.
    /// Asserts that `body` matches, or does not, starting here or `back` characters earlier.
    Look {
        body: Box<Node>,
        back: Option<u32>,
        negated: bool,
    },
    Atomic(Box<Node>),
    Group {
        index: u32,
        body: Box<Node>,
    },
    Backref {
        group: u32,
        case: Case,
        width: Width,
    },
    /// Matches `yes` if the group has matched, and `no` otherwise.
    IfGroup {
        group: u32,
        yes: Box<Node>,
        no: Box<Node>,
    },
    /// `(?R)`. The patterns of a mode form one alternation, so this matches any of them.
    Recurse,
    /// Matches the pattern of a group again, and then restores all captures.
    Call {
        group: u32,
        /// The fewest characters that it consumes, as far as is known.
        min_width: u32,
    },
    /// Steps back over one character of the set. A lookbehind of varying length is made of these.
    StepBack(CharSet),
}

/// How a back-reference compares letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    IgnoreAscii,
    Ignore,
}

/// Bounds on the length of a match in characters. `u32::MAX` stands for no bound.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub min: u32,
    pub max: u32,
}

impl Width {
    const fn exactly(chars: u32) -> Self {
        Self { min: chars, max: chars }
    }

    fn followed_by(self, next: Self) -> Self {
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max) }
    }

    fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

impl Node {
    /// Matches the empty string.
    pub const EMPTY: Self = Self::Concat(Vec::new());

    pub fn all_of(mut nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 { nodes.remove(0) } else { Self::Concat(nodes) }
    }

    pub fn any_of(mut nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 { nodes.remove(0) } else { Self::Alt(nodes) }
    }

    /// Matches at the start of the text, or after one of `breaks`.
    pub fn start_or_after(breaks: &str) -> Self {
        Self::Behind(CharSet::of(breaks.chars().map(u32::from).chain([EDGE])))
    }

    /// Matches at the end of the text, or before one of `breaks`.
    pub fn end_or_before(breaks: &str) -> Self {
        Self::Ahead(CharSet::of(breaks.chars().map(u32::from).chain([EDGE])).seen_ahead())
    }

    /// Matches at a position that fits one of `sides`. Each of those says whether the character
    /// before is in `word`, and whether the character after is.
    pub fn word_edge(word: &CharSet, sides: &[(bool, bool)]) -> Self {
        let other = word.negated_assertion();
        let side = |is_word: bool| if is_word { word.clone() } else { other.clone() };
        let assertion = |&(before, after): &(bool, bool)| {
            Self::Concat(vec![Self::Behind(side(before)), Self::Ahead(side(after))])
        };
        Self::any_of(sides.iter().map(assertion).collect())
    }

    /// `\b` if `is_boundary`, and otherwise `\B`.
    pub fn word_boundary(word: &CharSet, is_boundary: bool) -> Self {
        Self::word_edge(word, &[(false, is_boundary), (true, !is_boundary)])
    }

    pub fn width(&self) -> Width {
        recurse(|| match self {
            Self::Char(_) | Self::Set(_) | Self::StepBack(_) => Width::exactly(1),
            Self::Ahead(_) | Self::Behind(_) | Self::SetTag(_) | Self::Look { .. } => {
                Width::exactly(0)
            }
            Self::Concat(nodes) => {
                nodes.iter().map(Self::width).fold(Width::exactly(0), Width::followed_by)
            }
            Self::Alt(nodes) => {
                nodes.iter().map(Self::width).fold(Width { min: u32::MAX, max: 0 }, Width::or)
            }
            Self::Repeat { body, min, max, .. } => {
                let once = body.width();
                let max = once.max.saturating_mul(max.unwrap_or(u32::MAX));
                Width { min: once.min.saturating_mul(*min), max }
            }
            Self::Atomic(body) | Self::Group { body, .. } => body.width(),
            Self::Backref { width, .. } => *width,
            Self::Recurse => Width { min: 1, max: u32::MAX },
            Self::Call { min_width, .. } => Width { min: *min_width, max: u32::MAX },
            Self::IfGroup { yes, no, .. } => yes.width().or(no.width()),
        })
    }

    /// Whether every match passes a [`Node::SetTag`].
    pub fn always_sets_tag(&self) -> bool {
        match self {
            Self::SetTag(_) => true,
            Self::Concat(nodes) => nodes.iter().any(Self::always_sets_tag),
            Self::Alt(nodes) => nodes.iter().all(Self::always_sets_tag),
            Self::Repeat { body, min, .. } => *min > 0 && body.always_sets_tag(),
            Self::Look { body, negated, .. } => !negated && body.always_sets_tag(),
            Self::Atomic(body) | Self::Group { body, .. } => body.always_sets_tag(),
            Self::IfGroup { yes, no, .. } => yes.always_sets_tag() && no.always_sets_tag(),
            _ => false,
        }
    }

    /// Whether this node or one below it passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Concat(nodes) | Self::Alt(nodes) => nodes.iter().any(|node| node.any(test)),
                Self::Repeat { body, .. }
                | Self::Look { body, .. }
                | Self::Atomic(body)
                | Self::Group { body, .. } => body.any(test),
                Self::IfGroup { yes, no, .. } => yes.any(test) || no.any(test),
                _ => false,
            }
    }

    /// The pattern inside the group with this index.
    pub fn group_body(&self, group: u32) -> Option<&Self> {
        match self {
            Self::Group { index, body } if *index == group => Some(body),
            Self::Concat(nodes) | Self::Alt(nodes) => {
                nodes.iter().find_map(|node| node.group_body(group))
            }
            Self::Repeat { body, .. }
            | Self::Look { body, .. }
            | Self::Atomic(body)
            | Self::Group { body, .. } => body.group_body(group),
            Self::IfGroup { yes, no, .. } => yes.group_body(group).or_else(|| no.group_body(group)),
            _ => None,
        }
    }

    /// The characters that it matches, if it is a single character or class.
    pub fn as_char_set(&self) -> Option<CharSet> {
        match self {
            Self::Char(c) => Some(CharSet::of([*c])),
            Self::Set(set) => Some(set.clone()),
            _ => None,
        }
    }

    /// The nodes that it matches one after another, with nested concatenations opened up.
    pub fn flattened(&self) -> Vec<&Self> {
        fn collect<'a>(node: &'a Node, items: &mut Vec<&'a Node>) {
            let Node::Concat(nodes) = node else { return items.push(node) };
            for node in nodes {
                collect(node, items);
            }
        }
        let mut items = Vec::new();
        collect(self, &mut items);
        items
    }

    /// A superset of the characters that a match can start with.
    pub fn first_chars(&self) -> CharSet {
        let mut ranges = Vec::new();
        self.collect_first_chars(&mut ranges);
        ranges.into_iter().collect()
    }

    fn collect_first_chars(&self, ranges: &mut Vec<(u32, u32)>) {
        match self {
            Self::Char(c) => ranges.push((*c, *c)),
            Self::Set(set) => ranges.extend(set.ranges()),
            Self::Backref { .. } | Self::Recurse | Self::Call { .. } => ranges.push((0, LAST_CHAR)),
            Self::Concat(nodes) => {
                for node in nodes {
                    node.collect_first_chars(ranges);
                    if node.width().min > 0 {
                        break;
                    }
                }
            }
            Self::Alt(nodes) => {
                for node in nodes {
                    node.collect_first_chars(ranges);
                }
            }
            Self::Repeat { body, .. } | Self::Atomic(body) | Self::Group { body, .. } => {
                body.collect_first_chars(ranges);
            }
            Self::IfGroup { yes, no, .. } => {
                yes.collect_first_chars(ranges);
                no.collect_first_chars(ranges);
            }
            Self::Ahead(_)
            | Self::Behind(_)
            | Self::SetTag(_)
            | Self::Look { .. }
            | Self::StepBack(_) => {}
        }
    }
}
