//! What the scan engine's tags mean to a lexer: names, kinds and values.

use crate::action::{Action, Value};
use crate::spec::{ERROR_KIND, Kind, Rule};
use hashbrown::HashMap;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_scan::{Counts, UNMATCHED};

/// The number by which the scan engine reports what a token is.
///
/// | tag | token |
/// |---|---|
/// | top bit clear | a match of the rule with that index |
/// | top bit set | a keyword, whose kind is in the other bits |
/// | all bits set | text that no rule matches |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Tag(pub u32);

const KEYWORD_BIT: u32 = 1 << 31;

impl Tag {
    /// The tag of the rule with this index.
    #[inline]
    pub fn of_rule(index: usize) -> Self {
        Self(index as u32)
    }

    /// The tag of a keyword of this kind.
    #[inline]
    pub(crate) fn of_keyword(kind: Kind) -> Self {
        Self(KEYWORD_BIT | kind as u32)
    }

    /// The index of the rule, unless this is a keyword or unmatched text.
    #[inline]
    pub fn rule(self) -> Option<usize> {
        if self.0 < KEYWORD_BIT { Some(self.0 as usize) } else { None }
    }

    /// The token's kind, provided that every rule's kind is its index.
    #[inline]
    pub(crate) fn default_kind(self) -> Kind {
        if self.0 == UNMATCHED { ERROR_KIND } else { (self.0 & !KEYWORD_BIT) as Kind }
    }
}

/// Converts a value of the keywords' lexicon to a kind, if it is in range.
#[inline]
pub(crate) fn keyword_kind(value: i64) -> Option<Kind> {
    // A keyword of the greatest kind would have the tag of unmatched text.
    if (0..i64::from(Kind::MAX)).contains(&value) { Some(value as Kind) } else { None }
}

/// What one rule's tokens are called, and how they get their value.
#[derive(Debug)]
struct Label {
    name: String,
    kind: Kind,
    action: Option<Action>,
}

/// Gives the name, the kind and the value of a token from its [`Tag`].
#[derive(Debug)]
pub struct Labels {
    rules: Vec<Label>,
    /// The index of the first rule of each kind. It is empty if every rule's kind is its index.
    first_rule_of_kind: HashMap<Kind, usize>,
}

impl Labels {
    pub(crate) fn new(rules: &[Rule]) -> Self {
        let mut labels = Vec::with_capacity(rules.len());
        let mut has_default_kinds = true;
        for (index, rule) in (0..).zip(rules) {
            let kind = rule.kind.unwrap_or(index);
            has_default_kinds &= kind == index;
            labels.push(Label { name: rule.name.clone(), kind, action: rule.action.clone() });
        }
        let mut first_rule_of_kind = HashMap::new();
        if !has_default_kinds {
            for (index, label) in labels.iter().enumerate() {
                first_rule_of_kind.entry(label.kind).or_insert(index);
            }
        }
        Self { rules: labels, first_rule_of_kind }
    }

    /// The number of rules.
    #[inline]
    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Whether every rule's kind is its index.
    #[inline]
    pub(crate) fn has_default_kinds(&self) -> bool {
        self.first_rule_of_kind.is_empty()
    }

    /// All names that a token can have: each rule's, then `keyword`, then `error`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.rules.len() + 2).map(|index| self.name_at(index))
    }

    /// The index of a token's name among [`Self::names`]. A keyword has the name of the first rule
    /// of its kind, if there is one.
    #[inline]
    pub fn name_index(&self, tag: Tag) -> usize {
        if let Some(rule) = tag.rule() {
            return rule;
        }
        let keyword_index = self.rules.len();
        if tag.0 == UNMATCHED {
            return keyword_index + 1;
        }
        let kind = tag.default_kind();
        if self.has_default_kinds() {
            keyword_index.min(kind as usize)
        } else {
            self.first_rule_of_kind.get(&kind).copied().unwrap_or(keyword_index)
        }
    }

    #[inline]
    fn name_at(&self, index: usize) -> &str {
        match self.rules.get(index) {
            Some(label) => &label.name,
            None if index == self.rules.len() => "keyword",
            None => "error",
        }
    }

    /// A token's name.
    #[inline]
    pub fn name(&self, tag: Tag) -> &str {
        self.name_at(self.name_index(tag))
    }

    /// A token's kind.
    #[inline]
    pub fn kind(&self, tag: Tag) -> Kind {
        match self.rules.get(tag.0 as usize) {
            Some(label) => label.kind,
            None => tag.default_kind(),
        }
    }

    /// The action of a token's rule. Keywords and error tokens have none.
    pub fn action(&self, tag: Tag) -> Option<&Action> {
        self.rules.get(tag.0 as usize)?.action.as_ref()
    }

    /// Runs a token's action on its text. The caller must add the token's place to an error.
    pub fn value(&self, tag: Tag, text: Text) -> Result<Value> {
        let Some(text) = text.to_str() else {
            return Err(self.value_error(tag, "it is not valid Unicode"));
        };
        match self.action(tag) {
            Some(action) => action.apply(&text).map_err(|reason| self.value_error(tag, &reason)),
            None => Ok(Value::Text(text.into_owned())),
        }
    }

    /// The error for a token whose text cannot be converted to a value.
    pub fn value_error(&self, tag: Tag, reason: &str) -> Error {
        let message = format!("this token of rule {:?} has no value: {reason}", self.name(tag));
        Error::new(ErrorKind::Lex, message)
    }

    /// Sums the counts of the rules that share a name, in the order of the rules.
    pub fn counts_by_name(&self, counts: &Counts) -> Vec<(&str, u64)> {
        let mut counts_by_tag: Vec<_> = counts.iter().collect();
        counts_by_tag.sort_unstable();
        let mut sums = Vec::new();
        let mut row_of_name = HashMap::new();
        for (tag, count) in counts_by_tag {
            let name = self.name(Tag(tag));
            let row = *row_of_name.entry(name).or_insert(sums.len());
            if row == sums.len() {
                sums.push((name, 0));
            }
            sums[row].1 += count;
        }
        sums
    }
}
