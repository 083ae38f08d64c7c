//! Patterns as the terminals of a grammar, which are ordered by their widths and yield to keywords.

use super::parser::{Dialect, Parser};
use super::{CharSet, Flags, Node, Pattern, PatternError, PythonChars, lower};

impl Pattern {
    /// Reads a pattern in Python's syntax that will be one alternative among others, so that its
    /// groups have no numbers to go by. Its matches are reported as `tag`.
    pub fn parse_terminal(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
        tag: u32,
    ) -> Result<Self, PatternError> {
        let mut parser = Parser::new(source, Dialect::Python(chars), flags);
        let node = parser.whole_with_calls()?;
        match parser.groups.iter().find(|group| group.is_referred_to && group.name.is_none()) {
            Some(group) => Err(PatternError {
                message: "a group that is referred to needs a name: (?P<name>…), then (?P=name)"
                    .into(),
                span: group.span.clone(),
            }),
            None => Self::new(lower::lower(node, &parser.groups, false), tag, 0..source.len()),
        }
    }

    /// The fewest and the most characters that `source` can match, if Python's `re` reads it.
    /// `u32::MAX` stands for no bound.
    pub fn python_width(source: &str, chars: &PythonChars) -> Option<(u32, u32)> {
        // Widths are the same in ASCII, which needs no tables.
        let flags = Flags { ascii: true, ..Flags::default() };
        let mut parser = Parser::new(source, Dialect::Python(chars), flags);
        // `re` measures a pattern before it checks the lookbehinds.
        parser.takes_any_lookbehind = true;
        let width = parser.whole().ok()?.width();
        Some((width.min, width.max))
    }

    /// The same pattern under another tag.
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// The pattern, where it reaches the end of the text.
    pub fn up_to_end(self) -> Self {
        Self { node: Node::Concat(vec![self.node, Node::end_or_before("")]), ..self }
    }

    /// False if no match holds `c`.
    pub fn may_take(&self, c: char) -> bool {
        self.node.has(&|node| match node {
            Node::Char(own) => *own == u32::from(c),
            Node::Set(set) => set.contains(c.into()),
            other => matches!(other, Node::Recurse),
        })
    }

    /// A test that is false for each character that no match starts with.
    pub fn may_start_with(&self) -> impl Fn(char) -> bool + use<> {
        let first = crate::automaton::first_chars(&self.node);
        move |c| first.contains(c.into())
    }

    /// If this pattern is shaped like a name, as `[a-z]\w*` is: the pattern that matches just where
    /// this one's match is also a match of the fixed string `keyword`.
    pub fn where_it_spells(&self, keyword: &Self) -> Option<Self> {
        let (name, letters) = (in_sequence(&self.node), in_sequence(&keyword.node));
        let (Node::Repeat { body, min, max: None, lazy: false }, head) = name.split_last()? else {
            return None;
        };
        let tail = body.one_char()?;
        let mut nodes = Vec::with_capacity(letters.len() + 1);
        for (at, letter) in letters.iter().enumerate() {
            let allowed = head.get(at).map_or(Some(tail.clone()), |node| node.one_char())?;
            nodes.push(match letter {
                Node::Char(c) if allowed.contains(*c) => Node::Char(*c),
                _ => {
                    let cases = letter.one_char()?;
                    let cases = cases.ranges().iter().flat_map(|&(low, high)| low..=high);
                    Node::Set(CharSet::of(cases.filter(|&c| allowed.contains(c))))
                }
            });
        }
        nodes.push(Node::Ahead(tail.seen_ahead().negated_assertion()));
        (letters.len() >= head.len() + *min as usize)
            .then_some(Self { node: Node::Concat(nodes), tag: keyword.tag })
    }
}

fn in_sequence(node: &Node) -> Vec<&Node> {
    match node {
        Node::Concat(nodes) => nodes.iter().flat_map(in_sequence).collect(),
        _ => vec![node],
    }
}
