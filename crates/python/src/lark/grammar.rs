//! A grammar, to and from the plain values that `lexloom.lark` makes Lark's objects of.

use crate::convert::errors::{raised, unless_pending, value_error};
use crate::runtime::calls::attached;
use crate::runtime::interpreter::syntax;
use indexmap::IndexSet;
use lexloom::Error;
use lexloom::parser::StateId;
use lexloom::parser::{
    Action, Explainer, Grammar, Import, LarkOptions, Part, Production, Rule, Source, Spelling,
    Symbol, Tables, Terminal,
};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// A name, whether it is a pattern, its text, its flags, its literal, and its priority.
type TerminalFields = (String, bool, String, String, Option<String>, i64);
/// A name, whether it is a terminal, whether it is dropped, and the placeholders before it.
type PartFields = (String, bool, bool, u32);
/// A name, whether the text spells it, its template, whether it collapses and keeps its tokens.
type RuleFields = (String, bool, Option<String>, bool, bool);
/// The rule, the parts, the placeholders after them, the alias and the priority.
type ProductionFields = (RuleFields, Vec<PartFields>, u32, Option<String>, Option<i64>);

#[pyclass(module = "lexloom._native")]
pub struct LarkGrammar {
    pub(super) grammar: Arc<Grammar>,
    tables: Option<Arc<Tables>>,
}

impl From<Grammar> for LarkGrammar {
    fn from(grammar: Grammar) -> Self {
        Self { grammar: Arc::new(grammar), tables: None }
    }
}

impl LarkGrammar {
    pub(super) fn tables(&self) -> PyResult<&Arc<Tables>> {
        self.tables.as_ref().ok_or_else(|| value_error("the tables are not built yet"))
    }

    /// The different labels, each with whether the text spells it; and the index of each production's.
    pub(super) fn labelled(&self) -> (IndexSet<(&str, bool)>, Vec<usize>) {
        let (grammar, mut labels) = (&*self.grammar, IndexSet::new());
        let indices =
            grammar.production_ids().zip(&grammar.productions).map(|(index, production)| {
                let is_spelt =
                    production.alias.is_none() && grammar.rules[production.rule].is_named_in_text;
                labels.insert_full((grammar.label(index), is_spelt)).0
            });
        let indices = indices.collect();
        (labels, indices)
    }
}

fn terminal((name, is_regex, text, flags, literal, priority): TerminalFields) -> Terminal {
    Terminal {
        name,
        spelling: Some(Spelling { text, is_regex, flags, literal }),
        priority,
        ..Terminal::default()
    }
}

#[pymethods]
impl LarkGrammar {
    /// `load` takes the index of the importing source, whether the import is relative, and a path.
    #[new]
    fn new(
        source: (String, String),
        starts: Vec<String>,
        keeps_all_tokens: bool,
        always_accept: Vec<String>,
        load: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let options =
            LarkOptions { starts, keeps_all_tokens, always_accept, syntax: syntax(false) };
        let mut importer = |Import { from, is_relative, path, .. }: Import| {
            let found =
                load.call1((from, is_relative, path.as_os_str())).and_then(|found| found.extract());
            let found =
                found.map_err(|error| error.restore(load.py())).map_err(|()| Error::interrupted());
            found.map(|(name, text)| Source { name, text })
        };
        let grammar =
            Grammar::from_lark(Source { name: source.0, text: source.1 }, &options, &mut importer);
        unless_pending(load.py(), grammar).map(Self::from)
    }

    #[staticmethod]
    fn from_parts(
        terminals: Vec<TerminalFields>,
        productions: Vec<ProductionFields>,
        ignored: Vec<String>,
        starts: Vec<String>,
    ) -> Self {
        let mut grammar = Grammar { has_larks_lookaheads: true, ..Grammar::default() };
        let mut symbols = HashMap::new();
        for own in terminals.into_iter().map(terminal) {
            let own = Terminal { is_ignored: ignored.contains(&own.name), ..own };
            symbols.insert((own.name.clone(), true), grammar.add_terminal(own));
        }
        let mut symbol = |grammar: &mut Grammar, name: String, is_terminal: bool| {
            *symbols.entry((name.clone(), is_terminal)).or_insert_with(|| match is_terminal {
                true => grammar.add_terminal(Terminal { name, ..Terminal::default() }),
                false => Symbol::Rule(grammar.add_rule(name)),
            })
        };
        let index = |symbol| match symbol {
            Symbol::Rule(rule) => rule,
            Symbol::Terminal(_) => unreachable!("a rule was asked for"),
        };
        for (own, parts, holes_after, alias, priority) in productions {
            let (name, is_named_in_text, template, collapses, keeps_tokens) = own;
            let (rule, is_inlined) =
                (index(symbol(&mut grammar, name.clone(), false)), name.starts_with('_'));
            grammar.rules[rule] = Rule {
                name,
                is_inlined,
                collapses,
                keeps_tokens,
                template,
                is_named_in_text,
                ..Rule::default()
            };
            let part = |(name, is_terminal, is_dropped, holes_before)| Part {
                symbol: symbol(&mut grammar, name, is_terminal),
                is_dropped,
                holes_before,
            };
            let parts = parts.into_iter().map(part).collect();
            grammar.productions.push(Production {
                rule,
                parts,
                holes_after,
                alias,
                priority,
                ..Production::default()
            });
        }
        let starts: IndexSet<_> =
            starts.into_iter().map(|name| index(symbol(&mut grammar, name, false))).collect();
        Grammar { starts: starts.into_iter().collect(), ..grammar }.into()
    }

