//! The grammar as a table of dotted productions.

use crate::lalr::bits::{self, BitRows};
use crate::lalr::{Lists, check_cells, close_over};
use crate::{Grammar, ProductionId, RuleId, Symbol, TerminalId};
use lexloom_core::Result;
use lexloom_grammar::unstable::Shortest;

lexloom_grammar::define_id! {
    /// A production with a dot in it. The dots of one production have consecutive ids.
    Dot
}

impl Dot {
    /// The dot one symbol further on.
    #[inline(always)]
    pub fn advanced(self) -> Self {
        Self(self.0 + 1)
    }
}

/// What stands after a dot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Terminal(TerminalId),
    Rule(RuleId),
    /// Nothing does. The production, which is one of this rule, is complete.
    End(RuleId),
}

pub struct Items {
    /// For each dot, what stands after it.
    pub next: Vec<Next>,
    /// For each dot, its production.
    pub production: Vec<ProductionId>,
    /// For each production, the dot at its start.
    first_dot: Vec<Dot>,
    /// For each rule, the dots at the starts of its productions.
    pub alternatives: Vec<Vec<Dot>>,
    /// For each rule, whether it derives the empty input.
    pub is_nullable: Vec<bool>,
    /// For each rule, whether it stands on the right side of a production.
    pub is_used: Vec<bool>,
    /// For each rule, whether it derives just itself, or a rule that does so derives just it.
    pub is_near_cycle: Vec<bool>,
    pub is_cyclic: bool,
    pub terminal_count: usize,
    /// For each dot, the terminals before which an item with that dot is *viable*. See [`viability`].
    pub viable_before: BitRows,
}

impl Items {
    pub fn new(grammar: &Grammar) -> Result<Self> {
        let shortest = Shortest::new(grammar);
        let rules = RuleId::first(grammar.rules.len());
        let is_near_cycle = rules_near_cycles(grammar, &shortest);
        let mut items = Self {
            next: Vec::new(),
            production: Vec::new(),
            first_dot: Vec::new(),
            alternatives: vec![Vec::new(); grammar.rules.len()],
            is_nullable: rules.map(|rule| shortest.is_nullable(Symbol::Rule(rule))).collect(),
            is_used: vec![false; grammar.rules.len()],
            is_cyclic: is_near_cycle.contains(&true),
            is_near_cycle,
            terminal_count: grammar.terminals.len(),
            viable_before: BitRows::default(),
        };
        for (id, production) in grammar.production_ids().zip(&grammar.productions) {
            let first = Dot::from_index(items.next.len());
            items.first_dot.push(first);
            items.alternatives[production.rule].push(first);
            for symbol in production.symbols() {
                match symbol {
                    Symbol::Terminal(terminal) => items.next.push(Next::Terminal(terminal)),
                    Symbol::Rule(rule) => {
                        items.next.push(Next::Rule(rule));
                        items.is_used[rule] = true;
                    }
                }
            }
            items.next.push(Next::End(production.rule));
            items.production.resize(items.next.len(), id);
        }
        items.viable_before = viability(grammar, &items)?;
        Ok(items)
    }

    /// The number of dots.
    pub fn len(&self) -> usize {
        self.next.len()
    }

    /// The number of symbols before a dot.
    pub fn symbols_before(&self, dot: Dot) -> u32 {
        dot.0 - self.first_dot[self.production[dot]].0
    }

    /// The number of distinct labels.
    pub fn label_count(&self) -> usize {
        self.len() + self.alternatives.len()
    }

    /// What the forest's node for an item stands for: the rule if the item is complete, and
    /// otherwise the dot.
    #[inline(always)]
    pub fn label(&self, dot: Dot) -> usize {
        match self.next[dot] {
            Next::End(rule) => self.len() + rule.index(),
            _ => dot.index(),
        }
    }
}

/// For each dot, the terminals before which an item with that dot can lead anywhere.
///
/// An item is viable if it can take the next token, or if it can cause a viable item to be added to
/// its column. By that definition, an item that is not viable only ever adds others that are not. So
/// leaving all of them out changes neither the viable items nor their order.
fn viability(grammar: &Grammar, items: &Items) -> Result<BitRows> {
    // The graph has a node for each dot, then one for the start of each rule, and one for its end.
    let rules = grammar.rules.len();
    let start_of = |rule: RuleId| (items.len() + rule.index()) as u32;
    let end_of = |rule: RuleId| (items.len() + rules + rule.index()) as u32;
    let nodes = items.len() + 2 * rules;
    check_cells(nodes.saturating_mul(grammar.terminals.len()) / 16)?;

    let mut sets = BitRows::new(nodes, grammar.terminals.len());
    let mut edges = Vec::new();
    for dot in Dot::first(items.len()) {
        match items.next[dot] {
            Next::Terminal(terminal) => bits::insert(sets.row_mut(dot.index()), terminal),
            Next::Rule(rule) => {
                edges.push((dot.0, start_of(rule)));
                edges.push((end_of(rule), dot.advanced().0));
            }
            Next::End(rule) => edges.push((dot.0, end_of(rule))),
        }
    }
    for (rule, alternatives) in RuleId::first(rules).zip(&items.alternatives) {
        edges.extend(alternatives.iter().map(|first| (start_of(rule), first.0)));
    }
    for &start in &grammar.starts {
        bits::insert(sets.row_mut(end_of(start) as usize), Grammar::END);
    }
    close_over(&Lists::from_pairs(nodes, &edges), &mut sets);
    Ok(sets)
}

/// The value of [`Items::is_near_cycle`].
fn rules_near_cycles(grammar: &Grammar, shortest: &Shortest) -> Vec<bool> {
    // There is an edge from a rule to each rule that can make up all of one of its productions.
    let mut edges = Vec::new();
    for production in &grammar.productions {
        let required = production.symbols().filter(|&symbol| !shortest.is_nullable(symbol)).count();
        for symbol in production.symbols() {
            if let Symbol::Rule(rule) = symbol
                && required == usize::from(!shortest.is_nullable(symbol))
            {
                edges.push((production.rule.0, rule.0));
            }
        }
    }
    // Removing the rules that have no incoming edge, over and over, leaves only those on or after a cycle.
    let mut incoming = vec![0; grammar.rules.len()];
    for &(_, to) in &edges {
        incoming[to as usize] += 1;
    }
    let outgoing = Lists::from_pairs(incoming.len(), &edges);
    let mut removable: Vec<_> = (0..incoming.len()).filter(|&rule| incoming[rule] == 0).collect();
    while let Some(rule) = removable.pop() {
        for &to in &outgoing[rule] {
            incoming[to as usize] -= 1;
            if incoming[to as usize] == 0 {
                removable.push(to as usize);
            }
        }
    }
    incoming.iter().map(|&count| count > 0).collect()
}
