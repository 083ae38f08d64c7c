//! The columns of Earley items, with the predictor and the completer that fill them.
//!
//! The order of work is Lark's. The items that arrive in a column are put on a stack, and so is each
//! new item. A completion advances the waiting items in the order in which they were added.

use super::chains::Chains;
use super::column_map::ColumnMap;
use super::forest::{Forest, Link, NodeId, Record};
use super::items::{Dot, Items, Next};
use super::lookahead::Lookahead;
use super::predictions::{Predicted, Predictions};
use crate::RuleId;
use hashbrown::HashSet;
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, memory};
use std::ops::Range;

/// A buffer with room for more elements than this is freed after a parse.
const MAX_KEPT_LEN: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Item {
    pub dot: Dot,
    /// The index of the column in which its production starts.
    pub origin: u32,
    /// The node for the symbols before the dot. There is none while the dot is at the start.
    pub node: Link,
}

/// An item that comes to a column from an earlier one.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub item: Item,
    /// The token that it has taken. Without one, it was carried unchanged over ignored text.
    pub token: Link,
}

/// An item that waits for a rule, and was not predicted.
#[derive(Clone, Copy)]
struct Waiting {
    rule: RuleId,
    item: Item,
    /// The number of predicted waiting items that its column had when it was added.
    rank: u32,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// Where the column stands in the input.
    pub position: u32,
    /// The index of its first item in [`Chart::waiting`].
    first_waiting: u32,
    predicted: Predicted,
}

/// The items of one column that wait for one rule. They are read while the chart grows.
pub struct Originators {
    rule: RuleId,
    column: u32,
    predicted: Range<u32>,
    /// The range of [`Chart::waiting`] that remains to be searched.
    others: Range<u32>,
}

#[derive(Default)]
pub struct Chart {
    pub forest: Forest,
    pub predictions: Predictions,
    pub columns: Vec<Column>,
    waiting: Vec<Waiting>,
    pub(super) chains: Chains,
    pub(super) start: RuleId,
    throttle: Throttle,

    // The remaining fields concern the last column.
    /// The items that wait for a terminal.
    pub to_scan: Vec<Item>,
    /// The complete items of the start rule, whatever their origin.
    pub complete_starts: Vec<Item>,
    agenda: Vec<Item>,
    /// The node for each label and origin.
    nodes: ColumnMap,
    /// The items that a new node does not prove to be new.
    seen: ColumnMap,
    /// For each rule that has been completed over no input, its node.
    empty_nodes: ColumnMap,
    /// For each of those rules, how many of the predicted items that wait for it have been advanced,
    /// and how far `waiting` has been searched.
    empty_progress: Vec<(u32, u32)>,
    /// The node and the children of each later family that might be found twice.
    repeatable_families: HashSet<(u32, u32, u32)>,
    first_record: usize,
    viable_row: usize,
    predicted_waiting: u32,
    has_carried_items: bool,
}

impl Chart {
    pub fn reset(&mut self, items: &Items, start: RuleId, needs_spans: bool) {
        self.forest = Forest::default();
        self.forest.records.reserve(256);
        self.forest.spans = needs_spans.then(Vec::new);
        self.columns.clear();
        self.waiting.clear();
        self.chains.reset();
        self.start = start;
        self.nodes.allow_keys(items.label_count());
        self.seen.allow_keys(items.len());
        self.empty_nodes.allow_keys(items.alternatives.len());
        self.empty_progress.resize(items.alternatives.len(), (0, 0));
    }

    /// Frees what a large parse has left behind.
    pub fn release(&mut self) {
        if self.columns.capacity().max(self.waiting.capacity()) > MAX_KEPT_LEN
            || self.forest.records.capacity() > MAX_KEPT_LEN
        {
            let predictions = std::mem::take(&mut self.predictions);
            *self = Self { predictions, ..Self::default() };
        }
    }

