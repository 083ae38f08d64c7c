//! A grammar's sizes and faults.

use crate::{Explainer, Grammar, Rule, Tables};
use lexloom_core::{Error, Result};
use lexloom_grammar::{Sources, grammar_error};
use std::borrow::Cow;

/// What `lexloom check` says. It counts as Bison does, without the useless productions, but also
/// without Bison's added start rule and its state after the end of the input.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The plain productions.
    pub rules: usize,
    /// The states.
    pub states: usize,
    /// The pairs of a state and a terminal at which a shift wins by default.
    pub shift_reduce: usize,
    /// The reductions that lose to another by default.
    pub reduce_reduce: usize,
    /// The first conflicts, explained.
    pub conflicts: Vec<String>,
    /// The conflicts beyond those.
    pub more_conflicts: usize,
    /// Each rule that no parse uses, with its line.
    pub unused: Vec<String>,
    /// Why no parser can be made, if its conflicts forbid that.
    pub refusal: Option<Error>,
}

impl Report {
    const MOST_EXPLAINED: usize = 100;

    /// Examines a grammar.
    pub fn new(grammar: &Grammar) -> Result<Self> {
        grammar.check()?;
        let mut grammar = Cow::Borrowed(grammar);
        if grammar.useful_productions().contains(&false) {
            grammar.to_mut().drop_useless()?;
        }
        let by_rule = grammar.productions_by_rule();
        let useless =
            grammar.rules.iter().zip(&by_rule).filter(|(_, own)| own.is_empty()).map(|pair| pair.0);
        let mut unused: Vec<_> =
            useless.chain(&grammar.unused).filter(|rule| !rule.is_generated).collect();
        unused.sort_by_key(|rule| rule.written.map(|span| (span.source, span.start)));
        let located = |rule: &Rule| match rule.written {
            Some(span) => format!("{} ({})", rule.name, grammar.sources.line(span)),
            None => rule.name.clone(),
        };

        let tables = Tables::new(&grammar)?;
        let (conflicts, explainer) = (tables.conflicts(), Explainer::new(&grammar, &tables));
        let mut worst_first: Vec<_> = conflicts.iter().collect();
        worst_first.sort_by_key(|conflict| conflict.productions.len() == 1);
        let (shift_reduce, reduce_reduce) = tables.conflict_counts(&grammar);
        let counts =
            |&is_reached: &bool| is_reached || grammar.conventions.keeps_unreachable_states;
        let fatal = conflicts.iter().find(|conflict| conflict.is_fatal).map(|conflict| {
            let is_collision = conflict.productions.len() > 1;
            let error = grammar_error(if is_collision {
                "reductions collide"
            } else {
                "yecc cannot settle a conflict"
            });
            error.with_help("rewrite the rules, or give one of them a priority or a precedence")
        });
        Ok(Self {
            refusal: fatal
                .or(grammar.refuse_correction().err())
                .or(tables.meet_expectation(&grammar).err()),
            rules: grammar.productions.len(),
            states: tables.reachable().into_iter().filter(counts).count(),
            shift_reduce,
            reduce_reduce,
            conflicts: worst_first
                .iter()
                .take(Self::MOST_EXPLAINED)
                .map(|one| explainer.explain(one))
                .collect(),
            more_conflicts: conflicts.len().saturating_sub(Self::MOST_EXPLAINED),
            unused: unused.into_iter().map(located).collect(),
        })
    }
}
