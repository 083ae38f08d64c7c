//! A [`TreeBuilder`] that keeps all unfinished values on one stack.
//!
//! The values of a production's symbols lie side by side at the top of the stack. A token that will
//! be dropped is usually never pushed, and a `_rule` just leaves its children where they are. So for
//! most productions the children are in place already, and nothing has to be gathered.

use super::{ChildRole, Outcome, Shaper, TreeBuilder};
use crate::{Grammar, ProductionId, RuleId, Token};
use std::convert::Infallible;
use std::ops::Range;

/// Up to this many edits are made one by one. For more, the children are copied in a single pass.
const FEW_EDITS: usize = 4;

/// Makes the values that stand for tokens and nodes.
///
/// The methods take flags where the caller could have branched. Those branches would be hard to
/// predict, and the flat tree does without them.
pub trait Values {
    type Value;

    fn placeholder(&mut self) -> Self::Value;
    /// Pushes the value of `token`, if it `may_be_kept`.
    fn token(&mut self, token: Token, may_be_kept: bool, stack: &mut Vec<Self::Value>);
    /// If `is_node`, replaces the values from the index `first` on with one node that has them as
    /// its children. The span of a node without tokens ends before it starts.
    fn node(
        &mut self,
        is_node: bool,
        kind: u16,
        span: Range<u32>,
        stack: &mut Vec<Self::Value>,
        first: usize,
    );
}

/// Where a symbol starts. The parser keeps one for each symbol that it has recognized.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The index of the symbol's first value on the stack.
    first: u32,
    /// The offset of its first token in the text.
    start: u32,
}

/// A change to the value at some index of the stack. Edits wait until a node is made, so that a long
/// inlined list is moved only once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    PlaceholdersBefore(u32),
    Remove,
}

pub struct ValueStack<'a, V: Values> {
    shaper: &'a Shaper,
    values: V,
    stack: Vec<V::Value>,
    /// The pending edits with their indices. Those of a symbol come before those of the next.
    edits: Vec<(u32, Edit)>,
    /// The end of the last token.
    end: u32,
}

/// The right side of a production.
#[derive(Clone, Copy)]
struct Symbols<F> {
    start: Mark,
    /// Gives the mark of the symbol at an index, or `None` after the last.
    mark_at: F,
    /// The length of the stack before any placeholder was added.
    top: u32,
}

impl<F: Fn(usize) -> Option<Mark>> Symbols<F> {
    /// Where the values of the symbol at `index` start on the stack.
    fn first_value(&self, index: usize) -> u32 {
        (self.mark_at)(index).map_or(self.top, |mark| mark.first)
    }
}

impl<'a, V: Values> ValueStack<'a, V> {
    pub fn new(shaper: &'a Shaper, values: V) -> Self {
        Self { shaper, values, stack: Vec::with_capacity(32), edits: Vec::new(), end: 0 }
    }

    /// The mark of a symbol that starts with the token `next`, or is empty and stands before it.
    #[inline(always)]
    pub fn mark_before(&self, next: Token) -> Mark {
        Mark { first: self.stack.len() as u32, start: next.start as u32 }
    }

    /// Adds a token. If `may_be_kept` is false, the production that it belongs to must drop it.
    #[inline(always)]
    pub fn push_token(&mut self, token: Token, may_be_kept: bool) {
        self.end = token.end as u32;
        self.values.token(token, may_be_kept, &mut self.stack);
    }

    /// Turns all values from `start` on into the value of `production`. `mark_at` gives the mark of
    /// each of its symbols by index.
    #[inline(always)]
    pub fn complete(
        &mut self,
        production: ProductionId,
        start: Mark,
        mark_at: impl Fn(usize) -> Option<Mark> + Copy,
    ) {
        let symbols = Symbols { start, mark_at, top: self.stack.len() as u32 };
        let Ok(()) = self.shaper.shape(production, symbols, self);
    }

    /// Forgets the last symbol, which has this mark, and returns its offset in the text.
    pub fn pop_symbol(&mut self, mark: Mark) -> usize {
        self.stack.truncate(mark.first as usize);
        self.edits.truncate(self.edits_before(mark.first));
        mark.start as usize
    }

