//! A compiled lexer.

use crate::keywords::KEYWORD;
use crate::{
    Action, Builder, Columns, Keywords, OnError, Progress, Rule, Source, Stream, Tokens, Value,
};
use hashbrown::HashMap;
use lexloom_core::{Error, ErrorKind, Result, Text};
use lexloom_scan::{Automaton, Caller, Counts, UNMATCHED};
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
    /// The first rule of each kind. Empty if every rule's kind is its index.
    pub(crate) rules_by_kind: HashMap<Kind, usize>,
    pub(crate) keywords: Keywords,
    pub(crate) whole_words: bool,
}

impl Lexer {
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
        columns.fill_acting(self, &mut Progress::default(), text.as_text(), true)?;
        Ok(Tokens::new(self, text, Cow::Owned(columns)))
    }

    /// Like [`Self::scan`], but uses the memory of `columns` again.
    pub fn scan_into<'a, T: Source + ?Sized>(
        &'a self,
        text: &'a T,
        columns: &'a mut Columns,
    ) -> Result<Tokens<'a, T>> {
        columns.fill_acting(self, &mut Progress::default(), text.as_text(), true)?;
        Ok(Tokens::new(self, text, Cow::Borrowed(columns)))
    }

    /// How many tokens of `text` have each name, in the order of the rules. No token is kept.
    pub fn count<T: Source + ?Sized>(&self, text: &T) -> Result<Vec<(&str, u64)>> {
        let (mut counts, text) = (Counts::default(), text.as_text());
        Progress::default().count(
            self,
            text,
            true,
            &mut counts,
            &mut self.actor(text, |_, _| {}),
        )?;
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

    /// The lexer's keywords, which may be changed at any time.
    pub fn keywords(&self) -> &Keywords {
        &self.keywords
    }

    /// The index of the rule that a token with this [tag](crate::Token::tag) takes its name from.
    /// After the rules' indices come one for other keywords and one for error tokens.
    #[inline]
    pub fn namesake(&self, tag: u32) -> usize {
        let (rules, kind) = (self.labels.len(), tag & !KEYWORD);
        match tag {
            ..KEYWORD => tag as usize,
            UNMATCHED => rules + 1,
            _ if self.rules_by_kind.is_empty() => rules.min(kind as usize),
            _ => self.rules_by_kind.get(&(kind as Kind)).copied().unwrap_or(rules),
        }
    }

    /// The name of a token with this tag, or of this [`Self::namesake`].
    #[inline]
    pub fn name(&self, tag: u32) -> &str {
        let rule = self.namesake(tag);
        let other = if rule == self.labels.len() { "keyword" } else { "error" };
        self.labels.get(rule).map_or(other, |label| &label.name)
    }

    /// The kind of a token with this tag.
    #[inline]
    pub fn kind(&self, tag: u32) -> Kind {
        self.labels.get(tag as usize).map_or_else(|| Self::plain_kind(tag), |label| label.kind)
    }

    /// The same, where every rule's kind is its index.
    #[inline]
    pub(crate) fn plain_kind(tag: u32) -> Kind {
        if tag == UNMATCHED { ERROR_KIND } else { (tag & !KEYWORD) as Kind }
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

    /// What the action of the rule with this tag makes of a token's text. An error has no place yet.
    pub fn value(&self, tag: u32, token: Text) -> Result<Value> {
        let value =
            token.to_str().ok_or_else(|| "it is not valid Unicode".into()).and_then(|text| {
                self.action(tag)
                    .map_or_else(|| Ok(Value::Text(text.to_string())), |action| action.apply(&text))
            });
        value.map_err(|why| self.no_value(tag, &why))
    }

    /// The error for a token with this tag that has no value.
    pub fn no_value(&self, tag: u32, why: &str) -> Error {
        Error::new(
            ErrorKind::Lex,
            format!("this token of rule {:?} has no value: {why}", self.name(tag)),
        )
    }

    /// Runs the closures of a scan of `window`, and gives `keep` each token's start and value.
    pub(crate) fn actor(&self, window: Text, mut keep: impl FnMut(usize, Value)) -> impl Caller {
        move |tag, span: std::ops::Range<usize>| {
            self.value(tag, window.slice(span.clone())).map(|value| keep(span.start, value))
        }
    }
}

impl std::fmt::Debug for Lexer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lexer ")?;
        f.debug_list().entries(self.labels.iter().map(|label| &label.name)).finish()
    }
}
