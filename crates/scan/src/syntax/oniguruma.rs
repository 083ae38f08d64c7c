//! Oniguruma's patterns, as `tokenizer.json` holds them, respelt in Lexloom's own dialect.
//!
//! Only what is known to mean the same, or can be made to, is let through.

use super::parser::{Dialect, Parsed, Parser};
use super::{Definitions, Flags, Pattern, PatternError};

const WORD_IN_CLASS: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}]";
/// Outside a class, Latin-1 has a table of its own.
const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}²³¹¼½¾]";
/// Oniguruma folds these to single characters too, such as `ß`.
const LIGATURES: [&str; 5] = ["ss", "st", "ff", "fi", "fl"];
/// Names that Unicode or `regex-syntax` gives another meaning, or none.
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
    /// The pattern at any later place.
    pub(crate) later: Pattern,
}

impl Oniguruma {
    /// Reads a pattern in Oniguruma's syntax.
    pub fn parse(source: &str) -> Result<Self, PatternError> {
        let read = |is_search_start| {
            let native = respelt(source, is_search_start)?;
            let node = Pattern::tree(&native, Flags::default(), &Definitions::default())
                .map_err(|error| PatternError { span: 0..source.len(), ..error })?;
            Ok((native, Pattern { node, tag: 0 }))
        };
        let (spelling_at_start, at_start) = read(true)?;
        let (spelling_later, later) = read(false)?;
        if spelling_at_start == spelling_later {
            return Ok(Self::of(later));
        }
        Ok(Self::Searched(SearchPattern { at_start, later }))
    }

    /// Reads a pattern in Lexloom's own dialect, which is that of Rust's `fancy-regex`, to be run
    /// in the same way.
    pub fn parse_native(source: &str) -> Result<Self, PatternError> {
        let node = Pattern::tree(source, Flags::default(), &Definitions::default())?;
        Ok(Self::of(Pattern { node, tag: 0 }))
    }

    fn of(pattern: Pattern) -> Self {
        if pattern.node.width().min > 0 {
            return Self::Scanned(pattern);
        }
        Self::Searched(SearchPattern { at_start: pattern.clone(), later: pattern })
    }
}

/// `source` in our own dialect, for a match that starts where its search does, or later.
fn respelt(source: &str, is_search_start: bool) -> Parsed<String> {
    let definitions = Definitions::default();
    let respelling = Respelling {
        reader: Parser::new(source, Dialect::Native(&definitions), Flags::default()),
        out: String::new(),
        groups: vec![Group { leads: true, ..Group::default() }],
        last_letter: None,
        is_search_start,
        is_leading: true,
    };
    respelling.all()
}

struct Respelling<'a> {
    reader: Parser<'a>,
    out: String,
    /// The whole pattern, and then each open group.
    groups: Vec<Group>,
    /// The last character that ignores case, if another may follow it directly.
    last_letter: Option<char>,
    /// Whether `\G` holds where the match starts.
    is_search_start: bool,
    /// Whether what comes next is matched where the match starts, and nowhere else.
    is_leading: bool,
}

#[derive(Clone, Copy, Default)]
struct Group {
    is_caseless: bool,
    /// Whether its alternatives start where the match does.
    leads: bool,
    /// Whether it holds a `\G`.
    is_anchored: bool,
}

