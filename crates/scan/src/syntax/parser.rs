//! The structure that all dialects share: alternatives, sequences and repeats.
//!
//! This is a recursive descent parser. Its other methods are in `groups`, for all that starts with
//! a parenthesis, and in the module of each dialect, for classes, escapes and anchors. A parameter
//! named `start` is the position of the construct being read, from which an error's span begins.

use super::error::Parsed;
use super::node::Width;
use super::{Flags, Node, PatternError, PythonChars, SourceCursor};
use hashbrown::HashMap;
use lexloom_core::stack::recurse;
use std::ops::Range;

const MAX_DEPTH: u32 = 200;
const MAX_REPEAT: u32 = 100_000;
/// The most bytes of definitions that one pattern may expand to.
const MAX_EXPANSION: usize = 100_000;

/// Named pieces of pattern, which Lexloom's own dialect refers to as `{name}`.
#[derive(Clone, Debug, Default)]
pub struct Definitions(HashMap<String, (String, Flags)>);

impl Definitions {
    /// Checks `source` and gives it a name. Returns whether the name is new.
    pub fn define(&mut self, name: &str, source: &str, flags: Flags) -> Result<bool, PatternError> {
        let mut parser = Parser::new(source, Dialect::Native(self), flags);
        parser.is_in_definition = true;
        parser.whole()?;
        drop(parser);
        Ok(self.0.try_insert(name.into(), (source.into(), flags)).is_ok())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Dialect<'a> {
    Native(&'a Definitions),
    /// The dialect of `re` or of the `regex` module, whichever the tables are for.
    Python(&'a PythonChars),
}

/// What is known about one capturing group.
#[derive(Default)]
pub(super) struct Group {
    pub name: Option<String>,
    pub span: Range<usize>,
    /// This is `None` until the group is closed.
    pub width: Option<Width>,
    /// Whether a back-reference or a conditional names it.
    pub is_referred_to: bool,
    pub is_called: bool,
    /// Whether it lies in a lookbehind that is matched from right to left.
    pub is_backward: bool,
}

/// A call of a group, such as `(?&name)`.
pub(super) struct Call {
    pub group: usize,
    pub span: Range<usize>,
}

/// How often a repeat may match its body.
struct Bounds {
    min: u32,
    max: Option<u32>,
}

pub(super) struct Parser<'a> {
    pub cursor: SourceCursor<'a>,
    pub dialect: Dialect<'a>,
    /// The flags in force at the cursor.
    pub flags: Flags,
    pub groups: Vec<Group>,
    pub group_indices: HashMap<&'a str, usize>,
    pub calls: Vec<Call>,
    /// All groups of the pattern, if an earlier pass has read it. Calls need them.
    pub groups_of_last_pass: Option<Vec<Group>>,
    /// Whether spellings that Python reads differently are refused.
    pub refuses_ambiguity: bool,
    /// Whether only the pattern's width is wanted, so that its characters do not matter.
    pub is_measuring: bool,
    /// Whether the innermost lookaround holds `(?(?=…)…)`, which is rewritten in a way that works
    /// only for matching forward.
    pub has_look_condition: bool,
    /// A definition's groups do not capture, so that they do not renumber those of the pattern.
    pub is_in_definition: bool,
    /// Whether nothing but flags has been read. `re` takes flags for the whole pattern only then.
    pub is_at_start: bool,
    /// The number of groups and definitions that are open.
    pub depth: u32,
    /// The bytes of definitions that have been expanded.
    expanded: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, dialect: Dialect<'a>, flags: Flags) -> Self {
        Self {
            cursor: SourceCursor::new(source),
            dialect,
            flags,
            groups: Vec::new(),
            group_indices: HashMap::new(),
            calls: Vec::new(),
            groups_of_last_pass: None,
            refuses_ambiguity: false,
            is_measuring: false,
            has_look_condition: false,
            is_in_definition: false,
            is_at_start: true,
            depth: 0,
            expanded: 0,
        }
    }

    /// Reads the whole pattern.
    pub fn whole(&mut self) -> Parsed<Node> {
        let alternatives = self.top_level_alternatives()?;
        Ok(Node::any_of(alternatives.into_iter().map(|(node, _)| node).collect()))
    }

    /// Reads the whole pattern, and returns its alternatives with their spans.
    pub fn top_level_alternatives(&mut self) -> Parsed<Vec<(Node, Range<usize>)>> {
        let alternatives = self.alternatives()?;
        let end = self.cursor.position();
        if self.cursor.eat(")") {
            return self.cursor.refuse(end, r"this ) closes no group; \) matches the character");
        }
        Ok(alternatives)
    }

    /// Whether the dialect is either of Python's.
    pub fn is_python(&self) -> bool {
        matches!(self.dialect, Dialect::Python(_))
    }

    pub fn is_re(&self) -> bool {
        self.is_python() && !self.is_regex_module()
    }

    pub fn is_regex_module(&self) -> bool {
        matches!(self.dialect, Dialect::Python(chars) if chars.is_regex_module)
    }

    /// Reads alternatives up to a `)` or the end.
    pub fn alternatives(&mut self) -> Parsed<Vec<(Node, Range<usize>)>> {
        let mut alternatives = Vec::new();
        loop {
            alternatives.push(self.sequence()?);
            self.is_at_start = false;
            if !self.cursor.eat("|") {
                return Ok(alternatives);
            }
        }
    }

    /// Reads one alternative. Its span runs from its first item to its last.
    fn sequence(&mut self) -> Parsed<(Node, Range<usize>)> {
        const ANCHORS: [&str; 7] = ["^", "$", r"\A", r"\Z", r"\z", r"\b", r"\B"];
        let max_stacked_repeats = if self.is_python() { 1 } else { 2 };
        let mut items = Vec::new();
        let mut span = self.cursor.position()..self.cursor.position();
        let mut last_item = "";
        let mut stacked_repeats = 0;
        loop {
            self.skip_ignored();
            let start = self.cursor.position();
            if matches!(self.cursor.peek(), None | Some('|' | ')')) {
                return Ok((Node::all_of(items), span));
            }
            if let Some(bounds) = self.repeat_bounds()? {
                let can_repeat = !(self.is_re() && ANCHORS.contains(&last_item));
                let Some(body) = items.pop().filter(|_| can_repeat) else {
                    let symbol = &self.cursor.since(start)[..1];
                    let message = format!(r"nothing to repeat; \{symbol} matches {symbol}");
                    return self.cursor.refuse(start, message);
                };
                stacked_repeats += 1;
                if stacked_repeats > max_stacked_repeats {
                    let message = "a repeat of a repeat; put the first in (?:…)";
                    return self.cursor.refuse(start, message);
                }
                items.push(self.repeat(body, bounds));
            } else if let Some(item) = self.item()? {
                stacked_repeats = 0;
                last_item = self.cursor.since(start);
                self.is_at_start = false;
                if items.is_empty() {
                    span.start = start;
                }
                items.push(item);
            }
            span.end = self.cursor.position();
        }
    }

    /// Skips the white space and the comments that the flag `x` allows.
    fn skip_ignored(&mut self) {
        if !self.flags.verbose {
            return;
        }
        let is_python = self.is_python();
        loop {
            self.cursor.take_while(|c| c.is_whitespace() && (c.is_ascii() || !is_python));
            if !self.cursor.eat("#") {
                return;
            }
            self.skip_comment('\n');
        }
    }

    /// Skips past `closer`, and returns whether there was one.
    pub fn skip_comment(&mut self, closer: char) -> bool {
        while let Some(c) = self.cursor.next_char() {
            if c == closer {
                return true;
            }
            // Python reads escapes even in comments.
            if c == '\\' && self.is_python() {
                self.cursor.next_char();
            }
        }
        false
    }

    /// Reads `?`, `*`, `+` or a count in braces, if one comes next.
    fn repeat_bounds(&mut self) -> Parsed<Option<Bounds>> {
        let start = self.cursor.position();
        let bounds = match self.cursor.next_char() {
            Some('?') => Some(Bounds { min: 0, max: Some(1) }),
            Some('*') => Some(Bounds { min: 0, max: None }),
            Some('+') => Some(Bounds { min: 1, max: None }),
            Some('{') => self.counted_bounds(),
            _ => None,
        };
        let Some(Bounds { min, max }) = bounds else {
            self.cursor.seek(start);
            return Ok(None);
        };
        if min.max(max.unwrap_or(0)) > MAX_REPEAT {
            let message = format!("a repeat may count to {MAX_REPEAT} at most");
            return self.cursor.refuse(start, message);
        }
        if max.is_some_and(|max| max < min) {
            return self.cursor.refuse(start, "the repeat's least count is above its greatest");
        }
        Ok(bounds)
    }

    /// Reads the rest of `{n}`, or of `{m,n}` with either number optional.
    fn counted_bounds(&mut self) -> Option<Bounds> {
        let first = self.count();
        let bounds = if self.cursor.eat(",") {
            Bounds { min: first.unwrap_or(0), max: self.count() }
        } else {
            Bounds { min: first?, max: first }
        };
        self.cursor.eat("}").then_some(bounds)
    }

    fn count(&mut self) -> Option<u32> {
        let allows_spaces = !self.is_python();
        let is_padding = |c: char| allows_spaces && c.is_whitespace();
        self.cursor.take_while(is_padding);
        let digits = self.cursor.take_while(|c| c.is_ascii_digit());
        self.cursor.take_while(is_padding);
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// Builds a repeat, after reading the `+` or `?` that makes it possessive or lazy.
    fn repeat(&mut self, body: Node, Bounds { min, max }: Bounds) -> Node {
        let mut body = Box::new(body);
        if !self.cursor.eat("+") {
            let lazy = self.cursor.eat("?") != self.flags.swap_greed;
            return Node::Repeat { body, min, max, lazy };
        }
        // Contrary to its manual, `re` never backtracks into an earlier iteration to reach the
        // minimum, so each iteration is atomic too.
        if self.is_re() && min > 1 && body.as_char_set().is_none() {
            body = Box::new(Node::Atomic(body));
        }
        Node::Atomic(Box::new(Node::Repeat { body, min, max, lazy: false }))
    }

    /// Reads one item. A comment or a change of flags yields no node.
    fn item(&mut self) -> Parsed<Option<Node>> {
        let start = self.cursor.position();
        if self.cursor.eat("(") {
            return self.group(start);
        }
        let node = match self.dialect {
            Dialect::Python(chars) => self.python_atom(chars),
            Dialect::Native(definitions) if self.cursor.eat("{") => self.expand(start, definitions),
            Dialect::Native(_) => self.native_atom(),
        };
        node.map(Some)
    }

    /// Reads the rest of `{name}`, and parses the definition with that name.
    fn expand(&mut self, start: usize, definitions: &'a Definitions) -> Parsed<Node> {
        let name = self.cursor.take_while(|c| c.is_alphanumeric() || c == '_');
        if name.is_empty() || !self.cursor.eat("}") {
            let message = r"this { starts no repeat; \{ matches the character";
            return self.cursor.refuse(start, message);
        }
        let Some((source, flags)) = definitions.0.get(name) else {
            return self.cursor.refuse(start, format!("nothing above defines {{{name}}}"));
        };
        self.check_depth(start)?;
        let ignore_case = flags.ignore_case || self.flags.ignore_case;
        let mut inner = Parser::new(source, self.dialect, Flags { ignore_case, ..*flags });
        inner.depth = self.depth + 1;
        inner.is_in_definition = true;
        inner.expanded = self.expanded + source.len() + 1;
        if inner.expanded > MAX_EXPANSION {
            let message = format!("definitions expand to over {MAX_EXPANSION} bytes");
            return self.cursor.refuse(start, message);
        }
        // A span in the definition would mean nothing in this pattern, so the reference is blamed.
        let node = recurse(|| inner.whole())
            .or_else(|error| self.cursor.refuse(start, PatternError::from(error).message))?;
        self.expanded = inner.expanded;
        Ok(node)
    }

    /// Fails if no further group or definition may be opened.
    pub fn check_depth(&self, start: usize) -> Parsed<()> {
        if self.depth == MAX_DEPTH {
            return self.cursor.refuse(start, format!("groups may nest {MAX_DEPTH} deep at most"));
        }
        Ok(())
    }
}
