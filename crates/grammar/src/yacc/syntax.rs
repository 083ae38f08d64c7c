//! Parses a yacc file into its declarations and alternatives. Names are resolved later.

use super::tokens::{Name, Token, tokenize};
use crate::cursor::GrammarCursor;
use crate::{Associativity, Conventions, Defaults, Language, Precedence, Span};
use lexloom_core::{Error, Result};

/// Directives that affect only the code which Bison, Berkeley yacc or goyacc would write.
const IGNORED_DIRECTIVES: &str = "code debug defines destructor error-verbose expect-rr \
    file-prefix fixed-output-files header ident initial-action language lex-param locations \
    name-prefix no-lines output param parse-param printer pure-parser require token-table type \
    union verbose yacc";

/// One place where the file names a symbol.
#[derive(Clone)]
pub struct Mention<'a> {
    pub name: Name<'a>,
    pub span: Span,
}

/// One token in a declaration such as `%token` or `%left`.
pub struct TokenDeclaration<'a> {
    pub token: Mention<'a>,
    pub alias: Option<String>,
    /// Whether it is given the number 0, which makes it a name for the end of the input.
    pub is_end: bool,
    pub precedence: Option<Precedence>,
}

pub enum Element<'a> {
    Symbol(Mention<'a>),
    MidRuleAction(Span),
}

pub struct Alternative<'a> {
    pub head: Mention<'a>,
    pub elements: Vec<Element<'a>>,
    /// The token after `%prec`.
    pub precedence_token: Option<Mention<'a>>,
    pub span: Span,
}

#[derive(Default)]
pub struct File<'a> {
    pub tokens: Vec<TokenDeclaration<'a>>,
    pub nonterminals: Vec<Mention<'a>>,
    pub starts: Vec<Mention<'a>>,
    pub alternatives: Vec<Alternative<'a>>,
    pub conventions: Conventions,
    /// Whether `%no-default-prec` is in force, so that only `%prec` gives a production precedence.
    pub no_default_precedence: bool,
}

struct Parser<'a> {
    cursor: GrammarCursor<'a>,
    tokens: std::iter::Peekable<std::vec::IntoIter<(Token<'a>, Span)>>,
    /// The span of the last token that was consumed.
    last: Span,
    /// The number of precedence declarations so far.
    level: u32,
    file: File<'a>,
}

