//! Leo's shortcut, which makes right recursion take linear time ("A general context-free parsing
//! algorithm running in linear time on every LR(k) grammar without using lookahead", 1991).
//!
//! If a column has just one item that waits for a rule, and the rule is that item's last symbol,
//! then completing the rule does nothing but complete that item. Such items form a *chain*. The
//! completer jumps to its top, and the skipped nodes are built later, if the tree needs them.
//!
//! Lark's agenda is a stack, so it too climbs a chain without doing anything in between. The order
//! of work therefore stays the same, unless a skipped node has a second derivation. That derivation
//! reaches the same top, and the column is then filled again without the shortcut.

use super::chart::{Chart, Column, Item};
use super::forest::{Child, Forest, Link, NodeId, Record};
use super::items::{Items, Next};
use crate::RuleId;
use hashbrown::HashMap;
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, memory};

/// A column with up to this many completions has no chain that is worth skipping.
const USUAL_COMPLETIONS: usize = 32;
/// Lookahead ends most chains at their bottom, and looking for them costs time. So the shortcut is
/// used only after this many completions beyond the usual ones, and four more for each column.
const FREE_COMPLETIONS: usize = 1024;

/// The only item of some column that waits for some rule.
#[derive(Clone, Copy)]
struct Step {
    item: Item,
    /// The index of the step that completing `item` leads to, unless this is the top.
    above: Option<u32>,
    top: u32,
    /// If this is a top, the last visit to a column in which it was reached.
    reached_in: u64,
}

#[derive(Default)]
pub struct Chains {
    steps: Vec<Step>,
    /// For a column and a rule, the index of its step, if it has one.
    known: HashMap<(u32, RuleId), Option<u32>>,
    /// For each jump, the lowest step that it skipped and the node that advances that step.
    jumps: Vec<(u32, Link)>,
    /// Counts the columns that have been opened, including those that were filled again.
    visit: u64,
    excess_completions: usize,
    is_enabled: bool,
    /// Whether to use the shortcut always or never, in place of deciding by the work so far.
    pub forced: Option<bool>,
}

impl Chains {
    pub fn reset(&mut self) {
        *self = Self { forced: self.forced, ..Self::default() };
    }

    #[inline]
    pub fn is_enabled(&mut self, columns: usize) -> bool {
        self.is_enabled |= self.excess_completions > FREE_COMPLETIONS + 4 * columns;
        self.forced.unwrap_or(self.is_enabled)
    }

    #[inline]
    pub fn open_column(&mut self) {
        self.visit += 1;
    }

    #[inline]
    pub fn count_completions(&mut self, completions: usize) {
        self.excess_completions += completions.saturating_sub(USUAL_COMPLETIONS);
    }

    /// Builds the skipped nodes that can be reached from the root of `forest`.
    pub fn expand(&self, forest: &mut Forest, columns: &[Column]) -> Result<()> {
        if self.jumps.is_empty() {
            return Ok(());
        }
        let mut throttle = Throttle::default();
        let mut is_visited: Vec<bool> = memory::zeroed(forest.size());
        let mut pending = vec![forest.root];
        while let Some(node) = pending.pop() {
            // A node that was built here has only one parent.
            if is_visited.get_mut(node.index()).is_some_and(|flag| std::mem::replace(flag, true)) {
                continue;
            }
            for family in forest.families(node) {
                if let Some(jump) = forest.records[family].right.as_chain() {
                    forest.records[family].right = self.build_skipped(forest, columns, jump);
                    forest.check_size(forest.size())?;
                }
                let Record { left, right, .. } = forest.records[family];
                for child in [left.child(), right.child()] {
                    if let Some(Child::Node(child)) = child {
                        memory::push(&mut pending, child);
                    }
                }
                throttle.step()?;
            }
        }
        Ok(())
    }

    /// Builds the nodes that one jump skipped, and returns the highest.
    fn build_skipped(&self, forest: &mut Forest, columns: &[Column], jump: usize) -> Link {
        let (first, mut node) = self.jumps[jump];
        let mut step = self.steps[first as usize];
        while let Some(above) = step.above {
            let Item { dot, origin, node: left } = step.item;
            if let Some(spans) = &mut forest.spans {
                let (_, end) = spans[NodeId(node.0)];
                memory::push(spans, (columns[origin as usize].position, end));
            }
            node = forest.add_node(Record::new(dot.advanced(), left, node));
            step = self.steps[above as usize];
        }
        node
    }
}

impl Chart {
    /// Completes `item`, and jumps to the top of its chain if it has one. Returns false if that top
    /// has been reached before in this column.
    #[inline(never)]
    pub(super) fn complete_chain(&mut self, items: &Items, item: Item, rule: RuleId) -> bool {
        let Some(first) = self.step_for(items, item.origin, rule) else {
            self.complete(items, item, rule);
            return true;
        };
        let chains = &mut self.chains;
        let top = chains.steps[first as usize].top;
        let top_step = &mut chains.steps[top as usize];
        if std::mem::replace(&mut top_step.reached_in, chains.visit) == chains.visit {
            return false;
        }
        let top_item = top_step.item;
        let mut child = item.node;
        if first != top {
            child = Link::chain(chains.jumps.len());
            memory::push(&mut chains.jumps, (first, item.node));
        }
        self.advance(items, top_item, child);
        true
    }

    /// The step for a rule that starts in a finished column. All steps above it are found too.
    fn step_for(&mut self, items: &Items, mut column: u32, mut rule: RuleId) -> Option<u32> {
        let mut new_steps = Vec::new();
        let mut above = loop {
            if let Some(&known) = self.chains.known.get(&(column, rule)) {
                break known;
            }
            let Some((item, parent)) = self.only_originator(items, column, rule) else {
                self.remember(column, rule, None);
                break None;
            };
            memory::push(&mut new_steps, (column, rule, item));
            // The root must be a real node, so a chain ends there.
            if parent == self.start && item.origin == 0 {
                break None;
            }
            column = item.origin;
            rule = parent;
        };
        for (column, rule, item) in new_steps.into_iter().rev() {
            let steps = &mut self.chains.steps;
            let index = steps.len() as u32;
            let top = above.map_or(index, |above| steps[above as usize].top);
            memory::push(steps, Step { item, above, top, reached_in: 0 });
            above = Some(index);
            self.remember(column, rule, above);
        }
        above
    }

    fn remember(&mut self, column: u32, rule: RuleId, step: Option<u32>) {
        if self.chains.known.try_reserve(1).is_err() {
            memory::out_of_memory();
        }
        self.chains.known.insert((column, rule), step);
    }

    /// The item that waits for `rule` as its last symbol, with its own rule, if no other waits for it.
    fn only_originator(
        &mut self,
        items: &Items,
        column: u32,
        rule: RuleId,
    ) -> Option<(Item, RuleId)> {
        let mut originators = self.originators(items, column, rule);
        let item = self.next_originator(&mut originators)?;
        let Next::End(parent) = items.next[item.dot.advanced()] else { return None };
        self.next_originator(&mut originators).is_none().then_some((item, parent))
    }
}
