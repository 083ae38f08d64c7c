//! A plan → Rust, by filling in the holes of `skeleton.rs.in`.

use super::names::{self, commented};
use super::plan::{Body, Function, Move, Plan};
use crate::{Action, Fallback, Grammar, Production, Symbol, Tables};
use crate::{ProductionId, StateId, TerminalId};
use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use std::fmt::Write;

/// Up to this many cases are told apart by comparing, which costs less than a mispredicted jump table.
const FEW_CASES: usize = 16;
/// The skeleton's `spread` multiplies by this.
const SPREAD: u32 = 41;
/// More terminals than this are tested by one bit, and not by a pattern.
const FEW_TERMINALS: usize = 2;

pub fn source(grammar: &Grammar, tables: &Tables, plan: &Plan) -> String {
    let (variants, methods) = (names::variants(grammar), names::methods(grammar));
    let mut writer = Writer {
        grammar,
        tables,
        plan,
        variants,
        methods,
        blocks: plan.blocks(),
        sets: IndexSet::new(),
    };
    // The text between two `@` names a hole. What fills one is never looked at again.
    let pieces = include_str!("skeleton.rs.in").split('@').enumerate();
    pieces
        .map(|(rank, piece)| if rank % 2 == 0 { piece.into() } else { writer.fill(piece) })
        .collect()
}

struct Writer<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    plan: &'a Plan,
    variants: Vec<String>,
    methods: Vec<String>,
    /// The blocks of the one function, if all are written as one.
    blocks: Option<IndexSet<Function>>,
    /// The sets of terminals that the code so far tests for.
    sets: IndexSet<Vec<u64>>,
}

fn each<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect()
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>, joint: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(joint)
}

fn name(function: Function) -> String {
    match function {
        Function::State(state) => format!("state_{state}"),
        Function::Reduce(production) => format!("reduce_{production}"),
        Function::Goto(rule) => format!("goto_{rule}"),
        Function::Group(group) => format!("group_{group}"),
    }
}

/// What to match on in place of `value`, and the factor for the patterns.
fn subject(value: &str, cases: usize) -> (String, u32) {
    match cases {
        4..=FEW_CASES => (format!("spread({value})"), SPREAD),
        _ => (value.into(), 1),
    }
}

fn kept(production: &Production) -> impl Iterator<Item = usize> {
    (0..production.parts.len()).filter(|&at| !production.parts[at].is_dropped)
}

