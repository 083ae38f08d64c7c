//! The [`TreeBuilder`] that makes Lark's trees, or whatever a transformer makes in their place.
//!
//! It keeps one value for each symbol on the parser's stack, as Lark does. Python code can see and
//! change that stack after an error, and positions are taken even from the tokens that trees drop.

use super::engine::Label;
use super::failure::Failure;
use super::objects::Edge;
use super::positions::{Edges, Offer, Side, new_meta, offer_of, widen};
use super::tokens::{Input, RawToken, edge_at};
use crate::convert::errors::raised;
use crate::convert::lists::{plain_list, tuple};
use crate::runtime::collector::Untracked;
use crate::runtime::once::intern;
use lexloom::parser::{ProductionId, Token};
use lexloom::unstable::core::memory;
use lexloom::unstable::parser::{ChildRole, Frame, Internals, Listener, Outcome, TreeBuilder};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::cell::RefCell;
use std::collections::VecDeque;

/// The number of steps after which signal handlers and other threads get a turn.
const STEPS_PER_TURN: usize = 1 << 15;
/// A tree that takes fewer steps gains nothing from being hidden from the garbage collector.
const STEPS_BEFORE_UNTRACKING: usize = 256;

type Object<'py> = Bound<'py, PyAny>;

/// The value of one symbol on the stack.
pub enum Slot<'py> {
    /// A token whose object has not been needed yet.
    Raw(RawToken),
    Object(Object<'py>),
    /// A tree that we made, with its edges, which saves reading them back from its `Meta`.
    Tree(Object<'py>, Box<Edges<'py>>),
    /// The value of a `_rule`. It needs no `Tree`, since its parent will take its children.
    Inlined(Box<Inlined<'py>>),
}

pub struct Inlined<'py> {
    production: ProductionId,
    children: VecDeque<Object<'py>>,
    edges: Edges<'py>,
}

/// A production whose symbols' values are at the top of the stack.
#[derive(Clone, Copy)]
pub struct Symbols {
    production: ProductionId,
    /// The index of the first value.
    base: usize,
}

pub struct Builder<'a, 'py> {
    input: Input<'a, 'py>,
    pub stack: Vec<Slot<'py>>,
    /// The token that is being fed.
    pub lookahead: Slot<'py>,
    /// The children that have been gathered for the current production.
    children: VecDeque<Object<'py>>,
    /// The list that those children are appended to. If the first symbol is a `_rule` whose value
    /// Python code made, Lark extends that value's list in place, and a transformer can tell.
    extended_list: Option<Bound<'py, PyList>>,
    /// The parts of a large tree, which are hidden from the garbage collector until the parse ends.
    untracked: Option<RefCell<Untracked<'py>>>,
    /// Whether a value may be used again, so that its list must not be extended.
    shares_values: bool,
    steps: usize,
    /// The number of steps at which [`Self::take_turn`] is next called.
    next_turn: usize,
}

/// Makes room for `more` children, and unwinds instead of aborting if there is no memory.
#[inline(always)]
fn reserve(children: &mut VecDeque<Object>, more: usize) {
    if children.capacity() - children.len() < more && children.try_reserve(more).is_err() {
        memory::out_of_memory();
    }
}

impl<'a, 'py> Builder<'a, 'py> {
    pub fn new(input: Input<'a, 'py>, values: Vec<Object<'py>>) -> Self {
        let mut stack = Vec::with_capacity(values.len() + 16);
        stack.extend(values.into_iter().map(Slot::Object));
        Self {
            input,
            stack,
            lookahead: Slot::Raw(RawToken::default()),
            children: VecDeque::new(),
            extended_list: None,
            untracked: None,
            shares_values: false,
            steps: 0,
            next_turn: STEPS_BEFORE_UNTRACKING,
        }
    }

    /// Makes this a builder whose caller may use one object in several places.
    pub fn sharing_values(self) -> Self {
        Self { shares_values: true, ..self }
    }

