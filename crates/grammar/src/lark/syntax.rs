//! The text of one grammar → its statements.

use super::expr::{Aside, Expr, Kind, Leaf, Name, Names};
use super::tokens::{self, Word};
use crate::Sources;
use crate::{Source, Span};
use lexloom_core::Result;
use lexloom_core::stack::recurse;
use std::num::IntErrorKind;

const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Define,
    Override,
    Extend,
}

/// The left side of a definition.
#[derive(Clone, Default)]
pub struct Head {
    pub name: Name,
    pub is_terminal: bool,
    pub parameters: Vec<Name>,
    pub priority: Option<i64>,
    pub collapses: bool,
    pub keeps_tokens: bool,
    pub span: Span,
}

pub struct ImportStatement {
    pub path: Vec<Name>,
    pub is_relative: bool,
    /// Each name, and what it is called here.
    pub names: Vec<(Name, Name)>,
    pub is_list: bool,
    pub span: Span,
}

pub enum Statement {
    /// A declaration has no body.
    Definition(Verb, Head, Option<Expr>),
    Ignore(Expr),
    Import(ImportStatement),
}

/// Reads the last of `sources`. For each mention of a terminal, `drops` gets whether trees drop it.
pub fn statements(
    sources: &[Source],
    names: &mut Names,
    drops: &mut Vec<bool>,
) -> Result<Vec<Statement>> {
    let source = sources.len() as u32 - 1;
    let text = &sources[source as usize].text;
    let start = (text.len() - text.trim_start_matches('\u{FEFF}').len()) as u32;
    let span = Span { source, start, end: start };
    let mut reader =
        Reader { sources, text, names, drops, word: Word::Newline, span, last_end: 0, depth: 0 };
    let mut statements = Vec::new();
    while reader.word != Word::End {
        if reader.word != Word::Newline {
            reader.statement(&mut statements)?;
        }
        match reader.word {
            Word::Newline | Word::End => drop(reader.advance()),
            Word::Mark(")" | "]" | "}") => return reader.fail("this closes no bracket"),
            Word::Mark("?" | "*" | "+" | "~") => {
                return reader.fail("nothing here can be repeated");
            }
            Word::Mark(":") => return reader.fail("a definition must start on a line of its own"),
            _ => return reader.fail("expected a name, a string, a pattern or the end of the line"),
        }
    }
    Ok(statements)
}

