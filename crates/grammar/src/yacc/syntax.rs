//! Words → what a yacc file declares, and its alternatives, with names not yet looked up.

use super::tokens::{Name, Word, words};
use crate::cursor::Cursor;
use crate::{Associativity, Conventions, Defaults, Language, Span};
use lexloom_core::{Error, Result};

/// Directives that bear only on the code which Bison, Berkeley yacc or goyacc would write.
const OF_NO_EFFECT: &str = "code debug defines destructor error-verbose expect-rr file-prefix \
    fixed-output-files header ident initial-action language lex-param locations name-prefix \
    no-lines output param parse-param printer pure-parser require token-table type union verbose \
    yacc";

pub type Named<'a> = (Name<'a>, Span);

/// One mention of a token in a declaration.
pub struct Declared<'a> {
    pub name: Named<'a>,
    pub alias: Option<String>,
    pub is_end: bool,
    pub precedence: Option<(u32, Associativity)>,
}

pub enum Element<'a> {
    Symbol(Named<'a>),
    /// An action with more after it.
    Action(Span),
}

pub struct Alternative<'a> {
    pub head: (&'a str, Span),
    pub elements: Vec<Element<'a>>,
    pub precedence: Option<Named<'a>>,
    pub written: Span,
}

#[derive(Default)]
pub struct File<'a> {
    pub tokens: Vec<Declared<'a>>,
    pub nonterminals: Vec<Named<'a>>,
    pub starts: Vec<Named<'a>>,
    pub alternatives: Vec<Alternative<'a>>,
    pub conventions: Conventions,
    pub lacks_default_precedence: bool,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    words: std::iter::Peekable<std::vec::IntoIter<(Word<'a>, Span)>>,
    /// Where the last word that was taken stands.
    last: Span,
    level: u32,
    file: File<'a>,
}

