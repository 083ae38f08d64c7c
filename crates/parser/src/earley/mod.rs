//! Earley's algorithm, which takes any context-free grammar.
//!
//! It builds a shared packed parse forest as in Scott's "SPPF-Style Parsing From Earley Recognisers"
//! (2008). Where a text is ambiguous, Lark's choice of tree depends on the order in which it found
//! the derivations. So this parser finds them in that same order, and each shortcut that it takes
//! comes with the reason why the order stays the same.
//!
//! | module | job |
//! |---|---|
//! | `items` | the grammar as a table of dotted productions |
//! | `lookahead`, `predictions` | what is worth adding to a column, cached across parses |
//! | `chart`, `chains` | the predictor and the completer, and Leo's shortcut for right recursion |
//! | `token_run`, `text_run`, `terminals` | the scanner, for given tokens and for a text |
//! | `forest`, `choose`, `derivation` | all derivations, and the one that becomes the tree |
//! | `deterministic` | an LR parser for the texts that have only one reading |

mod chains;
mod chart;
mod choose;
mod column_map;
mod derivation;
mod deterministic;
mod forest;
mod items;
mod lookahead;
mod predictions;
mod rejection;
mod terminals;
#[cfg(test)]
mod tests;
mod text_run;
mod token_run;

pub use choose::Chooser;
pub use derivation::{Derivation, DerivationStep};
pub use forest::{Child, Family, FamilyId, Forest, NodeId};
pub use rejection::{Halt, Rejection, WaitingItem};
pub use terminals::{DynamicOptions, DynamicTerminals};
pub use token_run::TokenRun;

use crate::tree::Shaper;
use crate::{Grammar, ProductionId, RuleId, Symbol, Tables, Token};
use chart::Chart;
use deterministic::LazyDeterministic;
use items::Items;
use lexloom_core::pool::{Pool, Pooled};
use lexloom_core::{Result, Text};
use lexloom_grammar::unstable::grammar_error;
use std::sync::Arc;
use terminals::Scanner;
use text_run::TextBuffers;

/// The caches are dropped before a parse if they take more bytes than this.
const MAX_CACHED_BYTES: usize = 16 << 20;

/// A grammar that is compiled for Earley's algorithm. Any number of threads may share one.
pub struct Earley {
    grammar: Arc<Grammar>,
    items: Items,
    /// It is `None` if a lexer finds the tokens before the parser sees them.
    terminals: Option<DynamicTerminals>,
    /// For each production, whether the shaper need not be told of it.
    is_identity: Vec<bool>,
    /// For each terminal, whether any production keeps its tokens in the tree.
    may_keep: Vec<bool>,
    /// Whether a priority can decide between two derivations.
    has_priorities: bool,
    deterministic: LazyDeterministic,
    pool: Pool<Scratch>,
    /// What [`Parser::tables`](crate::Parser::tables) returns.
    pub(crate) no_tables: Tables,
}

/// What a parse borrows. It holds caches, which make later parses faster.
#[derive(Default)]
struct Scratch {
    chart: Chart,
    scanner: Scanner,
    text_buffers: TextBuffers,
}

/// What one parse is for.
#[derive(Clone, Copy)]
pub struct Goal {
    /// An index into [`Grammar::starts`].
    pub start: usize,
    /// Whether the forest must know where each node starts and ends.
    pub needs_spans: bool,
}

impl Goal {
    /// A parse from the start rule with this index, without spans.
    pub fn new(start: usize) -> Self {
        Self { start, needs_spans: false }
    }
}

/// For each terminal, whether any production keeps its tokens in the tree.
pub(crate) fn kept_terminals(grammar: &Grammar) -> Vec<bool> {
    let mut may_keep = vec![false; grammar.terminals.len()];
    for part in grammar.productions.iter().flat_map(|production| &production.parts) {
        if let Symbol::Terminal(terminal) = part.symbol {
            may_keep[terminal] |= !part.is_dropped;
        }
    }
    may_keep
}

