//! A recursive-descent parser from the text of one grammar to its statements.

use super::expr::{Expr, Kind, Leaf, Mention};
use super::names::{Name, Names};
use super::tokens::{self, Token};
use crate::source::Sources;
use crate::{Source, Span};
use lexloom_core::stack::recurse;
use lexloom_core::{Error, Result};
use std::num::IntErrorKind;

const MAX_DEPTH: usize = 100;
const ANY_NAME: &[Token] = &[Token::RuleName, Token::TerminalName];

/// How a definition relates to an earlier one of the same name.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Define,
    Override,
    Extend,
}

/// The left-hand side of a definition.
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
    pub names: Vec<ImportedName>,
    /// Whether the names stand in parentheses.
    pub is_list: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct ImportedName {
    /// The name in the grammar that defines it.
    pub original: Name,
    /// The name in the grammar that imports it.
    pub local: Name,
}

pub enum Statement {
    /// A definition from `%declare` has no body.
    Definition {
        effect: Effect,
        head: Head,
        body: Option<Expr>,
    },
    Ignore(Expr),
    Import(ImportStatement),
}

/// Parses the last of `sources`. Each mention of a terminal adds an entry to `is_dropped`.
pub fn statements(
    sources: &[Source],
    names: &mut Names,
    is_dropped: &mut Vec<bool>,
) -> Result<Vec<Statement>> {
    let source = sources.len() - 1;
    let text = &sources[source].text;
    let start = (text.len() - text.trim_start_matches('\u{FEFF}').len()) as u32;
    let mut parser = Parser {
        sources,
        text,
        names,
        is_dropped,
        token: Token::Newline,
        span: Span { source: source as u32, start, end: start },
        previous_end: 0,
        depth: 0,
    };
    let mut statements = Vec::new();
    while parser.token != Token::End {
        if parser.token != Token::Newline {
            parser.statement(&mut statements)?;
        }
        parser.end_of_line()?;
    }
    Ok(statements)
}

