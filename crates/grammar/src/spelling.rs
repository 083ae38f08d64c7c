//! The string or pattern that a terminal matches, and the measures by which Lark orders terminals.

use lexloom_scan::{Pattern, PythonChars};
use std::fmt;

/// The character tables that give meaning to `\w`, `\d` and the like in a grammar's patterns.
///
/// Lark matches with Python's `re`, or on request with the `regex` module, whose classes differ.
///
/// ```
/// use lexloom_grammar::{LarkOptions, Syntax};
///
/// // The same as Lark's `regex=True`.
/// let options = LarkOptions { syntax: Syntax::built_in(true), ..LarkOptions::default() };
/// assert!(options.syntax.regex.is_some());
/// ```
#[derive(Clone, Copy)]
pub struct Syntax {
    /// The tables of `re`.
    pub re: &'static PythonChars,
    /// The tables of `regex`, if that module does the matching.
    pub regex: Option<&'static PythonChars>,
}

impl Syntax {
    /// Python's definitions of the classes, over the Unicode data that Lexloom was built with.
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

impl fmt::Debug for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let module = if self.regex.is_some() { "regex" } else { "re" };
        f.debug_tuple("Syntax").field(&module).finish()
    }
}

/// What a terminal matches: a fixed string, or a pattern in Python's syntax.
///
/// ```
/// use lexloom_grammar::Spelling;
///
/// assert_eq!(Spelling::string("1+1").to_regex(), r"1\+1");
/// assert_eq!(Spelling::regex("[0-9]+").to_string(), "/[0-9]+/");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// The string or the pattern.
    pub text: String,
    /// Whether it is a pattern.
    pub is_regex: bool,
    /// The letters of its flags, sorted.
    pub flags: String,
    /// Its text in the grammar, with quotes or slashes, if it is a single literal there.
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

    /// An equivalent pattern, with the flags written into it.
    pub fn to_regex(&self) -> String {
        let mut regex = String::with_capacity(self.text.len() + 8);
        for flag in self.flags.chars().rev() {
            regex.extend(['(', '?', flag, ':']);
        }
        for c in self.text.chars() {
            if !self.is_regex && "()[]{}?*+-|^$\\.&~# \t\n\r\x0B\x0C".contains(c) {
                regex.push('\\');
            }
            regex.push(c);
        }
        regex.extend(self.flags.chars().map(|_| ')'));
        regex
    }

    /// The number of characters in its text, as Python counts them.
    pub fn char_count(&self) -> usize {
        let count = self.text.chars().count();
        if !self.is_regex {
            return count;
        }
        // A Rust string cannot hold a lone surrogate, so the reader keeps it as an escape of six
        // characters, from `\ud800` up. To Python it is one character.
        let after_prefix = self.text.split(r"\ud").skip(1);
        let surrogates = after_prefix.filter(|digits| digits.len() > 2 && *digits >= "8").count();
        count - 5 * surrogates
    }

    /// The fewest and the most characters that it matches, as Lark computes them.
    pub fn width(&self) -> (u32, u32) {
        if !self.is_regex {
            let count = self.char_count() as u32;
            return (count, count);
        }
        let regex = without_properties(&self.to_regex());
        Pattern::width_in_re(&regex).unwrap_or((1, u32::MAX))
    }
}

/// Replaces each `\p{Name}` with a letter. Lark measures widths with `re`, which has no properties.
fn without_properties(regex: &str) -> String {
    let mut pieces = regex.split(r"\p{");
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_name = piece.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        match after_name.strip_prefix('}') {
            Some(rest) => replaced.extend(["A", rest]),
            None => replaced.extend([r"\p{", piece]),
        }
    }
    replaced
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_regex {
            return write!(f, "{:?}{}", self.text, self.flags);
        }
        write!(f, "/")?;
        for c in self.text.chars() {
            if c.is_control() {
                write!(f, "{}", c.escape_default())?;
            } else {
                write!(f, "{c}")?;
            }
        }
        write!(f, "/{}", self.flags)
    }
}