    /// Returns the value of a complete parse from the rule `start`, and the maker of values.
    pub fn into_root(mut self, grammar: &Grammar, start: RuleId) -> (V::Value, V) {
        // A start rule has no parent to be spliced into, so it always gets a node.
        if grammar.rules[start].is_inlined {
            let production =
                grammar.production_ids().find(|&id| grammar.productions[id].rule == start);
            let kind = self.shaper.kind(production.expect("the rule was just recognized"));
            self.apply_edits(0);
            self.values.node(true, kind, 0..self.end, &mut self.stack, 0);
        }
        (self.stack.pop().expect("the start rule leaves one value"), self.values)
    }

    /// The number of pending edits whose index is below `first`, where a symbol starts.
    fn edits_before(&self, first: u32) -> usize {
        self.edits.iter().rposition(|&(index, _)| index < first).map_or(0, |last| last + 1)
    }

    /// Makes the pending edits to the values from `first` on.
    #[inline(never)]
    fn apply_edits(&mut self, first: u32) {
        let earlier = self.edits_before(first);
        self.edits[earlier..].sort_unstable();
        if self.edits.len() - earlier <= FEW_EDITS {
            // Going from the back keeps the indices of the remaining edits valid.
            for (index, edit) in self.edits.drain(earlier..).rev() {
                match edit {
                    Edit::Remove => drop(self.stack.remove(index as usize)),
                    Edit::PlaceholdersBefore(count) => {
                        for _ in 0..count {
                            self.stack.insert(index as usize, self.values.placeholder());
                        }
                    }
                }
            }
            return;
        }
        let mut edits = self.edits.drain(earlier..).peekable();
        for (index, value) in (first..).zip(self.stack.split_off(first as usize)) {
            let mut is_kept = true;
            while let Some((_, edit)) = edits.next_if(|&(edited, _)| edited == index) {
                match edit {
                    Edit::PlaceholdersBefore(count) => {
                        self.stack.extend((0..count).map(|_| self.values.placeholder()));
                    }
                    Edit::Remove => is_kept = false,
                }
            }
            if is_kept {
                self.stack.push(value);
            }
        }
    }
}

impl<V: Values, F: Fn(usize) -> Option<Mark> + Copy> TreeBuilder<Symbols<F>> for ValueStack<'_, V> {
    type Output = ();
    type Error = Infallible;
    const GATHERS_IN_PLACE: bool = true;

    #[inline]
    fn add_placeholders(&mut self, symbols: Symbols<F>, index: usize, count: u32) {
        let before = symbols.first_value(index);
        if before == symbols.top {
            self.stack.extend((0..count).map(|_| self.values.placeholder()));
        } else {
            self.edits.push((before, Edit::PlaceholdersBefore(count)));
        }
    }

    #[inline]
    fn add_child(
        &mut self,
        symbols: Symbols<F>,
        index: usize,
        role: ChildRole,
    ) -> Result<(), Infallible> {
        if role == ChildRole::Drop {
            let first = symbols.first_value(index);
            let was_pushed = symbols.first_value(index + 1) > first;
            if was_pushed {
                self.edits.push((first, Edit::Remove));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn has_one_child(
        &mut self,
        symbols: Symbols<F>,
        is_always_inlined: bool,
    ) -> Result<bool, Infallible> {
        let first = symbols.start.first;
        if self.edits.last().is_some_and(|&(index, _)| index >= first) && !is_always_inlined {
            self.apply_edits(first);
        }
        Ok(self.stack.len() == first as usize + 1)
    }

    #[inline(always)]
    fn finish(
        &mut self,
        symbols: Symbols<F>,
        outcome: Outcome,
        kind: u16,
    ) -> Result<(), Infallible> {
        // Inlined children and an only child simply stay on the stack.
        let Mark { first, start } = symbols.start;
        let is_node = outcome == Outcome::Node;
        self.values.node(is_node, kind, start..self.end, &mut self.stack, first as usize);
        Ok(())
    }
}
