//! Events → Lark's trees, or whatever a transformer makes of them.

use super::positions::{Edges, edge_of, new_meta, widen};
use super::tokens::{Located, Subject};
use super::{Halt, Label};
use crate::convert::lists::{plain_list, tuple};
use crate::runtime::collector::Untracked;
use crate::runtime::once::intern;
use lexloom::parser::ProductionId;
use lexloom::parser::{Events, Frame, Grammar, Production, Symbol, Token};
use lexloom::unstable::core::memory;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::cell::RefCell;
use std::collections::VecDeque;

type Object<'py> = Bound<'py, PyAny>;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Drop,
    Keep,
    /// Its children take its place.
    Splice,
}

/// How one production makes its value.
pub struct Plan {
    label: usize,
    /// For each part, the placeholders before it and what becomes of it.
    parts: Box<[(u32, Use)]>,
    holes_after: u32,
    splices: bool,
    collapses: bool,
    is_inlined: bool,
}

impl Plan {
    pub fn new(
        grammar: &Grammar,
        production: &Production,
        label: usize,
        has_placeholders: bool,
    ) -> Self {
        let holes = |holes: u32| if has_placeholders { holes } else { 0 };
        let parts = production.parts.iter().map(|part| match part.symbol {
            Symbol::Rule(rule) if grammar.rules[rule].is_inlined => {
                (holes(part.holes_before), Use::Splice)
            }
            _ => (holes(part.holes_before), if part.is_dropped { Use::Drop } else { Use::Keep }),
        });
        let (parts, rule): (Box<[_]>, _) = (parts.collect(), &grammar.rules[production.rule]);
        Self {
            label,
            holes_after: holes(production.holes_after),
            splices: parts.iter().any(|part| part.1 == Use::Splice),
            collapses: rule.collapses && production.alias.is_none(),
            is_inlined: rule.is_inlined,
            parts,
        }
    }
}

/// The value of one symbol on the stack.
pub enum Slot<'py> {
    /// A token that no one has needed yet.
    Raw(Located),
    Object(Object<'py>),
    /// A tree of our own making, and its container.
    Tree(Object<'py>, Box<Edges<'py>>),
    /// A node that is yet to be spliced into its parent.
    Inlined(Box<Inlined<'py>>),
}

pub struct Inlined<'py> {
    label: usize,
    children: VecDeque<Object<'py>>,
    edges: Edges<'py>,
}

pub struct Builder<'a, 'py> {
    subject: Subject<'a, 'py>,
    pub stack: Vec<Slot<'py>>,
    /// The token that is being fed.
    pub next: Slot<'py>,
    /// The children of the node that is being made.
    children: VecDeque<Object<'py>>,
    /// The parts of a large tree, which the collector gets when the parse ends.
    untracked: Option<RefCell<Untracked<'py>>>,
}

/// Makes room for `more` children, or runs out of memory safely.
#[inline(always)]
fn reserve(children: &mut VecDeque<Object>, more: usize) {
    if children.capacity() - children.len() < more && children.try_reserve(more).is_err() {
        memory::out_of_memory();
    }
}

impl<'a, 'py> Builder<'a, 'py> {
    pub fn new(subject: Subject<'a, 'py>, values: Vec<Object<'py>>) -> Self {
        let mut stack = Vec::with_capacity(values.len() + 16);
        stack.extend(values.into_iter().map(Slot::Object));
        let next = Slot::Raw(Located::default());
        Self { subject, stack, next, children: VecDeque::new(), untracked: None }
    }

    /// From now on, keeps the parts of the tree out of the collector's passes. They stay alive
    /// until the parse ends, so this is not for a transformer, which may drop them.
    pub fn untrack_parts(&mut self) {
        self.untracked.get_or_insert_default();
    }

    #[inline(always)]
    fn untrack(&self, part: &Object<'py>) {
        if let Some(untracked) = &self.untracked {
            untracked.borrow_mut().add(part);
        }
    }

