//! Compiles a grammar and its tables into the parts of a [`Parser`].

use super::{Builder, ContextualLexer, Parser};
use crate::run::{Hints, Program};
use crate::tokens::{Indenter, MatchOptions, TerminalSet};
use crate::tree::{ShapeOptions, Shaper};
use crate::{Grammar, Item, Language, Tables, TerminalId};
use lexloom_core::Result;
use lexloom_grammar::unstable::grammar_error;
use lexloom_scan::Flags;
use std::sync::{Arc, OnceLock};

/// The settings that only a stand-in for Lark's own parser needs.
pub struct LarkRuntime<'a> {
    /// The flags that all patterns start with, which are Lark's `g_regex_flags`.
    pub flags: Flags,
    /// The terminals that a post-lexer needs, whether or not the parser can accept them.
    pub always_accept: &'a [String],
    /// See [`MatchOptions::reports_ignored`].
    pub reports_ignored: &'a dyn Fn(TerminalId, bool) -> bool,
}

/// Like [`Builder::build_grammar`], for a caller who drives the parser itself as Lark would.
///
/// `grammar` must have the terminal [`Grammar::UNDEFINED`], and `tables` must be its tables. They
/// are shared because Lark may need several parsers of one grammar.
pub fn build_for_lark(
    builder: &Builder,
    grammar: Arc<Grammar>,
    tables: Arc<Tables>,
    runtime: &LarkRuntime,
) -> Result<Parser> {
    builder.compile(grammar, tables, Some(runtime))
}

/// Fails if `builder` could not compile the patterns of `grammar`, whatever its conflicts are.
pub fn check_terminals(builder: &Builder, grammar: &Grammar, tables: &Tables) -> Result<()> {
    builder.contextual_lexer(grammar, tables, None).map(drop)
}

impl Builder {
    pub(super) fn compile(
        &self,
        grammar: Arc<Grammar>,
        tables: Arc<Tables>,
        lark: Option<&LarkRuntime>,
    ) -> Result<Parser> {
        let uses_own_terminals =
            self.lexer.is_none() && grammar.conventions.language == Language::Lark;
        if self.indentation.is_some() && !uses_own_terminals {
            return Err(grammar_error("indentation needs a Lark grammar with its own terminals"));
        }
        let mut indenter = self.indenter(&grammar)?;
        if lark.is_some() {
            indenter = indenter.map(Indenter::needing_line_breaks);
        }
        let mut contextual_lexer = None;
        if uses_own_terminals {
            contextual_lexer = Some(self.contextual_lexer(&grammar, &tables, lark)?);
        }

        let KeptTokens { may_keep_token, drops_late } = KeptTokens::new(&grammar, &tables);
        let options = ShapeOptions {
            has_placeholders: self.has_placeholders,
            inlined_rules_have_values: lark.is_some(),
        };
        let shaper = Shaper::new(&grammar, options, |production| drops_late[production])?;
        let is_unit = grammar.production_ids().map(|id| shaper.is_identity(id)).collect();
        let program = Program::new(&grammar, &tables, &Hints { is_unit, may_keep_token });

        Ok(Parser {
            undefined: grammar.terminal_named(Grammar::UNDEFINED).expect("the caller has added it"),
            grammar,
            tables,
            contextual_lexer,
            lexer: self.lexer.clone(),
            vocabulary: OnceLock::new(),
            indenter,
            program,
            shaper,
        })
    }

    fn indenter(&self, grammar: &Grammar) -> Result<Option<Indenter>> {
        let Some(indentation) = &self.indentation else { return Ok(None) };
        Indenter::new(grammar, indentation).map(Some).map_err(|name| {
            grammar_error(format!("indentation needs a terminal {name} that a rule uses"))
        })
    }

    fn contextual_lexer(
        &self,
        grammar: &Grammar,
        tables: &Tables,
        lark: Option<&LarkRuntime>,
    ) -> Result<ContextualLexer> {
        let mut options = MatchOptions { syntax: self.lark.syntax, ..MatchOptions::default() };
        let mut always_accept = &self.lark.always_accept[..];
        if let Some(lark) = lark {
            options.flags = lark.flags;
            options.reports_ignored = Some(lark.reports_ignored);
            always_accept = lark.always_accept;
        }
        let always_tried = grammar.terminal_ids().filter(|&terminal| {
            !self.is_contextual || always_accept.contains(&grammar.terminals[terminal].name)
        });
        ContextualLexer::new(grammar, tables, &TerminalSet::new(grammar, always_tried), &options)
    }
}

/// What an LR parser knows, when it shifts a token, about whether the tree will keep it.
///
/// The token can be left out at once if every production that may contain it drops it. If only some
/// do, it is pushed, and those productions remove it when they are reduced.
struct KeptTokens {
    /// For each state, whether any of its productions keeps the symbol that leads there.
    may_keep_token: Vec<bool>,
    /// For each production, whether a token that it drops may have been pushed.
    drops_late: Vec<bool>,
}

impl KeptTokens {
    fn new(grammar: &Grammar, tables: &Tables) -> Self {
        let drops_last_symbol = |item: &Item| {
            grammar.productions[item.production].parts[item.dot as usize - 1].is_dropped
        };
        let mut may_keep_token = Vec::with_capacity(tables.states() as usize);
        let mut drops_late = vec![false; grammar.productions.len()];
        for state in tables.state_ids() {
            let may_keep = tables.kernel(state).any(|item| !drops_last_symbol(&item));
            may_keep_token.push(may_keep);
            if may_keep {
                for item in tables.kernel(state).filter(drops_last_symbol) {
                    drops_late[item.production] = true;
                }
            }
        }
        Self { may_keep_token, drops_late }
    }
}
