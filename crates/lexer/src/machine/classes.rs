//! The mapping from characters or bytes to the columns of a machine's table.

use lexloom_core::{Error, ErrorKind, Result};
use lexloom_scan::{CharSet, Definitions, Flags, Pattern};

/// How a [`Machine`](crate::Machine) finds the column of its table for each step.
///
/// ```
/// use lexloom_lexer::{Classes, Machine};
///
/// let table = [vec![(0, 0), (1, 1)], vec![(0, 3), (1, 0)]];
/// let by_byte = Classes::Bytes((0..=255u8).map(|byte| byte.is_ascii_digit().into()).collect());
/// let by_char = Classes::Chars(vec![("[0-9]".into(), 1)]);
/// for classes in [by_byte, by_char] {
///     assert_eq!(Machine::new(&table, &classes, None)?.scan("1 + 23")?.ends(), [1, 6]);
/// }
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Classes {
    /// The machine takes a step for each byte. This holds the column of each of the 256 bytes.
    Bytes(Vec<usize>),
    /// The machine takes a step for each character. This holds keys, each with its column.
    ///
    /// A key is a class such as `[a-z]` or `\d`, or else a list of characters. Lists win over
    /// classes, and otherwise the earlier key wins. A character that no key has is in column 0.
    Chars(Vec<(String, usize)>),
}

impl Classes {
    /// Returns sets of characters or bytes, each with its column, in order of priority.
    pub(super) fn to_sets(&self) -> Result<Vec<(CharSet, usize)>> {
        match self {
            Self::Bytes(columns) => byte_sets(columns),
            Self::Chars(keys) => char_sets(keys),
        }
    }
}

fn byte_sets(columns: &[usize]) -> Result<Vec<(CharSet, usize)>> {
    if columns.len() != 256 {
        let message = format!("expected a column for each of 256 bytes, not {}", columns.len());
        return Err(Error::new(ErrorKind::Rule, message));
    }
    Ok((0..).zip(columns).map(|(byte, &column)| (CharSet::of([byte]), column)).collect())
}

fn char_sets(keys: &[(String, usize)]) -> Result<Vec<(CharSet, usize)>> {
    let mut lists = Vec::new();
    let mut classes = Vec::new();
    for (key, column) in keys {
        if key.len() > 1 && key.starts_with(['[', '\\']) {
            classes.push((parse_class(key)?, *column));
        } else {
            lists.push((CharSet::of(key.chars().map(u32::from)), *column));
        }
    }
    lists.extend(classes);
    Ok(lists)
}

fn parse_class(key: &str) -> Result<CharSet> {
    let pattern = Pattern::parse(key, Flags::default(), &Definitions::default(), 0);
    pattern.ok().and_then(Pattern::into_set).ok_or_else(|| {
        Error::new(ErrorKind::Rule, format!("{key:?} is not one class of characters"))
            .with_help("to list characters, put another than [ or \\ first")
    })
}
