//! The plain description of a lexer.

pub mod names;
mod rule;

pub use rule::{ERROR_KIND, Kind, ModeSwitch, Rule};

use crate::keywords::Keywords;
use lexloom_scan::{Flags, Policy, Unmatched as OnError};

/// Everything that defines a lexer, as plain data.
///
/// Every way to make a lexer fills one of these. Nothing in it is checked until
/// [`Lexer::from_spec`](crate::Lexer::from_spec) compiles it, and
/// [`Lexer::spec`](crate::Lexer::spec) gives it back.
///
/// ```
/// use lexloom_lexer::{Lexer, OnError, Rule};
///
/// // JSON with comments, which passes over anything else.
/// let mut spec = Lexer::preset("json")?.spec().clone();
/// spec.rules.push(Rule::new("comment", "//.*"));
/// spec.on_error = OnError::Skip;
///
/// let lexer = Lexer::from_spec(spec)?;
/// assert_eq!(lexer.count("1 ? // one")?, [("integer", 1), ("comment", 1)]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spec {
    /// The rules, in order of priority.
    pub rules: Vec<Rule>,
    /// Named patterns. Every rule may use them, and each may use those before it.
    pub definitions: Vec<Definition>,
    /// One pattern that takes the place of the rules' patterns.
    ///
    /// With it, `rules` has one rule for each of its groups, with neither a pattern nor modes. If
    /// `rules` is empty, compiling fills it with the groups' names.
    pub alternation: Option<Alternation>,
    /// Which match wins.
    pub policy: Policy,
    /// What becomes of text that no rule matches.
    pub on_error: OnError,
    /// The live keywords. A clone of the spec shares them.
    pub keywords: Keywords,
    /// Whether a keyword must not end in the middle of a word. The default is `true`.
    pub whole_words: bool,
    /// Whether spellings such as `\<` and `[+--]` have the meaning that they have in the `regex`
    /// crate. By default they are refused, because Python's `re` reads them differently.
    pub allow_ambiguous_patterns: bool,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            rules: Vec::new(),
            definitions: Vec::new(),
            alternation: None,
            policy: Policy::default(),
            on_error: OnError::default(),
            keywords: Keywords::default(),
            whole_words: true,
            allow_ambiguous_patterns: false,
        }
    }
}

impl Spec {
    /// Describes a lexer with these [`Rule`]s, or pairs of a name and a pattern, and the default
    /// settings.
    pub fn new(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Self {
        Self { rules: rules.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Describes a lexer that finds the matches of `alternation`. The first alternative that
    /// matches wins, as in Python.
    pub fn from_alternation(alternation: Alternation) -> Self {
        Self { alternation: Some(alternation), policy: Policy::First, ..Self::default() }
    }
}

/// A named piece of pattern, which other patterns refer to as `{name}`.
///
/// ```
/// use lexloom_lexer::{Definition, Lexer, Spec};
///
/// let mut spec = Spec::new([("time", "{pair}:{pair}")]);
/// spec.definitions.push(Definition::new("pair", "[0-9][0-9]"));
/// assert_eq!(Lexer::from_spec(spec)?.scan("12:30")?.len(), 1);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// The name: letters, digits and `_`, with no digit first.
    pub name: String,
    /// The pattern, which may match the empty string.
    pub pattern: String,
    /// The flags at the start of the pattern. It also ignores case inside a pattern that does.
    pub flags: Flags,
}

impl Definition {
    /// A definition without flags.
    pub fn new(name: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self { name: name.into(), pattern: pattern.into(), flags: Flags::default() }
    }
}

/// One pattern in the syntax of Python's `re`, whose groups are the tokens.
///
/// A match belongs to the group that closes last, which Python calls `lastindex`.
///
/// ```
/// use lexloom_lexer::{Alternation, Lexer, Spec};
///
/// let mut alternation = Alternation::new(r"(?P<word>[a-z]+)|(\d+)");
/// alternation.flags.ignore_case = true;
/// let lexer = Lexer::from_spec(Spec::from_alternation(alternation))?;
/// assert_eq!(lexer.count("R2D2")?, [("word", 2), ("1", 2)]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alternation {
    /// The pattern.
    pub pattern: String,
    /// The flags at the start of the pattern.
    pub flags: Flags,
}

impl Alternation {
    /// An alternation without flags.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), flags: Flags::default() }
    }
}
