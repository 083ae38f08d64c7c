//! The tree that every dialect is read into.

use super::charset::{CharSet, EDGE};
use lexloom_core::stack::recurse;

#[derive(Clone, Debug)]
pub enum Node {
    Char(u32),
    Set(CharSet),
    Concat(Vec<Node>),
    /// The earlier alternative is preferred.
    Alt(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        lazy: bool,
    },
    /// The next character is in the set.
    Ahead(CharSet),
    /// The previous character is in the set.
    Behind(CharSet),
    /// A match that passes here is reported with this tag.
    Mark(u32),

    // The automaton cannot run the rest; lowering removes those that it can do without.
    /// `body` matches, or does not, starting here or `back` characters earlier.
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
    IfGroup {
        group: u32,
        yes: Box<Node>,
        no: Box<Node>,
    },
    /// Any pattern of the mode: `(?R)` in the alternation that they form.
    Recurse,
    /// Matches the pattern of a group again, and then restores all captures.
    Call {
        group: u32,
        /// The fewest characters that it takes, as far as is known.
        min_width: u32,
    },
    /// Steps back over one character of the set. A lookbehind of varying length is made of these.
    Back(CharSet),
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

    fn then(self, next: Self) -> Self {
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max) }
    }

    fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

impl Node {
    pub fn all_of(mut nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 { nodes.remove(0) } else { Self::Concat(nodes) }
    }

    pub fn any_of(mut nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 { nodes.remove(0) } else { Self::Alt(nodes) }
    }

    /// At the start of the text, or after one of `breaks`.
    pub fn start_or_after(breaks: &str) -> Self {
        Self::Behind(CharSet::of(breaks.chars().map(u32::from).chain([EDGE])))
    }

    /// At the end of the text, or before one of `breaks`.
    pub fn end_or_before(breaks: &str) -> Self {
        Self::Ahead(CharSet::of(breaks.chars().map(u32::from).chain([EDGE])).seen_ahead())
    }

    /// A place whose two sides are, or are not, in `word`, as in one of `sides`.
    pub fn word_edge(word: &CharSet, sides: &[(bool, bool)]) -> Self {
        let other = word.negated_assertion();
        let side = |is_word: bool| if is_word { word.clone() } else { other.clone() };
        let place = |&(before, after): &(bool, bool)| {
            Self::Concat(vec![Self::Behind(side(before)), Self::Ahead(side(after))])
        };
        Self::any_of(sides.iter().map(place).collect())
    }

    /// `\b`, or else `\B`.
    pub fn word_boundary(word: &CharSet, is_boundary: bool) -> Self {
        Self::word_edge(word, &[(false, is_boundary), (true, !is_boundary)])
    }

    pub fn width(&self) -> Width {
        recurse(|| match self {
            Self::Char(_) | Self::Set(_) | Self::Back(_) => Width::exactly(1),
            Self::Ahead(_) | Self::Behind(_) | Self::Mark(_) | Self::Look { .. } => {
                Width::exactly(0)
            }
            Self::Concat(nodes) => {
                nodes.iter().map(Self::width).fold(Width::exactly(0), Width::then)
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

    /// Whether every match passes a [`Node::Mark`].
    pub fn always_marks(&self) -> bool {
        match self {
            Self::Mark(_) => true,
            Self::Concat(nodes) => nodes.iter().any(Self::always_marks),
            Self::Alt(nodes) => nodes.iter().all(Self::always_marks),
            Self::Repeat { body, min, .. } => *min > 0 && body.always_marks(),
            Self::Look { body, negated, .. } => !negated && body.always_marks(),
            Self::Atomic(body) | Self::Group { body, .. } => body.always_marks(),
            Self::IfGroup { yes, no, .. } => yes.always_marks() && no.always_marks(),
            _ => false,
        }
    }

    /// Whether this node or one below it passes `test`.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Concat(nodes) | Self::Alt(nodes) => nodes.iter().any(|node| node.has(test)),
                Self::Repeat { body, .. }
                | Self::Look { body, .. }
                | Self::Atomic(body)
                | Self::Group { body, .. } => body.has(test),
                Self::IfGroup { yes, no, .. } => yes.has(test) || no.has(test),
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

    /// The characters that it matches, if it always takes exactly one.
    pub fn one_char(&self) -> Option<CharSet> {
        match self {
            Self::Char(c) => Some(CharSet::of([*c])),
            Self::Set(set) => Some(set.clone()),
            _ => None,
        }
    }
}
