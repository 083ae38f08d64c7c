//! Classes, escapes and anchors in Lexloom's own dialect, which are those of the `regex` crate.

use super::charset::SURROGATES;
use super::parser::{Parsed, Parser};
use super::{CharSet, Flags, LAST_CHAR, Node, PatternError};
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetBinaryOpKind, ClassSetItem};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind, Look};
use std::sync::LazyLock;

static WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known(r"\w"));
pub(super) static ASCII_WORD: LazyLock<CharSet> = LazyLock::new(|| CharSet::known("[[:word:]]"));

/// Whether `\w` matches `c`.
#[inline]
pub fn is_word_char(c: u32) -> bool {
    const ASCII: [u64; 2] = [0x03FF << 48, 0x07FF_FFFE_87FF_FFFE];
    static BASIC_PLANE: LazyLock<[u64; 1024]> = LazyLock::new(|| {
        let mut bits = [0; 1024];
        let chars = WORD.ranges().iter().flat_map(|&(low, high)| low..=high.min(0xFFFF));
        chars.for_each(|c| bits[c as usize / 64] |= 1 << (c % 64));
        bits
    });
    match c {
        ..0x80 => ASCII[c as usize / 64] >> (c % 64) & 1 == 1,
        0x80..0x1_0000 => BASIC_PLANE[c as usize / 64] >> (c % 64) & 1 == 1,
        _ => WORD.contains(c),
    }
}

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
        let (source, Flags { verbose, ignore_case, ascii, .. }) =
            (&self.source[start..self.at], self.flags);
        let refuse = |message: String, span: &ast::Span| PatternError {
            message,
            span: start + span.start.offset..start + span.end.offset,
        };
        let ast = ast::parse::ParserBuilder::new().ignore_whitespace(verbose).build().parse(source);
        let ast = ast.map_err(|error| refuse(error.kind().to_string(), error.span()))?;
        if self.refuses_ambiguity {
            self.check_atom(start, &ast)?;
        }
        let mut translator = TranslatorBuilder::new()
            .case_insensitive(ignore_case)
            .unicode(!ascii)
            .utf8(false)
            .build();
        let hir = translator
            .translate(source, &ast)
            .map_err(|error| refuse(error.kind().to_string(), error.span()))?;
        let node = match hir.kind() {
            HirKind::Class(Class::Unicode(class)) if takes_surrogates(&ast) => {
                Some(Node::Set(CharSet::from(class).union(&CharSet::from_iter([SURROGATES]))))
            }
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

/// `regex-syntax` knows no surrogates, which also stand for bytes that are not UTF-8. They have no
/// property, so only a negation or a range across them takes them in.
fn takes_surrogates(class: &Ast) -> bool {
    fn in_set(set: &ClassSet) -> bool {
        match set {
            ClassSet::Item(item) => in_item(item),
            ClassSet::BinaryOp(op) => match op.kind {
                ClassSetBinaryOpKind::Intersection => in_set(&op.lhs) && in_set(&op.rhs),
                ClassSetBinaryOpKind::Difference => in_set(&op.lhs) && !in_set(&op.rhs),
                ClassSetBinaryOpKind::SymmetricDifference => in_set(&op.lhs) != in_set(&op.rhs),
            },
        }
    }
    fn in_item(item: &ClassSetItem) -> bool {
        match item {
            ClassSetItem::Empty(_) | ClassSetItem::Literal(_) => false,
            ClassSetItem::Range(range) => range.start.c < '\u{E000}' && range.end.c >= '\u{E000}',
            ClassSetItem::Ascii(class) => class.negated,
            ClassSetItem::Unicode(class) => class.is_negated(),
            ClassSetItem::Perl(class) => class.negated,
            ClassSetItem::Bracketed(class) => class.negated != in_set(&class.kind),
            ClassSetItem::Union(union) => union.items.iter().any(in_item),
        }
    }
    match class {
        Ast::ClassUnicode(class) => class.is_negated(),
        Ast::ClassPerl(class) => class.negated,
        Ast::ClassBracketed(class) => class.negated != in_set(&class.kind),
        _ => false,
    }
}

#[test]
fn is_word_char_agrees_with_the_class() {
    assert!((0..=LAST_CHAR).all(|c| is_word_char(c) == WORD.contains(c)));
}
