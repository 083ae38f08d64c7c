//! Classes, escapes and anchors in Lexloom's own dialect, which are those of the `regex` crate.
//!
//! This module only finds where a class or an escape ends. `regex-syntax` says what it means.

use super::charset::SURROGATES;
use super::error::Parsed;
use super::parser::Parser;
use super::unicode::{ASCII_WORD, WORD};
use super::{CharSet, Flags, LAST_CHAR, Node, PatternError};
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetBinaryOpKind, ClassSetItem};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind, Look};

impl Parser<'_> {
    /// Reads one character, class, escape or anchor.
    pub fn native_atom(&mut self) -> Parsed<Node> {
        let start = self.cursor.position();
        let breaks = if self.flags.crlf { "\r\n" } else { "\n" };
        let line_breaks = if self.flags.multi_line { breaks } else { "" };
        match self.cursor.next_char().expect("the caller saw a character") {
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

    /// Under the flag `R`, keeps `anchor` from matching between the two characters of `\r\n`.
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
        let mut depth = 1;
        let mut just_opened = true;
        while depth > 0 {
            // A `]` that comes first is a member of the class.
            if just_opened {
                self.cursor.eat("^");
                self.cursor.eat("]");
            }
            let Some(c) = self.cursor.next_char() else { return };
            just_opened = c == '[';
            match c {
                '[' => depth += 1,
                ']' => depth -= 1,
                '\\' => {
                    self.cursor.next_char();
                }
                '#' if self.flags.verbose => {
                    self.cursor.take_while(|c| c != '\n');
                }
                _ => {}
            }
        }
    }

    /// Reads the rest of the escape whose backslash is at `start`.
    fn native_escape(&mut self, start: usize) -> Parsed<Node> {
        // An escape with an argument has it in braces, or else in this many characters.
        let argument_len = match self.cursor.next_char() {
            Some('1'..='9') => {
                self.cursor.take_while(|c| c.is_ascii_digit());
                return self.backreference(start, self.cursor.since(start + 1));
            }
            Some(c) if c.is_ascii_punctuation() && !matches!(c, '<' | '>') => {
                return Ok(Node::Char(c.into()));
            }
            Some('b') if ["{s", "{e"].iter().any(|name| self.cursor.rest().starts_with(name)) => 0,
            Some('p' | 'P') => 1,
            Some('x') => 2,
            Some('u') => 4,
            Some('U') => 8,
            _ => return self.delegate(start),
        };
        if self.cursor.eat("{") {
            self.cursor.take_enclosed(start, "}")?;
        } else {
            self.cursor.take_at_most(argument_len, |_| true);
        }
        self.delegate(start)
    }

    /// Has `regex-syntax` parse the class or escape that was just read, from `start` on.
    fn delegate(&self, start: usize) -> Parsed<Node> {
        let source = self.cursor.since(start);
        let Flags { verbose, ignore_case, ascii, .. } = self.flags;
        let refuse = |message: String, span: &ast::Span| {
            PatternError::new(message, start + span.start.offset..start + span.end.offset)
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
            HirKind::Class(Class::Unicode(class)) if includes_surrogates(&ast) => {
                Some(Node::Set(CharSet::from(class).union(&CharSet::from_iter([SURROGATES]))))
            }
            HirKind::Class(Class::Unicode(class)) => Some(Node::Set(class.into())),
            HirKind::Class(Class::Bytes(class)) => {
                // A class with all bytes above 127 means all characters beyond ASCII. One with only
                // some of those bytes has no meaning as characters.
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
            _ => {
                return self
                    .cursor
                    .refuse(start, "cannot tell where this class ends; escape its brackets");
            }
        };
        match node {
            Some(node) => Ok(node),
            None => self.cursor.refuse(start, "patterns match characters, not bytes beyond ASCII"),
        }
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

/// Whether `class` matches the surrogates, which here also stand for bytes that are not UTF-8.
/// `regex-syntax` does not know them. They have no property, so only a negation or a range across
/// them includes them.
fn includes_surrogates(class: &Ast) -> bool {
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
