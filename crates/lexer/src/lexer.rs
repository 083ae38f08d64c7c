//! A compiled lexer.

use crate::{Action, Builder, Columns, OnError, Progress, Rule, Source, Stream, Tokens, Value};
use hashbrown::HashMap;
use lexloom_core::{Result, Text};
use lexloom_scan::{Automaton, Counts};
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

/// The number that stands for a rule in [`Tokens::kinds`].
pub type Kind = i32;

/// The kind of an error token, whose name is `error`.
pub const ERROR_KIND: Kind = -1;

/// What a rule's tokens are called and worth.
pub(crate) struct Label {
    pub name: String,
    pub kind: Kind,
    pub action: Option<Action>,
    pub is_skipped: bool,
}

/// Turns text into tokens. Any number of threads may use one at a time.
///
/// The constructors here take every default; a [`Builder`] changes them.
pub struct Lexer {
    pub(crate) automaton: Automaton,
    pub(crate) labels: Vec<Label>,
    pub(crate) mode_names: Vec<String>,
    pub(crate) on_error: OnError,
    /// Whether every rule's kind is its index.
    pub(crate) has_plain_kinds: bool,
}

impl Lexer {
    pub(crate) fn assemble(
        automaton: Automaton,
        labels: Vec<Label>,
        mode_names: Vec<String>,
        on_error: OnError,
    ) -> Self {
        let has_plain_kinds = (0..).zip(&labels).all(|(index, label)| label.kind == index);
        Self { automaton, labels, mode_names, on_error, has_plain_kinds }
    }

    /// A lexer from [`Rule`]s, or from pairs of a name and a pattern.
    pub fn new(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Result<Self> {
        Builder::new(rules)?.build()
    }

    /// A lexer from one pattern in Python's syntax whose groups are the tokens.
    pub fn from_alternation(pattern: &str) -> Result<Self> {
        Builder::from_alternation(pattern)?.build()
    }

    /// A lexer from a rule file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Builder::from_file(path)?.build()
    }

    /// One of the lexers that come built in: `words`, `json`, `c` or `xml`.
    pub fn preset(name: &str) -> Result<Self> {
        Builder::preset(name)?.build()
    }

    /// The tokens of `text`, a `str` or bytes. Offsets count bytes.
    pub fn scan<'a, T: Source + ?Sized>(&'a self, text: &'a T) -> Result<Tokens<'a, T>> {
        let mut columns = Columns::default();
        columns.fill(self, &mut Progress::default(), text.as_text(), true, &mut || false)?;
        Ok(Tokens::new(self, text, Cow::Owned(columns)))
    }

    /// Like [`Self::scan`], but uses the memory of `columns` again.
    pub fn scan_into<'a, T: Source + ?Sized>(
        &'a self,
        text: &'a T,
        columns: &'a mut Columns,
    ) -> Result<Tokens<'a, T>> {
        columns.fill(self, &mut Progress::default(), text.as_text(), true, &mut || false)?;
        Ok(Tokens::new(self, text, Cow::Borrowed(columns)))
    }

    /// How many tokens of `text` have each name, in the order of the rules. No token is kept.
    pub fn count<T: Source + ?Sized>(&self, text: &T) -> Result<Vec<(&str, u64)>> {
        let mut counts = Counts::default();
        Progress::default().scan(self, text.as_text(), true, &mut counts, &mut || false)?;
        Ok(self.counts_by_name(&counts))
    }

    /// The tokens of all that `reader` gives, a batch at a time, in bounded memory.
    pub fn stream<R: Read>(&self, reader: R) -> Stream<'_, R> {
        Stream::new(self, reader)
    }

    /// The number of rules.
    pub fn rule_count(&self) -> usize {
        self.labels.len()
    }

    /// The name of the rule with this index; `error` for an error token's.
    #[inline]
    pub fn name(&self, rule: u32) -> &str {
        self.labels.get(rule as usize).map_or("error", |label| &label.name)
    }

    /// The kind of the rule with this index; [`ERROR_KIND`] for an error token's.
    #[inline]
    pub fn kind(&self, rule: u32) -> Kind {
        self.labels.get(rule as usize).map_or(ERROR_KIND, |label| label.kind)
    }

    /// The action of the rule with this index.
    pub fn action(&self, rule: u32) -> Option<&Action> {
        self.labels.get(rule as usize)?.action.as_ref()
    }

    /// Sums the counts of the rules that share a name.
    pub fn counts_by_name(&self, counts: &Counts) -> Vec<(&str, u64)> {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_unstable();
        let (mut sums, mut rows) = (Vec::new(), HashMap::new());
        for (rule, count) in counts {
            let name = self.name(rule);
            let row = *rows.entry(name).or_insert_with(|| {
                sums.push((name, 0));
                sums.len() - 1
            });
            sums[row].1 += count;
        }
        sums
    }

    /// What a rule's action makes of a token's text, or why it makes nothing.
    pub(crate) fn value(&self, rule: u32, token: Text) -> Result<Value, String> {
        let text = token.to_str().ok_or("it is not valid Unicode")?;
        self.action(rule)
            .map_or_else(|| Ok(Value::Text(text.to_string())), |action| action.apply(&text))
    }
}

impl std::fmt::Debug for Lexer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lexer ")?;
        f.debug_list().entries(self.labels.iter().map(|label| &label.name)).finish()
    }
}
