//! A grammar, and its conversion to and from plain dictionaries.
//!
//! `lexloom.lark._parts` converts between those dictionaries and Lark's own terminals and rules.

use crate::convert::errors::{from_exception, raised, value_error};
use crate::runtime::calls::attached;
use crate::runtime::interpreter::syntax;
use indexmap::IndexSet;
use lexloom::parser::{
    Action, Explainer, Grammar, Import, LarkOptions, Part, Production, Rule, RuleId, Source,
    Spelling, StateId, Symbol, Tables, Terminal,
};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The fields of a [`Terminal`] that has a pattern, and of its [`Spelling`].
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
struct TerminalFields {
    name: String,
    is_regex: bool,
    text: String,
    flags: String,
    literal: Option<String>,
    priority: i64,
}

/// The fields of a [`Part`].
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
struct PartFields {
    name: String,
    is_terminal: bool,
    is_dropped: bool,
    placeholders_before: u32,
}

/// The fields of a [`Production`] and of its [`Rule`], which Lark keeps in one object.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
struct ProductionFields {
    name: String,
    is_named_in_text: bool,
    template: Option<String>,
    collapses: bool,
    keeps_tokens: bool,
    parts: Vec<PartFields>,
    placeholders_after: u32,
    alias: Option<String>,
    priority: Option<i64>,
}

impl From<TerminalFields> for Terminal {
    fn from(fields: TerminalFields) -> Self {
        let TerminalFields { name, is_regex, text, flags, literal, priority } = fields;
        let spelling = Some(Spelling { text, is_regex, flags, literal });
        Self { name, spelling, priority, ..Self::default() }
    }
}

/// Puts a grammar together from symbols that are known by name.
struct Assembler {
    grammar: Grammar,
    terminals: HashMap<String, Symbol>,
    rules: HashMap<String, RuleId>,
}

impl Assembler {
    /// The terminal with this name. A new one has no pattern, as if it came from `%declare`.
    fn terminal(&mut self, name: String) -> Symbol {
        *self.terminals.entry(name).or_insert_with_key(|name| {
            self.grammar.add_terminal(Terminal { name: name.clone(), ..Terminal::default() })
        })
    }

    fn rule(&mut self, name: String) -> RuleId {
        *self.rules.entry(name).or_insert_with_key(|name| self.grammar.add_rule(name))
    }

    fn add_production(&mut self, fields: ProductionFields) {
        let rule = self.rule(fields.name.clone());
        self.grammar.rules[rule] = Rule {
            is_inlined: fields.name.starts_with('_'),
            name: fields.name,
            collapses: fields.collapses,
            keeps_tokens: fields.keeps_tokens,
            template: fields.template,
            is_named_in_text: fields.is_named_in_text,
            ..Rule::default()
        };
        let mut parts = Vec::new();
        for PartFields { name, is_terminal, is_dropped, placeholders_before } in fields.parts {
            let symbol =
                if is_terminal { self.terminal(name) } else { Symbol::Rule(self.rule(name)) };
            parts.push(Part { symbol, is_dropped, placeholders_before });
        }
        self.grammar.productions.push(Production {
            rule,
            parts,
            placeholders_after: fields.placeholders_after,
            alias: fields.alias,
            priority: fields.priority,
            ..Production::default()
        });
    }
}

/// A grammar that Python may still edit, and after `build` its tables. Without them, an engine uses
/// Earley's algorithm.
#[pyclass(module = "lexloom._native")]
pub struct LarkGrammar {
    pub(super) grammar: Arc<Grammar>,
    pub(super) tables: Option<Arc<Tables>>,
}

impl From<Grammar> for LarkGrammar {
    fn from(mut grammar: Grammar) -> Self {
        // Every parser has this terminal, and it must be there before the tables are built.
        grammar.undefined();
        Self { grammar: Arc::new(grammar), tables: None }
    }
}

impl LarkGrammar {
    fn tables(&self) -> PyResult<&Arc<Tables>> {
        self.tables.as_ref().ok_or_else(|| value_error("the tables are not built yet"))
    }

    /// The distinct names of nodes, and for each production the index of its name. With each name
    /// comes whether it is a rule's name as written, because Lark keeps such a name as a `Token`.
    pub(super) fn distinct_labels(&self) -> (IndexSet<(&str, bool)>, Vec<usize>) {
        let grammar = &*self.grammar;
        let mut labels = IndexSet::new();
        let mut indices = Vec::with_capacity(grammar.productions.len());
        for (id, production) in grammar.production_ids().zip(&grammar.productions) {
            let is_token =
                production.alias.is_none() && grammar.rules[production.rule].is_named_in_text;
            indices.push(labels.insert_full((grammar.label(id), is_token)).0);
        }
        (labels, indices)
    }
}

