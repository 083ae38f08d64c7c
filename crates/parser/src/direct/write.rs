//! Writes a direct parser, by filling the placeholders of `skeleton.rs.in`.
//!
//! In the code that is written, `p` is the parser and `v` is the value on top of its stack.

use super::functions::{Body, Branch, Function};
use super::interface::{Interface, argument_positions};
use super::plan::Plan;
use crate::lalr::bits;
use crate::{Action, Fallback, Grammar, ProductionId, StateId, Tables, TerminalId};
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// For a `match` with this many values, comparisons cost less than a mispredicted jump through a
/// table. The values are multiplied by [`SPREAD`], which keeps the compiler from building one.
const COMPARED_VALUES: RangeInclusive<usize> = 4..=16;
/// The factor in the skeleton's function `spread`.
const SPREAD: u32 = 41;
/// A branch for more terminals than this tests one bit of a set, and has no pattern.
const MAX_LISTED_TERMINALS: usize = 2;

pub fn source(grammar: &Grammar, tables: &Tables, plan: &Plan) -> String {
    let mut writer = Writer {
        grammar,
        tables,
        plan,
        interface: Interface::new(grammar),
        blocks: plan.blocks(),
        sets: IndexSet::new(),
    };
    // A placeholder is a name between two `@`. Its replacement is not searched again, so names
    // from the grammar cannot be taken for one.
    let mut source = String::new();
    for (index, piece) in include_str!("skeleton.rs.in").split('@').enumerate() {
        if index % 2 == 0 {
            source += piece;
        } else {
            source += &writer.fill(piece);
        }
    }
    source
}

struct Writer<'a> {
    grammar: &'a Grammar,
    tables: &'a Tables,
    plan: &'a Plan,
    interface: Interface<'a>,
    /// The blocks, if all functions are merged into one.
    blocks: Option<IndexSet<Function>>,
    /// The sets of terminals that the code written so far tests for, as rows of bits.
    sets: IndexSet<Vec<u64>>,
}

fn join<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

fn name(function: Function) -> String {
    match function {
        Function::State(state) => format!("state_{state}"),
        Function::Reduce(production) => format!("reduce_{production}"),
        Function::Goto(rule) => format!("goto_{rule}"),
        Function::Group(group) => format!("group_{group}"),
    }
}

/// The expression to match on, and the factor for the numbers in the patterns.
fn scrutinee(expression: &str, values: usize) -> (String, u32) {
    if COMPARED_VALUES.contains(&values) {
        (format!("spread({expression})"), SPREAD)
    } else {
        (expression.into(), 1)
    }
}

