//! Each terminal's definition → one string or pattern; and names for the literals inside rules.

use super::definitions::{Definitions, Loader};
use super::expr::{Expr, Kind, Name, Names};
use super::literals;
use crate::Sources;
use crate::{Span, Spelling, Syntax, Terminal};
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;
use lexloom_core::Result;
use lexloom_core::cancel;
use lexloom_core::stack::recurse;
use lexloom_scan::{Fit, WholeMatcher};
use std::cmp::Reverse;

/// Of brackets and of terminals inside terminals, together.
const MAX_DEPTH: usize = 400;
/// Of all patterns and their parts, which can double with each line of a grammar.
const MAX_BYTES: usize = 32 << 20;

const PUNCTUATION: &str = "!BANG \"DBLQUOTE #HASH $DOLLAR %PERCENT &AMPERSAND 'QUOTE (LPAR )RPAR \
    *STAR +PLUS ,COMMA -MINUS .DOT /SLASH :COLON ;SEMICOLON <LESSTHAN =EQUAL >MORETHAN ?QMARK @AT \
    [LSQB \\BACKSLASH ]RSQB ^CIRCUMFLEX _UNDERSCORE `BACKQUOTE {LBRACE |VBAR }RBRACE ~TILDE \
    \nNEWLINE \tTAB";

/// The terminals that have patterns, in the order of their definition.
#[derive(Default)]
pub struct Terminals {
    pub all: IndexMap<Name, Terminal, DefaultHashBuilder>,
    by_spelling: HashMap<(bool, String, String), Name>,
    unnamed: usize,
}

pub fn spell(loader: &Loader, definitions: &Definitions, syntax: Syntax) -> Result<Terminals> {
    let mut speller = Speller { loader, syntax, known: HashMap::new(), bytes: 0 };
    let mut terminals = Terminals::default();
    for definition in definitions.values().filter(|definition| definition.head.is_terminal) {
        let (head, Some(body)) = (&definition.head, definition.body) else { continue };
        let spelling = speller.body(body, head.span, 0)?;
        if spelling.text.is_empty() {
            return Err(loader.error(head.span, head.name, "is empty"));
        }
        terminals.add(&loader.names, head.name, spelling, head.span).priority =
            head.priority.unwrap_or(0);
    }
    Ok(terminals)
}

impl Terminals {
    fn add(&mut self, names: &Names, name: Name, spelling: Spelling, span: Span) -> &mut Terminal {
        self.by_spelling.insert(key(&spelling), name);
        let (spelling, written) = (Some(spelling), Some(span));
        let terminal =
            Terminal { name: names[name].into(), spelling, written, ..Terminal::default() };
        self.all.entry(name).or_insert(terminal)
    }

    /// The terminal that a literal stands for, which is made if there is none.
    pub fn of_literal(&mut self, names: &mut Names, spelling: Spelling, span: Span) -> Name {
        if let Some(&name) = self.by_spelling.get(&key(&spelling)) {
            return name;
        }
        let natural = natural_name(&spelling).map(|name| names.intern(&name));
        let name = natural.filter(|name| !self.all.contains_key(name)).unwrap_or_else(|| {
            self.unnamed += 1;
            names.intern(&format!("__ANON_{}", self.unnamed - 1))
        });
        self.add(names, name, spelling, span);
        name
    }
}

fn key(spelling: &Spelling) -> (bool, String, String) {
    (spelling.is_regex, spelling.text.clone(), spelling.flags.clone())
}

fn natural_name(spelling: &Spelling) -> Option<String> {
    let text = Some(&*spelling.text).filter(|_| !spelling.is_regex)?;
    let name = match text {
        " " => Some("SPACE"),
        "\r\n" => Some("CRLF"),
        _ if text.len() == 1 => PUNCTUATION.split(' ').find_map(|entry| entry.strip_prefix(text)),
        _ => None,
    };
    name.map(String::from).or_else(|| is_identifier(text).then(|| text.to_uppercase()))
}

