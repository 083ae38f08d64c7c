//! The shared packed parse forest, which holds all derivations of a text.
//!
//! A *node* stands for a rule, or for the first symbols of a production, over some span of the
//! input. Each of its *families* is one way to derive that: a *right* child for the last symbol, and
//! a *left* child for the symbols before it. A node with several families is ambiguous.

use super::Earley;
use super::items::{Dot, Next};
use crate::{ProductionId, Token};
use lexloom_core::{Error, ErrorKind, Result, memory};

/// A forest may have this many families, and [`FAMILIES_PER_UNIT`] more for each unit of input.
const FREE_FAMILIES: usize = 1 << 25;
const FAMILIES_PER_UNIT: usize = 64;
/// No forest may have more, since a [`Link`] keeps two bits for its kind.
const MAX_FAMILIES: usize = 1 << 29;

lexloom_grammar::define_id! {
    /// A node of a [`Forest`]. Its index is that of its first family.
    NodeId
}

lexloom_grammar::define_id! {
    /// A family of a [`Forest`].
    FamilyId
}

/// A child of a family, in 32 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link(pub u32);

impl Link {
    pub const NONE: Self = Self(u32::MAX);
    const TOKEN: u32 = 1 << 31;
    const CHAIN: u32 = 1 << 30;

    #[inline(always)]
    pub fn token(index: usize) -> Self {
        Self(Self::TOKEN | index as u32)
    }

    /// A node that was skipped, and will be built from the chain with this index.
    pub fn chain(index: usize) -> Self {
        Self(Self::CHAIN | index as u32)
    }

    pub fn as_chain(self) -> Option<usize> {
        (self.0 >> 30 == 1).then_some((self.0 ^ Self::CHAIN) as usize)
    }

    /// What it refers to, unless that is a chain.
    #[inline(always)]
    pub fn child(self) -> Option<Child> {
        if self.0 < Self::TOKEN {
            Some(Child::Node(NodeId(self.0)))
        } else if self == Self::NONE {
            None
        } else {
            Some(Child::Token((self.0 ^ Self::TOKEN) as usize))
        }
    }
}

/// A family as it is stored.
#[derive(Clone, Copy)]
pub(super) struct Record {
    /// The dot after the right child, and the two flags below.
    dot: u32,
    pub left: Link,
    pub right: Link,
    /// Links the families of one node: the first leads to the latest, and each later one to the one
    /// before it. Zero ends the list.
    next: u32,
}

impl Record {
    /// Marks the first family of a node that the completer has dealt with.
    const IS_COMPLETED: u32 = 1 << 31;
    /// See [`Family::is_from_predictor`].
    const IS_FROM_PREDICTOR: u32 = 1 << 30;

    #[inline(always)]
    pub fn new(dot: Dot, left: Link, right: Link) -> Self {
        Self { dot: dot.0, left, right, next: 0 }
    }

    pub fn mark_from_predictor(&mut self) {
        self.dot |= Self::IS_FROM_PREDICTOR;
    }

    #[inline(always)]
    pub fn dot(self) -> Dot {
        Dot(self.dot & !(Self::IS_COMPLETED | Self::IS_FROM_PREDICTOR))
    }
}

/// A child of a [`Family`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Child {
    /// A node.
    Node(NodeId),
    /// An index into [`Forest::tokens`].
    Token(usize),
}

/// One way to derive a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family {
    /// The production.
    pub production: ProductionId,
    /// The number of its symbols that the node covers.
    pub symbols: u32,
    /// Whether that is all of them, so that the node stands for the rule.
    pub is_complete: bool,
    /// The node for all those symbols but the last, unless there are none.
    pub left: Option<NodeId>,
    /// The last of those symbols, unless the production is empty.
    pub right: Option<Child>,
    /// Whether the right child is an empty node that was complete before anything waited for it.
    pub is_from_predictor: bool,
}

