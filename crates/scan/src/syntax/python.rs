//! Classes, escapes and anchors as Python's `re` reads them.

use super::parser::{Parsed, Parser};
use super::{CharSet, EDGE, FINAL_NEWLINE, LAST_CHAR, Node, PythonChars};
use lexloom_core::text::control_escape;

/// What can stand inside a class.
enum Member {
    Char(u32),
    Category(CharSet),
}

impl Parser<'_> {
    pub fn python_atom(&mut self, chars: &PythonChars) -> Parsed<Node> {
        let start = self.at;
        let multi_line = self.flags.multi_line;
        let word = |ascii| chars.category('w', ascii);
        let member = match self.next().expect("the caller saw a character") {
            '.' => Member::Category(CharSet::all_but(if self.flags.dot_all { "" } else { "\n" })),
            '^' => return Ok(Node::start_or_after(if multi_line { "\n" } else { "" })),
            '$' if multi_line => return Ok(Node::end_or_before("\n")),
            '$' => return Ok(Node::Ahead(CharSet::of([EDGE, FINAL_NEWLINE]))),
            '[' => Member::Category(self.python_class(start, chars)?),
            '\\' if self.eat("A") => return Ok(Node::start_or_after("")),
            '\\' if self.eat("Z") || self.eat("z") => return Ok(Node::end_or_before("")),
            '\\' if self.eat("b") => return Ok(Node::word_boundary(&word(self.flags.ascii), true)),
            '\\' if self.eat("B") => {
                return Ok(Node::word_boundary(&word(self.flags.ascii), false));
            }
            '\\' if chars.is_regex_module && self.is_at_module_escape() => {
                return self.module_escape(start, chars);
            }
            '\\' if self.is_at_group_number() => {
                let group = self.take(2, |c| c.is_ascii_digit());
                return self.backref(start, group);
            }
            '\\' => self.python_escape(start, chars)?,
            '{' if chars.is_regex_module => {
                self.refuse_fuzzy(start).map(|()| Member::Char(0x7B))?
            }
            c => Member::Char(c.into()),
        };
        Ok(match member {
            Member::Char(c) if !self.flags.ignore_case => Node::Char(c),
            Member::Char(c) => Node::Set(chars.in_any_case(CharSet::of([c]), self.flags.ascii)),
            Member::Category(set) => Node::Set(set),
        })
    }

    /// Digits after a backslash name a group, unless they start with 0 or are three octal ones.
    fn is_at_group_number(&self) -> bool {
        match self.rest().as_bytes() {
            [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => false,
            rest => matches!(rest, [b'1'..=b'9', ..]),
        }
    }

    fn python_class(&mut self, start: usize, chars: &PythonChars) -> Parsed<CharSet> {
        let negated = self.eat("^");
        let first = self.at;
        let (mut ranges, mut categories) = (Vec::new(), Vec::new());
        while self.at == first || !self.eat("]") {
            let member_start = self.at;
            let low = self.class_member(start, chars)?;
            let is_range = !self.rest().starts_with("-]") && self.eat("-");
            let high = is_range.then(|| self.class_member(start, chars)).transpose()?;
            match (low, high) {
                (Member::Char(c), None) => ranges.push((c, c)),
                (Member::Category(set), None) if categories.contains(&set) => {}
                (Member::Category(set), None) => categories.push(set),
                (Member::Char(low), Some(Member::Char(high))) if low <= high => {
                    ranges.push((low, high))
                }
                // The `regex` module takes a dash beside a category for itself.
                (Member::Category(set), Some(Member::Char(c)))
                | (Member::Char(c), Some(Member::Category(set)))
                    if chars.is_regex_module && !self.rest().starts_with('-') =>
                {
                    categories.push(set);
                    ranges.extend([(c, c), (0x2D, 0x2D)]);
                }
                _ => {
                    return self
                        .fail(member_start, "a range must go from a character up to another");
                }
            }
        }
        let mut set = CharSet::from_iter(ranges);
        if self.flags.ignore_case {
            set = chars.in_any_case(set, self.flags.ascii);
        }
        let set = categories.iter().fold(set, |set, category| set.union(category));
        Ok(if negated { set.negated() } else { set })
    }

    fn class_member(&mut self, class_start: usize, chars: &PythonChars) -> Parsed<Member> {
        match self.next() {
            Some('\\') => self.python_escape(self.at - 1, chars),
            Some('[') if chars.is_regex_module && self.is_at_posix_class() => {
                self.module_class(self.at - 1, chars).map(Member::Category)
            }
            Some(c) => Ok(Member::Char(c.into())),
            None => self.fail(class_start, r"this class is never closed; \[ matches the character"),
        }
    }

    fn python_escape(&mut self, start: usize, chars: &PythonChars) -> Parsed<Member> {
        let code = match self.next() {
            Some(c @ ('d' | 's' | 'w')) => {
                return Ok(Member::Category(chars.category(c, self.flags.ascii)));
            }
            Some(c @ ('D' | 'S' | 'W')) => {
                let category = chars.category(c.to_ascii_lowercase(), self.flags.ascii);
                return Ok(Member::Category(category.negated()));
            }
            Some('p' | 'P' | 'h') if chars.is_regex_module => {
                return self.module_class(start, chars).map(Member::Category);
            }
            Some('x') => self.hex(2),
            Some('u') => self.hex(4),
            Some('U') => self.hex(8).filter(|&c| c <= LAST_CHAR),
            Some('N') if self.eat("{") => chars.named(self.take_until(start, '}')?),
            Some('0'..='7') => {
                self.take(2, |c| c.is_digit(8));
                u8::from_str_radix(&self.source[start + 1..self.at], 8).ok().map(u32::from)
            }
            Some(c) if c.is_ascii_alphanumeric() => control_escape(c),
            other => other.map(u32::from),
        };
        code.map_or_else(
            || self.fail(start, "unknown or incomplete escape"),
            |c| Ok(Member::Char(c)),
        )
    }

    fn hex(&mut self, len: usize) -> Option<u32> {
        let digits = self.take(len, |c| c.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == len)
    }
}
