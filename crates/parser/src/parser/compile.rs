//! Compiles a grammar and its tables into the parts of a [`Parser`].

use super::{Builder, ContextualLexer, Engine, Parser};
use crate::earley::{self, DynamicOptions, DynamicTerminals, Earley};
use crate::run::{Hints, Program};
use crate::tokens::{Indenter, MatchOptions, TerminalSet};
use crate::tree::{ShapeOptions, Shaper};
use crate::{Grammar, Item, Language, Part, ProductionId, Symbol, Tables, TerminalId};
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
    /// Whether the tokens come from a lexer class of the user's.
    pub has_own_lexer: bool,
}

/// Like [`Builder::build_grammar`], for a caller who drives the parser itself as Lark would.
///
/// `grammar` must have the terminal [`Grammar::UNDEFINED`], and `tables` must be its tables. They
/// are shared because Lark may need several parsers of one grammar. Without tables, the parser uses
/// Earley's algorithm.
pub fn build_for_lark(
    builder: &Builder,
    grammar: Arc<Grammar>,
    tables: Option<Arc<Tables>>,
    runtime: &LarkRuntime,
) -> Result<Parser> {
    builder.compile(grammar, tables, Some(runtime))
}

/// Fails if `builder` could not compile the patterns of `grammar`, whatever its conflicts are.
pub fn check_terminals(builder: &Builder, grammar: &Grammar, tables: &Tables) -> Result<()> {
    builder.contextual_lexer(grammar, Some(tables), None).map(drop)
}

impl Builder {
    pub(super) fn compile(
        &self,
        grammar: Arc<Grammar>,
        tables: Option<Arc<Tables>>,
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
        let is_dynamic =
            tables.is_none() && uses_own_terminals && self.is_contextual && indenter.is_none();
        if self.tries_prefixes && !is_dynamic {
            return Err(grammar_error(
                "shorter matches need Earley's algorithm and its dynamic lexer",
            ));
        }
        let mut contextual_lexer = None;
        if uses_own_terminals && !is_dynamic {
            contextual_lexer = Some(self.contextual_lexer(&grammar, tables.as_deref(), lark)?);
        }

        let options = ShapeOptions {
            has_placeholders: self.has_placeholders,
            inlined_rules_have_values: lark.is_some(),
        };
        let (engine, shaper) = match tables {
            Some(tables) => compile_lalr(&grammar, tables, options)?,
            None => {
                let dynamic = DynamicOptions {
                    syntax: self.lark.syntax,
                    flags: lark.map(|lark| lark.flags).unwrap_or_default(),
                    tries_prefixes: self.tries_prefixes,
                };
                let has_own_lexer = lark.is_some_and(|lark| lark.has_own_lexer);
                compile_earley(&grammar, is_dynamic.then_some(dynamic), has_own_lexer, options)?
            }
        };

        Ok(Parser {
            undefined: grammar.terminal_named(Grammar::UNDEFINED).expect("the caller has added it"),
            grammar,
            engine,
            contextual_lexer,
            lexer: self.lexer.clone(),
            vocabulary: OnceLock::new(),
            indenter,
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
        tables: Option<&Tables>,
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
        let Some(tables) = tables else { return ContextualLexer::basic(grammar, &options) };
        ContextualLexer::new(grammar, tables, &TerminalSet::new(grammar, always_tried), &options)
    }
}

fn compile_lalr(
    grammar: &Grammar,
    tables: Arc<Tables>,
    options: ShapeOptions,
) -> Result<(Engine, Shaper)> {
    let KeptTokens { may_keep_token, drops_late } = KeptTokens::new(grammar, &tables);
    let shaper = Shaper::new(grammar, options, |production| drops_late[production])?;
    let is_unit = grammar.production_ids().map(|id| shaper.is_identity(id)).collect();
    let program = Program::new(grammar, &tables, &Hints { is_unit, may_keep_token });
    Ok((Engine::Lalr { tables, program }, shaper))
}

fn compile_earley(
    grammar: &Arc<Grammar>,
    dynamic: Option<DynamicOptions>,
    has_own_lexer: bool,
    options: ShapeOptions,
) -> Result<(Engine, Shaper)> {
    earley::check_grammar(grammar)?;
    // A token is pushed if any production keeps its terminal, so the others must remove it.
    let may_keep = earley::kept_terminals(grammar);
    let is_dropped_late = |part: &Part| {
        part.is_dropped && matches!(part.symbol, Symbol::Terminal(id) if may_keep[id])
    };
    let drops_late = |id: ProductionId| grammar.productions[id].parts.iter().any(is_dropped_late);
    let shaper = Shaper::new(grammar, options, drops_late)?;
    let terminals = dynamic.map(|options| DynamicTerminals::new(grammar, options)).transpose()?;
    let earley = Earley::new(Arc::clone(grammar), &shaper, terminals, has_own_lexer)?;
    Ok((Engine::Earley(Box::new(earley)), shaper))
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
