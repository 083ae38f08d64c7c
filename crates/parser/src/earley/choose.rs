//! Chooses one derivation from a forest, as Lark does.
//!
//! The families of a node are ranked. One that is not empty comes before one that is, then a higher
//! sum of priorities comes first, then an earlier production, and last the family that was found
//! first. The best family wins, unless it leads back to a node that contains it.

use super::forest::{Child, FamilyId, Forest, Link, NodeId, Record};
use super::items::Next;
use super::{Derivation, Earley};
use crate::ProductionId;
use hashbrown::HashSet;
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, memory};
use std::cmp::Reverse;

/// The priority of a node whose sum is still being computed, which a cycle can reach. As in Lark, it
/// acts as minus infinity.
const UNFINISHED: i128 = i128::MIN;

/// The sums of priorities, for the nodes that have needed them.
struct Sums {
    is_entered: Vec<bool>,
    of_node: Vec<i128>,
    of_family: Vec<i128>,
}

/// An ambiguous node on the path from the root, in a forest that may have cycles.
struct Choice {
    node: NodeId,
    /// The families that are left to try, the best last.
    untried: Vec<FamilyId>,
    /// The lengths to go back to if the present family fails.
    pending_len: usize,
    steps_len: usize,
    tokens_len: usize,
    ambiguous_len: usize,
}

/// Ranks the families of one forest.
pub struct Chooser<'a> {
    earley: &'a Earley,
    forest: &'a Forest,
    sums: Option<Sums>,
    throttle: Throttle,
    /// The ambiguous nodes of the last derivation.
    ambiguous: Vec<NodeId>,
}

impl<'a> Chooser<'a> {
    /// `earley` must be the parser that built `forest`.
    pub fn new(earley: &'a Earley, forest: &'a Forest) -> Self {
        Self { earley, forest, sums: None, throttle: Throttle::default(), ambiguous: Vec::new() }
    }

    /// The families of a node, the best first.
    pub fn ranked(&mut self, node: NodeId) -> Result<Vec<FamilyId>> {
        self.prepare(node)?;
        let mut families = self.forest.families(node);
        families.sort_unstable_by_key(|&family| self.rank(family));
        Ok(families)
    }

    pub(crate) fn best(&mut self, node: NodeId) -> Result<FamilyId> {
        self.prepare(node)?;
        let families = self.forest.families_unordered(node);
        Ok(families.min_by_key(|&family| self.rank(family)).expect("a node has a family"))
    }

    /// Computes the sums of priorities that ranking the families of `node` needs.
    fn prepare(&mut self, node: NodeId) -> Result<()> {
        if !self.earley.has_priorities {
            return Ok(());
        }
        // Around a cycle, the sums depend on where the search enters it.
        self.add_up(if self.earley.is_cyclic() { self.forest.root } else { node })
    }

    /// A lower rank is better.
    #[inline]
    fn rank(&self, family: FamilyId) -> (bool, Reverse<i128>, ProductionId, FamilyId) {
        let record = self.forest.records[family];
        let sum = self.sums.as_ref().map_or(0, |sums| sums.of_family[family]);
        (
            record.right == Link::NONE,
            Reverse(sum),
            self.earley.items.production[record.dot()],
            family,
        )
    }