    /// Adds a column at `position`, with the items that are viable before `lookahead`.
    ///
    /// `needs_all_starts` says that no complete item of the start rule may be skipped.
    #[inline]
    pub fn add_column(
        &mut self,
        items: &Items,
        position: usize,
        arrivals: &[Arrival],
        lookahead: Lookahead,
        needs_all_starts: bool,
    ) -> Result<()> {
        self.forest.allow_for(position);
        let may_skip = self.chains.is_enabled(self.columns.len()) && !needs_all_starts;
        if !self.fill_column(items, position, arrivals, lookahead, may_skip)? {
            self.remove_column();
            self.fill_column(items, position, arrivals, lookahead, false)?;
        }
        self.forest.check_size(self.predictions.size / size_of::<Record>())
    }

    /// Takes back the last column.
    pub fn remove_column(&mut self) {
        let column = self.columns.pop().expect("a column was added");
        self.waiting.truncate(column.first_waiting as usize);
        self.forest.records.truncate(self.first_record);
        if let Some(spans) = &mut self.forest.spans {
            spans.truncate(self.first_record);
        }
    }

    /// Returns false if `may_skip` let it skip a completion that turned out to matter.
    fn fill_column(
        &mut self,
        items: &Items,
        position: usize,
        arrivals: &[Arrival],
        lookahead: Lookahead,
        may_skip: bool,
    ) -> Result<bool> {
        self.open_column(items, position, lookahead);
        let current = self.columns.len() as u32 - 1;
        if current == 0 {
            self.predict(items, self.start);
        }
        self.has_carried_items = arrivals.iter().any(|arrival| arrival.token == Link::NONE);
        for &Arrival { item, token } in arrivals {
            if token != Link::NONE {
                self.advance(items, item, token);
            } else if self.is_viable(item.dot) {
                self.add_item(items, item, true);
            }
        }

        let mut completions = 0;
        while let Some(item) = self.agenda.pop() {
            let records = self.forest.records.len();
            match items.next[item.dot] {
                Next::Rule(rule) => {
                    self.predict(items, rule);
                    if let Some(empty) = self.empty_nodes.first(rule.index()) {
                        self.advance_once(items, item, Link(empty), true);
                    }
                }
                Next::End(rule) if item.origin == current => self.complete_empty(items, item, rule),
                // The completer has seen a carried node in an earlier column, but not in this one.
                Next::End(rule) if (item.node.0 as usize) < self.first_record => {
                    self.complete_again(items, item, rule);
                }
                // Another production of the same node has advanced the same items already.
                Next::End(_) if self.forest.mark_completed(item.node) => {}
                Next::End(rule) => {
                    completions += 1;
                    if !may_skip {
                        self.complete(items, item, rule);
                    } else if !self.complete_chain(items, item, rule) {
                        return Ok(false);
                    }
                }
                Next::Terminal(_) => unreachable!("such an item goes to `to_scan`"),
            }
            self.throttle.add(1 + self.forest.records.len() - records)?;
            self.forest.check_size(self.forest.records.len())?;
        }
        self.chains.count_completions(completions);
        self.throttle.add(1 + arrivals.len())?;

        // An empty production gets its node only when it is processed.
        for item in self.complete_starts.iter_mut().filter(|item| item.node == Link::NONE) {
            item.node = Link(self.empty_nodes.first(self.start.index()).expect("it was processed"));
        }
        Ok(true)
    }

    #[inline]
    fn open_column(&mut self, items: &Items, position: usize, lookahead: Lookahead) {
        let root = self.predictions.root(items, lookahead);
        let first_waiting = self.waiting.len() as u32;
        let column = Column { position: position as u32, first_waiting, predicted: root.state };
        memory::push(&mut self.columns, column);
        self.viable_row = root.viable_row;
        self.predicted_waiting = 0;
        self.first_record = self.forest.records.len();
        self.to_scan.clear();
        self.complete_starts.clear();
        self.agenda.clear();
        self.nodes.clear();
        self.seen.clear();
        self.empty_nodes.clear();
        if !self.repeatable_families.is_empty() {
            // Clearing takes time in proportion to the capacity.
            self.repeatable_families.shrink_to_fit();
            self.repeatable_families.clear();
        }
        self.chains.open_column();
    }

