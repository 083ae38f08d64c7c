//! All that starts with a parenthesis: groups, flags, lookaround and conditionals.

use super::error::Parsed;
use super::node::Width;
use super::parser::{Group, Parser};
use super::regex_module::look_conditional;
use super::{Case, Flags, Node, PatternError};
use lexloom_core::stack::recurse;

impl<'a> Parser<'a> {
    /// Reads what follows the `(` at `start`. A comment or a change of flags yields no node.
    pub fn group(&mut self, start: usize) -> Parsed<Option<Node>> {
        let is_module = self.is_regex_module();
        let node = if !self.cursor.eat("?") {
            self.capture(start, None)?
        } else if self.cursor.eat("#") {
            if !self.skip_comment(')') {
                return self.cursor.refuse(start, "missing )");
            }
            return Ok(None);
        } else if let Some(node) = self.lookaround(start)? {
            node
        } else if is_module && (self.cursor.eat("R)") || self.cursor.eat("0)")) {
            Node::Recurse
        } else if is_module && self.is_at_call() {
            self.call(start)?
        } else if is_module && self.cursor.eat("(DEFINE)") {
            // These groups exist only to be called, so here they match zero times.
            let body = Box::new(self.group_body(start, self.flags)?);
            Node::Repeat { body, min: 0, max: Some(0), lazy: false }
        } else if self.cursor.eat("P<") || (!self.is_re() && self.cursor.eat("<")) {
            let name = self.cursor.take_enclosed(start, ">")?;
            self.capture(start, Some(name))?
        } else if self.cursor.eat("P=") {
            let name = self.cursor.take_enclosed(start, ")")?;
            self.backreference(start, name)?
        } else if self.cursor.eat(">") {
            Node::Atomic(Box::new(self.group_body(start, self.flags)?))
        } else if self.cursor.eat("(") {
            self.conditional(start)?
        } else {
            let flags = self.changed_flags(start)?;
            if self.cursor.eat(")") {
                if self.is_re() && !self.is_at_start {
                    let message = "flags for the whole pattern must come first";
                    return self.cursor.refuse(start, message);
                }
                self.flags = flags;
                return Ok(None);
            }
            self.cursor.eat(":");
            self.group_body(start, flags)?
        };
        Ok(Some(node))
    }

    /// Reads the letters of `(?i-s:…)` or `(?i)`, and returns the flags as they change them.
    fn changed_flags(&mut self, start: usize) -> Parsed<Flags> {
        let is_python = self.is_python();
        let mut flags = self.flags;
        let mut on = true;
        while !self.cursor.rest().starts_with([':', ')']) {
            match self.cursor.next_char() {
                Some('-') if on => on = false,
                Some(letter) if flags.set(letter, on) => {}
                Some('u') if on || !is_python => flags.ascii = !on,
                Some('a') if on && is_python => flags.ascii = true,
                Some('U') if !is_python => flags.swap_greed = on,
                Some('R') if !is_python => flags.crlf = on,
                _ => return self.cursor.refuse(start, "unknown flag or kind of group"),
            }
        }
        Ok(flags)
    }

    /// Reads the alternatives of a group under `flags`, and its `)`.
    fn group_alternatives(&mut self, start: usize, flags: Flags) -> Parsed<Vec<Node>> {
        self.check_depth(start)?;
        let outer_flags = std::mem::replace(&mut self.flags, flags);
        self.is_at_start = false;
        self.depth += 1;
        let alternatives = recurse(|| self.alternatives())?;
        self.depth -= 1;
        self.flags = outer_flags;
        if !self.cursor.eat(")") {
            let message = r"this group is never closed; \( matches the character";
            return Err(PatternError::new(message, start..start + 1).into());
        }
        Ok(alternatives.into_iter().map(|(node, _)| node).collect())
    }

    fn group_body(&mut self, start: usize, flags: Flags) -> Parsed<Node> {
        self.group_alternatives(start, flags).map(Node::any_of)
    }