struct Parser<'a> {
    sources: &'a [Source],
    text: &'a str,
    names: &'a mut Names,
    is_dropped: &'a mut Vec<bool>,
    /// The next token, which has not been consumed yet.
    token: Token,
    /// The span of that token.
    span: Span,
    /// The end of the token before it.
    previous_end: u32,
    /// The number of brackets that are open.
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Consumes the next token, and returns its text.
    fn advance(&mut self) -> &'a str {
        let consumed = self.sources.text(self.span);
        let (token, range) = tokens::next(self.text, self.span.end as usize);
        self.previous_end = self.span.end;
        self.token = token;
        self.span = Span { start: range.start as u32, end: range.end as u32, ..self.span };
        consumed
    }

    /// Consumes the next token if it is `fixed`.
    fn eat(&mut self, fixed: &'static str) -> bool {
        let is_next = self.token == Token::Fixed(fixed);
        if is_next {
            self.advance();
        }
        is_next
    }

    /// An error at the next token. An invalid token has a better message of its own.
    fn error(&self, message: &str) -> Error {
        match self.token {
            Token::Invalid(cause) => self.sources.error(self.span, cause),
            _ => self.sources.error(self.span, message),
        }
    }

    /// The span from `start` through the last token that was consumed.
    fn since(&self, start: Span) -> Span {
        Span { end: self.previous_end.max(start.start), ..start }
    }

    fn end_of_line(&mut self) -> Result<()> {
        let message = match self.token {
            Token::Newline | Token::End => {
                self.advance();
                return Ok(());
            }
            Token::Fixed(")" | "]" | "}") => "this closes no bracket",
            Token::Fixed("?" | "*" | "+" | "~") => "nothing here can be repeated",
            Token::Fixed(":") => "a definition must start on a line of its own",
            _ => "expected a name, a string, a pattern or the end of the line",
        };
        Err(self.error(message))
    }

    fn name(&mut self, allowed: &[Token], message: &str) -> Result<Name> {
        if !allowed.contains(&self.token) {
            return Err(self.error(message));
        }
        let name = self.advance();
        Ok(self.names.intern(name))
    }

    fn any_name(&mut self) -> Result<Name> {
        self.name(ANY_NAME, "expected the name of a rule or a terminal")
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        if self.token != Token::Number {
            return Err(self.error("expected a number"));
        }
        let parsed = self.sources.text(self.span).parse();
        let number = parsed.map_err(|_| self.error("this number is out of range"))?;
        self.advance();
        Ok(number)
    }

    /// A priority saturates, because people write a long row of nines for the highest of all.
    fn priority(&mut self) -> Result<i64> {
        let parsed = self.sources.text(self.span).parse::<i64>();
        let saturated = match parsed.map_err(|error| *error.kind()) {
            Err(IntErrorKind::PosOverflow) => i64::MAX,
            Err(IntErrorKind::NegOverflow) => -i64::MAX,
            _ => return self.number(),
        };
        self.advance();
        Ok(saturated)
    }

    /// Parses one or more items with `separator` between them.
    fn separated<T>(
        &mut self,
        separator: &'static str,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses the opening bracket that comes next, then `content`, and then `close`.
    fn bracketed<T>(
        &mut self,
        close: &'static str,
        content: fn(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(&format!("brackets may nest {MAX_DEPTH} deep at most")));
        }
        let open = self.span;
        self.advance();
        self.depth += 1;
        let parsed = recurse(|| content(self))?;
        self.depth -= 1;
        if self.eat(close) {
            Ok(parsed)
        } else if matches!(self.token, Token::Newline | Token::End) {
            Err(self.sources.error(open, "this bracket is never closed"))
        } else {
            Err(self.error(&format!("expected {close}")))
        }
    }

    fn statement(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        let start = self.span;
        if self.eat("%ignore") {
            statements.push(Statement::Ignore(self.choice()?));
        } else if self.eat("%import") {
            statements.push(Statement::Import(self.import(start)?));
        } else if self.eat("%declare") {
            self.declarations(statements)?;
        } else if self.eat("%override") {
            statements.push(self.definition(Effect::Override)?);
        } else if self.eat("%extend") {
            statements.push(self.definition(Effect::Extend)?);
        } else {
            statements.push(self.definition(Effect::Define)?);
        }
        Ok(())
    }

    fn declarations(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        loop {
            let span = self.span;
            let name = self.name(&[Token::TerminalName], "expected the name of a terminal")?;
            let head = Head { name, is_terminal: true, span, ..Head::default() };
            statements.push(Statement::Definition { effect: Effect::Define, head, body: None });
            if matches!(self.token, Token::Newline | Token::End) {
                return Ok(());
            }
        }
    }

    fn definition(&mut self, effect: Effect) -> Result<Statement> {
        let head = self.head()?;
        let body = Some(self.choice()?);
        Ok(Statement::Definition { effect, head, body })
    }

    fn import(&mut self, start: Span) -> Result<ImportStatement> {
        let is_relative = self.eat(".");
        let mut path = self.separated(".", Self::any_name)?;
        let is_list = self.token == Token::Fixed("(");
        let names = if is_list {
            let names = self.bracketed(")", |this| this.separated(",", Self::any_name))?;
            names.into_iter().map(|name| ImportedName { original: name, local: name }).collect()
        } else if let [_, .., original] = path[..] {
            path.pop();
            let local = if self.eat("->") { self.any_name()? } else { original };
            vec![ImportedName { original, local }]
        } else {
            return Err(self.error("say what to import: grammar.NAME, or grammar (NAME, NAME)"));
        };
        Ok(ImportStatement { path, is_relative, names, is_list, span: self.since(start) })
    }

    fn head(&mut self) -> Result<Head> {
        let modifiers = if self.token == Token::Modifiers { self.advance() } else { "" };
        let span = self.span;
        let is_terminal = self.token == Token::TerminalName;
        let name = self.name(ANY_NAME, "expected a definition, such as name: …")?;
        let collapses = modifiers.contains('?');
        let keeps_tokens = modifiers.contains('!');
        let is_inlined = self.names[name].starts_with('_');
        if (is_terminal && !modifiers.is_empty()) || (collapses && is_inlined) {
            let message = format!("{modifiers} cannot stand before this name");
            return Err(self.sources.error(span, message));
        }
        // A name in mixed case is read as two names with nothing between them.
        if ANY_NAME.contains(&self.token) && self.span.start == span.end {
            let message = "a rule's name is all in lower case, and a terminal's in upper case";
            return Err(self.error(message));
        }
        let mut parameters = Vec::new();
        if !is_terminal && self.token == Token::Fixed("{") {
            parameters = self.bracketed("}", |this| this.separated(",", Self::parameter))?;
        }
        let priority = if self.eat(".") { Some(self.priority()?) } else { None };
        if !self.eat(":") {
            return Err(self.error("expected a colon after the name"));
        }
        Ok(Head { name, is_terminal, parameters, priority, collapses, keeps_tokens, span })
    }

    fn parameter(&mut self) -> Result<Name> {
        self.name(&[Token::RuleName], "expected a name in lower case")
    }

    fn choice(&mut self) -> Result<Expr> {
        let start = self.span;
        let alternatives = self.separated("|", Self::alternative)?;
        Ok(Expr::new(Kind::Choice, alternatives, self.since(start)))
    }

    fn alternative(&mut self) -> Result<Expr> {
        use Token::{Fixed, Regex, RuleName, String, TerminalName};
        let start = self.span;
        let mut items = Vec::new();
        while matches!(self.token, RuleName | TerminalName | String | Regex | Fixed("(" | "[")) {
            items.push(self.repeat()?);
        }
        let sequence = Expr::new(Kind::Sequence, items, self.since(start));
        if !self.eat("->") {
            return Ok(sequence);
        }
        let alias = self.name(&[RuleName], "an alias is a name in lower case")?;
        Ok(Expr::new(Kind::Alias(alias), vec![sequence], self.since(start)))
    }

    /// Parses an atom, and the operator after it if there is one.
    fn repeat(&mut self) -> Result<Expr> {
        let start = self.span;
        let atom = self.atom()?;
        let kind = if self.eat("?") {
            Kind::Repeat('?')
        } else if self.eat("*") {
            Kind::Repeat('*')
        } else if self.eat("+") {
            Kind::Repeat('+')
        } else if self.eat("~") {
            let min = self.number()?;
            let max = if self.eat("..") { Some(self.number()?) } else { None };
            if max.is_some_and(|max| max < min) {
                let message = "the least count is above the greatest";
                return Err(self.sources.error(self.since(start), message));
            }
            Kind::Count(min, max)
        } else {
            return Ok(atom);
        };
        Ok(Expr::new(kind, vec![atom], self.since(start)))
    }

    fn atom(&mut self) -> Result<Expr> {
        let start = self.span;
        match self.token {
            Token::Fixed("(") => self.bracketed(")", Self::choice),
            Token::Fixed("[") => {
                let group = self.bracketed("]", Self::choice)?;
                Ok(Expr::new(Kind::Maybe, vec![group], self.since(start)))
            }
            _ => self.value(),
        }
    }

    /// Parses a literal, a range, a name or the use of a template.
    fn value(&mut self) -> Result<Expr> {
        if matches!(self.token, Token::String | Token::Regex) {
            return self.literal_or_range();
        }
        let start = self.span;
        let is_terminal = self.token == Token::TerminalName;
        let name = self.name(ANY_NAME, "expected a name, a string or a pattern")?;
        if is_terminal {
            let mention = Mention(self.is_dropped.len());
            self.is_dropped.push(self.names[name].starts_with('_'));
            Ok(Expr::leaf(Leaf::Terminal(name, mention), start))
        } else if self.token == Token::Fixed("{") {
            let arguments = self.bracketed("}", |this| this.separated(",", Self::value))?;
            Ok(Expr::new(Kind::Template(name), arguments, self.since(start)))
        } else {
            Ok(Expr::leaf(Leaf::Rule(name), start))
        }
    }

    fn literal_or_range(&mut self) -> Result<Expr> {
        let start = self.span;
        let is_string = self.token == Token::String;
        self.advance();
        if !(is_string && self.eat("..")) {
            return Ok(Expr::new(Kind::Literal, Vec::new(), start));
        }
        if self.token != Token::String {
            return Err(self.error("expected the string that ends the range"));
        }
        let ends = [start, self.span].map(|span| Expr::leaf(Leaf::Placeholder, span));
        self.advance();
        Ok(Expr::new(Kind::Range, ends.into(), self.since(start)))
    }
}