fn is_identifier(text: &str) -> bool {
    const IDENTIFIER: &str = r"[\pL\p{Mn}\p{Mc}\p{Pc}][\pL\p{Mn}\p{Mc}\p{Pc}\p{Nd}\p{Nl}]*";
    if text.is_ascii() {
        let is_plain = text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        return is_plain && !text.starts_with(|c: char| c.is_ascii_digit());
    }
    static MATCHER: std::sync::Mutex<Option<WholeMatcher>> = std::sync::Mutex::new(None);
    // The matcher is only borrowed if it is free, so that nothing is ever waited for.
    let mut kept = MATCHER.try_lock().ok();
    let mut own = None;
    let matcher = kept.as_deref_mut().unwrap_or(&mut own);
    let matcher =
        matcher.get_or_insert_with(|| WholeMatcher::new(IDENTIFIER).expect("it is valid"));
    matches!(cancel::ignore(|| matcher.fit(text.into())), Ok(Fit::Whole))
}

struct Speller<'a, 'l> {
    loader: &'a Loader<'l>,
    syntax: Syntax,
    /// The spelling of each body, or nothing while it is being worked out.
    known: HashMap<usize, Option<Spelling>>,
    bytes: usize,
}

impl Speller<'_, '_> {
    fn body(&mut self, body: usize, span: Span, depth: usize) -> Result<Spelling> {
        if let Some(known) = self.known.get(&body) {
            let circle =
                || self.loader.sources.error(span, "a terminal cannot hold itself; a rule can");
            return known.clone().ok_or_else(circle);
        }
        self.known.insert(body, None);
        let spelling = self.spell(&self.loader.bodies[body], depth)?;
        self.known.insert(body, Some(spelling.clone()));
        Ok(spelling)
    }

    fn spell(&mut self, node: &Expr, depth: usize) -> Result<Spelling> {
        let (sources, span) = (&self.loader.sources, node.span.0);
        if depth > MAX_DEPTH || self.bytes > MAX_BYTES {
            return Err(
                sources.error(span, "written out, the terminals are too long or nest too deep")
            );
        }
        let mut parts = match node.kind {
            Kind::Literal | Kind::Range => vec![literals::spelling(sources, node)?],
            Kind::Body(body) => vec![self.body(body, span, depth + 1)?],
            Kind::Alias(_) => return Err(sources.error(span, "a terminal cannot have an alias")),
            _ => node
                .children
                .iter()
                .map(|child| recurse(|| self.spell(child, depth + 1)))
                .collect::<Result<_>>()?,
        };
        let repeated = |inner: &Spelling, sign: String| Spelling {
            flags: inner.flags.clone(),
            ..Spelling::regex(format!("(?:{}){sign}", inner.to_regex()))
        };
        let spelling = match (node.kind, &parts[..]) {
            (Kind::Repeat(sign), [inner]) => repeated(inner, sign.into()),
            (Kind::Maybe, [inner]) => repeated(inner, "?".into()),
            (Kind::Count(count, None), [inner]) => repeated(inner, format!("{{{count}}}")),
            (Kind::Count(min, Some(max)), [inner]) => repeated(inner, format!("{{{min},{max}}}")),
            (_, []) => Spelling::string(""),
            (_, [_]) => parts.remove(0),
            (Kind::Sequence, _) => {
                Spelling::regex(String::from_iter(parts.iter().map(Spelling::to_regex)))
            }
            _ => {
                // The first alternative that matches wins, so the longer come first.
                parts.sort_by_cached_key(|part| {
                    let (min, max) = part.width(self.syntax);
                    Reverse((max, min, part.char_count()))
                });
                let parts: Vec<_> = parts.iter().map(Spelling::to_regex).collect();
                Spelling::regex(format!("(?:{})", parts.join("|")))
            }
        };
        self.bytes += spelling.text.len();
        Ok(spelling)
    }
}
