//! Finds what our dialect and Python's `re` both accept but read differently, where the author
//! most likely meant Python's reading. Each such spelling has a plain one that means the same here.

use super::parser::{Dialect, Parsed, Parser};
use super::{Definitions, Flags, Pattern, PatternError};
use regex_syntax::ast::{Ast, ClassSet, ClassSetBinaryOp, ClassSetItem};
use regex_syntax::ast::{ClassBracketed, ClassSetBinaryOpKind};
use regex_syntax::hir::HirKind;
use regex_syntax::hir::translate::Translator;

impl Pattern {
    /// Refuses a pattern in Lexloom's own dialect that holds such a spelling, as `\<=` and
    /// `[+--]` do. The definitions that it uses are not checked.
    pub fn check_ambiguity(
        source: &str,
        flags: Flags,
        definitions: &Definitions,
    ) -> Result<(), PatternError> {
        let suspects = [r"\<", r"\>", "--", "&&", "~~", "]-", "[ ", "[^ ", " ]"];
        if !suspects.iter().any(|suspect| source.contains(suspect)) {
            return Ok(());
        }
        let mut parser = Parser::new(source, Dialect::Native(definitions), flags);
        parser.refuses_ambiguity = true;
        parser.whole().map(drop)
    }
}

impl Parser<'_> {
    /// Checks the class or escape that was read since `start`, as `ast`.
    pub fn check_atom(&self, start: usize, ast: &Ast) -> Parsed<()> {
        let source = &self.source[start..self.at];
        let fault = match (source, ast) {
            (r"\<", _) => Some(r"write < for the character, or \b{start} for the start of a word"),
            (r"\>", _) => Some(r"write > for the character, or \b{end} for the end of a word"),
            (_, Ast::ClassBracketed(class)) => class_fault(source, class, self.flags.verbose),
            _ => None,
        };
        match fault {
            Some(advice) => {
                self.fail(start, format!("Rust and Python read {source} differently; {advice}"))
            }
            None => Ok(()),
        }
    }
}

fn class_fault(source: &str, class: &ClassBracketed, is_verbose: bool) -> Option<&'static str> {
    let inside = source.strip_prefix("[^").or(source.strip_prefix('['))?.strip_suffix(']')?;
    // Python takes these for the start of a range, and Rust for two characters.
    if inside.len() > 2 && (inside.starts_with("--") || inside.starts_with("]-")) {
        return Some(r"write \- for a dash, and \] for a bracket");
    }
    // Spaces for layout would stand on both sides.
    let is_escaped = inside.ends_with(r"\ ");
    if is_verbose && inside.starts_with(' ') != (inside.ends_with(' ') && !is_escaped) {
        return Some(r"(?x) drops a space in a class, so write \x20 or leave it out");
    }
    has_idle_operator(source, &class.kind)
        .then_some(r"--, && and ~~ are operators on sets, so write \-, \& or \~ for the characters")
}

/// Whether an operator lacks an operand, or has plain characters on its right that its left does
/// not hold. Nobody writes that on purpose.
fn has_idle_operator(source: &str, set: &ClassSet) -> bool {
    let ClassSet::BinaryOp(operator) = set else { return false };
    let is_missing = |operand: &ClassSet| matches!(operand, ClassSet::Item(ClassSetItem::Empty(_)));
    is_missing(&operator.lhs)
        || is_missing(&operator.rhs)
        || matches!(&*operator.rhs, ClassSet::Item(item) if is_plain(item))
            && are_disjoint(source, operator)
        || has_idle_operator(source, &operator.lhs)
}

fn is_plain(item: &ClassSetItem) -> bool {
    match item {
        ClassSetItem::Literal(_) | ClassSetItem::Range(_) => true,
        ClassSetItem::Union(union) => union.items.iter().all(is_plain),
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
