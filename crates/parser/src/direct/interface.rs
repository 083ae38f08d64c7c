//! Writes the public items of a direct parser: its terminals, the methods of its `Actions` trait,
//! and its entry points.

use super::names::{self, commented};
use crate::{Grammar, Production, ProductionId, Symbol, TerminalId};
use indexmap::IndexMap;

pub struct Interface<'a> {
    grammar: &'a Grammar,
    /// For each terminal, its variant of `Terminal`.
    variants: Vec<String>,
    /// For each production, its method of `Actions`.
    pub methods: Vec<String>,
}

/// The positions of the symbols whose values a production's method receives.
pub fn argument_positions(production: &Production) -> impl Iterator<Item = usize> {
    (0..production.parts.len()).filter(|&position| !production.parts[position].is_dropped)
}

impl<'a> Interface<'a> {
    pub fn new(grammar: &'a Grammar) -> Self {
        Self { grammar, variants: names::variants(grammar), methods: names::methods(grammar) }
    }

    /// All terminals but `error`, which no input holds.
    fn input_terminals(&self) -> impl Iterator<Item = TerminalId> {
        let error = self.grammar.conventions.error;
        self.grammar.terminal_ids().filter(move |&terminal| Some(terminal) != error)
    }

    /// The variants of `enum Terminal`.
    pub fn variants(&self) -> String {
        let mut code = String::new();
        for terminal in self.input_terminals() {
            let shown = commented(&self.grammar.shown(Symbol::Terminal(terminal)));
            code += &format!("    /// `{shown}`\n    {} = {terminal},\n", self.variants[terminal]);
        }
        code
    }

    /// The rows of `TERMINALS`.
    pub fn terminals(&self) -> String {
        let mut code = String::new();
        for id in self.input_terminals() {
            let terminal = &self.grammar.terminals[id];
            let name = terminal.name.escape_default();
            let text = terminal.fixed_text().unwrap_or_default().escape_default();
            code += &format!("    (Terminal::{}, \"{name}\", \"{text}\"),\n", self.variants[id]);
        }
        code
    }

    /// The rows of `PRODUCTIONS`.
    pub fn productions(&self) -> String {
        let mut code = String::new();
        for production in &self.grammar.productions {
            let rule = self.grammar.rules[production.rule].name.escape_default();
            code += &format!("    (\"{rule}\", {}),\n", production.parts.len());
        }
        code
    }

    /// One function for each start rule.
    pub fn entry_points(&self) -> String {
        let mut code = String::new();
        for (start, function) in names::entry_points(self.grammar).iter().enumerate() {
            let rule = commented(&self.grammar.rules[self.grammar.starts[start]].name);
            code += &format!(
                "/// The value of `tokens` as a `{rule}`, or the first error if the parse cannot be finished.\n\
                 pub fn {function}<A: Actions>(\n    actions: &mut A,\n    \
                 tokens: impl IntoIterator<Item = (Terminal, A::Value)>,\n\
                 ) -> Result<A::Value, SyntaxError> {{\n    run(actions, tokens.into_iter().fuse(), {start})\n}}\n\n"
            );
        }
        code
    }

    /// The methods of `Actions`. Productions with the same alias share one.
    pub fn method_declarations(&self) -> String {
        let mut by_method: IndexMap<&str, Vec<ProductionId>> = IndexMap::new();
        for production in self.grammar.production_ids() {
            by_method.entry(&self.methods[production]).or_default().push(production);
        }
        by_method
            .iter()
            .map(|(method, productions)| self.declaration(method, productions))
            .collect()
    }

    fn declaration(&self, method: &str, ids: &[ProductionId]) -> String {
        let productions: Vec<_> = ids.iter().map(|&id| &self.grammar.productions[id]).collect();
        let mut doc = String::new();
        for production in &productions {
            let mut line = format!("{}:", self.grammar.rules[production.rule].name);
            for symbol in production.symbols() {
                line += &format!(" {}", self.grammar.shown(symbol));
            }
            doc += &format!("    /// `{}`\n", commented(&line));
        }

        let arity = argument_positions(productions[0]).count();
        let is_fixed = productions.iter().all(|other| argument_positions(other).count() == arity);
        let (generics, len) =
            if is_fixed { ("", arity.to_string()) } else { ("<const N: usize>", "N".into()) };
        // The user must write the method of an alias. Any other has a default.
        let body = match productions[0].alias {
            Some(_) => ";".into(),
            None => format!(" {{\n        self.reduce({}, values)\n    }}", ids[0]),
        };
        format!(
            "\n{doc}    fn {method}{generics}(&mut self, values: [Self::Value; {len}]) -> Self::Value{body}\n"
        )
    }
}