    /// Must be called for each token, or each piece of work of about that size.
    #[inline(always)]
    pub fn count_step(&mut self) -> PyResult<()> {
        self.steps += 1;
        if self.steps == self.next_turn { self.take_turn() } else { Ok(()) }
    }

    #[cold]
    fn take_turn(&mut self) -> PyResult<()> {
        let Input { py, engine, .. } = self.input;
        self.next_turn += STEPS_PER_TURN;
        // Hidden parts stay alive until the parse ends, which does not suit a transformer.
        if engine.keeps_all_values {
            self.untracked.get_or_insert_default();
        }
        if self.steps > STEPS_BEFORE_UNTRACKING {
            memory::check_headroom(0).map_err(raised)?;
            py.check_signals()?;
            py.detach(|| ());
        }
        Ok(())
    }

    /// Replaces the last `count` values on the stack with the value of `production`.
    #[inline(never)]
    pub fn reduce_last(&mut self, production: ProductionId, count: usize) -> PyResult<()> {
        let base = self.stack.len() - count;
        let shaper = Internals(&self.input.engine.parser).shaper();
        let value = shaper.shape(production, Symbols { production, base }, self);
        // Lark pops the children before it calls a callback, so they are gone even if that raises.
        self.stack.truncate(base);
        memory::push(&mut self.stack, value?);
        Ok(())
    }

    /// Makes a node that belongs to no production, and so has no positions.
    pub fn bare_node(&self, label: &Label, children: Bound<'py, PyList>) -> PyResult<Object<'py>> {
        let Input { py, engine, .. } = self.input;
        if let Some(handler) = &label.handler {
            return handler.bind(py).call1((children,));
        }
        for part in children.iter() {
            self.untrack(&part);
        }
        self.untrack(&children);
        engine.classes.tree(label.data.bind(py), &children)
    }

    #[inline(always)]
    fn untrack(&self, part: &Object<'py>) {
        if let Some(untracked) = &self.untracked {
            untracked.borrow_mut().add(part);
        }
    }

    #[inline(always)]
    fn label(&self, production: ProductionId) -> &'a Label {
        let engine = self.input.engine;
        &engine.labels[engine.label_indices[production]]
    }

    /// The value that Lark would have on its stack in place of `slot`.
    #[inline]
    pub fn object(&self, slot: &Slot<'py>) -> PyResult<Object<'py>> {
        match slot {
            Slot::Raw(token) => self.input.token_object(token),
            Slot::Object(object) | Slot::Tree(object, _) => Ok(object.clone()),
            Slot::Inlined(node) => {
                let children = plain_list(self.input.py, node.children.iter().map(Ok))?;
                self.new_tree(self.label(node.production), &children, &node.edges)
            }
        }
    }

    #[inline]
    fn new_tree(
        &self,
        label: &Label,
        children: &Object<'py>,
        edges: &Edges<'py>,
    ) -> PyResult<Object<'py>> {
        let Input { py, engine, .. } = self.input;
        let data = label.data.bind(py);
        self.untrack(children);
        if let [Some(start), Some(end)] = edges {
            let (tree, meta) = engine.classes.positioned_tree(data, children, start, end)?;
            self.untrack(&meta);
            return Ok(tree);
        }
        let tree = engine.classes.tree(data, children)?;
        if engine.has_positions {
            tree.setattr(intern!(py, "_meta"), new_meta(py, &engine.classes, edges)?)?;
        }
        Ok(tree)
    }

    #[inline(always)]
    fn push_child(&mut self, child: Object<'py>) {
        reserve(&mut self.children, 1);
        self.children.push_back(child);
    }

