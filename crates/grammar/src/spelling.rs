//! The text that a terminal matches, and the measures by which terminals are put in order.

use lexloom_scan::{Pattern, PythonChars};
use std::fmt;

/// What patterns mean: the tables of Python's `re`, and those of its `regex` module if it is in use.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Widths are always measured as `re` does.
    pub re: &'static PythonChars,
    /// The module that matches, if not `re`.
    pub regex: Option<&'static PythonChars>,
}

impl Syntax {
    /// Python's definitions over the Unicode data built in.
    pub fn built_in(is_regex_module: bool) -> Self {
        static RE: PythonChars = PythonChars::new(None);
        static REGEX: PythonChars = PythonChars::of_regex_module(None);
        Self { re: &RE, regex: is_regex_module.then_some(&REGEX) }
    }
}

impl Default for Syntax {
    fn default() -> Self {
        Self::built_in(false)
    }
}

/// A fixed string, or a pattern in Python's syntax.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    /// The string or the pattern.
    pub text: String,
    /// Whether it is a pattern.
    pub is_regex: bool,
    /// The letters of its flags, sorted.
    pub flags: String,
    /// How the grammar writes it, if it is one literal there.
    pub literal: Option<String>,
}

impl Spelling {
    /// A fixed string.
    pub fn string(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A pattern.
    pub fn regex(text: impl Into<String>) -> Self {
        Self { is_regex: true, ..Self::string(text) }
    }

    /// It as one pattern, flags included.
    pub fn to_regex(&self) -> String {
        let mut regex = String::with_capacity(self.text.len() + 8);
        self.flags.chars().rev().for_each(|flag| regex.extend(['(', '?', flag, ':']));
        for c in self.text.chars() {
            if !self.is_regex && "()[]{}?*+-|^$\\.&~# \t\n\r\x0B\x0C".contains(c) {
                regex.push('\\');
            }
            regex.push(c);
        }
        regex.extend(self.flags.chars().map(|_| ')'));
        regex
    }

    /// The characters of its text. A lone surrogate is held as an escape, and counts as one.
    pub fn char_count(&self) -> usize {
        let escapes = self.text.split(r"\ud").skip(1);
        let surrogates = escapes.filter(|rest| self.is_regex && rest.len() > 2 && *rest >= "8");
        self.text.chars().count() - 5 * surrogates.count()
    }

    /// The fewest and the most characters that it matches, as Lark reckons them.
    pub fn width(&self, syntax: Syntax) -> (u32, u32) {
        if !self.is_regex {
            return (self.char_count() as u32, self.char_count() as u32);
        }
        // `re` has no properties, so a letter stands in for each plain one.
        let regex = self.to_regex();
        let mut pieces = regex.split(r"\p{");
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
            plain.extend(rest.strip_prefix('}').map_or([r"\p{", piece], |rest| ["A", rest]));
        }
        Pattern::python_width(&plain, syntax.re).unwrap_or((1, u32::MAX))
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_regex {
            return write!(f, "{:?}{}", self.text, self.flags);
        }
        let visible = |c: char| match c.is_control() {
            true => c.escape_default().to_string(),
            false => c.into(),
        };
        write!(f, "/{}/{}", self.text.chars().map(visible).collect::<String>(), self.flags)
    }
}
