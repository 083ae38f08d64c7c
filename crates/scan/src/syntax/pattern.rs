//! A pattern that has been read and checked.

use super::lower::lower;
use super::parser::{Dialect, Parser};
use super::{CharSet, Definitions, Flags, Node, PatternError, Tag};
use std::ops::Range;

/// A checked pattern, with the tag that its matches are reported with.
///
/// The public constructors refuse a pattern that can match the empty string, because a scan would
/// never get past such a match.
///
/// ```
/// use lexloom_scan::{Definitions, Flags, Pattern};
///
/// let parse = |source| Pattern::parse(source, Flags::default(), &Definitions::default(), 0);
/// assert!(parse(r"\d+").is_ok());
/// assert_eq!(parse(r"\d*").unwrap_err().message, "it can match the empty string");
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(crate) node: Node,
    /// A match that passes a [`Node::SetTag`] is reported with that node's tag instead.
    pub(crate) tag: Tag,
}

impl Pattern {
    /// Reads a pattern in Lexloom's own dialect. Its matches are reported as `tag`.
    pub fn parse(
        source: &str,
        flags: Flags,
        definitions: &Definitions,
        tag: u32,
    ) -> Result<Self, PatternError> {
        let node = parse_native(source, flags, definitions)?;
        Ok(Self::non_empty(node, 0..source.len())?.with_tag(tag))
    }

    /// The pattern for one character of `set`, with tag 0.
    pub fn one_of(set: CharSet) -> Self {
        Self::of_node(Node::Set(set))
    }

    /// The pattern for one or more characters of `set`, with tag 0.
    pub fn run_of(set: CharSet) -> Self {
        let body = Box::new(Node::Set(set));
        Self::of_node(Node::Repeat { body, min: 1, max: None, lazy: false })
    }

    /// The same pattern with another tag.
    pub fn with_tag(self, tag: u32) -> Self {
        Self { tag: Tag(tag), ..self }
    }

    /// The same pattern, restricted to matches that reach the end of the text.
    pub fn up_to_end(self) -> Self {
        Self { node: Node::Concat(vec![self.node, Node::end_or_before("")]), ..self }
    }

    /// The characters that the pattern matches, if it is a single class or character.
    pub fn into_set(self) -> Option<CharSet> {
        self.node.as_char_set()
    }

    /// Reads a native pattern that must match up to the end of the text. It may match an empty text.
    pub(crate) fn parse_whole(source: &str) -> Result<Self, PatternError> {
        let node = parse_native(source, Flags::default(), &Definitions::default())?;
        Self::check_ambiguity(source, Flags::default(), &Definitions::default())?;
        Ok(Self::of_node(node).up_to_end())
    }

    /// The pattern of `node` with tag 0. It may match the empty string.
    pub(super) fn of_node(node: Node) -> Self {
        Self { node, tag: Tag(0) }
    }

    /// Like [`Self::of_node`], but blames `span` if the pattern can match the empty string.
    pub(super) fn non_empty(node: Node, span: Range<usize>) -> Result<Self, PatternError> {
        if node.width().min == 0 {
            return Err(PatternError::new("it can match the empty string", span));
        }
        Ok(Self::of_node(node))
    }
}

/// Reads and lowers a pattern in Lexloom's own dialect.
pub(super) fn parse_native(
    source: &str,
    flags: Flags,
    definitions: &Definitions,
) -> Result<Node, PatternError> {
    let mut parser = Parser::new(source, Dialect::Native(definitions), flags);
    let node = parser.whole()?;
    Ok(lower(node, &parser.groups))
}
