//! Reads a rule file. docs/lexer.md describes the format.

use crate::action::unquote;
use crate::builder::File;
use crate::{Builder, Flags, OnError, Policy, Rule};
use lexloom_core::{Error, Result};
use lexloom_scan::{Definitions, Pattern, PatternError};
use std::ops::Range;

/// The policy that files, Python and the command line call `name`.
pub fn policy_named(name: &str) -> Result<Policy, String> {
    match name {
        "longest" => Ok(Policy::Longest),
        "first" => Ok(Policy::First),
        _ => Err(format!("the policy must be \"longest\" or \"first\", not {name:?}")),
    }
}

/// The treatment of unmatched text that files, Python and the command line call `name`.
pub fn on_error_named(name: &str) -> Result<OnError, String> {
    match name {
        "raise" => Ok(OnError::Raise),
        "token" => Ok(OnError::Token),
        "skip" => Ok(OnError::Skip),
        _ => Err(format!("on_error must be \"raise\", \"token\" or \"skip\", not {name:?}")),
    }
}

pub(crate) fn read(file: File) -> Result<Builder> {
    let (builder, definitions) = (Builder::empty(), Definitions::default());
    let mut reader = Reader { file: &file, at: 0, builder, definitions, modes: Vec::new() };
    while reader.at < file.text.len() {
        reader.line()?;
    }
    let mut builder = reader.builder;
    builder.file = Some(file);
    Ok(builder)
}

/// A pattern as the file has it.
struct Written {
    pattern: String,
    flags: Flags,
    span: Range<usize>,
    is_literal: bool,
}

struct Reader<'a> {
    file: &'a File,
    at: usize,
    builder: Builder,
    definitions: Definitions,
    /// Those of the last `[heading]`.
    modes: Vec<String>,
}

impl<'a> Reader<'a> {
    fn line(&mut self) -> Result<()> {
        if self.eat('%') {
            self.setting()?;
        } else if self.eat('[') {
            self.heading()?;
        } else if !self.is_at_line_end() {
            self.rule()?;
        }
        if !self.is_at_line_end() {
            return Err(self.error_here("expected the end of the line"));
        }
        self.take(|c| c != '\n' && c != '\r');
        self.take(|c| c == '\n' || c == '\r');
        Ok(())
    }

    fn setting(&mut self) -> Result<()> {
        let (name, span) = self.word("a setting")?;
        match name {
            "policy" => self.builder.policy = self.value("a policy", policy_named)?,
            "on_error" => {
                self.builder.on_error = self.value("raise, token or skip", on_error_named)?
            }
            "define" => {
                let (name, span) = self.word("a name")?;
                if name.starts_with(|c: char| c.is_ascii_digit()) || name.contains(['-', '.']) {
                    let message =
                        "a definition's name is letters, digits and _, with no digit first";
                    return Err(self.file.error(message, span));
                }
                let written = self.pattern()?;
                let is_new = self.definitions.define(name, &written.pattern, written.flags);
                if !is_new
                    .map_err(|error| self.pattern_error("definition", name, &written, error))?
                {
                    return Err(self.file.error(format!("{name} is defined twice"), span));
                }
                self.note_ambiguity("definition", name, &written);
            }
            _ => {
                let error = self.file.error(format!("no setting is named {name:?}"), span);
                return Err(error.with_help("there are %policy, %on_error and %define"));
            }
        }
        Ok(())
    }

    fn heading(&mut self) -> Result<()> {
        self.modes.clear();
        loop {
            let (mode, _) = self.word("a mode")?;
            self.modes.push(mode.into());
            if self.eat(']') {
                return Ok(());
            }
            if !self.eat(',') {
                return Err(self.error_here("expected , or ]"));
            }
        }
    }

    fn rule(&mut self) -> Result<()> {
        let (name, site) = self.word("a rule's name")?;
        let written = self.pattern()?;
        let tag = self.builder.rules.len() as u32;
        let pattern = Pattern::parse(&written.pattern, written.flags, &self.definitions, tag)
            .map_err(|error| self.pattern_error("rule", name, &written, error))?;
        self.note_ambiguity("rule", name, &written);
        let mut rule = Rule { site, modes: self.modes.clone(), ..Rule::new(name, "") };
        while !self.is_at_line_end() {
            rule = self.option(rule)?;
        }
        self.builder.add(rule, pattern);
        Ok(())
    }

    fn note_ambiguity(&mut self, what: &str, name: &str, written: &Written) {
        let checked = Pattern::check_ambiguity(&written.pattern, written.flags, &self.definitions);
        if let Err(error) = checked
            && !written.is_literal
        {
            let error = self.pattern_error(what, name, written, error);
            self.builder.ambiguity.get_or_insert(error);
        }
    }

