//! Classes, escapes and anchors in Lexloom's own dialect, which are those of the `regex` crate.

use super::parser::{Parsed, Parser};
use super::{CharSet, LAST_CHAR, Node, PatternError};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind, Look};
use std::sync::LazyLock;

static WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\w"));
pub(super) static ASCII_WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known("[[:word:]]"));

/// The value of `c`, if `\d` matches it.
pub fn decimal_digit(c: char) -> Option<u32> {
    static DIGITS: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\d"));
    // Unicode keeps each script's digits together, from zero up.
    let (zero, _) =
        DIGITS.ranges().iter().find(|(low, high)| (*low..=*high).contains(&c.into()))?;
    Some((u32::from(c) - zero) % 10)
}

impl Parser<'_> {
    pub fn native_atom(&mut self) -> Parsed<Node> {
        let start = self.at;
        let breaks = if self.flags.crlf { "\r\n" } else { "\n" };
        let line_breaks = if self.flags.multi_line { breaks } else { "" };
        match self.next().expect("the caller saw a character") {
            '.' => Ok(Node::Set(CharSet::all_but(if self.flags.dot_all { "" } else { breaks }))),
            '^' => Ok(self.outside_crlf(Node::start_or_after(line_breaks))),
            '$' => Ok(self.outside_crlf(Node::end_or_before(line_breaks))),
            '[' => {
                self.skip_class();
                self.delegate(start)
            }
            '\\' => self.native_escape(start),
            c => Ok(self.native_literal(c)),
        }
    }

    fn outside_crlf(&self, anchor: Node) -> Node {
        if !self.flags.crlf {
            return anchor;
        }
        let not = |c: char| CharSet::of([c.into()]).seen_ahead().negated_assertion();
        Node::Concat(vec![anchor, Node::Alt(vec![Node::Behind(not('\r')), Node::Ahead(not('\n'))])])
    }

    fn native_literal(&self, c: char) -> Node {
        if !self.flags.ignore_case {
            return Node::Char(c.into());
        }
        if self.flags.ascii {
            return Node::Set(CharSet::of(
                [c.to_ascii_lowercase(), c.to_ascii_uppercase()].map(u32::from),
            ));
        }
        let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
        class.case_fold_simple();
        Node::Set((&class).into())
    }

    /// Moves past the `]` that closes the class, if there is one.
    fn skip_class(&mut self) {
        let (mut depth, mut just_opened) = (1, true);
        while depth > 0 {
            if std::mem::take(&mut just_opened) {
                self.eat("^");
                self.eat("]");
            }
            match self.next() {
                Some('[') => (depth, just_opened) = (depth + 1, true),
                Some(']') => depth -= 1,
                Some('\\') => drop(self.next()),
                Some('#') if self.flags.verbose => drop(self.take(usize::MAX, |c| c != '\n')),
                Some(_) => {}
                None => return,
            }
        }
    }

    fn native_escape(&mut self, start: usize) -> Parsed<Node> {
        let hex_digits = match self.next() {
            Some('1'..='9') => {
                self.take(usize::MAX, |c| c.is_ascii_digit());
                return self.backref(start, &self.source[start + 1..self.at]);
            }
            Some(c) if c.is_ascii_punctuation() && !matches!(c, '<' | '>') => {
                return Ok(Node::Char(c.into()));
            }
            Some('b') if ["{s", "{e"].iter().any(|name| self.rest().starts_with(name)) => 0,
            Some('p' | 'P') => 1,
            Some('x') => 2,
            Some('u') => 4,
            Some('U') => 8,
            _ => return self.delegate(start),
        };
        if self.eat("{") {
            self.take_until(start, '}')?;
        } else {
            self.take(hex_digits, |_| true);
        }
        self.delegate(start)
    }

    /// Has `regex-syntax` read the class or escape that starts at `start`.
    fn delegate(&self, start: usize) -> Parsed<Node> {
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.case_insensitive(self.flags.ignore_case).ignore_whitespace(self.flags.verbose);
        parser.unicode(!self.flags.ascii).utf8(false);
        let hir = parser.build().parse(&self.source[start..self.at]).map_err(|error| {
            let (message, span) = match &error {
                regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span()),
                regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span()),
                _ => return PatternError { message: error.to_string(), span: start..self.at },
            };
            PatternError { message, span: start + span.start.offset..start + span.end.offset }
        })?;
        let node = match hir.kind() {
            HirKind::Class(Class::Unicode(class)) => Some(Node::Set(class.into())),
            HirKind::Class(Class::Bytes(class)) => {
                // All high bytes together mean all characters beyond ASCII; some of them, nothing.
                let ranges = class.iter().map(|range| match (range.start(), range.end()) {
                    (low, high @ ..0x80) => Some((low.into(), high.into())),
                    (low @ ..=0x80, 0xFF) => Some((low.into(), LAST_CHAR)),
                    _ => None,
                });
                ranges.collect::<Option<CharSet>>().map(Node::Set)
            }
            HirKind::Literal(literal) => str::from_utf8(&literal.0)
                .ok()
                .map(|text| Node::all_of(text.chars().map(|c| Node::Char(c.into())).collect())),
            HirKind::Look(look) => Some(self.assertion(*look)),
            _ => return self.fail(start, "cannot tell where this class ends; escape its brackets"),
        };
        node.map_or_else(
            || self.fail(start, "patterns match characters, not bytes beyond ASCII"),
            Ok,
        )
    }

    fn assertion(&self, look: Look) -> Node {
        let word = if self.flags.ascii { &*ASCII_WORD } else { &*WORD };
        match look {
            Look::WordAscii | Look::WordUnicode => Node::word_boundary(word, true),
            Look::WordAsciiNegate | Look::WordUnicodeNegate => Node::word_boundary(word, false),
            Look::WordStartAscii | Look::WordStartUnicode => {
                Node::word_edge(word, &[(false, true)])
            }
            Look::WordEndAscii | Look::WordEndUnicode => Node::word_edge(word, &[(true, false)]),
            Look::WordStartHalfAscii | Look::WordStartHalfUnicode => {
                Node::Behind(word.negated_assertion())
            }
            Look::WordEndHalfAscii | Look::WordEndHalfUnicode => {
                Node::Ahead(word.negated_assertion())
            }
            // `^` and `$` never come here, so these can only be `\A` and `\z`.
            Look::Start | Look::StartLF | Look::StartCRLF => Node::start_or_after(""),
            Look::End | Look::EndLF | Look::EndCRLF => Node::end_or_before(""),
        }
    }
}
