//! The one pattern front end: every dialect is read into the same [`Node`] tree.

mod ambiguity;
mod calls;
mod charset;
mod findall;
mod lower;
mod native;
mod node;
mod oniguruma;
mod parser;
mod python;
mod python_chars;
mod references;
mod regex_module;
mod terminal;

pub use charset::CharSet;
pub(crate) use charset::{EDGE, FINAL_NEWLINE, LAST_CHAR};
pub use native::{decimal_digit, is_word_char};
pub(crate) use node::{Case, Node};
pub use oniguruma::{Oniguruma, SearchPattern};
pub use parser::{Definitions, Flags};
pub use python_chars::{Interpreter, PythonChars};
pub(crate) use references::spelt_out;

use parser::{Dialect, Parser};
use std::ops::Range;

/// Why a pattern is refused.
#[derive(Clone, Debug)]
pub struct PatternError {
    /// The cause.
    pub message: String,
    /// The bytes of the pattern that are to blame.
    pub span: Range<usize>,
}

/// A checked pattern. One that is scanned with never matches the empty string.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(crate) node: Node,
    /// What its matches are reported as, unless a [`Node::Mark`] says otherwise.
    pub(crate) tag: u32,
}

/// A pattern in Python's syntax whose groups are the tokens.
#[derive(Debug)]
pub struct Alternation {
    /// The alternatives, in order. A match is tagged with Python's `lastindex - 1`.
    pub patterns: Vec<Pattern>,
    /// The name of each group.
    pub names: Vec<Option<String>>,
}

impl Pattern {
    /// Reads a pattern in Lexloom's own dialect. Its matches are reported as `tag`.
    pub fn parse(
        source: &str,
        flags: Flags,
        definitions: &Definitions,
        tag: u32,
    ) -> Result<Self, PatternError> {
        Self::new(Self::tree(source, flags, definitions)?, tag, 0..source.len())
    }

    /// One character of `set`, with tag 0.
    pub fn one_of(set: CharSet) -> Self {
        Self { node: Node::Set(set), tag: 0 }
    }

    /// As many characters of `set` as there are, with tag 0.
    pub fn run_of(set: CharSet) -> Self {
        let body = Box::new(Node::Set(set));
        Self { node: Node::Repeat { body, min: 1, max: None, lazy: false }, tag: 0 }
    }

    /// The characters that it matches, if it is one class or character.
    pub fn into_set(self) -> Option<CharSet> {
        match self.node {
            Node::Set(set) => Some(set),
            Node::Char(c) => Some(CharSet::of([c])),
            _ => None,
        }
    }

    /// A pattern with tag 0 that matches only up to the end of the text, which may be empty.
    pub(crate) fn parse_whole(source: &str) -> Result<Self, PatternError> {
        let node = Self::tree(source, Flags::default(), &Definitions::default())?;
        Self::check_ambiguity(source, Flags::default(), &Definitions::default())?;
        Ok(Self { node: Node::Concat(vec![node, Node::end_or_before("")]), tag: 0 })
    }

    fn tree(source: &str, flags: Flags, definitions: &Definitions) -> Result<Node, PatternError> {
        let mut parser = Parser::new(source, Dialect::Native(definitions), flags);
        let node = parser.whole()?;
        Ok(lower::lower(node, &parser.groups, false))
    }

    fn new(node: Node, tag: u32, span: Range<usize>) -> Result<Self, PatternError> {
        if node.width().min == 0 {
            return Err(PatternError { message: "it can match the empty string".into(), span });
        }
        Ok(Self { node, tag })
    }
}

impl Alternation {
    /// Reads `source` as Python's `re` does, with the character tables of `chars`.
    pub fn parse(source: &str, flags: Flags, chars: &PythonChars) -> Result<Self, GroupError> {
        let mut parser = Parser::new(source, Dialect::Python(chars), flags);
        let branches = parser.branches();
        let blame = |error: PatternError| {
            let at = error.span.start;
            let mut groups = parser.groups.iter().enumerate();
            let group = groups.find(|(_, group)| group.span.contains(&at));
            let name = |(kind, group): (usize, &parser::Group)| {
                group.name.clone().unwrap_or_else(|| kind.to_string())
            };
            GroupError { group: group.map(name), error }
        };
        let mut patterns = Vec::new();
        for (node, span) in branches.map_err(blame)? {
            let node = lower::lower(node, &parser.groups, true);
            if !node.always_marks() && node.width().min > 0 {
                let message = "this alternative can match without a group, and so without a kind; \
                    put it in a group (and skip that, if its tokens are not wanted)";
                return Err(blame(PatternError { message: message.into(), span }));
            }
            let first_group = parser.groups.partition_point(|group| group.span.start < span.start);
            patterns.push(Pattern::new(node, first_group as u32, span).map_err(blame)?);
        }
        Ok(Self { patterns, names: parser.groups.into_iter().map(|group| group.name).collect() })
    }
}

/// Why an [`Alternation`] is refused.
#[derive(Debug)]
pub struct GroupError {
    /// The name, or else the kind, of the outermost group that holds the fault.
    pub group: Option<String>,
    /// The fault.
    pub error: PatternError,
}
