//! A parser together with the options and callbacks of one `Lark` object.

use super::failure::Failure;
use super::grammar::LarkGrammar;
use super::objects::{Classes, TokenSlot};
use crate::convert::errors::raised;
use crate::parser::IndentationFields;
use crate::runtime::calls::attached;
use crate::runtime::interpreter::{flags, syntax};
use lexloom::parser::{Grammar, Indentation, Parser, StateId, TerminalId};
use lexloom::unstable::parser::{
    ContextualLexer, Indenter, Internals, LarkRuntime, SetId, build_for_lark,
};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::sync::Arc;

/// What to do with the tokens of one terminal.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
pub struct TerminalConfig {
    pub name: Py<PyString>,
    pub is_ignored: bool,
    /// Whether Lark counts the line breaks in its tokens. Lark guesses that from the pattern's
    /// text, and we follow it even where it guesses wrong.
    pub counts_lines: bool,
    /// Its entry in `lexer_callbacks`.
    pub on_lex: Option<Py<PyAny>>,
    /// The transformer's method for it.
    pub on_shift: Option<Py<PyAny>>,
}

/// How to make the nodes of one name.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
pub struct Label {
    /// The name, as the `data` of a `Tree`.
    pub data: Py<PyAny>,
    /// Makes the node's value, unless that is a plain `Tree`.
    pub handler: Option<Py<PyAny>>,
    /// Whether the handler takes each child as an argument of its own, and not one list.
    pub spreads_children: bool,
}

#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
pub struct Settings {
    /// The letters of `g_regex_flags`.
    flags: String,
    is_regex_module: bool,
    /// For Earley's algorithm this means the dynamic lexer.
    is_contextual: bool,
    tries_shorter_matches: bool,
    has_own_lexer: bool,
    uses_bytes: bool,
    always_accept: Vec<String>,
    /// The settings of the post-lexer, if it is an `Indenter` that can run natively.
    indentation: Option<IndentationFields>,
    has_postlex: bool,
    has_placeholders: bool,
    has_positions: bool,
    position_filter: Option<Py<PyAny>>,
    ambiguity_label: Option<Label>,
}

#[pyclass(module = "lexloom._native", frozen)]
pub struct LarkEngine {
    pub(super) parser: Parser,
    pub(super) terminals: Vec<TerminalConfig>,
    /// Maps the name of each terminal to its id.
    terminal_ids: Py<PyDict>,
    pub(super) labels: Vec<Label>,
    /// For each production, an index into `labels`.
    pub(super) label_indices: Vec<usize>,
    /// How to make `_ambig` nodes, if ambiguity is explicit.
    pub(super) ambiguity_label: Option<Label>,
    pub(super) classes: Classes,
    pub(super) uses_bytes: bool,
    /// Whether `propagate_positions` is on, and the function that it is set to, if any.
    pub(super) has_positions: bool,
    pub(super) position_filter: Option<Py<PyAny>>,
    /// Whether every value ends up in the result. A transformer may drop some.
    pub(super) keeps_all_values: bool,
    /// Whether tokens must go through a post-lexer in Python.
    #[pyo3(get)]
    needs_postlex: bool,
}

impl LarkEngine {
    pub(super) fn build(
        py: Python,
        source: &LarkGrammar,
        mut terminals: Vec<TerminalConfig>,
        labels: Vec<Label>,
        settings: Settings,
    ) -> PyResult<Self> {
        let (grammar, tables) = (&source.grammar, source.tables.clone());
        let mut builder = Parser::builder()
            .syntax(syntax(settings.is_regex_module))
            .contextual(settings.is_contextual)
            .shorter_matches(settings.tries_shorter_matches)
            .placeholders(settings.has_placeholders);
        let mut needs_postlex = settings.has_postlex;
        // An indenter that names a terminal which the grammar lacks is left to run in Python.
        if let Some(indentation) = settings.indentation.map(Indentation::from)
            && Indenter::new(grammar, &indentation).is_ok()
        {
            builder = builder.indentation(indentation);
            needs_postlex = false;
        }

        // The matcher skips ignored tokens, unless a callback wants them or they may hold line
        // breaks that Lark would not count.
        let reports_ignored = |terminal: TerminalId, can_match_line_break: bool| {
            let config = &terminals[terminal];
            !config.is_ignored
                || config.on_lex.is_some()
                || (can_match_line_break && !config.counts_lines)
        };
        let runtime = LarkRuntime {
            flags: flags(&settings.flags),
            always_accept: &settings.always_accept,
            reports_ignored: &reports_ignored,
            has_own_lexer: settings.has_own_lexer,
        };
        let build = || build_for_lark(&builder, Arc::clone(grammar), tables, &runtime);
        let parser = attached(build)?.map_err(raised)?;

        let terminal_ids = PyDict::new(py);
        let matcher = Internals(&parser).contextual_lexer().map(ContextualLexer::matcher);
        for (terminal, config) in grammar.terminal_ids().zip(&mut terminals) {
            if terminal != Grammar::END {
                config.counts_lines &=
                    matcher.is_some_and(|matcher| matcher.can_match_line_break(terminal));
                terminal_ids.set_item(&config.name, terminal.0)?;
            }
        }
        let has_transformer = terminals.iter().any(|config| config.on_shift.is_some())
            || labels.iter().any(|label| label.handler.is_some());
        Ok(Self {
            parser,
            terminals,
            terminal_ids: terminal_ids.unbind(),
            labels,
            label_indices: source.distinct_labels().1,
            ambiguity_label: settings.ambiguity_label,
            classes: Classes::new(py)?,
            uses_bytes: settings.uses_bytes,
            has_positions: settings.has_positions,
            position_filter: settings.position_filter,
            keeps_all_values: !has_transformer,
            needs_postlex,
        })
    }

    #[inline(always)]
    pub(super) fn lexer(&self) -> &ContextualLexer {
        Internals(&self.parser).contextual_lexer().expect("the lexer is not the dynamic one")
    }

    /// The terminals that are tried in `state`, or all of them if there is no parser's state.
    pub(super) fn set_of(&self, state: Option<StateId>) -> SetId {
        match state {
            Some(state) => self.lexer().set_of(state),
            None => self.lexer().matcher().all_terminals(),
        }
    }

    /// The terminal of a token that Python code has made or changed.
    #[inline]
    pub(super) fn terminal_of(&self, token: &Bound<PyAny>) -> Result<TerminalId, Failure> {
        let name = self.classes.attribute(token, TokenSlot::Type)?;
        match self.terminal_ids.bind(token.py()).get_item(name)? {
            Some(id) => Ok(TerminalId(id.extract()?)),
            None => Err(Failure::UnknownToken(token.clone().unbind())),
        }
    }
}
