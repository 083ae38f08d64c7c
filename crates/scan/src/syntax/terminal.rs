//! Patterns as the terminals of a grammar, which are ordered by their widths and yield to keywords.

use super::error::Parsed;
use super::lower::lower;
use super::parser::{Dialect, Parser};
use super::{CharSet, Flags, Node, Pattern, PatternError, PythonChars};
use lexloom_core::{Error, Result};

impl Pattern {
    /// Reads a terminal's pattern in Python's syntax, with tag 0. Lark joins all terminals into one
    /// alternation, which renumbers their groups, so a reference to a group must use its name. That does
    /// not apply if the terminal `is_alone`.
    ///
    /// If the pattern is refused, `explain` words the error. A failure of `chars` is returned as it is.
    pub fn for_terminal(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
        is_alone: bool,
        explain: impl FnOnce(PatternError) -> Error,
    ) -> Result<Self> {
        parse(source, flags, chars, is_alone).map_err(|error| error.into_error(explain))
    }

    /// The fewest and the most characters that `source` can match, if it has the syntax of Python's
    /// `re`. `u32::MAX` stands for no bound.
    pub fn width_in_re(source: &str) -> Option<(u32, u32)> {
        // No width depends on which characters a class holds, so one stands in for every answer.
        static PLACEHOLDERS: PythonChars = PythonChars::new(Some(|_| Ok(Some(CharSet::of([0])))));
        let flags = Flags { ascii: true, ..Flags::default() };
        let mut parser = Parser::new(source, Dialect::Python(&PLACEHOLDERS), flags);
        parser.is_measuring = true;
        let width = parser.whole().ok()?.width();
        Some((width.min, width.max))
    }

    /// Whether a match might contain `c`. Only a `false` is certain.
    pub fn may_contain(&self, c: char) -> bool {
        self.node.any(&|node| match node {
            Node::Char(literal) => *literal == u32::from(c),
            Node::Set(set) => set.contains(c.into()),
            Node::Recurse => true,
            _ => false,
        })
    }

    /// The characters that a match might start with.
    pub fn first_chars(&self) -> CharSet {
        self.node.first_chars()
    }

    /// A test of whether a match might start with a character. Only a `false` is certain.
    pub fn may_start_with(&self) -> impl Fn(char) -> bool + use<> {
        let first_chars = self.node.first_chars();
        move |c| first_chars.contains(c.into())
    }

    /// The pattern that matches just where this one's whole match is also a match of the fixed
    /// string `keyword`, with the keyword's tag. For `[a-z]\w*` and `if`, that is `if(?!\w)`.
    ///
    /// There is one only if this pattern is shaped like a name: single characters, and then a greedy
    /// repeat of one class.
    pub fn restricted_to_keyword(&self, keyword: &Self) -> Option<Self> {
        let items = self.node.flattened();
        let (Node::Repeat { body, min, max: None, lazy: false }, head) = items.split_last()? else {
            return None;
        };
        let tail = body.as_char_set()?;
        let letters = keyword.node.flattened();
        if letters.len() < head.len() + *min as usize {
            return None;
        }
        let mut nodes = Vec::with_capacity(letters.len() + 1);
        for (index, letter) in letters.iter().enumerate() {
            let allowed = match head.get(index) {
                Some(node) => node.as_char_set()?,
                None => tail.clone(),
            };
            nodes.push(match letter {
                Node::Char(c) if allowed.contains(*c) => Node::Char(*c),
                // A keyword that ignores case has a set for each letter.
                _ => {
                    let cases = letter.as_char_set()?;
                    Node::Set(CharSet::of(cases.chars().filter(|&c| allowed.contains(c))))
                }
            });
        }
        nodes.push(Node::Ahead(tail.seen_ahead().negated_assertion()));
        Some(Self { node: Node::Concat(nodes), tag: keyword.tag })
    }
}

fn parse(source: &str, flags: Flags, chars: &PythonChars, is_alone: bool) -> Parsed<Pattern> {
    let mut parser = Parser::new(source, Dialect::Python(chars), flags);
    let node = parser.whole_with_calls()?;
    let mut groups = parser.groups.iter();
    if let Some(group) = groups.find(|group| group.is_referred_to && group.name.is_none())
        && !is_alone
    {
        let message = "a group that is referred to needs a name: (?P<name>…), then (?P=name)";
        return Err(PatternError::new(message, group.span.clone()).into());
    }
    Ok(Pattern::non_empty(lower(node, &parser.groups), 0..source.len())?)
}