#[pymethods]
impl LarkGrammar {
    /// Reads a grammar from the name and the text in `source`.
    ///
    /// `load` finds an import. It takes the index of the importing source, whether the import is
    /// relative, and its path, and returns a name and a text.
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
            let found = load.call1((from, is_relative, path.as_os_str()));
            let (name, text) = found.and_then(|found| found.extract()).map_err(from_exception)?;
            Ok(Source { name, text })
        };
        let (name, text) = source;
        let grammar = Grammar::from_lark(Source { name, text }, &options, &mut importer);
        Ok(grammar.map_err(raised)?.into())
    }

    /// Makes a grammar from terminals and rules that Lark has compiled already.
    #[staticmethod]
    fn from_parts(
        terminals: Vec<TerminalFields>,
        productions: Vec<ProductionFields>,
        ignored: Vec<String>,
        starts: Vec<String>,
    ) -> Self {
        let grammar = Grammar { has_larks_lookaheads: true, ..Grammar::default() };
        let mut assembler = Assembler { grammar, terminals: HashMap::new(), rules: HashMap::new() };
        for fields in terminals {
            let name = fields.name.clone();
            let terminal = Terminal { is_ignored: ignored.contains(&name), ..fields.into() };
            assembler.terminals.insert(name, assembler.grammar.add_terminal(terminal));
        }
        for fields in productions {
            assembler.add_production(fields);
        }
        let starts: IndexSet<_> = starts.into_iter().map(|name| assembler.rule(name)).collect();
        assembler.grammar.starts = starts.into_iter().collect();
        assembler.grammar.into()
    }

    /// The terminals that have patterns.
    fn terminals(&self) -> Vec<TerminalFields> {
        let fields = |terminal: &Terminal| {
            let Spelling { text, is_regex, flags, literal } = terminal.spelling.clone()?;
            let (name, priority) = (terminal.name.clone(), terminal.priority);
            Some(TerminalFields { name, is_regex, text, flags, literal, priority })
        };
        self.grammar.terminals.iter().filter_map(fields).collect()
    }

    /// Replaces the patterns and priorities of the terminals that `terminals` returns.
    fn edit_terminals(&mut self, edited: Vec<TerminalFields>) {
        let terminals = Arc::make_mut(&mut self.grammar).terminals.iter_mut();
        let with_patterns = terminals.filter(|terminal| terminal.spelling.is_some());
        for (terminal, edited) in with_patterns.zip(edited.into_iter().map(Terminal::from)) {
            terminal.spelling = edited.spelling;
            terminal.priority = edited.priority;
        }
    }

    /// For every terminal: its name, its whole pattern if it has one, and whether it is ignored.
    fn regexes(&self) -> Vec<(&str, Option<String>, bool)> {
        let terminals = self.grammar.terminals.iter();
        terminals
            .map(|terminal| {
                let regex = terminal.spelling.as_ref().map(Spelling::to_regex);
                (&*terminal.name, regex, terminal.is_ignored)
            })
            .collect()
    }

    fn productions(&self) -> Vec<ProductionFields> {
        let part_fields = |part: &Part| PartFields {
            name: self.grammar.name(part.symbol).into(),
            is_terminal: matches!(part.symbol, Symbol::Terminal(_)),
            is_dropped: part.is_dropped,
            placeholders_before: part.placeholders_before,
        };
        let fields = |production: &Production| {
            let rule = &self.grammar.rules[production.rule];
            ProductionFields {
                name: rule.name.clone(),
                is_named_in_text: rule.is_named_in_text,
                template: rule.template.clone(),
                collapses: rule.collapses,
                keeps_tokens: rule.keeps_tokens,
                parts: production.parts.iter().map(part_fields).collect(),
                placeholders_after: production.placeholders_after,
                alias: production.alias.clone(),
                priority: production.priority,
            }
        };
        self.grammar.productions.iter().map(fields).collect()
    }

    /// The names of nodes, each with whether Lark keeps it as a `Token`.
    fn labels(&self) -> Vec<(&str, bool)> {
        self.distinct_labels().0.into_iter().collect()
    }

    /// Applies Lark's option `priority`, which is `"invert"` if `inverts` and otherwise `None`.
    fn change_priorities(&mut self, inverts: bool) {
        let grammar = Arc::make_mut(&mut self.grammar);
        if inverts { grammar.invert_priorities() } else { grammar.clear_priorities() }
    }

    /// Fails if a rule is undefined. `build` does this too.
    fn check(&self) -> PyResult<()> {
        self.grammar.check().map_err(raised)
    }

    /// Builds the tables. Returns the number of states, and the accepting state of each start rule.
    fn build(&mut self, is_strict: bool) -> PyResult<(u32, Vec<u32>)> {
        let tables = attached(|| Tables::new(&self.grammar))?.map_err(raised)?;
        tables.refuse_conflicts(&self.grammar, is_strict).map_err(raised)?;
        let tables = self.tables.insert(Arc::new(tables));
        Ok((tables.states(), tables.accepting().iter().map(|state| state.0).collect()))
    }

    /// For each conflict, the name of its terminal and an explanation.
    fn conflicts(&self) -> PyResult<Vec<(&str, String)>> {
        let tables = self.tables()?;
        let explainer = Explainer::new(&self.grammar, tables);
        let conflicts = tables.conflicts().iter().map(|conflict| {
            (&*self.grammar.terminals[conflict.terminal].name, explainer.explain(conflict))
        });
        Ok(conflicts.collect())
    }

    /// For each symbol that `state` accepts: its name, whether the action is a reduction, and then
    /// the production or the next state.
    fn actions(&self, state: u32) -> PyResult<Vec<(&str, bool, u32)>> {
        let (tables, state) = (self.tables()?, StateId(state));
        let mut actions = Vec::new();
        for &(rule, next) in tables.gotos(state) {
            actions.push((&*self.grammar.rules[rule].name, false, next.0));
        }
        for (terminal, action) in tables.actions(state) {
            let name = &*self.grammar.terminals[terminal].name;
            actions.push(match action {
                Action::Shift(next) => (name, false, next.0),
                Action::Reduce(production) => (name, true, production.0),
            });
        }
        Ok(actions)
    }
}
