//! Rules from any source → a checked, compiled [`Lexer`].

use crate::lexer::{Kind, Label};
use crate::rule::{MAIN_MODE, ModeSwitch};
use crate::{Action, Flags, Keywords, Lexer, OnError, Policy, Rule, preset_rules, rule_file};
use hashbrown::HashMap;
use lexloom_core::text::utf8;
use lexloom_core::{Error, ErrorKind, Place, Result};
use lexloom_scan::{Alternation, Automaton, Definitions, Effect, GroupError};
use lexloom_scan::{Pattern, PatternError, PythonChars, Rules, Switch};
use std::ops::Range;
use std::path::Path;

/// A rule file, kept so that errors can point into it.
pub(crate) struct File {
    name: String,
    pub text: String,
}

impl File {
    pub fn error(&self, message: impl Into<String>, span: Range<usize>) -> Error {
        let error = Error::new(ErrorKind::Rule, message).in_file(&self.name);
        error.at(self.text.as_str().into(), Place::START, span)
    }
}

/// Rules whose patterns have been read, with settings that can still change.
pub struct Builder {
    pub(crate) rules: Vec<Rule>,
    /// Each pattern, beside the rule whose modes it is in.
    patterns: Vec<(Pattern, usize)>,
    pub(crate) policy: Policy,
    pub(crate) on_error: OnError,
    keywords: Option<Keywords>,
    whole_words: bool,
    pub(crate) file: Option<File>,
    /// The refusal of the first pattern that Python's `re` would read differently.
    pub(crate) ambiguity: Option<Error>,
}

impl Builder {
    pub(crate) fn empty() -> Self {
        let (policy, on_error) = Default::default();
        Self {
            rules: Vec::new(),
            patterns: Vec::new(),
            policy,
            on_error,
            keywords: None,
            whole_words: true,
            file: None,
            ambiguity: None,
        }
    }

    pub(crate) fn add(&mut self, rule: Rule, pattern: Pattern) {
        self.patterns.push((pattern, self.rules.len()));
        self.rules.push(rule);
    }

    /// Starts from [`Rule`]s, or from pairs of a name and a pattern.
    pub fn new(rules: impl IntoIterator<Item = impl Into<Rule>>) -> Result<Self> {
        let (mut builder, definitions) = (Self::empty(), Definitions::default());
        for (tag, rule) in (0..).zip(rules) {
            let rule: Rule = rule.into();
            let pattern = Pattern::parse(&rule.pattern, Flags::default(), &definitions, tag)
                .map_err(|error| pattern_error(Some(&rule.name), &rule.pattern, error))?;
            if let Err(error) =
                Pattern::check_ambiguity(&rule.pattern, Flags::default(), &definitions)
            {
                builder.ambiguity.get_or_insert(pattern_error(
                    Some(&rule.name),
                    &rule.pattern,
                    error,
                ));
            }
            builder.add(rule, pattern);
        }
        Ok(builder)
    }

    /// Starts from one pattern in Python's syntax whose groups are the tokens; the first match wins.
    pub fn from_alternation(pattern: &str) -> Result<Self> {
        static CHARS: PythonChars = PythonChars::new(None);
        Self::from_python(pattern, Flags::default(), &CHARS)
    }

    /// Like [`Self::from_alternation`], as one Python would read the pattern with these flags.
    pub fn from_python(pattern: &str, flags: Flags, chars: &PythonChars) -> Result<Self> {
        let Alternation { patterns, names } =
            Alternation::parse(pattern, flags, chars).map_err(|GroupError { group, error }| {
                pattern_error(group.as_deref(), pattern, error)
            })?;
        let rule = |(kind, name): (usize, Option<String>)| {
            Rule::new(name.unwrap_or_else(|| kind.to_string()), "")
        };
        Ok(Self {
            rules: names.into_iter().enumerate().map(rule).collect(),
            patterns: patterns.into_iter().map(|pattern| (pattern, 0)).collect(),
            policy: Policy::First,
            ..Self::empty()
        })
    }