    #[inline(always)]
    fn is_viable(&self, dot: Dot) -> bool {
        self.predictions.is_viable[self.viable_row + dot.index()]
    }

    #[inline]
    fn predict(&mut self, items: &Items, rule: RuleId) {
        let origin = self.columns.len() as u32 - 1;
        let column = self.columns.last_mut().expect("a column is open");
        let transition = self.predictions.predict(items, column.predicted, rule);
        column.predicted = transition.target;
        self.predicted_waiting = transition.waiting_count;
        let item_at = |index: u32| Item {
            dot: self.predictions.dots[index as usize],
            origin,
            node: Link::NONE,
        };
        for item in transition.to_scan.map(item_at) {
            memory::push(&mut self.to_scan, item);
        }
        for item in transition.to_process.map(item_at) {
            memory::push(&mut self.agenda, item);
            if items.next[item.dot] == Next::End(self.start) {
                self.complete_starts.push(item);
            }
        }
    }

    /// The items of `column` that wait for `rule`, as far as it has been filled.
    #[inline(always)]
    pub(super) fn originators(&mut self, items: &Items, column: u32, rule: RuleId) -> Originators {
        let Column { first_waiting, predicted, .. } = self.columns[column as usize];
        let end = match self.columns.get(column as usize + 1) {
            Some(next) => next.first_waiting,
            None => self.waiting.len() as u32,
        };
        let predicted = self.predictions.waiting_for(items, predicted, rule);
        Originators { rule, column, predicted, others: first_waiting..end }
    }

    /// Merges the two kinds of waiting items into the order in which they were added.
    #[inline(always)]
    pub(super) fn next_originator(&self, originators: &mut Originators) -> Option<Item> {
        let Originators { rule, column, predicted, others } = originators;
        while others.start < others.end && self.waiting[others.start as usize].rule != *rule {
            others.start += 1;
        }
        let other = (others.start < others.end).then(|| self.waiting[others.start as usize]);
        if predicted.start < predicted.end {
            let next = self.predictions.originators[predicted.start as usize];
            if other.is_none_or(|other| next.rank < other.rank) {
                predicted.start += 1;
                return Some(Item { dot: next.dot, origin: *column, node: Link::NONE });
            }
        }
        others.start += 1;
        other.map(|other| other.item)
    }

    #[inline(always)]
    pub(super) fn complete(&mut self, items: &Items, item: Item, rule: RuleId) {
        let mut originators = self.originators(items, item.origin, rule);
        while let Some(originator) = self.next_originator(&mut originators) {
            self.advance(items, originator, item.node);
        }
    }

    /// Like [`Self::complete`], for a node that may have advanced some of the same items before.
    #[inline(never)]
    fn complete_again(&mut self, items: &Items, item: Item, rule: RuleId) {
        let mut originators = self.originators(items, item.origin, rule);
        while let Some(originator) = self.next_originator(&mut originators) {
            self.advance_once(items, originator, item.node, false);
        }
    }

    /// Completes a rule over no input. Its node is kept for the items that come to wait for it later.
    #[inline(never)]
    fn complete_empty(&mut self, items: &Items, mut item: Item, rule: RuleId) {
        if item.node == Link::NONE {
            let record = Record::new(item.dot, Link::NONE, Link::NONE);
            item.node = self.add_to_node(items, item.origin, record, true).0;
        }
        let mut originators = self.originators(items, item.origin, rule);
        let progress = (originators.predicted.len() as u32, originators.others.end);
        let (advanced, searched) = std::mem::replace(&mut self.empty_progress[rule], progress);
        // Another production of the node has advanced the items that were waiting by then.
        if self.empty_nodes.try_insert(rule.index(), 0, item.node.0).is_some() {
            originators.predicted.start += advanced;
            originators.others.start = searched;
        }
        while let Some(originator) = self.next_originator(&mut originators) {
            self.advance_once(items, originator, item.node, false);
        }
    }

