//! The report on a grammar that `lexloom check` prints.

use crate::lalr::check_lookahead_correction;
use crate::{Explainer, Grammar, Language, Tables};
use lexloom_core::{Error, Result};
use lexloom_grammar::unstable::{Sources, grammar_error};
use std::borrow::Cow;

const MAX_EXPLAINED: usize = 100;

/// A grammar's size, its conflicts and its unused rules.
///
/// Like Bison, it leaves out useless productions. Unlike Bison, it does not count the added start
/// rule, nor the state after the end of the input.
///
/// ```
/// use lexloom_parser::{Grammar, Report, Source};
///
/// let grammar = Grammar::from_yacc(Source::new("%% e: e '+' e | 'n'; idle: 'x';"), &[])?;
/// let report = Report::new(&grammar)?;
/// assert_eq!((report.rules, report.shift_reduce), (2, 1));
/// assert_eq!(report.unused, ["idle (line 1)"]);
/// # Ok::<(), lexloom_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The number of productions, which Bison calls rules.
    pub rules: usize,
    /// The number of states.
    pub states: usize,
    /// The pairs of a state and a terminal at which a shift wins by default.
    pub shift_reduce: usize,
    /// The reductions that lose to another reduction by default.
    pub reduce_reduce: usize,
    /// Explanations of up to 100 conflicts, with the reduce/reduce conflicts first.
    pub conflicts: Vec<String>,
    /// The number of conflicts beyond those.
    pub more_conflicts: usize,
    /// Each rule that no parse uses, with its line.
    pub unused: Vec<String>,
    /// The reason why no parser can be built from the grammar, if there is one.
    pub refusal: Option<Error>,
}

impl Report {
    /// Examines a grammar.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        grammar.check()?;
        let mut grammar = Cow::Borrowed(grammar);
        if grammar.useful_productions().contains(&false) {
            grammar.to_mut().drop_useless()?;
        }
        let tables = Tables::new(&grammar)?;
        let counts = tables.conflict_counts(&grammar);
        let states = if grammar.conventions.keeps_unreachable_states {
            tables.states() as usize
        } else {
            tables.reachable().into_iter().filter(|&is_reachable| is_reachable).count()
        };

        let mut conflicts: Vec<_> = tables.conflicts().iter().collect();
        conflicts.sort_by_key(|conflict| conflict.productions.len() == 1);
        let explainer = Explainer::new(&grammar, &tables);
        let explained = conflicts.iter().take(MAX_EXPLAINED);
        Ok(Self {
            rules: grammar.productions.len(),
            states,
            shift_reduce: counts.shift_reduce,
            reduce_reduce: counts.reduce_reduce,
            conflicts: explained.map(|conflict| explainer.explain(conflict)).collect(),
            more_conflicts: conflicts.len().saturating_sub(MAX_EXPLAINED),
            unused: unused_rules(&grammar),
            refusal: check_usable(&grammar, &tables).err(),
        })
    }
}

/// The rules that the author wrote and no parse uses, in the order of the text.
fn unused_rules(grammar: &Grammar) -> Vec<String> {
    let mut unused = Vec::new();
    for (rule, productions) in grammar.rules.iter().zip(grammar.productions_by_rule()) {
        if productions.is_empty() {
            unused.push(rule);
        }
    }
    unused.extend(&grammar.unused);
    unused.retain(|rule| !rule.is_generated);
    unused.sort_by_key(|rule| rule.written.map(|span| (span.source, span.start)));
    unused
        .into_iter()
        .map(|rule| match rule.written {
            Some(span) => format!("{} ({})", rule.name, grammar.sources.line(span)),
            None => rule.name.clone(),
        })
        .collect()
}

/// Fails where building a parser would. The report explains the conflicts, so the error is short.
fn check_usable(grammar: &Grammar, tables: &Tables) -> Result<()> {
    if let Some(conflict) = tables.conflicts().iter().find(|conflict| conflict.is_fatal) {
        let message = if conflict.productions.len() > 1 {
            "reductions collide"
        } else {
            "yecc cannot settle a conflict"
        };
        let mut help =
            "rewrite the rules, or give one of them a priority or a precedence".to_owned();
        if grammar.conventions.language == Language::Lark {
            help += "; or parse with the algorithm \"earley\", which takes the grammar as it is";
        }
        return Err(grammar_error(message).with_help(help));
    }
    check_lookahead_correction(grammar)?;
    tables.check_expected_conflicts(grammar)
}