impl Writer<'_> {
    fn fill(&mut self, placeholder: &str) -> String {
        match placeholder {
            "variants" => self.interface.variants(),
            "terminals" => self.interface.terminals(),
            "productions" => self.interface.productions(),
            "methods" => self.interface.method_declarations(),
            "starts" => self.interface.entry_points(),
            "round" => self.main_loop_body(),
            "inline" if self.is_merged() => "always".into(),
            "inline" => "never".into(),
            "functions" if self.is_merged() => String::new(),
            "functions" => self.separate_functions(),
            "recoveries" => {
                let recoveries = self.plan.recoveries.iter();
                join(recoveries.map(|(state, entry)| format!("({state}, {entry})")), ", ")
            }
            "steps" => self.tables.state_ids().map(|state| self.row_of_steps(state)).collect(),
            "gotos" => self.tables.state_ids().map(|state| self.row_of_gotos(state)).collect(),
            "words" => self.words_in_set().to_string(),
            "set_count" => self.sets.len().to_string(),
            "sets" => self.rows_of_sets(),
            _ => unreachable!("the skeleton has no placeholder {placeholder}"),
        }
    }

    fn is_merged(&self) -> bool {
        self.blocks.is_some()
    }

    /// The body of the main loop, which calls the entry that the variable `entry` selects.
    ///
    /// In a merged parser, each block is followed by the code of its function, so that a `break`
    /// out of the block is a call.
    fn main_loop_body(&mut self) -> String {
        let plan = self.plan;
        let (scrutinee, factor) = scrutinee("entry", plan.entries.len());
        let mut dispatch = format!("match {scrutinee} {{\n");
        for (entry, &function) in (0..).zip(&plan.entries) {
            dispatch += &format!("        {} => {},\n", entry * factor, self.direct_call(function));
        }
        let ending = self.leave("if entry == ACCEPT { return Ok(v) } else { p.recover(v)? }");
        dispatch += &format!("        _ => {ending},\n    }}");
        let Some(blocks) = self.blocks.clone() else { return dispatch };

        let mut code = String::from("'round: {\n");
        for &function in &blocks {
            code += &format!("    let v = '{}: {{\n", name(function));
        }
        code += &format!("    {dispatch}\n");
        for &function in blocks.iter().rev() {
            code += &format!("    }}; // {}\n    {}\n", name(function), self.body(function));
        }
        code + "    }"
    }

    fn separate_functions(&mut self) -> String {
        let mut code = String::new();
        for &function in self.plan.functions.keys() {
            let body = self.body(function);
            // An unused parameter would be a warning in the user's build.
            let parser = if body.contains("p.") || body.contains("(p") { "p" } else { "_" };
            code += &format!(
                "fn {}<A: Actions, I: Input<A>>({parser}: &mut Run<'_, A, I>, v: A::Value) -> Next<A> {{\n    {body}\n}}\n",
                name(function)
            );
        }
        code
    }

    /// Code that returns `result` to the main loop.
    fn leave(&self, result: &str) -> String {
        if self.is_merged() { format!("break 'round {result}") } else { result.into() }
    }

    fn direct_call(&mut self, callee: Function) -> String {
        match &self.blocks {
            None => format!("{}(p, v)", name(callee)),
            Some(blocks) if blocks.contains(&callee) => format!("break '{} v", name(callee)),
            Some(_) => format!("{{ // {}\n    {} }}", name(callee), self.body(callee)),
        }
    }

    fn call(&mut self, caller: Function, callee: Function) -> String {
        if !self.plan.trampolined.contains(&(caller, callee)) {
            return self.direct_call(callee);
        }
        let entry = self.plan.entries.get_index_of(&callee).expect("such a callee is an entry");
        self.leave(&format!("({entry}, v)"))
    }

    fn body(&mut self, function: Function) -> String {
        let Body { cases, otherwise, reduces_on_error } = &self.plan.functions[&function];
        let mut otherwise = self.branch(function, *otherwise);
        let selector = match function {
            Function::Reduce(production) => {
                return format!("{}{} {otherwise}", self.pops(production), self.action(production));
            }
            Function::State(state) => {
                if *reduces_on_error {
                    otherwise = format!("{{ p.note({state}); {otherwise} }}");
                }
                "p.terminal as u32"
            }
            Function::Group(_) => "p.shifted as u32",
            Function::Goto(_) => "p.exposed()",
        };
        if cases.is_empty() {
            return otherwise;
        }

        let is_state = matches!(function, Function::State(_));
        let uses_set = |values: &[u32]| is_state && values.len() > MAX_LISTED_TERMINALS;
        let listed = cases.values().filter(|values| !uses_set(values)).map(Vec::len).sum();
        let (scrutinee, factor) = scrutinee(selector, listed);
        let mut patterns = String::new();
        let mut guards = String::new();
        for (&branch, values) in cases {
            let code = self.branch(function, branch);
            if uses_set(values) {
                let set = self.intern_set(values.iter().copied().map(TerminalId));
                guards += &format!("        _ if has({set}, p.terminal) => {code},\n");
            } else {
                let pattern = join(values.iter().map(|value| value * factor), " | ");
                patterns += &format!("        {pattern} => {code},\n");
            }
        }
        format!("match {scrutinee} {{\n{patterns}{guards}        _ => {otherwise},\n    }}")
    }

    fn branch(&mut self, function: Function, branch: Branch) -> String {
        // Only the branches of a state use its number.
        let state = if let Function::State(state) = function { state } else { StateId(0) };
        match branch {
            Branch::Call(next) => self.call(function, next),
            Branch::Shift(next @ Function::Group(_)) => {
                let call = self.call(function, next);
                format!("{{ p.shifted = p.terminal; let v = p.shift({state}, v); {call} }}")
            }
            Branch::Shift(next) => {
                format!("{{ let v = p.shift({state}, v); {} }}", self.call(function, next))
            }
            Branch::ReduceEmpty(production, next) => {
                let call = self.call(function, next);
                format!("{{ p.push({state}, v); {} {call} }}", self.action(production))
            }
            Branch::Accept => self.leave("(ACCEPT, v)"),
            Branch::Fail => self.leave(&format!("p.fail({state}, v)")),
        }
    }

    /// Code that moves the values of a production's symbols from the stack to `v0`, `v1` and so on.
    fn pops(&self, production: ProductionId) -> String {
        let parts = &self.grammar.productions[production].parts;
        let mut code = String::new();
        for (position, part) in parts.iter().enumerate().rev() {
            let prefix = if part.is_dropped { "_" } else { "" };
            let value = if position + 1 == parts.len() { "v" } else { "p.pop()" };
            code += &format!("let {prefix}v{position} = {value}; ");
        }
        code
    }

    /// Code that passes those values to the production's method, and binds its result to `v`.
    fn action(&self, production: ProductionId) -> String {
        let positions = argument_positions(&self.grammar.productions[production]);
        let values = join(positions.map(|position| format!("v{position}")), ", ");
        let method = &self.interface.methods[production];
        format!("p.actions.reducing({production}); let v = A::{method}(p.actions, [{values}]);")
    }

    fn words_in_set(&self) -> usize {
        self.grammar.terminals.len().div_ceil(64)
    }

    /// The index of a set of terminals in the skeleton's `SETS`.
    fn intern_set(&mut self, terminals: impl IntoIterator<Item = TerminalId>) -> usize {
        let mut row = vec![0; self.words_in_set()];
        for terminal in terminals {
            bits::insert(&mut row, terminal);
        }
        self.sets.insert_full(row).0
    }

    fn rows_of_sets(&self) -> String {
        let mut code = String::new();
        for set in &self.sets {
            code +=
                &format!("    [{}],\n", join(set.iter().map(|word| format!("{word:#x}")), ", "));
        }
        code
    }

    /// A state's row of `GOTOS`.
    fn row_of_gotos(&self, state: StateId) -> String {
        let gotos = self.tables.gotos(state).iter().map(|(rule, next)| format!("({rule}, {next})"));
        format!("    &[{}],\n", join(gotos, ", "))
    }

    /// A state's row of `STEPS`, from which the parser works out the expected terminals at an error.
    fn row_of_steps(&mut self, state: StateId) -> String {
        let mut consumed = Vec::new();
        let mut reduced: BTreeMap<ProductionId, Vec<TerminalId>> = BTreeMap::new();
        if let Fallback::Always(production) = self.tables.fallback(self.grammar, state) {
            reduced.insert(production, self.grammar.terminal_ids().collect());
        } else {
            for (terminal, action) in self.tables.actions(state) {
                match action {
                    Action::Shift(_) => consumed.push(terminal),
                    Action::Reduce(production) => {
                        reduced.entry(production).or_default().push(terminal)
                    }
                }
            }
        }
        if self.tables.accepting().contains(&state) {
            consumed.push(Grammar::END);
        }

        let mut steps = Vec::new();
        if !consumed.is_empty() {
            steps.push(format!("({}, TAKE, 0)", self.intern_set(consumed)));
        }
        for (production, terminals) in reduced {
            let set = self.intern_set(terminals);
            let production = &self.grammar.productions[production];
            steps.push(format!("({set}, {}, {})", production.rule, production.parts.len()));
        }
        format!("    &[{}],\n", steps.join(", "))
    }
}