    /// Moves the dot of `item` over `child`.
    #[inline(always)]
    pub(super) fn advance(&mut self, items: &Items, item: Item, child: Link) {
        let dot = item.dot.advanced();
        if self.is_viable(dot) {
            let record = Record::new(dot, item.node, child);
            let (node, is_new) = self.add_to_node(items, item.origin, record, false);
            self.add_item(items, Item { dot, origin: item.origin, node }, is_new);
        }
    }

    /// Like [`Self::advance`], but does nothing if that has been done with the same `child`.
    #[inline(never)]
    fn advance_once(&mut self, items: &Items, item: Item, child: Link, is_from_predictor: bool) {
        let dot = item.dot.advanced();
        if self.is_viable(dot) {
            let mut record = Record::new(dot, item.node, child);
            if is_from_predictor {
                record.mark_from_predictor();
            }
            let (node, is_new) = self.add_to_node(items, item.origin, record, true);
            self.add_item(items, Item { dot, origin: item.origin, node }, is_new);
        }
    }

    /// Adds a family to the node that it belongs to. Returns that node, and whether it is new.
    #[inline(always)]
    fn add_to_node(
        &mut self,
        items: &Items,
        origin: u32,
        record: Record,
        may_be_duplicate: bool,
    ) -> (Link, bool) {
        let next_id = self.forest.records.len() as u32;
        let result = match self.nodes.try_insert(items.label(record.dot()), origin, next_id) {
            None => (self.forest.add_node(record), true),
            Some(node) if may_be_duplicate && self.is_repeated(node, record) => {
                return (Link(node), false);
            }
            Some(node) => {
                self.forest.add_family(Link(node), record);
                (Link(node), false)
            }
        };
        if let Some(spans) = &mut self.forest.spans {
            let end = self.columns[self.columns.len() - 1].position;
            memory::push(spans, (self.columns[origin as usize].position, end));
        }
        result
    }

    /// Whether `node` has been given a family with the children of `record`. If not, it is about to be.
    fn is_repeated(&mut self, node: u32, record: Record) -> bool {
        let first = self.forest.records[node as usize];
        if self.repeatable_families.try_reserve(1).is_err() {
            memory::out_of_memory();
        }
        (first.left == record.left && first.right == record.right)
            || !self.repeatable_families.insert((node, record.left.0, record.right.0))
    }

    /// Adds an item unless the column has it. Of two equal items, the first keeps its node.
    #[inline(always)]
    fn add_item(&mut self, items: &Items, item: Item, has_new_node: bool) {
        match items.next[item.dot] {
            Next::Terminal(_) => {
                if has_new_node && (!self.has_carried_items || self.is_first(item)) {
                    memory::push(&mut self.to_scan, item);
                }
            }
            Next::Rule(rule) => {
                if has_new_node {
                    let rank = self.predicted_waiting;
                    memory::push(&mut self.waiting, Waiting { rule, item, rank });
                    memory::push(&mut self.agenda, item);
                }
            }
            Next::End(rule) => {
                if self.is_first(item) {
                    memory::push(&mut self.agenda, item);
                    if rule == self.start {
                        memory::push(&mut self.complete_starts, item);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn is_first(&mut self, item: Item) -> bool {
        self.seen.try_insert(item.dot.index(), item.origin, 0).is_none()
    }

    /// The node of the start rule from the first column to the last, if there is one.
    pub fn root(&self) -> Option<Link> {
        self.complete_starts.iter().find(|item| item.origin == 0).map(|item| item.node)
    }

    /// Takes the forest out of a chart whose last column has this `root`.
    pub fn finish(&mut self, root: Link) -> Result<Forest> {
        let mut forest = std::mem::take(&mut self.forest);
        forest.root = NodeId(root.0);
        forest.has_second_root =
            self.complete_starts.iter().any(|item| item.origin == 0 && item.node != root);
        self.chains.expand(&mut forest, &self.columns)?;
        Ok(forest)
    }
}
