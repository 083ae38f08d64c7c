//! Classes, escapes and anchors as Python's `re` reads them.

use super::error::Parsed;
use super::parser::Parser;
use super::{CharSet, EDGE, FINAL_NEWLINE, Flags, LAST_CHAR, Node, PythonChars};
use lexloom_core::text::control_escape;

/// What can stand inside a class. Ignoring case affects a character, but not a category.
enum Member {
    Char(u32),
    Category(CharSet),
}

impl Parser<'_> {
    /// Reads one character, class, escape or anchor.
    pub fn python_atom(&mut self, chars: &PythonChars) -> Parsed<Node> {
        let start = self.cursor.position();
        let Flags { multi_line, dot_all, ignore_case, ascii, .. } = self.flags;
        let word_boundary =
            |is_boundary| Ok(Node::word_boundary(&chars.category('w', ascii)?, is_boundary));
        let member = match self.cursor.next_char().expect("the caller saw a character") {
            '.' => Member::Category(CharSet::all_but(if dot_all { "" } else { "\n" })),
            '^' => return Ok(Node::start_or_after(if multi_line { "\n" } else { "" })),
            '$' if multi_line => return Ok(Node::end_or_before("\n")),
            '$' => return Ok(Node::Ahead(CharSet::of([EDGE, FINAL_NEWLINE]))),
            '[' => Member::Category(self.python_class(start, chars)?),
            '\\' if self.cursor.eat("A") => return Ok(Node::start_or_after("")),
            '\\' if self.cursor.eat("Z") || self.cursor.eat("z") => {
                return Ok(Node::end_or_before(""));
            }
            '\\' if self.cursor.eat("b") => return word_boundary(true),
            '\\' if self.cursor.eat("B") => return word_boundary(false),
            '\\' if chars.is_regex_module && self.is_at_module_escape() => {
                return self.module_escape(start, chars);
            }
            '\\' if self.is_at_group_number() => {
                let number = self.cursor.take_at_most(2, |c| c.is_ascii_digit());
                return self.backreference(start, number);
            }
            '\\' => self.python_escape(start, chars)?,
            '{' if chars.is_regex_module && self.is_at_fuzzy_constraint() => {
                let message = r"fuzzy matching is not supported; \{ matches the character";
                return self.cursor.refuse(start, message);
            }
            c => Member::Char(c.into()),
        };
        Ok(match member {
            Member::Char(c) if ignore_case => {
                Node::Set(chars.in_any_case(CharSet::of([c]), ascii)?)
            }
            Member::Char(c) => Node::Char(c),
            Member::Category(set) => Node::Set(set),
        })
    }

    /// Digits after a backslash name a group, unless they start with 0 or are three octal digits.
    fn is_at_group_number(&self) -> bool {
        match self.cursor.rest().as_bytes() {
            [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => false,
            rest => matches!(rest, [b'1'..=b'9', ..]),
        }
    }

    /// Reads the rest of the class whose `[` is at `start`.
    fn python_class(&mut self, start: usize, chars: &PythonChars) -> Parsed<CharSet> {
        let negated = self.cursor.eat("^");
        let mut ranges = Vec::new();
        let mut categories = Vec::new();
        // A `]` that comes first is a member, so the end is looked for only after each member.
        loop {
            let member_start = self.cursor.position();
            let low = self.class_member(start, chars)?;
            let is_range = !self.cursor.rest().starts_with("-]") && self.cursor.eat("-");
            let high = if is_range { Some(self.class_member(start, chars)?) } else { None };
            match (low, high) {
                (Member::Char(c), None) => ranges.push((c, c)),
                (Member::Category(set), None) if categories.contains(&set) => {}
                (Member::Category(set), None) => categories.push(set),
                (Member::Char(low), Some(Member::Char(high))) if low <= high => {
                    ranges.push((low, high))
                }
                // A named character is only a placeholder while measuring, so it has no order.
                (Member::Char(_), Some(Member::Char(_)))
                    if self.is_measuring && self.cursor.since(member_start).contains(r"\N{") => {}
                // In the `regex` module, a dash beside a category stands for itself.
                (Member::Category(set), Some(Member::Char(c)))
                | (Member::Char(c), Some(Member::Category(set)))
                    if chars.is_regex_module && !self.cursor.rest().starts_with('-') =>
                {
                    categories.push(set);
                    ranges.extend([(c, c), ('-'.into(), '-'.into())]);
                }
                _ => {
                    let message = "a range must go from a character up to another";
                    return self.cursor.refuse(member_start, message);
                }
            }
            if self.cursor.eat("]") {
                break;
            }
        }
        let mut set = CharSet::from_iter(ranges);
        if self.flags.ignore_case {
            set = chars.in_any_case(set, self.flags.ascii)?;
        }
        for category in &categories {
            set = set.union(category);
        }
        Ok(if negated { set.negated() } else { set })
    }

    fn class_member(&mut self, class_start: usize, chars: &PythonChars) -> Parsed<Member> {
        let start = self.cursor.position();
        match self.cursor.next_char() {
            Some('\\') => self.python_escape(start, chars),
            Some('[') if chars.is_regex_module && self.is_at_posix_class() => {
                self.module_class(start, chars).map(Member::Category)
            }
            Some(c) => Ok(Member::Char(c.into())),
            None => {
                let message = r"this class is never closed; \[ matches the character";
                self.cursor.refuse(class_start, message)
            }
        }
    }

    /// Reads the rest of an escape that means the same inside a class and outside.
    fn python_escape(&mut self, start: usize, chars: &PythonChars) -> Parsed<Member> {
        let code_point = match self.cursor.next_char() {
            Some(letter @ ('d' | 's' | 'w')) => {
                return Ok(Member::Category(chars.category(letter, self.flags.ascii)?));
            }
            Some(letter @ ('D' | 'S' | 'W')) => {
                let category = chars.category(letter.to_ascii_lowercase(), self.flags.ascii)?;
                return Ok(Member::Category(category.negated()));
            }
            Some('p' | 'P' | 'h') if chars.is_regex_module => {
                return self.module_class(start, chars).map(Member::Category);
            }
            Some('x') => self.hex(2),
            Some('u') => self.hex(4),
            Some('U') => self.hex(8).filter(|&c| c <= LAST_CHAR),
            Some('N') if self.cursor.eat("{") => {
                chars.named(self.cursor.take_enclosed(start, "}")?)?
            }
            Some('0'..='7') => {
                self.cursor.take_at_most(2, |c| c.is_digit(8));
                u8::from_str_radix(self.cursor.since(start + 1), 8).ok().map(u32::from)
            }
            Some(c) if c.is_ascii_alphanumeric() => control_escape(c),
            other => other.map(u32::from),
        };
        match code_point {
            Some(c) => Ok(Member::Char(c)),
            None => self.cursor.refuse(start, "unknown or incomplete escape"),
        }
    }

    /// Reads a number of exactly `len` hexadecimal digits.
    fn hex(&mut self, len: usize) -> Option<u32> {
        let digits = self.cursor.take_at_most(len, |c| c.is_ascii_hexdigit());
        if digits.len() < len {
            return None;
        }
        u32::from_str_radix(digits, 16).ok()
    }
}
