//! The structure that all dialects share: alternatives, groups, repeats and flags.
//!
//! Classes, escapes and anchors differ between dialects, and are read in `native` and `python`.

use super::calls::Calls;
use super::node::Width;
use super::{Case, Node, PatternError, PythonChars};
use hashbrown::HashMap;
use lexloom_core::stack::recurse;
use std::ops::Range;

const MAX_DEPTH: u32 = 200;
const MAX_REPEAT: u32 = 100_000;
/// Bytes of definitions that one pattern may expand to.
const MAX_EXPANSION: usize = 100_000;

pub(super) type Parsed<T> = Result<T, PatternError>;

/// Named pieces of pattern, which Lexloom's own dialect refers to as `{name}`.
#[derive(Debug, Default)]
pub struct Definitions(HashMap<String, (String, Flags)>);

impl Definitions {
    /// Checks `source` and gives it a name. Returns whether the name is new.
    pub fn define(&mut self, name: &str, source: &str, flags: Flags) -> Parsed<bool> {
        let mut parser = Parser::new(source, Dialect::Native(self), flags);
        parser.in_definition = true;
        parser.branches()?;
        drop(parser);
        Ok(self.0.try_insert(name.into(), (source.into(), flags)).is_ok())
    }
}

/// The flags in force at the start of a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// `i`: letters match in either case.
    pub ignore_case: bool,
    /// `m`: `^` and `$` match at line breaks.
    pub multi_line: bool,
    /// `s`: `.` matches a line break.
    pub dot_all: bool,
    /// `x`: white space and comments are ignored.
    pub verbose: bool,
    /// `-u`, or Python's `a`: classes and case are those of ASCII.
    pub ascii: bool,
    /// `U`: repeats are lazy unless followed by `?`.
    pub swap_greed: bool,
    /// `R`: `\r` is a line break too, and `\r\n` is one.
    pub crlf: bool,
}

impl Flags {
    /// Sets the flag that has this letter in every dialect. Returns whether there is one.
    pub fn set(&mut self, letter: char, on: bool) -> bool {
        *match letter {
            'i' => &mut self.ignore_case,
            'm' => &mut self.multi_line,
            's' => &mut self.dot_all,
            'x' => &mut self.verbose,
            _ => return false,
        } = on;
        true
    }
}