    /// Sums the priorities in each family below `from`. A node has the highest sum of its families.
    fn add_up(&mut self, from: NodeId) -> Result<()> {
        enum Task {
            Enter(NodeId),
            LeaveFamily(FamilyId),
            LeaveNode(NodeId),
        }
        let forest = self.forest;
        let mut sums = self.sums.take().unwrap_or_else(|| Sums {
            is_entered: memory::zeroed(forest.size()),
            of_node: memory::zeroed(forest.size()),
            of_family: memory::zeroed(forest.size()),
        });
        let mut tasks = vec![Task::Enter(from)];
        let mut families = Vec::new();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Enter(node) if sums.is_entered[node] => {}
                Task::Enter(node) => {
                    sums.is_entered[node] = true;
                    sums.of_node[node] = UNFINISHED;
                    families.clear();
                    memory::extend(&mut families, forest.families_unordered(node));
                    // `self.sums` is taken, so this is the order without priorities.
                    families.sort_unstable_by_key(|&family| self.rank(family));
                    memory::reserve(&mut tasks, 1 + 3 * families.len());
                    tasks.push(Task::LeaveNode(node));
                    for &family in families.iter().rev() {
                        tasks.push(Task::LeaveFamily(family));
                        let Record { left, right, .. } = forest.records[family];
                        for child in [right.child(), left.child()] {
                            if let Some(Child::Node(child)) = child {
                                tasks.push(Task::Enter(child));
                            }
                        }
                    }
                    self.throttle.add(families.len())?;
                }
                Task::LeaveFamily(family) => sums.of_family[family] = self.sum_of(family, &sums),
                Task::LeaveNode(node) => {
                    let of_families = forest.families_unordered(node).map(|id| sums.of_family[id]);
                    sums.of_node[node] = of_families.max().expect("a node has a family");
                }
            }
        }
        self.sums = Some(sums);
        Ok(())
    }

    fn sum_of(&self, family: FamilyId, sums: &Sums) -> i128 {
        let Earley { grammar, items, .. } = self.earley;
        let record = self.forest.records[family];
        let mut sum = 0;
        if let Next::End(_) = items.next[record.dot()] {
            sum = grammar.productions[items.production[record.dot()]].priority.unwrap_or(0).into();
        }
        for child in [record.left.child(), record.right.child()].into_iter().flatten() {
            let priority = match child {
                Child::Node(node) if sums.of_node[node] == UNFINISHED => return UNFINISHED,
                Child::Node(node) => sums.of_node[node],
                Child::Token(token) if self.earley.is_dynamic() => {
                    grammar.terminals[self.forest.tokens[token].terminal].priority.into()
                }
                // A lexer that runs before the parser has used up the priorities of terminals.
                Child::Token(_) => 0,
            };
            sum = i128::saturating_add(sum, priority);
        }
        sum
    }

    /// The ambiguous nodes that [`Self::derive`] passed through, from the end of the text backwards.
    pub(crate) fn ambiguous_nodes(&self) -> &[NodeId] {
        &self.ambiguous
    }

    /// Takes the best derivation, and leaves out each production for which `is_skipped` is true.
    pub(crate) fn derive(&mut self, is_skipped: &[bool]) -> Result<Derivation> {
        let Self { earley, forest, .. } = *self;
        // Visiting each right child before the left one gives the steps in reverse.
        let mut derivation = Derivation::default();
        // `Link::NONE` marks the end of the innermost choice.
        let mut pending = vec![Link(forest.root.0)];
        let mut choices: Vec<Choice> = Vec::new();
        // Every cycle has an ambiguous node, so only those need to be recognized.
        let mut on_path = HashSet::new();
        let mut visited = 0;
        while let Some(link) = pending.pop() {
            let family = match link.child() {
                None => {
                    on_path.remove(&choices.pop().expect("the mark belongs to a choice").node);
                    continue;
                }
                Some(Child::Token(token)) => {
                    derivation.push_token(forest.tokens[token]);
                    continue;
                }
                Some(Child::Node(node)) if !forest.is_ambiguous(node) => FamilyId(node.0),
                Some(Child::Node(node)) if !earley.is_cyclic() => {
                    memory::push(&mut self.ambiguous, node);
                    self.best(node)?
                }
                Some(Child::Node(node)) => {
                    if on_path.insert(node) {
                        memory::push(&mut self.ambiguous, node);
                        memory::push(&mut pending, Link::NONE);
                        let choice = self.choice(node, pending.len(), &derivation)?;
                        memory::push(&mut choices, choice);
                    }
                    // If the node was on the path already, the innermost choice has failed.
                    let (family, choice) = next_family(&mut choices, &mut on_path);
                    pending.truncate(choice.pending_len);
                    derivation.steps.truncate(choice.steps_len);
                    derivation.tokens.truncate(choice.tokens_len);
                    self.ambiguous.truncate(choice.ambiguous_len);
                    family
                }
            };
            let record = forest.records[family];
            let production = earley.items.production[record.dot()];
            if matches!(earley.items.next[record.dot()], Next::End(_)) && !is_skipped[production] {
                derivation.push_production(production);
            }
            for child in [record.left, record.right] {
                if child != Link::NONE {
                    memory::push(&mut pending, child);
                }
            }
            // Empty nodes are shared, and cycles are searched, so this can exceed the forest's size.
            visited += 1;
            forest.check_size(visited)?;
            self.throttle.step()?;
        }
        derivation.steps.reverse();
        derivation.tokens.reverse();
        Ok(derivation)
    }

    fn choice(&mut self, node: NodeId, pending_len: usize, so_far: &Derivation) -> Result<Choice> {
        let mut untried = self.ranked(node)?;
        untried.reverse();
        Ok(Choice {
            node,
            untried,
            pending_len,
            steps_len: so_far.steps.len(),
            tokens_len: so_far.tokens.len(),
            ambiguous_len: self.ambiguous.len(),
        })
    }
}

/// The next family of the innermost choice that has one left. The choices inside it are given up.
fn next_family<'c>(
    choices: &'c mut Vec<Choice>,
    on_path: &mut HashSet<NodeId>,
) -> (FamilyId, &'c Choice) {
    while let Some(exhausted) = choices.pop_if(|choice| choice.untried.is_empty()) {
        on_path.remove(&exhausted.node);
    }
    let choice = choices.last_mut().expect("the first families of all nodes form no cycle");
    (choice.untried.pop().expect("it is not exhausted"), choice)
}
