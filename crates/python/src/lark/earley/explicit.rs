//! Builds the tree of all derivations, for `ambiguity="explicit"`.
//!
//! A rule that has several derivations becomes an `_ambig` node. So does a production whose first
//! symbols can be derived in several ways, or whose inlined child is ambiguous: it is built once for
//! each combination. A family that leads back to a node that contains it is left out.
//!
//! The walk goes depth first and from left to right, as Lark's does. That order can be seen, because
//! derivations share subtrees and `propagate_positions` changes them in place.

use super::Object;
use super::leaves::Leaves;
use crate::convert::errors::raised;
use crate::convert::lists::plain_list;
use crate::lark::builder::{Builder, Slot};
use crate::lark::engine::Label;
use crate::lark::tokens::Input;
use crate::runtime::once::intern;
use hashbrown::HashMap;
use lexloom::parser::{Grammar, ProductionId, Symbol};
use lexloom::unstable::core::memory;
use lexloom::unstable::parser::{Child, Chooser, Earley, FamilyId, Forest, NodeId};
use pyo3::prelude::*;
use pyo3::types::PyString;
use std::rc::Rc;

/// What one more copy of a production counts for against the limit, besides its children.
const COST_OF_COPY: usize = 4;

/// The values of some consecutive symbols of a production.
type Sequence<'py> = Vec<Object<'py>>;

enum Value<'py> {
    /// The value of one symbol.
    One(Slot<'py>),
    /// The ways to derive the first symbols of a production. It comes before any other value of it.
    Several(Rc<Vec<Sequence<'py>>>),
}

/// A node on the path from the root.
struct Visit {
    node: NodeId,
    /// The families that remain, the next one last.
    untried: Vec<FamilyId>,
    family: FamilyId,
    /// The number of children of `family` that have been entered.
    entered: u8,
    /// The index in [`Walk::values`] at which the values of the node start.
    node_base: usize,
    /// The same for `family`. Each earlier family that succeeded has left one value in between.
    family_base: usize,
}

struct Walk<'a, 'py> {
    input: Input<'a, 'py>,
    earley: &'a Earley,
    grammar: &'a Grammar,
    forest: &'a Forest,
    leaves: &'a Leaves<'py>,
    chooser: Chooser<'a>,
    builder: Builder<'a, 'py>,
    values: Vec<Value<'py>>,
    path: Vec<Visit>,
    is_on_path: Vec<bool>,
    /// For each node, whether the walk may reach it more than once.
    is_shared: Vec<bool>,
    /// The values of the families of those nodes.
    cache: HashMap<FamilyId, Vec<Value<'py>>>,
    /// Until there is an `_ambig` node, no value needs to be looked at.
    has_ambiguity: bool,
    /// The cost of all copies so far.
    cost: usize,
}

pub fn tree_of<'py>(
    input: Input<'_, 'py>,
    earley: &Earley,
    forest: &Forest,
    leaves: &Leaves<'py>,
) -> PyResult<Object<'py>> {
    let mut walk = Walk {
        input,
        earley,
        grammar: input.engine.parser.grammar(),
        forest,
        leaves,
        chooser: Chooser::new(earley, forest),
        builder: Builder::new(input, Vec::new()).sharing_values(),
        values: Vec::new(),
        path: Vec::new(),
        is_on_path: memory::zeroed(forest.size()),
        is_shared: shared_nodes(earley, forest),
        cache: HashMap::new(),
        has_ambiguity: false,
        cost: 0,
    };
    walk.run()?;
    let root = walk.pop_slot();
    walk.builder.object(&root)
}

/// For each node, whether it has several parents, or a parent that may fail at a cycle and be
/// tried again.
fn shared_nodes(earley: &Earley, forest: &Forest) -> Vec<bool> {
    let mut is_shared: Vec<bool> = memory::zeroed(forest.size());
    let mut is_reached: Vec<bool> = memory::zeroed(forest.size());
    let mut pending = vec![forest.root];
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut is_reached[node], true) {
            is_shared[node] = true;
            continue;
        }
        for family in forest.families_unordered(node) {
            let family = forest.family(earley, family);
            for child in [family.left.map(Child::Node), family.right] {
                if let Some(Child::Node(child)) = child {
                    is_shared[child] |= earley.may_be_on_cycle(family.production);
                    memory::push(&mut pending, child);
                }
            }
        }
    }
    is_shared
}