    /// The terminals that have patterns.
    fn terminals(&self) -> Vec<TerminalFields> {
        let fields = |Terminal { name, spelling, priority, .. }| {
            let Spelling { text, is_regex, flags, literal } = spelling?;
            Some((name, is_regex, text, flags, literal, priority))
        };
        self.grammar.terminals.iter().cloned().filter_map(fields).collect()
    }

    /// Replaces the patterns and priorities of those terminals.
    fn edit_terminals(&mut self, edited: Vec<TerminalFields>) {
        let own = Arc::make_mut(&mut self.grammar)
            .terminals
            .iter_mut()
            .filter(|own| own.spelling.is_some());
        for (own, Terminal { spelling, priority, .. }) in own.zip(edited.into_iter().map(terminal))
        {
            (own.spelling, own.priority) = (spelling, priority);
        }
    }

    /// Each terminal's name, its whole pattern if it has one, and whether it is ignored.
    fn regexes(&self) -> Vec<(&str, Option<String>, bool)> {
        let terminals = self.grammar.terminals.iter();
        terminals
            .map(|own| (&*own.name, own.spelling.as_ref().map(Spelling::to_regex), own.is_ignored))
            .collect()
    }

    fn productions(&self) -> Vec<ProductionFields> {
        let fields = |Production { rule, parts, holes_after, alias, priority, .. }| {
            let Rule { name, is_named_in_text, template, collapses, keeps_tokens, .. } =
                self.grammar.rules[rule].clone();
            let part = |Part { symbol, is_dropped, holes_before }| {
                (
                    self.grammar.name(symbol).into(),
                    matches!(symbol, Symbol::Terminal(_)),
                    is_dropped,
                    holes_before,
                )
            };
            let parts = Vec::into_iter(parts).map(part).collect();
            (
                (name, is_named_in_text, template, collapses, keeps_tokens),
                parts,
                holes_after,
                alias,
                priority,
            )
        };
        self.grammar.productions.iter().cloned().map(fields).collect()
    }

    fn labels(&self) -> Vec<(&str, bool)> {
        self.labelled().0.into_iter().collect()
    }

    fn change_priorities(&mut self, inverts: bool) {
        let grammar = Arc::make_mut(&mut self.grammar);
        if inverts { grammar.invert_priorities() } else { grammar.clear_priorities() }
    }

    /// Builds the tables. Gives the number of states, and the accepting state of each start rule.
    fn build(&mut self, py: Python, is_strict: bool) -> PyResult<(u32, Vec<u32>)> {
        let tables = unless_pending(py, attached(|| Tables::new(&self.grammar))?)?;
        tables.refuse_conflicts(&self.grammar, is_strict).map_err(raised)?;
        let tables = self.tables.insert(Arc::new(tables));
        Ok((tables.states(), tables.accepting().iter().map(|state| state.0).collect()))
    }

    fn conflicts(&self) -> PyResult<Vec<(&str, String)>> {
        let (tables, terminals) = (self.tables()?, &self.grammar.terminals);
        let explainer = Explainer::new(&self.grammar, tables);
        Ok(tables
            .conflicts()
            .iter()
            .map(|one| (&*terminals[one.terminal].name, explainer.explain(one)))
            .collect())
    }

    /// For each symbol that a state takes: whether it reduces, and the production or the next state.
    fn actions(&self, state: u32) -> PyResult<Vec<(&str, bool, u32)>> {
        let state = StateId(state);
        let (tables, name) = (self.tables()?, |symbol| self.grammar.name(symbol));
        let gotos = tables
            .gotos(state)
            .iter()
            .map(|&(rule, next)| (name(Symbol::Rule(rule)), false, next.0));
        let actions = tables.actions(state).map(|(terminal, action)| match action {
            Action::Shift(next) => (name(Symbol::Terminal(terminal)), false, next.0),
            Action::Reduce(production) => (name(Symbol::Terminal(terminal)), true, production.0),
        });
        Ok(gotos.chain(actions).collect())
    }
}