    /// Adds the children of the value at `index` on the stack.
    #[inline(always)]
    fn splice(&mut self, index: usize, is_first_symbol: bool) -> PyResult<()> {
        let Slot::Inlined(node) = &mut self.stack[index] else {
            return self.splice_object(index, is_first_symbol);
        };
        // Only the shorter list is moved, so a list that grows at either end takes linear time.
        if node.children.len() <= self.children.len() {
            reserve(&mut self.children, node.children.len());
            self.children.append(&mut node.children);
        } else {
            std::mem::swap(&mut self.children, &mut node.children);
            reserve(&mut self.children, node.children.len());
            while let Some(earlier) = node.children.pop_back() {
                self.children.push_front(earlier);
            }
        }
        Ok(())
    }

    fn splice_object(&mut self, index: usize, is_first_symbol: bool) -> PyResult<()> {
        let object = self.object(&self.stack[index])?;
        let children = object.getattr(intern!(self.input.py, "children"))?;
        let has_placeholders_before = !self.children.is_empty();
        if is_first_symbol
            && !self.shares_values
            && !has_placeholders_before
            && let Ok(list) = children.cast::<PyList>()
        {
            self.extended_list = Some(list.clone());
            return Ok(());
        }
        for child in children.try_iter()? {
            self.push_child(child?);
        }
        Ok(())
    }

    /// Takes the gathered children as a list.
    #[inline(always)]
    fn take_list(&mut self) -> PyResult<Bound<'py, PyList>> {
        match self.extended_list.take() {
            Some(list) => Ok(list),
            None => plain_list(self.input.py, self.children.drain(..).map(Ok)),
        }
    }

    #[inline(always)]
    fn collapse(&mut self, base: usize) -> PyResult<Slot<'py>> {
        let child = match self.extended_list.take() {
            Some(list) => list.get_item(0)?,
            None => self.children.pop_back().expect("there is one child"),
        };
        self.with_positions(child, base)
    }

    #[inline(always)]
    fn inline(&mut self, Symbols { production, base }: Symbols) -> PyResult<Slot<'py>> {
        let children = std::mem::take(&mut self.children);
        let inlined = Inlined { production, children, edges: self.edges(base)? };
        // A left-recursive list comes here once for each item, and reuses its box.
        if let Some(Slot::Inlined(node)) = self.stack.get_mut(base) {
            **node = inlined;
            return Ok(std::mem::replace(&mut self.stack[base], Slot::Raw(RawToken::default())));
        }
        Ok(Slot::Inlined(Box::new(inlined)))
    }

    #[inline(always)]
    fn node(&mut self, label: &Label, base: usize) -> PyResult<Slot<'py>> {
        let Input { py, engine, .. } = self.input;
        let Some(handler) = &label.handler else {
            let children = self.take_list()?;
            if engine.has_positions {
                let edges = self.edges(base)?;
                return Ok(Slot::Tree(self.new_tree(label, &children, &edges)?, Box::new(edges)));
            }
            self.untrack(&children);
            return engine.classes.tree(label.data.bind(py), &children).map(Slot::Object);
        };
        let handler = handler.bind(py);
        let value = if !label.spreads_children {
            handler.call1((self.take_list()?,))?
        } else if let Some(list) = self.extended_list.take() {
            handler.call1(list.as_sequence().to_tuple()?)?
        } else {
            handler.call1(tuple(py, self.children.drain(..))?)?
        };
        self.with_positions(value, base)
    }

    /// If `value` is a tree, widens it over the symbols from `base` on.
    #[inline]
    fn with_positions(&self, value: Object<'py>, base: usize) -> PyResult<Slot<'py>> {
        let Input { py, engine, .. } = self.input;
        if engine.has_positions && value.is_instance(engine.classes.tree.bind(py))? {
            widen(&engine.classes, &value, &self.edges(base)?)?;
        }
        Ok(Slot::Object(value))
    }

    /// The start and the end of the symbols from `base` on.
    #[inline]
    fn edges(&self, base: usize) -> PyResult<Edges<'py>> {
        if !self.input.engine.has_positions {
            return Ok([None, None]);
        }
        let slots = self.stack[base..].iter();
        Ok([self.edge(Side::Start, slots.clone())?, self.edge(Side::End, slots.rev())?])
    }

    /// The edge of the first of `slots` that has a position.
    fn edge<'s>(
        &self,
        side: Side,
        slots: impl Iterator<Item = &'s Slot<'py>>,
    ) -> PyResult<Option<Edge<'py>>>
    where
        'py: 's,
    {
        let Input { py, engine, .. } = self.input;
        for slot in slots {
            if let Some(filter) = &engine.position_filter
                && !filter.bind(py).call1((self.object(slot)?,))?.is_truthy()?
            {
                continue;
            }
            let edge = match slot {
                Slot::Raw(token) => Some(edge_at(py, token.points[side as usize])?),
                Slot::Tree(_, edges) => edges[side as usize].clone(),
                Slot::Inlined(node) => node.edges[side as usize].clone(),
                Slot::Object(object) => match offer_of(&engine.classes, object, side)? {
                    Offer::Edge(edge) => Some(edge),
                    Offer::Skip => None,
                    Offer::NoPosition => return Ok(None),
                },
            };
            if edge.is_some() {
                return Ok(edge);
            }
        }
        Ok(None)
    }
}