    /// Reads the body of a capturing group, and records the group.
    fn capture(&mut self, start: usize, name: Option<&'a str>) -> Parsed<Node> {
        if self.is_in_definition {
            return self.group_body(start, self.flags);
        }
        let index = self.groups.len();
        if let Some(name) = name {
            let is_invalid = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
            if name.chars().next().is_none_or(char::is_numeric) || name.contains(is_invalid) {
                return self.cursor.refuse(start, "a group's name must be an identifier");
            }
            // The `regex` module lets groups share a name, which matters only if it is referred to.
            if self.group_indices.insert(name, index).is_some() && !self.is_regex_module() {
                return self.cursor.refuse(start, format!("two groups are named {name}"));
            }
        }
        let name = name.map(String::from);
        self.groups.push(Group { name, span: start..usize::MAX, ..Group::default() });
        let body = self.group_body(start, self.flags)?;
        self.groups[index].span.end = self.cursor.position();
        self.groups[index].width = Some(body.width());
        Ok(Node::Group { index: index as u32, body: Box::new(body) })
    }

    /// Reads a lookahead or a lookbehind, if the rest of one follows its `(?`.
    fn lookaround(&mut self, start: usize) -> Parsed<Option<Node>> {
        let mut kinds = ["=", "!", "<=", "<!"].into_iter();
        let Some(kind) = kinds.find(|kind| self.cursor.eat(kind)) else { return Ok(None) };
        let negated = kind.ends_with('!');
        let first_group = self.groups.len();
        let outer_has_condition = std::mem::take(&mut self.has_look_condition);
        let body = Box::new(self.group_body(start, self.flags)?);
        let has_condition = std::mem::replace(&mut self.has_look_condition, outer_has_condition);

        if !kind.starts_with('<') {
            return Ok(Some(Node::Look { body, back: None, negated }));
        }
        if has_condition {
            return self.cursor.refuse(start, "a lookbehind cannot hold a condition on lookaround");
        }
        let width = body.width();
        if width.min == width.max {
            return Ok(Some(Node::Look { body, back: Some(width.min), negated }));
        }
        // `re` measures a pattern before it checks the lookbehinds.
        if !self.is_regex_module() && !self.is_measuring {
            let message = "a lookbehind must have one length; write one for each length";
            return self.cursor.refuse(start, message);
        }
        for group in &mut self.groups[first_group..] {
            group.is_backward = true;
        }
        self.varying_lookbehind(start, body, negated).map(Some)
    }

    /// Records a reference to the closed group with this name or number, and returns its index.
    fn refer_to(&mut self, start: usize, name: &str) -> Parsed<(u32, Width)> {
        if self.is_in_definition {
            return self.cursor.refuse(start, "a definition cannot refer to a group");
        }
        let by_number = || name.parse::<usize>().ok()?.checked_sub(1);
        if let Some(index) = self.group_indices.get(name).copied().or_else(by_number)
            && let Some(group) = self.groups.get_mut(index)
            && let Some(width) = group.width
        {
            group.is_referred_to = true;
            return Ok((index as u32, width));
        }
        self.cursor.refuse(start, format!("no group {name} is closed before this place"))
    }

    /// The back-reference to the group with this name or number.
    pub fn backreference(&mut self, start: usize, name: &str) -> Parsed<Node> {
        let (group, width) = self.refer_to(start, name)?;
        let case = match self.flags {
            Flags { ignore_case: false, .. } => Case::Exact,
            Flags { ascii: true, .. } => Case::IgnoreAscii,
            _ => Case::Ignore,
        };
        Ok(Node::Backref { group, case, width })
    }

    /// Reads the rest of `(?(group)yes|no)`, or of the `regex` module's `(?(?=test)yes|no)`.
    fn conditional(&mut self, start: usize) -> Parsed<Node> {
        if self.is_regex_module()
            && self.cursor.eat("?")
            && let Some(test) = self.lookaround(start)?
        {
            self.has_look_condition = true;
            let (yes, no) = self.conditional_branches(start)?;
            return Ok(look_conditional(test, yes, no));
        }
        let name = self.cursor.take_enclosed(start, ")")?;
        let (group, _) = self.refer_to(start, name)?;
        let (yes, no) = self.conditional_branches(start)?;
        Ok(Node::IfGroup { group, yes: Box::new(yes), no: Box::new(no) })
    }

    /// Reads `yes|no)`. A missing branch matches the empty string.
    fn conditional_branches(&mut self, start: usize) -> Parsed<(Node, Node)> {
        let branches = self.group_alternatives(start, self.flags)?;
        if branches.len() > 2 {
            return self.cursor.refuse(start, "a conditional has two alternatives at most");
        }
        let mut branches = branches.into_iter();
        let yes = branches.next().unwrap_or(Node::EMPTY);
        let no = branches.next().unwrap_or(Node::EMPTY);
        Ok((yes, no))
    }
}
