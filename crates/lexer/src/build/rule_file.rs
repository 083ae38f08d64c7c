//! Reads a rule file into a spec. `docs/lexer.md` describes the format.

use super::file_map::File;
use super::patterns::{PatternParser, Patterns, check_definition_name};
use crate::action::unquote;
use crate::spec::names::{on_error_named, policy_named};
use crate::spec::{Definition, Kind, Rule, Spec};
use lexloom_core::{Error, Result};
use lexloom_scan::{Flags, PatternError, SourceCursor};
use std::ops::Range;

/// What a rule file holds.
pub struct Contents {
    pub spec: Spec,
    /// Each pattern is parsed as it is read, because it may use only the definitions above it.
    pub patterns: Patterns,
    /// The place of each rule's name.
    pub rule_spans: Vec<Range<usize>>,
}

pub fn read(file: &File) -> Result<Contents> {
    let mut reader = Reader {
        file,
        cursor: SourceCursor::new(&file.text),
        modes: Vec::new(),
        spec: Spec::default(),
        parser: PatternParser::default(),
        rule_spans: Vec::new(),
    };
    while !reader.cursor.is_at_end() {
        reader.line()?;
    }
    let Reader { spec, parser, rule_spans, .. } = reader;
    Ok(Contents { spec, patterns: parser.finish(), rule_spans })
}

/// A name, a number or the like, and its place in the file.
struct Word<'a> {
    text: &'a str,
    span: Range<usize>,
}

/// Where a pattern is written in the file.
struct PatternSite {
    /// The text between the delimiters, each of which is one byte.
    inside: Range<usize>,
    is_literal: bool,
}

impl PatternSite {
    fn with_delimiters(&self) -> Range<usize> {
        self.inside.start - 1..self.inside.end + 1
    }

    /// Points at a pattern's error in the file. `role` and `name` say whose pattern it is.
    fn locate(&self, file: &File, role: &str, name: &str, error: PatternError) -> Error {
        let message = format!("{role} {name:?}: {}", error.message);
        if self.is_literal {
            // A literal was rewritten as a regex, so offsets in that mean nothing in the file.
            return file.error(message, self.with_delimiters());
        }
        let start = self.inside.start;
        let located = file.error(message, start + error.span.start..start + error.span.end);
        // Punctuation right after the closing slash suggests that the regex was meant to go on.
        let after = &file.text[self.with_delimiters().end..];
        if after.starts_with(|c: char| c.is_ascii_punctuation() && c != '#') {
            return located.with_help(r"any slash ends the pattern; write \/");
        }
        located
    }
}

struct Reader<'a> {
    file: &'a File,
    cursor: SourceCursor<'a>,
    /// The modes of the last `[heading]`.
    modes: Vec<String>,
    spec: Spec,
    parser: PatternParser,
    rule_spans: Vec<Range<usize>>,
}

impl<'a> Reader<'a> {
    fn line(&mut self) -> Result<()> {
        if self.eat("%") {
            self.setting()?;
        } else if self.eat("[") {
            self.heading()?;
        } else if !self.is_at_line_end() {
            self.rule()?;
        }
        if !self.is_at_line_end() {
            return Err(self.error_here("expected the end of the line"));
        }
        // All that can be left of the line is a comment.
        self.cursor.take_while(|c| !is_line_break(c));
        self.cursor.take_while(is_line_break);
        Ok(())
    }

    fn setting(&mut self) -> Result<()> {
        let name = self.word("a setting")?;
        match name.text {
            "policy" => self.spec.policy = self.value("a policy", policy_named)?,
            "on_error" => {
                self.spec.on_error = self.value("raise, token or skip", on_error_named)?
            }
            "define" => self.definition()?,
            unknown => {
                let error = self.file.error(format!("no setting is named {unknown:?}"), name.span);
                return Err(error.with_help("there are %policy, %on_error and %define"));
            }
        }
        Ok(())
    }

    fn definition(&mut self) -> Result<()> {
        let Word { text: name, span } = self.word("a name")?;
        check_definition_name(name).map_err(|message| self.file.error(message, span.clone()))?;
        let site = self.pattern_site()?;
        let flags = self.flags(&site)?;
        let definition = Definition { flags, ..Definition::new(name, self.regex_at(&site)?) };
        let locate = |error| site.locate(self.file, "definition", name, error);
        let is_new = self.parser.define(&definition, locate)?;
        if !is_new {
            return Err(self.file.error(format!("{name} is defined twice"), span));
        }
        self.spec.definitions.push(definition);
        Ok(())
    }

    fn heading(&mut self) -> Result<()> {
        self.modes.clear();
        loop {
            let mode = self.word("a mode")?;
            self.modes.push(mode.text.into());
            if self.eat("]") {
                return Ok(());
            }
            if !self.eat(",") {
                return Err(self.error_here("expected , or ]"));
            }
        }
    }

    fn rule(&mut self) -> Result<()> {
        let Word { text: name, span } = self.word("a rule's name")?;
        let site = self.pattern_site()?;
        let flags = self.flags(&site)?;
        let modes = self.modes.clone();
        let mut rule = Rule { flags, modes, ..Rule::new(name, self.regex_at(&site)?) };
        self.parser.add_rule(&rule, |error| site.locate(self.file, "rule", name, error))?;
        while !self.is_at_line_end() {
            rule = self.option(rule)?;
        }
        self.spec.rules.push(rule);
        self.rule_spans.push(span);
        Ok(())
    }

