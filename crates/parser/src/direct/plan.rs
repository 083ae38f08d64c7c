//! The call graph of a direct parser.
//!
//! Rust does not promise tail calls, so a cycle of calls would overflow the stack. A call that
//! closes a cycle therefore returns to a main loop, a trampoline, which makes the call from there.

use super::functions::{Body, BodyBuilder, Function};
use crate::{Grammar, StateId, Tables};
use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use lexloom_core::Result;
use lexloom_core::cancel::Throttle;

/// The longest chain of direct calls. A call that would make it longer goes through the main loop.
const MAX_CHAIN: u32 = 64;
/// Up to this many functions are written as blocks of one function. That keeps the parser's
/// variables in registers, but it takes rustc more than linear time.
const MAX_MERGED_FUNCTIONS: usize = 700;
/// How deep those blocks may nest. rustc's stack overflows at about 550 levels.
const MAX_BLOCKS: usize = 250;
/// How deep the code of functions with a single caller may nest inside a block.
const MAX_INLINE_DEPTH: u32 = 8;

#[derive(Default)]
pub struct Plan {
    /// Every function that can be reached.
    pub functions: IndexMap<Function, Body>,
    /// The functions that the main loop calls. The start states come first.
    pub entries: IndexSet<Function>,
    /// The pairs of a caller and a callee whose call goes through the main loop.
    pub trampolined: HashSet<(Function, Function)>,
    /// The functions in post-order: each stands before all that call it directly.
    pub order: Vec<Function>,
    /// Each state that can shift `error`, with the index in `entries` of what follows that shift.
    pub recoveries: Vec<(StateId, usize)>,
}

/// A function on the path of the depth-first search.
struct Visit {
    /// It is `None` for the main loop.
    function: Option<Function>,
    /// The callees that remain to be visited, the next one last.
    callees: Vec<Function>,
    /// The longest chain of direct calls from it so far.
    chain: u32,
}

impl Plan {
    pub fn new(grammar: &Grammar, tables: &Tables) -> Result<Self> {
        let mut plan = Self::default();
        let mut builder = BodyBuilder::new(grammar, tables);
        plan.entries.extend(StateId::first(grammar.starts.len()).map(Function::State));
        let error = grammar.conventions.error;
        for state in tables.state_ids() {
            if let Some((_, next)) = tables.shifts(state).find(|&(on, _)| Some(on) == error) {
                let (entry, _) = plan.entries.insert_full(builder.enter(next));
                plan.recoveries.push((state, entry));
            }
        }
        plan.search(&mut builder)?;
        Ok(plan)
    }

    /// Finds the functions by a depth-first search from the entries, and decides which calls go
    /// through the main loop.
    fn search(&mut self, builder: &mut BodyBuilder) -> Result<()> {
        // The longest chain from each function that the search has left.
        let mut chains = HashMap::<Function, u32>::new();
        let mut throttle = Throttle::default();
        let entries = self.entries.iter().rev().copied().collect();
        let mut path = vec![Visit { function: None, callees: entries, chain: 0 }];
        while let Some(visit) = path.last_mut() {
            let Some(&callee) = visit.callees.last() else {
                if let Some(function) = visit.function {
                    chains.insert(function, visit.chain);
                    self.order.push(function);
                }
                path.pop();
                continue;
            };
            if !self.functions.contains_key(&callee) {
                let body = builder.body(callee);
                path.push(Visit { function: Some(callee), callees: body.callees(), chain: 0 });
                self.functions.insert(callee, body);
                throttle.step()?;
                continue;
            }
            visit.callees.pop();
            // A callee that has no chain yet is still on the path, so this call closes a cycle.
            if let Some(&chain) = chains.get(&callee)
                && chain < MAX_CHAIN
            {
                visit.chain = visit.chain.max(chain + 1);
            } else if let Some(caller) = visit.function {
                self.trampolined.insert((caller, callee));
                self.entries.insert(callee);
            }
        }
        Ok(())
    }

    /// The functions that need a block of their own when all are merged into one, in
    /// [`Self::order`]. Each of the others is written at its only call. The result is `None` if the
    /// parser is too large to merge.
    pub fn blocks(&self) -> Option<IndexSet<Function>> {
        #[derive(Default)]
        struct Calls {
            count: u32,
            /// How deep inside its block the last of them stands.
            depth: u32,
        }
        let mut calls: HashMap<Function, Calls> =
            self.entries.iter().map(|&entry| (entry, Calls { count: 1, depth: 0 })).collect();
        let mut blocks = IndexSet::new();
        for &function in self.order.iter().rev() {
            let Calls { count, depth } = calls[&function];
            let is_inlined = count == 1 && depth < MAX_INLINE_DEPTH;
            if !is_inlined {
                blocks.insert(function);
            }
            for callee in self.functions[&function].callees() {
                if !self.trampolined.contains(&(function, callee)) {
                    let calls = calls.entry(callee).or_default();
                    calls.count += 1;
                    calls.depth = if is_inlined { depth + 1 } else { 0 };
                }
            }
        }
        if blocks.len() > MAX_BLOCKS || self.order.len() > MAX_MERGED_FUNCTIONS {
            return None;
        }
        blocks.reverse();
        Some(blocks)
    }
}
