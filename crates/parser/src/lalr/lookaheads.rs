//! Lookaheads, by the relations of DeRemer and Pennello ("Efficient Computation of LALR(1)
//! Look-Ahead Sets", 1982). The nodes of each relation are the automaton's gotos.

use super::bits::{self, BitRows};
use super::lists::Lists;
use super::states::States;
use super::{Budget, Item};
use crate::{Grammar, Symbol};
use crate::{ProductionId, RuleId, StateId};
use lexloom_core::Result;
use lexloom_grammar::Shortest;

/// For each reduction of each state, the terminals that may follow it.
pub fn lookaheads(
    grammar: &Grammar,
    by_rule: &[Vec<ProductionId>],
    states: &States,
    budget: &mut Budget,
) -> Result<BitRows> {
    let shortest = Shortest::new(grammar);
    let width = grammar.terminals.len();
    Budget::check_cells(states.gotos.items.len().max(states.reductions.items.len()) * width / 16)?;
    let mut follows = reads(grammar, states, &shortest);

    let (mut includes, mut lookbacks) = (Vec::new(), Vec::new());
    // Follows the rest of an item from `state`, whose goto on the item's rule is `origin`.
    let mut walk = |mut state: StateId, Item { production, dot }, origin: usize| {
        let parts = &grammar.productions[production].parts[dot as usize..];
        let last_solid = parts.iter().rposition(|part| !shortest.is_nullable(part.symbol));
        for (at, part) in parts.iter().enumerate() {
            const PRESENT: &str = "the item is in the state";
            state = match part.symbol {
                Symbol::Terminal(terminal) => {
                    let shift = States::find(&states.shifts, state, terminal).expect(PRESENT);
                    states.shifts.items[shift].1
                }
                Symbol::Rule(rule) => {
                    let goto = States::find(&states.gotos, state, rule).expect(PRESENT);
                    if Some(at) >= last_solid {
                        includes.push((goto as u32, origin as u32));
                    }
                    states.gotos.items[goto].1
                }
            };
        }
        if dot == 0 {
            let rank = states.reductions[state].partition_point(|&other| other < production);
            lookbacks.push((states.reductions.range(state).start + rank) as u32);
        }
        budget.spend(1 + parts.len())
    };
    for state in StateId::first(states.len()) {
        for origin in states.gotos.range(state) {
            for &production in &by_rule[states.gotos.items[origin].0] {
                walk(state, Item { production, dot: 0 }, origin)?;
            }
        }
        // Lark also follows the items that are under way, if the state has a goto on their rule.
        for &item in states.kernels[state].iter().filter(|_| grammar.has_larks_lookaheads) {
            let production = grammar.productions.get(item.production.index());
            if let Some(origin) =
                production.and_then(|p| States::find(&states.gotos, state, p.rule))
            {
                walk(state, item, origin)?;
            }
        }
    }
    close_over(&Lists::from_pairs(states.gotos.items.len(), &includes), &mut follows);

    let mut lookaheads = BitRows::new(states.reductions.items.len(), width);
    // The lookbacks were noted in this order, and are too many to keep their origins with.
    let gotos = states.gotos.items.iter().enumerate();
    let origins =
        gotos.flat_map(|(origin, goto)| std::iter::repeat_n(origin, by_rule[goto.0].len()));
    for (reduction, origin) in lookbacks.into_iter().zip(origins) {
        bits::add(lookaheads.row_mut(reduction as usize), follows.row(origin));
    }
    Ok(lookaheads)
}

/// For each goto, the terminals that can be shifted next, after any empty rules.
fn reads(grammar: &Grammar, states: &States, shortest: &Shortest) -> BitRows {
    // That depends on the goto's target alone, so it is found once for each state.
    let mut by_state = BitRows::new(states.len(), grammar.terminals.len());
    let mut edges = Lists::default();
    for state in StateId::first(states.len()) {
        let row = by_state.row_mut(state.index());
        states.shifts[state].iter().for_each(|&(terminal, _)| bits::insert(row, terminal));
        let is_empty = |goto: &&(RuleId, StateId)| shortest.is_nullable(Symbol::Rule(goto.0));
        edges.items.extend(states.gotos[state].iter().filter(is_empty).map(|goto| goto.1.0));
        edges.close();
    }
    close_over(&edges, &mut by_state);
    let mut reads = BitRows::new(states.gotos.items.len(), grammar.terminals.len());
    for (goto, &(_, target)) in states.gotos.items.iter().enumerate() {
        reads.row_mut(goto).copy_from_slice(by_state.row(target.index()));
    }
    for (state, &start) in StateId::first(grammar.starts.len()).zip(&grammar.starts) {
        let goto =
            States::find(&states.gotos, state, start).expect("a start state expects its rule");
        bits::insert(reads.row_mut(goto), Grammar::END);
    }
    reads
}

/// Adds to each node's set those of all nodes that it reaches: Tarjan's search, with no recursion.
fn close_over(edges: &Lists<u32>, sets: &mut BitRows) {
    const DONE: usize = usize::MAX;
    let mut low = vec![0; edges.len()];
    // The nodes of unfinished components; and the path, with each node's depth and next edge.
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in 0..edges.len() {
        let mut entered = (low[root] == 0).then_some(root);
        loop {
            if let Some(node) = entered.take() {
                open.push(node);
                low[node] = open.len();
                path.push((node, open.len(), 0));
            }
            let Some((node, depth, edge)) = path.last_mut() else { break };
            match edges[*node].get(*edge).map(|&next| next as usize) {
                Some(next) if low[next] == 0 => entered = Some(next),
                Some(next) => {
                    low[*node] = low[*node].min(low[next]);
                    sets.add_row(*node, next);
                    *edge += 1;
                }
                None => {
                    if low[*node] == *depth {
                        for member in open.drain(*depth - 1..) {
                            low[member] = DONE;
                            sets.add_row(member, *node);
                        }
                    }
                    path.pop();
                }
            }
        }
    }
}
