//! Finds spellings that Lexloom's dialect and Python's `re` both accept but read differently.
//!
//! Only those are reported where the author most likely meant Python's reading. For each of them
//! the error suggests a spelling that leaves no doubt.

use super::error::Parsed;
use super::parser::{Dialect, Parser};
use super::{Definitions, Flags, Pattern, PatternError};
use regex_syntax::ast::{Ast, ClassSet, ClassSetBinaryOp, ClassSetItem};
use regex_syntax::ast::{ClassBracketed, ClassSetBinaryOpKind};
use regex_syntax::hir::HirKind;
use regex_syntax::hir::translate::Translator;

impl Pattern {
    /// Refuses a pattern in Lexloom's own dialect that holds a spelling which Python reads
    /// differently, as `\<=` and `[+--]` do. The definitions that it uses are not checked.
    pub fn check_ambiguity(
        source: &str,
        flags: Flags,
        definitions: &Definitions,
    ) -> Result<(), PatternError> {
        // Most patterns hold none of these, and need not be parsed again.
        let suspects = [r"\<", r"\>", "--", "&&", "~~", "]-", "[ ", "[^ ", " ]"];
        if !suspects.iter().any(|suspect| source.contains(suspect)) {
            return Ok(());
        }
        let mut parser = Parser::new(source, Dialect::Native(definitions), flags);
        parser.refuses_ambiguity = true;
        parser.whole()?;
        Ok(())
    }
}

impl Parser<'_> {
    /// Checks the class or escape that was read since `start`, which `regex-syntax` parsed as `ast`.
    pub fn check_atom(&self, start: usize, ast: &Ast) -> Parsed<()> {
        let source = self.cursor.since(start);
        let advice = match (source, ast) {
            (r"\<", _) => Some(r"write < for the character, or \b{start} for the start of a word"),
            (r"\>", _) => Some(r"write > for the character, or \b{end} for the end of a word"),
            (_, Ast::ClassBracketed(class)) => advice_for_class(source, class, self.flags.verbose),
            _ => None,
        };
        match advice {
            Some(advice) => self
                .cursor
                .refuse(start, format!("Rust and Python read {source} differently; {advice}")),
            None => Ok(()),
        }
    }
}

/// What to write instead, if the class is ambiguous.
fn advice_for_class(
    source: &str,
    class: &ClassBracketed,
    is_verbose: bool,
) -> Option<&'static str> {
    let inside = source.strip_prefix("[^").or(source.strip_prefix('['))?.strip_suffix(']')?;
    // Python takes these for the start of a range, and Rust for two characters.
    if inside.len() > 2 && (inside.starts_with("--") || inside.starts_with("]-")) {
        return Some(r"write \- for a dash, and \] for a bracket");
    }
    // Spaces that are only layout would stand at both ends. A lone one was meant as a member.
    let is_escaped = inside.ends_with(r"\ ");
    if is_verbose && inside.starts_with(' ') != (inside.ends_with(' ') && !is_escaped) {
        return Some(r"(?x) drops a space in a class, so write \x20 or leave it out");
    }
    has_pointless_operator(source, &class.kind)
        .then_some(r"--, && and ~~ are operators on sets, so write \-, \& or \~ for the characters")
}

/// Whether an operator lacks an operand, or has only literal characters on its right, none of
/// which its left side holds. Nobody writes that on purpose.
fn has_pointless_operator(source: &str, set: &ClassSet) -> bool {
    let ClassSet::BinaryOp(operator) = set else { return false };
    let is_missing = |operand: &ClassSet| matches!(operand, ClassSet::Item(ClassSetItem::Empty(_)));
    is_missing(&operator.lhs)
        || is_missing(&operator.rhs)
        || matches!(&*operator.rhs, ClassSet::Item(item) if is_literal(item))
            && are_disjoint(source, operator)
        || has_pointless_operator(source, &operator.lhs)
}

fn is_literal(item: &ClassSetItem) -> bool {
    match item {
        ClassSetItem::Literal(_) | ClassSetItem::Range(_) => true,
        ClassSetItem::Union(union) => union.items.iter().all(is_literal),
        _ => false,
    }
}

fn are_disjoint(source: &str, operator: &ClassSetBinaryOp) -> bool {
    let both = ClassSetBinaryOp { kind: ClassSetBinaryOpKind::Intersection, ..operator.clone() };
    let class =
        ClassBracketed { span: operator.span, negated: false, kind: ClassSet::BinaryOp(both) };
    let translated = Translator::new().translate(source, &Ast::class_bracketed(class));
    translated.is_ok_and(|hir| matches!(hir.kind(), HirKind::Class(class) if class.is_empty()))
}
