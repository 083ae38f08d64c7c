//! Compiles the body of each terminal into one string or pattern, and names the literals that
//! stand inside rules.

use super::definitions::{Definitions, Loader};
use super::expr::{BodyId, Expr, Kind};
use super::literals;
use super::names::{Name, Names};
use crate::source::Sources;
use crate::{Span, Spelling, Terminal};
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::stack::recurse;
use lexloom_scan::{Fit, WholeMatcher};
use std::cell::RefCell;
use std::cmp::Reverse;

/// The limit on the nesting of brackets and of terminals inside terminals, counted together.
const MAX_DEPTH: usize = 400;
/// The limit on the size of all patterns and subpatterns, which can double with each definition.
const MAX_BYTES: usize = 32 << 20;

/// Lark's names for one-character strings. Each entry is a character followed by its name.
const PUNCTUATION: &str = "!BANG \"DBLQUOTE #HASH $DOLLAR %PERCENT &AMPERSAND 'QUOTE (LPAR )RPAR \
    *STAR +PLUS ,COMMA -MINUS .DOT /SLASH :COLON ;SEMICOLON <LESSTHAN =EQUAL >MORETHAN ?QMARK @AT \
    [LSQB \\BACKSLASH ]RSQB ^CIRCUMFLEX _UNDERSCORE `BACKQUOTE {LBRACE |VBAR }RBRACE ~TILDE \
    \nNEWLINE \tTAB";

/// The terminals that have a string or a pattern.
#[derive(Default)]
pub struct Terminals {
    /// They are in the order of their definition.
    pub by_name: IndexMap<Name, Terminal, DefaultHashBuilder>,
    by_spelling: HashMap<SpellingKey, Name>,
    /// The number of terminals that have been named `__ANON_0`, `__ANON_1` and so on.
    anonymous: usize,
}

/// What makes two spellings the same. How they were written does not matter.
#[derive(PartialEq, Eq, Hash)]
struct SpellingKey {
    is_regex: bool,
    text: String,
    flags: String,
}

impl From<&Spelling> for SpellingKey {
    fn from(Spelling { is_regex, text, flags, .. }: &Spelling) -> Self {
        Self { is_regex: *is_regex, text: text.clone(), flags: flags.clone() }
    }
}

pub fn compile(loader: &Loader, definitions: &Definitions) -> Result<Terminals> {
    let mut compiler = Compiler { loader, compiled: HashMap::new(), bytes: 0 };
    let mut terminals = Terminals::default();
    for definition in definitions.values().filter(|definition| definition.head.is_terminal) {
        let head = &definition.head;
        let Some(body) = definition.body else { continue };
        let spelling = compiler.body(body, head.span, 0)?;
        if spelling.text.is_empty() {
            return Err(loader.error(head.span, head.name, "is empty"));
        }
        let terminal = terminals.add(&loader.names, head.name, spelling, head.span);
        terminal.priority = head.priority.unwrap_or(0);
    }
    Ok(terminals)
}

impl Terminals {
    fn add(&mut self, names: &Names, name: Name, spelling: Spelling, span: Span) -> &mut Terminal {
        self.by_spelling.insert(SpellingKey::from(&spelling), name);
        self.by_name.entry(name).or_insert(Terminal {
            spelling: Some(spelling),
            written: Some(span),
            ..Terminal::named(&names[name])
        })
    }

    /// The terminal that a literal stands for. It is added if no terminal has that spelling yet.
    pub fn for_literal(&mut self, names: &mut Names, spelling: Spelling, span: Span) -> Name {
        if let Some(&name) = self.by_spelling.get(&SpellingKey::from(&spelling)) {
            return name;
        }
        let name = match natural_name(&spelling).map(|name| names.intern(&name)) {
            Some(name) if !self.by_name.contains_key(&name) => name,
            _ => {
                let name = names.intern(&format!("__ANON_{}", self.anonymous));
                self.anonymous += 1;
                name
            }
        };
        self.add(names, name, spelling, span);
        name
    }
}

/// The name that Lark derives from a string, such as `PLUS` from `"+"` and `IF` from `"if"`.
fn natural_name(spelling: &Spelling) -> Option<String> {
    if spelling.is_regex {
        return None;
    }
    let text = spelling.text.as_str();
    let punctuation = match text {
        " " => Some("SPACE"),
        "\r\n" => Some("CRLF"),
        _ if text.len() == 1 => PUNCTUATION.split(' ').find_map(|entry| entry.strip_prefix(text)),
        _ => None,
    };
    match punctuation {
        Some(name) => Some(name.into()),
        None if is_identifier(text) => Some(text.to_uppercase()),
        None => None,
    }
}