#[derive(Clone, Copy)]
pub(super) enum Dialect<'a> {
    Native(&'a Definitions),
    Python(&'a PythonChars),
}

#[derive(Default)]
pub(super) struct Group {
    pub name: Option<String>,
    pub span: Range<usize>,
    /// Known once the group is closed.
    pub width: Option<Width>,
    pub is_referred_to: bool,
    pub is_called: bool,
    /// Whether it lies in a lookbehind that is matched from right to left.
    pub is_backward: bool,
}

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub at: usize,
    pub flags: Flags,
    pub groups: Vec<Group>,
    pub calls: Calls,
    pub refuses_ambiguity: bool,
    /// Whether the innermost lookaround holds `(?(?=…)…)`, which is rewritten for matching forward.
    has_look_condition: bool,
    /// Whether a lookbehind may vary in length.
    pub takes_any_lookbehind: bool,
    names: HashMap<&'a str, usize>,
    pub dialect: Dialect<'a>,
    depth: u32,
    expanded: usize,
    /// A definition's groups do not capture, so that they do not renumber the pattern's own.
    in_definition: bool,
    /// Python takes flags for the whole pattern only before anything else.
    is_at_start: bool,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, dialect: Dialect<'a>, flags: Flags) -> Self {
        Self {
            source,
            at: 0,
            flags,
            groups: Vec::new(),
            calls: Calls::default(),
            refuses_ambiguity: false,
            has_look_condition: false,
            takes_any_lookbehind: matches!(dialect, Dialect::Python(chars) if chars.is_regex_module),
            names: HashMap::new(),
            dialect,
            depth: 0,
            expanded: 0,
            in_definition: false,
            is_at_start: true,
        }
    }

    /// Reads the whole pattern, and gives its alternatives with their places.
    pub fn branches(&mut self) -> Parsed<Vec<(Node, Range<usize>)>> {
        let branches = self.alternatives()?;
        if self.eat(")") {
            return self.fail(self.at - 1, r"this ) closes no group; \) matches the character");
        }
        Ok(branches)
    }

    /// Reads the whole pattern.
    pub fn whole(&mut self) -> Parsed<Node> {
        Ok(Node::any_of(self.branches()?.into_iter().map(|(node, _)| node).collect()))
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn next(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.at += c.len_utf8();
        Some(c)
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    /// Takes up to `most` characters that pass `test`.
    pub fn take(&mut self, most: usize, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.chars().take(most).take_while(|&c| test(c)).map(char::len_utf8).sum();
        self.at += len;
        &rest[..len]
    }

    /// Takes the text before `close`, and `close` itself.
    pub fn take_until(&mut self, start: usize, close: char) -> Parsed<&'a str> {
        let inside = self.take(usize::MAX, |c| c != close);
        match self.next() {
            Some(_) => Ok(inside),
            None => self.fail(start, format!("missing {close}")),
        }
    }

    /// An error about what was read since `start`.
    pub fn fail<T>(&self, start: usize, message: impl Into<String>) -> Parsed<T> {
        Err(PatternError { message: message.into(), span: start..self.at })
    }

    fn is_python(&self) -> bool {
        matches!(self.dialect, Dialect::Python(_))
    }

    fn is_re(&self) -> bool {
        self.is_python() && !self.is_regex_module()
    }

    fn is_regex_module(&self) -> bool {
        matches!(self.dialect, Dialect::Python(chars) if chars.is_regex_module)
    }

    fn alternatives(&mut self) -> Parsed<Vec<(Node, Range<usize>)>> {
        let mut branches = Vec::new();
        loop {
            branches.push(self.sequence()?);
            self.is_at_start = false;
            if !self.eat("|") {
                return Ok(branches);
            }
        }
    }

    fn sequence(&mut self) -> Parsed<(Node, Range<usize>)> {
        let mut items = Vec::new();
        let mut span = self.at..self.at;
        let (mut stacked_repeats, mut last_item) = (0, "");
        loop {
            self.skip_ignored();
            let start = self.at;
            if matches!(self.rest().bytes().next(), None | Some(b'|' | b')')) {
                return Ok((Node::all_of(items), span));
            }
            if let Some((min, max)) = self.repeat_bounds()? {
                stacked_repeats += 1;
                let is_anchor = ["^", "$", r"\A", r"\Z", r"\z", r"\b", r"\B"].contains(&last_item);
                let Some(body) = items.pop().filter(|_| !(is_anchor && self.is_re())) else {
                    let symbol = &self.source[start..=start];
                    return self
                        .fail(start, format!(r"nothing to repeat; \{symbol} matches {symbol}"));
                };
                if stacked_repeats > if self.is_python() { 1 } else { 2 } {
                    return self.fail(start, "a repeat of a repeat; put the first in (?:…)");
                }
                items.push(self.repeat(body, min, max));
            } else if let Some(item) = self.item()? {
                (stacked_repeats, last_item, self.is_at_start) =
                    (0, &self.source[start..self.at], false);
                span.start = if items.is_empty() { start } else { span.start };
                items.push(item);
            }
            span.end = self.at;
        }
    }

    fn skip_ignored(&mut self) {
        let is_python = self.is_python();
        while self.flags.verbose {
            self.take(usize::MAX, |c| c.is_whitespace() && (c.is_ascii() || !is_python));
            if !self.eat("#") {
                break;
            }
            self.skip_comment('\n');
        }
    }

    /// Skips past `close`, and says whether it was there.
    fn skip_comment(&mut self, close: char) -> bool {
        while let Some(c) = self.next() {
            if c == close {
                return true;
            }
            // Python reads escapes even in comments.
            if c == '\\' && self.is_python() {
                self.next();
            }
        }
        false
    }

    fn repeat_bounds(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        let start = self.at;
        let bounds = match self.next() {
            Some('?') => Some((0, Some(1))),
            Some('*') => Some((0, None)),
            Some('+') => Some((1, None)),
            Some('{') => self.counted_bounds(),
            _ => None,
        };
        match bounds {
            None => self.at = start,
            Some((min, max)) if min.max(max.unwrap_or(0)) > MAX_REPEAT => {
                return self.fail(start, format!("a repeat may count to {MAX_REPEAT} at most"));
            }
            Some((min, Some(max))) if max < min => {
                return self.fail(start, "the repeat's least count is above its greatest");
            }
            Some(_) => {}
        }
        Ok(bounds)
    }

    fn counted_bounds(&mut self) -> Option<(u32, Option<u32>)> {
        let min = self.count();
        let bounds = if self.eat(",") { (min.unwrap_or(0), self.count()) } else { (min?, min) };
        self.eat("}").then_some(bounds)
    }

    fn count(&mut self) -> Option<u32> {
        let spaces = if self.is_python() { 0 } else { usize::MAX };
        self.take(spaces, char::is_whitespace);
        let digits = self.take(usize::MAX, |c| c.is_ascii_digit());
        self.take(spaces, char::is_whitespace);
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    fn repeat(&mut self, body: Node, min: u32, max: Option<u32>) -> Node {
        let body = Box::new(body);
        if self.eat("+") {
            // Unlike its docs, `re` never goes back into an earlier turn to reach the minimum.
            let is_each_atomic = self.is_re() && min > 1 && body.one_char().is_none();
            let body = if is_each_atomic { Box::new(Node::Atomic(body)) } else { body };
            return Node::Atomic(Box::new(Node::Repeat { body, min, max, lazy: false }));
        }
        Node::Repeat { body, min, max, lazy: self.eat("?") != self.flags.swap_greed }
    }

    /// Reads one item, or nothing for a comment or a change of flags.
    fn item(&mut self) -> Parsed<Option<Node>> {
        let start = self.at;
        if self.eat("(") {
            return self.group(start);
        }
        let dialect = self.dialect;
        match dialect {
            Dialect::Python(chars) => self.python_atom(chars),
            Dialect::Native(definitions) if self.eat("{") => self.expansion(start, definitions),
            Dialect::Native(_) => self.native_atom(),
        }
        .map(Some)
    }

    fn expansion(&mut self, start: usize, definitions: &'a Definitions) -> Parsed<Node> {
        let name = self.take(usize::MAX, |c| c.is_alphanumeric() || c == '_');
        if name.is_empty() || !self.eat("}") {
            return self.fail(start, r"this { starts no repeat; \{ matches the character");
        }
        let Some((source, flags)) = definitions.0.get(name) else {
            return self.fail(start, format!("nothing above defines {{{name}}}"));
        };
        self.check_depth(start)?;
        let ignore_case = flags.ignore_case || self.flags.ignore_case;
        let mut inner = Parser::new(source, self.dialect, Flags { ignore_case, ..*flags });
        (inner.depth, inner.in_definition) = (self.depth + 1, true);
        inner.expanded = self.expanded + source.len() + 1;
        if inner.expanded > MAX_EXPANSION {
            return self.fail(start, format!("definitions expand to over {MAX_EXPANSION} bytes"));
        }
        let node = recurse(|| inner.whole()).or_else(|error| self.fail(start, error.message))?;
        self.expanded = inner.expanded;
        Ok(node)
    }

    fn check_depth(&self, start: usize) -> Parsed<()> {
        if self.depth == MAX_DEPTH {
            return self.fail(start, format!("groups may nest {MAX_DEPTH} deep at most"));
        }
        Ok(())
    }

    fn group(&mut self, start: usize) -> Parsed<Option<Node>> {
        let node = if !self.eat("?") {
            self.capture(start, None)?
        } else if self.eat("#") {
            return if self.skip_comment(')') { Ok(None) } else { self.fail(start, "missing )") };
        } else if let Some(node) = self.lookaround(start)? {
            node
        } else if self.is_regex_module() && (self.eat("R)") || self.eat("0)")) {
            Node::Recurse
        } else if self.is_regex_module() && self.is_at_call() {
            self.call(start)?
        } else if self.is_regex_module() && self.eat("(DEFINE)") {
            let body = Box::new(self.body(start, self.flags)?);
            Node::Repeat { body, min: 0, max: Some(0), lazy: false }
        } else if self.eat("P<") || ((!self.is_python() || self.is_regex_module()) && self.eat("<"))
        {
            let name = self.take_until(start, '>')?;
            self.capture(start, Some(name))?
        } else if self.eat("P=") {
            let name = self.take_until(start, ')')?;
            self.backref(start, name)?
        } else if self.eat(">") {
            Node::Atomic(Box::new(self.body(start, self.flags)?))
        } else if self.eat("(") {
            self.conditional(start)?
        } else {
            let flags = self.changed_flags(start)?;
            if self.eat(")") {
                if self.is_re() && !self.is_at_start {
                    return self.fail(start, "flags for the whole pattern must come first");
                }
                self.flags = flags;
                return Ok(None);
            }
            self.eat(":");
            self.body(start, flags)?
        };
        Ok(Some(node))
    }

    fn changed_flags(&mut self, start: usize) -> Parsed<Flags> {
        let (mut flags, mut on) = (self.flags, true);
        while !self.rest().starts_with([':', ')']) {
            match (self.next(), self.is_python()) {
                (Some('-'), _) if on => on = false,
                (Some(letter), _) if flags.set(letter, on) => {}
                (Some('u'), is_python) if on || !is_python => flags.ascii = !on,
                (Some('a'), true) if on => flags.ascii = true,
                (Some('U'), false) => flags.swap_greed = on,
                (Some('R'), false) => flags.crlf = on,
                _ => return self.fail(start, "unknown flag or kind of group"),
            }
        }
        Ok(flags)
    }

    /// Reads the alternatives of a group, and its `)`.
    fn group_branches(&mut self, start: usize, flags: Flags) -> Parsed<Vec<Node>> {
        self.check_depth(start)?;
        let outer = std::mem::replace(&mut self.flags, flags);
        (self.depth, self.is_at_start) = (self.depth + 1, false);
        let branches = recurse(|| self.alternatives())?;
        (self.depth, self.flags) = (self.depth - 1, outer);
        if !self.eat(")") {
            let message = r"this group is never closed; \( matches the character".into();
            return Err(PatternError { message, span: start..start + 1 });
        }
        Ok(branches.into_iter().map(|(node, _)| node).collect())
    }

    fn body(&mut self, start: usize, flags: Flags) -> Parsed<Node> {
        self.group_branches(start, flags).map(Node::any_of)
    }

    fn capture(&mut self, start: usize, name: Option<&'a str>) -> Parsed<Node> {
        if self.in_definition {
            return self.body(start, self.flags);
        }
        let index = self.groups.len();
        if let Some(name) = name {
            let is_bad = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
            if name.chars().next().is_none_or(char::is_numeric) || name.contains(is_bad) {
                return self.fail(start, "a group's name must be an identifier");
            }
            // The `regex` module lets groups share a name, which matters only if it is referred to.
            if self.names.insert(name, index).is_some() && !self.is_regex_module() {
                return self.fail(start, format!("two groups are named {name}"));
            }
        }
        let (name, span) = (name.map(String::from), start..usize::MAX);
        self.groups.push(Group { name, span, ..Group::default() });
        let body = self.body(start, self.flags)?;
        self.groups[index].span.end = self.at;
        self.groups[index].width = Some(body.width());
        Ok(Node::Group { index: index as u32, body: Box::new(body) })
    }

    fn lookaround(&mut self, start: usize) -> Parsed<Option<Node>> {
        let Some(kind) = ["=", "!", "<=", "<!"].into_iter().find(|kind| self.eat(kind)) else {
            return Ok(None);
        };
        let first_group = self.groups.len();
        let outer = std::mem::take(&mut self.has_look_condition);
        let body = Box::new(self.body(start, self.flags)?);
        let has_look_condition = std::mem::replace(&mut self.has_look_condition, outer);
        let (width, negated) = (body.width(), kind.ends_with('!'));
        let back = kind.starts_with('<').then_some(width.min);
        if back.is_some() && has_look_condition {
            return self.fail(start, "a lookbehind cannot hold a condition on lookaround");
        }
        if back.is_some_and(|back| back != width.max) {
            if self.takes_any_lookbehind {
                self.groups[first_group..].iter_mut().for_each(|group| group.is_backward = true);
                return self.varying_lookbehind(start, body, negated).map(Some);
            }
            return self
                .fail(start, "a lookbehind must have one length; write one for each length");
        }
        Ok(Some(Node::Look { body, back, negated }))
    }

    /// The closed group with this name or number.
    fn refer_to(&mut self, start: usize, group: &str) -> Parsed<(u32, Width)> {
        if self.in_definition {
            return self.fail(start, "a definition cannot refer to a group");
        }
        let by_number = || group.parse::<usize>().ok()?.checked_sub(1);
        if let Some(index) = self.names.get(group).copied().or_else(by_number)
            && let Some(Group { width: Some(width), is_referred_to, .. }) =
                self.groups.get_mut(index)
        {
            *is_referred_to = true;
            return Ok((index as u32, *width));
        }
        self.fail(start, format!("no group {group} is closed before this place"))
    }

    pub fn backref(&mut self, start: usize, group: &str) -> Parsed<Node> {
        let (group, width) = self.refer_to(start, group)?;
        let case = match self.flags {
            Flags { ignore_case: false, .. } => Case::Exact,
            Flags { ascii: true, .. } => Case::IgnoreAscii,
            _ => Case::Ignore,
        };
        Ok(Node::Backref { group, case, width })
    }

    fn conditional(&mut self, start: usize) -> Parsed<Node> {
        let has_look = self.is_regex_module() && self.eat("?");
        let look = if has_look { self.lookaround(start)? } else { None };
        self.has_look_condition |= look.is_some();
        let group = if look.is_some() {
            0
        } else {
            let group = self.take_until(start, ')')?;
            self.refer_to(start, group)?.0
        };
        let branches = self.group_branches(start, self.flags)?;
        if branches.len() > 2 {
            return self.fail(start, "a conditional has two alternatives at most");
        }
        let mut branches = branches.into_iter();
        let mut next = || Box::new(branches.next().unwrap_or(Node::Concat(Vec::new())));
        Ok(match look {
            Some(test) => super::regex_module::if_look(test, *next(), *next()),
            None => Node::IfGroup { group, yes: next(), no: next() },
        })
    }
}