    /// Starts from a rule file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Error::from(error).in_file(&name))?;
        Self::from_rule_text(&name, &bytes)
    }

    /// Starts from the contents of a rule file, which errors call `name`.
    pub fn from_rule_text(name: &str, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<Self> {
        let bytes = text.as_ref();
        let bytes = bytes.strip_prefix(lexloom_core::text::BYTE_ORDER_MARK).unwrap_or(bytes);
        let text = utf8(bytes, Place::START)
            .map_err(|error| error.with_kind(ErrorKind::Rule).in_file(name))?;
        rule_file::read(File { name: name.into(), text: text.into() })
    }

    /// Starts from a preset: `words`, `json`, `c` or `xml`.
    pub fn preset(name: &str) -> Result<Self> {
        Self::from_rule_text(name, preset_rules(name)?)
    }

    /// Gives spellings such as `\<` and `[+--]` the meaning that they have in the `regex` crate.
    /// By default [`Self::build`] refuses them, because Python's `re` reads them differently.
    pub fn allow_ambiguous_patterns(self) -> Self {
        Self { ambiguity: None, ..self }
    }

    /// Sets which match wins.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Sets what becomes of text that no rule matches.
    pub fn on_error(self, on_error: OnError) -> Self {
        Self { on_error, ..self }
    }

    /// Gives the lexer these keywords, which may be shared with others.
    pub fn keywords(self, keywords: impl Into<Keywords>) -> Self {
        Self { keywords: Some(keywords.into()), ..self }
    }

    /// Sets whether a keyword must not end in the middle of a word, as is the default.
    pub fn whole_words(self, whole_words: bool) -> Self {
        Self { whole_words, ..self }
    }

    /// Skips the rules with these names, and no others.
    pub fn skip(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.rules.iter_mut().for_each(|rule| rule.is_skipped = false);
        for name in names {
            self.change(name.as_ref(), |rule| rule.is_skipped = true)?;
        }
        Ok(self)
    }

    /// Gives the rules with this name an action, or none.
    pub fn action(mut self, name: &str, action: impl Into<Option<Action>>) -> Result<Self> {
        let action = action.into();
        self.change(name, |rule| rule.action = action.clone())?;
        Ok(self)
    }

    fn change(&mut self, name: &str, change: impl Fn(&mut Rule)) -> Result<()> {
        match self.rules.iter_mut().filter(|rule| rule.name == name).map(change).count() {
            0 => Err(Error::new(ErrorKind::Rule, format!("no rule is named {name:?}"))),
            _ => Ok(()),
        }
    }

    /// Checks the rules against each other, and compiles them.
    pub fn build(mut self) -> Result<Lexer> {
        if let Some(error) = self.ambiguity.take() {
            return Err(error);
        }
        let (patterns, owners): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.patterns).into_iter().unzip();
        let mut numbers = HashMap::from([(MAIN_MODE, 0)]);
        let mut modes = vec![Vec::new()];
        for (pattern, rule) in owners.iter().map(|&owner| &self.rules[owner]).enumerate() {
            let main = rule.modes.is_empty().then_some(MAIN_MODE);
            for name in rule.modes.iter().map(String::as_str).chain(main) {
                let next = numbers.len();
                let number = *numbers.entry(name).or_insert(next);
                modes.resize(numbers.len(), Vec::new());
                modes[number].push(pattern);
            }
        }
        if modes[0].is_empty()
            && self.keywords.as_ref().is_none_or(|keywords| keywords.read().is_empty())
        {
            let error = Error::new(
                ErrorKind::Rule,
                "there is no rule in the mode \"main\", where scans start",
            );
            return Err(self.file.iter().fold(error, |error, file| error.in_file(&file.name)));
        }
        let effects =
            self.rules.iter().map(|rule| self.effect(rule, &numbers)).collect::<Result<_>>()?;
        let rules =
            Rules { patterns, modes, effects, policy: self.policy, unmatched: self.on_error };
        let automaton = Automaton::new(rules).map_err(|error| {
            self.rule_error(&self.rules[error.tag as usize], &error.to_string())
        })?;

        let mut mode_names = vec![String::new(); numbers.len()];
        numbers.into_iter().for_each(|(name, number)| mode_names[number] = name.into());
        let label = |(index, rule): (Kind, Rule)| Label {
            kind: rule.kind.unwrap_or(index),
            name: rule.name,
            action: rule.action,
            is_skipped: rule.is_skipped,
        };
        let labels: Vec<_> = (0..).zip(self.rules).map(label).collect();
        let has_plain_kinds = (0..).zip(&labels).all(|(index, label)| label.kind == index);
        let numbered = labels.iter().enumerate().rev().filter(|_| !has_plain_kinds);
        Ok(Lexer {
            rules_by_kind: numbered.map(|(rule, label)| (label.kind, rule)).collect(),
            keywords: self.keywords.unwrap_or_default(),
            whole_words: self.whole_words,
            on_error: self.on_error,
            automaton,
            labels,
            mode_names,
        })
    }

    fn effect(&self, rule: &Rule, modes: &HashMap<&str, usize>) -> Result<Effect> {
        let fail = |message: &str| self.rule_error(rule, message);
        let number = |mode: &str| match modes.get(mode) {
            Some(&number) => Ok(number as u32),
            None => Err(fail(&format!("it enters the mode {mode:?}, which has no rules"))),
        };
        if rule.kind.is_some_and(|kind| kind < 0) {
            return Err(fail("a kind must not be negative"));
        }
        let switch = match &rule.switches[..] {
            [] => None,
            [ModeSwitch::Push(mode)] => Some(Switch::Push(number(mode)?)),
            [ModeSwitch::Goto(mode)] => Some(Switch::Goto(number(mode)?)),
            [ModeSwitch::Pop] => Some(Switch::Pop),
            _ => return Err(fail("it may have only one of push, pop and goto")),
        };
        let acts = !rule.is_skipped && rule.action.as_ref().is_some_and(Action::runs_at_once);
        Ok(Effect { skip: rule.is_skipped, switch, acts })
    }

    fn rule_error(&self, rule: &Rule, message: &str) -> Error {
        let message = format!("rule {:?}: {message}", rule.name);
        match &self.file {
            Some(file) => file.error(message, rule.site.clone()),
            None => Error::new(ErrorKind::Rule, message),
        }
    }
}

fn pattern_error(
    rule: Option<&str>,
    pattern: &str,
    PatternError { message, span }: PatternError,
) -> Error {
    let rule = rule.map_or(String::new(), |name| format!("rule {name:?}: "));
    Error::new(ErrorKind::Rule, rule + &message).at(pattern.into(), Place::START, span)
}
