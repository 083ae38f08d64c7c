//! The builder, which fills a spec from any source and lets its settings be changed.

use super::compile::compile;
use super::file_map::{File, FileMap};
use super::patterns::{self, Patterns};
use super::presets::preset_rules;
use super::rule_file;
use crate::action::Action;
use crate::keywords::Keywords;
use crate::lexer::Lexer;
use crate::spec::{Alternation, Rule, Spec};
use lexloom_core::text::{BYTE_ORDER_MARK, utf8};
use lexloom_core::{Error, ErrorKind, Place, Result};
use lexloom_scan::{Policy, PythonChars, Unmatched as OnError};
use std::path::Path;

/// A lexer whose patterns have been checked, and whose settings can still be changed.
///
/// ```
/// use lexloom_lexer::{Builder, ERROR_KIND, Lexer, OnError};
///
/// let lexer = Lexer::builder([("word", r"\w+")])?.on_error(OnError::Token).build()?;
/// assert_eq!(lexer.scan("a?")?.kinds(), [0, ERROR_KIND]);
///
/// let lexer = Builder::preset("words")?.skip(["space", "punctuation"])?.build()?;
/// assert_eq!(lexer.scan("one, two")?.len(), 2);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Builder {
    /// No method changes the patterns or the number of rules, so the other fields stay true to it.
    spec: Spec,
    patterns: Patterns,
    file_map: Option<FileMap>,
}

/// Like [`Builder::from_spec`], with the character tables of a particular Python for an alternation.
pub fn builder_with_chars(mut spec: Spec, chars: &PythonChars) -> Result<Builder> {
    let patterns = patterns::parse(&mut spec, chars)?;
    Ok(Builder { spec, patterns, file_map: None })
}

impl Builder {
    /// Starts from [`Rule`]s, or from pairs of a name and a pattern.
    pub fn new(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Result<Self> {
        Self::from_spec(Spec::new(rules))
    }

    /// Starts from a description.
    pub fn from_spec(spec: Spec) -> Result<Self> {
        static BUILT_IN_CHARS: PythonChars = PythonChars::new(None);
        builder_with_chars(spec, &BUILT_IN_CHARS)
    }

    /// Starts from one pattern in Python's syntax, whose groups are the tokens. The first
    /// alternative that matches wins.
    pub fn from_alternation(pattern: &str) -> Result<Self> {
        Self::from_spec(Spec::from_alternation(Alternation::new(pattern)))
    }

    /// Starts from a rule file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Error::from(error).in_file(&name))?;
        Self::from_rule_text(&name, &bytes)
    }

    /// Starts from the contents of a rule file. Errors give `name` as the name of the file.
    pub fn from_rule_text(name: &str, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        let bytes = text.as_ref();
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let text = utf8(bytes, Place::START)
            .map_err(|error| error.with_kind(ErrorKind::Rule).in_file(name))?;
        let file = File { name: name.into(), text: text.into() };
        let rule_file::Contents { spec, patterns, rule_spans } = rule_file::read(&file)?;
        Ok(Self { spec, patterns, file_map: Some(FileMap { file, rule_spans }) })
    }

    /// Starts from a preset: `words`, `json`, `c` or `xml`.
    pub fn preset(name: &str) -> Result<Self> {
        Self::from_rule_text(name, preset_rules(name)?)
    }

    /// The description so far.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Gives spellings such as `\<` and `[+--]` the meaning that they have in the `regex` crate.
    /// By default [`Self::build`] refuses them, because Python's `re` reads them differently.
    pub fn allow_ambiguous_patterns(mut self) -> Self {
        self.spec.allow_ambiguous_patterns = true;
        self
    }

    /// Sets which match wins.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.spec.policy = policy;
        self
    }

    /// Sets what becomes of text that no rule matches.
    pub fn on_error(mut self, on_error: OnError) -> Self {
        self.spec.on_error = on_error;
        self
    }

    /// Gives the lexer these keywords, which other lexers may share.
    pub fn keywords(mut self, keywords: impl Into<Keywords>) -> Self {
        self.spec.keywords = keywords.into();
        self
    }

    /// Sets whether a keyword must not end in the middle of a word. The default is `true`.
    pub fn whole_words(mut self, whole_words: bool) -> Self {
        self.spec.whole_words = whole_words;
        self
    }

    /// Skips the rules with these names, and no others. It fails if a name belongs to no rule.
    pub fn skip(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        for rule in &mut self.spec.rules {
            rule.skip = false;
        }
        for name in names {
            for rule in self.rules_named(name.as_ref())? {
                rule.skip = true;
            }
        }
        Ok(self)
    }

    /// Sets or removes the action of the rules with this name. It fails if there is no such rule.
    pub fn action(mut self, name: &str, action: impl Into<Option<Action>>) -> Result<Self> {
        let action = action.into();
        for rule in self.rules_named(name)? {
            rule.action = action.clone();
        }
        Ok(self)
    }

    /// Checks the rules against each other, and compiles them.
    pub fn build(self) -> Result<Lexer> {
        compile(self.spec, self.patterns, self.file_map.as_ref())
    }

    fn rules_named(&mut self, name: &str) -> Result<Vec<&mut Rule>> {
        let rules: Vec<_> = self.spec.rules.iter_mut().filter(|rule| rule.name == name).collect();
        if rules.is_empty() {
            return Err(Error::new(ErrorKind::Rule, format!("no rule is named {name:?}")));
        }
        Ok(rules)
    }
}
