//! Conflicts, their counts, and which of them make a grammar unusable.

use super::{Explainer, StateId, Tables};
use crate::{Grammar, Language, ProductionId, TerminalId};
use lexloom_core::Result;
use lexloom_grammar::unstable::grammar_error;

/// The most conflicts that one error explains.
const MAX_EXPLAINED: usize = 10;

/// Several actions for one state and terminal, between which neither priority nor precedence
/// decides. The parser shifts if it can, and otherwise reduces by the first production.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::new(r#"start: start "+" start | "n""#)?;
/// let conflict = &parser.tables().conflicts()[0];
/// assert!(conflict.can_shift && !conflict.is_fatal);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The state.
    pub state: StateId,
    /// The lookahead.
    pub terminal: TerminalId,
    /// Whether a shift is among the actions.
    pub can_shift: bool,
    /// The productions that could be reduced.
    pub productions: Vec<ProductionId>,
    /// Whether the tool that the grammar is written for refuses the grammar because of it.
    pub is_fatal: bool,
}

/// The numbers of conflicts, as the grammar's own tool counts them.
///
/// ```
/// use lexloom_parser::Parser;
///
/// let parser = Parser::new(r#"start: start "+" start | "n""#)?;
/// let counts = parser.tables().conflict_counts(parser.grammar());
/// assert_eq!((counts.shift_reduce, counts.reduce_reduce), (1, 0));
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConflictCounts {
    /// The pairs of a state and a terminal at which a shift wins by default.
    pub shift_reduce: usize,
    /// The reductions that lose to another reduction by default.
    pub reduce_reduce: usize,
}

impl Tables {
    /// Fails where the grammar's own tool would. If `is_strict`, it fails at any conflict.
    pub fn refuse_conflicts(&self, grammar: &Grammar, is_strict: bool) -> Result<()> {
        let refused: Vec<_> =
            self.conflicts.iter().filter(|conflict| is_strict || conflict.is_fatal).collect();
        if refused.is_empty() {
            return self.check_expected_conflicts(grammar);
        }
        let explainer = Explainer::new(grammar, self);
        let mut paragraphs: Vec<_> = refused
            .iter()
            .take(MAX_EXPLAINED)
            .map(|conflict| explainer.explain(conflict))
            .collect();
        if refused.len() > MAX_EXPLAINED {
            paragraphs.push(format!("and {} more", refused.len() - MAX_EXPLAINED));
        }
        if grammar.conventions.language == Language::Lark {
            paragraphs
                .push("The grammar is not LALR(1), but the algorithm \"earley\" takes it.".into());
        }
        Err(grammar_error(paragraphs.join("\n\n")))
    }

    /// Counts the conflicts.
    pub fn conflict_counts(&self, grammar: &Grammar) -> ConflictCounts {
        let is_yecc = grammar.conventions.language == Language::Yecc;
        let mut counts = ConflictCounts::default();
        for conflict in &self.conflicts {
            // To yecc, accepting is a reduction.
            if is_yecc && conflict.terminal == Grammar::END {
                counts.reduce_reduce += 1;
                continue;
            }
            let losers = conflict.productions.len() - 1;
            counts.shift_reduce += usize::from(conflict.can_shift);
            counts.reduce_reduce += if is_yecc { losers.min(1) } else { losers };
        }
        counts
    }

    /// Fails unless the conflicts are those that the grammar's `%expect` allows, if it has one.
    pub(crate) fn check_expected_conflicts(&self, grammar: &Grammar) -> Result<()> {
        let Some((expected, span)) = grammar.conventions.expected_conflicts else { return Ok(()) };
        let ConflictCounts { shift_reduce, reduce_reduce } = self.conflict_counts(grammar);
        if shift_reduce == expected && reduce_reduce == 0 {
            return Ok(());
        }
        let message = format!(
            "the grammar has {shift_reduce} shift/reduce and {reduce_reduce} reduce/reduce conflicts"
        );
        let error = grammar.error(Some(span), message);
        Err(error.with_help(format!("%expect allows exactly {expected} and 0")))
    }
}

/// Fails if the grammar has error rules and asks for Bison's lookahead correction. Bison's parser
/// would then recover from errors in a way that ours does not.
pub(crate) fn check_lookahead_correction(grammar: &Grammar) -> Result<()> {
    let conventions = &grammar.conventions;
    if conventions.lookahead_correction.is_none() || conventions.error.is_none() {
        return Ok(());
    }
    let message = "%define parse.lac is not supported in a grammar with error rules";
    let error = grammar.error(conventions.lookahead_correction, message);
    Err(error.with_help("it changes how they recover"))
}