    fn option(&mut self, rule: Rule) -> Result<Rule> {
        const HELP: &str = "there are skip, pop, push=MODE, goto=MODE, kind=NUMBER and action=NAME";
        let (option, span) = self.word("an option").map_err(|error| error.with_help(HELP))?;
        let kind =
            |kind: &str| kind.parse().map_err(|_| format!("{kind} is not a number below 2³¹"));
        Ok(match (option, self.eat('=')) {
            ("skip", false) => rule.skip(),
            ("pop", false) => rule.pop(),
            ("push", true) => rule.push(self.word("a mode")?.0),
            ("goto", true) => rule.goto(self.word("a mode")?.0),
            ("kind", true) => rule.kind(self.value("a number", kind)?),
            ("action", true) => rule.action(self.value("an action", str::parse)?),
            _ => return Err(self.file.error("unknown option", span).with_help(HELP)),
        })
    }

    fn pattern(&mut self) -> Result<Written> {
        let Some(delimiter) = ['/', '"', '\''].into_iter().find(|&c| self.eat(c)) else {
            return Err(self
                .error_here("expected a pattern")
                .with_help("write /a regex/ or \"a literal\""));
        };
        let span = self.delimited(delimiter)?;
        let (text, is_literal) = (&self.file.text, delimiter != '/');
        let opening = span.start - 1..span.start;
        let mut flags = Flags::default();
        let letters = self.take(char::is_alphanumeric);
        let are_flags = letters.chars().all(|c| (c == 'i' || !is_literal) && flags.set(c, true));
        if text[span.clone()].contains(['\n', '\r']) && !(are_flags && flags.verbose) {
            let error = self.file.error("this pattern is not closed on its line", opening);
            return Err(error.with_help("only a regex with the flag x may take several lines"));
        }
        if !are_flags {
            let error = self.file.error("unknown flag", self.at - letters.len()..self.at);
            return Err(error.with_help(r"a regex takes i, m, s and x, a literal i; \/ is a slash"));
        }
        let pattern = if is_literal {
            let quoted = opening.start..span.end + 1;
            let literal =
                unquote(&text[quoted.clone()]).map_err(|why| self.file.error(why, quoted))?;
            literal
                .chars()
                .map(|c| format!("{}{c}", if is_special(c) { "\\" } else { "" }))
                .collect()
        } else {
            text[span.clone()].to_owned()
        };
        Ok(Written { pattern, flags, span, is_literal })
    }

    /// Moves past the next `delimiter` with no backslash before it; gives what lies before it.
    fn delimited(&mut self, delimiter: char) -> Result<Range<usize>> {
        let start = self.at;
        let mut chars = self.file.text[start..].char_indices();
        while let Some((offset, c)) = chars.next() {
            if c == delimiter {
                self.at = start + offset + 1;
                return Ok(start..start + offset);
            }
            if c == '\\' {
                chars.next();
            }
        }
        Err(self.file.error("this pattern is never closed", start - 1..start))
    }

    fn pattern_error(
        &self,
        what: &str,
        name: &str,
        written: &Written,
        error: PatternError,
    ) -> Error {
        let Written { span, is_literal, .. } = written;
        let inner = span.start + error.span.start..span.start + error.span.end;
        let span = if *is_literal { span.start - 1..span.end + 1 } else { inner };
        let next = self.file.text[written.span.end + 1..].chars().next();
        let is_cut = !is_literal && next.is_some_and(|c| c.is_ascii_punctuation() && c != '#');
        let error = self.file.error(format!("{what} {name:?}: {}", error.message), span);
        if is_cut { error.with_help(r"any slash ends the pattern; write \/") } else { error }
    }

    fn value<T>(&mut self, what: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        let (word, span) = self.word(what)?;
        parse(word).map_err(|message| self.file.error(message, span))
    }

    fn word(&mut self, what: &str) -> Result<(&'a str, Range<usize>)> {
        self.skip_blanks();
        let ends_word =
            |c: char| c.is_whitespace() || (c.is_ascii_punctuation() && !"_-.".contains(c));
        match self.take(|c| !ends_word(c) && !c.is_control()) {
            "" => Err(self.error_here(&format!("expected {what}"))),
            word => Ok((word, self.at - word.len()..self.at)),
        }
    }

    fn error_here(&self, message: &str) -> Error {
        self.file.error(message, self.at..self.at)
    }

    fn take(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.file.text[self.at..];
        let len = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.at += len;
        &rest[..len]
    }

    fn skip_blanks(&mut self) {
        self.take(|c| c.is_whitespace() && c != '\n' && c != '\r');
    }

    fn eat(&mut self, expected: char) -> bool {
        self.skip_blanks();
        let found = self.file.text[self.at..].starts_with(expected);
        self.at += usize::from(found);
        found
    }

    fn is_at_line_end(&mut self) -> bool {
        self.skip_blanks();
        matches!(self.file.text[self.at..].bytes().next(), None | Some(b'\n' | b'\r' | b'#'))
    }
}

fn is_special(c: char) -> bool {
    r"\.+*?()|[]{}^$".contains(c)
}
