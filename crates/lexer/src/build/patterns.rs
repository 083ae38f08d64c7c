//! Parses the patterns of a spec.

use crate::labels::Tag;
use crate::spec::{Alternation, Definition, Rule, Spec};
use lexloom_core::{Error, ErrorKind, Place, Result};
use lexloom_scan::{Definitions, Flags, Pattern, PatternError, PythonChars};

/// The parsed patterns of a spec.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    /// There is one for each rule, or one for each alternative if the spec has an alternation.
    pub parsed: Vec<Pattern>,
    /// The error for the first pattern that Python's `re` would read differently. It is held back
    /// because a builder may yet be told to allow such patterns.
    pub ambiguity: Option<Error>,
}

/// Parses all patterns of `spec`. If it has an alternation and no rules, this adds the rules.
pub fn parse(spec: &mut Spec, chars: &PythonChars) -> Result<Patterns> {
    if let Some(alternation) = &spec.alternation {
        return parse_alternation(alternation, &mut spec.rules, chars);
    }
    let mut parser = PatternParser::default();
    for definition in &spec.definitions {
        let Definition { name, pattern, .. } = definition;
        let subject = || format!("definition {name:?}: ");
        let refuse = |reason: String| Error::new(ErrorKind::Rule, subject() + &reason);
        check_definition_name(name).map_err(refuse)?;
        if !parser.define(definition, |error| pattern_error(subject(), pattern, error))? {
            return Err(refuse("it is defined twice".into()));
        }
    }
    for rule in &spec.rules {
        parser.add_rule(rule, |error| {
            pattern_error(format!("rule {:?}: ", rule.name), &rule.pattern, error)
        })?;
    }
    Ok(parser.finish())
}

/// Refuses a name that a pattern could not refer to.
pub fn check_definition_name(name: &str) -> Result<(), String> {
    let is_forbidden = |c: char| c.is_whitespace() || (c.is_ascii_punctuation() && c != '_');
    if name.is_empty()
        || name.starts_with(|c: char| c.is_ascii_digit())
        || name.contains(is_forbidden)
    {
        return Err("a definition's name is letters, digits and _, with no digit first".into());
    }
    Ok(())
}

/// Parses definitions and rules one at a time, so that the reader of a file can report the first
/// mistake in it. Each method takes a function that `locate`s a pattern's error in its source.
#[derive(Default)]
pub struct PatternParser {
    definitions: Definitions,
    patterns: Patterns,
}

impl PatternParser {
    /// Checks a definition, and lets later patterns use it. Returns whether its name is new.
    pub fn define(
        &mut self,
        definition: &Definition,
        locate: impl Fn(PatternError) -> Error,
    ) -> Result<bool> {
        let Definition { name, pattern, flags } = definition;
        let is_new = self.definitions.define(name, pattern, *flags).map_err(&locate)?;
        self.note_ambiguity(pattern, *flags, locate);
        Ok(is_new)
    }

    /// Parses the pattern of the next rule.
    pub fn add_rule(&mut self, rule: &Rule, locate: impl Fn(PatternError) -> Error) -> Result<()> {
        let tag = Tag::of_rule(self.patterns.parsed.len());
        let pattern =
            Pattern::parse(&rule.pattern, rule.flags, &self.definitions, tag.0).map_err(&locate)?;
        self.patterns.parsed.push(pattern);
        self.note_ambiguity(&rule.pattern, rule.flags, locate);
        Ok(())
    }

    pub fn finish(self) -> Patterns {
        self.patterns
    }

    fn note_ambiguity(
        &mut self,
        pattern: &str,
        flags: Flags,
        locate: impl Fn(PatternError) -> Error,
    ) {
        if self.patterns.ambiguity.is_none()
            && let Err(error) = Pattern::check_ambiguity(pattern, flags, &self.definitions)
        {
            self.patterns.ambiguity = Some(locate(error));
        }
    }
}

fn parse_alternation(
    alternation: &Alternation,
    rules: &mut Vec<Rule>,
    chars: &PythonChars,
) -> Result<Patterns> {
    let Alternation { pattern, flags } = alternation;
    let parsed = lexloom_scan::Alternation::from_python(pattern, *flags, chars, |failure| {
        let subject = failure.group.map_or(String::new(), |name| format!("rule {name:?}: "));
        pattern_error(subject, pattern, failure.error)
    })?;
    let group_count = parsed.names.len();
    if rules.is_empty() {
        for (index, name) in parsed.names.into_iter().enumerate() {
            rules.push(Rule::new(name.unwrap_or_else(|| index.to_string()), ""));
        }
    }
    let stands_for_group = |rule: &Rule| rule.pattern.is_empty() && rule.modes.is_empty();
    if rules.len() != group_count || !rules.iter().all(stands_for_group) {
        let message = format!(
            "the alternation needs a rule for each of its {group_count} groups, \
             with neither a pattern nor modes"
        );
        return Err(Error::new(ErrorKind::Rule, message));
    }
    Ok(Patterns { parsed: parsed.patterns, ambiguity: None })
}

/// An error that points into a pattern which comes from no file. Its message starts with `subject`.
fn pattern_error(subject: String, pattern: &str, error: PatternError) -> Error {
    let message = subject + &error.message;
    Error::new(ErrorKind::Rule, message).at(pattern.into(), Place::START, error.span)
}