pub fn read(mut cursor: Cursor<'_>) -> Result<File<'_>> {
    let words = words(&mut cursor)?.into_iter().peekable();
    let mut reader =
        Reader { cursor, words, last: Span::default(), level: 0, file: File::default() };
    reader.file.conventions =
        Conventions { language: Language::Yacc, defaults: Defaults::Most, ..Default::default() };
    reader.declarations()?;
    reader.rules()?;
    Ok(reader.file)
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Word<'a> {
        self.take(|word| Some(word.clone())).unwrap_or(Word::End)
    }

    /// Takes the next word if `pick` makes something of it.
    fn take<T>(&mut self, pick: impl Fn(&Word<'a>) -> Option<T>) -> Option<T> {
        let picked = pick(&self.words.peek()?.0)?;
        self.last = self.words.next()?.1;
        Some(picked)
    }

    fn eat(&mut self, wanted: Word) -> bool {
        self.take(|word| (*word == wanted).then_some(())).is_some()
    }

    fn symbol(&mut self) -> Option<Named<'a>> {
        while self.eat(Word::Tag) {}
        let name =
            self.take(|word| if let Word::Symbol(name) = word { Some(name.clone()) } else { None });
        name.map(|name| (name, self.last))
    }

    fn number(&mut self) -> Option<u32> {
        self.take(|word| if let Word::Number(number) = *word { Some(number) } else { None })
    }

    fn error(&self, message: impl Into<String>) -> Error {
        self.cursor.error(self.last, message)
    }

    fn unsupported(&self, what: &str) -> Error {
        self.error(format!("{what} is not supported")).with_help("the parser is LALR(1) only")
    }

    fn declarations(&mut self) -> Result<()> {
        loop {
            match self.next() {
                Word::Section => return Ok(()),
                Word::Prologue | Word::Mark(';') => {}
                Word::Directive(name) => self.directive(name)?,
                _ => return Err(self.error("expected a directive, or %% before the rules")),
            }
        }
    }

    fn directive(&mut self, written: &str) -> Result<()> {
        match &*written.replace('_', "-") {
            "token" | "term" => self.tokens(None),
            "left" => self.tokens(Some(Associativity::Left)),
            "right" => self.tokens(Some(Associativity::Right)),
            "nonassoc" | "binary" => self.tokens(Some(Associativity::Neither)),
            "precedence" => self.tokens(Some(Associativity::Unstated)),
            name @ ("nterm" | "start") => {
                let symbols: Vec<_> = std::iter::from_fn(|| self.symbol()).collect();
                let File { starts, nonterminals, .. } = &mut self.file;
                if name == "start" { starts } else { nonterminals }.extend(symbols);
            }
            "expect" => {
                let count = self.number().ok_or_else(|| self.error("%expect takes a number"))?;
                self.file.conventions.expected_conflicts = Some((count as usize, self.last));
            }
            "default-prec" => self.file.lacks_default_precedence = false,
            "no-default-prec" => self.file.lacks_default_precedence = true,
            "define" => self.define()?,
            "skeleton" => {
                if self.value().contains("glr") {
                    return Err(self.unsupported("a GLR %skeleton"));
                }
            }
            "glr-parser" | "nondeterministic-parser" => {
                return Err(self.unsupported(&format!("%{written} (GLR)")));
            }
            name if OF_NO_EFFECT.split(' ').any(|known| known == name) => {
                let is_argument = |word: &Word| {
                    use Word::{Code, Mark, Number, Symbol, Tag};
                    matches!(word, Symbol(_) | Number(_) | Code | Tag | Mark('=')).then_some(())
                };
                while self.take(is_argument).is_some() {}
            }
            _ => return Err(self.error(format!("the directive %{written} is not supported"))),
        }
        Ok(())
    }

    fn tokens(&mut self, side: Option<Associativity>) {
        self.level += u32::from(side.is_some());
        let precedence = side.map(|side| (self.level, side));
        while let Some(name) = self.symbol() {
            let is_end = self.number() == Some(0);
            // In a declaration of precedence, a string is one more token.
            let alias = self.take(|word| match word {
                Word::Symbol(Name::String(text)) if side.is_none() => Some(text.clone()),
                _ => None,
            });
            self.file.tokens.push(Declared { name, alias, is_end, precedence });
        }
    }

    /// A word, a string or something in braces, or else nothing.
    fn value(&mut self) -> &'a str {
        self.eat(Word::Mark('='));
        let is_value = |word: &Word| matches!(word, Word::Symbol(_) | Word::Code | Word::Number(_));
        let text =
            self.take(|word| is_value(word).then_some(())).map(|()| self.cursor.text(self.last));
        text.unwrap_or_default().trim_matches(['"', '{', '}', ' '])
    }

    fn define(&mut self) -> Result<()> {
        // Older versions of Bison spell these with underscores, or in the plural.
        let (variable, value) = (self.value().replace('_', "-"), self.value());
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
                conventions.keeps_unreachable_states = value != "false"
            }
            ("parse.lac", _) => conventions.lookahead_correction = Some(self.last),
            _ => {}
        }
        Ok(())
    }

    fn rules(&mut self) -> Result<()> {
        let mut head = None;
        loop {
            match (self.next(), head) {
                (Word::Head(name), _) => {
                    let named = *head.insert((name, self.last));
                    self.eat(Word::Reference);
                    self.alternative(named)?;
                }
                (Word::Mark('|'), Some(head)) => self.alternative(head)?,
                (Word::Mark(';') | Word::Prologue, _) => {}
                (Word::Directive(name), _) => self.directive(name)?,
                (Word::End, Some(_)) => return Ok(()),
                (Word::End, None) => return Err(self.error("the grammar has no rules")),
                _ => return Err(self.error("expected a rule, as in `name: symbols;`")),
            }
        }
    }

    fn alternative(&mut self, head: (&'a str, Span)) -> Result<()> {
        let (mut elements, mut precedence, mut action, mut empty) = (Vec::new(), None, None, None);
        let (opening, mut written) = (self.last, None);
        let is_inside = |word: &Word<'a>| match word {
            Word::Head(_) | Word::Mark('|' | ';') | Word::End => None,
            Word::Directive("empty" | "prec" | "dprec" | "merge" | "expect" | "expect-rr") => {
                Some(word.clone())
            }
            Word::Directive(_) => None,
            _ => Some(word.clone()),
        };
        while let Some(word) = self.take(is_inside) {
            if matches!(word, Word::Symbol(_) | Word::Code) {
                elements.extend(action.take().map(Element::Action));
            }
            match word {
                Word::Symbol(name) => {
                    elements.push(Element::Symbol((name, self.last)));
                    written.get_or_insert(self.last).end = self.last.end;
                }
                Word::Code => action = Some(self.last),
                Word::Tag | Word::Reference => {}
                // The first yaccs wrote `= {…}` for an action.
                Word::Mark('=') => {}
                Word::Directive("empty") => empty = Some(self.last),
                Word::Directive("prec") if precedence.is_none() => {
                    precedence =
                        Some(self.symbol().ok_or_else(|| self.error("%prec takes a token"))?)
                }
                // Only a GLR parser heeds these.
                Word::Directive("dprec" | "merge" | "expect" | "expect-rr") => _ = self.number(),
                _ => return Err(self.error("this cannot stand here in a rule")),
            }
        }
        if let Some(span) = empty.filter(|_| !elements.is_empty()) {
            return Err(self.cursor.error(span, "%empty is in an alternative that is not empty"));
        }
        let written = written.or(empty).unwrap_or(opening);
        self.file.alternatives.push(Alternative { head, elements, precedence, written });
        Ok(())
    }
}