impl Writer<'_> {
    fn fill(&mut self, hole: &str) -> String {
        let (grammar, plan) = (self.grammar, self.plan);
        let terminals = grammar.terminal_ids().filter(|&at| Some(at) != grammar.conventions.error);
        match hole {
            "variants" => each(terminals, |at| {
                let shown = commented(&grammar.shown(Symbol::Terminal(at)));
                format!("    /// `{shown}`\n    {} = {at},\n", self.variants[at])
            }),
            "terminals" => each(terminals, |at| {
                let (variant, name) =
                    (&self.variants[at], grammar.terminals[at].name.escape_default());
                let literal =
                    grammar.terminals[at].fixed_text().unwrap_or_default().escape_default();
                format!("    (Terminal::{variant}, \"{name}\", \"{literal}\"),\n")
            }),
            "productions" => each(&grammar.productions, |production| {
                let rule = grammar.name(Symbol::Rule(production.rule)).escape_default();
                format!("    (\"{rule}\", {}),\n", production.parts.len())
            }),
            "methods" => self.declarations(),
            "starts" => each((0..).zip(names::entries(grammar)), |(rank, function): (usize, _)| {
                let rule = commented(grammar.name(Symbol::Rule(grammar.starts[rank])));
                format!(
                    "/// The value of `tokens` as a `{rule}`, or the first error if the parse cannot be finished.\n\
                     pub fn {function}<A: Actions>(\n    actions: &mut A,\n    \
                     tokens: impl IntoIterator<Item = (Terminal, A::Value)>,\n\
                     ) -> Result<A::Value, SyntaxError> {{\n    run(actions, tokens.into_iter().fuse(), {rank})\n}}\n\n"
                )
            }),
            "round" => self.round(),
            "recoveries" => joined(
                plan.recoveries.iter().map(|(state, entry)| format!("({state}, {entry})")),
                ", ",
            ),
            "inline" => if self.is_one_function() { "always" } else { "never" }.into(),
            "functions" if self.is_one_function() => String::new(),
            "functions" => each(plan.functions.keys(), |&function| {
                let (name, code) = (name(function), self.code(function));
                let parser = if code.contains("p.") || code.contains("(p") { "p" } else { "_" };
                let signature = format!("({parser}: &mut Run<'_, A, I>, v: A::Value) -> Next<A>");
                format!("fn {name}<A: Actions, I: Input<A>>{signature} {{\n    {code}\n}}\n")
            }),
            "steps" => {
                each(self.tables.state_ids(), |state| format!("    &[{}],\n", self.steps(state)))
            }
            "gotos" => each(self.tables.state_ids(), |state| {
                let gotos = self.tables.gotos(state).iter();
                let gotos = gotos.map(|(rule, next)| format!("({rule}, {next})"));
                format!("    &[{}],\n", joined(gotos, ", "))
            }),
            "words" => grammar.terminals.len().div_ceil(64).to_string(),
            "set_count" => self.sets.len().to_string(),
            "sets" => each(&self.sets, |set| {
                format!("    [{}],\n", joined(set.iter().map(|word| format!("{word:#x}")), ", "))
            }),
            _ => unreachable!("the skeleton has no hole {hole}"),
        }
    }

    fn is_one_function(&self) -> bool {
        self.blocks.is_some()
    }

    fn call(&mut self, function: Function) -> String {
        match self.blocks.as_ref().map(|blocks| blocks.contains(&function)) {
            None => format!("{}(p, v)", name(function)),
            Some(true) => format!("break '{} v", name(function)),
            Some(false) => format!("{{ // {}\n    {} }}", name(function), self.code(function)),
        }
    }

    /// Goes back to the main loop with this.
    fn leave(&self, next: &str) -> String {
        format!("{}{next}", if self.is_one_function() { "break 'round " } else { "" })
    }

    /// One round of the main loop. To leave a block is to call the code that follows it.
    fn round(&mut self) -> String {
        let plan = self.plan;
        let (subject, factor) = subject("entry", plan.entries.len());
        let entries = each((0..).zip(&plan.entries), |(rank, &function): (u32, _)| {
            format!("        {} => {},\n", rank * factor, self.call(function))
        });
        let ending = self.leave("if entry == ACCEPT { return Ok(v) } else { p.recover(v)? }");
        let dispatch = format!("match {subject} {{\n{entries}        _ => {ending},\n    }}");
        let Some(order) = self.blocks.clone() else { return dispatch };
        let openings = each(&order, |&function| format!("    let v = '{}: {{\n", name(function)));
        let blocks = each(order.iter().rev(), |&function| {
            format!("    }}; // {}\n    {}\n", name(function), self.code(function))
        });
        format!("'round: {{\n{openings}    {dispatch}\n{blocks}    }}")
    }

    fn set(&mut self, terminals: impl IntoIterator<Item = TerminalId>) -> usize {
        let mut row = vec![0; self.grammar.terminals.len().div_ceil(64)];
        terminals.into_iter().for_each(|terminal| crate::lalr::bits::insert(&mut row, terminal));
        self.sets.insert_full(row).0
    }

    fn declarations(&self) -> String {
        let mut sharers: IndexMap<&str, Vec<usize>> = IndexMap::new();
        self.methods
            .iter()
            .enumerate()
            .for_each(|(index, method)| sharers.entry(method).or_default().push(index));
        each(sharers, |(method, indices)| {
            let productions = || indices.iter().map(|&index| &self.grammar.productions[index]);
            let doc = each(productions(), |production| {
                let parts =
                    each(production.symbols(), |symbol| format!(" {}", self.grammar.shown(symbol)));
                let rule = self.grammar.name(Symbol::Rule(production.rule));
                format!("    /// `{}`\n", commented(&format!("{rule}:{parts}")))
            });
            let first = &self.grammar.productions[indices[0]];
            let count = kept(first).count();
            let (generics, count) = match productions().all(|other| kept(other).count() == count) {
                true => ("", count.to_string()),
                false => ("<const N: usize>", "N".into()),
            };
            let body = match first.alias {
                Some(_) => ";".into(),
                None => format!(" {{\n        self.reduce({}, values)\n    }}", indices[0]),
            };
            format!(
                "\n{doc}    fn {method}{generics}(&mut self, values: [Self::Value; {count}]) -> Self::Value{body}\n"
            )
        })
    }

    /// Makes `v` the value of a production whose symbols' values are `v0`, `v1` and so on.
    fn action(&self, production: ProductionId) -> String {
        let values = kept(&self.grammar.productions[production]).map(|at| format!("v{at}"));
        let method = &self.methods[production];
        format!(
            "p.actions.reducing({production}); let v = A::{method}(p.actions, [{}]);",
            joined(values, ", ")
        )
    }

    fn step(&mut self, function: Function, step: Move) -> String {
        let state = if let Function::State(state) = function { state } else { StateId(0) };
        let mut call = |next: Function| match self.plan.bounces.contains(&(function, next)) {
            true => self.leave(&format!(
                "({}, v)",
                self.plan.entries.get_index_of(&next).expect("it is an entry")
            )),
            false => self.call(next),
        };
        match step {
            Move::Call(next) => call(next),
            Move::Shift(next @ Function::Group(_)) => {
                format!("{{ p.shifted = p.terminal; let v = p.shift({state}, v); {} }}", call(next))
            }
            Move::Shift(next) => format!("{{ let v = p.shift({state}, v); {} }}", call(next)),
            Move::Empty(production, next) => {
                let call = call(next);
                format!("{{ p.push({state}, v); {} {call} }}", self.action(production))
            }
            Move::Accept => self.leave("(ACCEPT, v)"),
            Move::Fail => self.leave(&format!("p.fail({state}, v)")),
        }
    }

    fn code(&mut self, function: Function) -> String {
        let Body { cases, otherwise, falls_back } = &self.plan.functions[&function];
        let (mut code, mut last) = (String::new(), self.step(function, *otherwise));
        if let Function::Reduce(production) = function {
            let parts = &self.grammar.productions[production].parts;
            for (at, part) in parts.iter().enumerate().rev() {
                let value = if at + 1 == parts.len() { "v" } else { "p.pop()" };
                _ = write!(code, "let {}v{at} = {value}; ", if part.is_dropped { "_" } else { "" });
            }
            _ = write!(code, "{} ", self.action(production));
        }
        let (value, is_state) = match function {
            Function::State(state) => {
                last = if *falls_back { format!("{{ p.note({state}); {last} }}") } else { last };
                ("p.terminal as u32", true)
            }
            Function::Group(_) => ("p.shifted as u32", false),
            _ => ("p.exposed()", false),
        };
        let is_set = |on: &Vec<u32>| is_state && on.len() > FEW_TERMINALS;
        let (subject, factor) =
            subject(value, cases.values().filter(|on| !is_set(on)).map(Vec::len).sum());
        let (mut patterns, mut guards) = (String::new(), String::new());
        for (&step, on) in cases {
            let step = self.step(function, step);
            _ = match is_set(on) {
                true => writeln!(
                    guards,
                    "        _ if has({}, p.terminal) => {step},",
                    self.set(on.iter().copied().map(TerminalId))
                ),
                false => writeln!(
                    patterns,
                    "        {} => {step},",
                    joined(on.iter().map(|own| own * factor), " | ")
                ),
            };
        }
        match cases.is_empty() {
            true => code + &last,
            false => {
                format!("{code}match {subject} {{\n{patterns}{guards}        _ => {last},\n    }}")
            }
        }
    }

    /// What a state does, as the skeleton's `STEPS` has it.
    fn steps(&mut self, state: StateId) -> String {
        let (grammar, tables) = (self.grammar, self.tables);
        let mut by_production: HashMap<Option<ProductionId>, Vec<TerminalId>> = HashMap::new();
        match tables.fallback(grammar, state) {
            Fallback::Always(only) => {
                _ = by_production.insert(Some(only), grammar.terminal_ids().collect())
            }
            _ => tables.actions(state).for_each(|(terminal, action)| {
                let production =
                    if let Action::Reduce(production) = action { Some(production) } else { None };
                by_production.entry(production).or_default().push(terminal);
            }),
        }
        if tables.accepting().contains(&state) {
            by_production.entry(None).or_default().push(Grammar::END);
        }
        let mut steps = Vec::from_iter(by_production);
        steps.sort_unstable();
        let steps = steps.into_iter().map(|(production, terminals)| match production {
            None => format!("({}, TAKE, 0)", self.set(terminals)),
            Some(production) => {
                let Production { rule, parts, .. } = &grammar.productions[production];
                format!("({}, {rule}, {})", self.set(terminals), parts.len())
            }
        });
        joined(steps, ", ")
    }
}
