//! Translates Oniguruma's patterns, as `tokenizer.json` holds them, into Lexloom's own dialect.
//!
//! The translation is from text to text. It refuses every construct that is not known to mean the
//! same in both dialects, and cannot be rewritten so that it does.

use super::error::Parsed;
use super::pattern::parse_native;
use super::{Definitions, Flags, Pattern, PatternError, SourceCursor};

/// What `\w` means inside a class.
const WORD_IN_CLASS: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}]";
/// What `\w` means outside a class, where Oniguruma has a separate table for Latin-1.
const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}²³¹¼½¾]";
/// When it ignores case, Oniguruma also matches these pairs with single characters, such as `ß`.
const LIGATURES: [&str; 5] = ["ss", "st", "ff", "fi", "fl"];
/// Names of properties that have another meaning in `regex-syntax`, or none.
const POSIX: [&str; 8] = ["alnum", "blank", "graph", "print", "punct", "word", "xdigit", "cntrl"];

/// A pattern of `tokenizer.json`, by how it must be run.
#[derive(Clone, Debug)]
pub enum Oniguruma {
    /// A scan finds its matches, with tag 0.
    Scanned(Pattern),
    /// It needs a [`Searcher`](crate::Searcher).
    Searched(SearchPattern),
}

/// A pattern that can match the empty string, or that uses `\G`.
#[derive(Clone, Debug)]
pub struct SearchPattern {
    /// The pattern where a search starts, which is where `\G` holds.
    pub(crate) at_start: Pattern,
    /// The pattern at any later position.
    pub(crate) later: Pattern,
}

impl Oniguruma {
    /// Reads a pattern in Oniguruma's syntax.
    pub fn parse(source: &str) -> Result<Self, PatternError> {
        let read = |is_search_start| -> Result<_, PatternError> {
            let native = Translator::new(source, is_search_start).translate()?;
            // A span in the translation would mean nothing to the user.
            let node = parse_native(&native, Flags::default(), &Definitions::default())
                .map_err(|error| PatternError { span: 0..source.len(), ..error })?;
            Ok((native, Pattern::of_node(node)))
        };
        let (text_at_start, at_start) = read(true)?;
        let (text_later, later) = read(false)?;
        // The two translations differ just if the pattern uses `\G`.
        if text_at_start == text_later {
            return Ok(Self::of(later));
        }
        Ok(Self::Searched(SearchPattern { at_start, later }))
    }

    /// Reads a pattern in Lexloom's own dialect, which is that of Rust's `fancy-regex`. Its
    /// matches are searched for in the same way as Oniguruma's.
    pub fn parse_native(source: &str) -> Result<Self, PatternError> {
        let node = parse_native(source, Flags::default(), &Definitions::default())?;
        Ok(Self::of(Pattern::of_node(node)))
    }

    fn of(pattern: Pattern) -> Self {
        if pattern.node.width().min > 0 {
            return Self::Scanned(pattern);
        }
        Self::Searched(SearchPattern { at_start: pattern.clone(), later: pattern })
    }
}

struct Translator<'a> {
    cursor: SourceCursor<'a>,
    out: String,
    /// An entry for the whole pattern, and then one for each open group.
    groups: Vec<OpenGroup>,
    /// The last literal that ignores case, if the next one could form a ligature with it.
    last_letter: Option<char>,
    /// Whether the translation is for a match that starts where its search does, so that `\G` holds.
    is_search_start: bool,
    /// Whether what comes next is matched where the match starts, and nowhere else.
    is_leading: bool,
}

#[derive(Clone, Copy, Default)]
struct OpenGroup {
    ignores_case: bool,
    /// Whether its alternatives start where the match does.
    is_leading: bool,
    /// Whether it holds a `\G`.
    has_search_anchor: bool,
}

impl<'a> Translator<'a> {
    fn new(source: &'a str, is_search_start: bool) -> Self {
        Self {
            cursor: SourceCursor::new(source),
            out: String::new(),
            groups: vec![OpenGroup { is_leading: true, ..OpenGroup::default() }],
            last_letter: None,
            is_search_start,
            is_leading: true,
        }
    }

    fn unsupported<T>(&self, start: usize) -> Parsed<T> {
        let construct = self.cursor.since(start);
        self.cursor.refuse(start, format!("Oniguruma's {construct} is not supported here"))
    }