    /// The value as Lark would have it.
    #[inline]
    pub fn object(&self, slot: &Slot<'py>) -> PyResult<Object<'py>> {
        match slot {
            Slot::Raw(token) => self.subject.token(token),
            Slot::Object(object) | Slot::Tree(object, _) => Ok(object.clone()),
            Slot::Inlined(node) => {
                let children = plain_list(self.subject.py, node.children.iter().map(Ok))?;
                self.tree(&self.subject.engine.labels[node.label], &children, &node.edges)
            }
        }
    }

    #[inline]
    fn tree(
        &self,
        label: &Label,
        children: &Object<'py>,
        edges: &Edges<'py>,
    ) -> PyResult<Object<'py>> {
        let Subject { py, engine, .. } = self.subject;
        self.untrack(children);
        if let [Some(start), Some(end)] = edges {
            let (tree, meta) =
                engine.classes.placed_tree(label.data.bind(py), children, [start, end])?;
            self.untrack(&meta);
            return Ok(tree);
        }
        let tree = engine.classes.tree(label.data.bind(py), children)?;
        if engine.has_positions {
            tree.setattr(intern!(py, "_meta"), new_meta(py, &engine.classes, edges)?)?;
        }
        Ok(tree)
    }

    /// The value of the symbols from `base` on.
    #[inline(always)]
    fn value(&mut self, plan: &Plan, base: usize) -> PyResult<Slot<'py>> {
        let Subject { py, engine, .. } = self.subject;
        let label = &engine.labels[plan.label];
        let given = if plan.splices {
            self.gather_spliced(plan, base)?
        } else {
            self.gather(plan, base, 0).map(|()| None)?
        };
        if plan.collapses && given.as_ref().map_or(self.children.len(), |list| list.len()) == 1 {
            let child = given.map_or_else(
                || Ok(self.children.pop_back().expect("there is one")),
                |list| list.get_item(0),
            )?;
            return self.placed(child, base);
        }
        if plan.is_inlined && label.handler.is_none() && given.is_none() {
            let (children, edges) = (std::mem::take(&mut self.children), self.edges(base)?);
            // A list that grows keeps its box.
            if let Some(Slot::Inlined(node)) = self.stack.get_mut(base) {
                **node = Inlined { label: plan.label, children, edges };
                return Ok(std::mem::replace(&mut self.stack[base], Slot::Raw(Located::default())));
            }
            return Ok(Slot::Inlined(Box::new(Inlined { label: plan.label, children, edges })));
        }
        let mut list =
            || given.clone().map_or_else(|| plain_list(py, self.children.drain(..).map(Ok)), Ok);
        let value = match label.handler.as_ref().map(|handler| handler.bind(py)) {
            None if engine.has_positions => {
                let (children, edges) = (list()?, self.edges(base)?);
                return Ok(Slot::Tree(self.tree(label, &children, &edges)?, Box::new(edges)));
            }
            None => {
                let children = list()?;
                self.untrack(&children);
                return engine.classes.tree(label.data.bind(py), &children).map(Slot::Object);
            }
            Some(handler) if !label.spreads => handler.call1((list()?,))?,
            Some(handler) => handler.call1(match &given {
                Some(list) => list.as_sequence().to_tuple()?,
                None => tuple(py, self.children.drain(..))?,
            })?,
        };
        self.placed(value, base)
    }

    /// Appends the children that the parts from `from` on give.
    #[inline(always)]
    fn gather(&mut self, plan: &Plan, base: usize, from: usize) -> PyResult<()> {
        for (at, &(holes, how)) in plan.parts.iter().enumerate().skip(from) {
            self.add_holes(holes);
            match (how, &mut self.stack[base + at]) {
                (Use::Drop, _) => {}
                (Use::Keep, _) => {
                    let child = self.object(&self.stack[base + at])?;
                    self.untrack(&child);
                    self.add_child(child);
                }
                (Use::Splice, Slot::Inlined(node))
                    if node.children.len() <= self.children.len() =>
                {
                    reserve(&mut self.children, node.children.len());
                    self.children.append(&mut node.children);
                }
                // The shorter list moves, so a list that grows at either end takes linear time.
                (Use::Splice, Slot::Inlined(node)) => {
                    std::mem::swap(&mut self.children, &mut node.children);
                    reserve(&mut self.children, node.children.len());
                    node.children.drain(..).rev().for_each(|child| self.children.push_front(child));
                }
                (Use::Splice, _) => {
                    for child in self.children_of(base + at)?.try_iter()? {
                        self.add_child(child?);
                    }
                }
            }
        }
        self.add_holes(plan.holes_after);
        Ok(())
    }

    #[inline(always)]
    fn add_child(&mut self, child: Object<'py>) {
        reserve(&mut self.children, 1);
        self.children.push_back(child);
    }

    #[inline(always)]
    fn add_holes(&mut self, holes: u32) {
        for _ in 0..holes {
            self.add_child(self.subject.py.None().into_bound(self.subject.py));
        }
    }

    fn children_of(&self, slot: usize) -> PyResult<Object<'py>> {
        self.object(&self.stack[slot])?.getattr(intern!(self.subject.py, "children"))
    }

    /// As in Lark, the list of a first child that users' code made is extended in place, and given.
    fn gather_spliced(&mut self, plan: &Plan, base: usize) -> PyResult<Option<Bound<'py, PyList>>> {
        if plan.parts[0] == (0, Use::Splice)
            && !matches!(self.stack[base], Slot::Inlined(_))
            && let Ok(list) = self.children_of(base)?.cast_into::<PyList>()
        {
            self.gather(plan, base, 1)?;
            self.children.drain(..).try_for_each(|child| list.append(child))?;
            return Ok(Some(list));
        }
        self.gather(plan, base, 0).map(|()| None)
    }

    /// Gives the positions of the symbols from `base` on to a value that is not new, if it is a tree.
    #[inline]
    fn placed(&self, value: Object<'py>, base: usize) -> PyResult<Slot<'py>> {
        let Subject { py, engine, .. } = self.subject;
        if engine.has_positions && value.is_instance(engine.classes.tree.bind(py))? {
            widen(&value, &self.edges(base)?)?;
        }
        Ok(Slot::Object(value))
    }

    #[inline]
    fn edges(&self, base: usize) -> PyResult<Edges<'py>> {
        match self.subject.engine.has_positions {
            true => Ok([
                self.edge(0, self.stack[base..].iter())?,
                self.edge(1, self.stack[base..].iter().rev())?,
            ]),
            false => Ok([None, None]),
        }
    }

    fn edge<'s>(
        &self,
        side: usize,
        slots: impl Iterator<Item = &'s Slot<'py>>,
    ) -> PyResult<Option<super::positions::Edge<'py>>>
    where
        'py: 's,
    {
        let Subject { py, engine, .. } = self.subject;
        for slot in slots {
            if let Some(filter) = &engine.position_filter
                && !filter.bind(py).call1((self.object(slot)?,))?.is_truthy()?
            {
                continue;
            }
            let offered = match slot {
                Slot::Raw(token) => Some(Some(token.edges[side].edge(py)?)),
                Slot::Object(object) => edge_of(&engine.classes, object, side)?,
                Slot::Tree(_, edges) => edges[side].clone().map(Some),
                Slot::Inlined(node) => node.edges[side].clone().map(Some),
            };
            if let Some(edge) = offered {
                return Ok(edge);
            }
        }
        Ok(None)
    }
}

impl Events for Builder<'_, '_> {
    type Mark = ();
    type Error = Halt;
    const SKIPS_UNITS: bool = true;

    fn mark(&self, _: Token) {}

    #[inline(always)]
    fn shift(&mut self, token: Token, _: bool) -> Result<(), Halt> {
        let slot = match (&self.subject.engine.terminals[token.terminal].on_shift, &self.next) {
            (Some(callback), next) => {
                Slot::Object(callback.bind(self.subject.py).call1((self.object(next)?,))?)
            }
            (None, Slot::Raw(token)) => Slot::Raw(*token),
            (None, next) => Slot::Object(self.object(next)?),
        };
        memory::push(&mut self.stack, slot);
        Ok(())
    }

    #[inline(never)]
    fn reduce(
        &mut self,
        production: ProductionId,
        (): (),
        parts: &[Frame<()>],
    ) -> Result<(), Halt> {
        let base = self.stack.len() - parts.len();
        let value = self.value(&self.subject.engine.plans[production], base);
        self.stack.truncate(base);
        memory::push(&mut self.stack, value?);
        Ok(())
    }

    fn pause(&mut self) -> Result<(), Halt> {
        Ok(self.subject.py.check_signals()?)
    }
}