fn is_identifier(text: &str) -> bool {
    const IDENTIFIER: &str = r"[\pL\p{Mn}\p{Mc}\p{Pc}][\pL\p{Mn}\p{Mc}\p{Pc}\p{Nd}\p{Nl}]*";
    thread_local! {
        static MATCHER: RefCell<WholeMatcher> =
            RefCell::new(WholeMatcher::new(IDENTIFIER).expect("the pattern is valid"));
    }
    if text.is_ascii() {
        let is_word = text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        return is_word && !text.starts_with(|c: char| c.is_ascii_digit());
    }
    // A cancelled match would give the wrong name, and these texts are short.
    let fit = cancel::ignore(|| MATCHER.with_borrow_mut(|matcher| matcher.fit(text.into())));
    matches!(fit, Ok(Fit::Whole))
}

struct Compiler<'a, 'l> {
    loader: &'a Loader<'l>,
    /// The spelling of each body. It is `None` while the body is being compiled, which reveals
    /// a terminal that refers to itself.
    compiled: HashMap<BodyId, Option<Spelling>>,
    /// The size of all spellings so far.
    bytes: usize,
}

impl Compiler<'_, '_> {
    fn body(&mut self, body: BodyId, span: Span, depth: usize) -> Result<Spelling> {
        match self.compiled.get(&body) {
            Some(Some(spelling)) => Ok(spelling.clone()),
            Some(None) => {
                Err(self.loader.sources.error(span, "a terminal cannot hold itself; a rule can"))
            }
            None => {
                self.compiled.insert(body, None);
                let spelling = self.node(&self.loader.bodies[body], depth)?;
                self.compiled.insert(body, Some(spelling.clone()));
                Ok(spelling)
            }
        }
    }

    fn node(&mut self, node: &Expr, depth: usize) -> Result<Spelling> {
        let sources = &self.loader.sources;
        if depth > MAX_DEPTH || self.bytes > MAX_BYTES {
            let message = "written out, the terminals are too long or nest too deep";
            return Err(sources.error(node.span, message));
        }
        let spelling = match node.kind {
            Kind::Literal | Kind::Range => literals::spelling(sources, node)?,
            Kind::Body(body) => self.body(body, node.span, depth + 1)?,
            Kind::Alias(_) => {
                return Err(sources.error(node.span, "a terminal cannot have an alias"));
            }
            kind => {
                let mut operands = Vec::new();
                for child in &node.children {
                    operands.push(recurse(|| self.node(child, depth + 1))?);
                }
                combine(kind, operands)
            }
        };
        self.bytes += spelling.text.len();
        Ok(spelling)
    }
}

/// Applies a repeat, a sequence or a choice to its compiled operands.
fn combine(kind: Kind, mut operands: Vec<Spelling>) -> Spelling {
    match (kind, &operands[..]) {
        (Kind::Repeat(operator), [item]) => repeated(item, &operator.to_string()),
        (Kind::Maybe, [item]) => repeated(item, "?"),
        (Kind::Count(count, None), [item]) => repeated(item, &format!("{{{count}}}")),
        (Kind::Count(min, Some(max)), [item]) => repeated(item, &format!("{{{min},{max}}}")),
        (_, []) => Spelling::string(""),
        (_, [_]) => operands.remove(0),
        (Kind::Sequence, _) => {
            Spelling::regex(String::from_iter(operands.iter().map(Spelling::to_regex)))
        }
        _ => {
            // The first alternative that matches wins, so Lark puts the longer ones first.
            operands.sort_by_cached_key(|operand| {
                let (min, max) = operand.width();
                Reverse((max, min, operand.char_count()))
            });
            let alternatives: Vec<_> = operands.iter().map(Spelling::to_regex).collect();
            Spelling::regex(format!("(?:{})", alternatives.join("|")))
        }
    }
}

fn repeated(item: &Spelling, quantifier: &str) -> Spelling {
    let regex = format!("(?:{}){quantifier}", item.to_regex());
    Spelling { flags: item.flags.clone(), ..Spelling::regex(regex) }
}