    fn ignores_case(&self) -> bool {
        self.groups.last().is_some_and(|group| group.ignores_case)
    }

    fn misplaced_search_anchor<T>(&self, start: usize) -> Parsed<T> {
        let message = r"\G must start an alternative, and not lie in a lookbehind or a repeat";
        self.cursor.refuse(start, message)
    }

    /// Translates `\G` into a group that always matches, or never does.
    fn search_anchor(&mut self, start: usize, is_leading: bool) -> Parsed<()> {
        if !is_leading {
            return self.misplaced_search_anchor(start);
        }
        for group in &mut self.groups {
            group.has_search_anchor = true;
        }
        self.out += if self.is_search_start { "(?:)" } else { r"(?:[^\s\S])" };
        Ok(())
    }

    fn close_group(&mut self, start: usize) -> Parsed<()> {
        let has_search_anchor = self.groups.pop().is_some_and(|group| group.has_search_anchor);
        if has_search_anchor && self.cursor.rest().starts_with(['*', '+', '{']) {
            return self.misplaced_search_anchor(start);
        }
        self.out.push(')');
        Ok(())
    }

    fn translate(mut self) -> Parsed<String> {
        loop {
            let start = self.cursor.position();
            let is_leading = std::mem::take(&mut self.is_leading);
            match self.cursor.next_char() {
                None => return Ok(self.out),
                Some('^') => self.out += r"(?:\A|(?<=\n)(?!\z))",
                Some('$') => self.out += "(?m:$)",
                Some('(') => self.open_group(start, is_leading)?,
                Some(')') => self.close_group(start)?,
                Some('[') => self.class(start)?,
                Some('{') => self.count(start)?,
                Some('\\') if self.cursor.eat("G") => self.search_anchor(start, is_leading)?,
                Some('\\') => self.escape(start, false)?,
                Some(c @ ('.' | '|' | '?' | '*' | '+')) => {
                    self.last_letter = None;
                    self.is_leading =
                        c == '|' && self.groups.last().is_some_and(|group| group.is_leading);
                    self.out.push(c)
                }
                Some(c) => self.literal(start, c, false)?,
            }
        }
    }

    fn literal(&mut self, start: usize, c: char, in_class: bool) -> Parsed<()> {
        if self.ignores_case() {
            let lower = c.to_ascii_lowercase();
            let pair = String::from_iter(self.last_letter.into_iter().chain([lower]));
            let is_ligature = !in_class && LIGATURES.contains(&&*pair);
            self.last_letter = (!in_class).then_some(lower);
            if is_ligature || (!c.is_ascii() && c.is_alphabetic()) {
                let message =
                    "(?i) is not supported for ss, st, ff, fi, fl or letters beyond ASCII";
                return self.cursor.refuse(start, message);
            }
        }
        if c.is_ascii_punctuation() {
            self.out += &format!(r"\x{:02X}", u32::from(c));
        } else {
            self.out.push(c);
        }
        Ok(())
    }

