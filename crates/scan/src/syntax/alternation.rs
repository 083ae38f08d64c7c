//! One pattern in Python's syntax whose groups are the tokens, as in `(?P<NUM>\d+)|(?P<ID>\w+)`.

use super::error::Parsed;
use super::lower::lower_with_tags;
use super::parser::{Dialect, Group, Parser};
use super::{Flags, Pattern, PatternError, PythonChars};
use lexloom_core::{Error, Result};

/// A pattern in Python's syntax whose groups are the tokens.
#[derive(Debug)]
pub struct Alternation {
    /// The alternatives, in order. A match is tagged with Python's `lastindex - 1`.
    pub patterns: Vec<Pattern>,
    /// The name of each group.
    pub names: Vec<Option<String>>,
}

/// Why an [`Alternation`] is refused.
#[derive(Debug)]
pub struct GroupError {
    /// The name, or else the tag, of the outermost group that holds the mistake.
    pub group: Option<String>,
    /// The mistake.
    pub error: PatternError,
}

impl Alternation {
    /// Reads `source` as Python's `re` does, with the character tables of `chars`.
    ///
    /// If the pattern is refused, `explain` words the error. A failure of `chars` is returned as it is.
    pub fn from_python(
        source: &str,
        flags: Flags,
        chars: &PythonChars,
        explain: impl FnOnce(GroupError) -> Error,
    ) -> Result<Self> {
        let mut parser = Parser::new(source, Dialect::Python(chars), flags);
        let patterns = read_patterns(&mut parser).map_err(|failure| {
            failure.into_error(|error| {
                let group = name_of_group_at(&parser.groups, error.span.start);
                explain(GroupError { group, error })
            })
        })?;
        Ok(Self { patterns, names: parser.groups.into_iter().map(|group| group.name).collect() })
    }
}

fn read_patterns(parser: &mut Parser) -> Parsed<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for (node, span) in parser.top_level_alternatives()? {
        let node = lower_with_tags(node, &parser.groups);
        if !node.always_sets_tag() && node.width().min > 0 {
            let message = "this alternative can match without a group, and so without a kind; \
                put it in a group (and skip that, if its tokens are not wanted)";
            return Err(PatternError::new(message, span).into());
        }
        let first_group = parser.groups.partition_point(|group| group.span.start < span.start);
        patterns.push(Pattern::non_empty(node, span)?.with_tag(first_group as u32));
    }
    Ok(patterns)
}

/// The name, or else the index, of the outermost group around `position`.
fn name_of_group_at(groups: &[Group], position: usize) -> Option<String> {
    let index = groups.iter().position(|group| group.span.contains(&position))?;
    Some(groups[index].name.clone().unwrap_or_else(|| index.to_string()))
}