impl Respelling<'_> {
    fn refuse<T>(&self, start: usize) -> Parsed<T> {
        let construct = &self.reader.source[start..self.reader.at];
        self.reader.fail(start, format!("Oniguruma's {construct} is not supported here"))
    }

    fn is_caseless(&self) -> bool {
        self.groups.last().is_some_and(|group| group.is_caseless)
    }

    fn refuse_search_start<T>(&self, start: usize) -> Parsed<T> {
        let message = r"\G must start an alternative, and not lie in a lookbehind or a repeat";
        self.reader.fail(start, message)
    }

    fn search_start(&mut self, start: usize, is_leading: bool) -> Parsed<()> {
        if !is_leading {
            return self.refuse_search_start(start);
        }
        for group in &mut self.groups {
            group.is_anchored = true;
        }
        self.out += if self.is_search_start { "(?:)" } else { r"(?:[^\s\S])" };
        Ok(())
    }

    fn close_group(&mut self, start: usize) -> Parsed<()> {
        let is_anchored = self.groups.pop().is_some_and(|group| group.is_anchored);
        if is_anchored && self.reader.rest().starts_with(['*', '+', '{']) {
            return self.refuse_search_start(start);
        }
        self.out.push(')');
        Ok(())
    }

    fn all(mut self) -> Parsed<String> {
        loop {
            let start = self.reader.at;
            let is_leading = std::mem::take(&mut self.is_leading);
            match self.reader.next() {
                None => return Ok(self.out),
                Some('^') => self.out += r"(?:\A|(?<=\n)(?!\z))",
                Some('$') => self.out += "(?m:$)",
                Some('(') => self.group(start, is_leading)?,
                Some(')') => self.close_group(start)?,
                Some('[') => self.class(start)?,
                Some('{') => self.count(start)?,
                Some('\\') if self.reader.eat("G") => self.search_start(start, is_leading)?,
                Some('\\') => self.escape(start, false)?,
                Some(c @ ('.' | '|' | '?' | '*' | '+')) => {
                    self.last_letter = None;
                    self.is_leading =
                        c == '|' && self.groups.last().is_some_and(|group| group.leads);
                    self.out.push(c)
                }
                Some(c) => self.literal(start, c, false)?,
            }
        }
    }

    fn literal(&mut self, start: usize, c: char, in_class: bool) -> Parsed<()> {
        if self.is_caseless() {
            let pair =
                String::from_iter(self.last_letter.into_iter().chain([c.to_ascii_lowercase()]));
            let is_ligature = LIGATURES.contains(&&*pair);
            self.last_letter = (!in_class).then(|| c.to_ascii_lowercase());
            if (is_ligature && !in_class) || (!c.is_ascii() && c.is_alphabetic()) {
                return self.reader.fail(
                    start,
                    "(?i) is not supported for ss, st, ff, fi, fl or letters beyond ASCII",
                );
            }
        }
        match c.is_ascii_punctuation() {
            true => self.out += &format!(r"\x{:02X}", u32::from(c)),
            false => self.out.push(c),
        }
        Ok(())
    }

    fn group(&mut self, start: usize, is_leading: bool) -> Parsed<()> {
        let outer = self.is_caseless();
        let plain =
            ["?:", "?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.reader.eat(kind));
        let (opening, is_caseless) = match plain {
            Some(kind) => (kind, outer),
            None if self.reader.eat("?i:") => ("?i:", true),
            None if self.reader.eat("?-i:") => ("?-i:", false),
            None if self.reader.eat("?m:") => ("?s:", outer),
            None if start == 0 && self.reader.eat("?i)") => ("?i)", true),
            None if self.reader.eat("?") || self.reader.eat("*") => {
                self.reader.next();
                return self.refuse(start);
            }
            None => ("", outer),
        };
        self.out.extend(["(", opening]);
        self.is_leading = is_leading && !opening.starts_with("?<");
        self.groups.push(Group { is_caseless, leads: self.is_leading, is_anchored: false });
        Ok(())
    }

    fn count(&mut self, start: usize) -> Parsed<()> {
        let inside = self.reader.take(usize::MAX, |c| c.is_ascii_digit() || c == ',');
        let commas = inside.matches(',').count();
        if commas > 1 || inside.len() == commas || !self.reader.eat("}") {
            self.reader.at = start + 1;
            return self.literal(start, '{', false);
        }
        self.out += &self.reader.source[start..self.reader.at];
        // After a count, these two repeat again, where other dialects make it possessive or lazy.
        if self.reader.eat("+") {
            self.out += "{1,}";
        } else if commas == 0 && self.reader.eat("?") {
            self.out += "{0,1}";
        }
        Ok(())
    }

    fn class(&mut self, start: usize) -> Parsed<()> {
        let (mut depth, mut is_opening, mut may_range) = (1, true, false);
        self.out.push('[');
        while depth > 0 {
            if is_opening && (self.reader.eat(":") || (depth > 1 && self.is_caseless())) {
                return self.refuse(start);
            }
            if is_opening && self.reader.eat("^") {
                self.out.push('^');
            }
            let (at, was_opening) = (self.reader.at, std::mem::take(&mut is_opening));
            let could_range = std::mem::replace(&mut may_range, !self.out.ends_with('-'));
            match self.reader.next() {
                None => return self.reader.fail(start, "this class is never closed"),
                Some('[') => {
                    (depth, is_opening, may_range) = (depth + 1, true, false);
                    self.out.push('[');
                }
                Some(']') if !was_opening => {
                    (depth, may_range) = (depth - 1, false);
                    self.out.push(']');
                }
                Some('&') if self.reader.eat("&") => {
                    may_range = false;
                    self.out += "&&";
                }
                Some('-') if could_range && !self.reader.rest().starts_with(']') => {
                    self.out.push('-')
                }
                Some('\\') => self.escape(at, true)?,
                Some(c) => self.literal(at, c, true)?,
            }
        }
        Ok(())
    }

    fn escape(&mut self, start: usize, in_class: bool) -> Parsed<()> {
        let word = if in_class { WORD_IN_CLASS } else { WORD };
        let spelling = match self.reader.next() {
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
            Some(letter @ ('p' | 'P')) if self.reader.eat("{") => {
                let is_negated = self.reader.eat("^") != (letter == 'P');
                let name = self.reader.take_until(start, '}')?;
                if POSIX.contains(&&*name.to_ascii_lowercase()) || self.is_caseless() {
                    return self.refuse(start);
                }
                format!(r"\{}{{{name}}}", if is_negated { 'P' } else { 'p' })
            }
            Some(letter @ ('x' | 'u')) => {
                let (digits, most) = match letter {
                    'x' if self.reader.eat("{") => (self.reader.take_until(start, '}')?, u32::MAX),
                    // A higher one is a byte of UTF-8, not a character.
                    'x' => (self.reader.take(2, |c| c.is_ascii_hexdigit()), 0x7F),
                    _ => (self.reader.take(4, |c| c.is_ascii_hexdigit()), u32::MAX),
                };
                let code = u32::from_str_radix(digits, 16).ok().filter(|&code| code <= most);
                let Some(c) = code.and_then(char::from_u32) else { return self.refuse(start) };
                return self.literal(start, c, in_class);
            }
            Some(c) if !c.is_ascii_alphanumeric() => return self.literal(start, c, in_class),
            _ => return self.refuse(start),
        };
        self.out += &spelling;
        Ok(())
    }
}