    /// Translates the opening of the group whose `(` is at `start`.
    fn open_group(&mut self, start: usize, is_leading: bool) -> Parsed<()> {
        let outer = self.ignores_case();
        let plain =
            ["?:", "?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.cursor.eat(kind));
        let (opening, ignores_case) = match plain {
            Some(kind) => (kind, outer),
            None if self.cursor.eat("?i:") => ("?i:", true),
            None if self.cursor.eat("?-i:") => ("?-i:", false),
            // Oniguruma's `m` is the flag that other dialects call `s`.
            None if self.cursor.eat("?m:") => ("?s:", outer),
            None if start == 0 && self.cursor.eat("?i)") => ("?i)", true),
            None if self.cursor.eat("?") || self.cursor.eat("*") => {
                self.cursor.next_char();
                return self.unsupported(start);
            }
            None => ("", outer),
        };
        self.out.extend(["(", opening]);
        self.is_leading = is_leading && !opening.starts_with("?<");
        self.groups.push(OpenGroup {
            ignores_case,
            is_leading: self.is_leading,
            has_search_anchor: false,
        });
        Ok(())
    }

    /// Translates a count in braces. A `{` that starts none is a literal.
    fn count(&mut self, start: usize) -> Parsed<()> {
        let inside = self.cursor.take_while(|c| c.is_ascii_digit() || c == ',');
        let commas = inside.matches(',').count();
        if commas > 1 || inside.len() == commas || !self.cursor.eat("}") {
            self.cursor.seek(start + 1);
            return self.literal(start, '{', false);
        }
        self.out += self.cursor.since(start);
        // In Oniguruma, `{2}+` and `{2}?` repeat the repeat. They are not possessive or lazy.
        if self.cursor.eat("+") {
            self.out += "{1,}";
        } else if commas == 0 && self.cursor.eat("?") {
            self.out += "{0,1}";
        }
        Ok(())
    }

    /// Translates the rest of the class whose `[` is at `start`.
    fn class(&mut self, start: usize) -> Parsed<()> {
        let mut depth = 1;
        // Whether a `[` was just read, and whether a `-` would now make a range.
        let mut is_opening = true;
        let mut may_range = false;
        self.out.push('[');
        while depth > 0 {
            if is_opening && (self.cursor.eat(":") || (depth > 1 && self.ignores_case())) {
                return self.unsupported(start);
            }
            if is_opening && self.cursor.eat("^") {
                self.out.push('^');
            }
            let at = self.cursor.position();
            let was_opening = std::mem::take(&mut is_opening);
            let could_range = std::mem::replace(&mut may_range, !self.out.ends_with('-'));
            match self.cursor.next_char() {
                None => return self.cursor.refuse(start, "this class is never closed"),
                Some('[') => {
                    depth += 1;
                    is_opening = true;
                    may_range = false;
                    self.out.push('[');
                }
                Some(']') if !was_opening => {
                    depth -= 1;
                    may_range = false;
                    self.out.push(']');
                }
                Some('&') if self.cursor.eat("&") => {
                    may_range = false;
                    self.out += "&&";
                }
                Some('-') if could_range && !self.cursor.rest().starts_with(']') => {
                    self.out.push('-')
                }
                Some('\\') => self.escape(at, true)?,
                Some(c) => self.literal(at, c, true)?,
            }
        }
        Ok(())
    }

    /// Translates the rest of the escape whose backslash is at `start`.
    fn escape(&mut self, start: usize, in_class: bool) -> Parsed<()> {
        let word = if in_class { WORD_IN_CLASS } else { WORD };
        let spelling = match self.cursor.next_char() {
            Some(c @ ('s' | 'S' | 'd' | 'D' | 'n' | 'r' | 't' | 'f' | 'v' | 'a')) => {
                format!("\\{c}")
            }
            Some('w') => word.into(),
            Some('W') => format!("[^{word}]"),
            Some('h') => "[0-9A-Fa-f]".into(),
            Some('H') => "[^0-9A-Fa-f]".into(),
            Some('e') => r"\x1B".into(),
            Some('b') if in_class => r"\x08".into(),
            Some('b') => format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
            Some('B') if !in_class => format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
            Some(c @ ('A' | 'z' | '1'..='9')) if !in_class => format!("\\{c}"),
            Some('Z') if !in_class => r"(?=\n?\z)".into(),
            Some(letter @ ('p' | 'P')) if self.cursor.eat("{") => {
                let is_negated = self.cursor.eat("^") != (letter == 'P');
                let name = self.cursor.take_enclosed(start, "}")?;
                if POSIX.contains(&&*name.to_ascii_lowercase()) || self.ignores_case() {
                    return self.unsupported(start);
                }
                format!(r"\{}{{{name}}}", if is_negated { 'P' } else { 'p' })
            }
            Some(letter @ ('x' | 'u')) => {
                let (digits, max) = match letter {
                    'x' if self.cursor.eat("{") => {
                        (self.cursor.take_enclosed(start, "}")?, u32::MAX)
                    }
                    // Without braces, a value above 0x7F is a byte of UTF-8 and not a character.
                    'x' => (self.cursor.take_at_most(2, |c| c.is_ascii_hexdigit()), 0x7F),
                    _ => (self.cursor.take_at_most(4, |c| c.is_ascii_hexdigit()), u32::MAX),
                };
                let code = u32::from_str_radix(digits, 16).ok().filter(|&code| code <= max);
                let Some(c) = code.and_then(char::from_u32) else { return self.unsupported(start) };
                return self.literal(start, c, in_class);
            }
            Some(c) if !c.is_ascii_alphanumeric() => return self.literal(start, c, in_class),
            _ => return self.unsupported(start),
        };
        self.out += &spelling;
        Ok(())
    }
}