/// The walk over the forest.
impl<'py> Walk<'_, 'py> {
    fn run(&mut self) -> PyResult<()> {
        self.enter(self.forest.root)?;
        while let Some(visit) = self.path.last_mut() {
            self.builder.count_step()?;
            let Visit { node, family: id, entered, family_base, .. } = *visit;
            visit.entered += 1;
            let family = self.forest.family(self.earley, id);
            if entered == 0
                && self.is_shared[node]
                && let Some(cached) = self.cache.get(&id)
            {
                memory::extend(&mut self.values, cached.iter().map(Value::shared_clone));
                self.end_family(true)?;
                continue;
            }
            match (entered, family.left, family.right) {
                (0, Some(child), _) | (1, _, Some(Child::Node(child))) => {
                    if self.is_on_path[child] {
                        self.end_family(false)?;
                    } else {
                        self.enter(child)?;
                    }
                }
                (1, _, Some(Child::Token(index))) => {
                    let slot = self.leaves.slot(self.input, self.forest.tokens[index]);
                    memory::push(&mut self.values, Value::One(slot));
                }
                (0 | 1, ..) => {}
                _ => {
                    if family.is_complete {
                        self.apply(family.production, family_base)?;
                    }
                    if self.is_shared[node] {
                        self.remember(id, family_base)?;
                    }
                    self.end_family(true)?;
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, node: NodeId) -> PyResult<()> {
        let mut untried = Vec::new();
        if self.forest.is_ambiguous(node) {
            untried = self.chooser.ranked(node).map_err(raised)?;
            untried.reverse();
        }
        let family = untried.pop().unwrap_or(FamilyId(node.0));
        let base = self.values.len();
        self.is_on_path[node] = true;
        let visit = Visit { node, untried, family, entered: 0, node_base: base, family_base: base };
        memory::push(&mut self.path, visit);
        Ok(())
    }

    fn remember(&mut self, family: FamilyId, base: usize) -> PyResult<()> {
        for value in &mut self.values[base..] {
            if let Value::One(slot) = value {
                *slot = Slot::Object(self.builder.object(slot)?);
            }
        }
        if self.cache.try_reserve(1).is_err() {
            memory::out_of_memory();
        }
        self.cache
            .insert(family, memory::collect(self.values[base..].iter().map(Value::shared_clone)));
        Ok(())
    }

    /// Goes on to the next family of the innermost node, or else leaves that node. If none of its
    /// families has succeeded, its parent's family fails too.
    fn end_family(&mut self, mut has_succeeded: bool) -> PyResult<()> {
        loop {
            let visit = self.path.last().expect("the first families of all nodes form no cycle");
            let Visit { node, node_base, family_base, .. } = *visit;
            let is_complete = self.forest.family(self.earley, visit.family).is_complete;
            let is_ambiguous = self.forest.is_ambiguous(node);
            if !has_succeeded {
                self.values.truncate(family_base);
            } else if is_ambiguous && !is_complete {
                let sequences = self.take_sequences(family_base)?;
                memory::push(&mut self.values, Value::Several(Rc::new(sequences)));
            }

            let visit = self.path.last_mut().expect("it was just seen");
            if let Some(family) = visit.untried.pop() {
                (visit.family, visit.entered, visit.family_base) = (family, 0, self.values.len());
                return Ok(());
            }
            self.path.pop();
            self.is_on_path[node] = false;
            has_succeeded = self.values.len() > node_base;
            match has_succeeded {
                true if is_complete => return self.join_derivations(node_base),
                true if is_ambiguous => return self.join_sequences(node_base),
                true => return Ok(()),
                false => {}
            }
        }
    }
}

/// The values of nodes and families.
impl<'py> Walk<'_, 'py> {
    fn pop_slot(&mut self) -> Slot<'py> {
        match self.values.pop() {
            Some(Value::One(slot)) => slot,
            _ => unreachable!("a rule has one value"),
        }
    }

    /// Takes the values from `base` on, as every sequence that they stand for.
    fn take_sequences(&mut self, base: usize) -> PyResult<Vec<Sequence<'py>>> {
        let mut heads = Rc::new(vec![Sequence::new()]);
        let mut tail = Sequence::new();
        for value in self.values.drain(base..) {
            match value {
                Value::Several(sequences) => heads = sequences,
                Value::One(slot) => memory::push(&mut tail, self.builder.object(&slot)?),
            }
        }
        let len = heads[0].len() + tail.len();
        self.forest.check_size(heads.len() * (len + COST_OF_COPY)).map_err(raised)?;
        let mut sequences = Vec::new();
        for head in heads.iter() {
            memory::push(&mut sequences, memory::collect(head.iter().chain(&tail).cloned()));
        }
        Ok(sequences)
    }

    /// Merges the values from `base` on, which are those of the families of one node.
    fn join_sequences(&mut self, base: usize) -> PyResult<()> {
        let mut all = Vec::new();
        for value in self.values.drain(base..) {
            if let Value::Several(sequences) = value {
                memory::extend(&mut all, Rc::unwrap_or_clone(sequences));
            }
        }
        match <[_; 1]>::try_from(all) {
            Ok([only]) => memory::extend(&mut self.values, only.into_iter().map(Value::object)),
            Err(all) => memory::push(&mut self.values, Value::Several(Rc::new(all))),
        }
        Ok(())
    }

    /// Replaces the derivations from `base` on with the value of their rule. Any that is an `_ambig`
    /// node gives its children in its place.
    fn join_derivations(&mut self, base: usize) -> PyResult<()> {
        if self.values.len() == base + 1 && self.as_ambiguity(&self.values[base])?.is_none() {
            return Ok(());
        }
        let mut derivations = Vec::new();
        for value in self.values.split_off(base) {
            match (self.as_ambiguity(&value)?, &value) {
                (Some(node), _) => memory::extend(&mut derivations, children_of(node)?),
                (None, Value::One(slot)) => {
                    memory::push(&mut derivations, self.builder.object(slot)?)
                }
                (None, Value::Several(_)) => unreachable!("a derivation is one value"),
            }
        }
        let node = self.new_ambiguity(derivations)?;
        memory::push(&mut self.values, Value::object(node));
        Ok(())
    }

    /// Replaces the values from `base` on with the value of `production`.
    fn apply(&mut self, production: ProductionId, base: usize) -> PyResult<()> {
        if !matches!(self.values.get(base), Some(Value::Several(_))) {
            return self.apply_to_one_sequence(production, base);
        }
        let mut derivations = Vec::new();
        let sequences = self.take_sequences(base)?;
        self.charge(sequences.len(), sequences[0].len())?;
        for sequence in sequences {
            self.builder.count_step()?;
            memory::extend(&mut self.values, sequence.into_iter().map(Value::object));
            self.apply_to_one_sequence(production, base)?;
            let slot = self.pop_slot();
            memory::push(&mut derivations, self.builder.object(&slot)?);
        }
        let node = self.new_ambiguity(derivations)?;
        memory::push(&mut self.values, Value::object(node));
        Ok(())
    }

    fn apply_to_one_sequence(&mut self, production: ProductionId, base: usize) -> PyResult<()> {
        let choices = self.choices(production, base)?;
        let slot = if choices.is_empty() {
            let count = self.values.len() - base;
            let slots = self.values.drain(base..).map(|value| match value {
                Value::One(slot) => slot,
                Value::Several(_) => unreachable!("there is one sequence"),
            });
            memory::extend(&mut self.builder.stack, slots);
            self.builder.reduce_last(production, count)?;
            self.builder.stack.pop().expect("the production has a value")
        } else {
            let sequence = self.take_sequences(base)?.pop().expect("there is one sequence");
            Slot::Object(self.apply_to_combinations(production, sequence, &choices)?)
        };
        memory::push(&mut self.values, Value::One(slot));
        Ok(())
    }

    /// The index and the derivations of each ambiguous child that makes `production` ambiguous.
    /// Those are the inlined children, and all children if the rule keeps its tokens.
    fn choices(
        &self,
        production: ProductionId,
        base: usize,
    ) -> PyResult<Vec<(usize, Sequence<'py>)>> {
        let mut choices = Vec::new();
        let production = &self.grammar.productions[production];
        let is_expanded = |symbol: Symbol| {
            self.grammar.rules[production.rule].keeps_tokens
                || matches!(symbol, Symbol::Rule(rule) if self.grammar.rules[rule].is_inlined)
        };
        if !self.has_ambiguity || !production.symbols().any(is_expanded) {
            return Ok(choices);
        }
        for (index, symbol) in production.symbols().enumerate() {
            let Some(node) = self.as_ambiguity(&self.values[base + index])? else { continue };
            let derivations = self.flatten(node)?;
            if is_expanded(symbol) {
                choices.push((index, derivations));
            }
        }
        Ok(choices)
    }

    /// Builds `production` for each combination of the `choices`, of which the last varies fastest.
    fn apply_to_combinations(
        &mut self,
        production: ProductionId,
        mut sequence: Sequence<'py>,
        choices: &[(usize, Sequence<'py>)],
    ) -> PyResult<Object<'py>> {
        let count =
            choices.iter().fold(1, |count, (_, options)| options.len().saturating_mul(count));
        self.charge(count, sequence.len())?;
        let mut derivations = Vec::new();
        for mut combination in 0..count {
            for (index, options) in choices.iter().rev() {
                sequence[*index] = options[combination % options.len()].clone();
                combination /= options.len();
            }
            memory::extend(&mut self.builder.stack, sequence.iter().cloned().map(Slot::Object));
            self.builder.reduce_last(production, sequence.len())?;
            let slot = self.builder.stack.pop().expect("the production has a value");
            memory::push(&mut derivations, self.builder.object(&slot)?);
            self.builder.count_step()?;
        }
        self.new_ambiguity(derivations)
    }

    /// Replaces each child of an `_ambig` node that is one too with its children, and returns them all.
    fn flatten(&self, node: &Object<'py>) -> PyResult<Sequence<'py>> {
        let children = children_of(node)?;
        for child in &children {
            if self.is_ambiguity(child)? {
                node.call_method1("expand_kids_by_data", (&self.label().data,))?;
                return children_of(node);
            }
        }
        Ok(children)
    }

    fn label(&self) -> &Label {
        self.input.engine.ambiguity_label.as_ref().expect("ambiguity is explicit")
    }

    fn new_ambiguity(&mut self, derivations: Sequence<'py>) -> PyResult<Object<'py>> {
        self.has_ambiguity = true;
        self.charge(1, derivations.len())?;
        let children = plain_list(self.input.py, derivations.into_iter().map(Ok))?;
        self.builder.bare_node(self.label(), children)
    }

    fn as_ambiguity<'v>(&self, value: &'v Value<'py>) -> PyResult<Option<&'v Object<'py>>> {
        match value {
            Value::One(Slot::Object(object)) if self.has_ambiguity => {
                Ok(self.is_ambiguity(object)?.then_some(object))
            }
            _ => Ok(None),
        }
    }

    fn is_ambiguity(&self, object: &Object<'py>) -> PyResult<bool> {
        let Input { py, engine, .. } = self.input;
        if object.is_none() || object.is_exact_instance(engine.classes.token.bind(py)) {
            return Ok(false);
        }
        let data = object.getattr_opt(intern!(py, "data"))?;
        Ok(data.is_some_and(|data| data.cast::<PyString>().is_ok_and(|name| name == "_ambig")))
    }

    /// Fails if `count` more copies of `len` children each would pass the limit.
    fn charge(&mut self, count: usize, len: usize) -> PyResult<()> {
        self.cost = self.cost.saturating_add(count.saturating_mul(len + COST_OF_COPY));
        self.forest.check_size(self.cost).map_err(raised)
    }
}

impl<'py> Value<'py> {
    fn object(object: Object<'py>) -> Self {
        Self::One(Slot::Object(object))
    }

    /// Another reference to a value that has been remembered.
    fn shared_clone(&self) -> Self {
        match self {
            Self::One(Slot::Object(object)) => Self::object(object.clone()),
            Self::Several(sequences) => Self::Several(Rc::clone(sequences)),
            Self::One(_) => unreachable!("a remembered value is an object"),
        }
    }
}

fn children_of<'py>(node: &Object<'py>) -> PyResult<Sequence<'py>> {
    memory::try_collect(node.getattr(intern!(node.py(), "children"))?.try_iter()?)
}
