//! Lookaheads, by the method of DeRemer and Pennello ("Efficient Computation of LALR(1)
//! Look-Ahead Sets", 1982). *Reads*, *includes* and *lookback* are the relations of that paper.
//! Their nodes are the automaton's gotos, each known by its index in `States::gotos`.

use super::bits::{self, BitRows};
use super::budget::{Budget, check_cells};
use super::lists::Lists;
use super::states::{Item, StateId, States};
use crate::{Grammar, ProductionId, Symbol};
use lexloom_core::Result;
use lexloom_grammar::unstable::Shortest;

/// For each reduction of each state, the terminals that may follow it.
pub fn lookaheads(
    grammar: &Grammar,
    by_rule: &[Vec<ProductionId>],
    states: &States,
    budget: &mut Budget,
) -> Result<BitRows> {
    let shortest = Shortest::new(grammar);
    let terminals = grammar.terminals.len();
    let gotos = states.gotos.items.len();
    let reductions = states.reductions.items.len();
    // A set takes one bit for each terminal, where a cell of the tables takes sixteen.
    check_cells(gotos.max(reductions).saturating_mul(terminals) / 16)?;

    let mut relations = Relations {
        grammar,
        states,
        shortest: &shortest,
        includes: Vec::new(),
        lookbacks: Vec::new(),
    };
    for state in StateId::first(states.len()) {
        for goto in states.gotos.range(state) {
            let (rule, _) = states.gotos.items[goto];
            for &production in &by_rule[rule] {
                relations.follow(state, Item { production, dot: 0 }, goto, budget)?;
            }
        }
        // Lark also follows each kernel item, if the state has a goto on that item's rule.
        if grammar.has_larks_lookaheads {
            for &item in &states.kernels[state] {
                if let Some(production) = grammar.productions.get(item.production.index())
                    && let Some(goto) = states.find_goto(state, production.rule)
                {
                    relations.follow(state, item, goto, budget)?;
                }
            }
        }
    }

    let mut follow_sets = read_sets(grammar, states, &shortest);
    close_over(&Lists::from_pairs(gotos, &relations.includes), &mut follow_sets);

    let mut lookaheads = BitRows::new(reductions, terminals);
    let mut lookbacks = relations.lookbacks.into_iter();
    for (goto, &(rule, _)) in states.gotos.items.iter().enumerate() {
        for reduction in lookbacks.by_ref().take(by_rule[rule].len()) {
            bits::add(lookaheads.row_mut(reduction as usize), follow_sets.row(goto));
        }
    }
    Ok(lookaheads)
}

struct Relations<'a> {
    grammar: &'a Grammar,
    states: &'a States,
    shortest: &'a Shortest,
    /// Pairs of gotos. Whatever can follow the second can also follow the first.
    includes: Vec<(u32, u32)>,
    /// For each goto, and for each production of its rule, the reduction that looks back to it.
    /// The gotos are implied by this order, which halves the size of the largest relation.
    lookbacks: Vec<u32>,
}

impl Relations<'_> {
    /// Walks the automaton from `state` along the rest of an item, and records the relations to
    /// `origin`, which is that state's goto on the item's rule.
    #[inline]
    fn follow(
        &mut self,
        mut state: StateId,
        Item { production, dot }: Item,
        origin: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        const PRESENT: &str = "the state holds the item, so it has this transition";
        let states = self.states;
        let parts = &self.grammar.productions[production].parts[dot as usize..];
        // After this part and after any later one, the rest of the production can be empty.
        let last_required =
            parts.iter().rposition(|part| !self.shortest.is_nullable(part.symbol)).unwrap_or(0);
        for (position, part) in parts.iter().enumerate() {
            state = match part.symbol {
                Symbol::Terminal(terminal) => {
                    states.shift_target(states.find_shift(state, terminal).expect(PRESENT))
                }
                Symbol::Rule(rule) => {
                    let goto = states.find_goto(state, rule).expect(PRESENT);
                    if position >= last_required {
                        self.includes.push((goto as u32, origin as u32));
                    }
                    states.goto_target(goto)
                }
            };
        }
        if dot == 0 {
            let position = states.reductions[state].partition_point(|&other| other < production);
            self.lookbacks.push((states.reductions.range(state).start + position) as u32);
        }
        budget.spend(1 + parts.len())
    }
}

/// For each goto, the terminals that can be shifted next, after any number of empty rules.
fn read_sets(grammar: &Grammar, states: &States, shortest: &Shortest) -> BitRows {
    // The set depends on the goto's target alone, so it is computed once for each state.
    let mut by_state = BitRows::new(states.len(), grammar.terminals.len());
    let mut reads = Lists::default();
    for state in StateId::first(states.len()) {
        for &(terminal, _) in &states.shifts[state] {
            bits::insert(by_state.row_mut(state.index()), terminal);
        }
        for &(rule, next) in &states.gotos[state] {
            if shortest.is_nullable(Symbol::Rule(rule)) {
                reads.items.push(next.0);
            }
        }
        reads.end_list();
    }
    close_over(&reads, &mut by_state);

    let mut by_goto = BitRows::new(states.gotos.items.len(), grammar.terminals.len());
    for (goto, &(_, target)) in states.gotos.items.iter().enumerate() {
        by_goto.row_mut(goto).copy_from_slice(by_state.row(target.index()));
    }
    for goto in states.start_gotos(grammar) {
        bits::insert(by_goto.row_mut(goto), Grammar::END);
    }
    by_goto
}

/// Adds to each node's set the sets of all nodes that it can reach.
///
/// This is the paper's *Digraph*, which is Tarjan's search for strongly connected components. It
/// keeps its own stack, since a path can be as long as the graph is large.
pub fn close_over(edges: &Lists<u32>, sets: &mut BitRows) {
    struct Visit {
        node: usize,
        /// The height of `unfinished` just after the node was pushed.
        depth: usize,
        next_edge: usize,
    }
    const UNSEEN: usize = 0;
    const FINISHED: usize = usize::MAX;

    // For each node, the least depth that it is known to reach.
    let mut lowlink = vec![UNSEEN; edges.len()];
    // The nodes whose component is not complete yet.
    let mut unfinished = Vec::new();
    let mut path: Vec<Visit> = Vec::new();
    for root in 0..edges.len() {
        if lowlink[root] != UNSEEN {
            continue;
        }
        let mut to_enter = Some(root);
        loop {
            if let Some(node) = to_enter.take() {
                unfinished.push(node);
                lowlink[node] = unfinished.len();
                path.push(Visit { node, depth: unfinished.len(), next_edge: 0 });
            }
            let Some(visit) = path.last_mut() else { break };
            let node = visit.node;
            match edges[node].get(visit.next_edge).map(|&next| next as usize) {
                // The search comes back to this same edge when it has left `next`.
                Some(next) if lowlink[next] == UNSEEN => to_enter = Some(next),
                Some(next) => {
                    lowlink[node] = lowlink[node].min(lowlink[next]);
                    sets.add_row(node, next);
                    visit.next_edge += 1;
                }
                None => {
                    // All nodes of a component get the set of its root.
                    if lowlink[node] == visit.depth {
                        for member in unfinished.drain(visit.depth - 1..) {
                            lowlink[member] = FINISHED;
                            sets.add_row(member, node);
                        }
                    }
                    path.pop();
                }
            }
        }
    }
}