pub fn parse(mut cursor: GrammarCursor<'_>) -> Result<File<'_>> {
    let tokens = tokenize(&mut cursor)?.into_iter().peekable();
    let conventions =
        Conventions { language: Language::Yacc, defaults: Defaults::Most, ..Default::default() };
    let file = File { conventions, ..File::default() };
    let mut parser = Parser { cursor, tokens, last: Span::default(), level: 0, file };
    parser.declarations()?;
    parser.rules()?;
    Ok(parser.file)
}

impl<'a> Parser<'a> {
    /// Consumes the next token if `is_wanted` accepts it.
    fn next_if(&mut self, is_wanted: impl Fn(&Token) -> bool) -> Option<Token<'a>> {
        let (token, span) = self.tokens.next_if(|(token, _)| is_wanted(token))?;
        self.last = span;
        Some(token)
    }

    fn next(&mut self) -> Token<'a> {
        self.next_if(|_| true).unwrap_or(Token::End)
    }

    fn eat(&mut self, wanted: Token) -> bool {
        self.next_if(|token| *token == wanted).is_some()
    }

    /// Consumes a symbol, and any types before it.
    fn symbol(&mut self) -> Option<Mention<'a>> {
        while self.eat(Token::Tag) {}
        match self.next_if(|token| matches!(token, Token::Symbol(_))) {
            Some(Token::Symbol(name)) => Some(Mention { name, span: self.last }),
            _ => None,
        }
    }

    fn symbols(&mut self) -> Vec<Mention<'a>> {
        std::iter::from_fn(|| self.symbol()).collect()
    }

    fn number(&mut self) -> Option<u32> {
        match self.next_if(|token| matches!(token, Token::Number(_))) {
            Some(Token::Number(number)) => Some(number),
            _ => None,
        }
    }

    fn string(&mut self) -> Option<String> {
        match self.next_if(|token| matches!(token, Token::Symbol(Name::String(_)))) {
            Some(Token::Symbol(Name::String(text))) => Some(text),
            _ => None,
        }
    }

    /// An error at the last token that was consumed.
    fn error(&self, message: impl Into<String>) -> Error {
        self.cursor.error(self.last, message)
    }

    fn unsupported(&self, feature: &str) -> Error {
        self.error(format!("{feature} is not supported")).with_help("the parser is LALR(1) only")
    }

    fn declarations(&mut self) -> Result<()> {
        loop {
            match self.next() {
                Token::Section => return Ok(()),
                Token::Prologue | Token::Punctuation(';') => {}
                Token::Directive(name) => self.directive(name)?,
                _ => return Err(self.error("expected a directive, or %% before the rules")),
            }
        }
    }

    fn directive(&mut self, written: &str) -> Result<()> {
        match &*written.replace('_', "-") {
            "token" | "term" => self.declare_tokens(None),
            "left" => self.declare_operators(Associativity::Left),
            "right" => self.declare_operators(Associativity::Right),
            "nonassoc" | "binary" => self.declare_operators(Associativity::Neither),
            "precedence" => self.declare_operators(Associativity::Unstated),
            "nterm" => {
                let symbols = self.symbols();
                self.file.nonterminals.extend(symbols);
            }
            "start" => {
                let symbols = self.symbols();
                self.file.starts.extend(symbols);
            }
            "expect" => {
                let count = self.number().ok_or_else(|| self.error("%expect takes a number"))?;
                self.file.conventions.expected_conflicts = Some((count as usize, self.last));
            }
            "default-prec" => self.file.no_default_precedence = false,
            "no-default-prec" => self.file.no_default_precedence = true,
            "define" => self.define()?,
            "skeleton" => {
                if self.value().contains("glr") {
                    return Err(self.unsupported("a GLR %skeleton"));
                }
            }
            "glr-parser" | "nondeterministic-parser" => {
                return Err(self.unsupported(&format!("%{written} (GLR)")));
            }
            name if IGNORED_DIRECTIVES.split(' ').any(|ignored| ignored == name) => {
                self.skip_arguments();
            }
            _ => return Err(self.error(format!("the directive %{written} is not supported"))),
        }
        Ok(())
    }

    fn skip_arguments(&mut self) {
        use Token::{Code, Number, Punctuation, Symbol, Tag};
        let is_argument =
            |token: &Token| matches!(token, Symbol(_) | Number(_) | Code | Tag | Punctuation('='));
        while self.next_if(is_argument).is_some() {}
    }

    fn declare_operators(&mut self, associativity: Associativity) {
        self.level += 1;
        self.declare_tokens(Some(Precedence { level: self.level, associativity }));
    }

    fn declare_tokens(&mut self, precedence: Option<Precedence>) {
        while let Some(token) = self.symbol() {
            let is_end = self.number() == Some(0);
            // In a declaration of precedence, a string is a further token and not an alias.
            let alias = if precedence.is_none() { self.string() } else { None };
            self.file.tokens.push(TokenDeclaration { token, alias, is_end, precedence });
        }
    }

    /// Consumes an argument of a directive, and returns it without its quotes or braces. The
    /// result is empty if there is none.
    fn value(&mut self) -> &'a str {
        self.eat(Token::Punctuation('='));
        match self
            .next_if(|token| matches!(token, Token::Symbol(_) | Token::Code | Token::Number(_)))
        {
            Some(_) => self.cursor.text_of(self.last).trim_matches(['"', '{', '}', ' ']),
            None => "",
        }
    }

    fn define(&mut self) -> Result<()> {
        // Older versions of Bison write the variables with underscores, or in the plural.
        let variable = self.value().replace('_', "-");
        let value = self.value();
        let conventions = &mut self.file.conventions;
        match (variable.trim_end_matches('s'), value) {
            ("lr.type", "lalr") | ("parse.lac", "none") => {}
            ("lr.type", "ielr") => return Err(self.unsupported("%define lr.type ielr (IELR)")),
            ("lr.type", _) => return Err(self.unsupported(&format!("%define lr.type {value}"))),
            ("lr.default-reduction", "most" | "all") => conventions.defaults = Defaults::Most,
            ("lr.default-reduction", "consistent") => conventions.defaults = Defaults::Consistent,
            ("lr.default-reduction", "accepting") => conventions.defaults = Defaults::Never,
            ("lr.default-reduction", _) => {
                return Err(self.error("expected most, consistent or accepting"));
            }
            ("lr.keep-unreachable-state", _) => {
                conventions.keeps_unreachable_states = value != "false";
            }
            ("parse.lac", _) => conventions.lookahead_correction = Some(self.last),
            _ => {}
        }
        Ok(())
    }

    fn rules(&mut self) -> Result<()> {
        let mut current_head = None;
        loop {
            match (self.next(), &current_head) {
                (Token::Head(name), _) => {
                    let head = Mention { name: Name::Identifier(name), span: self.last };
                    self.eat(Token::NamedReference);
                    self.alternative(head.clone())?;
                    current_head = Some(head);
                }
                (Token::Punctuation('|'), Some(head)) => self.alternative(head.clone())?,
                (Token::Punctuation(';') | Token::Prologue, _) => {}
                (Token::Directive(name), _) => self.directive(name)?,
                (Token::End, Some(_)) => return Ok(()),
                (Token::End, None) => return Err(self.error("the grammar has no rules")),
                _ => return Err(self.error("expected a rule, as in `name: symbols;`")),
            }
        }
    }

    fn alternative(&mut self, head: Mention<'a>) -> Result<()> {
        let opening = self.last;
        let mut elements = Vec::new();
        let mut precedence_token = None;
        let mut symbols_span: Option<Span> = None;
        let mut empty_span = None;
        // An action counts only if a symbol or another action follows it.
        let mut last_action = None;
        while let Some(token) = self.next_if(continues_alternative) {
            if matches!(token, Token::Symbol(_) | Token::Code)
                && let Some(span) = last_action.take()
            {
                elements.push(Element::MidRuleAction(span));
            }
            match token {
                Token::Symbol(name) => {
                    elements.push(Element::Symbol(Mention { name, span: self.last }));
                    let first = symbols_span.unwrap_or(self.last);
                    symbols_span = Some(Span { end: self.last.end, ..first });
                }
                Token::Code => last_action = Some(self.last),
                Token::Tag | Token::NamedReference => {}
                // The first versions of yacc wrote `= {…}` for an action.
                Token::Punctuation('=') => {}
                Token::Directive("empty") => empty_span = Some(self.last),
                Token::Directive("prec") if precedence_token.is_none() => {
                    let token = self.symbol().ok_or_else(|| self.error("%prec takes a token"))?;
                    precedence_token = Some(token);
                }
                // These matter only to a GLR parser.
                Token::Directive("dprec" | "merge" | "expect" | "expect-rr") => {
                    self.number();
                }
                _ => return Err(self.error("this cannot stand here in a rule")),
            }
        }
        if let Some(span) = empty_span
            && !elements.is_empty()
        {
            return Err(self.cursor.error(span, "%empty is in an alternative that is not empty"));
        }
        let span = symbols_span.or(empty_span).unwrap_or(opening);
        self.file.alternatives.push(Alternative { head, elements, precedence_token, span });
        Ok(())
    }
}

fn continues_alternative(token: &Token) -> bool {
    match token {
        Token::Head(_) | Token::Punctuation('|' | ';') | Token::End => false,
        Token::Directive(name) => {
            matches!(*name, "empty" | "prec" | "dprec" | "merge" | "expect" | "expect-rr")
        }
        _ => true,
    }
}