struct Reader<'a> {
    sources: &'a [Source],
    text: &'a str,
    names: &'a mut Names,
    drops: &'a mut Vec<bool>,
    /// The next token.
    word: Word,
    span: Span,
    last_end: u32,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Takes the next token, and gives its text.
    fn advance(&mut self) -> &'a str {
        let taken = self.sources.text(self.span);
        let (word, range) = tokens::next(self.text, self.span.end as usize);
        (self.word, self.last_end) = (word, self.span.end);
        (self.span.start, self.span.end) = (range.start as u32, range.end as u32);
        taken
    }

    fn eat(&mut self, mark: &'static str) -> bool {
        (self.word == Word::Mark(mark)).then(|| self.advance()).is_some()
    }

    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(self
            .sources
            .error(self.span, if let Word::Bad(why) = self.word { why } else { message }))
    }

    fn since(&self, start: Span) -> Span {
        Span { end: self.last_end.max(start.start), ..start }
    }

    fn name(&mut self, allowed: &[Word], otherwise: &str) -> Result<Name> {
        if !allowed.contains(&self.word) {
            return self.fail(otherwise);
        }
        let name = self.advance();
        Ok(self.names.intern(name))
    }

    fn any_name(&mut self) -> Result<Name> {
        self.name(&[Word::Rule, Word::Terminal], "expected the name of a rule or a terminal")
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        match (self.word, self.sources.text(self.span).parse()) {
            (Word::Number, Ok(number)) => Ok((number, self.advance()).0),
            (Word::Number, Err(_)) => self.fail("this number is out of range"),
            _ => self.fail("expected a number"),
        }
    }

    /// People write a row of nines for the highest priority of all.
    fn priority(&mut self) -> Result<i64> {
        match self.sources.text(self.span).parse::<i64>().map_err(|error| *error.kind()) {
            Err(IntErrorKind::PosOverflow) => Ok((i64::MAX, self.advance()).0),
            Err(IntErrorKind::NegOverflow) => Ok((-i64::MAX, self.advance()).0),
            _ => self.number(),
        }
    }

    fn list<T>(&mut self, mark: &'static str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(mark) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads from an opening bracket up to `close`.
    fn inside<T>(&mut self, close: &'static str, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(&format!("brackets may nest {MAX_DEPTH} deep at most"));
        }
        let open = self.span;
        self.advance();
        self.depth += 1;
        let inside = recurse(|| read(self))?;
        self.depth -= 1;
        match (self.eat(close), self.word) {
            (true, _) => Ok(inside),
            (_, Word::Newline | Word::End) => {
                Err(self.sources.error(open, "this bracket is never closed"))
            }
            _ => self.fail(&format!("expected {close}")),
        }
    }

    fn statement(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        let start = self.span;
        if self.eat("%ignore") {
            statements.push(Statement::Ignore(self.choice()?));
        } else if self.eat("%import") {
            statements.push(Statement::Import(self.import(start)?));
        } else if self.eat("%declare") {
            loop {
                let span = self.span;
                let name = self.name(&[Word::Terminal], "expected the name of a terminal")?;
                let head = Head { name, is_terminal: true, span, ..Head::default() };
                statements.push(Statement::Definition(Verb::Define, head, None));
                if matches!(self.word, Word::Newline | Word::End) {
                    break;
                }
            }
        } else {
            let verbs = [("%override", Verb::Override), ("%extend", Verb::Extend)];
            let verb =
                verbs.into_iter().find(|verb| self.eat(verb.0)).map_or(Verb::Define, |verb| verb.1);
            statements.push(Statement::Definition(verb, self.head()?, Some(self.choice()?)));
        }
        Ok(())
    }

    fn import(&mut self, start: Span) -> Result<ImportStatement> {
        let is_relative = self.eat(".");
        let mut path = self.list(".", Self::any_name)?;
        let is_list = self.word == Word::Mark("(");
        let names = if is_list {
            let names = self.inside(")", |this| this.list(",", Self::any_name))?;
            names.into_iter().map(|name| (name, name)).collect()
        } else if let [_, .., name] = path[..] {
            path.pop();
            vec![(name, if self.eat("->") { self.any_name()? } else { name })]
        } else {
            return self.fail("say what to import: grammar.NAME, or grammar (NAME, NAME)");
        };
        Ok(ImportStatement { path, is_relative, names, is_list, span: self.since(start) })
    }

    fn head(&mut self) -> Result<Head> {
        let modifiers = if self.word == Word::Modifiers { self.advance() } else { "" };
        let (span, is_terminal) = (self.span, self.word == Word::Terminal);
        let name =
            self.name(&[Word::Rule, Word::Terminal], "expected a definition, such as name: …")?;
        let (collapses, keeps_tokens) = (modifiers.contains('?'), modifiers.contains('!'));
        if (is_terminal && !modifiers.is_empty())
            || (collapses && self.names[name].starts_with('_'))
        {
            return Err(self
                .sources
                .error(span, format!("{modifiers} cannot stand before this name")));
        }
        if matches!(self.word, Word::Rule | Word::Terminal) && self.span.start == span.end {
            return self.fail("a rule's name is all in lower case, and a terminal's in upper case");
        }
        let mut parameters = Vec::new();
        if !is_terminal && self.word == Word::Mark("{") {
            parameters = self.inside("}", |this| {
                this.list(",", |this| this.name(&[Word::Rule], "expected a name in lower case"))
            })?;
        }
        let priority = self.eat(".").then(|| self.priority()).transpose()?;
        if !self.eat(":") {
            return self.fail("expected a colon after the name");
        }
        Ok(Head { name, is_terminal, parameters, priority, collapses, keeps_tokens, span })
    }

    fn choice(&mut self) -> Result<Expr> {
        let start = self.span;
        Ok(Expr::new(Kind::Choice, self.list("|", Self::alternative)?, self.since(start)))
    }

    fn alternative(&mut self) -> Result<Expr> {
        let (start, mut items) = (self.span, Vec::new());
        while matches!(
            self.word,
            Word::Rule | Word::Terminal | Word::String | Word::Regex | Word::Mark("(" | "[")
        ) {
            items.push(self.repeat()?);
        }
        let sequence = Expr::new(Kind::Sequence, items, self.since(start));
        if !self.eat("->") {
            return Ok(sequence);
        }
        let alias = self.name(&[Word::Rule], "an alias is a name in lower case")?;
        Ok(Expr::new(Kind::Alias(alias), vec![sequence], self.since(start)))
    }

    fn repeat(&mut self) -> Result<Expr> {
        let start = self.span;
        let atom = match self.word {
            Word::Mark("(") => self.inside(")", Self::choice)?,
            Word::Mark("[") => {
                Expr::new(Kind::Maybe, vec![self.inside("]", Self::choice)?], self.since(start))
            }
            _ => self.value()?,
        };
        let kind = if let Some((_, sign)) =
            [("?", '?'), ("*", '*'), ("+", '+')].into_iter().find(|s| self.eat(s.0))
        {
            Kind::Repeat(sign)
        } else if self.eat("~") {
            let (min, max) = (self.number()?, self.eat("..").then(|| self.number()).transpose()?);
            if max.is_some_and(|max| max < min) {
                return Err(self
                    .sources
                    .error(self.since(start), "the least count is above the greatest"));
            }
            Kind::Count(min, max)
        } else {
            return Ok(atom);
        };
        Ok(Expr::new(kind, vec![atom], self.since(start)))
    }

    fn value(&mut self) -> Result<Expr> {
        let (word, start) = (self.word, self.span);
        if matches!(word, Word::String | Word::Regex) {
            self.advance();
            if word == Word::Regex || !self.eat("..") {
                return Ok(Expr::new(Kind::Literal, Vec::new(), start));
            } else if self.word != Word::String {
                return self.fail("expected the string that ends the range");
            }
            let ends = [start, self.span].map(|end| Expr::leaf(Leaf::Hole, end)).into();
            self.advance();
            return Ok(Expr::new(Kind::Range, ends, self.since(start)));
        }
        let name =
            self.name(&[Word::Rule, Word::Terminal], "expected a name, a string or a pattern")?;
        if word == Word::Terminal {
            self.drops.push(self.names[name].starts_with('_'));
            Ok(Expr::leaf(Leaf::Terminal(name, Aside(self.drops.len() - 1)), start))
        } else if self.word == Word::Mark("{") {
            let arguments = self.inside("}", |this| this.list(",", Self::value))?;
            Ok(Expr::new(Kind::Template(name), arguments, self.since(start)))
        } else {
            Ok(Expr::leaf(Leaf::Rule(name), start))
        }
    }
}