    fn option(&mut self, rule: Rule) -> Result<Rule> {
        const HELP: &str = "there are skip, pop, push=MODE, goto=MODE, kind=NUMBER and action=NAME";
        let option = self.word("an option").map_err(|error| error.with_help(HELP))?;
        let has_value = self.eat("=");
        match option.text {
            "skip" if !has_value => Ok(rule.skip()),
            "pop" if !has_value => Ok(rule.pop()),
            "push" if has_value => Ok(rule.push(self.word("a mode")?.text)),
            "goto" if has_value => Ok(rule.goto(self.word("a mode")?.text)),
            "kind" if has_value => Ok(rule.kind(self.value("a number", parse_kind)?)),
            "action" if has_value => Ok(rule.action(self.value("an action", str::parse)?)),
            _ => Err(self.file.error("unknown option", option.span).with_help(HELP)),
        }
    }

    /// Moves past a regex or a literal, up to its flags.
    fn pattern_site(&mut self) -> Result<PatternSite> {
        self.skip_blanks();
        let opening = self.cursor.position();
        let Some(delimiter @ ('/' | '"' | '\'')) = self.cursor.peek() else {
            let error = self.error_here("expected a pattern");
            return Err(error.with_help("write /a regex/ or \"a literal\""));
        };
        self.cursor.next_char();
        while let Some(c) = self.cursor.next_char() {
            if c == delimiter {
                let inside = opening + 1..self.cursor.position() - 1;
                return Ok(PatternSite { inside, is_literal: delimiter != '/' });
            }
            if c == '\\' {
                self.cursor.next_char();
            }
        }
        Err(self.file.error("this pattern is never closed", opening..opening + 1))
    }

    /// Reads the flags after a pattern, and checks that they allow its line breaks.
    fn flags(&mut self, site: &PatternSite) -> Result<Flags> {
        let start = self.cursor.position();
        let flags = parse_flags(self.cursor.take_while(char::is_alphanumeric), site.is_literal);
        // This check comes first. A pattern that lacks its closing delimiter runs on to the opening
        // one of the next, and the start of that pattern then looks like bad flags.
        let is_verbose = flags.is_some_and(|flags| flags.verbose);
        if !is_verbose && self.file.text[site.inside.clone()].contains(is_line_break) {
            let opening = site.inside.start - 1..site.inside.start;
            let error = self.file.error("this pattern is not closed on its line", opening);
            return Err(error.with_help("only a regex with the flag x may take several lines"));
        }
        flags.ok_or_else(|| {
            let error = self.file.error("unknown flag", start..self.cursor.position());
            error.with_help(r"a regex takes i, m, s and x, a literal i; \/ is a slash")
        })
    }

    /// The pattern at `site`, as a regex.
    fn regex_at(&self, site: &PatternSite) -> Result<String> {
        if !site.is_literal {
            return Ok(self.file.text[site.inside.clone()].to_owned());
        }
        match unquote(&self.file.text[site.with_delimiters()]) {
            Ok(literal) => Ok(escape_metacharacters(&literal)),
            Err(reason) => Err(self.file.error(reason, site.with_delimiters())),
        }
    }

    /// Reads a word and converts it. `expected` describes it, in case there is none.
    fn value<T>(&mut self, expected: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        let word = self.word(expected)?;
        parse(word.text).map_err(|message| self.file.error(message, word.span))
    }

    fn word(&mut self, expected: &str) -> Result<Word<'a>> {
        self.skip_blanks();
        let start = self.cursor.position();
        let text = self.cursor.take_while(belongs_to_word);
        if text.is_empty() {
            return Err(self.error_here(&format!("expected {expected}")));
        }
        Ok(Word { text, span: start..self.cursor.position() })
    }

    /// Skips blanks, and then moves past `symbol` if that comes next.
    fn eat(&mut self, symbol: &str) -> bool {
        self.skip_blanks();
        self.cursor.eat(symbol)
    }

    /// Skips blanks, and then tells whether only a comment can be left of the line.
    fn is_at_line_end(&mut self) -> bool {
        self.skip_blanks();
        self.cursor.peek().is_none_or(|c| c == '#' || is_line_break(c))
    }

    fn skip_blanks(&mut self) {
        self.cursor.take_while(|c| c.is_whitespace() && !is_line_break(c));
    }

    fn error_here(&self, message: &str) -> Error {
        let position = self.cursor.position();
        self.file.error(message, position..position)
    }
}

fn is_line_break(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn belongs_to_word(c: char) -> bool {
    if c.is_ascii_punctuation() {
        return "_-.".contains(c);
    }
    !c.is_whitespace() && !c.is_control()
}

fn parse_kind(word: &str) -> Result<Kind, String> {
    word.parse().map_err(|_| format!("{word} is not a number below 2³¹"))
}

/// Returns `None` if a letter is not a flag of this sort of pattern.
fn parse_flags(letters: &str, is_literal: bool) -> Option<Flags> {
    let mut flags = Flags::default();
    for letter in letters.chars() {
        let is_known = flags.set(letter, true);
        if !is_known || (is_literal && letter != 'i') {
            return None;
        }
    }
    Some(flags)
}

fn escape_metacharacters(literal: &str) -> String {
    let mut regex = String::with_capacity(literal.len());
    for c in literal.chars() {
        if r"\.+*?()|[]{}^$".contains(c) {
            regex.push('\\');
        }
        regex.push(c);
    }
    regex
}