/// All derivations of one input.
#[derive(Default)]
pub struct Forest {
    pub(super) records: Vec<Record>,
    /// The tokens that were matched. For a list of tokens, they are just that list.
    pub tokens: Vec<Token>,
    /// The start and the end of each record's node, if the parse asked for them.
    pub(super) spans: Option<Vec<(u32, u32)>>,
    /// The node of the start rule over the whole input.
    pub root: NodeId,
    /// Whether there is a second such node, which ends before some ignored text. Lark fails then.
    pub has_second_root: bool,
    /// The limit on the number of records, and on the size of a tree that is taken from them.
    pub limit: usize,
}

impl Forest {
    /// The number of families. Every id of a node or a family is below it.
    pub fn size(&self) -> usize {
        self.records.len()
    }

    /// Whether a node has several families.
    #[inline(always)]
    pub fn is_ambiguous(&self, node: NodeId) -> bool {
        self.records[node].next != 0
    }

    /// The families of a node, in the order in which they were found.
    pub fn families(&self, node: NodeId) -> Vec<FamilyId> {
        let mut families: Vec<_> = memory::collect(self.families_unordered(node));
        families[1..].reverse();
        families
    }

    /// The first family of a node, and then the others from the latest to the earliest.
    #[inline]
    pub fn families_unordered(&self, node: NodeId) -> impl Iterator<Item = FamilyId> {
        std::iter::successors(Some(FamilyId(node.0)), |&family| {
            let next = self.records[family].next;
            (next != 0).then_some(FamilyId(next))
        })
    }

    /// The details of a family. `earley` must be the parser that built this forest.
    #[inline]
    pub fn family(&self, earley: &Earley, id: FamilyId) -> Family {
        let record = self.records[id];
        let dot = record.dot();
        Family {
            production: earley.items.production[dot],
            symbols: earley.items.symbols_before(dot),
            is_complete: matches!(earley.items.next[dot], Next::End(_)),
            left: (record.left != Link::NONE).then_some(NodeId(record.left.0)),
            right: record.right.child(),
            is_from_predictor: record.dot & Record::IS_FROM_PREDICTOR != 0,
        }
    }

    /// Where a node starts and ends: offsets in a text, or indices in a list of tokens.
    ///
    /// # Panics
    ///
    /// Panics unless the parse's [`Goal`](super::Goal) asked for spans.
    pub fn span(&self, node: NodeId) -> (usize, usize) {
        let (start, end) = self.spans.as_ref().expect("the goal asked for spans")[node];
        (start as usize, end as usize)
    }

    /// Adds a node that has one family. It must then get its span, if there are spans.
    #[inline(always)]
    pub(super) fn add_node(&mut self, record: Record) -> Link {
        memory::push(&mut self.records, record);
        Link(self.records.len() as u32 - 1)
    }

    #[inline(always)]
    pub(super) fn add_family(&mut self, node: Link, record: Record) {
        let id = self.records.len() as u32;
        let next = std::mem::replace(&mut self.records[node.0 as usize].next, id);
        memory::push(&mut self.records, Record { next, ..record });
    }

    /// Notes that the completer has dealt with a node, and returns whether it had before.
    #[inline(always)]
    pub(super) fn mark_completed(&mut self, node: Link) -> bool {
        let flags = &mut self.records[node.0 as usize].dot;
        let was_completed = *flags & Record::IS_COMPLETED != 0;
        *flags |= Record::IS_COMPLETED;
        was_completed
    }

    /// Sets the limit for an input of which this many units are known.
    #[inline]
    pub(super) fn allow_for(&mut self, units: usize) {
        let limit = units.saturating_mul(FAMILIES_PER_UNIT).saturating_add(FREE_FAMILIES);
        self.limit = limit.min(MAX_FAMILIES);
    }

    /// Fails if something that grows with the forest has become too large.
    #[inline]
    pub fn check_size(&self, size: usize) -> Result<()> {
        if size > self.limit { Err(self.too_large()) } else { Ok(()) }
    }

    #[cold]
    fn too_large(&self) -> Error {
        let message = format!("the parse needs over {} nodes", self.limit);
        Error::new(ErrorKind::Invalid, message).with_help("is the grammar highly ambiguous?")
    }
}