/// Fails if the grammar relies on something that only an LR parser has.
pub(crate) fn check_grammar(grammar: &Grammar) -> Result<()> {
    grammar.check()?;
    let has_precedence = grammar.terminals.iter().any(|terminal| terminal.precedence.is_some())
        || grammar.rules.iter().any(|rule| rule.precedence.is_some());
    if has_precedence || grammar.conventions.error.is_some() {
        let error = grammar_error("Earley's algorithm has neither precedence nor error rules");
        return Err(error.with_help("use LALR(1) for this grammar"));
    }
    Ok(())
}

impl Earley {
    /// `grammar` must have passed [`check_grammar`].
    pub(crate) fn new(
        grammar: Arc<Grammar>,
        shaper: &Shaper,
        terminals: Option<DynamicTerminals>,
        has_own_lexer: bool,
    ) -> Result<Self> {
        // With a user's lexer the terminals count for nothing, but Lark still adds the priorities
        // up, which ranks the families on a cycle last.
        let looks_at_terminals = terminals.is_some() || has_own_lexer;
        let has_priorities =
            grammar.productions.iter().any(|production| production.priority.is_some())
                || (looks_at_terminals
                    && grammar.terminals.iter().any(|terminal| terminal.priority != 0));
        Ok(Self {
            has_priorities,
            items: Items::new(&grammar)?,
            terminals,
            is_identity: grammar.production_ids().map(|id| shaper.is_identity(id)).collect(),
            may_keep: kept_terminals(&grammar),
            deterministic: LazyDeterministic::default(),
            pool: Pool::default(),
            no_tables: Tables::default(),
            grammar,
        })
    }

    /// Whether the parser matches terminals itself, as Lark's dynamic lexer does.
    pub fn is_dynamic(&self) -> bool {
        self.terminals.is_some()
    }

    /// Whether a rule can derive itself alone. Only then can a forest have a cycle.
    pub fn is_cyclic(&self) -> bool {
        self.items.is_cyclic
    }

    /// Whether a node of `production` may lie on a cycle of a forest.
    pub fn may_be_on_cycle(&self, production: ProductionId) -> bool {
        self.items.is_near_cycle[self.grammar.productions[production].rule]
    }

    /// Whether a forest can hold a node twice, or two equal trees, for a text that has only one
    /// derivation. An empty node can be used twice, and Lark completes a recursive start rule again
    /// after each ignored token.
    pub fn may_repeat_nodes(&self, goal: Goal) -> bool {
        let repeats_start = self.is_dynamic() && self.items.is_used[self.start_rule(goal)];
        repeats_start || self.items.is_nullable.contains(&true)
    }

    /// The one derivation of `text` that Lark would choose.
    pub fn derive_text(&self, text: Text, goal: Goal) -> Result<Derivation, Halt> {
        match self.only_derivation_of_text(text, goal)? {
            Some(derivation) => Ok(derivation),
            None => Ok(self.choose(&self.parse_text(text, goal)?)?),
        }
    }

    /// The one derivation of `tokens` that Lark would choose. They end at the offset `end`.
    pub fn derive_tokens(
        &self,
        tokens: &[Token],
        end: usize,
        goal: Goal,
    ) -> Result<Derivation, Halt> {
        match self.only_derivation_of_tokens(tokens, end, goal)? {
            Some(derivation) => Ok(derivation),
            None => Ok(self.choose(&self.parse_tokens(tokens, end, goal)?)?),
        }
    }

    /// The derivation in `forest` that Lark would choose, without the steps that shape nothing.
    pub fn choose(&self, forest: &Forest) -> Result<Derivation> {
        Chooser::new(self, forest).derive(&self.is_identity)
    }

    fn start_rule(&self, goal: Goal) -> RuleId {
        self.grammar.starts[goal.start]
    }

    fn scratch_for(&self, goal: Goal) -> Pooled<'_, Scratch> {
        let mut scratch = self.pool.get();
        if scratch.chart.predictions.size > MAX_CACHED_BYTES {
            *scratch = Scratch::default();
        }
        scratch.chart.reset(&self.items, self.start_rule(goal), goal.needs_spans);
        scratch
    }
}