impl<'py> TreeBuilder<Symbols> for Builder<'_, 'py> {
    type Output = Slot<'py>;
    type Error = PyErr;
    const GATHERS_IN_PLACE: bool = false;

    #[inline(always)]
    fn add_placeholders(&mut self, _: Symbols, _: usize, count: u32) {
        let py = self.input.py;
        for _ in 0..count {
            self.push_child(py.None().into_bound(py));
        }
    }

    #[inline(always)]
    fn add_child(&mut self, symbols: Symbols, index: usize, role: ChildRole) -> PyResult<()> {
        match role {
            ChildRole::Drop => {}
            ChildRole::Keep => {
                let child = self.object(&self.stack[symbols.base + index])?;
                self.untrack(&child);
                self.push_child(child);
            }
            ChildRole::Splice => self.splice(symbols.base + index, index == 0)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn has_one_child(&mut self, _: Symbols, _: bool) -> PyResult<bool> {
        let Some(list) = &self.extended_list else { return Ok(self.children.len() == 1) };
        for child in self.children.drain(..) {
            list.append(child)?;
        }
        Ok(list.len() == 1)
    }

    #[inline(always)]
    fn finish(&mut self, symbols: Symbols, outcome: Outcome, _: u16) -> PyResult<Slot<'py>> {
        if outcome == Outcome::Collapse {
            return self.collapse(symbols.base);
        }
        // Python code that can see the value of a `_rule` needs a real node for it.
        let label = self.label(symbols.production);
        if outcome == Outcome::Inline && label.handler.is_none() && self.extended_list.is_none() {
            return self.inline(symbols);
        }
        self.node(label, symbols.base)
    }
}

impl Listener for Builder<'_, '_> {
    type Mark = ();
    type Error = Failure;
    const SKIPS_UNITS: bool = true;

    fn mark(&self, _: Token) {}

    #[inline(always)]
    fn shift(&mut self, token: Token, _: bool) -> Result<(), Failure> {
        let Input { py, engine, .. } = self.input;
        let slot = match (&engine.terminals[token.terminal].on_shift, &self.lookahead) {
            (Some(callback), value) => {
                Slot::Object(callback.bind(py).call1((self.object(value)?,))?)
            }
            (None, Slot::Raw(token)) => Slot::Raw(*token),
            (None, value) => Slot::Object(self.object(value)?),
        };
        memory::push(&mut self.stack, slot);
        Ok(())
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        production: ProductionId,
        (): (),
        frames: &[Frame<()>],
    ) -> Result<(), Failure> {
        Ok(self.reduce_last(production, frames.len())?)
    }

    fn pause(&mut self) -> Result<(), Failure> {
        Ok(self.input.py.check_signals()?)
    }
}
